"""Overwrites the same data on a cluster, and checks that etcd, the disks and memory stay flat."""

import argparse
import json
import sys
import tempfile
import time
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from random import Random

from bench.markdown import number, table
from tests.faults.etcd import etcdctl
from tests.faults.testbed import Machine, Testbed
from tests.integration.harness import Client, DqlClient

_PREDICATES, _VALUE_BYTES, _BATCH = 4, 1000, 250
_SAMPLES = 120
# Old versions are kept this long for open snapshots, so the disks must grow until then.
_HISTORY_SECONDS = 300
# Flat: the peak of the last third is within this of the middle third's.
_GROWTH, _SLACK_MEGABYTES = 1.15, 32

Sample = dict[str, float]  # In MB, of the largest among the processes of a role.


def _disk(machine: Machine) -> int:
    size = 0
    for file in machine.data.rglob("*"):
        with suppress(FileNotFoundError):
            size += file.stat().st_blocks * 512
    return size


def _sample(bed: Testbed) -> Sample:
    bed.check()
    members = json.loads(etcdctl(bed, "endpoint", "status", "--write-out=json")[1])
    sizes: dict[str, Iterable[int]] = {
        "etcd's database": (member["Status"]["dbSize"] for member in members),
        "etcd's disk": map(_disk, bed.etcd),
        "etcd's memory": map(Machine.resident_bytes, bed.etcd),
        "a storage node's disk": map(_disk, bed.storage),
        "a storage node's memory": map(Machine.resident_bytes, bed.storage),
        "a coordinator's memory": map(Machine.resident_bytes, bed.coordinators),
    }
    return {name: max(each) / 1e6 for name, each in sizes.items()}


def _churn(bed: Testbed, options: argparse.Namespace) -> Iterator[Sample]:
    """Each commit replaces random values with text that hardly compresses."""
    random = Random(1)
    slots = int(options.live * 1e6 / _VALUE_BYTES)
    commits = int(options.gigabytes * 1e9 / _VALUE_BYTES / _BATCH)
    started = time.monotonic()
    with closing(Client(bed.http)) as client:
        dql = DqlClient(client)
        dql.alter("".join(f"text{p}: string .\n" for p in range(_PREDICATES)))
        for commit in range(1, commits + 1):
            statements = []
            for slot in random.sample(range(slots), _BATCH):
                node, p = divmod(slot, _PREDICATES)
                text = b64encode(random.randbytes(_VALUE_BYTES * 3 // 4)).decode()
                statements.append(f'<{node + 1:#x}> <text{p}> "{text}"')
            dql.set(*statements)
            megabytes = commit * _BATCH * _VALUE_BYTES / 1e6
            time.sleep(max(0, started + megabytes / options.rate - time.monotonic()))
            if commit % max(1, commits // _SAMPLES) == 0:
                sample = _sample(bed)
                print(f"{megabytes:,.0f} MB:", *map(number, sample.values()), file=sys.stderr)
                yield sample


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m bench.churn",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--gigabytes", type=float, default=5, help="to write in all")
    add("--live", type=float, default=50, help="megabytes of data, which are overwritten")
    add("--rate", type=float, default=4, help="megabytes a second, at most")
    add("--replicas", type=int, default=3, help="copies of each tablet, on three nodes")
    add("--memory", default="2G", help="for each of hopgraph's processes")
    options = parser.parse_args()
    if options.rate <= 0 or options.live < 1 or options.gigabytes < 0.001:
        parser.error("--rate must be above 0, and --live and --gigabytes at least a megabyte")
    with (
        tempfile.TemporaryDirectory(prefix="hopgraph-churn-") as folder,
        Testbed(Path(folder), nodes=3, replicas=options.replicas, memory=options.memory) as bed,
    ):
        started = time.monotonic()
        samples = list(_churn(bed, options))
        seconds = time.monotonic() - started

    third = len(samples) // 3
    thirds = [samples[:third], samples[third:-third], samples[-third:]]
    rows = [["peak, MB", "first third", "middle third", "last third", "verdict"]]
    for name in samples[0]:
        first, middle, last = (max(sample[name] for sample in part) for part in thirds)
        verdict = "flat" if last <= middle * _GROWTH + _SLACK_MEGABYTES else "grows"
        rows.append([name, *map(number, (first, middle, last)), verdict])
    print(f"{options.gigabytes:g} GB in {seconds:.0f} s\n\n{table(rows)}")
    if seconds < 2 * _HISTORY_SECONDS:
        print(f"\nToo short to judge: old versions are kept for {_HISTORY_SECONDS} s.")
        return 1
    return 0 if all(row[-1] == "flat" for row in rows[1:]) else 1


if __name__ == "__main__":
    sys.exit(main())
