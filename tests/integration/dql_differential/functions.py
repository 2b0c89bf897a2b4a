"""Random functions and filters."""

import json
from dataclasses import replace

from tests.integration.differential.syntax import Syntax, node, optional, text

from .world import FACETS, LANGUAGES, TYPES, WORDS, Predicate, World

COMPARISONS = ["eq", "lt", "le", "gt", "ge"]
PATTERNS = ["/fox/", "/^run/", "/FOX/i", "/red|blue/", "/ple$/", "/run(s|ning)/", "/über/"]


def roots_as_filters(syntax: Syntax) -> Syntax:
    """The same request, with each root function as a filter over all nodes."""
    if syntax.kind != "root":
        parts = (roots_as_filters(p) if isinstance(p, Syntax) else p for p in syntax.parts)
        return replace(syntax, parts=tuple(parts))
    _, function, arguments, _, condition = syntax.parts
    rest = str(condition).replace("@filter", "and", 1)
    return text("(func: has(id)", arguments, ") @filter(", function, rest, ")")


def _dgraph_pages_wrongly(root: str, arguments: str) -> bool:
    if root.startswith("has("):
        return "offset:" in arguments or "first: -" in arguments
    return "count(" in root and "after:" in arguments


class Functions:
    """`uid_variables` and `number_variables` are those that earlier blocks define."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.random = world.random
        self.uid_variables: list[str] = []
        self.number_variables: list[str] = []

    def root(self, arguments: Syntax, having: str | None = None) -> Syntax:
        function = self._function(at_root=True)
        while self.world.for_dgraph and _dgraph_pages_wrongly(function, str(arguments)):
            function = self._function(at_root=True)
        return node("root", "(func:", function, arguments, ")", self.filter(0.3, having))

    def filter(self, probability: float, having: str | None = None) -> Syntax:
        """Whatever else it tests, it keeps only nodes that have the predicate `having`."""
        if not self.world.chance(probability):
            return text(f"@filter(has({having}))") if having else text()
        condition = self._condition(2, facets=False)
        # In Dgraph, match() races with the other parts of a filter: it loses nodes, or crashes.
        while self.world.for_dgraph and "match(" in str(condition):
            if len(condition.parts) == 1 and not having:
                break
            condition = self._condition(2, facets=False)
        if having:
            return text(f"@filter(has({having})", optional("and (", condition, ")"), ")")
        return optional("@filter(", condition, ")")

    def facet_filter(self) -> Syntax:
        return optional("@facets(", self._condition(1, facets=True), ")")

    def edge(self) -> str:
        predicate = self.world.pick("uid")
        return "~" * (predicate.reverse and self.world.chance(0.4)) + predicate.name

    def _condition(self, depth: int, facets: bool) -> Syntax:
        if depth == 0 or self.world.chance(0.55):
            return node("condition", self._facet_test() if facets else self._function(False))
        left, right = self._condition(depth - 1, facets), self._condition(depth - 1, facets)
        if self.world.chance(0.25):
            return node("condition", "not (", left, ")")
        return node("condition", "(", left, ")", self.random.choice(["and", "or", "or"]), right)

    def _facet_test(self) -> str:
        key, kind = self.random.choice(list(FACETS.items()))
        names = {"bool": ["eq"], "string": ["eq", "anyofterms", "allofterms"]}.get(
            kind, COMPARISONS
        )
        return f"{self.random.choice(names)}({key}, {self.world.literal(kind)})"

    def _function(self, at_root: bool) -> str:
        makers = [self._compare, self._search, self._count, self._structure, self._variable]
        while True:
            if function := self.random.choices(makers, [4, 3, 1, 3, 2])[0](at_root):
                return function

    def _source(self, predicate: Predicate) -> str:
        tagged = predicate.languages and self.world.chance(0.25)
        return predicate.name + (f"@{self.random.choice(LANGUAGES)}" if tagged else "")

    def _compare(self, at_root: bool) -> str | None:
        predicate = self.world.pick("string", "int", "float", "bool", "datetime")
        name = "eq" if predicate.type == "bool" else self.random.choice([*COMPARISONS, "between"])
        if at_root and not (predicate.ordered or (name == "eq" and "hash" in predicate.tokenizers)):
            return None
        if (
            self.world.for_dgraph
            and name != "eq"
            and predicate.tokenizers
            and not predicate.ordered
        ):
            return None  # Dgraph refuses it even as a filter, unless there are few nodes to test.
        if self.world.for_dgraph and predicate.tokenizers[:1] in [("trigram",), ("ngram",)]:
            return None  # Dgraph refuses even eq if these are the only indexes.
        values = [self.world.literal(predicate.type) for _ in range(3)]
        operand = values[0]
        if name == "between":
            operand = ", ".join(sorted(values[:2], key=json.loads))
        elif name == "eq" and self.world.chance(0.5):
            # In a list, Dgraph reads a negative number only between quotes.
            operand = f"[{', '.join(json.dumps(v) if v[0] == '-' else v for v in values)}]"
        # In a language, Dgraph's index finds only what its collation puts in the range too.
        untagged = self.world.for_dgraph and name != "eq"
        return f"{name}({predicate.name if untagged else self._source(predicate)}, {operand})"

    def _search(self, at_root: bool) -> str | None:
        predicate = self.world.pick("string", "geo")
        words = self.world.literal("string")
        word = json.dumps(
            self.random.choice([word for word in WORDS if len(word) > 3]), ensure_ascii=False
        )
        x, y = self.random.randint(0, 2), self.random.randint(0, 2)
        square = [[[x, y], [x + 3, y], [x + 3, y + 3], [x, y + 3], [x, y]]]
        calls = {
            "term": [("anyofterms", words), ("allofterms", words)],
            "fulltext": [("anyoftext", words), ("alloftext", words)],
            "ngram": [("ngram", words)],
            "trigram": [("regexp", self.random.choice(PATTERNS)), ("match", f"{word}, 1")],
            "geo": [("near", f"{self.world.point()}, 180000"), ("within", str(square))],
        }
        usable = [call for name in predicate.tokenizers for call in calls.get(name, [])]
        if not usable:
            return None
        name, operand = self.random.choice(usable)
        return f"{name}({self._source(predicate)}, {operand})"

    def _count(self, at_root: bool) -> str | None:
        edge = self.edge() if self.world.chance(0.7) else "tags"
        if at_root and not self.world.predicates[edge.lstrip("~")].count:
            return None
        # A count index does not list the nodes that have no edge.
        names = ["eq", "gt", "ge"] if at_root else COMPARISONS
        return f"{self.random.choice(names)}(count({edge}), {self.random.randint(1, 3)})"

    def _structure(self, at_root: bool) -> str | None:
        uids = ", ".join(sorted({self.world.uid() for _ in range(4)}, key=lambda uid: int(uid, 16)))
        return self.random.choice(
            [
                f"has({self._source(self.world.pick())})",
                f"has({self.edge()})",
                f"type({self.random.choice(TYPES)})",
                f"uid({uids})",
                None if at_root else f"uid_in({self.edge()}, [{uids}])",
            ]
        )

    def _variable(self, at_root: bool) -> str | None:
        if not self.uid_variables:
            return None
        nodes = self.random.choice(self.uid_variables)
        number = self.random.choice(self.number_variables)
        comparison, bound = self.random.choice(COMPARISONS), self.world.literal("int")
        choices = [f"uid({nodes})", f"uid({nodes}, {number})"]
        if not at_root:
            choices += [
                f"{comparison}(val({number}), {bound})",
                f"uid_in({self.edge()}, uid({nodes}))",
            ]
            choices += [f"{comparison}(len({nodes}), {self.random.randint(0, 6)})"]
        return self.random.choice(choices)
