"""The predicates of a round, their random schemas, and the values that they take."""

import json
from dataclasses import dataclass, replace
from random import Random
from typing import Any

WORDS = ["red", "fox", "Foxes", "running", "runs", "the", "über", "blue", "Apple", 'q"t', "z"]
LANGUAGES = ["en", "de", "fr"]
PASSWORDS = ["secret-one", "secret-two"]
TYPES = ["Person", "Place"]
FACETS = {"weight": "float", "rank": "int", "note": "string", "since": "datetime", "ok": "bool"}
# Functions need these even in a filter, so the server without indexes has them too.
SEARCH_TOKENIZERS = {"term", "fulltext", "trigram", "ngram", "geo", "hnsw"}
ORDERING_TOKENIZERS = {
    "string": ["exact"],
    "int": ["int"],
    "float": ["float"],
    "bool": ["bool"],
    "datetime": ["year", "month", "day", "hour"],
}


@dataclass(frozen=True)
class Predicate:
    name: str
    type: str
    is_list: bool = False
    languages: bool = False
    tokenizers: tuple[str, ...] = ()
    reverse: bool = False
    count: bool = False

    @property
    def ordered(self) -> bool:
        """Whether an index serves comparisons at the root."""
        return any(name in self.tokenizers for name in ORDERING_TOKENIZERS.get(self.type, []))

    def declaration(self, indexed: bool) -> str:
        tokenizers = [name for name in self.tokenizers if indexed or name in SEARCH_TOKENIZERS]
        parts = [f"{self.name}:", f"[{self.type}]" if self.is_list else self.type]
        parts += [f"@index({', '.join(tokenizers)})"] * bool(tokenizers)
        parts += ["@lang"] * self.languages + ["@reverse"] * self.reverse
        return " ".join([*parts, *["@count"] * (self.count and indexed), "."])


SHAPES = [
    Predicate("name", "string", languages=True),
    Predicate("text", "string"),
    Predicate("tags", "string", is_list=True),
    Predicate("age", "int"),
    Predicate("scores", "int", is_list=True),
    Predicate("height", "float"),
    Predicate("alive", "bool"),
    Predicate("born", "datetime"),
    Predicate("place", "geo"),
    Predicate("secret", "password"),
    Predicate("vector", "float32vector"),
    Predicate("knows", "uid", is_list=True),
    Predicate("likes", "uid", is_list=True),
    Predicate("boss", "uid"),
]


class World:
    """Nodes have the uids 1 to `size`. Every node, a later one too, keeps a unique `id`.

    With `for_dgraph`, requests keep clear of the differences that docs/dgraph.md lists.
    """

    def __init__(self, random: Random, size: int, for_dgraph: bool) -> None:
        self.for_dgraph = for_dgraph
        self.random = random
        self.size = size
        self.last_id = size
        self.predicates = {shape.name: self.reindexed(shape) for shape in SHAPES}
        names = [shape.name for shape in SHAPES]
        self.types = {name: random.sample(names, 6) for name in TYPES}

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def reindexed(self, predicate: Predicate) -> Predicate:
        choices = ORDERING_TOKENIZERS.get(predicate.type)
        tokenizers = [self.random.choice(choices)] if choices else []
        # When a value changes, these indexes of Dgraph lose the node's values in other languages.
        if predicate.type == "string" and not (self.for_dgraph and predicate.languages):
            tokenizers += ["hash", "term", "fulltext", "trigram", "ngram"]
        tokenizers += {"geo": ["geo"], "float32vector": ["hnsw"]}.get(predicate.type, [])
        return replace(
            predicate,
            tokenizers=tuple(name for name in tokenizers if self.chance(0.7)),
            reverse=predicate.type == "uid" and self.chance(0.7),
            count=(predicate.type == "uid" or predicate.is_list) and self.chance(0.6),
        )

    def schema(self, indexed: bool) -> str:
        lines = [predicate.declaration(indexed) for predicate in self.predicates.values()]
        lines += [
            f"type {name} {{\n{chr(10).join(fields)}\n}}" for name, fields in self.types.items()
        ]
        return "\n".join(["id: int .", *lines])

    def pick(self, *types: str, single: bool = False) -> Predicate:
        """A predicate of one of these types, or of any."""
        fitting = [p for p in self.predicates.values() if not types or p.type in types]
        return self.random.choice([p for p in fitting if not (single and p.is_list)])

    def uid(self) -> str:
        return hex(self.random.randint(1, self.size))

    def point(self) -> list[float]:
        # Off the whole degrees, on which the edges of a query's polygons lie.
        return [self.random.randint(0, 4) + 0.5, self.random.randint(0, 4) + 0.25]

    def value(self, kind: str) -> Any:
        """As JSON holds it. Floats are sums of powers of two, so they add up in any order."""
        random = self.random
        match kind:
            case "string":
                return " ".join(random.choices(WORDS, k=random.choice([1, 1, 2, 3])))
            case "int":
                return random.randint(-3, 9)
            case "float":
                return random.randint(0, 16) / 4 + 0.125
            case "bool":
                return self.chance(0.5)
            case "datetime":
                day = f"{random.choice([1969, 2020, 2021])}-0{random.randint(1, 2)}-01"
                return f"{day}T{random.choice(['00:00', '00:30', '23:00'])}:00Z"
            case "geo":
                return {"type": "Point", "coordinates": self.point()}
            case "password":
                return random.choice(PASSWORDS)
            case _:
                return json.dumps([random.randint(0, 4095) / 64 for _ in range(3)])

    def literal(self, kind: str) -> str:
        """A value as a query or a facet writes it."""
        return json.dumps(self.value(kind), ensure_ascii=False)
