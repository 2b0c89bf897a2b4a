"""hopgraph, in each of the ways that it is measured."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from bench import social
from bench.engines.base import Engine, Resources, run, run_watching_memory, timed
from bench.results import Load
from bench.sessions import DqlSession, Session, SparqlSession
from tests.integration.harness import Cluster, Deployment, SingleProcess, binary, wait_until


class Hopgraph(Engine):
    is_peer = False
    load_options: tuple[str | Path, ...] = ()

    def __init__(self, folder: Path, resources: Resources) -> None:
        super().__init__(folder, resources)
        self.deployment = self._deploy()
        self.url = self.deployment.url

    def _deploy(self) -> Deployment:
        return SingleProcess(self.folder, ["--memory", f"{self.megabytes}M"])

    def version(self) -> str:
        build = hashlib.sha256(binary().read_bytes()).hexdigest()[:8]
        return f"{run(binary(), '--version').split()[-1]} (binary {build})"

    def load(self, file: Path) -> Load:
        data = self.folder / "data"
        options = ["--memory", f"{self.megabytes}M", *self.load_options]
        seconds, peak = run_watching_memory(binary(), "load", "--data", data, *options, file)
        return replace(self._loaded(seconds, data), peak_bytes=peak)

    def start(self) -> None:
        """Waits for the caches to fill, as Virtuoso's buffers do before it is timed."""
        servers = [p for p in self.deployment.processes if p.name != "etcd" and not p.started]
        for server in servers:
            server.log.unlink(missing_ok=True)
        self.deployment.start()
        wait_until(lambda: all("caches are warm" in s.log_tail() for s in servers), "warm caches")

    def connect(self, limit: float) -> Session:
        # The benchmark keeps its own limit.
        return SparqlSession(self.url, "/sparql", {"timeout": "86400"}, limit)

    def kill(self) -> None:
        self.deployment.kill()


class HopgraphCluster(Hopgraph):
    """Three storage nodes and a coordinator, which share the memory equally."""

    def _deploy(self) -> Deployment:
        share = ["--memory", f"{self.megabytes // 4}M"]
        return Cluster(self.folder, share, storage_options=share)

    def load(self, file: Path) -> Load:
        self.start()
        seconds = timed(lambda: run(binary(), "load", "--server", self.deployment.grpc, file))
        return self._loaded(seconds, *self.folder.glob("storage-?"))


class HopgraphDql(Hopgraph):
    language = "dql"
    needs_copy = True
    load_options = ("--schema", social.SCHEMA)

    def connect(self, limit: float) -> Session:
        return DqlSession(self.url, limit)


class HopgraphIn2Gib(Hopgraph):
    def __init__(self, folder: Path, resources: Resources) -> None:
        super().__init__(folder, replace(resources, megabytes=2048))


class HopgraphQuiet(Hopgraph):
    store_of = "hopgraph"


class HopgraphUnderWrites(Hopgraph):
    store_of = "hopgraph"
    needs_copy = True
    partner = "quiet"


class HopgraphInLittleMemory(Hopgraph):
    """Its budget is a quarter of its store, or the least that serves requests at all."""

    store_of = "hopgraph"
    LEAST_MEGABYTES = 8

    def __init__(self, folder: Path, resources: Resources) -> None:
        # Tables only, since the logs beside them grow each time the store is opened.
        size = sum(path.stat().st_size for path in folder.rglob("*.sst"))
        megabytes = max(self.LEAST_MEGABYTES, size // 4 >> 20)
        super().__init__(folder, replace(resources, megabytes=megabytes))


class HopgraphOnAllCores(Hopgraph):
    store_of = "hopgraph"
    partner = "one-core"


class HopgraphOnOneCore(Hopgraph):
    store_of = "hopgraph"
    needs_copy = True

    def _deploy(self) -> Deployment:
        deployment = super()._deploy()
        for process in deployment.processes:
            process.command[:0] = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]
        return deployment
