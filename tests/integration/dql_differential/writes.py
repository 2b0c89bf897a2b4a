"""Random mutations, upserts and schema changes."""

import json
from dataclasses import dataclass, replace
from typing import Any, Literal

from tests.integration.differential.syntax import Syntax, text

from .functions import Functions
from .world import FACETS, LANGUAGES, TYPES, Predicate, World

RDF_TYPES = {"int": "xs:int", "float": "xs:float", "bool": "xs:boolean", "geo": "geo:geojson"}


@dataclass(frozen=True)
class Write:
    kind: Literal["rdf", "json", "alter"]
    body: Syntax
    # For the server without indexes, if it differs.
    unindexed: str | None = None


def _facets(world: World) -> dict[str, Any]:
    keys = world.random.sample(list(FACETS), world.random.randint(1, 4))
    return {key: world.value(FACETS[key]) for key in keys}


def _takes_facets(world: World, predicate: Predicate) -> bool:
    return world.chance(0.8 if predicate.type == "uid" else 0.2) and predicate.type != "password"


def _rdf_object(world: World, predicate: Predicate) -> str:
    if predicate.type == "uid":
        return f"<{world.uid()}>"
    value = world.value(predicate.type)
    quoted = json.dumps(value if isinstance(value, str) else json.dumps(value), ensure_ascii=False)
    if predicate.languages and world.chance(0.4):
        return f"{quoted}@{world.random.choice(LANGUAGES)}"
    if predicate.type in RDF_TYPES and world.chance(0.5):
        return f"{quoted}^^<{RDF_TYPES[predicate.type]}>"
    return quoted


def _statement(world: World, subject: str, predicate: Predicate) -> str:
    statement = f"{subject} <{predicate.name}> {_rdf_object(world, predicate)}"
    # Under expand(), Dgraph merges the facets of all languages under one key.
    if not _takes_facets(world, predicate) or (world.for_dgraph and '"@' in statement):
        return f"{statement} .\n"
    facets = (
        f"{key}={value if key == 'since' else json.dumps(value, ensure_ascii=False)}"
        for key, value in _facets(world).items()
    )
    return f"{statement} ({', '.join(facets)}) .\n"


def _describe(world: World, subject: str, share: float) -> list[str]:
    """Statements of about that share of the predicates, none of which overwrites another."""
    statements = {}
    for predicate in world.predicates.values():
        # Hashing is slow by design.
        if world.chance(1 / world.size if predicate.type == "password" else share):
            for _ in range(world.random.randint(1, 4) if predicate.is_list else 1):
                statement = _statement(world, subject, predicate)
                statements[statement.split(" (")[0].split("^^")[0].removesuffix(" .\n")] = statement
    types = [f'{subject} <dgraph.type> "{name}" .\n' for name in TYPES if world.chance(share * 0.7)]
    return [*statements.values(), *types]


def _rdf(action: str, statements: list[str]) -> Write:
    return Write("rdf", text(f"{{ {action} {{\n", *statements, "} }"))


def _json(body: dict[str, Any]) -> Write:
    return Write("json", text(json.dumps(body, ensure_ascii=False)))


def schema(world: World) -> Write:
    return Write("alter", text(world.schema(indexed=True)), world.schema(indexed=False))


def first_data(world: World) -> Write:
    statements = []
    for number in range(1, world.size + 1):
        statements += [
            f'<{hex(number)}> <id> "{number}" .\n',
            *_describe(world, f"<{hex(number)}>", 0.7),
        ]
    return _rdf("set", statements)


def _set_rdf(world: World) -> Write:
    if world.chance(0.6):
        subject = f"<{world.uid()}>"
        return _rdf("set", _describe(world, subject, 0.4) or [f'{subject} <age> "1" .'])
    # One new node at a time, so that new uids have the same order everywhere.
    world.last_id += 1
    link = f'<{world.uid()}> <knows> _:new .\n _:new <id> "{world.last_id}" .\n'
    return _rdf("set", [link, *_describe(world, "_:new", 0.6)])


