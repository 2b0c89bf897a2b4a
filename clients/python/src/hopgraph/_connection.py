"""Gets each call to a coordinator: deadlines, TLS, tokens, and what may be sent again."""

import ipaddress
import math
import random
import re
import threading
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from enum import Enum, auto
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, TypeVar

import grpc
from grpc import StatusCode

import hopgraph._proto.dgraph_pb2 as dgraph
from hopgraph._errors import Aborted, Error, UnknownOutcome, error_of
from hopgraph._transport import Channel, Metadata, Method, Reply

T = TypeVar("T")

DEFAULT_ADDRESS = "127.0.0.1:9080"
_LOGIN = Method("/api.Dgraph/Login", dgraph.Response)
_VERDICT_TRAILER = "hopgraph-verdict"
# In seconds. gRPC's deadlines overflow, and then have passed at once.
_LONGEST_TIMEOUT = 1e8
# How gRPC reports a call for which it found no connection, and so sent nothing. Python has no other
# way to tell. Should the words change, such a write counts as unknown, which is the safe side.
_NEVER_SENT = re.compile(
    "failed to connect to all addresses|DNS resolution failed|errors resolving"
)


@dataclass(frozen=True)
class Tls:
    """PEM files. Without `ca`, gRPC's public authorities are trusted."""

    ca: str | PathLike[str] | None = None
    # For a server that asks for a certificate.
    cert: str | PathLike[str] | None = None
    key: str | PathLike[str] | None = None

    def credentials(self) -> grpc.ChannelCredentials:
        if (self.cert is None) != (self.key is None):
            raise ValueError("a certificate and its key go together")
        files = (self.ca, self.key, self.cert)
        return grpc.ssl_channel_credentials(*(Path(f).read_bytes() if f else None for f in files))


class Options(TypedDict, total=False):
    """The keyword arguments of a client. docs/python.md describes them."""

    timeout: float | None
    retry_for: float
    tls: bool | Tls
    user: str
    password: str
    namespace: int
    token: str
    insecure: bool
    vocabulary: str


class Effect(Enum):
    """What a call does, which decides whether it is sent again after it broke on the way."""

    READ = auto()
    WRITE = auto()
    # A write within a transaction, which takes effect only with the commit.
    PENDING = auto()
    # Repeating it gives its first outcome.
    COMMIT = auto()


class Deadline:
    def __init__(self, seconds: float | None) -> None:
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    def left(self) -> float:
        return max(0.0, self._end - time.monotonic())


@dataclass(frozen=True, slots=True)
class Route:
    """Where one attempt goes, and as whom."""

    address: str
    channel: Channel
    metadata: Metadata
    deadline: Deadline

    def call(self, method: Method[Reply], request: object) -> Awaitable[Reply]:
        return self.channel.call(method, request, self.metadata, self._timeout())

    def stream(self, method: Method[Reply], request: object) -> AsyncGenerator[Reply, None]:
        return self.channel.stream(method, request, self.metadata, self._timeout())

    def _timeout(self) -> float | None:
        left = self.deadline.left()
        return None if left > _LONGEST_TIMEOUT else left


class _Failure:
    """What is known of a call that failed."""

    def __init__(self, failed: Any, address: str) -> None:
        self.code: StatusCode = failed.code()
        details = failed.details() or ""
        # The server itself said so, and then only UNKNOWN leaves a write in doubt.
        self.is_verdict = any(
            key == _VERDICT_TRAILER for key, _ in failed.trailing_metadata() or ()
        )
        self.never_sent = not self.is_verdict and _NEVER_SENT.match(details) is not None
        self.in_doubt = self.code == StatusCode.UNKNOWN if self.is_verdict else not self.never_sent
        self.message = details if self.is_verdict else f"the call to {address} failed: {details}"

    def error(self) -> Error:
        return error_of(self.code, self.message)


