"""Random queries whose answers DQL determines: sorts have no ties, and paths no rivals."""

import re
from dataclasses import dataclass, field
from itertools import count

from tests.integration.differential.syntax import Syntax, node, optional, text

from .functions import Functions
from .world import FACETS, LANGUAGES, PASSWORDS, SHAPES, TYPES, World

AGGREGATES = ["min", "max", "sum", "avg"]


@dataclass(frozen=True)
class Query:
    syntax: Syntax
    parameters: dict[str, str] = field(default_factory=dict)


def complete(query: str) -> str:
    """Adds a use of each variable, as an unused one is an error."""
    names = re.findall(r"\b(v\d+) as\b", query)
    uses = f"var(func: uid({', '.join(names)}))" if names else ""
    return query.replace("#uses", uses)


def whole_graph() -> Query:
    fields = ['uid id dgraph.type name@* checkpwd(secret, "secret-one")']
    for shape in SHAPES:
        if shape.name not in ("name", "secret"):
            fields.append(f"{shape.name} @facets" + " { uid }" * (shape.type == "uid"))
    return Query(text("{ all(func: has(id)) {", *map(optional, fields), "} }"))


def whole_schema() -> Query:
    return Query(text("schema {}"))


class QueryMaker:
    def __init__(self, world: World) -> None:
        self.world = world
        self.random = world.random
        self.chance = world.chance
        self.functions = Functions(world)
        self.numbers = count()
        self.fragments: list[Syntax] = []
        self.for_dgraph = world.for_dgraph
        self.normalized = False
        self.cascades = False

    def query(self) -> Query:
        blocks = [self._variable_block() for _ in range(self.random.choice([0, 0, 1, 2]))]
        makers = [
            self._tree,
            self._groups,
            self._recursion,
            self._summary,
            self._path,
            self._nearest,
        ]
        blocks.append(self.random.choices(makers, [12, 2, 2, 2, 1, 0.5])[0]())
        parameters = {"$n": str(self.random.randint(1, 4))} if self.chance(0.5) else {}
        head = "query q($n: int = 2) {"
        return Query(text(head, *blocks, "#uses }", *self.fragments), parameters)

    def _name(self, prefix: str) -> str:
        return f"{prefix}{next(self.numbers)}"

    def _variable_block(self) -> Syntax:
        nodes, number = self._name("v"), self._name("v")
        source = self.random.choice(["age", "height", "id", f"count({self.functions.edge()})"])
        root, edge = self.functions.root(*self._arguments(",")), self.functions.edge()
        if self.chance(0.4):
            block = text(nodes, "as var", root, "{", number, "as", source, "}")
        elif self.chance(0.3):
            block = text("var", root, "{", nodes, "as", edge, f"@facets({number} as rank) }}")
        else:
            inner = text(
                nodes, "as", edge, self.functions.filter(0.3), "{", number, "as", source, "}"
            )
            block = text("var", root, "{", inner, "}")
        self.functions.uid_variables.append(nodes)
        self.functions.number_variables.append(number)
        return optional(block)

    def _arguments(self, before: str, after: str = "") -> tuple[Syntax, str | None]:
        """Also returns a predicate that a filter must require of the nodes, if there is one."""
        arguments, having = [], None
        if self.chance(0.35):
            key = self.world.pick("string", "int", "float", "datetime", single=True)
            # Sorting by an index, Dgraph can lose nodes that share a token with a recent write.
            by_id = self.chance(0.3) or (self.for_dgraph and key.ordered)
            keys = ["id"] if by_id else [key.name, "id"]
            arguments += [f"order{self.random.choice(['asc', 'desc'])}: {name}" for name in keys]
            # Dgraph ignores later keys among the nodes that lack the first.
            having = key.name if self.for_dgraph and not by_id else None
        elif self.chance(0.1):
            arguments.append(f"after: {self.world.uid()}")
        if self.chance(0.3):
            arguments.append(
                f"first: {self.random.choice(['$n', 1, 3, 5, 2 if arguments else -2])}"
            )
        if self.chance(0.15) and "first: -2" not in arguments:
            arguments.append(f"offset: {self.random.randint(1, 3)}")
        return optional(before, ", ".join(arguments), after) if arguments else text(), having

    def _directives(self) -> Syntax:
        directive = self.random.choice(["@cascade", "@cascade(age)", *[""] * 14])
        self.cascades |= bool(directive)
        return optional(directive)

    def _tree(self) -> Syntax:
        root = self.functions.root(*self._arguments(","))
        shape = self.random.choice(["@normalize", "@ignorereflex", *[""] * 12])
        self.normalized = shape == "@normalize"
        # On a page of listed uids, Dgraph's @cascade gives nodes the values of others.
        faulty = self.for_dgraph and re.match(r"\(func: uid\(0x.*(first|offset):", str(root))
        return text(
            "q", root, "" if faulty else self._directives(), optional(shape), self._fields(2)
        )

    def _fields(self, depth: int) -> Syntax:
        # Under @normalize, Dgraph shows a uid without an alias in some objects and not in others.
        uid = f"{self._alias()} uid" if self.for_dgraph and self.normalized else "uid"
        fields: list[Syntax | str] = [optional(uid)] if self.chance(0.7) else []
        if self.chance(0.08):
            expanded = self.random.choice(["_all_", *TYPES])
            return node("fields", "{", *fields, f"expand({expanded}) {{ id }} }}")
        # Under @cascade, Dgraph counts nodes that an offset has skipped.
        if self.chance(0.1) and not (self.for_dgraph and self.cascades):
            fields.append(optional("count(uid)"))
        makers = [self._value, self._count, self._math, self._aggregate, self._fragment]
        for _ in range(self.random.randint(1, 3)):
            made = optional(self.random.choices(makers, [8, 2, 1, 1, 0.5])[0]())
            # After a language, Dgraph takes the dots of a fragment for part of it.
            fields.insert(0 if str(made).startswith("...") else len(fields), made)
        for _ in range(self.random.choice([0, 1, 1, 2]) if depth else 0):
            fields.append(optional(self._edge(depth - 1)))
        return node("fields", "{", *fields, "}")

    def _alias(self) -> str:
        return self._name("f") + ":"

    def _value(self) -> Syntax:
        if self.functions.number_variables and self.chance(0.3):
            return text(
                self._alias(), f"val({self.random.choice(self.functions.number_variables)})"
            )
        predicate = self.world.pick(
            "string", "int", "float", "bool", "datetime", "geo", "float32vector"
        )
        if self.world.size < 50 and self.chance(0.01):
            return text(self._alias(), f'checkpwd(secret, "{self.random.choice(PASSWORDS)}")')
        if predicate.languages and self.chance(0.6):
            return text(self._alias(), "name@" + ":".join(self.random.sample(LANGUAGES, 2)))
        return text(self._alias(), predicate.name, optional("@facets" * self.chance(0.15)))

    def _count(self) -> Syntax:
        if self.chance(0.3):
            return text(self._alias(), f"count({self.random.choice(['tags', 'scores', 'age'])})")
        return text(self._alias(), "count(", self.functions.edge(), self.functions.filter(0.4), ")")

    def _expression(self, variables: list[str], depth: int) -> Syntax:
        if depth == 0 or self.chance(0.2):
            return node("math", self.random.choice([*variables, *variables, "2", "7", "0.5"]))
        a, b = self._expression(variables, depth - 1), self._expression(variables, depth - 1)
        return self.random.choice(
            [
                node("math", a, self.random.choice("+-*"), b),
                node("math", "(", a, self.random.choice("+-*"), b, ")"),
                node("math", a, self.random.choice(["/ 4", "* 3 / 2"])),
                node("math", self.random.choice(["min(", "max("]), a, ",", b, ")"),
                node("math", self.random.choice(["floor(", "ceil("]), a, ")"),
                node(
                    "math",
                    "cond(",
                    variables[0],
                    self.random.choice(["<", ">=", "=="]),
                    "3,",
                    a,
                    ",",
                    b,
                    ")",
                ),
            ]
        )

    def _math(self) -> Syntax:
        a, b = self._name("v"), self._name("v")
        sources = text(
            self._alias(), a, "as id", self._alias(), b, f"as count({self.functions.edge()})"
        )
        return text(sources, self._alias(), f"math({a} +", self._expression([a, b], 2), ")")

    def _aggregate(self) -> Syntax:
        variable, source = self._name("v"), self.random.choice(["age", "height", "id"])
        aggregate = f"{self.random.choice(AGGREGATES)}(val({variable}))"
        edge = text(self._alias(), self.functions.edge(), self.functions.filter(0.3))
        return text(edge, f"{{ {variable} as {source} }}", self._alias(), aggregate)

    def _fragment(self) -> Syntax:
        name = self._name("F")
        self.fragments.append(text(f"fragment {name} {{", self._value(), "}"))
        return text(f"...{name}")

    def _edge(self, depth: int) -> Syntax:
        edge = self.functions.edge()
        if self.chance(0.07):
            return text(self._alias(), edge, self.functions.filter(0.35), self._grouping())
        facets = self.random.choice(
            ["@facets", f"@facets({self.random.choice(list(FACETS))})", *[""] * 6]
        )
        facet_filter = self.functions.facet_filter() if self.chance(0.15) else ""
        arguments, having = self._arguments("(", ")")
        # When paging skips edges, Dgraph gives their facets to those that follow.
        if self.for_dgraph and re.search("offset:|first: -", str(arguments)):
            facets = ""
        head = text(self._alias(), edge, self.functions.filter(0.35, having))
        return text(
            head,
            arguments,
            optional(facets),
            facet_filter,
            self._directives(),
            self._fields(depth),
        )

    def _grouping(self) -> Syntax:
        keys, source = ["age", "text", "boss", "knows"], "id"
        if self.for_dgraph:
            # Dgraph ignores one of several keys if no node of the list has it. Among groups of one
            # size, it puts booleans in any order, and first those whose aggregate has no value.
            keys = [self.random.choice(keys)]
        else:
            keys = self.random.sample([*keys, "alive"], self.random.randint(1, 2))
            source = self.random.choice(["height", "id"])
        aggregate = f"{self.random.choice(AGGREGATES)}({source})"
        return text(f"@groupby({', '.join(keys)}) {{ count(uid)", optional(aggregate), "}")

    def _groups(self) -> Syntax:
        return text("q", self.functions.root(text()), self._grouping())

    def _repeated_edge(self, edge: str, filter_probability: float) -> Syntax:
        condition = self.functions.filter(filter_probability)
        # Past the first step of @recurse or shortest, Dgraph may misread a variable.
        faulty = self.for_dgraph and re.search(r"\bv\d", str(condition))
        return optional(edge, "" if faulty else condition)

    def _recursion(self) -> Syntax:
        depth = self.random.randint(1, 3)
        options = self.random.choice([f"(depth: {depth}, loop: true)", f"(depth: {depth + 1})", ""])
        edges = sorted({self.functions.edge() for _ in range(2)})
        fields = (self._repeated_edge(edge, 0.3) for edge in edges)
        return text(f"q(func: uid({self.world.uid()})) @recurse{options} {{ uid age", *fields, "}")

    def _summary(self) -> Syntax:
        variable, unique = self._name("v"), self._name("v")
        source = self.random.choice(["age", "height", "born", "text"])
        names = AGGREGATES if source in ("age", "height") else AGGREGATES[:2]
        direction = self.random.choice(["asc", "desc"])
        return text(
            "var",
            self.functions.root(text()),
            f"{{ {variable} as {source} {unique} as id }}",
            optional("q() {", *(optional(f"{name}(val({variable}))") for name in names), "}"),
            optional(
                f"r(func: uid({variable}), order{direction}: val({unique}), first: $n) {{ uid }}"
            ),
        )

    def _path(self) -> Syntax:
        """Only the length is asked for, as several paths may have it."""
        path, edges = self._name("v"), sorted({self.functions.edge() for _ in range(2)})
        ends = f"from: {self.world.uid()}, to: {self.world.uid()}"
        fields = (self._repeated_edge(edge, 0.2) for edge in edges)
        return text(
            f"{path} as shortest({ends}) {{", *fields, f"}} q(func: uid({path})) {{ count(uid) }}"
        )

    def _nearest(self) -> Syntax:
        # Among few vectors our search is exact, but Dgraph's is not.
        exact = self.world.size <= 50 and not self.for_dgraph
        if not exact or "hnsw" not in self.world.predicates["vector"].tokenizers:
            return self._tree()
        return text(
            f"q(func: similar_to(vector, 3, {self.world.literal('float32vector')})) {{ uid }}"
        )
