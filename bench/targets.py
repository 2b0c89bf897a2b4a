"""The targets of each part of the benchmark, and the tables that show how they stand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median

from bench import parts
from bench.comparison import FLOOR, Case, Comparison, mean_ratio, seconds_of
from bench.engines import ENGINES
from bench.markdown import number, spread, table, times
from bench.parts import PARTS, RDF_PEERS, Task


@dataclass(frozen=True)
class Target:
    name: str
    figure: str
    goal: str
    verdict: str
    ratio: float | None = None  # These two are set where more is better, and make the chart.
    least: float = 0


@dataclass
class Section:
    title: str
    targets: list[Target] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)  # The cases where a peer wins.


def _verdict(met: bool | None, complete: bool = True) -> str:
    if met is None:
        return "not measured"
    return "missed" if not met else "met" if complete else "met so far"


def _at_least(name: str, ratio: float | None, least: float, complete: bool = True) -> Target:
    verdict = _verdict(None if ratio is None else ratio >= least, complete)
    return Target(name, times(ratio), f"{least:g}x", verdict, ratio, least)


class _Contest:
    """The queries of one engine against its rivals."""

    def __init__(
        self, comparison: Comparison, tasks: dict[str, Task], engine: str, *rivals: str
    ) -> None:
        self.comparison, self.engine, self.rivals = comparison, engine, rivals
        self.all_keys = [query.key for query in tasks[engine].queries]
        self.keys = [key for key in self.all_keys if key != FLOOR]
        self.cases = [case for key in self.keys if (case := comparison.case(engine, rivals, key))]
        self.answered = [key for key in self.keys if comparison.timings(engine, key)]
        self.failed = [key for key in self.answered if comparison.fault(engine, key)]
        # Whether a figure rests on every query and every rival.
        self.complete = not self.failed and all(
            comparison.timings(name, key) for name in (engine, *rivals) for key in self.keys
        )

    def section(self, title: str, *targets: Target) -> Section:
        losses = [
            f"`{case.key}`: {case.rival} is {times(1 / case.ratio)} as fast as {self.engine}"
            for case in self.cases
            if case.ratio < 1 and ENGINES[case.rival].is_peer
        ]
        return Section(title, [*targets, self._all_finish()], [self._query_table()], losses)

    def mean(self, least: float) -> Target:
        name = f"geometric mean of {len(self.cases)} queries"
        return _at_least(name, mean_ratio(self.cases), least, self.complete)

    def by_class(self) -> dict[str, list[Case]]:
        classes: dict[str, list[Case]] = {}
        for case in self.cases:
            classes.setdefault(case.kind, []).append(case)
        return classes

    def class_table(self) -> str:
        rows = [[kind, str(len(c)), times(mean_ratio(c))] for kind, c in self.by_class().items()]
        return table([["class", "queries", "geometric mean"], *rows])

    def over_floor(self, cases: Sequence[Case]) -> float | None:
        """The geometric mean of the engine's times, in empty requests."""
        queries = self.comparison.results[self.engine].queries
        if FLOOR not in queries or not queries[FLOOR].seconds:
            return None
        floor = median(queries[FLOOR].seconds)
        return mean_ratio([Case(c.key, "", median(queries[c.key].seconds) / floor) for c in cases])

    def _all_finish(self) -> Target:
        figure = f"{len(self.answered) - len(self.failed)} of {len(self.keys)}"
        verdict = _verdict(not self.failed if self.answered else None, self.answered == self.keys)
        return Target("queries that finish with no wrong answer", figure, "all", verdict)

    def _query_table(self) -> str:
        engines = (self.engine, *self.rivals)
        rows = [["query", "rows", *(f"{name}, ms" for name in engines), "ratio"]]
        for key in self.all_keys:
            if own := self.comparison.timings(self.engine, key):
                case = self.comparison.case(self.engine, self.rivals, key)
                cells = [self._time_cell(name, key) for name in engines]
                size = f"{median(own.rows or [0]):,.0f}"
                rows.append([key, size, *cells, times(case.ratio if case else None)])
        return table(rows)

    def _time_cell(self, engine: str, key: str) -> str:
        timings = self.comparison.timings(engine, key)
        if not timings:
            return "-"
        if timings.error:
            return "error"
        if not timings.seconds:
            return f"> {number(timings.timeout * 1000)}"
        wrong = self.comparison.fault(engine, key).startswith("differs")
        return spread(seconds_of(timings), 1000) + (" wrong" if wrong else "")


