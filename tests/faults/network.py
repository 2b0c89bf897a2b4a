"""Hosts in network namespaces, joined by a router that can drop or delay their packets."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.faults.delay_line import DelayLine
from tests.faults.isolation import require_isolation, system
from tests.integration.harness import free_address


@dataclass(frozen=True)
class Host:
    ip: str = "127.0.0.1"
    enter: tuple[str, ...] = ()  # Goes before a command to run it there.
    link: str = ""  # The router's end of its cable.

    def new_address(self) -> str:
        return free_address().replace("127.0.0.1", self.ip)


class Network:
    """The router is this program's own namespace, so the program itself reaches every host."""

    def __init__(self, folder: Path) -> None:
        require_isolation()
        self._folder = folder
        self._hosts = 0
        Path("/proc/sys/net/ipv4/ip_forward").write_text("1")
        for links in ("all", "default"):  # A delayed packet comes in by another link.
            Path(f"/proc/sys/net/ipv4/conf/{links}/rp_filter").write_text("0")
        chain = "chain cuts { type filter hook forward priority 0; }"
        system("nft", "-f", "-", stdin=f"table ip faults {{\n{chain}\n}}")
        self.add_host()  # Fails here, rather than later, on a kernel without veth.

    def add_host(self) -> Host:
        self._hosts += 1
        link, subnet = f"host{self._hosts}", f"10.77.{self._hosts}"
        namespace = self._folder / f"{link}.net"
        namespace.touch()
        system("unshare", f"--net={namespace}", "true")
        host = Host(f"{subnet}.2", ("nsenter", f"--net={namespace}"), link)
        outside = [
            f"link add name {link} type veth peer name eth0 netns {namespace}",
            f"address add {subnet}.1/24 dev {link}",
            f"link set {link} up",
        ]
        inside = [
            f"address add {host.ip}/24 dev eth0",
            "link set lo up",
            "link set eth0 up",
            f"route add default via {subnet}.1",
        ]
        system("ip", "-batch", "-", stdin="\n".join(outside))
        system(*host.enter, "ip", "-batch", "-", stdin="\n".join(inside))
        return host

    def close(self) -> None:
        for namespace in self._folder.glob("host*.net"):
            system("umount", namespace)
            namespace.unlink()

    @contextmanager
    def cut(self, routes: Iterable[tuple[Host, Host]]) -> Iterator[None]:
        """Drops the packets from the first of each pair to the second."""
        rule = "add rule ip faults cuts ip saddr {} ip daddr {} drop\n"
        system("nft", "-f", "-", stdin="".join(rule.format(a.ip, b.ip) for a, b in routes))
        try:
            yield
        finally:
            system("nft", "flush chain ip faults cuts")

    @contextmanager
    def delay(self, host: Host, seconds: float) -> Iterator[None]:
        """Holds back all that `host` sends. Raises OSError if there is no TUN device."""
        rule = ("from", host.ip, "iif", host.link, "lookup", "100")
        with closing(DelayLine(seconds)) as line:
            system("ip", "route", "add", "default", "dev", line.name, "table", "100")
            system("ip", "rule", "add", *rule)
            try:
                yield
            finally:
                system("ip", "rule", "delete", *rule)
