"""The engines under comparison, each loaded and tuned as its own manual advises."""

import os
import shutil
import socket
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.integration.harness import (
    Cluster,
    Deployment,
    Process,
    SingleProcess,
    free_address,
    run_hopgraph,
    wait_until,
)

CORES = len(os.sched_getaffinity(0))


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if result.returncode != 0:
        raise ChildProcessError(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout + result.stderr


def _start_listening(process: Process, address: str) -> None:
    host, port = address.split(":")

    def listening() -> bool:
        process.check()
        with socket.socket() as probe:
            return probe.connect_ex((host, int(port))) == 0

    process.start()
    wait_until(listening, f"{process.name} to listen", 300)


class Engine(ABC):
    """Keeps its store in `folder` and uses up to `megabytes` of memory."""

    endpoint: str
    parameters: dict[str, str] = {}

    def __init__(self, folder: Path, megabytes: int) -> None:
        self.folder = folder
        self.megabytes = megabytes

    @abstractmethod
    def load(self, file: Path) -> float:
        """Fills an empty store, and returns the seconds it took until the data was durable."""

    @abstractmethod
    def start(self) -> None:
        """Serves `endpoint`, if it does not already."""

    @abstractmethod
    def kill(self) -> None: ...


class Hopgraph(Engine):
    parameters = {"timeout": "86400"}  # The benchmark keeps its own limit.

    def __init__(self, folder: Path, megabytes: int) -> None:
        super().__init__(folder, megabytes)
        self.deployment = self._deploy()
        self.endpoint = f"{self.deployment.url}/sparql"

    def _deploy(self) -> Deployment:
        return SingleProcess(self.folder, ["--memory", f"{self.megabytes}M"])

    def load(self, file: Path) -> float:
        options = ["--data", str(self.folder / "data"), "--memory", f"{self.megabytes}M"]
        return _timed(lambda: run_hopgraph("load", *options, file, timeout=86_400))

    def start(self) -> None:
        self.deployment.start()

    def kill(self) -> None:
        self.deployment.kill()


class HopgraphCluster(Hopgraph):
    """Three storage nodes and a coordinator, which share the memory equally."""

    def _deploy(self) -> Deployment:
        share = ["--memory", f"{self.megabytes // 4}M"]
        return Cluster(self.folder, share, storage_options=share)

    def load(self, file: Path) -> float:
        self.start()
        return _timed(lambda: self.deployment.load(file))


class Oxigraph(Engine):
    """It has no memory setting, and reads through the page cache."""

    PROGRAM = Path(sys.executable).parent / "oxigraph"

    def __init__(self, folder: Path, megabytes: int) -> None:
        super().__init__(folder, megabytes)
        self.address = free_address()
        self.endpoint = f"http://{self.address}/query"
        self.location = f"--location={folder / 'data'}"
        command = [str(self.PROGRAM), "serve-read-only", self.location, f"--bind={self.address}"]
        self.process = Process("oxigraph", command, folder)

    def load(self, file: Path) -> float:
        seconds = _timed(lambda: _run(self.PROGRAM, "load", self.location, "--file", file))
        _run(self.PROGRAM, "optimize", self.location)  # Speeds up its queries; not charged for.
        return seconds

    def start(self) -> None:
        _start_listening(self.process, self.address)

    def kill(self) -> None:
        self.process.kill()


class Virtuoso(Engine):
    GRAPH = "urn:benchmark"
    parameters = {"default-graph-uri": GRAPH}

    def __init__(self, folder: Path, megabytes: int) -> None:
        super().__init__(folder, megabytes)
        self.sql, self.http = free_address(), free_address()
        self.endpoint = f"http://{self.http}/sparql"
        self.process = Process("virtuoso", ["virtuoso-t", "+foreground"], folder)
        # Two thirds of the memory go to 8 kB buffers, and a quarter to queries.
        buffers = megabytes * 85
        settings = (Path(__file__).parent / "virtuoso.ini").read_text()
        (folder / "virtuoso.ini").write_text(
            settings.format(
                sql=self.sql,
                http=self.http,
                folder=folder,
                cores=CORES,
                buffers=buffers,
                dirty_buffers=buffers * 3 // 4,
                query_megabytes=megabytes // 4,
            )
        )

    def load(self, file: Path) -> float:
        # It loads one file on one core, so it gets a piece for each. Splitting is not charged for.
        pieces = self.folder / "pieces"
        pieces.mkdir()
        _run("split", f"--number=l/{CORES}", "--additional-suffix=.nt", file, f"{pieces}/")
        self.start()

        def bulk_load() -> None:
            self._execute(f"ld_dir('{pieces}', '*.nt', '{self.GRAPH}')")
            with ThreadPoolExecutor(CORES) as pool:
                list(pool.map(self._execute, ["rdf_loader_run()"] * CORES))
            self._execute("checkpoint")

        seconds = _timed(bulk_load)
        shutil.rmtree(pieces)
        return seconds

    def start(self) -> None:
        _start_listening(self.process, self.http)
        self._execute("select 1")

    def kill(self) -> None:
        self.process.kill()
        (self.folder / "virtuoso.lck").unlink(missing_ok=True)

    def _execute(self, statement: str) -> None:
        # "dba" is the account and the password of every new database.
        output = _run("isql-vt", self.sql, "dba", "dba", f"exec={statement};")
        if "*** Error" in output:
            raise ChildProcessError(output)


ENGINES: dict[str, type[Engine]] = {
    "hopgraph": Hopgraph,
    "cluster": HopgraphCluster,
    "virtuoso": Virtuoso,
    "oxigraph": Oxigraph,
}
