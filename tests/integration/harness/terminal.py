"""`hopgraph shell` on a pseudo-terminal, and the screen that a user would see."""

import fcntl
import os
import select
import struct
import subprocess
import termios
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pyte

from .commands import binary
from .process import wait_until


class Terminal:
    def __init__(self, arguments: Sequence[str | Path], variables: Mapping[str, str]) -> None:
        self.received = b""
        self._screen = pyte.Screen(80, 24)
        self._stream = pyte.ByteStream(self._screen)
        self._master, slave = os.openpty()
        self.resize(80, 24)
        self._child = subprocess.Popen(
            ["setsid", "--ctty", binary(), "shell", *arguments],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env={"PATH": os.environ["PATH"], "TERM": "vt100", **variables},
        )
        os.close(slave)

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        os.close(self._master)

    def resize(self, columns: int, rows: int) -> None:
        self._screen.resize(rows, columns)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def press(self, keys: str) -> None:
        os.write(self._master, keys.encode())

    def lines(self) -> list[str]:
        """The screen, down to the last line that has text."""
        with suppress(OSError):  # Once the shell has ended.
            while select.select([self._master], [], [], 0)[0]:
                output = os.read(self._master, 1 << 16)
                self.received += output
                self._stream.feed(output)
        return "\n".join(line.rstrip() for line in self._screen.display).rstrip().split("\n")

    def wait_for(self, condition: Callable[[list[str]], object]) -> list[str]:
        try:
            wait_until(lambda: condition(self.lines()), "the screen", 30, 0.005)
        except TimeoutError as error:
            raise TimeoutError("\n".join(["the screen stays as:", *self.lines()])) from error
        return self.lines()

    def shows(self, *last_lines: str) -> list[str]:
        """Waits until the screen ends with these, and returns all of it."""
        return self.wait_for(lambda lines: tuple(lines[-len(last_lines) :]) == last_lines)

    def clear(self, prompt: str = "hopgraph>") -> None:
        self.press("\x0c")
        self.wait_for(lambda lines: lines == [prompt])

    def enter(self, line: str, prompt: str = "hopgraph>") -> list[str]:
        """Types a short line on a clear screen, and returns what comes before the next prompt."""
        self.clear(self.lines()[-1])
        self.press(line + "\r")
        return self.wait_for(lambda lines: len(lines) > 1 and lines[-1] == prompt)[1:-1]

    def exit_status(self) -> int:
        self.wait_for(lambda _: self._child.poll() is not None)
        return self._child.returncode
