"""The faults. Each is a context that describes itself on entry and is undone on exit.

The run then starts whatever is down. A process may end by itself only where a fault excuses it.
"""

import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import permutations, product
from random import Random

from tests.faults import etcd
from tests.faults.testbed import NETWORK, VOLUMES, Machine, Testbed
from tests.integration.harness import wait_until


@dataclass(frozen=True)
class Scene:
    bed: Testbed
    random: Random
    sequencer: Machine  # As of just before the fault.

    def node(self) -> Machine:
        return self.random.choice([self.sequencer, self.random.choice(self.bed.storage)])

    def victims(self) -> list[Machine]:
        bed, random = self.bed, self.random
        return random.choice(
            [
                [self.sequencer],
                [self.node()],
                [random.choice(bed.coordinators)],
                random.sample(bed.etcd, random.randint(1, 2)),
                random.sample(bed.storage, min(2, len(bed.storage))),
                random.sample(bed.machines, 3),
                bed.machines,
            ]
        )


def _names(machines: Iterable[Machine]) -> str:
    return ", ".join(map(str, machines))


def _excuse(node: Machine) -> None:
    """The node may have stopped with an error, but not have crashed."""
    if node.exit_status != 1:
        node.check()
    else:
        node.kill()


@contextmanager
def kill(scene: Scene) -> Iterator[str]:
    victims = scene.victims()
    for victim in victims:
        victim.kill()
    yield _names(victims)


@contextmanager
def pause(scene: Scene) -> Iterator[str]:
    victims = scene.victims()
    for victim in victims:
        victim.signal(signal.SIGSTOP)
    yield _names(victims)
    for victim in victims:
        victim.signal(signal.SIGCONT)


@contextmanager
def partition(scene: Scene) -> Iterator[str]:
    bed, random, node = scene.bed, scene.random, scene.node()
    assert bed.network

    def apart(*side: Machine) -> tuple[str, list[tuple[Machine, Machine]]]:
        pairs = permutations(bed.machines, 2)
        return f"{_names(side)} from the rest", [
            p for p in pairs if (p[0] in side) > (p[1] in side)
        ]

    description, routes = random.choice(
        [
            apart(node),
            # A deposed sequencer that clients still reach is what would serve stale reads.
            apart(scene.sequencer, random.choice(bed.coordinators)),
            apart(scene.sequencer, random.choice(bed.coordinators), random.choice(bed.etcd)),
            apart(*random.sample(bed.machines, len(bed.machines) // 2)),
            (f"{node} from etcd", list(product([node], bed.etcd))),
            (f"{node} from the coordinators", list(product([node], bed.coordinators))),
            (
                "a tenth of all routes",
                [p for p in permutations(bed.machines, 2) if random.random() < 0.1],
            ),
        ]
    )
    # With one direction open, requests arrive whose answers do not, or the reverse.
    back = [(b, a) for a, b in routes]
    way, routes = random.choice(
        [("both ways", routes + back)] * 2 + [("out", routes), ("in", back)]
    )
    with bed.network.cut((a.host, b.host) for a, b in routes):
        yield f"{description}, {way}"


@contextmanager
def full_disk(scene: Scene) -> Iterator[str]:
    node = scene.node()
    assert node.volume
    with node.volume.full():
        yield node.name
    time.sleep(1)  # It may be on its way out.
    _excuse(node)


@contextmanager
def power_cut(scene: Scene) -> Iterator[str]:
    bed = scene.bed
    victims = scene.random.choice([[scene.node()], bed.storage, bed.machines])
    for victim in victims:
        victim.signal(signal.SIGKILL)
    for victim in victims:
        victim.kill()
        if victim.volume:
            victim.volume.lose_unsynced_writes()
    yield _names(victims)


@contextmanager
def full_etcd(scene: Scene) -> Iterator[str]:
    etcd.fill(scene.bed)
    yield "its alarm is raised"
    etcd.delete_ballast(scene.bed)


def _rewind_etcd(bed: Testbed) -> None:
    """Restores a snapshot that lacks acknowledged commits, which must stop every node.

    Each member's former data is left in the folder `newer` beside it.
    """
    snapshot = etcd.save_snapshot(bed)
    time.sleep(2)
    for member in bed.etcd:
        member.kill()
        member.data.rename(member.data.with_name("newer"))
    etcd.restore_snapshot(bed, snapshot)
    for member in bed.etcd:
        member.start()
    wait_until(lambda: None not in [node.exit_status for node in bed.storage], "the nodes to stop")
    for node in bed.storage:
        _excuse(node)


@contextmanager
def rewound_etcd(scene: Scene) -> Iterator[str]:
    _rewind_etcd(scene.bed)
    yield "the nodes have stopped; etcd gets its newer data back"
    for member in scene.bed.etcd:
        member.wipe()
        member.data.with_name("newer").rename(member.data)


@dataclass(frozen=True)
class Fault:
    strike: Callable[[Scene], AbstractContextManager[str]]
    needs: str = ""  # A facility of the testbed.
    mixes: bool = False  # Whether it may overlap with another such fault.
    longest: float = 6  # Seconds. Twice the sequencer's lease, so that about half outlast it.


FAULTS = {
    "kill": Fault(kill, mixes=True),
    "pause": Fault(pause, mixes=True),
    "partition": Fault(partition, NETWORK, mixes=True, longest=9),
    "full-disk": Fault(full_disk, VOLUMES),
    "power-cut": Fault(power_cut, VOLUMES, longest=2),
    "full-etcd": Fault(full_etcd),
    "rewound-etcd": Fault(rewound_etcd, longest=1),
}