def _is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _parse_addresses(addresses: str | Sequence[str]) -> list[str]:
    given = addresses.split(",") if isinstance(addresses, str) else addresses
    parsed = [address.strip() for address in given]
    for address in parsed or [""]:
        if not re.fullmatch(r"([\w.-]+|\[[0-9A-Fa-f:.]+\]):[0-9]{1,5}", address):
            raise ValueError(f"an address is HOST:PORT, not {address!r}")
    return parsed


class Connection:
    """Calls stay with one coordinator until it fails, and then move to the next. Thread-safe."""

    def __init__(
        self, channel_type: type[Channel], addresses: str | Sequence[str], options: Options
    ) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"a client has no option {min(unknown)!r}")
        self._channel_type = channel_type
        self._addresses = _parse_addresses(addresses)
        self._options = options
        tls = options.get("tls", False)
        self._credentials = (Tls() if tls is True else tls).credentials() if tls else None
        self._check_secrets()
        self._access_token = options.get("token", "")
        self._refresh_token = ""
        self._current = 0
        self._has_connected = False
        self._lock = threading.Lock()
        self._channels: dict[str, Channel] = {}
        self.closed = False

    def _check_secrets(self) -> None:
        user, password, token = (self._options.get(name) for name in ("user", "password", "token"))
        if bool(user) != bool(password) or (user and token):
            raise ValueError("give a user and a password, or else a token")
        if self._options.get("namespace") and not user:
            raise ValueError("a namespace is chosen by logging in, so it needs a user")
        if (user or token) and not self._credentials and not self._options.get("insecure"):
            for address in self._addresses:
                if not _is_loopback(address):
                    raise ValueError(f"credentials for {address} need tls, or else insecure=True")

    async def close(self) -> None:
        with self._lock:
            self.closed = True
        for channel in self._channels.values():
            await channel.close()

    def deadline(self, timeout: float | None) -> Deadline:
        return Deadline(self._options.get("timeout") if timeout is None else timeout)

    async def back_off(self, failures: int, deadline: Deadline) -> None:
        longest = min(1.0, 0.01 * 2 ** min(failures, 10))
        await self._channel_type.sleep(min(random.uniform(longest / 2, longest), deadline.left()))

    async def call(
        self, method: Method[Reply], request: object, effect: Effect, deadline: Deadline
    ) -> Reply:
        return await self.attempt(lambda route: route.call(method, request), effect, deadline)

    async def collect(
        self, method: Method[Reply], request: object, effect: Effect, deadline: Deadline
    ) -> list[Reply]:
        """A whole stream, so a read that breaks halfway can start again."""

        async def receive(route: Route) -> list[Reply]:
            async with aclosing(route.stream(method, request)) as replies:
                return [reply async for reply in replies]

        return await self.attempt(receive, effect, deadline)

    async def stream(
        self, method: Method[Reply], request: object, deadline: Deadline
    ) -> AsyncGenerator[Reply, None]:
        """A read that is sent again only until its first reply."""

        async def begin(route: Route) -> tuple[Route, AsyncGenerator[Reply, None], Reply]:
            replies = route.stream(method, request)
            return route, replies, await anext(replies)

        route, replies, first = await self.attempt(begin, Effect.READ, deadline)
        async with aclosing(replies):
            yield first
            try:
                async for reply in replies:
                    yield reply
            except grpc.RpcError as failed:
                self._leave(route.address)
                raise _Failure(failed, route.address).error() from None

    async def attempt(
        self,
        send: Callable[[Route], Awaitable[T]],
        effect: Effect | Callable[[], Effect],
        deadline: Deadline,
    ) -> T:
        """Runs `send` until it succeeds, or until it is unsafe or too late to run it again.

        `effect` may be a function, which says after a failure how far `send` had come.
        """
        patience: Deadline | None = None
        failures = 0
        renewed = False
        doubt: _Failure | None = None
        while True:
            address = self._addresses[self._current]
            token = self._access_token
            made = Effect.READ
            try:
                channel = self._channel(address)
                if not token and self._options.get("user"):
                    token = await self._log_in(Route(address, channel, (), deadline))
                metadata = (("authorization", f"Bearer {token}"),) if token else ()
                try:
                    result = await send(Route(address, channel, metadata, deadline))
                finally:
                    made = effect if isinstance(effect, Effect) else effect()
                self._has_connected = True
                return result
            except grpc.RpcError as failed:
                failure = _Failure(failed, address)

            self._has_connected |= not failure.never_sent
            if failure.in_doubt and made in (Effect.WRITE, Effect.COMMIT):
                doubt = failure
            expired = failure.is_verdict and failure.code == StatusCode.UNAUTHENTICATED
            if expired and token and self._options.get("user") and not renewed:
                renewed = True
                self._access_token = ""
                continue
            if failure.code == StatusCode.UNAVAILABLE or not failure.is_verdict:
                self._leave(address)
            if not _may_repeat(failure, made) or self.closed:
                raise _final_error(failure, made, doubt)

            failures += 1
            patience = patience or Deadline(self._options.get("retry_for", 10.0))
            rounds, within_round = divmod(failures, len(self._addresses))
            if within_round == 0:
                # A client that has never had a connection most likely has a wrong address.
                if not self._has_connected or patience.left() == 0:
                    raise _final_error(failure, made, doubt)
                await self.back_off(rounds, deadline)
            if deadline.left() == 0 or self.closed:
                raise _final_error(failure, made, doubt)

    def _channel(self, address: str) -> Channel:
        # Made at the first call, as asyncio's belong to the loop that is running.
        with self._lock:
            if self.closed:
                raise error_of(StatusCode.CANCELLED, "the client is closed")
            if address not in self._channels:
                self._channels[address] = self._channel_type(address, self._credentials)
            return self._channels[address]

    def _leave(self, address: str) -> None:
        with self._lock:
            if self._addresses[self._current] == address:
                self._current = (self._current + 1) % len(self._addresses)

    async def _log_in(self, route: Route) -> str:
        """Gets new tokens: for the refresh token while that is good, and else for the password."""
        if self._refresh_token:
            try:
                return await self._get_tokens(route, refresh_token=self._refresh_token)
            except grpc.RpcError as failed:
                if _Failure(failed, route.address).code != StatusCode.UNAUTHENTICATED:
                    raise
        return await self._get_tokens(
            route,
            userid=self._options["user"],
            password=self._options["password"],
            namespace=self._options.get("namespace", 0),
        )

    async def _get_tokens(self, route: Route, **proof: Any) -> str:
        reply = await route.call(_LOGIN, dgraph.LoginRequest(**proof))
        tokens = dgraph.Jwt.FromString(reply.json)
        self._access_token, self._refresh_token = tokens.access_jwt, tokens.refresh_jwt
        return self._access_token


def _may_repeat(failure: _Failure, effect: Effect) -> bool:
    if effect == Effect.COMMIT and failure.code == StatusCode.UNKNOWN:
        return True
    if failure.code != StatusCode.UNAVAILABLE:
        return False
    if effect == Effect.PENDING:
        return failure.never_sent
    return effect != Effect.WRITE or not failure.in_doubt


def _final_error(failure: _Failure, effect: Effect, doubt: _Failure | None) -> Error:
    """`doubt` is an attempt that may have written. Only a verdict of ABORTED settles it."""
    if doubt and not (failure.is_verdict and failure.code == StatusCode.ABORTED):
        return UnknownOutcome(f"the write may have taken effect: {doubt.message}", doubt.code)
    lost = failure.code in (StatusCode.UNAVAILABLE, StatusCode.UNKNOWN)
    if effect == Effect.PENDING and lost and not failure.never_sent:
        return Aborted(f"the transaction lost a write: {failure.message}", StatusCode.ABORTED)
    return failure.error()
