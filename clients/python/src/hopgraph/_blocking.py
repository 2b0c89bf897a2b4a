"""The blocking client: hopgraph.aio's methods, run to their end on blocking channels."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, Unpack

from hopgraph import aio
from hopgraph._connection import DEFAULT_ADDRESS, Options
from hopgraph._pipeline import PipelineSource
from hopgraph._result import Result
from hopgraph._transport import BlockingChannel, run_blocking

P = ParamSpec("P")
T = TypeVar("T")


class Stream(Generic[T]):
    """An iterator over a call that is under way. Closing it ends the call."""

    def __init__(self, inner: aio.Stream[T]) -> None:
        self._inner = inner

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> T:
        try:
            return run_blocking(anext(self._inner))
        except StopAsyncIteration:
            raise StopIteration from None

    def close(self) -> None:
        run_blocking(self._inner.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _blocking(
    method: Callable[Concatenate[Any, P], Awaitable[T]],
) -> Callable[Concatenate[Any, P], T]:
    @functools.wraps(method)
    def run(self: Any, /, *arguments: P.args, **options: P.kwargs) -> T:
        return run_blocking(method(self._inner, *arguments, **options))

    return run


def _streaming(
    method: Callable[Concatenate[Any, P], Awaitable[aio.Stream[T]]],
) -> Callable[Concatenate[Any, P], Stream[T]]:
    @functools.wraps(method)
    def run(self: Any, /, *arguments: P.args, **options: P.kwargs) -> Stream[T]:
        return Stream(run_blocking(method(self._inner, *arguments, **options)))

    return run


class Session(PipelineSource[Result]):
    __doc__ = aio.Session.__doc__

    def __init__(self, inner: aio.Session) -> None:
        self._inner = inner
        self._names = inner._names

    query = _blocking(aio.Session.query)
    stream = _streaming(aio.Session.stream)
    update = _blocking(aio.Session.update)
    dql = _blocking(aio.Session.dql)
    mutate = _blocking(aio.Session.mutate)
    _run_pipeline = _blocking(aio.Session._run_pipeline)


class Transaction(Session):
    __doc__ = aio.Transaction.__doc__
    _inner: aio.Transaction

    @property
    def position(self) -> int | None:
        """Of the commit, on the scale of change streams. None if it has not written."""
        return self._inner.position

    def __enter__(self) -> Self:
        run_blocking(self._inner.__aenter__())
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        run_blocking(self._inner.__aexit__(kind))


class _ClientOnBlockingChannels(aio.Client):
    _channel_type = BlockingChannel


class Client(Session):
    """Reaches one server, or any of a cluster's coordinators. It connects at the first request.

    Threads may share it.
    """

    _inner: aio.Client

    def __init__(
        self, addresses: str | Sequence[str] = DEFAULT_ADDRESS, **options: Unpack[Options]
    ) -> None:
        super().__init__(_ClientOnBlockingChannels(addresses, **options))

    close = _blocking(aio.Client.close)
    alter = _blocking(aio.Client.alter)
    drop_predicate = _blocking(aio.Client.drop_predicate)
    drop_all = _blocking(aio.Client.drop_all)
    load = _blocking(aio.Client.load)
    run = _blocking(aio.Client.run)
    read = _blocking(aio.Client.read)
    read_all = _blocking(aio.Client.read_all)
    write = _blocking(aio.Client.write)
    changes = _streaming(aio.Client.changes)
    watch = _streaming(aio.Client.watch)
    watch_dql = _streaming(aio.Client.watch_dql)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def transaction(self, *, read_only: bool = False) -> Transaction:
        """For a `with` block, which is not run again. See `transact`."""
        return Transaction(self._inner.transaction(read_only=read_only))

    def transact(
        self,
        work: Callable[[Transaction], T],
        *,
        attempts: int = aio.ATTEMPTS,
        timeout: float | None = None,
    ) -> T:
        """As hopgraph.aio.Client.transact: runs `work` until it commits or is not Aborted."""

        async def run(inner: aio.Transaction) -> T:
            result = work(Transaction(inner))
            if inspect.iscoroutine(result):
                result.close()
                raise TypeError("an async function needs hopgraph.aio.Client")
            return result

        return run_blocking(self._inner.transact(run, attempts=attempts, timeout=timeout))
