"""What a workload provides."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from random import Random
from typing import ClassVar

from tests.faults.history import Anomaly, History
from tests.faults.session import Session


class Workload(ABC):
    """Several threads call `write` and `read`. Each call records one operation in `history`."""

    name: ClassVar[str]
    contended: ClassVar[bool]  # Whether its writes may conflict with each other.
    pause: float = 0  # The seconds that it leaves between writes.
    servers: Sequence[str] = ()  # The coordinators' gRPC addresses, from before `set_up`.

    def __init__(self) -> None:
        self.history = History()
        self._numbers = itertools.count(1)
        self._latest = 0

    def _next_number(self) -> int:
        self._latest = number = next(self._numbers)
        return number

    def set_up(self, session: Session) -> None:  # noqa: B027
        """Writes the schema and the first data."""

    @abstractmethod
    def write(self, session: Session, random: Random) -> None: ...

    @abstractmethod
    def read(self, session: Session, random: Random) -> None: ...

    def read_all(self, session: Session) -> None:
        """The final read. A workload whose reads see only a part overrides this."""
        self.read(session, Random(0))

    @abstractmethod
    def check(self) -> Iterator[Anomaly]:
        """Called once the final read has been answered."""


def scattered(number: int) -> str:
    """A uid for each number below 2^20, out of order, so that all pieces of a split get writes."""
    return hex(1 + number * 648_055 % (1 << 20))
