"""What the clients asked for, when, and what they were told."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

READ = "read"
# Times are monotonic, but can be read against the servers' logs.
_EPOCH = time.time() - time.monotonic()


def now() -> float:
    return _EPOCH + time.monotonic()


def clock(moment: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(moment)) + f".{int(moment % 1 * 1000):03}"


class Outcome(StrEnum):
    DONE = "done"
    CONFLICT = "conflict"
    REFUSED = "refused"
    UNKNOWN = "unknown"  # It may take effect at any time after its start.

    @property
    def had_no_effect(self) -> bool:
        return self in (Outcome.CONFLICT, Outcome.REFUSED)


class NotDone(Exception):
    def __init__(self, outcome: Outcome, message: str) -> None:
        super().__init__(message)
        self.outcome = outcome


@dataclass
class Operation:
    kind: str
    argument: Any
    start: float
    end: float = math.inf
    outcome: Outcome = Outcome.UNKNOWN
    result: Any = None
    error: str = ""

    @property
    def done(self) -> bool:
        return self.outcome is Outcome.DONE

    def __str__(self) -> str:
        argument = "" if self.argument is None else f" {self.argument}"
        return f"{self.kind}{argument} at {clock(self.start)} ({self.error or self.outcome})"


class Anomaly(NamedTuple):
    kind: str
    evidence: str


class History(list[Operation]):
    """Operations in about the order of their starts. Any thread may record."""

    @contextmanager
    def record(self, kind: str, argument: Any = None) -> Iterator[Operation]:
        """Times the block, which sets the result. NotDone ends the block and is the outcome."""
        operation = Operation(kind, argument, now())
        self.append(operation)
        try:
            yield operation
            outcome = Outcome.DONE
        except NotDone as error:
            outcome, operation.error = error.outcome, str(error)
        operation.end, operation.outcome = now(), outcome

    def reads(self) -> list[Operation]:
        """Those that were answered. After a run, the last is the final read of everything."""
        return [each for each in self if each.kind == READ and each.done]

    def writes(self) -> list[Operation]:
        """Whatever their outcome."""
        return [each for each in self if each.kind != READ]