def _class_target(contest: _Contest, kind: str, cases: Sequence[Case]) -> Target:
    target = _at_least(f"class {kind}", mean_ratio(cases), 2, contest.complete)
    if kind != "short" or (over := contest.over_floor(cases)) is None:
        return target
    verdict = _verdict(True, contest.complete) if over <= 1.5 else target.verdict
    figure = f"{target.figure}; {times(over)} an empty request"
    goal = "2x, or within 1.5x of an empty request"
    return Target(target.name, figure, goal, verdict, target.ratio, target.least)


def _sparql(comparison: Comparison, tasks: dict[str, Task]) -> Section:
    contest = _Contest(comparison, tasks, "hopgraph", *RDF_PEERS)
    worst = min((case.ratio for case in contest.cases), default=None)
    return contest.section(
        "SPARQL, against the faster of Virtuoso and Oxigraph on each query",
        contest.mean(10),
        *(_class_target(contest, kind, cases) for kind, cases in contest.by_class().items()),
        _at_least("the worst query", worst, 1, contest.complete),
    )


def _cluster(comparison: Comparison, tasks: dict[str, Task]) -> Section:
    contest = _Contest(comparison, tasks, "cluster", *RDF_PEERS)
    section = contest.section("SPARQL on three storage nodes", contest.mean(3))
    section.tables.insert(0, contest.class_table())
    return section


def _lsqb(comparison: Comparison, tasks: dict[str, Task]) -> Section:
    contest = _Contest(comparison, tasks, "hopgraph", "ladybug")
    return contest.section("LSQB's patterns, against Ladybug", contest.mean(2))


def _compare_rates(comparison: Comparison, section: Section, name: str, least: float) -> None:
    rates = {engine: comparison.results[engine].rates.get(name) for engine in PARTS["dql"].engines}
    own, rival = rates.values()
    ratio = p99 = None
    if own and rival and not own.error and not rival.error:
        ratio = median(own.per_second) / median(rival.per_second)
        p99 = median(rival.p99_seconds) / median(own.p99_seconds)
    section.targets.append(_at_least(f"{name} per second", ratio, least))
    if name == parts.POINT_READS:
        section.targets.append(_at_least(f"{name}, p99", p99, 1))
    for what, figure in (("rate", ratio), ("p99", p99)):
        if figure and figure < 1:
            section.losses.append(f"{name}: dgraph's {what} is {times(1 / figure)} better")
    rows = [
        [engine, spread(rate.per_second), spread(rate.p99_seconds, 1000), str(rate.refused)]
        for engine, rate in rates.items()
        if rate
    ]
    section.tables.append(table([[name, "per second", "p99, ms", "refused"], *rows]))


def _dql(comparison: Comparison, tasks: dict[str, Task]) -> Section:
    contest = _Contest(comparison, tasks, "hopgraph-dql", "dgraph")
    section = contest.section("DQL, against Dgraph", contest.mean(5))
    section.tables.insert(0, contest.class_table())
    _compare_rates(comparison, section, parts.POINT_READS, 3)
    return section


def _writes(comparison: Comparison, _: dict[str, Task]) -> Section:
    section = Section("Durable writes, against Dgraph")
    for name in PARTS["writes"].rates:
        _compare_rates(comparison, section, name, 5)
    return section


def _compare_loads(
    comparison: Comparison, section: Section, least: float, engine: str, *rivals: str
) -> None:
    own = comparison.results[engine].load
    seconds = {name: load.seconds for name in rivals if (load := comparison.results[name].load)}
    ratio = min(seconds.values()) / own.seconds if own and seconds else None
    name = f"against {' and '.join(rivals)}"
    section.targets.append(_at_least(name, ratio, least, len(seconds) == len(rivals)))
    if ratio and ratio < 1:
        winner = min(seconds, key=seconds.__getitem__)
        section.losses.append(f"bulk load: {winner} is {times(1 / ratio)} as fast")


