"""`hopgraph cluster`."""

import json
from typing import Any

from .deployment import run_hopgraph


class Admin:
    """Raises ChildProcessError if a command fails, and TimeoutExpired if it takes too long."""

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
