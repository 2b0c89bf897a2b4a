"""A DNS server that knows only the addresses that it is told."""

import socket
import struct
import threading
from collections import Counter

from tests.integration.harness import wait_until

_HEADER_BYTES = 12
_TYPE_A = 1
_NO_SUCH_NAME = 3


class NameServer:
    """Serves until the program ends."""

    def __init__(self, ip: str) -> None:
        self.addresses: dict[str, list[str]] = {}
        self._lookups: Counter[tuple[str, str]] = Counter()
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind((ip, 53))
        threading.Thread(target=self._serve, daemon=True).start()

    def await_lookups(self, asker: str, name: str, least: int) -> None:
        wait_until(lambda: self._lookups[asker, name] >= least, f"{least} lookups of {name}")

    def _serve(self) -> None:
        while True:
            query, asker = self._socket.recvfrom(4096)
            self._socket.sendto(self._answer(query, asker[0]), asker)

    def _answer(self, query: bytes, asker: str) -> bytes:
        labels, at = [], _HEADER_BYTES
        while length := query[at]:
            labels.append(query[at + 1 : at + 1 + length].decode())
            at += 1 + length
        name = ".".join(labels)
        known, ips = self.addresses.get(name), []
        if int.from_bytes(query[at + 1 : at + 3]) == _TYPE_A:
            self._lookups[asker, name] += 1
            ips = known or []
        flags = 0x8580 | (0 if known else _NO_SUCH_NAME)  # An authoritative reply.
        header = query[:2] + struct.pack("!5H", flags, 1, len(ips), 0, 0)
        # The name points at the question's; then the type, the class, a lifetime and a length.
        record = struct.pack("!3HIH", 0xC000 | _HEADER_BYTES, _TYPE_A, 1, 0, 4)
        question = query[_HEADER_BYTES : at + 5]
        return header + question + b"".join(record + socket.inet_aton(ip) for ip in ips)
