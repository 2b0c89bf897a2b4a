"""Calls that go on while the caller reads them."""

from asyncio import CancelledError
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Generic, Self, TypeVar

from grpc import StatusCode

from hopgraph._connection import Connection, Deadline
from hopgraph._errors import Error
from hopgraph._transport import Method, Reply

T = TypeVar("T")

# A server that stops cancels its streams, and one ends a stream whose token has expired.
_RESUMED_AFTER = (StatusCode.UNAVAILABLE, StatusCode.CANCELLED, StatusCode.UNAUTHENTICATED)


class Stream(Generic[T]):
    """An iterator over a call that is under way. Closing it ends the call."""

    def __init__(self, first: T, rest: AsyncGenerator[T, None]) -> None:
        self._held = [first]
        self._rest = rest
        self._is_broken = False

    @classmethod
    async def open(cls, items: AsyncGenerator[T, None]) -> Self:
        """Waits for the first item, so that the call has begun, or has failed, on return."""
        return cls(await anext(items), items)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        if self._held:
            return self._held.pop()
        if self._is_broken:  # The generator would only stop, as if it had given everything.
            raise Error("the stream failed or was interrupted; open another", StatusCode.CANCELLED)
        try:
            return await anext(self._rest)
        except (Error, CancelledError, KeyboardInterrupt):
            self._is_broken = True
            raise

    async def close(self) -> None:
        self._held.clear()
        await self._rest.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


async def whole_messages(
    connection: Connection,
    method: Method[Reply],
    request: object,
    has_more: Callable[[Reply], bool],
    deadline: Deadline,
) -> AsyncGenerator[list[Reply], None]:
    """The replies that belong together. When the call breaks, `request` is sent as it then is."""
    while True:
        parts: list[Reply] = []
        began = False
        try:
            async with aclosing(connection.stream(method, request, deadline)) as replies:
                async for reply in replies:
                    began = True
                    parts.append(reply)
                    if not has_more(reply):
                        yield parts
                        parts = []
        except Error as error:
            if not (began and error.code in _RESUMED_AFTER) or connection.closed:
                raise
        await connection.back_off(3, deadline)
