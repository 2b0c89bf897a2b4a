"""Rounds of random schemas, writes and queries. A round's seed is all that it depends on."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from tests.integration.harness import Deployment, SingleProcess, run_hopgraph

from .engine import Answer, Engine
from .queries import Query, QueryMaker, complete, whole_graph, whole_schema
from .world import World
from .writes import Write, first_data, random_writes, schema

LARGE_EVERY = 10
WRITES_PER_ROUND = 12
QUERIES_PER_WRITE = 8
QUERIES_AFTER_RELOAD = 30

Engines = dict[str, Engine]


@dataclass
class Outcome:
    writes: int = 0
    queries: int = 0
    with_results: int = 0
    refused: int = 0
    failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f"{self.writes} writes and {self.queries} queries ({self.with_results} with results, "
            f"{self.refused} refused): {len(self.failures)} differences"
        )


def _camps(answers: dict[str, Answer]) -> list[list[str]]:
    camps: dict[Answer, list[str]] = {}
    for name, answer in answers.items():
        camps.setdefault(answer, []).append(name)
    return list(camps.values())


def _ask(engines: Engines, query: Query) -> dict[str, Answer]:
    return {name: engine.ask(query) for name, engine in engines.items()}


def _division(answers: dict[str, Answer]) -> list[tuple[list[str], bool]]:
    return [(camp, answers[camp[0]].data is None) for camp in _camps(answers)]


def _shrink(engines: Engines, query: Query, seconds: float = 10) -> Query:
    """The smallest query found in that time which divides the engines in the same way."""
    deadline = time.monotonic() + seconds
    division = _division(_ask(engines, query))
    while True:
        for syntax in query.syntax.simplifications():
            if time.monotonic() > deadline:
                return query
            if "{ }" in str(syntax):
                continue  # Dgraph has differences of its own for an empty selection.
            candidate = replace(query, syntax=syntax)
            if _division(_ask(engines, candidate)) == division:
                query = candidate
                break
        else:
            return query


def _describe(request: str, answers: dict[str, Answer]) -> str:
    """The request, and each camp's answer from a little before the first difference."""
    texts = {", ".join(camp): str(answers[camp[0]]) for camp in _camps(answers)}
    columns = zip(*texts.values(), strict=False)
    same = next((at for at, column in enumerate(columns) if len(set(column)) > 1), 0)
    start = max(0, same - 100)
    lines = [
        f"# {names}: {'...' * (start > 0)}{text[start : start + 300]}"
        for names, text in texts.items()
    ]
    return "\n".join([request, *lines])


@contextmanager
def _reloaded(source: Deployment, engine: Engine, export_format: str) -> Iterator[Engine]:
    """A new server that has loaded an export of `source`."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        files: list[str | Path] = [
            "--schema",
            folder / "g01.schema.gz",
            folder / f"g01.{export_format}.gz",
        ]
        run_hopgraph("export", "--server", source.grpc, *files)
        copy = SingleProcess(folder / "copy")
        run_hopgraph("load", "--data", copy.data, *files)
        yield replace(engine, client=stack.enter_context(copy).client)


class Round:
    def __init__(self, engines: Engines, seed: int, outcome: Outcome) -> None:
        self.engines = engines
        self.seed = seed
        self.outcome = outcome
        self.last_write = ""
        size = 400 if seed % LARGE_EVERY == 0 else 12
        self.world = World(Random(seed), size, for_dgraph="dgraph" in engines)

    def run(self, exporter: Deployment | None) -> None:
        """Ends early once the servers hold different data."""
        for engine in self.engines.values():
            engine.clear()
        writes = [schema(self.world), first_data(self.world)]
        for number in range(WRITES_PER_ROUND):
            if not all(map(self._write, writes if number == 0 else random_writes(self.world))):
                return
            if not self._query(self.engines, whole_graph()):
                return
            for _ in range(QUERIES_PER_WRITE):
                self._query(self.engines, QueryMaker(self.world).query())
        if exporter:
            self._compare_with_reloaded(exporter)

    def _compare_with_reloaded(self, exporter: Deployment) -> None:
        original = next(e for e in self.engines.values() if e.client is exporter.client)
        export_format = self.world.random.choice(["rdf", "json"])
        with _reloaded(exporter, original, export_format) as copy:
            pair = {"original": original, f"reloaded from {export_format}": copy}
            if self._query(pair, whole_graph()) and self._query(pair, whole_schema()):
                for _ in range(QUERIES_AFTER_RELOAD):
                    self._query(pair, QueryMaker(self.world).query())

    def _write(self, write: Write) -> bool:
        answers = {name: engine.write(write) for name, engine in self.engines.items()}
        self.outcome.writes += 1
        # Every write is valid, so a refusal is a failure even if all servers agree on it.
        if len(_camps(answers)) == 1 and next(iter(answers.values())).data is not None:
            self.last_write = str(write.body)
            return True
        self._report(str(write.body)[:2000], answers)
        return False

    def _query(self, engines: Engines, query: Query) -> bool:
        answers = _ask(engines, query)
        first = next(iter(answers.values()))
        self.outcome.queries += 1
        self.outcome.with_results += first.has_results
        self.outcome.refused += first.data is None
        if len(_camps(answers)) == 1:
            return True
        smallest = _shrink(engines, query)
        request = f"{complete(str(smallest.syntax))} {query.parameters or ''}"
        if query == whole_graph():
            request += f"\n# after {self.last_write[:600]}"
        self._report(request, _ask(engines, smallest))
        return False

    def _report(self, request: str, answers: dict[str, Answer]) -> None:
        heading = f"# --seed {self.seed}"
        self.outcome.failures.append(f"{heading}\n{_describe(request, answers)}")


def run(
    engines: Engines, seeds: range, exporter: Deployment | None, most_failures: int = 1
) -> Outcome:
    """`exporter` is the deployment of one of `engines`; each round ends by reloading its export."""
    outcome = Outcome()
    for seed in seeds:
        if len(outcome.failures) >= most_failures:
            break
        try:
            Round(engines, seed, outcome).run(exporter)
        except Exception as error:
            error.add_note(f"With --seed {seed}")
            raise
    return outcome
