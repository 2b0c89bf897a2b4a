"""Rounds of random data, updates and queries. A round's seed is all that it depends on."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, islice
from random import Random

from .comparison import ORACLE, Case, Engines, camps
from .data import World
from .requests import WHOLE_DATASET, random_query, random_update

LARGE_EVERY = 25


@dataclass
class Outcome:
    queries: int = 0
    with_rows: int = 0
    with_oracle: int = 0
    failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return (
            f"{self.queries} queries, {self.with_rows} with rows, "
            f"{self.with_oracle} also run on Oxigraph: {len(self.failures)} differences"
        )


def _cases(seed: int) -> Iterator[Case]:
    world = World(Random(seed), large=seed % LARGE_EVERY == 0)
    data = world.dataset()
    frozen = tuple(data)
    updates = tuple(random_update(world, data) for _ in range(2 if world.large else 4))
    for done in range(len(updates) + 1):
        yield Case(frozen, updates[:done], WHOLE_DATASET)
        for _ in range(8 if world.large else 30):
            yield Case(frozen, updates[:done], random_query(world))


def _describe(engines: Engines, case: Case) -> str:
    answers = engines.answers(case)
    lines = [str(case)]
    for camp in camps(answers):
        rows = answers[camp[0]]
        lines.append(f"# {', '.join(camp)}: {len(rows)} rows")
        lines += ["#   " + " ".join(row) for row in rows[:10]]
    return "\n".join(lines)


def run(engines: Engines, seed: int, queries: int, most_failures: int = 1) -> Outcome:
    """Runs the rounds `seed`, `seed` + 1 and so on. A round ends at its first difference."""
    outcome = Outcome()
    for round_seed in count(seed):
        if outcome.queries >= queries or len(outcome.failures) >= most_failures:
            break
        for case in islice(_cases(round_seed), queries - outcome.queries):
            try:
                answers = engines.answers(case)
            except Exception as error:
                error.add_note(f"With --seed {round_seed}, at {case.query.syntax}")
                raise
            outcome.queries += 1
            outcome.with_rows += any(answers.values())
            outcome.with_oracle += ORACLE in answers
            if len(camps(answers)) > 1:
                smallest = engines.shrink(case, seconds=30)
                outcome.failures.append(f"# --seed {round_seed}\n{_describe(engines, smallest)}")
                break
    return outcome
