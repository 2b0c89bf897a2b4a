"""Datasets, and the query sets that run on them."""

import random
import re
import subprocess
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from string import Template

from bench import wordnet
from tests.integration.harness import ROOT, Row


@dataclass(frozen=True)
class Dataset:
    """`wordnet`, or `social-` and a number of triples such as 100k or 10m."""

    name: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"wordnet|social-\d+[km]", self.name):
            raise ValueError(self.name)

    def file(self, folder: Path) -> Path:
        """Its N-Triples in `folder`, which are written if they are not there."""
        path = folder / f"{self.name}.nt"
        if path.exists():
            return path
        folder.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        with unfinished.open("w") as out:
            if self.name == "wordnet":
                wordnet.convert(out)
            else:
                size = self.name.removeprefix("social-").replace("m", "kk").replace("k", "000")
                subprocess.run([ROOT / "build/generate_social", size, "1"], stdout=out, check=True)
        return unfinished.rename(path)

    def query_set(self) -> "QuerySet":
        path = ROOT / "bench/queries" / f"{self.name.split('-')[0]}.toml"
        return QuerySet(**tomllib.loads(path.read_text()))


@dataclass(frozen=True)
class QuerySet:
    prefixes: str
    parameters: dict[str, str]
    queries: dict[str, str]

    def instances(
        self, count: int, seed: int, select: Callable[[str], list[Row]]
    ) -> dict[str, list[str]]:
        """`count` texts of each query, with parameters drawn from what `select` answers.

        They depend on the seed and the data alone, so every engine gets the same.
        """
        pools = {
            parameter: sorted(str(row[0]) for row in select(self.prefixes + query))
            for parameter, query in self.parameters.items()
        }
        texts = {}
        for name, query in self.queries.items():
            draw = random.Random(f"{seed} {name}").choice
            template = Template(self.prefixes + query)
            texts[name] = [
                template.substitute({parameter: draw(pool) for parameter, pool in pools.items()})
                for _ in range(count)
            ]
        return texts
