"""Ladybug, which runs inside this process and so pays for no HTTP."""

import importlib
import importlib.metadata
import json
import shutil
import time
from pathlib import Path
from typing import Any

from bench import social
from bench.engines.base import CORES, Engine, timed
from bench.results import Load
from bench.sessions import Answer, Session, answer_of_rows
from bench.timing_client import QueryError, TimedReply

_INTEGER = "<http://www.w3.org/2001/XMLSchema#integer>"


class _CountingSession(Session):
    """For queries that return integers."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def run(self, text: str) -> TimedReply:
        start = time.perf_counter()
        try:
            rows = self._connection.execute(text).get_all()
        except RuntimeError as error:
            if "Interrupted" in str(error):
                raise TimeoutError from error
            raise QueryError(str(error)) from error
        return TimedReply(time.perf_counter() - start, json.dumps(rows).encode())

    def answer(self, text: str, body: bytes) -> Answer:
        rows = (tuple(f'"{value}"^^{_INTEGER}' for value in row) for row in json.loads(body))
        return answer_of_rows(rows, ordered=False)

    def close(self) -> None:
        self._connection.close()


class Ladybug(Engine):
    """It holds the nodes and edges of the social graph, and none of the values."""

    language = "cypher"
    _database: Any = None

    def version(self) -> str:
        return importlib.metadata.version("ladybug")

    def load(self, file: Path) -> Load:
        tables = self.folder / "tables"
        tables.mkdir()
        social.write_tables(file, tables)
        self.start()
        connection = self._connection()

        def copy() -> None:
            for path in sorted(tables.iterdir(), key=lambda path: "_" in path.stem):  # Nodes first.
                name, ends = path.stem, path.stem.split("_")
                if len(ends) == 1:
                    connection.execute(f"CREATE NODE TABLE {name}(id INT64 PRIMARY KEY)")
                else:
                    connection.execute(f"CREATE REL TABLE {name}(FROM {ends[0]} TO {ends[2]})")
                connection.execute(f"COPY {name} FROM '{path}' (header = false)")
            connection.execute("CHECKPOINT")

        seconds = timed(copy)
        connection.close()
        shutil.rmtree(tables)
        return self._loaded(seconds, self.folder)

    def start(self) -> None:
        self._database = self._database or importlib.import_module("ladybug").Database(
            self.folder / "data", buffer_pool_size=self.megabytes << 20, max_num_threads=CORES
        )

    def connect(self, limit: float) -> Session:
        connection = self._connection()
        connection.set_query_timeout(int(limit * 1000))
        return _CountingSession(connection)

    def kill(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def _connection(self) -> Any:
        return importlib.import_module("ladybug").Connection(self._database, num_threads=CORES)