def _json_member(world: World, predicate: Predicate) -> dict[str, Any]:
    name = predicate.name
    if predicate.languages and world.chance(0.4):
        return {f"{name}@{world.random.choice(LANGUAGES)}": world.value("string")}
    facets = _facets(world) if _takes_facets(world, predicate) else {}
    facets = {f"{name}|{key}": value for key, value in facets.items()}
    if predicate.type == "uid":
        target = {"uid": world.uid(), **facets}
        return {name: [target] if predicate.is_list else target}
    if not predicate.is_list:
        return {name: world.value(predicate.type), **({} if predicate.type == "geo" else facets)}
    values = list(dict.fromkeys(world.value(predicate.type) for _ in range(2)))
    return {name: values, **{key: {"0": value} for key, value in facets.items()}}


def _set_json(world: World) -> Write:
    node: dict[str, Any] = {"uid": world.uid()}
    for predicate in world.random.sample(list(world.predicates.values()), 4):
        node |= _json_member(world, predicate)
    return _json({"set": [node]})


def _delete_rdf(world: World) -> Write:
    subject = f"<{world.uid()}>"
    if world.chance(0.2):
        return _rdf("delete", [f"{subject} * * ."])
    statements = [f"<{world.uid()}> <name@{world.random.choice(LANGUAGES)}> * .\n"]
    for _ in range(8):
        predicate = world.pick("uid", "int", "string", "bool", "float", "datetime")
        # Where there are languages, Dgraph may delete a value other than the one named.
        whole = world.chance(0.25) or (world.for_dgraph and predicate.languages)
        target = "*" if whole else _rdf_object(world, predicate)
        statements.append(f"<{world.uid()}> <{predicate.name}> {target} .\n")
    return _rdf("delete", statements)


def _delete_json(world: World) -> Write:
    edge = {"uid": world.uid(), "knows": [{"uid": world.uid()} for _ in range(3)]}
    return _json({"delete": [{"uid": world.uid(), world.pick().name: None}, edge]})


def _upsert(world: World) -> Write:
    # Setting uid(v) of an empty v makes a node, which would have no id.
    condition = world.random.choice(["gt(len(v), 0)", "gt(len(v), 2) and not gt(len(v), 9)"])
    change = world.random.choice(
        [
            "set { uid(v) <age> val(next) . }",
            f"set {{ {_statement(world, 'uid(v)', world.pick('string', 'uid', 'float'))} }}",
            f"set {{ <{world.uid()}> <likes> uid(v) . }}",
            f"delete {{ uid(v) <{world.pick().name}> * . }}",
            "delete { uid(v) <scores> val(next) . }",
        ]
    )
    return Write(
        "rdf",
        text(
            "upsert { query { v as var",
            Functions(world).root(text()),
            "{ i as id next as math(i % 5) } old(func: uid(v)) { uid val(next) } }",
            f"mutation @if({condition}) {{ {change} }} }}",
        ),
    )


def _alter(world: World) -> Write:
    predicate = world.reindexed(world.pick())
    if predicate.name in ("boss", "age") and world.chance(0.3):
        wider = {"boss": replace(predicate, is_list=True), "age": replace(predicate, type="float")}
        predicate = world.reindexed(wider[predicate.name])
    world.predicates[predicate.name] = predicate
    return Write("alter", text(predicate.declaration(True)), predicate.declaration(False))


def random_writes(world: World) -> list[Write]:
    if world.chance(0.04):
        return [Write("alter", text(json.dumps({"drop_attr": world.pick().name}))), schema(world)]
    makers = [_set_rdf, _set_json, _delete_rdf, _delete_json, _upsert, _alter]
    return [world.random.choices(makers, [3, 3, 2, 1, 3, 2])[0](world)]
