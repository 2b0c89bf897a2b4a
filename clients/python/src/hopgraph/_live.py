"""Live queries, whose results come as text."""

import json
from array import array as typed_array
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from itertools import accumulate
from typing import Generic, TypeAlias, TypeVar

import hopgraph._proto.hopgraph_pb2 as native
import hopgraph._proto.live_pb2 as live
from hopgraph._connection import Connection, Deadline
from hopgraph._result import Result
from hopgraph._streams import whole_messages
from hopgraph._terms import BLANK_PREFIX, Literal, Node, split_term
from hopgraph._transport import Method

T = TypeVar("T")
_Cell: TypeAlias = Node | Literal | None

Array = native.Array
_SUBSCRIBE = Method("/hopgraph.v1.Live/Subscribe", live.LiveResult, "unary_stream")


@dataclass(frozen=True)
class Live(Generic[T]):
    """A whole result, which has every commit through `position` and no later one."""

    position: int
    result: T


async def results(
    connection: Connection,
    request: "live.SubscribeRequest",
    decode: Callable[[bytes], T],
    deadline: Deadline,
) -> AsyncGenerator[Live[T], None]:
    last = None
    documents = whole_messages(connection, _SUBSCRIBE, request, lambda part: part.more, deadline)
    async with aclosing(documents):
        async for parts in documents:
            document = b"".join(part.text for part in parts)
            if document != last:  # Another coordinator starts with the result as it stands.
                last = document
                yield Live(parts[-1].position, decode(document))


def _cell_of(term: Mapping[str, str] | None) -> _Cell:
    if term is None:
        return None
    if term["type"] == "literal":
        return Literal(term["value"], term.get("xml:lang", ""), term.get("datatype", ""))
    return Node(term["value"] if term["type"] == "uri" else BLANK_PREFIX + term["value"])


def _part_key(cell: _Cell) -> tuple["native.Array.Type", str]:
    if not isinstance(cell, Literal):
        return Array.TYPE_UNBOUND if cell is None else Array.TYPE_NODE, ""
    if cell.language:
        return Array.TYPE_LANG_STRING, cell.language
    return Array.TYPE_TYPED if cell.datatype else Array.TYPE_STRING, cell.datatype


def _fill(array: "native.Array", cells: Sequence[_Cell]) -> None:
    parts: dict[tuple[native.Array.Type, str], list[_Cell]] = {}
    for cell in dict.fromkeys(cells):
        parts.setdefault(_part_key(cell), []).append(cell)
    for (kind, annotation), values in parts.items():
        part = array.parts.add(type=kind, annotation=annotation)
        if kind != Array.TYPE_UNBOUND:
            texts = [str(value).encode() for value in values]
            part.values = b"".join(texts)
            part.offsets = typed_array("I", accumulate(map(len, texts), initial=0)).tobytes()
    in_order = (cell for values in parts.values() for cell in values)
    numbers = {cell: number for number, cell in enumerate(in_order)}
    array.indices = typed_array("I", map(numbers.__getitem__, cells)).tobytes()


def result_of(document: bytes, columns: Sequence[str] = ()) -> Result:
    """Reads SPARQL's JSON results, or N-Triples. `columns` replace the variables' names."""
    rows: list[list[_Cell]]
    if document.startswith(b"{"):
        table = json.loads(document)
        if "boolean" in table:
            return Result([native.Result(boolean=table["boolean"])])
        names = table["head"]["vars"]
        rows = [[_cell_of(row.get(name)) for name in names] for row in table["results"]["bindings"]]
    else:
        names = ["subject", "predicate", "object", "graph"]
        lines = (line.decode().removesuffix(" .") for line in document.splitlines())
        rows = [[*map(split_term, line.split(" ", 2)), None] for line in lines]
    body = native.Result(rows={"count": len(rows)})
    for number in range(len(names)):
        _fill(body.rows.arrays.add(), [row[number] for row in rows])
    head = native.Result(table={"variables": columns or names})
    return Result([head, body] if rows else [head])
