"""gRPC, blocking and under asyncio, behind one interface of coroutines.

The blocking coroutines never suspend, so `run_blocking` finishes anything that is built on them in
one step and without an event loop. That lets the rest of the client be written once.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar
from weakref import WeakSet

import grpc
import grpc.aio

T = TypeVar("T")
Reply = TypeVar("Reply")
Metadata: TypeAlias = tuple[tuple[str, str], ...]

_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    # An attempt to connect may last 3 s, and the next follows within 1 s.
    ("grpc.min_reconnect_backoff_ms", 3000),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.use_local_subchannel_pool", 1),
    # Pings find a coordinator that froze or was cut off during a call.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    # A retry policy from DNS could send a write twice.
    ("grpc.service_config_disable_resolution", 1),
    # Or a password that is meant for loopback would go to the environment's proxy.
    ("grpc.enable_http_proxy", 0),
]


@dataclass(frozen=True, eq=False)
class Method(Generic[Reply]):
    path: str
    reply: type[Reply]
    # The name of the channel's function for such calls.
    shape: str = "unary_unary"


class Channel(ABC):
    """The connection to one address. Calls fail with grpc.RpcError."""

    _module: Any
    _more_options: ClassVar[Sequence[tuple[str, int]]] = ()

    def __init__(self, address: str, credentials: grpc.ChannelCredentials | None) -> None:
        options = [*_OPTIONS, *self._more_options]
        self._grpc = (
            self._module.secure_channel(address, credentials, options)
            if credentials
            else self._module.insecure_channel(address, options)
        )
        self._stubs: dict[Method[Any], Any] = {}

    def _stub(self, method: Method[Any]) -> Any:
        if method not in self._stubs:
            self._stubs[method] = getattr(self._grpc, method.shape)(
                method.path, lambda message: message.SerializeToString(), method.reply.FromString
            )
        return self._stubs[method]

    def _start(
        self, method: Method[Any], request: object, metadata: Metadata, timeout: float | None
    ) -> Any:
        return self._stub(method)(request, metadata=metadata, timeout=timeout)

    @abstractmethod
    async def call(
        self, method: Method[Reply], request: object, metadata: Metadata, timeout: float | None
    ) -> Reply:
        """`request` is a message, or an iterator of them for a method that takes a stream."""

    @abstractmethod
    def stream(
        self, method: Method[Reply], request: object, metadata: Metadata, timeout: float | None
    ) -> AsyncGenerator[Reply, None]:
        """Closing the generator cancels the call."""

    @abstractmethod
    async def close(self) -> None: ...

    @staticmethod
    @abstractmethod
    async def sleep(seconds: float) -> None: ...


class BlockingChannel(Channel):
    _module = grpc
    # Otherwise each streamed result starts a thread, and each message passes through it.
    _more_options = (("SingleThreadedUnaryStream", 1),)

    async def call(
        self, method: Method[Reply], request: object, metadata: Metadata, timeout: float | None
    ) -> Reply:
        reply: Reply = self._start(method, request, metadata, timeout)
        return reply

    async def stream(
        self, method: Method[Reply], request: object, metadata: Metadata, timeout: float | None
    ) -> AsyncGenerator[Reply, None]:
        call = self._start(method, request, metadata, timeout)
        try:
            for reply in call:
                yield reply
        finally:
            call.cancel()

    async def close(self) -> None:
        self._grpc.close()

    @staticmethod
    async def sleep(seconds: float) -> None:
        time.sleep(seconds)


@contextmanager
def _closing_as_error() -> Iterator[None]:
    """When its channel closes, a call makes its task look cancelled, which hides a lost write."""
    try:
        yield
    except asyncio.CancelledError:
        task = asyncio.current_task()
        if task is None or task.cancelling():
            raise
        none = grpc.aio.Metadata()
        raise grpc.aio.AioRpcError(
            grpc.StatusCode.CANCELLED, none, none, "the client was closed", None
        ) from None


async def _result_of(call: "grpc.Future[T]") -> T:
    """Awaits a call of a blocking channel. Cancelling the task cancels it."""
    ended: Future[None] = Future()
    ended.set_running_or_notify_cancel()  # So that only the call settles it.
    call.add_done_callback(lambda _: ended.set_result(None))
    try:
        await asyncio.wrap_future(ended)
        return call.result()
    finally:
        call.cancel()


class AsyncChannel(Channel):
    _module = grpc.aio

    def __init__(self, address: str, credentials: grpc.ChannelCredentials | None) -> None:
        super().__init__(address, credentials)
        # If the server ends an upload early, grpc.aio may replace its status with INTERNAL. A
        # blocking channel keeps it, and also makes the messages outside the event loop.
        self._uploads = BlockingChannel(address, credentials)
        # Closing a channel of an older grpc.aio leaves most of its calls running.
        self._calls: WeakSet[grpc.aio.Call] = WeakSet()

    def _start(
        self, method: Method[Any], request: object, metadata: Metadata, timeout: float | None
    ) -> Any:
        call = super()._start(method, request, metadata, timeout)
        self._calls.add(call)
        return call

    async def call(
        self, method: Method[Reply], request: object, metadata: Metadata, timeout: float | None
    ) -> Reply:
        if method.shape == "stream_unary":
            upload = self._uploads._stub(method).future(request, metadata=metadata, timeout=timeout)
            summary: Reply = await _result_of(upload)
            return summary
        with _closing_as_error():
            reply: Reply = await self._start(method, request, metadata, timeout)
        return reply

    async def stream(
        self, method: Method[Reply], request: object, metadata: Metadata, timeout: float | None
    ) -> AsyncGenerator[Reply, None]:
        call = self._start(method, request, metadata, timeout)
        try:
            with _closing_as_error():
                async for reply in call:
                    yield reply
        finally:
            call.cancel()

    async def close(self) -> None:
        for call in self._calls:
            call.cancel()
        await self._uploads.close()
        await self._grpc.close()

    @staticmethod
    async def sleep(seconds: float) -> None:
        await asyncio.sleep(seconds)


def run_blocking(work: Awaitable[T]) -> T:
    """Finishes work that awaits nothing but a BlockingChannel."""
    steps: Iterator[object] = work.__await__()
    try:
        next(steps)
    except StopIteration as end:
        result: T = end.value
        return result
    raise RuntimeError("a blocking client cannot await; use hopgraph.aio")
