"""A child process that can be killed and started again."""

import re
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

_given_ports: set[int] = set()


def free_address() -> str:
    """Returns a loopback HOST:PORT that is free now and that no earlier call has returned."""
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        if port not in _given_ports:
            _given_ports.add(port)
            return f"127.0.0.1:{port}"


def free_port_run(length: int) -> int:
    """The first of `length` consecutive free ports."""
    while True:
        first = int(free_address().split(":")[1])
        with suppress(OSError), ExitStack() as held:
            for port in range(first, first + length):
                held.enter_context(socket.socket()).bind(("127.0.0.1", port))
            return first


def wait_until(
    condition: Callable[[], object], what: str, seconds: float = 60, pause: float = 0.02
) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(pause)


class Process:
    """Runs `command` in `folder`. The output of every run is appended to NAME.log there."""

    def __init__(self, name: str, command: Sequence[str | Path], folder: Path) -> None:
        self.name = name
        self.command = list(command)
        self.log = folder / f"{name}.log"
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int:
        assert self._child, f"{self.name} is not started"
        return self._child.pid

    @property
    def started(self) -> bool:
        return self._child is not None

    @property
    def exit_status(self) -> int | None:
        """None unless it has exited without being told to."""
        return self._child.poll() if self._child else None

    def cpu_seconds(self) -> float:
        """Used by all its threads since its start."""
        return time.clock_gettime(~self.pid << 3 | 2)  # As clock_getcpuclockid(3) makes it.

    def resident_bytes(self, peak: bool = False) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)[0]) << 10

    def start(self) -> None:
        """Does nothing if it is started already."""
        if self._child:
            return
        with self.log.open("ab") as log:
            self._child = subprocess.Popen(
                self.command, cwd=self.log.parent, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def kill(self) -> None:
        """kill -9."""
        self._end(signal.SIGKILL)

    def signal(self, signal_number: int) -> None:
        """Does nothing if it is not started, and does not wait."""
        if self._child:
            self._child.send_signal(signal_number)

    def terminate(self) -> int | None:
        """Asks it to shut down, and returns its exit status if it was started."""
        return self._end(signal.SIGTERM)

    def check(self) -> None:
        """Raises if it has exited without being told to."""
        if self._child and self._child.poll() is not None:
            raise ChildProcessError(
                f"{self.name} exited with status {self._child.returncode}:\n{self.log_tail()}"
            )

    def log_tail(self) -> str:
        if not self.log.exists():
            return ""
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-60:])

    def _end(self, signal_number: int) -> int | None:
        child, self._child = self._child, None
        if not child:
            return None
        child.send_signal(signal_number)
        try:
            return child.wait(60)
        finally:
            child.kill()
