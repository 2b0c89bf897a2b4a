"""What an operator, or an accident, does to the testbed's etcd."""

import subprocess
from pathlib import Path

from tests.faults.testbed import Testbed
from tests.integration.harness import wait_until

_BALLAST = "ballast/"


def etcdctl(bed: Testbed, *arguments: str | Path, stdin: str = "") -> tuple[bool, str]:
    """Whether it succeeded, and what it said."""
    endpoints = [] if arguments[0] == "snapshot" else ["--endpoints", bed.etcd_addresses]
    result = subprocess.run(
        ["etcdctl", *endpoints, *arguments], input=stdin, capture_output=True, text=True, timeout=60
    )
    return result.returncode == 0, result.stdout + result.stderr


def _insist(bed: Testbed, *arguments: str | Path) -> None:
    wait_until(lambda: etcdctl(bed, *arguments)[0], f"etcdctl {arguments}")


def fill(bed: Testbed) -> None:
    """Writes keys of its own until etcd raises its space alarm."""
    for number in range(200):
        _, said = etcdctl(bed, "put", f"{_BALLAST}{number}", stdin="x" * 1_400_000)
        if "space exceeded" in said:
            return
    raise TimeoutError("etcd did not run out of space")


def delete_ballast(bed: Testbed) -> None:
    """Leaves compacting, defragmenting and the alarm to the storage nodes."""
    _insist(bed, "del", "--prefix", _BALLAST)


def save_snapshot(bed: Testbed) -> Path:
    snapshot = bed.folder / "etcd-snapshot"
    _insist(bed, "snapshot", "save", snapshot, "--endpoints", bed.etcd[0].address)
    return snapshot


def restore_snapshot(bed: Testbed, snapshot: Path) -> None:
    """Makes the members' data folders, which must not exist."""
    cluster = ",".join(f"{name}=http://{peer}" for name, peer in bed.etcd_peers.items())
    for member in bed.etcd:
        _insist(
            bed,
            *("snapshot", "restore", snapshot),
            f"--name={member.name}",
            f"--data-dir={member.data}",
            f"--initial-cluster={cluster}",
            f"--initial-advertise-peer-urls=http://{member.second_address}",
        )
