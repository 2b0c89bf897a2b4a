"""Clients that race to create a key's node, in each of DQL's three ways, make exactly one."""

import time
from collections.abc import Iterator
from random import Random

from tests.faults.history import READ, Anomaly
from tests.faults.session import Session
from tests.faults.workloads.base import Workload
from tests.faults.workloads.visibility import check_visibility

_TRIES_PER_KEY = 4
_PREDICATES = ("upsert_key", "unique_key")


def _predicate(key: int) -> str:
    return _PREDICATES[key % 3 == 0]


class Upsert(Workload):
    name = "upsert"
    contended = True

    def set_up(self, session: Session) -> None:
        session.alter(
            "upsert_key: int @index(int) @upsert .\n"
            "unique_key: int @index(int) @unique .\n"
            "creator: int ."
        )

    def write(self, session: Session, random: Random) -> None:
        """The result is whether this attempt made the node."""
        attempt = self._next_number()
        key = attempt // _TRIES_PER_KEY
        find = f"q(func: eq({_predicate(key)}, {key}))"
        create = f'{{ set {{ _:n <{_predicate(key)}> "{key}" .\n_:n <creator> "{attempt}" . }} }}'
        with self.history.record("upsert", (key, attempt)) as upsert:
            if _predicate(key) == "unique_key":
                upsert.result = bool(session.mutate(create)["uids"])
            elif random.random() < 0.5:
                query = f"query {{ {find} {{ v as uid }} }}"
                reply = session.mutate(f"upsert {{ {query} mutation @if(eq(len(v), 0)) {create} }}")
                upsert.result = bool(reply.get("uids"))
            else:
                transaction, data = session.begin(f"{{ {find} {{ uid }} }}")
                upsert.result = not data["q"]
                if upsert.result:
                    session.stage(transaction, create)
                    time.sleep(random.uniform(0, 0.1))  # Lets the rivals start.
                    session.commit(transaction)

    def read(self, session: Session, random: Random) -> None:
        newest = self._latest // _TRIES_PER_KEY
        self._read(session, max(0, newest - 5), newest)

    def read_all(self, session: Session) -> None:
        self._read(session, 0, self._latest // _TRIES_PER_KEY + 5)

    def _read(self, session: Session, first: int, last: int) -> None:
        blocks = (
            f"{name}(func: between({name}, {first}, {last})) {{ key: {name} creator }}"
            for name in _PREDICATES
        )
        with self.history.record(READ, (first, last)) as read:
            data = session.query(f"{{ {' '.join(blocks)} }}")
            read.result = {key: [] for key in range(first, last + 1)}
            for row in (row for name in _PREDICATES for row in data[name]):
                read.result.setdefault(row.get("key"), []).append(row.get("creator"))

    def check(self) -> Iterator[Anomaly]:
        reads = self.history.reads()
        for read in reads:
            for key, creators in read.result.items():
                if len(creators) > 1:
                    yield Anomaly("duplicate", f"{read} saw key {key} from {creators}")
        attempts = self.history.writes()
        creations = {each.argument: each for each in attempts if each.result is not False}
        yield from check_visibility(creations, reads)
