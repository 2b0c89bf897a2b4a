"""A client of the Objects service. Reads and writes are dictionaries of their messages' fields."""

import functools
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from .commands import ROOT

Message = dict[str, Any]

_SERVICE = "/hopgraph.objects.v1.Objects/"
_VALUE_KINDS = {str: "text", int: "integer", float: "real", bool: "boolean"}
_CHANNEL_OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.max_reconnect_backoff_ms", 200),
    ("grpc.max_receive_message_length", -1),
]


@functools.cache
def _classes() -> dict[str, Any]:
    command = ["protoc", "-I.", "-o/dev/stdout", "proto/objects.proto"]
    files = descriptor_pb2.FileDescriptorSet.FromString(subprocess.check_output(command, cwd=ROOT))
    classes = message_factory.GetMessages(files.file, descriptor_pool.DescriptorPool())
    return {name.rpartition(".")[2]: each for name, each in classes.items()}


class ObjectsClient:
    """Raises grpc.RpcError."""

    def __init__(
        self,
        address: str,
        timeout: float = 60,
        credentials: grpc.ChannelCredentials | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self._timeout = timeout
        self._metadata = tuple((name.lower(), value) for name, value in (headers or {}).items())
        self._classes = _classes()
        if credentials:
            self._channel = grpc.secure_channel(address, credentials, _CHANNEL_OPTIONS)
        else:
            self._channel = grpc.insecure_channel(address, _CHANNEL_OPTIONS)

    def close(self) -> None:
        self._channel.close()

    def read(self, *reads: Message, **options: int) -> Any:
        return self._call("Read", reads=reads, **options)

    def write(self, *writes: Message) -> Any:
        return self._call("Write", writes=writes)

    def stream(self, requests: Iterable[Message]) -> Iterator[Any]:
        encoded = (self._classes["ReadRequest"](**each).SerializeToString() for each in requests)
        method: Any = self._channel.stream_stream(_SERVICE + "ReadStream")
        replies = method(encoded, timeout=self._timeout, metadata=self._metadata)
        return map(self._classes["ReadReply"].FromString, replies)

    def _call(self, name: str, **fields: Any) -> Any:
        request = self._classes[f"{name}Request"](**fields).SerializeToString()
        method: Any = self._channel.unary_unary(_SERVICE + name)
        reply = method(request, timeout=self._timeout, metadata=self._metadata)
        return self._classes[f"{name}Reply"].FromString(reply)


def fields_of(values: Mapping[str, Any]) -> list[Message]:
    """A list gives several values, None no value, and a dictionary the field as it stands."""
    return [
        {"name": name}
        | (each if isinstance(each, dict) else {} if each is None else _typed_value(each))
        for name, value in values.items()
        for each in (value if isinstance(value, list) else [value])
    ]


def _typed_value(value: str | float) -> Message:
    return {_VALUE_KINDS[type(value)]: value}


def values_of(fields: Iterable[Any]) -> list[tuple[str, Any]]:
    return [(field.name, getattr(field, field.WhichOneof("value"))) for field in fields]


def get(node: int) -> Message:
    return {"get_object": {"id": node}}


def count(node: int, kind: str) -> Message:
    return {"count_associations": {"id1": node, "type": kind}}


def newest(node: int, kind: str, position: int = 0, limit: int = 50) -> Message:
    return {"range": {"id1": node, "type": kind, "position": position, "limit": limit}}


def between(node: int, kind: str, limit: int = 50, **times: int) -> Message:
    return {"time_range": {"id1": node, "type": kind, "limit": limit, **times}}


def among(node: int, kind: str, id2s: Iterable[int], **times: int) -> Message:
    return {"get_associations": {"id1": node, "type": kind, "id2s": id2s, **times}}


def create(kind: str, /, **fields: Any) -> Message:
    return {"add_object": {"type": kind, "fields": fields_of(fields)}}


def update(node: int, /, **fields: Any) -> Message:
    return {"update_object": {"id": node, "fields": fields_of(fields)}}


def delete(node: int) -> Message:
    return {"delete_object": {"id": node}}


def add(node: int, kind: str, id2: int, time: int, /, **fields: Any) -> Message:
    edge = {"id1": node, "type": kind, "id2": id2}
    return {"add_association": edge | {"time": time, "fields": fields_of(fields)}}


def remove(node: int, kind: str, id2: int) -> Message:
    return {"delete_association": {"id1": node, "type": kind, "id2": id2}}


def retype(node: int, kind: str, id2: int, new_type: str) -> Message:
    edge = {"id1": node, "type": kind, "id2": id2}
    return {"change_association_type": edge | {"new_type": new_type}}
