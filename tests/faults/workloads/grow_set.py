"""Elements added with SPARQL, each with a new IRI and in two tablets, stay and are whole."""

from collections import Counter
from collections.abc import Iterable, Iterator
from random import Random

from tests.faults.history import READ, Anomaly
from tests.faults.session import Session
from tests.faults.workloads.base import Workload
from tests.faults.workloads.visibility import check_visibility

_GROUP_SIZE = 50
# Every so often an addition is padded, with bytes that do not compress, past a record of the log.
_PAD_EVERY, _PAD_BYTES = 200, 70_000
_LEFT, _RIGHT = "left", "right"


class GrowSet(Workload):
    name = "set"
    contended = False

    def __init__(self) -> None:
        super().__init__()
        self._torn: list[Anomaly] = []

    def write(self, session: Session, random: Random) -> None:
        element = self._next_number()
        group = element // _GROUP_SIZE
        statements = [f":element{element} :{half} {group} ." for half in (_LEFT, _RIGHT)]
        if element % _PAD_EVERY == 0:
            statements.insert(1, f':element{element} :pad "{random.randbytes(_PAD_BYTES).hex()}" .')
        with self.history.record("add", (group, element)):
            session.update("INSERT DATA {\n" + "\n".join(statements) + "\n}")

    def read(self, session: Session, random: Random) -> None:
        newest = self._latest // _GROUP_SIZE
        group = newest if random.random() < 0.8 else random.randint(0, newest)
        self._read(session, f"VALUES ?group {{ {group} }}", [group])

    def read_all(self, session: Session) -> None:
        self._read(session, "", range(self._latest // _GROUP_SIZE + 2))

    def _read(self, session: Session, restriction: str, groups: Iterable[int]) -> None:
        with self.history.record(READ) as read:
            rows = session.select(
                f"SELECT * {{ {restriction} {{ ?e :{_LEFT} ?group }}"
                f" UNION {{ ?e :{_RIGHT} ?group }} }}"
            )
            halves = Counter((int(r["group"]), int(r["e"].removeprefix("element"))) for r in rows)
            read.result = {group: [] for group in groups}
            for (group, element), count in halves.items():
                read.result.setdefault(group, []).append(element)
                if count != 2:
                    self._torn.append(Anomaly("torn", f"{read} saw {element} in {count} rows"))

    def check(self) -> Iterator[Anomaly]:
        yield from self._torn
        additions = {write.argument: write for write in self.history.writes()}
        yield from check_visibility(additions, self.history.reads())
