"""A link that gives back each packet routed into it, late. Many kernels lack netem."""

import fcntl
import os
import select
import struct
import threading
import time
from collections import deque

from tests.faults.isolation import require_isolation, system

# From linux/if_tun.h.
_TUNSETIFF, _IFF_TUN, _IFF_NO_PI = 0x400454CA, 0x1, 0x1000


class DelayLine:
    name = "delay"

    def __init__(self, seconds: float) -> None:
        require_isolation()
        self._seconds = seconds
        self._device = os.open("/dev/net/tun", os.O_RDWR)
        request = struct.pack("16sH22x", self.name.encode(), _IFF_TUN | _IFF_NO_PI)
        fcntl.ioctl(self._device, _TUNSETIFF, request)
        system("ip", "link", "set", self.name, "up")
        self._closing = False
        self._thread = threading.Thread(target=self._carry)
        self._thread.start()

    def close(self) -> None:
        """Delivers what it holds, and removes the link."""
        self._closing = True
        self._thread.join()
        os.close(self._device)

    def _carry(self) -> None:
        held: deque[tuple[float, bytes]] = deque()
        while held or not self._closing:
            wait = held[0][0] - time.monotonic() if held else self._seconds
            if held and wait <= 0:
                os.write(self._device, held.popleft()[1])
            elif select.select([self._device], [], [], wait)[0]:
                held.append((time.monotonic() + self._seconds, os.read(self._device, 1 << 16)))
