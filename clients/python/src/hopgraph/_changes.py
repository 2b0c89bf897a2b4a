"""Change streams."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass

import hopgraph._proto.hopgraph_pb2 as native
from hopgraph._connection import Connection, Deadline
from hopgraph._streams import whole_messages
from hopgraph._terms import Node, Value, parse_term
from hopgraph._transport import Method

_CHANGES = Method("/hopgraph.v1.Hopgraph/Changes", native.Change, "unary_stream")


@dataclass(frozen=True, slots=True)
class Edit:
    """docs/changes.md describes the fields. None stands for one that is left out."""

    op: str
    subject: Node | None
    predicate: Node | None
    object: Value | None
    graph: str | None
    language: str | None
    facets: dict[str, Value] | None


@dataclass(frozen=True, slots=True)
class Change:
    """One whole commit. Without edits or flags, it only says how far the stream has come."""

    position: int
    edits: list[Edit]
    load: bool
    schema_changed: bool


def _node(text: str) -> Node | None:
    return Node(str(parse_term(text))) if text else None


def _edit_of(edit: "native.Change.Edit") -> Edit:
    return Edit(
        edit.op,
        _node(edit.subject),
        _node(edit.predicate),
        parse_term(edit.object) if edit.object else None,
        edit.graph if edit.graph == "*" else _node(edit.graph),
        edit.language if edit.HasField("language") else None,
        {key: parse_term(text) for key, text in edit.facets.items()} if edit.sets_facets else None,
    )


async def changes(
    connection: Connection, after: int | None, predicates: list[Node], deadline: Deadline
) -> AsyncGenerator[Change, None]:
    request = native.ChangesRequest(predicates=predicates)
    if after is not None:
        setattr(request, "from", after)
    position = None
    commits = whole_messages(connection, _CHANGES, request, lambda part: part.more, deadline)
    async with aclosing(commits):
        async for parts in commits:
            last = parts[-1]
            if last.position != position:
                position = last.position
                setattr(request, "from", position)
                edits = [_edit_of(edit) for part in parts for edit in part.edits]
                yield Change(position, edits, last.load, last.schema_changed)
