"""Objects and associations. Each function describes one operation, for a client's `read`,
`read_all` or `write`. docs/objects.md gives their meaning and limits."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

import hopgraph._proto.objects_pb2 as wire
from hopgraph._terms import fields_of, value_of

T_co = TypeVar("T_co", covariant=True)
# A list stands for several values, and in an update None removes the field.
Fields: TypeAlias = Mapping[str, object]


@dataclass(frozen=True, slots=True)
class Object:
    id: int
    type: str
    # A field with several values has a list.
    fields: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Association:
    id2: int
    time: int
    fields: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Written:
    # One for each `add`, in order.
    ids: list[int]
    position: int


@dataclass(frozen=True, slots=True)
class Read(Generic[T_co]):
    message: "wire.Read"
    decode: Callable[["wire.ReadResult"], T_co]


@dataclass(frozen=True, slots=True)
class Write:
    message: "wire.Write"


def _encode(fields: Fields | None) -> list["wire.Field"]:
    return [
        wire.Field(name=name, **({} if value is None else fields_of(value)))
        for name, given in (fields or {}).items()
        for value in ((given or [None]) if isinstance(given, list) else [given])
    ]


def _decode(fields: Iterable["wire.Field"]) -> dict[str, Any]:
    values: dict[str, list[object]] = {}
    for field in fields:
        kind = field.WhichOneof("value") or "text"
        value = getattr(field, kind)
        if kind == "text":
            value = value_of(value, field.language, field.datatype)
        values.setdefault(field.name, []).append(value)
    return {name: each[0] if len(each) == 1 else each for name, each in values.items()}


def _object(result: "wire.ReadResult") -> Object | None:
    found = result.object
    return Object(found.id, found.type, _decode(found.fields)) if found.id else None


def _associations(result: "wire.ReadResult") -> list[Association]:
    return [Association(each.id2, each.time, _decode(each.fields)) for each in result.associations]


def get(id: int) -> Read[Object | None]:
    return Read(wire.Read(get_object={"id": id}), _object)


def get_associations(
    id1: int, type: str, id2s: Iterable[int], *, high: int | None = None, low: int | None = None
) -> Read[list[Association]]:
    """Those of `id2s` that the list has."""
    read = {"id1": id1, "type": type, "id2s": list(id2s), "high": high, "low": low}
    return Read(wire.Read(get_associations=read), _associations)


def count(id1: int, type: str) -> Read[int]:
    read = {"id1": id1, "type": type}
    return Read(wire.Read(count_associations=read), lambda result: result.count)


def newest(id1: int, type: str, limit: int, *, offset: int = 0) -> Read[list[Association]]:
    read = {"id1": id1, "type": type, "position": offset, "limit": limit}
    return Read(wire.Read(range=read), _associations)


def time_range(
    id1: int, type: str, limit: int, *, high: int | None = None, low: int | None = None
) -> Read[list[Association]]:
    """The newest with low <= time <= high."""
    read = {"id1": id1, "type": type, "high": high, "low": low, "limit": limit}
    return Read(wire.Read(time_range=read), _associations)


def add(type: str, fields: Fields | None = None) -> Write:
    return Write(wire.Write(add_object={"type": type, "fields": _encode(fields)}))


def update(id: int, fields: Fields) -> Write:
    return Write(wire.Write(update_object={"id": id, "fields": _encode(fields)}))


def delete(id: int) -> Write:
    return Write(wire.Write(delete_object={"id": id}))


def associate(id1: int, type: str, id2: int, time: int, fields: Fields | None = None) -> Write:
    """Inserts or replaces the association."""
    write = {"id1": id1, "type": type, "id2": id2, "time": time, "fields": _encode(fields)}
    return Write(wire.Write(add_association=write))


def dissociate(id1: int, type: str, id2: int) -> Write:
    return Write(wire.Write(delete_association={"id1": id1, "type": type, "id2": id2}))


def change_type(id1: int, type: str, id2: int, new_type: str) -> Write:
    write = {"id1": id1, "type": type, "id2": id2, "new_type": new_type}
    return Write(wire.Write(change_association_type=write))
