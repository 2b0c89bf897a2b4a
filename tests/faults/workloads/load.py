"""Loads that replace one graph, partly as tables and partly through the log, are a register."""

import math
import threading
from collections import defaultdict
from collections.abc import Iterator
from random import Random

from tests.faults.history import READ, Anomaly, now
from tests.faults.session import Session
from tests.faults.workloads.base import Workload
from tests.faults.workloads.linearizability import EMPTY, Step, is_linearizable

# Together too many for one transaction. Each load finds its own predicate empty, unless a load of
# unknown outcome has filled it, and the shared one full.
_OWN, _SHARED = 51_000, 1_000
_PREDICATES = 8
_DOCUMENT = "".join(
    f":row{row} :{'own' if row < _OWN else 'shared'} #.\n" for row in range(_OWN + _SHARED)
)
_COUNTS = "SELECT ?v (COUNT(*) AS ?n) { GRAPH :loaded { %s ?p ?v } } GROUP BY ?v"


class Load(Workload):
    name = "load"
    contended = True
    pause = 4

    def __init__(self) -> None:
        super().__init__()
        self._loading = threading.Lock()
        self._ended = 0.0
        self._torn: list[Anomaly] = []

    def write(self, session: Session, random: Random) -> None:
        if now() < self._ended + self.pause or not self._loading.acquire(blocking=False):
            return
        try:
            version = self._next_number()
            document = _DOCUMENT.replace(":own", f":own{version % _PREDICATES}")
            with self.history.record("load", version):
                session.replace_graph("loaded", document.replace("#", f"{version} "))
        finally:
            self._ended = now()
            self._loading.release()

    def read(self, session: Session, random: Random) -> None:
        """One subject is found through the predicate index."""
        if random.random() < 0.8:
            self._read(session, f":row{random.randrange(_OWN + _SHARED)}", 1)
        else:
            self.read_all(session)

    def read_all(self, session: Session) -> None:
        self._read(session, "?s", _OWN + _SHARED)

    def _read(self, session: Session, subject: str, expected: int) -> None:
        with self.history.record(READ) as read:
            rows = session.select(_COUNTS % subject)
            read.result = int(rows[0]["v"]) if rows else EMPTY
            if [int(row["n"]) for row in rows] not in ([], [expected]):
                self._torn.append(Anomaly("torn", f"{read} of {subject} saw {rows}"))

    def check(self) -> Iterator[Anomaly]:
        yield from self._torn
        reads: dict[int, list[Step]] = defaultdict(list)
        for read in self.history.reads():
            reads[read.result].append(Step(read.start, read.end, read.result, None))
        # No value is written twice, so its other reads fit between these two.
        steps = [min(same, key=lambda step: step.end) for same in reads.values()]
        steps += [max(same, key=lambda step: step.start) for same in reads.values()]
        for load in self.history.writes():
            if not load.outcome.had_no_effect:
                steps.append(
                    Step(load.start, load.end if load.done else math.inf, None, load.argument)
                )
        if not is_linearizable(steps):
            yield Anomaly("not linearizable", "the graph that the loads replace")
