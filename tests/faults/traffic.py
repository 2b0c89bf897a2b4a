"""The client threads that run the workloads."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from random import Random
from typing import Self

from tests.faults.history import READ, Anomaly, Outcome
from tests.faults.session import Session
from tests.faults.workloads import Workload
from tests.integration.harness import Client, wait_until
from tests.integration.harness.objects import ObjectsClient

# In seconds. The short one keeps the clients trying while a fault lasts.
SHORT_DEADLINE, LONG_DEADLINE = 2.0, 30.0
_WRITERS, _READERS = 4, 2  # Of each workload.

Connect = Callable[[str, float], Client]
ConnectObjects = Callable[[str, float], ObjectsClient]


class Traffic:
    """Runs from entry to exit, at no more than about `rate` operations a second in all.

    Each thread stays with one coordinator, so that both sides of a partition have clients.
    `coordinators` has the HTTP and the gRPC address of each.
    """

    def __init__(
        self,
        workloads: Sequence[Workload],
        coordinators: Sequence[tuple[str, str]],
        seed: int,
        rate: float,
        deadline: float = LONG_DEADLINE,
        connect: Connect = Client,
        connect_objects: ConnectObjects = ObjectsClient,
    ) -> None:
        self._connect_objects = connect_objects
        self._workloads, self._coordinators = workloads, coordinators
        self._seed, self._deadline, self._connect = seed, deadline, connect
        threads = len(workloads) * (_WRITERS + _READERS)
        self._interval = threads / rate
        self._pool = ThreadPoolExecutor(threads)
        self._loops: list[Future[None]] = []
        self._stop = threading.Event()

    def __enter__(self) -> Self:
        with closing(self._session(0, LONG_DEADLINE, Client)) as session:
            for workload in self._workloads:
                workload.servers = [address for _, address in self._coordinators]
                workload.set_up(session)
        for workload in self._workloads:
            for step in [workload.write] * _WRITERS + [workload.read] * _READERS:
                self._loops.append(self._pool.submit(self._repeat, step, len(self._loops)))
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._pool.shutdown()
        self._check_threads()

    def idle_since(self, moment: float) -> list[str]:
        """The workloads that lack a finished write or read which began after `moment`."""
        self._check_threads()
        return [each.name for each in self._workloads if not _has_worked_since(each, moment)]

    def read_all(self) -> None:
        """Makes each workload's final read, once the threads have stopped."""
        with closing(self._session(0, LONG_DEADLINE, Client)) as session:
            for workload in self._workloads:

                def answered(workload: Workload = workload) -> bool:
                    workload.read_all(session)
                    return workload.history[-1].done

                wait_until(answered, f"the final read of {workload.name}")

    def _check_threads(self) -> None:
        for loop in self._loops:
            if loop.done():
                loop.result()

    def _session(self, number: int, deadline: float, connect: Connect) -> Session:
        count = len(self._coordinators)
        home, other = (self._coordinators[(number + step) % count] for step in (0, 1))
        return Session(
            connect(home[0], deadline + 1),
            connect(other[0], deadline + 1),
            deadline,
            patient=connect(home[0], LONG_DEADLINE),
            objects=[self._connect_objects(grpc, deadline) for _, grpc in (home, other)],
        )

    def _repeat(self, step: Callable[[Session, Random], None], number: int) -> None:
        random = Random(f"{self._seed} client {number}")
        with closing(self._session(number, self._deadline, self._connect)) as session:
            while not self._stop.wait(random.expovariate(1 / self._interval)):
                step(session, random)


def _has_worked_since(workload: Workload, moment: float) -> bool:
    kinds: set[bool] = set()
    for operation in reversed(workload.history):
        if operation.start < moment or len(kinds) == 2:
            break
        if operation.done:
            kinds.add(operation.kind == READ)
    return len(kinds) == 2


def check_progress(workload: Workload, seconds: float) -> Iterator[Anomaly]:
    """A history with next to nothing in it passes every checker, so it must not count."""
    least = max(10, int(seconds / 2))
    writes = sum(write.done for write in workload.history.writes())
    reads = len(workload.history.reads())
    if min(writes * (1 + 4 * workload.pause), reads) < least:
        yield Anomaly("too little progress", f"{writes} writes and {reads} reads")


def check_undisturbed(workload: Workload) -> Iterator[Anomaly]:
    """For a run in which nothing broke: only a workload's own conflicts may fail an operation."""
    for operation in workload.history:
        if not operation.done and not (
            workload.contended and operation.outcome is Outcome.CONFLICT
        ):
            yield Anomaly("disturbed", str(operation))
