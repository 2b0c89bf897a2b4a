"""As nodes are made, changed and deleted, indexes, reverse edges and counts match the data."""

from bisect import bisect_left
from collections.abc import Iterator
from math import inf
from random import Random
from typing import Any

from tests.faults.history import READ, Anomaly, Operation
from tests.faults.session import Session
from tests.faults.workloads.base import Workload, scattered

_POPULATION = 20
_COLOURS = ("red", "green", "blue")
_BOXES = ("0x200001", "0x200002", "0x200003")
_QUERY = (
    "{ nodes(func: has(colour)) { uid colour box { uid } boxes: count(box) }"
    " typed(func: type(Thing)) { uid }"
    " in_two(func: eq(count(box), 2)) { uid }"
    f" boxes(func: uid({', '.join(_BOXES)})) {{ uid ~box {{ uid }} size: count(~box) }}"
    + "".join(f' {colour}(func: eq(colour, "{colour}")) {{ uid }}' for colour in _COLOURS)
    + "}"
)


def _uids(rows: Any) -> list[str]:
    return sorted(row["uid"] for row in rows)


def _disagreements(data: Any) -> list[str]:
    """Where what storage derives differs from the nodes' own statements."""
    nodes = data["nodes"]
    boxes = {node["uid"]: _uids(node.get("box", [])) for node in nodes}
    views: dict[str, tuple[object, object]] = {
        "type": (_uids(data["typed"]), _uids(nodes)),
        "count index": (_uids(data["in_two"]), sorted(n for n in boxes if len(boxes[n]) == 2)),
        "counts": ([node.get("boxes") for node in nodes], [len(each) for each in boxes.values()]),
    }
    for colour in _COLOURS:
        views[colour] = _uids(data[colour]), _uids(n for n in nodes if n.get("colour") == colour)
    reverse = {row["uid"]: (_uids(row.get("~box", [])), row.get("size")) for row in data["boxes"]}
    for box in _BOXES:
        inside = sorted(node for node in boxes if box in boxes[node])
        views[f"reverse of {box}"] = reverse.get(box), (inside, len(inside))
    return [f"{name} is {got}, not {due}" for name, (got, due) in views.items() if got != due]


def _contents(node: str, random: Random) -> str:
    edges = "".join(
        f"<{node}> <box> <{b}> .\n" for b in random.sample(_BOXES, random.randint(1, 3))
    )
    colour = random.choice(_COLOURS)
    return f'set {{\n<{node}> <colour> "{colour}" .\n{edges}<{node}> <dgraph.type> "Thing" .\n}}'


class Delete(Workload):
    name = "delete"
    contended = True

    def __init__(self) -> None:
        super().__init__()
        self._alive: list[str] = []

    def set_up(self, session: Session) -> None:
        session.alter(
            "colour: string @index(exact) .\nbox: [uid] @reverse @count .\n"
            "type Thing {\ncolour\nbox\n}"
        )

    def write(self, session: Session, random: Random) -> None:
        """A uid is created once, and changed only while it exists, so a deletion is for good."""
        alive = self._alive
        if len(alive) < random.uniform(0, 2 * _POPULATION):
            node = scattered(self._next_number())
            kind, mutation = "create", f"{{ {_contents(node, random)} }}"
        elif random.random() < 0.5:
            node = random.choice(alive)
            kind, mutation = "delete", f"{{ delete {{ <{node}> * * . }} }}"
        else:
            node = random.choice(alive)
            query = f"query {{ v as var(func: uid({node})) @filter(has(colour)) }}"
            change = f"delete {{ <{node}> <box> * . }} {_contents(node, random)}"
            kind = "change"
            mutation = f"upsert {{ {query} mutation @if(eq(len(v), 1)) {{ {change} }} }}"
        with self.history.record(kind, node):
            session.mutate(mutation)

    def read(self, session: Session, random: Random) -> None:
        with self.history.record(READ) as read:
            data = session.query(_QUERY)
            self._alive = alive = _uids(data["nodes"])
            read.result = alive, _disagreements(data)

    def check(self) -> Iterator[Anomaly]:
        creations: dict[str, Operation] = {}
        deletable: dict[str, float] = {}
        deleted: dict[str, float] = {}
        for write in self.history.writes():
            node = write.argument
            if write.kind == "create" and not write.outcome.had_no_effect:
                creations[node] = write
            if write.kind == "delete" and not write.outcome.had_no_effect:
                deletable[node] = min(write.start, deletable.get(node, inf))
            if write.kind == "delete" and write.done:
                deleted[node] = min(write.end, deleted.get(node, inf))
        reads = sorted(self.history.reads(), key=lambda read: read.start)
        for read in reads:
            alive, disagreements = read.result
            yield from (Anomaly("torn", f"{read}: {each}") for each in disagreements)
            for node in alive:
                if node not in creations:
                    yield Anomaly("denied", f"{read} saw {node}, which was not created")
                elif deleted.get(node, inf) < read.start:
                    yield Anomaly("undeleted", f"{read} saw {node}")
        starts = [read.start for read in reads]
        for node, creation in creations.items():
            until = deletable.get(node, inf)
            for read in reads[bisect_left(starts, creation.end) : bisect_left(starts, until)]:
                if creation.done and read.end < until and node not in read.result[0]:
                    yield Anomaly("lost", f"{read} missed {creation}")
