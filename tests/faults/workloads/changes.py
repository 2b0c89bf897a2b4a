"""A change stream that resumes at any coordinator shows each commit once, and in order."""

import itertools
import threading
from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import Any

import grpc

from tests.faults.history import READ, Anomaly, NotDone, Outcome
from tests.faults.session import Session
from tests.faults.workloads.base import Workload
from tests.integration.harness.streams import call, open_channel

_PREDICATE = "urn:faults:happened"
_SERIAL_BITS = 12
# A call lasts for up to so many seconds, so that the stream also resumes while nothing is broken.
_LONGEST_CALL = 8
_PATIENCE = 30
_PASSING = ("UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED")


class Changes(Workload):
    name = "changes"
    contended = False

    def __init__(self) -> None:
        super().__init__()
        self._position = 0
        self._moved = threading.Condition()
        self._seen: list[tuple[int, int]] = []  # The position and the number of each event.
        self._stored: set[int] = set()
        self._errors: list[Anomaly] = []
        self._closed = threading.Event()

    def set_up(self, session: Session) -> None:
        self._position = _now(session)
        threading.Thread(target=self._consume, daemon=True).start()

    def write(self, session: Session, random: Random) -> None:
        number = self._next_number()
        with self.history.record("add", number):
            session.update(f"INSERT DATA {{ :event{number} :happened '{number}' }}")

    def read(self, session: Session, random: Random) -> None:
        """Waits for the stream to reach the present."""
        with self.history.record(READ):
            self._await(_now(session))

    def read_all(self, session: Session) -> None:
        with self.history.record(READ):
            self._stored = {
                int(row["n"]) for row in session.select("SELECT ?n { ?e :happened ?n }")
            }
            self._await(_now(session))
            self._closed.set()

    def _await(self, position: int) -> None:
        with self._moved:
            if not self._moved.wait_for(lambda: self._position >= position, _PATIENCE):
                raise NotDone(Outcome.REFUSED, f"the stream is behind {self._errors[-1:]}")

    def _consume(self) -> None:
        random = Random(0)
        while not self._closed.wait(0.05):
            resume: dict[str, Any] = {"from": self._position, "predicates": [_PREDICATE]}
            seconds = random.uniform(0.1, _LONGEST_CALL)
            with open_channel(random.choice(self.servers)) as channel:
                try:
                    for change in call(channel, "Hopgraph.Changes", seconds, **resume):
                        self._take(change)
                except grpc.RpcError as error:
                    if error.code().name not in _PASSING:
                        self._errors.append(Anomaly("cannot resume", str(error.details())))

    def _take(self, change: Any) -> None:
        with self._moved:
            if self._closed.is_set():
                return
            self._seen += [(change.position, int(edit.object.strip('"'))) for edit in change.edits]
            self._position = change.position
            self._moved.notify_all()

    def check(self) -> Iterator[Anomaly]:
        yield from dict.fromkeys(self._errors)
        writes = {write.argument: write for write in self.history.writes()}
        counts = Counter(number for _, number in self._seen)
        for number, write in writes.items():
            if counts[number] == 0 and (write.done or number in self._stored):
                yield Anomaly("gap", f"the stream lacks {write}")
            elif counts[number] > 1:
                yield Anomaly("repeat", f"the stream has {write} {counts[number]} times")
            elif counts[number] and write.outcome.had_no_effect:
                yield Anomaly("denied", f"the stream has {write}")
            elif counts[number] and write.done and number not in self._stored:
                yield Anomaly("lost", f"only the stream has {write}")
        latest_start = 0.0
        for (before, _), (position, number) in itertools.pairwise([(0, 0), *self._seen]):
            write = writes[number]
            if position <= before or (write.done and write.end < latest_start):
                yield Anomaly("out of order", f"{write} is at {position}, after {before}")
            latest_start = max(latest_start, write.start)


def _now(session: Session) -> int:
    transaction, _ = session.begin("{ now(func: uid(1)) { uid } }")
    return transaction >> _SERIAL_BITS << _SERIAL_BITS
