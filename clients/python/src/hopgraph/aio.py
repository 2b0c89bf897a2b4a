"""The client under asyncio. The blocking client runs this same code."""

import functools
import json
import math
import threading
from collections.abc import (
    AsyncGenerator,
    Awaitable,
    Callable,
    Collection,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import aclosing, suppress
from typing import Any, ClassVar, Self, TypeVar, Unpack

from grpc import StatusCode

import hopgraph._proto.dgraph_pb2 as dgraph
import hopgraph._proto.hopgraph_pb2 as native
import hopgraph._proto.live_pb2 as live
import hopgraph._proto.objects_pb2 as objects_pb2
from hopgraph import _changes, _dql, _live, objects
from hopgraph._changes import Change
from hopgraph._connection import DEFAULT_ADDRESS, Connection, Deadline, Effect, Options, Route
from hopgraph._dql import Mutated
from hopgraph._errors import Aborted, Error, InvalidArgument
from hopgraph._live import Live
from hopgraph._names import Names, Parameters, is_collection
from hopgraph._pipeline import Explain, Pipeline, PipelineSource, Query
from hopgraph._result import Result
from hopgraph._streams import Stream
from hopgraph._transport import AsyncChannel, Channel, Method

__all__ = ["Client", "Stream", "Transaction"]

T = TypeVar("T")

_SERVICE = "/hopgraph.v1.Hopgraph/"
_SPARQL = Method(_SERVICE + "Sparql", native.Result, "unary_stream")
_RUN = Method(_SERVICE + "Run", native.Result, "unary_stream")
_LOAD = Method(_SERVICE + "Load", native.Summary, "stream_unary")
_ALTER = Method(_SERVICE + "Alter", native.Summary)
_BEGIN = Method(_SERVICE + "Begin", native.Transaction)
_COMMIT = Method(_SERVICE + "Commit", native.Committed)
_ABORT = Method(_SERVICE + "Abort", native.Summary)
_DQL = Method("/api.Dgraph/Query", dgraph.Response)
_READ_OBJECTS = Method("/hopgraph.objects.v1.Objects/Read", objects_pb2.ReadReply)
_WRITE_OBJECTS = Method("/hopgraph.objects.v1.Objects/Write", objects_pb2.WriteReply)

ATTEMPTS = 20
_ARRAYS = "arrays"
_EXPLAIN = {
    None: native.SparqlRequest.EXPLAIN_NO,
    "plan": native.SparqlRequest.EXPLAIN_PLAN,
    "profile": native.SparqlRequest.EXPLAIN_PROFILE,
}
# The server ends a transaction by itself, so an abort is not worth a long wait.
_ABORT_SECONDS = 1.0


class Session(PipelineSource[Awaitable[Result]]):
    """The requests that both a client and a transaction take."""

    def __init__(self, connection: Connection, names: Names) -> None:
        self._connection = connection
        self._names = names

    async def query(
        self,
        text: str,
        parameters: Parameters | None = None,
        *,
        timeout: float | None = None,
        explain: Explain | None = None,
    ) -> Result:
        """Runs a SPARQL query, in which `$name` stands for a parameter."""
        if explain not in _EXPLAIN:
            raise ValueError(f'explain is "plan" or "profile", not {explain!r}')
        request = self._sparql(text, parameters, native.SparqlRequest.ALLOW_QUERY)
        request.explain = _EXPLAIN[explain]
        deadline = self._deadline(timeout)
        return Result(await self._connection.collect(_SPARQL, request, Effect.READ, deadline))

    async def stream(
        self, text: str, parameters: Parameters | None = None, *, timeout: float | None = None
    ) -> Stream[Result]:
        """Runs a SPARQL query, and gives its result in one or more batches as they arrive."""
        request = self._sparql(text, parameters, native.SparqlRequest.ALLOW_QUERY)
        parts = self._connection.stream(_SPARQL, request, self._deadline(timeout))
        return await Stream.open(_batches(parts))

    async def update(
        self, text: str, parameters: Parameters | None = None, *, timeout: float | None = None
    ) -> None:
        """Runs a SPARQL update."""
        request = self._sparql(text, parameters, native.SparqlRequest.ALLOW_UPDATE)
        deadline = self._deadline(timeout)
        await self._write(
            lambda effect: self._connection.collect(_SPARQL, request, effect, deadline)
        )

    async def dql(
        self, text: str, parameters: Parameters | None = None, *, timeout: float | None = None
    ) -> dict[str, Any]:
        """Runs a DQL query, and returns what Dgraph gives as `data`."""
        request = dgraph.Request(query=text, vars=_dql.variables_of(parameters))
        self._place_dql(request)
        reply = await self._connection.call(_DQL, request, Effect.READ, self._deadline(timeout))
        answer: dict[str, Any] = json.loads(reply.json)
        return answer

    async def mutate(
        self,
        set: object = None,
        *,
        delete: object = None,
        query: str = "",
        parameters: Parameters | None = None,
        condition: str = "",
        timeout: float | None = None,
    ) -> Mutated:
        """Makes a DQL mutation, of dicts and lists or of RDF text. With `query` it is an upsert."""
        request = dgraph.Request(query=query, vars=_dql.variables_of(parameters))
        request.mutations.append(_dql.mutation_of(set, delete, condition))
        self._place_dql(request)
        deadline = self._deadline(timeout)
        return Mutated.of(
            await self._write(lambda effect: self._connection.call(_DQL, request, effect, deadline))
        )

    async def _run_pipeline(
        self, query: Query, timeout: float | None, explain: Explain | None
    ) -> Result:
        result = await self.query(query.text, query.parameters, timeout=timeout, explain=explain)
        result.columns = query.columns
        return result

    def _sparql(
        self, text: str, parameters: Parameters | None, allow: "native.SparqlRequest.Allow"
    ) -> "native.SparqlRequest":
        request = native.SparqlRequest(text=text, allow=allow, format=_ARRAYS)
        self._names.bind(text, parameters, request.parameters)
        self._place_sparql(request)
        return request

    # A transaction overrides these four.

    def _deadline(self, timeout: float | None) -> Deadline:
        return self._connection.deadline(timeout)

    def _place_sparql(self, request: "native.SparqlRequest") -> None:
        pass

    def _place_dql(self, request: "dgraph.Request") -> None:
        request.commit_now = bool(request.mutations)
        request.read_only = not request.mutations

    async def _write(self, send: Callable[[Effect], Awaitable[T]]) -> T:
        return await send(Effect.WRITE)


async def _batches(parts: AsyncGenerator["native.Result", None]) -> AsyncGenerator[Result, None]:
    async with aclosing(parts):
        head = await anext(parts)
        is_empty = True
        async for part in parts:
            if part.HasField("rows"):
                is_empty = False
                yield Result([head, part])
        if is_empty:
            yield Result([head])


class Transaction(Session):
    """One snapshot and its own writes, for the length of a `with` block.

    The block's end commits it, and an exception discards it. Once a write that it sent has
    failed, it cannot commit, even if the error was caught.
    """

    def __init__(
        self, connection: Connection, names: Names, read_only: bool, deadline: Deadline
    ) -> None:
        super().__init__(connection, names)
        # Of the commit, on the scale of change streams. None if it has not written.
        self.position: int | None = None
        self._read_only = read_only
        self._whole_deadline = deadline
        self._handle: native.Transaction | None = None
        self._has_ended = False
        self._writes_sent = 0
        self._writes_made = 0
        self._failure: Error | None = None

    async def __aenter__(self) -> Self:
        if self._handle is not None:
            raise RuntimeError("a transaction can be used only once")
        begin = native.BeginRequest(read_only=self._read_only)
        self._handle = await self._connection.call(_BEGIN, begin, Effect.READ, self._deadline(None))
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        handle = self._open_handle()
        self._has_ended = True
        if self._writes_sent == 0:
            return
        if kind is None and self._writes_made == self._writes_sent:
            deadline = self._deadline(None)
            committed = await self._connection.call(_COMMIT, handle, Effect.COMMIT, deadline)
            self.position = committed.position
            return
        with suppress(Error):
            await self._connection.call(_ABORT, handle, Effect.PENDING, Deadline(_ABORT_SECONDS))
        if kind is None:
            message = "the transaction was discarded, as one of its writes did not finish"
            raise self._failure or Error(message, StatusCode.CANCELLED)

    def _open_handle(self) -> "native.Transaction":
        if self._handle is None or self._has_ended:
            raise RuntimeError("a transaction takes requests only within its `with` block")
        return self._handle

    def _deadline(self, timeout: float | None) -> Deadline:
        return min(super()._deadline(timeout), self._whole_deadline, key=Deadline.left)

    def _place_sparql(self, request: "native.SparqlRequest") -> None:
        request.transaction.CopyFrom(self._open_handle())

    def _place_dql(self, request: "dgraph.Request") -> None:
        handle = self._open_handle()
        request.start_ts, request.hash = handle.id, handle.ticket

    async def _write(self, send: Callable[[Effect], Awaitable[T]]) -> T:
        if self._read_only:  # The server would say Aborted, which asks for another try.
            raise InvalidArgument(
                "a read-only transaction cannot write", StatusCode.INVALID_ARGUMENT
            )
        self._writes_sent += 1
        try:
            reply = await send(Effect.PENDING)
        except Error as error:
            self._failure = self._failure or error
            raise
        self._writes_made += 1
        return reply


class Client(Session):
    """Reaches one server, or any of a cluster's coordinators. It connects at the first request."""

    _channel_type: ClassVar[type[Channel]] = AsyncChannel

    def __init__(
        self, addresses: str | Sequence[str] = DEFAULT_ADDRESS, **options: Unpack[Options]
    ) -> None:
        connection = Connection(self._channel_type, addresses, options)
        super().__init__(connection, Names(options.get("vocabulary", "")))
        self._objects_position = 0
        self._position_lock = threading.Lock()

    async def close(self) -> None:
        """Also ends the calls that are under way."""
        await self._connection.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def transaction(self, *, read_only: bool = False) -> Transaction:
        """For a `with` block, which is not run again. See `transact`."""
        return Transaction(self._connection, self._names, read_only, Deadline(None))

    async def transact(
        self,
        work: Callable[[Transaction], Awaitable[T]],
        *,
        attempts: int = ATTEMPTS,
        timeout: float | None = None,
    ) -> T:
        """Runs `work` in a transaction and commits it, and starts again while that is Aborted.

        No other error leads to a second run, and UnknownOutcome above all does not. `timeout`
        covers all the attempts.
        """
        deadline = Deadline(timeout)
        failures = 0
        while True:
            try:
                async with Transaction(self._connection, self._names, False, deadline) as running:
                    return await work(running)
            except Aborted:
                failures += 1
                if failures >= attempts:
                    raise
                await self._connection.back_off(failures, deadline)
                if deadline.left() == 0:
                    raise

    async def alter(self, schema: str, *, timeout: float | None = None) -> None:
        """Declares predicates and types, in DQL's schema language."""
        await self._alter(native.AlterRequest(schema=schema), timeout)

    async def drop_predicate(self, name: str, *, timeout: float | None = None) -> None:
        """Drops a DQL predicate's schema and its statements in the default graph."""
        await self._alter(native.AlterRequest(drop_predicate=name), timeout)

    async def drop_all(self, *, timeout: float | None = None) -> None:
        """Drops the schema and the default graph."""
        await self._alter(native.AlterRequest(drop_all=True), timeout)

    async def _alter(self, request: "native.AlterRequest", timeout: float | None) -> None:
        await self._connection.call(_ALTER, request, Effect.WRITE, self._deadline(timeout))

    async def load(
        self,
        frame: object,
        subject: str | None,
        *,
        nodes: Mapping[str, str] | Collection[str] = (),
        predicates: Mapping[str, str] | None = None,
        graph: str | None = None,
        timeout: float | None = None,
    ) -> int:
        """Adds a DataFrame, or whatever `pyarrow.table` takes, in one commit.

        The column `subject` names each row's node; with None, each row is a new blank node. Every
        other column is a predicate, of its own name unless `predicates` has another. `nodes` lists
        the columns that hold IRIs or uids, or maps them to the prefix that makes IRIs of their ids.
        Returns the number of statements sent.
        """
        from hopgraph._frames import FrameStatements

        statements = FrameStatements(frame, subject, nodes, predicates or {}, self._names)
        graph = None if graph is None else self._names.node(graph)
        effect = Effect.READ

        def steps() -> Iterator["native.LoadRequest"]:
            nonlocal effect
            yield native.LoadRequest(begin={"target": {"named_graph": graph}})
            yield from statements.messages(graph)
            effect = Effect.WRITE  # Until here, a load that breaks has changed nothing.
            yield native.LoadRequest(commit={})

        def send(route: Route) -> Awaitable["native.Summary"]:
            nonlocal effect
            effect = Effect.READ
            return route.call(_LOAD, steps())

        await self._connection.attempt(send, lambda: effect, self._deadline(timeout))
        return len(statements)

    async def run(
        self,
        algorithm: str,
        edges: str | Iterable[str],
        parameters: Mapping[str, float] | None = None,
        *,
        vertices: str | Iterable[str] = (),
        undirected: bool = False,
        weight_facet: str = "",
        seeds: Mapping[str, str | int | Iterable[str | int]] | None = None,
        write: str = "",
        replace: bool = False,
        timeout: float | None = None,
    ) -> Result:
        """Runs a graph algorithm on whole predicates, as `hopgraph run` does."""
        names = self._names
        request = native.RunRequest(
            algorithm=algorithm,
            edges=map(names.predicate, _listed(edges)),
            vertices=map(names.predicate, _listed(vertices)),
            undirected=undirected,
            weight_facet=weight_facet,
            parameters={name: str(value) for name, value in (parameters or {}).items()},
            write=write and names.predicate(write),
            replace=replace,
            format=_ARRAYS,
        )
        for name, members in (seeds or {}).items():
            for member in _listed(members):
                request.seeds.add(set=name, vertex=names.node(member))
        effect = Effect.WRITE if write else Effect.READ
        return Result(
            await self._connection.collect(_RUN, request, effect, self._deadline(timeout))
        )

    async def read(
        self, read: objects.Read[T], *, max_staleness: float = 0, timeout: float | None = None
    ) -> T:
        """Makes one read of `hopgraph.objects`. See `read_all`."""
        return (await self.read_all([read], max_staleness=max_staleness, timeout=timeout))[0]

    async def read_all(
        self,
        reads: Iterable[objects.Read[T]],
        *,
        max_staleness: float = 0,
        timeout: float | None = None,
    ) -> list[T]:
        """Answers reads of `hopgraph.objects` in one call and from one snapshot.

        That may miss the commits of the last `max_staleness` seconds, but none that this client
        has made with `write` or seen with a read.
        """
        reads = list(reads)
        request = objects_pb2.ReadRequest(
            reads=[read.message for read in reads],
            max_staleness_ms=math.floor(max_staleness * 1000),
            after=self._objects_position,
        )
        deadline = self._deadline(timeout)
        reply = await self._connection.call(_READ_OBJECTS, request, Effect.READ, deadline)
        self._saw(reply.position)
        return [read.decode(result) for read, result in zip(reads, reply.results, strict=True)]

    async def write(self, *writes: objects.Write, timeout: float | None = None) -> objects.Written:
        """Makes writes of `hopgraph.objects`, in order, as one commit."""
        request = objects_pb2.WriteRequest(writes=[write.message for write in writes])
        deadline = self._deadline(timeout)
        reply = await self._connection.call(_WRITE_OBJECTS, request, Effect.WRITE, deadline)
        self._saw(reply.position)
        return objects.Written(list(reply.ids), reply.position)

    def _saw(self, position: int) -> None:
        with self._position_lock:
            self._objects_position = max(self._objects_position, position)

    async def changes(
        self,
        after: int | None = None,
        *,
        predicates: str | Iterable[str] = (),
        timeout: float | None = None,
    ) -> Stream[Change]:
        """Each commit after a position, or else from now, once and in order, across failovers.

        The first Change has only the position at which the stream starts.
        """
        wanted = [self._names.predicate(name) for name in _listed(predicates)]
        return await Stream.open(
            _changes.changes(self._connection, after, wanted, Deadline(timeout))
        )

    async def watch(
        self,
        query: str | Pipeline[Any],
        parameters: Parameters | None = None,
        *,
        timeout: float | None = None,
    ) -> Stream[Live[Result]]:
        """The result of a SPARQL query or a pipeline: now, and whenever a commit changes it."""
        if isinstance(query, str):
            fused = Query(query, dict(parameters or {}), [])
        elif parameters:
            raise ValueError("a pipeline takes no parameters")
        else:
            fused = query.query()
        request = live.SubscribeRequest(sparql=fused.text)
        self._names.bind(fused.text, fused.parameters, request.sparql_parameters)
        decode = functools.partial(_live.result_of, columns=fused.columns)
        return await Stream.open(
            _live.results(self._connection, request, decode, Deadline(timeout))
        )

    async def watch_dql(
        self, text: str, parameters: Parameters | None = None, *, timeout: float | None = None
    ) -> Stream[Live[dict[str, Any]]]:
        """As `watch`, for a DQL query."""
        request = live.SubscribeRequest(dql=text, parameters=_dql.variables_of(parameters))
        answers = _live.results(self._connection, request, json.loads, Deadline(timeout))
        return await Stream.open(answers)


def _listed(given: Any) -> list[Any]:
    """One name or id, or several."""
    return list(given) if is_collection(given) else [given]
