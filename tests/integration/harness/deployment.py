"""The two ways to run hopgraph: in one process, and as a cluster beside etcd."""

import http.client
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from .client import Client
from .commands import Admin, binary, run_hopgraph
from .process import Process, free_address, wait_until


def etcd_command(name: str, data: Path, address: str, peers: Mapping[str, str]) -> list[str]:
    """Runs the member `name`. `peers` has every member's address for the others, by name."""
    return [
        "etcd",
        f"--name={name}",
        f"--data-dir={data}",
        f"--listen-client-urls=http://{address}",
        f"--advertise-client-urls=http://{address}",
        f"--listen-peer-urls=http://{peers[name]}",
        f"--initial-advertise-peer-urls=http://{peers[name]}",
        "--initial-cluster=" + ",".join(f"{each}=http://{peer}" for each, peer in peers.items()),
        "--snapshot-count=1000",
        "--pre-vote",
    ]


def lone_etcd(data: Path, address: str) -> list[str]:
    return [
        *etcd_command("default", data, address, {"default": free_address()}),
        f"--quota-backend-bytes={8 << 30}",
        # A lone member waits out an election before it serves.
        "--heartbeat-interval=20",
        "--election-timeout=100",
    ]


def _healthy(client: Client) -> bool:
    return client.request("GET", "/health").status == 200


class Deployment:
    """Processes that keep their data and logs in `folder` and their addresses across restarts.

    As a context manager it starts them, and kills them at the end. After killing any of
    `processes`, `start` brings back those that are down.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self.http = free_address()
        self.grpc = free_address()
        self.url = f"http://{self.http}"
        self.client = Client(self.http)
        self.processes: list[Process] = []

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.kill()

    def start(self) -> None:
        """Starts the processes that are down, and waits until requests are served."""
        for process in self.processes:
            process.start()
        wait_until(lambda: self._poll(self._ready), f"{self.url} to be ready")

    def kill(self) -> None:
        """kill -9 for every process."""
        self.client.close()
        for process in reversed(self.processes):
            process.kill()

    def check(self) -> None:
        """Raises if a process has exited without being told to."""
        for process in self.processes:
            process.check()

    def load(self, *arguments: str | Path) -> None:
        """Runs `hopgraph load` through the server."""
        run_hopgraph("load", "--server", self.grpc, *arguments)

    def _ready(self) -> bool:
        return _healthy(self.client)

    def _poll(self, ready: Callable[[], bool]) -> bool:
        self.check()
        try:
            return ready()
        except (OSError, http.client.HTTPException):
            return False

    def _add(self, name: str, *command: str | Path) -> Process:
        self.processes.append(Process(name, command, self.folder))
        return self.processes[-1]


class SingleProcess(Deployment):
    """`hopgraph serve` with the given further `options`."""

    def __init__(self, folder: Path, options: Sequence[str] = ()) -> None:
        super().__init__(folder)
        self.data = self.folder / "data"
        addresses = ["--http", self.http, "--grpc", self.grpc]
        self.server = self._add(
            "serve", binary(), "serve", "--data", self.data, *addresses, *options
        )


class Cluster(Deployment):
    """etcd, storage nodes and a coordinator. `options` go to the coordinator."""

    def __init__(
        self,
        folder: Path,
        options: Sequence[str] = (),
        nodes: int = 3,
        storage_options: Sequence[str] = (),
    ) -> None:
        super().__init__(folder)
        self.admin = Admin(self.grpc)
        self.etcd_address = free_address()
        self.etcd = self._add_etcd()
        etcd = ["--etcd", self.etcd_address]
        self.storage_addresses = [free_address() for _ in range(nodes)]
        self.storage = []
        for number, address in enumerate(self.storage_addresses):
            name = f"storage-{number}"
            place = ["--data", str(self.folder / name), "--listen", address]
            self.storage.append(
                self._add(name, binary(), "storage", *etcd, *place, *storage_options)
            )
        addresses = ["--http", self.http, "--grpc", self.grpc]
        self.server = self._add("coordinator", binary(), "coordinator", *etcd, *addresses, *options)

    def add_coordinator(self) -> str:
        """Starts one more coordinator, and returns its gRPC address once it is ready."""
        http, grpc = free_address(), free_address()
        options = ["--etcd", self.etcd_address, "--http", http, "--grpc", grpc]
        self._add(f"coordinator-{len(self.processes)}", binary(), "coordinator", *options).start()
        with closing(Client(http)) as client:
            wait_until(lambda: self._poll(lambda: _healthy(client)), f"{http} to be ready")
        return grpc

    def servers(self) -> list[dict[str, Any]]:
        """The storage nodes that have joined, as /cluster describes them."""
        return list(self.client.request("GET", "/cluster").checked().json()["servers"])

    def holders(self, predicate: str) -> list[list[int]]:
        """The nodes that hold each piece of a predicate."""
        (tablet,) = (
            each for each in self.admin.status()["tablets"] if each["predicate"] == predicate
        )
        return [piece["nodes"] for piece in tablet["pieces"]]

    def node_process(self, node: int) -> Process:
        (address,) = (
            each["address"] for each in self.admin.status()["nodes"] if each["id"] == node
        )
        return self.storage[self.storage_addresses.index(address)]

    def _ready(self) -> bool:
        if not super()._ready() or self.client.request("GET", "/cluster").status != 200:
            return False
        return len(self.servers()) >= len(self.storage)

    def _add_etcd(self) -> Process:
        return self._add("etcd", *lone_etcd(self.folder / "etcd", self.etcd_address))
