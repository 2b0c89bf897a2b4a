"""An operator who moves and splits tablets every few seconds, whatever else is going on."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from random import Random
from subprocess import TimeoutExpired
from typing import Any

from tests.faults.history import Anomaly, History, NotDone, Outcome
from tests.faults.testbed import Testbed
from tests.integration.harness import Admin

_PAUSE = 1.0
_PATIENCE = 10  # Seconds. A move goes on when its command is ended.


def _move(status: Any, tablet: Any, random: Random) -> list[object]:
    piece = random.choice(tablet["pieces"])
    free = [n["id"] for n in status["nodes"] if n["up"] and n["id"] not in piece["nodes"]]
    if not free:
        raise NotDone(Outcome.REFUSED, "no running node lacks the piece")
    return [
        "move",
        tablet["predicate"],
        "--at",
        piece["from"] or "0x1",
        "--to",
        random.choice(free),
    ]


def _split(status: Any, tablet: Any, random: Random) -> list[object]:
    return ["split", tablet["predicate"]]


# Each gives the arguments of a command.
CHANGES: dict[str, Callable[[Any, Any, Random], list[object]]] = {"move": _move, "split": _split}


class Reshaper:
    def __init__(self, bed: Testbed, changes: Sequence[str], seed: int) -> None:
        self.history = History()
        self._admins = [Admin(each.second_address, _PATIENCE) for each in bed.coordinators]
        self._changes = changes
        self._random = Random(f"{seed} reshaping")

    @contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            loop = pool.submit(self._repeat, stop)
            try:
                yield
            finally:
                stop.set()
        loop.result()

    def made(self) -> Counter[str]:
        made = Counter(dict.fromkeys(self._changes, 0))
        made.update(change.kind for change in self.history if change.done)
        return made

    def check_progress(self, seconds: float) -> Iterator[Anomaly]:
        for change, count in self.made().items():
            if count < max(1, seconds // 30):
                yield Anomaly("too little progress", f"{change} succeeded {count} times")

    def _repeat(self, stop: threading.Event) -> None:
        random = self._random
        for kind in cycle(self._changes):
            if stop.wait(random.uniform(0, 2 * _PAUSE)):
                return
            admin = random.choice(self._admins)
            with self.history.record(kind) as change:
                try:
                    status = admin.status()
                    change.argument = CHANGES[kind](
                        status, random.choice(status["tablets"]), random
                    )
                    admin.run(*change.argument)
                except ChildProcessError as error:
                    raise NotDone(Outcome.UNKNOWN, str(error).strip().splitlines()[-1]) from error
                except TimeoutExpired as error:
                    raise NotDone(Outcome.UNKNOWN, f"{kind} took too long") from error
