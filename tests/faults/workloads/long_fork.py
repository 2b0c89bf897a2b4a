"""No two readers see independent writes, to different tablets, in opposite orders."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from random import Random

from tests.faults.history import READ, Anomaly, Operation
from tests.faults.session import Session
from tests.faults.workloads.base import Workload
from tests.faults.workloads.visibility import check_visibility

_KEYS = 4  # Of a group. Each is a predicate, and is written once.


class LongFork(Workload):
    name = "long-fork"
    contended = False

    def write(self, session: Session, random: Random) -> None:
        group, key = divmod(self._next_number(), _KEYS)
        with self.history.record("write", (group, key)):
            session.update(f"INSERT DATA {{ :group{group} :fork{key} {group} }}")

    def read(self, session: Session, random: Random) -> None:
        newest = self._latest // _KEYS
        groups = range(max(0, newest - 1), newest + 2)
        self._read(session, f"VALUES ?s {{ {' '.join(f':group{g}' for g in groups)} }}", groups)

    def read_all(self, session: Session) -> None:
        self._read(session, "", range(self._latest // _KEYS + 3))

    def _read(self, session: Session, restriction: str, groups: range) -> None:
        keys = " UNION ".join(f"{{ ?s :fork{k} ?group BIND ({k} AS ?key) }}" for k in range(_KEYS))
        with self.history.record(READ) as read:
            rows = session.select(f"SELECT ?group ?key {{ {restriction} {keys} }}")
            read.result = {group: [] for group in groups}
            for row in rows:
                read.result.setdefault(int(row["group"]), []).append(int(row["key"]))

    def check(self) -> Iterator[Anomaly]:
        reads = self.history.reads()
        states: dict[int, dict[frozenset[int], Operation]] = defaultdict(dict)
        for read in reads:
            for group, keys in read.result.items():
                states[group][frozenset(keys)] = read
        for group, seen in states.items():
            for fewer, more in pairwise(sorted(seen, key=len)):
                if not fewer <= more:
                    sides = (f"{seen[keys]} saw {sorted(keys)}" for keys in (fewer, more))
                    yield Anomaly("forked", f"of group {group}, {' and '.join(sides)}")
        yield from check_visibility({w.argument: w for w in self.history.writes()}, reads)
