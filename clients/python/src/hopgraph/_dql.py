"""DQL's requests and answers, on Dgraph's service."""

import json
from dataclasses import dataclass
from typing import Any

import hopgraph._proto.dgraph_pb2 as dgraph
from hopgraph._names import Parameters
from hopgraph._terms import BLANK_PREFIX, Node, literal_of, plain


@dataclass(frozen=True)
class Mutated:
    # Of the new nodes, by the labels of their blank nodes.
    uids: dict[str, int]
    # The answer of an upsert's query.
    answer: dict[str, Any]

    @classmethod
    def of(cls, reply: "dgraph.Response") -> "Mutated":
        uids = {label: int(uid, 16) for label, uid in reply.uids.items()}
        return cls(uids, json.loads(reply.json))


def _uid_text(node: Node) -> str:
    if node.startswith(BLANK_PREFIX):
        return str(node)
    if node.uid is None:
        raise ValueError(f"DQL takes a node by its uid, not as {node!r}")
    return hex(node.uid)


def _parameter_text(value: object) -> str:
    match value := plain(value):
        case Node():
            return _uid_text(value)
        case list() | tuple():
            if any(isinstance(item, str) and not isinstance(item, Node) for item in value):
                raise TypeError("a list that is a DQL parameter holds numbers or nodes")
            return "[" + ", ".join(map(_parameter_text, value)) + "]"
    return literal_of(value).text


def _json_value(value: object, key: str = "") -> object:
    match value := plain(value):
        case dict():
            return {name: _json_value(item, name) for name, item in value.items()}
        case list() | tuple():
            return [_json_value(item) for item in value]
        case Node():
            return _uid_text(value) if key == "uid" else {"uid": _uid_text(value)}
        case None | str() | int() | float():
            return value
    literal = literal_of(value)
    if literal.language:
        raise ValueError(f'in JSON a language goes in the key, as "{key}@{literal.language}"')
    return literal.text


def variables_of(parameters: Parameters | None) -> dict[str, str]:
    return {
        "$" + name.removeprefix("$"): _parameter_text(value)
        for name, value in (parameters or {}).items()
    }


def mutation_of(set: object, delete: object, condition: str) -> "dgraph.Mutation":
    """Text is RDF, and anything else is sent as JSON."""
    if set is None and delete is None:
        raise ValueError("a mutation needs something to set or to delete")
    mutation = dgraph.Mutation(cond=condition)
    for given, rdf_field, json_field in [
        (set, "set_nquads", "set_json"),
        (delete, "del_nquads", "delete_json"),
    ]:
        if isinstance(given, str):
            setattr(mutation, rdf_field, given.encode())
        elif given is not None:
            setattr(mutation, json_field, json.dumps(_json_value(given), allow_nan=False).encode())
    return mutation
