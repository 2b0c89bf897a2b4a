"""Single values are linearizable under DQL's reads, writes and compare-and-set upserts."""

from collections import defaultdict
from collections.abc import Iterator
from math import inf
from random import Random
from typing import Any

from tests.faults.history import READ, Anomaly, Operation, clock
from tests.faults.session import Session
from tests.faults.workloads.base import Workload, scattered
from tests.faults.workloads.linearizability import EMPTY, Step, is_linearizable

_WRITES_PER_REGISTER = 40  # Bounds the search.


def _values(rows: Any) -> dict[str, int]:
    return {row["uid"]: row.get("register", EMPTY) for row in rows}


def _step(write: Operation) -> Step:
    _, expected, value = write.argument
    if not write.done:
        return Step(write.start, inf, expected, value)
    return Step(write.start, write.end, write.result, value if write.result == expected else None)


class Register(Workload):
    name = "register"
    contended = True

    def __init__(self) -> None:
        super().__init__()
        self._seen: dict[str, int] = {}

    def set_up(self, session: Session) -> None:
        session.alter("register: int .")

    def write(self, session: Session, random: Random) -> None:
        """The result of a compare-and-set is the value that it found."""
        value = self._next_number()
        node = scattered(self._register_of(value))
        expected = self._seen.get(node) if random.random() < 0.6 else None
        mutation = f'{{ set {{ <{node}> <register> "{value}" . }} }}'
        if expected:
            mutation = (
                f"upsert {{ query {{ q(func: uid({node})) {{ uid register }}"
                f" v as var(func: uid({node})) @filter(eq(register, {expected})) }}"
                f" mutation @if(eq(len(v), 1)) {mutation} }}"
            )
        kind = "compare-and-set" if expected else "write"
        with self.history.record(kind, (node, expected or None, value)) as write:
            reply = session.mutate(mutation)
            if expected:
                write.result = _values(reply["queries"]["q"]).get(node, EMPTY)

    def read(self, session: Session, random: Random) -> None:
        self._read(session, range(self._register_of(self._latest) + 1)[-1:])

    def read_all(self, session: Session) -> None:
        self._read(session, range(self._register_of(self._latest) + 2))

    @staticmethod
    def _register_of(value: int) -> int:
        return value // _WRITES_PER_REGISTER

    def _read(self, session: Session, registers: range) -> None:
        nodes = [scattered(register) for register in registers]
        with self.history.record(READ) as read:
            data = session.query(f"{{ q(func: uid({', '.join(nodes)})) {{ uid register }} }}")
            self._seen = read.result = dict.fromkeys(nodes, EMPTY) | _values(data["q"])

    def check(self) -> Iterator[Anomaly]:
        steps: dict[str, list[Step]] = defaultdict(list)
        for read in self.history.reads():
            for node, value in read.result.items():
                steps[node].append(Step(read.start, read.end, value, None))
        for write in self.history.writes():
            if not write.outcome.had_no_effect:
                steps[write.argument[0]].append(_step(write))
        for node, history in steps.items():
            if not is_linearizable(history):
                since = clock(min(step.start for step in history))
                yield Anomaly("not linearizable", f"register {node}, in use from {since}")
