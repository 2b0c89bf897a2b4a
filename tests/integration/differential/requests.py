"""Random queries and updates."""

from dataclasses import dataclass

from .data import GRAPHS, OBJECTS, SORT_OF, Sort, World
from .patterns import Patterns
from .syntax import Syntax, optional, text


@dataclass(frozen=True)
class Query:
    syntax: Syntax
    ordered: bool = False
    portable: bool = True  # Whether Oxigraph must agree.


WHOLE_DATASET = Query(text("SELECT ?s ?p ?o ?g { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"))


def _dataset(world: World, patterns: Patterns, keyword: str) -> Syntax:
    if not world.chance(0.1):
        return text()
    merged = world.random.sample(GRAPHS, world.random.randint(1, 2))
    if len(merged) > 1:
        patterns.leave_open()  # Oxigraph repeats a triple that two merged graphs share.
    named = world.random.sample(GRAPHS, world.random.randint(0, 2))
    return optional(*(f"{keyword} {g}" for g in merged), *(f"{keyword} NAMED {g}" for g in named))


def _template(world: World, scope: list[str]) -> Syntax:
    """Triples that keep to the sorts of their predicates."""

    def term(sort: Sort) -> str:
        names = [name for name in scope if SORT_OF[name] == sort]
        return world.random.choice(names) if names else world.constant(sort)

    predicates = world.random.sample([name for name in OBJECTS if name != ":parent"], 2)
    return text(*(optional(term(Sort.NODE), name, term(OBJECTS[name]), ".") for name in predicates))


def random_query(world: World) -> Query:
    patterns = Patterns(world)
    dataset = _dataset(world, patterns, "FROM")
    ordered = False
    if world.chance(0.9):
        syntax, _, ordered = patterns.select("?a", dataset)
    else:
        where = patterns.group("?a")
        head = text("CONSTRUCT {", _template(world, where.scope), "}")
        values = optional(patterns.values(where.scope)[0]) if world.chance(0.3) else ""
        syntax = text(
            "ASK" if world.chance(0.4) else head, dataset, "WHERE", where.syntax(), values
        )
    return Query(syntax, ordered, patterns.portable)


def _modify(world: World) -> Syntax:
    while True:
        patterns = Patterns(world)
        using = _dataset(world, patterns, "USING")
        where = patterns.group("?a")
        if patterns.portable and not patterns.loose_nodes:
            break
    clauses = []
    # Inserting a join's rows would let a large world's degrees grow without bound.
    choices = [["DELETE"]] + [["INSERT"], ["DELETE", "INSERT"]] * (not world.large)
    for verb in world.random.choice(choices):
        template = _template(world, where.scope)
        if world.chance(0.3):
            template = text("GRAPH", world.random.choice([*GRAPHS, "?g"]), "{", template, "}")
        clauses.append(text(verb, "{", template, "}"))
    return text(*clauses, using, "WHERE", where.syntax())


def _operation(world: World, data: list[str]) -> Syntax:
    random = world.random
    count = random.randint(1, 2000 if world.large else 10)
    graph, other = random.sample(GRAPHS, 2)
    match random.randrange(10):
        case 0 | 1 | 2:
            return text("INSERT DATA {", *(optional(world.statement()) for _ in range(count)), "}")
        case 3 | 4:
            doomed = [line for line in random.choices(data, k=count) if "_:" not in line]
            return text("DELETE DATA {", *map(optional, doomed), "}")
        case 5:
            pattern = f"{world.constant(Sort.NODE)} {random.choice(['?p', *OBJECTS])} ?x"
            return text(
                f"DELETE WHERE {{ {random.choice([pattern, f'GRAPH ?g {{ {pattern} }}'])} }}"
            )
        case 6:
            # Whether an emptied graph still exists is up to the store, so each is created first.
            verb = random.choice(["ADD", "COPY", "MOVE"])
            transfer = f"{verb} {graph} TO {random.choice([other, other, 'DEFAULT'])}"
            action = random.choice(
                [transfer, transfer, f"CLEAR GRAPH {graph}", f"DROP GRAPH {graph}"]
            )
            return text(f"CREATE SILENT GRAPH {graph} ; {action}")
    return _modify(world)


def random_update(world: World, data: list[str]) -> Syntax:
    """One request, whose second operation must see the writes of its first."""
    first = optional(_operation(world, data), ";") if world.chance(0.3) else ""
    return text(first, _operation(world, data))
