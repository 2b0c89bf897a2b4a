"""Objects and associations are linearizable through every coordinator's cache."""

from collections.abc import Iterator
from random import Random
from typing import Any

from tests.faults.history import READ, Anomaly
from tests.faults.session import Session
from tests.faults.workloads.base import scattered
from tests.faults.workloads.linearizability import EMPTY
from tests.faults.workloads.register import Register
from tests.integration.harness import objects

_FIELD, _LIST = "cached.value", "cached.edge"
_TARGET = 1


def _versions(results: Any) -> set[int]:
    """What the field, the list, the one association and the count say. They should agree."""
    found, newest, chosen, counted = results
    value = dict(objects.values_of(found.object.fields)).get(_FIELD, EMPTY)
    times = {each.associations[0].time if each.associations else EMPTY for each in (newest, chosen)}
    return {value, *times, value if counted.count == (value != EMPTY) else -1}


class Objects(Register):
    """A register is a field and the time of an association, which each write sets together."""

    name = "objects"

    def set_up(self, session: Session) -> None:
        session.alter(f"{_FIELD}: int .\n{_LIST}: [uid] @index(time) .")

    def write(self, session: Session, random: Random) -> None:
        """Then reads at the other coordinator, which has only the log to learn of it from."""
        value = self._next_number()
        register = self._register_of(value)
        node = scattered(register)
        with self.history.record("write", (node, None, value)):
            if self._seen.get(node) and random.random() < 0.7:
                session.write_objects(
                    objects.update(int(node, 16), **{_FIELD: value}),
                    objects.add(int(node, 16), _LIST, _TARGET, value),
                )
            else:
                session.mutate(
                    f'{{ set {{ <{node}> <{_FIELD}> "{value}" .\n'
                    f"<{node}> <{_LIST}> <{_TARGET:#x}> (time={value}) . }} }}"
                )
        self._read(session.elsewhere(), range(register, register + 1))

    def read(self, session: Session, random: Random) -> None:
        """The earlier registers no longer change, so the cache should have them."""
        self._read(session, range(self._register_of(self._latest) + 1)[-3:])

    def _read(self, session: Session, registers: range) -> None:
        nodes = [scattered(register) for register in registers]
        reads = []
        for uid in (int(node, 16) for node in nodes):
            reads += [objects.get(uid), objects.newest(uid, _LIST)]
            reads += [objects.among(uid, _LIST, [_TARGET]), objects.count(uid, _LIST)]
        with self.history.record(READ) as read:
            results = session.read_objects(*reads)
            versions = {node: _versions(results[4 * n : 4 * n + 4]) for n, node in enumerate(nodes)}
            read.argument = [node for node in nodes if len(versions[node]) > 1]
            self._seen = read.result = {node: max(versions[node]) for node in nodes}

    def check(self) -> Iterator[Anomaly]:
        yield from (Anomaly("torn", str(read)) for read in self.history.reads() if read.argument)
        yield from super().check()
