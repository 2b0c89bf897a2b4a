"""The commands of hopgraph that run to an end."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]


def binary() -> Path:
    return Path(os.environ.get("HOPGRAPH_BINARY", ROOT / "build" / "hopgraph")).resolve()


@cache
def sanitized() -> bool:
    """Whether a sanitizer's shadow memory and quarantine add to what a process holds."""
    return b"__sanitizer_set_report_path" in binary().read_bytes()


def run_hopgraph(
    *arguments: str | Path, stdin: str = "", check: bool = True, timeout: float = 600
) -> subprocess.CompletedProcess[str]:
    """Runs a command such as `load` or `query` to its end."""
    result = subprocess.run(
        [binary(), *arguments], input=stdin, capture_output=True, text=True, timeout=timeout
    )
    if check and result.returncode != 0:
        raise ChildProcessError(f"hopgraph exited with {result.returncode}:\n{result.stderr}")
    return result


class Admin:
    """`hopgraph cluster`. Raises ChildProcessError if a command fails, or TimeoutExpired."""

    def __init__(self, server: str, timeout: float = 60) -> None:
        self._server, self._timeout = server, timeout

    def run(self, *arguments: object, check: bool = True) -> str:
        command = ["cluster", "--server", self._server, *map(str, arguments)]
        return run_hopgraph(*command, check=check, timeout=self._timeout).stdout

    def status(self) -> Any:
        return json.loads(self.run("status", "--format", "json"))

    def verify(self) -> Any:
        """The report, whatever it found. None if there is none."""
        return json.loads(self.run("verify", "--format", "json", check=False) or "null")
