"""A cluster beside a three-member etcd, with each process on a host and a volume of its own."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from tests.faults.delay_line import DelayLine
from tests.faults.isolation import Unavailable
from tests.faults.network import Host, Network
from tests.faults.volume import Volume
from tests.integration.harness import Client, Deployment, Process, binary
from tests.integration.harness.deployment import etcd_command

NETWORK, DELAYS, VOLUMES, REPLICAS = "network", "delays", "volumes", "replicas"


class Machine(Process):
    """A process, where it runs, and what it keeps."""

    def __init__(self, name: str, host: Host, folder: Path) -> None:
        super().__init__(name, host.enter, folder)
        self.host = host
        self.address = host.new_address()  # For clients; HTTP on a coordinator.
        self.second_address = host.new_address()  # For etcd's peers; gRPC on a coordinator.
        self.data = folder / name / "data"
        self.volume: Volume | None = None

    def wipe(self) -> None:
        self.kill()
        shutil.rmtree(self.data)

    def __str__(self) -> str:
        return self.name


class Testbed(Deployment):
    """Of the `wanted` facilities, it does without those that it lists in `lacking`, with why."""

    def __init__(
        self,
        folder: Path,
        wanted: Sequence[str] = (),
        nodes: int = 4,
        replicas: int = 3,
        storage_options: Sequence[str] = (),
        memory: str = "256M",
        etcd_quota: int = 2 << 30,
    ) -> None:
        super().__init__(folder)
        self.replicas = replicas
        self.lacking = {} if replicas > 1 else {REPLICAS: "each tablet has only one copy"}
        self.network: Network | None = None
        self._cleanup = ExitStack()
        if NETWORK in wanted or DELAYS in wanted:
            self._add_network()
        self.etcd = self._add_machines("etcd", 3)
        self.storage = self._add_machines("storage", nodes)
        self.coordinators = self._add_machines("coordinator", 2)
        self.machines = [*self.etcd, *self.storage, *self.coordinators]
        self.processes = list(self.machines)
        if VOLUMES in wanted:
            try:
                self._add_volumes()
            except Unavailable as reason:
                self.lacking[VOLUMES] = str(reason)

        self.etcd_peers = {member.name: member.second_address for member in self.etcd}
        for each in self.etcd:
            each.command += etcd_command(each.name, each.data, each.address, self.etcd_peers)
            each.command += [f"--quota-backend-bytes={etcd_quota}"]
        self.etcd_addresses = ",".join(member.address for member in self.etcd)
        common = ["--etcd", self.etcd_addresses, "--memory", memory, "--insecure"]
        for each in self.storage:
            place = ["--data", str(each.data), "--listen", each.address]
            each.command += [binary(), "storage", *common, *place, *storage_options]
            each.command += ["--replicas", str(replicas)]
        for each in self.coordinators:
            addresses = ["--http", each.address, "--grpc", each.second_address]
            each.command += [binary(), "coordinator", *common, *addresses]
        self.http, self.grpc = self.coordinators[0].address, self.coordinators[0].second_address
        self.url, self.client = f"http://{self.http}", Client(self.http, timeout=10)

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.kill()
        self._cleanup.close()

    def servers(self) -> list[dict[str, Any]]:
        reply = self.client.request("GET", "/cluster")
        return list(reply.json()["servers"]) if reply.status == 200 else []

    def sequencer(self) -> Machine:
        """Waits for there to be one."""
        self.start()
        leading = {server["address"] for server in self.servers() if server["sequencer"]}
        return next((node for node in self.storage if node.address in leading), self.storage[0])

    def _ready(self) -> bool:
        for coordinator in self.coordinators:
            with closing(Client(coordinator.address, timeout=10)) as client:
                if client.request("GET", "/health").status != 200:
                    return False
        healthy = {server["address"] for server in self.servers() if server["healthy"]}
        return healthy >= {node.address for node in self.storage}

    def _add_machines(self, role: str, count: int) -> list[Machine]:
        hosts = [self.network.add_host() if self.network else Host() for _ in range(count)]
        return [Machine(f"{role}-{n}", host, self.folder) for n, host in enumerate(hosts)]

    def _add_network(self) -> None:
        try:
            self.network = self._cleanup.enter_context(closing(Network(self.folder)))
            DelayLine(0).close()
        except (Unavailable, OSError) as reason:
            self.lacking[DELAYS] = str(reason)
            if not self.network:
                self.lacking[NETWORK] = str(reason)

    def _add_volumes(self) -> None:
        for machines, megabytes in ((self.etcd, 2048), (self.storage, 384)):
            for machine in machines:
                volume = Volume(machine.data.parent, megabytes)
                machine.volume = self._cleanup.enter_context(closing(volume))
