"""Appends to a list that spans blocks form one order, which follows real time.

An append is a SPARQL update that counts the list's edges, adds one, and stores the count as the new
item's position. A read gives the length and the last items.
"""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from random import Random

from tests.faults.history import READ, Anomaly, Operation
from tests.faults.session import Session
from tests.faults.workloads.base import Workload

_FILLERS = 20_000  # The items that the list starts with, which have no position.
_TAIL = 20
_LENGTH = f"{{ SELECT (COUNT(*) - {_FILLERS} AS ?length) {{ :list :item ?any }} }}"


class Append(Workload):
    name = "append"
    contended = True

    def __init__(self) -> None:
        super().__init__()
        self._length_seen = 0

    def set_up(self, session: Session) -> None:
        # Far apart, so that they pack badly.
        uids = Random(0).sample(range(1 << 40, 1 << 41), _FILLERS)
        fillers = ", ".join(f"<urn:hopgraph:node:{uid:#x}>" for uid in uids)
        session.update(f"INSERT DATA {{ :list :item {fillers} }}")

    def write(self, session: Session, random: Random) -> None:
        item = f"item{self._next_number()}"
        with self.history.record("append", item):
            session.update(
                f"INSERT {{ :list :item :{item} . :{item} :position ?length }} WHERE {_LENGTH}"
            )

    def read(self, session: Session, random: Random) -> None:
        self._read_from(session, max(0, self._length_seen - _TAIL))

    def read_all(self, session: Session) -> None:
        self._read_from(session, 0)

    def _read_from(self, session: Session, first: int) -> None:
        with self.history.record(READ, first) as read:
            rows = session.select(
                f"SELECT * {{ {_LENGTH} UNION"
                f" {{ ?item :position ?at . :list :item ?item FILTER (?at >= {first}) }} }}"
            )
            (length,) = (int(row["length"]) for row in rows if "length" in row)
            read.result = length, sorted((int(r["at"]), r["item"]) for r in rows if "item" in r)
            self._length_seen = length

    def check(self) -> Iterator[Anomaly]:
        reads = self.history.reads()
        _, final = reads[-1].result
        for expected, (position, item) in enumerate(final):
            if position != expected:
                yield Anomaly("forked", f"{item} has position {position} but is number {expected}")
                return
        positions = {item: position for position, item in final}
        # Each operation with the list's length just before and just after it took effect.
        lengths = [(read, read.result[0], read.result[0]) for read in reads]
        for read in reads:
            length, items = read.result
            if length > len(final) or items != final[read.argument : length]:
                yield Anomaly("torn", f"{read} saw {length} items, ending in {items[-_TAIL:]}")
        for append in self.history.writes():
            at = positions.pop(append.argument, None)
            if at is None and append.done:
                yield Anomaly("lost", str(append))
            elif at is not None and append.outcome.had_no_effect:
                yield Anomaly("denied", f"{append} is at {at}")
            elif at is not None:
                lengths.append((append, at, at + 1))
        yield from (Anomaly("phantom", f"nobody appended {item}") for item in positions)
        yield from _check_real_time(lengths)


def _check_real_time(lengths: list[tuple[Operation, int, int]]) -> Iterator[Anomaly]:
    ended = sorted((operation.end, after) for operation, _, after in lengths if operation.done)
    longest = [0, *accumulate((after for _, after in ended), max)]
    for operation, before, _ in lengths:
        least = longest[bisect_left(ended, (operation.start, 0))]
        if before < least:
            yield Anomaly("stale", f"{operation} found {before} items after {least} were known")