def _load(comparison: Comparison, _: dict[str, Task]) -> Section:
    section = Section("Bulk load")
    _compare_loads(comparison, section, 6, "hopgraph", *RDF_PEERS)
    _compare_loads(comparison, section, 3, "hopgraph-dql", "dgraph")
    capped = comparison.results["load-in-2gib"].load
    figure = f"{capped.peak_bytes >> 20:,} MiB" if capped else "-"
    met = capped.peak_bytes <= capped.megabytes << 20 if capped else None
    verdict = _verdict(met, bool(capped and capped.triples >= 50_000_000))
    goal = "2,048 MiB, at 50 M triples"
    section.targets.append(Target("peak memory with `--memory 2GiB`", figure, goal, verdict))
    rows = [["engine", "seconds", "k triples/s", "peak memory, MiB"]]
    for name in (*PARTS["load"].engines, "cluster"):
        if load := comparison.results[name].load:
            speed = number(load.triples / load.seconds / 1000)
            rows.append([name, number(load.seconds), speed, str(load.peak_bytes >> 20 or "-")])
    section.tables.append(table(rows))
    return section


def _size(comparison: Comparison, _: dict[str, Task]) -> Section:
    section = Section("Size on disk: how many times larger Virtuoso's is")
    own, rival = comparison.results["hopgraph"].load, comparison.results["virtuoso"].load
    file = rival.store_bytes / own.store_bytes if own and rival else None
    used = rival.used_bytes / own.store_bytes if own and rival else None
    section.targets += [_at_least("database file", file, 2), _at_least("pages in use", used, 1)]
    if used and used < 1:
        section.losses.append(f"size: virtuoso's pages in use are {times(1 / used)} smaller")
    rows = [["engine", "MB", "bytes per triple"]]
    for name in ("hopgraph", *RDF_PEERS, "hopgraph-dql", "dgraph"):
        if load := comparison.results[name].load:
            sizes = {name: load.store_bytes, f"{name}, in use": load.used_bytes}
            rows += [[k, number(v / 1e6), number(v / load.triples)] for k, v in sizes.items() if v]
    section.tables.append(table(rows))
    return section


def _busy(comparison: Comparison, tasks: dict[str, Task]) -> Section:
    contest = _Contest(comparison, tasks, "under-writes", "quiet")
    speed = mean_ratio(contest.cases)
    rate = comparison.results["under-writes"].rates.get(parts.STEADY_WRITES)
    stream = f" at {spread(rate.per_second)} updates/s" if rate and rate.per_second else ""
    slowdown = speed and 1 / speed
    verdict = _verdict(slowdown <= 1.3 if slowdown else None, contest.complete)
    target = Target(f"time against a quiet store{stream}", times(slowdown), "within 1.3x", verdict)
    return contest.section("Reads under a steady stream of writes", target)


def _memory(comparison: Comparison, tasks: dict[str, Task]) -> Section:
    contest = _Contest(comparison, tasks, "little-memory", "hopgraph")
    result = comparison.results["little-memory"]
    section = contest.section("A store larger than `--memory`")
    if result.load and result.given_megabytes:
        larger = result.load.store_bytes / (result.given_megabytes << 20)
        name = f"the store against `--memory {result.given_megabytes}M`"
        verdict = "met" if larger >= 4 else "needs a larger dataset"
        section.targets.insert(0, Target(name, times(larger), "4x", verdict))
    return section


def _cores(comparison: Comparison, tasks: dict[str, Task]) -> Section:
    contest = _Contest(comparison, tasks, "all-cores", "one-core")
    cores = comparison.results["all-cores"].cores
    return contest.section(f"{cores} cores against one, on large joins", contest.mean(1.7))


# By part. Each takes the tasks of that part alone.
SECTIONS: dict[str, Callable[[Comparison, dict[str, Task]], Section]] = {
    "sparql": _sparql,
    "cluster": _cluster,
    "lsqb": _lsqb,
    "dql": _dql,
    "load": _load,
    "writes": _writes,
    "size": _size,
    "busy": _busy,
    "memory": _memory,
    "cores": _cores,
}
