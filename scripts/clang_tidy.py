"""Runs clang-tidy on every C++ folder of build/, or on those whose path holds an argument.

Nearly all of its time goes to library headers, so the files of a folder that share a target and its
flags are read as one unit. A unit that passed is skipped until its flags, its text or a header that
it reads changes. The record of passes is in the user's cache folder, so that all clones share it.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
PASSES = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "hopgraph/clang-tidy"
TIDY = ["clang-tidy-16", "--quiet", "--extra-arg=-Wno-unknown-warning-option"]


@dataclass
class Unit:
    file: Path
    compiler: str
    flags: list[str]


def _sources(compiled: Path) -> list[Path]:
    """The files of one of CMake's batches, or else the file itself."""
    if compiled.parent.name != "Unity":
        return [compiled]
    return [Path(name) for name in re.findall(r'#include "(.*)"', compiled.read_text())]


def _write_units(wanted: list[str]) -> list[Unit]:
    groups: dict[tuple[Path, str, str], list[str]] = defaultdict(list)
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        for file in _sources(Path(entry["file"])):
            if not file.is_relative_to(BUILD) and any(part in str(file) for part in wanted):
                command, _, output = entry["command"].partition(" -o ")
                groups[file.parent, command, output.partition(".dir/")[0]].append(str(file))
    units = []
    (BUILD / "lint").mkdir(exist_ok=True)
    for (_, command, _), files in sorted(groups.items(), key=lambda group: -len(group[1])):
        names = sorted(Path(file).relative_to(ROOT) for file in files)
        path = BUILD / "lint" / "-".join(names[0].parts)
        path.write_text("".join(f'#include "../../{name}"  // NOLINT\n' for name in names))
        compiler, *flags = shlex.split(command)
        units.append(Unit(path, compiler, flags))
    return units


@cache
def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _fingerprint(unit: Unit, version: str) -> str:
    rule = subprocess.check_output([unit.compiler, *unit.flags, "-M", unit.file], text=True)
    files = [ROOT / ".clang-tidy", *map(Path, shlex.split(rule.replace("\\\n", ""))[1:])]
    parts = [version, *TIDY, *unit.flags, *map(_digest, files)]
    return hashlib.sha256("\n".join(parts).replace(str(ROOT), "").encode()).hexdigest()


def _passes(unit: Unit, version: str) -> bool:
    record = PASSES / _fingerprint(unit, version)
    if record.exists():
        return True
    result = subprocess.run([*TIDY, unit.file, "--", *unit.flags], capture_output=True, text=True)
    if result.returncode != 0:
        print((result.stdout or result.stderr).replace(f"{BUILD}/lint/../../", ""), flush=True)
        return False
    record.touch()
    return True


def main() -> int:
    units = _write_units(sys.argv[1:] or [""])
    version = subprocess.check_output([TIDY[0], "--version"], text=True).splitlines()[0]
    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = sum(pool.map(lambda unit: _passes(unit, version), units))
    print(f"clang-tidy: {passed} of {len(units)} units are clean")
    return 0 if passed == len(units) else 1


if __name__ == "__main__":
    sys.exit(main())
