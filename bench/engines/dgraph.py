"""Dgraph: one Zero and one Alpha, on loopback, with their telemetry off."""

import random
import re
import shutil
import socket
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from bench import social
from bench.engines.base import CORES, Engine, Resources, run, run_watching_memory, start_listening
from bench.results import Load
from bench.sessions import DqlSession, Session
from bench.timing_client import QueryError
from tests.integration.harness import Client, Process, free_address, wait_until

_PORTS = _ZERO_GRPC, _ZERO_HTTP, _ALPHA_INTERNAL, _ALPHA_HTTP, _ALPHA_GRPC = range(5080, 9081, 1000)


def _free_port_offset() -> int:
    """Its ports can only be moved all together."""
    for offset in random.sample(range(15_000, 23_000), 100):
        with ExitStack() as probes:
            try:
                for port in _PORTS:
                    probes.enter_context(socket.socket()).bind(("127.0.0.1", port + offset))
            except OSError:
                continue
            return offset
    raise OSError("found no free ports for Dgraph")


class Dgraph(Engine):
    """Its store is the bulk loader's output alone, since the Raft logs hold this run's ports."""

    language = "dql"
    needs_copy = True
    schema = social.SCHEMA

    def __init__(self, folder: Path, resources: Resources) -> None:
        super().__init__(folder, resources)
        assert resources.dgraph
        self.program = resources.dgraph
        self.offset = _free_port_offset()
        self.url = f"http://{self._address(_ALPHA_HTTP)}"
        self.grpc = self._address(_ALPHA_GRPC)
        self.zero = self._server("zero", _ZERO_GRPC)
        self.alpha = self._server(
            "alpha",
            _ALPHA_INTERNAL,
            f"--zero={self._address(_ZERO_GRPC)}",
            "--postings=out/0/p",
            # Its caches get half, as Go's heap grows to twice what is live.
            f"--cache=size-mb={self.megabytes // 2}",
            "--limit=query-edge=1000000000",
        )

    def version(self) -> str:
        about = run(self.program, "version")
        version, build = re.findall(r"Dgraph (?:version|SHA-256) *: (\S+)", about)
        return f"{version} (binary {build[:8]})"

    def load(self, file: Path) -> Load:
        self._start_zero()
        seconds, peak = run_watching_memory(
            self.program,
            "bulk",
            "--bindall=false",
            f"--cwd={self.folder}",
            f"--files={file}",
            f"--schema={self.schema}",
            f"--zero={self._address(_ZERO_GRPC)}",
            f"--http={free_address()}",
            f"--num_go_routines={CORES}",
        )
        self.zero.kill()
        shutil.rmtree(self.folder / "zw")
        return replace(self._loaded(seconds, self.folder / "out"), peak_bytes=peak)

    def start(self) -> None:
        self._start_zero()
        start_listening(self.alpha, self._address(_ALPHA_HTTP))
        wait_until(self._answers, "Dgraph to answer", 300)

    def connect(self, limit: float) -> Session:
        return DqlSession(self.url, limit)

    def kill(self) -> None:
        self.alpha.kill()
        self.zero.kill()

    def _address(self, port: int) -> str:
        return f"127.0.0.1:{port + self.offset}"

    def _server(self, role: str, port: int, *options: str) -> Process:
        shared = [
            "--bindall=false",
            "--telemetry=reports=false",
            "--survive=filesystem",  # Syncs each write before answering, as hopgraph does.
            f"--port_offset={self.offset}",
            f"--my={self._address(port)}",
        ]
        return Process(role, [self.program, role, *shared, *options], self.folder)

    def _start_zero(self) -> None:
        """A new Zero must lease past the store's uids and timestamps."""
        start_listening(self.zero, self._address(_ZERO_HTTP))
        with closing(Client(self._address(_ZERO_HTTP))) as client:

            def lease(what: str, count: int) -> bool:
                return "endId" in client.request("GET", f"/assign?what={what}&num={count}").text

            wait_until(
                lambda: lease("uids", social.UID_LIMIT) and lease("timestamps", 100_000),
                "Dgraph's Zero to lead",
            )

    def _answers(self) -> bool:
        self.alpha.check()
        with closing(DqlSession(self.url, 10)) as session:
            try:
                session.data("{ q(func: uid(0x1)) { name } }")
            except (QueryError, OSError):
                return False
        return True
