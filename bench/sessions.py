"""One connection to an engine, which times queries and reduces answers to digests."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlencode

from bench.timing_client import QueryError, TimedReply, TimingClient
from bench.workload import digest
from tests.integration.harness import Row, parse_rows

DQL = "application/dql"
RDF = "application/rdf"
READ = "/query?ro=true&be=true"  # Dgraph's fastest kind, which asks Zero for no timestamp.
WRITE = "/mutate?commitNow=true"


class Answer(NamedTuple):
    rows: int
    digest: str


def answer_of_rows(rows: Iterable[Row], ordered: bool) -> Answer:
    lines = list(map(repr, rows))
    return Answer(len(lines), digest("\n".join(lines if ordered else sorted(lines))))


class Session(ABC):
    @abstractmethod
    def run(self, text: str) -> TimedReply:
        """Raises TimeoutError, QueryError or ConnectionError."""

    @abstractmethod
    def answer(self, text: str, body: bytes) -> Answer:
        """The same on every engine that gave the right answer to `text`."""

    @abstractmethod
    def close(self) -> None: ...


class SparqlSession(Session):
    def __init__(self, url: str, path: str, parameters: Mapping[str, str], limit: float) -> None:
        self._client = TimingClient(url, limit)
        self._path = path
        self._parameters = parameters

    def run(self, text: str) -> TimedReply:
        form = urlencode({"query": text, **self._parameters})
        return self._client.post(
            self._path, "application/x-www-form-urlencoded", form, "application/sparql-results+json"
        )

    def answer(self, text: str, body: bytes) -> Answer:
        ordered = "ORDER BY" in text.rpartition("}")[2]
        return answer_of_rows(parse_rows(json.loads(body)), ordered)

    def close(self) -> None:
        self._client.close()


def _count_objects(value: Any) -> int:
    if isinstance(value, dict):
        return 1 + sum(map(_count_objects, value.values()))
    return sum(map(_count_objects, value)) if isinstance(value, list) else 0


class DqlSession(Session):
    def __init__(self, url: str, limit: float) -> None:
        self._client = TimingClient(url, limit)

    def run(self, text: str) -> TimedReply:
        """An upsert comes with a query after "---", which gives its answer and is not timed."""
        upsert, separator, check = text.partition("\n---\n")
        if not separator:
            return self.post(READ, DQL, text)
        seconds = self.post(WRITE, RDF, upsert).seconds
        return TimedReply(seconds, self.post("/query", DQL, check).body)

    def post(self, target: str, content_type: str, text: str) -> TimedReply:
        reply = self._client.post(target, content_type, text)
        if reply.body.startswith(b'{"errors"'):
            raise QueryError(json.loads(reply.body)["errors"][0]["message"])
        return reply

    def data(self, text: str) -> Any:
        """The answer to a query that sees every commit."""
        return json.loads(self.post("/query", DQL, text).body)["data"]

    def answer(self, text: str, body: bytes) -> Answer:
        data = json.loads(body)["data"]
        return Answer(_count_objects(data) - 1, digest(json.dumps(data, sort_keys=True)))

    def close(self) -> None:
        self._client.close()
