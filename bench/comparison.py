"""Judges the engines' answers, and compares their times query by query."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median

from bench.engines import ENGINES
from bench.results import Measurement, Timings

FLOOR = "floor/empty"

# The first that answered a run is taken to be right.
_JUDGES = ("oxigraph", "ladybug", "dgraph", "virtuoso", "hopgraph", "hopgraph-dql")


@dataclass(frozen=True)
class Case:
    """One query on one engine, against the fastest rival that did not get it wrong."""

    key: str
    rival: str
    ratio: float  # The rival's time over the engine's.

    @property
    def kind(self) -> str:
        return self.key.split("/")[0]


def mean_ratio(cases: Sequence[Case]) -> float | None:
    return geometric_mean(case.ratio for case in cases) if cases else None


def seconds_of(timings: Timings) -> list[float]:
    """A run that passed the limit counts as the limit."""
    return timings.seconds + ([timings.timeout] if timings.timeout else [])


def _ratio(own: Timings, rival: Timings) -> float:
    """Of the medians over the runs that both made, which had the same parameters."""
    pairs = list(zip(seconds_of(own), seconds_of(rival), strict=False))
    return median(pair[1] for pair in pairs) / median(pair[0] for pair in pairs)


class Comparison:
    """The measurements on one dataset, by engine."""

    def __init__(self, results: Mapping[str, Measurement]) -> None:
        self.results = results

    def timings(self, engine: str, key: str) -> Timings | None:
        return self.results[engine].queries.get(key)

    def fault(self, engine: str, key: str) -> str:
        """Why its times do not count, or nothing."""
        own = self.results[engine].queries[key]
        if own.error:
            return f"failed: {own.error}"
        if own.timeout and not ENGINES[engine].is_peer:
            return f"passed the limit of {own.timeout:g} s"
        for run, digest in enumerate(own.digests):
            for judge, right in self._answers(engine, key, run)[:1]:
                if right.digests[run] != digest:
                    rows = f"{own.rows[run]} rows against {right.rows[run]}"
                    return f"differs from {judge} in run {run + 1} ({rows})"
        return ""

    def faults(self) -> Iterator[tuple[str, str, str]]:
        """The engine, the query or rate, and what went wrong."""
        for engine, result in self.results.items():
            for key in result.queries:
                if fault := self.fault(engine, key):
                    yield engine, key, fault
            for name, rate in result.rates.items():
                if rate.error:
                    yield engine, name, rate.error

    def unchecked(self, engine: str) -> list[str]:
        """The queries that no peer answered."""
        return [
            key
            for key in self.results[engine].queries
            if not any(ENGINES[judge].is_peer for judge, _ in self._answers(engine, key, 0))
        ]

    def case(self, engine: str, rivals: Sequence[str], key: str) -> Case | None:
        own = self.timings(engine, key)
        if not own or self.fault(engine, key):
            return None
        cases = [
            Case(key, rival, _ratio(own, timings))
            for rival in rivals
            if (timings := self.timings(rival, key)) and not self.fault(rival, key)
        ]
        return min(cases, key=lambda case: case.ratio, default=None)

    def _answers(self, engine: str, key: str, run: int) -> list[tuple[str, Timings]]:
        """The judges that answered the same run."""
        is_dql = ENGINES[engine].language == "dql"
        return [
            (judge, timings)
            for judge in _JUDGES
            if (ENGINES[judge].language == "dql") == is_dql
            and (timings := self.timings(judge, key))
            and run < len(timings.digests)
        ]
