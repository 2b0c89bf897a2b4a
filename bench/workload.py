"""Datasets, and the queries that run on them."""

import hashlib
import random
import re
import subprocess
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Any, TextIO

from bench import social, wordnet
from tests.integration.harness import ROOT

QUERIES = ROOT / "bench/queries"
LANGUAGES = ("sparql", "cypher", "dql")
DATA_SEEDS = {"tuning": 1, "held-out": 2}  # By query set.

# The values of a parameter, as sorted N-Triples terms.
Pools = Callable[[str], Sequence[str]]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    """The file appears only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{path.name}.part")
    with unfinished.open("w") as out:
        yield out
    unfinished.rename(path)


@dataclass(frozen=True)
class Query:
    language: str
    kind: str  # Its class, such as "short" or "top-k".
    name: str
    template: str
    parameters: Mapping[str, str]  # The SELECT that gives the values of each.

    @property
    def key(self) -> str:
        """The same for one question in SPARQL and in Cypher."""
        return f"{self.kind}/{self.name}"

    def fingerprint(self, seed: int) -> str:
        """Changes whenever `instances` would."""
        return digest(repr((self.template, self.parameters, seed)))

    def instances(self, count: int, seed: int, pools: Pools) -> list[str]:
        """Texts with parameters drawn. Every engine gets the same, and more only add to the end."""
        draw = random.Random(f"{seed} {self.key}").choice
        choices = {name: pools(select) for name, select in self.parameters.items()}
        texts = []
        for _ in range(count):
            values = {}
            for name, pool in choices.items():
                term = draw(pool)
                values[name] = social.dql_term(term) if self.language == "dql" else term
                values[f"{name}_text"] = social.text_of(term)
            texts.append(Template(self.template).substitute(values))
        return texts


@dataclass(frozen=True)
class Dataset:
    """`wordnet`, or `social-` and a number of triples such as 100k or 10m."""

    name: str
    query_set: str = "tuning"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"wordnet|social-\d+[km]", self.name):
            raise ValueError(f"no such dataset: {self.name}")

    @property
    def family(self) -> str:
        return self.name.split("-")[0]

    def folder(self, work: Path) -> Path:
        """Holds its files and stores. WordNet is the same in both query sets."""
        seed = "" if self.family == "wordnet" else f"-seed{DATA_SEEDS[self.query_set]}"
        return work / f"{self.name}{seed}"

    def file(self, work: Path) -> Path:
        """Its N-Triples, which are written if they are not there."""
        path = self.folder(work) / "graph.nt"
        if not path.exists():
            with writing(path) as out:
                self._write(out)
        return path

    def dql_file(self, work: Path) -> Path:
        """The same graph in Dgraph's RDF."""
        path = self.folder(work) / "graph.rdf"
        if not path.exists():
            with writing(path) as out:
                social.write_dgraph_rdf(self.file(work), out)
        return path

    def select(self, parameter: str) -> str:
        """The query that gives the values of a parameter."""
        return str(self._shared["prefixes"] + self._shared["parameters"][parameter])

    def queries(self, language: str) -> list[Query]:
        pattern = f"{self.family}*.toml"
        paths = [*sorted(QUERIES.glob(pattern)), *sorted((QUERIES / self.query_set).glob(pattern))]
        return [
            self._query(language, kind, name, text)
            for path in paths
            for kind, texts in tomllib.loads(path.read_text()).get(language, {}).items()
            for name, text in texts.items()
        ]

    @cached_property
    def _shared(self) -> dict[str, Any]:
        return tomllib.loads((QUERIES / f"{self.family}.toml").read_text())

    def _query(self, language: str, kind: str, name: str, text: str) -> Query:
        used = sorted({word.removesuffix("_text") for word in Template(text).get_identifiers()})
        prefixes = self._shared["prefixes"] if language == "sparql" else ""
        return Query(language, kind, name, prefixes + text, {p: self.select(p) for p in used})

    def _write(self, out: TextIO) -> None:
        if self.family == "wordnet":
            wordnet.convert(out)
            return
        size = self.name.removeprefix("social-").replace("m", "kk").replace("k", "000")
        seed = str(DATA_SEEDS[self.query_set])
        subprocess.run([ROOT / "build/generate_social", size, seed], stdout=out, check=True)
