"""One client's requests, with each error sorted by what it promises about the write."""

import http.client
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import grpc

from tests.faults.history import NotDone, Outcome
from tests.integration.harness import Client, DqlClient, DqlError, RequestError
from tests.integration.harness.dql import Json
from tests.integration.harness.objects import Message, ObjectsClient

_PREFIX = "urn:faults:"
_PROLOGUE = f"PREFIX : <{_PREFIX}> "
# Dgraph's endpoints give no status, so only these messages say that nothing was written.
_DQL_CONFLICTS = ("Transaction has been aborted", "duplicate value")
_SPARQL_OUTCOMES = {
    409: Outcome.CONFLICT,
    500: Outcome.UNKNOWN,
    503: Outcome.REFUSED,
    504: Outcome.REFUSED,
    507: Outcome.REFUSED,
}


@contextmanager
def _sorting_errors(commits: bool) -> Iterator[None]:
    """A status that no fault explains, such as 400, stays a RequestError and ends the run."""
    try:
        yield
    except (RequestError, DqlError, OSError, http.client.HTTPException) as error:
        outcome = Outcome.UNKNOWN
        if isinstance(error, RequestError):
            if error.reply.status not in _SPARQL_OUTCOMES:
                raise
            outcome = _SPARQL_OUTCOMES[error.reply.status]
        elif isinstance(error, ConnectionRefusedError):
            outcome = Outcome.REFUSED
        elif any(words in str(error) for words in _DQL_CONFLICTS):
            outcome = Outcome.CONFLICT
        if outcome is Outcome.UNKNOWN and not commits:
            outcome = Outcome.REFUSED
        raise NotDone(outcome, str(error).strip() or type(error).__name__) from error


@contextmanager
def _sorting_grpc_errors(commits: bool) -> Iterator[None]:
    """Only the server's own verdict says that nothing was written."""
    try:
        yield
    except grpc.RpcError as error:
        code = error.code().name
        if code in ("INVALID_ARGUMENT", "NOT_FOUND", "UNIMPLEMENTED"):
            raise
        judged = "hopgraph-verdict" in str(error.trailing_metadata()) and code != "UNKNOWN"
        outcome = Outcome.UNKNOWN if commits and not judged else Outcome.REFUSED
        raise NotDone(outcome, error.details() or code) from error


class Session:
    """One thread's. Requests go to `home`, and raise NotDone. `:` is a prefix in SPARQL."""

    def __init__(
        self,
        home: Client,
        other: Client,
        deadline: float,
        patient: Client | None = None,
        objects: Sequence[ObjectsClient] = (),
    ) -> None:
        self._patient = patient or home
        self._home, self._other = home, other
        self._objects = objects  # At the same two coordinators.
        self._timeout = str(deadline)

    def close(self) -> None:
        self._home.close()
        self._other.close()
        self._patient.close()
        for client in self._objects:
            client.close()

    def elsewhere(self) -> "Session":
        """The same client at another coordinator."""
        return Session(self._other, self._home, float(self._timeout), objects=self._objects[::-1])

    def select(self, query: str) -> list[dict[str, str]]:
        """Each solution's bound variables, as lexical forms and IRIs without the prefix."""
        with _sorting_errors(commits=False):
            results = self._home.query(_PROLOGUE + query, timeout=self._timeout).json()
        return [
            {name: term["value"].removeprefix(_PREFIX) for name, term in solution.items()}
            for solution in results["results"]["bindings"]
        ]

    def update(self, update: str) -> None:
        with _sorting_errors(commits=True):
            self._home.update(_PROLOGUE + update, timeout=self._timeout)

    def replace_graph(self, graph: str, turtle: str) -> None:
        """A load takes as long as it needs, which on a busy machine is past a short deadline."""
        target = f"/store?graph={_PREFIX}{graph}"
        with _sorting_errors(commits=True):
            body, headers = _PROLOGUE + turtle, {"Content-Type": "text/turtle"}
            self._patient.request("PUT", target, body, headers).checked()

    def alter(self, schema: str) -> None:
        self._post("/alter", schema, commits=True)

    def query(self, query: str) -> Any:
        return self.begin(query)[1]

    def mutate(self, mutation: str) -> Any:
        """Commits a DQL mutation or upsert at once, and returns the reply's data."""
        return self._post("/mutate", mutation, commits=True, commitNow="true")["data"]

    def begin(self, query: str) -> tuple[int, Any]:
        """A new transaction's id, and its answer to a DQL query."""
        reply = self._post("/query", query, commits=False)
        return reply["extensions"]["txn"]["start_ts"], reply["data"]

    def stage(self, transaction: int, mutation: str) -> Any:
        return self._post("/mutate", mutation, commits=False, startTs=transaction)["data"]

    def commit(self, transaction: int) -> None:
        self._post("/commit", "", commits=True, startTs=transaction)

    def read_objects(self, *reads: Message) -> Any:
        """Their results."""
        with _sorting_grpc_errors(commits=False):
            return self._objects[0].read(*reads).results

    def write_objects(self, *writes: Message) -> None:
        with _sorting_grpc_errors(commits=True):
            self._objects[0].write(*writes)

    def _post(self, path: str, body: str, commits: bool, **parameters: object) -> Json:
        media_type = "application/dql" if path == "/query" else "application/rdf"
        with _sorting_errors(commits):
            client = DqlClient(self._home)
            return client.post(path, body, media_type, timeout=self._timeout, **parameters)
