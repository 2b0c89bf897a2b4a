"""A small file system of a process's own, which can fill up or lose power."""

import errno
import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.faults.isolation import require_isolation, system

# From linux/ext4.h: stop the file system, and write neither data nor the journal.
_EXT4_IOC_SHUTDOWN, _NO_LOG_FLUSH = 0x8004587D, 2


class Volume:
    """ext4 in the sparse file `path`.img, mounted at `path`."""

    def __init__(self, path: Path, megabytes: int) -> None:
        require_isolation()
        self.path, self._image = path, path.with_suffix(".img")
        path.mkdir(exist_ok=True)
        # Without extents nothing can be preallocated, so a full disk fails the very next write.
        options = ["-q", "-m0", "-b4096", "-O^extent,^64bit", "-Elazy_journal_init"]
        system("mkfs.ext4", *options, self._image, f"{megabytes}M")
        self._mount()

    def close(self) -> None:
        system("umount", self.path)

    def lose_unsynced_writes(self) -> None:
        """As after a power cut. Its process must be dead."""
        self._require_mounted()
        witness = self.path / "unsynced"
        witness.write_text("lost")
        root = os.open(self.path, os.O_RDONLY)
        try:
            fcntl.ioctl(root, _EXT4_IOC_SHUTDOWN, struct.pack("I", _NO_LOG_FLUSH))
        finally:
            os.close(root)
        self.close()
        self._mount()
        if witness.exists() and witness.read_text() == "lost":
            raise RuntimeError(f"{self.path} kept a write that was never synced")
        witness.unlink(missing_ok=True)

    @contextmanager
    def full(self) -> Iterator[None]:
        self._require_mounted()
        ballast = self.path / "ballast"
        try:
            with ballast.open("wb", buffering=0) as file:
                for size in (1 << 20, 1 << 12):
                    try:
                        while True:
                            file.write(bytes(size))
                    except OSError as error:
                        if error.errno != errno.ENOSPC:
                            raise
            yield
        finally:
            ballast.unlink()

    def _mount(self) -> None:
        system("mount", "-o", "loop,noinit_itable", self._image, self.path)

    def _require_mounted(self) -> None:
        # Or the fault would strike the machine's own disk.
        if not self.path.is_mount():
            raise RuntimeError(f"{self.path} is not mounted")
