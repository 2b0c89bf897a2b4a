"""Random datasets, over a vocabulary that the queries share.

Variables and predicates have sorts, so that most joins match and most orderings are fixed by the
standard. Literals are spelt as Oxigraph spells them, since it does not keep lexical forms.
"""

from enum import Enum
from random import Random

PREFIXES = "PREFIX : <urn:> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>\n"
GRAPHS = [":g0", ":g1", ":g2"]
LINKS = [":parent", ":p", ":q"]
STRINGS = ['""', '"a"', '"ab"', '"Ab"', '"b"', '"b a"', '"7"', '"é"', f'"{"long " * 60}"']
OTHER_LITERALS = [
    "1.5",
    "-0.25",
    '"1.5"^^xsd:double',
    '"2"^^xsd:double',
    '"2.5"^^xsd:float',
    "true",
    "false",
    '"a"@en',
    '"a"@fr',
    '"b"@en-gb',
    '"2020-01-01T00:00:00Z"^^xsd:dateTime',
    '"2020-01-01T02:00:00+02:00"^^xsd:dateTime',
    '"2021-06-30T12:30:00Z"^^xsd:dateTime',
    '"2020-01-01"^^xsd:date',
    '"a"^^:custom',
    "1099511627776",
]


class Sort(Enum):
    """The value is the names of its variables."""

    NODE = "abcde"
    INTEGER = "ijk"
    STRING = "st"
    ANY = "xyz"
    PREDICATE = "pq"
    GRAPH = "gh"

    @property
    def variables(self) -> list[str]:
        return [f"?{name}" for name in self.value]


SORT_OF = {variable: sort for sort in Sort for variable in sort.variables}
OBJECTS = dict.fromkeys(LINKS, Sort.NODE) | {
    ":integer": Sort.INTEGER,
    ":string": Sort.STRING,
    ":any": Sort.ANY,
}


class World:
    """What one round's data and queries are drawn from.

    A large world overflows blocks and batches. There :parent is a forest, and the only predicate
    under * and +, and :hub has lists of thousands that queries enter only from their one end.
    """

    def __init__(self, random: Random, large: bool) -> None:
        self.random = random
        self.large = large
        self.nodes = 5000 if large else random.randint(3, 9)
        self.has_blank_nodes = random.random() < 0.3

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def constant(self, sort: Sort) -> str:
        choice = self.random.choice
        match sort:
            case Sort.NODE:
                return f":n{self.random.randrange(self.nodes)}"
            case Sort.INTEGER:
                return str(self.random.randint(-2, 300 if self.large and self.chance(0.5) else 4))
            case Sort.STRING:
                return choice(STRINGS)
            case Sort.PREDICATE:
                return choice(list(OBJECTS))
            case Sort.GRAPH:
                return choice(GRAPHS)
        if self.chance(0.5):
            return choice(OTHER_LITERALS)
        return self.constant(choice([Sort.NODE, Sort.INTEGER, Sort.STRING]))

    def statement(self, blank_nodes: bool = False) -> str:
        """One triple or quad, valid both in TriG and in INSERT DATA."""
        predicate = self.constant(Sort.PREDICATE)
        ends = [self.constant(Sort.NODE), self.constant(OBJECTS[predicate])]
        if self.large and predicate == ":parent":
            ends[1] = f":n{int(ends[0][2:]) // 4}"
        if blank_nodes:
            ends = [
                "_" + end if end in (":n1", ":n2") and self.chance(0.7) else end for end in ends
            ]
        triple = f"{ends[0]} {predicate} {ends[1]} ."
        if self.chance(0.25 if self.large else 0.5):
            return f"GRAPH {self.constant(Sort.GRAPH)} {{ {triple} }}"
        return triple

    def dataset(self) -> list[str]:
        size = self.nodes * (9 if self.large else self.random.randint(10, 24))
        statements = [self.statement(self.has_blank_nodes) for _ in range(size)]
        for _ in range(self.nodes):
            statements.append(f":hub :hub {self.constant(Sort.NODE)} .")
        return list(dict.fromkeys(statements))
