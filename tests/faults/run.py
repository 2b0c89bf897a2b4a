"""One run: faults in a seeded order under the workloads' traffic, and then the checks."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from random import Random
from typing import Any

from tests.faults import replicas
from tests.faults.faults import FAULTS, Scene
from tests.faults.history import Anomaly, History, clock, now
from tests.faults.reshaping import Reshaper
from tests.faults.testbed import Testbed
from tests.faults.traffic import (
    LONG_DEADLINE,
    SHORT_DEADLINE,
    Traffic,
    check_progress,
    check_undisturbed,
)
from tests.faults.workloads import Workload
from tests.integration.harness import wait_until


def say(text: str) -> None:
    print(f"{clock(now())} {text}", flush=True)


class Run:
    def __init__(
        self,
        bed: Testbed,
        workloads: Sequence[Workload],
        faults: Sequence[str],
        changes: Sequence[str],
        seed: int,
    ) -> None:
        self.workloads = workloads
        self.struck = Counter(dict.fromkeys(faults, 0))
        self.reshaper = Reshaper(bed, changes, seed)
        self.seconds = 0.0
        self.verified: Any = None
        self._bed, self._faults, self._seed = bed, faults, seed

    def perform(self, seconds: float, rate: float) -> None:
        """Goes on for `seconds`, and until each fault has struck.

        Raises if a process dies unasked, or if the cluster does not recover from a fault.
        """
        coordinators = [(each.address, each.second_address) for each in self._bed.coordinators]
        deadline = SHORT_DEADLINE if self._faults else LONG_DEADLINE
        with (
            Traffic(self.workloads, coordinators, self._seed, rate, deadline) as traffic,
            self.reshaper.running(),
        ):
            started = now()
            self._recover(traffic)
            for number, names in enumerate(self._schedule()):
                if self.seconds > seconds and all(self.struck.values()):
                    break
                random = Random(f"{self._seed} fault {number}")
                self._strike(names, random)
                self._recover(traffic)
                time.sleep(random.uniform(1, 3))
                self.seconds = now() - started
        self.verified = replicas.verify(self._bed)
        traffic.read_all()
        self._bed.check()

    def histories(self) -> dict[str, History]:
        return {each.name: each.history for each in self.workloads} | {
            "cluster": self.reshaper.history
        }

    def check(self) -> Iterator[tuple[str, Anomaly]]:
        """Each anomaly with the name of its workload, or with `cluster`."""
        for workload in self.workloads:
            anomalies = [*workload.check(), *check_progress(workload, self.seconds)]
            if not self._faults:
                anomalies += check_undisturbed(workload)
            yield from ((workload.name, anomaly) for anomaly in anomalies)
        copies = replicas.check_copies(self.verified, self._bed.replicas)
        for anomaly in (*copies, *self.reshaper.check_progress(self.seconds)):
            yield "cluster", anomaly

    def _schedule(self) -> Iterator[list[str]]:
        """The faults that strike together: each in turn, and then two that mix."""
        random = Random(self._seed)
        mixing = [name for name in self._faults if FAULTS[name].mixes]
        while True:
            turns = [[name] for name in self._faults] or [[]]
            if len(mixing) > 1:
                turns.append(random.sample(mixing, 2))
            random.shuffle(turns)
            yield from turns

    def _strike(self, names: Sequence[str], random: Random) -> None:
        scene = Scene(self._bed, random, self._bed.sequencer())
        seconds = random.uniform(0.2, min((FAULTS[name].longest for name in names), default=1))
        with ExitStack() as faults:
            for name in names:
                description = faults.enter_context(FAULTS[name].strike(scene))
                self.struck[name] += 1
                say(f"{name} for {seconds:.1f} s: {description} (sequencer {scene.sequencer})")
            time.sleep(seconds)

    def _recover(self, traffic: Traffic) -> None:
        healed = now()
        self._bed.start()
        try:
            wait_until(lambda: not traffic.idle_since(healed), "the workloads")
        except TimeoutError as error:
            self._bed.check()
            raise TimeoutError(f"{error} {traffic.idle_since(healed)} to go on") from None
        if self._faults:
            say(f"  all workloads go on after {now() - healed:.1f} s")
