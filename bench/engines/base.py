"""What the benchmark asks of an engine."""

import os
import re
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.results import Load
from bench.sessions import Session
from tests.integration.harness import Process, wait_until

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Resources:
    megabytes: int
    dgraph: Path | None


class Engine(ABC):
    """Keeps its store in `folder`. Nothing runs until `load` or `start`."""

    language = "sparql"
    is_peer = True
    store_of = ""  # The engine whose store it serves, if it loads none of its own.
    needs_copy = False  # Of the store, as it writes to it or runs beside its partner.
    partner = ""  # An engine that is so close in speed that the two must be timed in turns.
    url: str

    def __init__(self, folder: Path, resources: Resources) -> None:
        self.folder = folder
        self.megabytes = resources.megabytes

    @abstractmethod
    def version(self) -> str:
        """A store or a result of another version is not used again."""

    @abstractmethod
    def load(self, file: Path) -> Load:
        """Fills an empty store. The time runs until the data is durable and indexed."""

    @abstractmethod
    def start(self) -> None:
        """Does nothing if it is started already."""

    @abstractmethod
    def connect(self, limit: float) -> Session:
        """`limit` is the seconds that one query may take."""

    @abstractmethod
    def kill(self) -> None: ...

    def _loaded(self, seconds: float, *store: Path) -> Load:
        paths = [path for top in store for path in (top, *top.rglob("*"))]
        size = sum(path.stat().st_blocks * 512 for path in paths)
        return Load(self.version(), self.megabytes, seconds, size)


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run(*command: str | Path, check: bool = True) -> str:
    result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if check and result.returncode != 0:
        raise ChildProcessError(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout + result.stderr


def run_watching_memory(*command: str | Path) -> tuple[float, int]:
    """Returns the seconds and the peak of resident bytes, which getrusage would mix with ours."""
    peak = 0
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as child:
            while child.poll() is None:
                status = Path(f"/proc/{child.pid}/status").read_text()
                if kilobytes := re.search(r"VmHWM:\s*(\d+)", status):
                    peak = int(kilobytes[1]) << 10
                time.sleep(0.01)
        seconds = time.perf_counter() - start
        if child.returncode != 0:
            log.seek(0)
            raise ChildProcessError(f"{command[0]} failed:\n{log.read()[-4000:]}")
    return seconds, peak


def start_listening(process: Process, address: str) -> None:
    host, port = address.split(":")

    def listening() -> bool:
        process.check()
        with socket.socket() as probe:
            return probe.connect_ex((host, int(port))) == 0

    process.start()
    wait_until(listening, f"{process.name} to listen", 300)
