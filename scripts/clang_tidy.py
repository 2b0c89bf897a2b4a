"""Runs clang-tidy on every C++ unit of build/, or on those whose path holds an argument.

A unit that passed is skipped until its flags, its text or a header that it reads changes. The
record of passes is in the user's cache folder, so that all clones share it.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
PASSES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "hopgraph/clang-tidy"
TIDY = ["clang-tidy-16", "--quiet", f"-p={BUILD}", "--extra-arg=-Wno-unknown-warning-option"]


@cache
def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _fingerprint(unit: dict[str, str], version: str) -> str:
    command = shlex.split(unit["command"])
    output = command.index("-o")
    del command[output : output + 2]
    rule = subprocess.check_output([*command, "-M"], cwd=unit["directory"], text=True)
    files = [Path(unit["directory"], name) for name in shlex.split(rule.replace("\\\n", ""))[1:]]
    settings = [
        folder / ".clang-tidy"
        for folder in Path(unit["file"]).parents
        if folder.is_relative_to(ROOT) and (folder / ".clang-tidy").exists()
    ]
    parts = [version, *TIDY, *command, *map(_digest, settings + files)]
    return hashlib.sha256("\n".join(parts).replace(str(ROOT), "").encode()).hexdigest()


def _passes(unit: dict[str, str], version: str) -> bool:
    record = PASSES / _fingerprint(unit, version)
    if record.exists():
        return True
    result = subprocess.run([*TIDY, unit["file"]], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    record.touch()
    return True


def main() -> int:
    units = [
        unit
        for unit in json.loads((BUILD / "compile_commands.json").read_text())
        if not Path(unit["file"]).is_relative_to(BUILD)
        and any(part in unit["file"] for part in sys.argv[1:] or [""])
    ]
    version = subprocess.check_output([TIDY[0], "--version"], text=True).splitlines()[0]
    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = sum(pool.map(lambda unit: _passes(unit, version), units))
    print(f"clang-tidy: {passed} of {len(units)} units are clean")
    return 0 if passed == len(units) else 1


if __name__ == "__main__":
    sys.exit(main())
