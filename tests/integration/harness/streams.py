"""Clients of the streams that stay open: live queries, by both ways, and change streams."""

import functools
import http.client
import json
import ssl
import subprocess
import tempfile
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlencode

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from .client import Reply
from .commands import ROOT


class Result(NamedTuple):
    position: int
    text: str


class Ended(Exception):
    """The server has ended a stream. The arguments are an HTTP or gRPC status, and a message."""


@functools.cache
def _pool() -> descriptor_pool.DescriptorPool:
    pool = descriptor_pool.DescriptorPool()
    with tempfile.NamedTemporaryFile() as out:
        files = ["proto/live.proto", "proto/feeds.proto", "proto/ask.proto"]
        subprocess.run(
            ["protoc", "--include_imports", "-o", out.name, *files], cwd=ROOT, check=True
        )
        for file in descriptor_pb2.FileDescriptorSet.FromString(out.read()).file:
            pool.Add(file)
    return pool


def open_channel(address: str) -> grpc.Channel:
    """One that shares no connection, and so no pause after a failure, with another."""
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
    return grpc.insecure_channel(address, options)


def call(
    channel: grpc.Channel,
    method: str,
    timeout: float | None = 120,
    authorization: str = "",
    **fields: object,
) -> Any:
    """The replies to a method of the native API, such as "Live.Subscribe", as they come."""
    service, name = f"hopgraph.v1.{method}".rsplit(".", 1)
    described = _pool().FindServiceByName(service).methods_by_name[name]
    request: Any = message_factory.GetMessageClass(described.input_type)
    reply: Any = message_factory.GetMessageClass(described.output_type)
    stream = channel.unary_stream(f"/{service}/{name}", request.SerializeToString, reply.FromString)
    metadata = (("authorization", authorization),) if authorization else ()
    return stream(request(**fields), timeout=timeout, metadata=metadata)


class Subscription:
    """A live query over gRPC. The fields are those of SubscribeRequest."""

    def __init__(self, channel: grpc.Channel, **fields: Any) -> None:
        self._replies = call(channel, "Live.Subscribe", **fields)

    def close(self) -> None:
        self._replies.cancel()

    def next(self) -> Result:
        try:
            pieces = [next(self._replies)]
            while pieces[-1].more:
                pieces.append(next(self._replies))
        except grpc.RpcError as error:
            raise Ended(error.code().name, error.details()) from None
        return Result(pieces[-1].position, b"".join(piece.text for piece in pieces).decode())


class Events:
    """A live query as server-sent events. Raises RequestError if it is refused."""

    def __init__(
        self,
        address: str,
        parameters: Mapping[str, str],
        tls: ssl.SSLContext | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self._connection = (
            http.client.HTTPSConnection(address, timeout=120, context=tls)
            if tls
            else http.client.HTTPConnection(address, timeout=120)
        )
        self._connection.request("GET", f"/subscribe?{urlencode(parameters)}", None, headers or {})
        self.response = self._connection.getresponse()
        if self.response.status != 200:
            refusal = Reply(self.response.status, self.response.headers, self.response.read())
            self.close()
            refusal.checked()

    def close(self) -> None:
        self.response.close()
        self._connection.close()

    def next(self) -> Result:
        fields: dict[str, list[str]] = {}
        while (line := self.response.readline().decode()) != "\n" or "data" not in fields:
            if not line:
                raise EOFError("the stream broke off")
            name, _, value = line.removesuffix("\n").partition(": ")
            fields.setdefault(name, []).append(value)
        data = "\n".join(fields["data"])
        if fields.get("event") == ["end"]:
            end = json.loads(data)
            raise Ended(end["status"], end["message"])
        return Result(int(fields["id"][0]), data)
