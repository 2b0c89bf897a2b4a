"""One area's steps at one size, and what each cost."""

import resource
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.integration.harness import Cluster, Deployment, Process, SingleProcess, binary

_LONGEST_COMMAND = 600
_LONGEST_SETTLING = 60
_QUIET_SECONDS = 0.1


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float  # Of the client and of every server, with the background work it leaves.


class Trial:
    """`size` is about the number of statements that the steps work on."""

    def __init__(self, size: int, folder: Path, on_cluster: bool) -> None:
        self.size = size
        self.folder = folder
        self.costs: dict[str, Cost | Exception] = {}
        self._on_cluster = on_cluster
        self._processes: list[Process] = []

    def deployment(self, name: str = "store") -> Deployment:
        """A new and empty one, not yet started."""
        return self.watch((Cluster if self._on_cluster else SingleProcess)(self.folder / name))

    def watch(self, deployment: Deployment) -> Deployment:
        self._processes += deployment.processes
        return deployment

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """A failure is recorded in place of the cost, and the trial goes on."""
        cpu_before, start = self._cpu_seconds(), time.monotonic()
        try:
            yield
        except Exception as error:
            self.costs[name] = error
        else:
            seconds = time.monotonic() - start
            self.costs[name] = Cost(seconds, self.settle() - cpu_before)

    def settle(self) -> float:
        """Waits for the servers' background work to end, and returns the CPU time so far."""
        used, deadline = self._cpu_seconds(), time.monotonic() + _LONGEST_SETTLING
        while time.monotonic() < deadline:
            time.sleep(_QUIET_SECONDS)
            before, used = used, self._cpu_seconds()
            if used - before < _QUIET_SECONDS / 4:
                break
        return used

    def command(self, name: str, *arguments: str | Path, stdin: Path | None = None) -> None:
        """A step that runs hopgraph, and discards its output."""
        with self.step(name), (stdin or Path("/dev/null")).open() as source:
            result = subprocess.run(
                [binary(), *arguments],
                stdin=source,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                timeout=_LONGEST_COMMAND,
                text=True,
            )
            if result.returncode != 0:
                raise ChildProcessError(result.stderr)

    def write(self, name: str, lines: Iterator[str] | Sequence[str]) -> Path:
        path = self.folder / name
        with path.open("w") as out:
            out.writelines(line + "\n" for line in lines)
        return path

    def _cpu_seconds(self) -> float:
        # A process moves from the second sum to the first when it is reaped.
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        running = (each for each in self._processes if each.started and each.exit_status is None)
        return sum(usage.ru_utime + usage.ru_stime for usage in usages) + sum(
            each.cpu_seconds() for each in running
        )


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise ValueError(f"the answer is {found}, not {wanted}")
