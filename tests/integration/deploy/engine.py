"""Stands in for a container engine, within the namespaces of tests.faults.isolation.

A container is a process with an address and a root folder of its own, under the image's user. That
root has this machine's /usr in place of the image's, and only its volumes can be written to.
"""

import os
import re
import subprocess
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.faults.isolation import system
from tests.faults.network import Network
from tests.integration.deploy.name_server import NameServer
from tests.integration.harness import ROOT, Process, binary, wait_until

_NAME_SERVER = "10.77.0.1"
_RESOLVER_FILES = {"resolv.conf": f"nameserver {_NAME_SERVER}\n", "nsswitch.conf": "hosts: dns\n"}


def image_instruction(word: str) -> str:
    """The argument of the Dockerfile's last instruction of this kind."""
    dockerfile = (ROOT / "deploy" / "Dockerfile").read_text()
    return str(re.findall(rf"^{word} (.*)", dockerfile, re.MULTILINE)[-1])


@dataclass(frozen=True)
class Mount:
    source: Path
    target: str
    read_only: bool = True


@dataclass(frozen=True)
class Container:
    ip: str
    enter: list[str]  # Goes before a command to run it there.
    process: Process

    def execute(self, command: Sequence[str]) -> int:
        return subprocess.run([*self.enter, *command], capture_output=True, timeout=60).returncode

    def run_to_end(self) -> None:
        self.process.start()
        wait_until(lambda: self.process.exit_status is not None, f"{self.process.name} to end")
        if self.process.terminate() != 0:
            raise ChildProcessError(f"{self.process.name} failed:\n{self.process.log_tail()}")


class Engine:
    """Thread-safe. This program resolves names as the containers do, and reaches all of them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.user = image_instruction("USER")
        self.containers: list[Container] = []
        self._lock = threading.Lock()
        self._network = Network(folder)
        system("ip", "address", "add", _NAME_SERVER, "dev", "lo")
        self.names = NameServer(_NAME_SERVER)
        self._image = [Mount(Path(path), path) for path in ("/usr", "/etc/ssl", "/dev", "/proc")]
        for name, text in _RESOLVER_FILES.items():
            (folder / name).write_text(text)
            system("mount", "--bind", folder / name, f"/etc/{name}")
            self._image.append(Mount(folder / name, f"/etc/{name}"))
        for program in binary(), ROOT / "deploy" / "make-secrets.sh":
            self._image.append(Mount(program, f"/opt/{program.name}"))
        chain = "chain routes { type filter hook forward priority 0; }"
        system("nft", "-f", "-", stdin=f"table ip containers {{\n{chain}\n}}")

    def volume(self, name: str) -> Path:
        """Created at its first use, and then not quite empty, as a new file system is not."""
        path = self.folder / "volumes" / name
        if not path.exists():
            (path / "lost+found").mkdir(0o700, parents=True)
            os.chown(path, *map(int, self.user.split(":")))
        return path

    def create(
        self,
        name: str,
        command: Sequence[str],
        environment: Mapping[str, str],
        mounts: Iterable[Mount],
    ) -> Container:
        """Its process is not started."""
        with self._lock:
            host = self._network.add_host()
        root = self.folder / "roots" / host.ip
        self._lay_out(root, [*self._image, *mounts])
        variables = [f"{key}={value}" for key, value in environment.items()]
        enter = [*host.enter, "chroot", f"--userspec={self.user}", str(root)]
        enter += ["env", "-i", "PATH=/opt:/usr/bin", *variables]
        container = Container(host.ip, enter, Process(name, [*enter, *command], self.folder))
        self.containers.append(container)
        return container

    def allow_only(self, routes: Iterable[tuple[str, str, int]]) -> None:
        """Any new connection but from these addresses to these, on these ports, meets silence."""
        rules = [f"ip saddr {a} ip daddr {b} tcp dport {port} accept" for a, b, port in routes]
        rules.append("tcp flags & (syn | ack) == syn drop")
        script = "".join(f"add rule ip containers routes {rule}\n" for rule in rules)
        system("nft", "-f", "-", stdin=f"flush chain ip containers routes\n{script}")

    def check(self) -> None:
        """Raises if a process has exited without being told to."""
        for container in self.containers:
            container.process.check()

    @staticmethod
    def _lay_out(root: Path, mounts: Iterable[Mount]) -> None:
        root.mkdir(parents=True)
        for name in "bin", "lib", "lib64":
            (root / name).symlink_to(f"usr/{name}")
        for mount in mounts:
            target = root / mount.target.lstrip("/")
            target.parent.mkdir(parents=True, exist_ok=True)
            if mount.source.is_dir():
                target.mkdir()
            else:
                target.touch()
            system("mount", "--bind", "-r" if mount.read_only else "-w", mount.source, target)
