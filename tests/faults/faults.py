"""The faults. Each is a context that describes itself on entry and is undone on exit.

The run then starts whatever is down. A process may end by itself only where a fault excuses it.
"""

import shutil
import signal
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import permutations, product
from random import Random

from tests.faults import etcd
from tests.faults.replicas import wait_until_whole
from tests.faults.testbed import DELAYS, NETWORK, REPLICAS, VOLUMES, Machine, Testbed
from tests.integration.harness import Admin, run_hopgraph, wait_until

# The nodes' `--drop-after`, in seconds. Only `absence` and `estrangement` are meant to outlast it.
DROP_AFTER = 12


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
def wipe(scene: Scene) -> Iterator[str]:
    wait_until_whole(scene.bed)
    node = scene.node()
    node.wipe()
    yield node.name


@contextmanager
def absence(scene: Scene) -> Iterator[str]:
    wait_until_whole(scene.bed)
    node = scene.node()
    node.signal(scene.random.choice([signal.SIGKILL, signal.SIGSTOP]))
    time.sleep(DROP_AFTER + 3)
    yield f"{node} has been away for long enough to be dropped"
    node.signal(signal.SIGCONT)
    if node.exit_status is not None:
        node.kill()


@contextmanager
def estrangement(scene: Scene) -> Iterator[str]:
    """The sequencer cannot reach the other nodes, which still follow the log and must be kept."""
    bed = scene.bed
    assert bed.network
    wait_until_whole(bed)
    sequencer = bed.sequencer()
    nodes = {node["id"] for node in bed.servers()}
    with bed.network.cut((sequencer.host, n.host) for n in bed.storage if n is not sequencer):
        time.sleep(DROP_AFTER + 3)
        yield f"{sequencer} has not reached the other nodes for long enough to drop them"
    wait_until(bed.servers, "the list of nodes")
    if dropped := nodes - {node["id"] for node in bed.servers()}:
        raise AssertionError(f"the sequencer has dropped the sound nodes {dropped}")


@contextmanager
def slowness(scene: Scene) -> Iterator[str]:
    """The sequencer stays up, so it loses its role only by handing it over."""
    assert scene.bed.network
    node = scene.node()
    with scene.bed.network.delay(node.host, 0.1):
        time.sleep(3)
        yield f"all that {node} sends is 100 ms late"


@contextmanager
def corruption(scene: Scene) -> Iterator[str]:
    wait_until_whole(scene.bed)
    node = scene.node()
    # RocksDB turns its log into a table when it starts.
    node.kill()
    scene.bed.start()
    node.kill()
    table = max(node.data.rglob("*.sst"), key=lambda file: file.stat().st_size)
    content = bytearray(table.read_bytes())
    place = scene.random.randrange(len(content) // 2)
    content[place] ^= 0xFF
    table.write_bytes(content)
    node.start()
    yield f"byte {place} of {table.name} on {node}"
    Admin(scene.bed.grpc).verify()  # Finds the damage if no read has.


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


@contextmanager
def restored_etcd(scene: Scene) -> Iterator[str]:
    bed = scene.bed
    wait_until_whole(bed)
    _rewind_etcd(bed)
    yield "the nodes have stopped; `cluster recover` follows"
    for member in bed.etcd:
        shutil.rmtree(member.data.with_name("newer"))
    for node in scene.random.sample(bed.storage, len(bed.storage)):
        run_hopgraph("cluster", "recover", "--etcd", bed.etcd_addresses, "--data", node.data)
    for coordinator in bed.coordinators:
        coordinator.kill()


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
    "wipe": Fault(wipe, REPLICAS, longest=2),
    "absence": Fault(absence, REPLICAS, longest=2),
    "estrangement": Fault(estrangement, NETWORK, longest=1),
    "slowness": Fault(slowness, DELAYS),
    "corruption": Fault(corruption, REPLICAS),
    "full-etcd": Fault(full_etcd),
    "rewound-etcd": Fault(rewound_etcd, longest=1),
    "restored-etcd": Fault(restored_etcd, longest=1),
}
