"""Calls that go on while the caller reads them."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Generic, Self, TypeVar

from grpc import StatusCode

from hopgraph._connection import Connection, Deadline
from hopgraph._errors import Error
from hopgraph._transport import Method, Reply

T = TypeVar("T")


class Stream(Generic[T]):
    """An iterator over a call that is under way. Closing it ends the call."""

    def __init__(self, first: T, rest: AsyncGenerator[T, None]) -> None:
        self._held = [first]
        self._rest = rest

    @classmethod
    async def open(cls, items: AsyncGenerator[T, None]) -> Self:
        """Waits for the first item, so that the call has begun, or has failed, on return."""
        return cls(await anext(items), items)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        return self._held.pop() if self._held else await anext(self._rest)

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
            # A server that stops cancels its streams.
            moved = error.code in (StatusCode.UNAVAILABLE, StatusCode.CANCELLED)
            if not (began and moved) or connection.closed:
                raise
        await connection.back_off(3, deadline)
