"""Breaks a real cluster in seeded ways under load, and checks all that its clients saw."""

import argparse
import shutil
import sys
import tempfile
import traceback
from pathlib import Path

from tests.faults import report
from tests.faults.faults import DROP_AFTER, FAULTS
from tests.faults.isolation import isolate
from tests.faults.reshaping import CHANGES
from tests.faults.run import Run
from tests.faults.testbed import Testbed
from tests.faults.workloads import WORKLOADS

PASSED, FAILED, SKIPPED = 0, 1, 77
_ETCD_QUOTA = 32 << 20  # Small enough to fill in a moment.


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m tests.faults",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--seed", type=int, default=1, help="chooses the faults and the operations")
    add("--minutes", type=float, default=3, help="or longer, until each fault has struck")
    add("--faults", nargs="*", choices=FAULTS, default=list(FAULTS), help="what goes wrong")
    add("--changes", nargs="*", choices=CHANGES, default=list(CHANGES), help="made all along")
    add("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS), help="what is run")
    add("--rate", type=float, default=200, help="operations a second, at most")
    add("--nodes", type=int, default=4, help="storage nodes")
    add("--replicas", type=int, default=3, help="copies of each tablet")
    options = parser.parse_args()
    if options.rate <= 0 or not 1 <= options.replicas <= options.nodes:
        parser.error("--rate must be above 0, and --replicas from 1 to --nodes")
    if "move" in options.changes and options.replicas == options.nodes:
        parser.error("a move needs more nodes than replicas")
    return options


def _run(options: argparse.Namespace, folder: Path) -> int:
    bed = Testbed(
        folder,
        [FAULTS[name].needs for name in options.faults],
        options.nodes,
        options.replicas,
        ["--drop-after", str(DROP_AFTER), "--balance-every", "20", "--keep-snapshots", "90"],
        etcd_quota=_ETCD_QUOTA,
    )
    skipped = {n: why for n in options.faults if (why := bed.lacking.get(FAULTS[n].needs))}
    for name, why in skipped.items():
        print(f"SKIPPED {name}: {why}", flush=True)
    faults = [name for name in options.faults if name not in skipped]
    if skipped and not faults:
        bed.close()
        return SKIPPED
    workloads = [WORKLOADS[name]() for name in options.workloads]
    run = Run(bed, workloads, faults, options.changes, options.seed)
    try:
        with bed:
            run.perform(options.minutes * 60, options.rate)
        problems = report.anomalies(run.check())
    except Exception:
        problems = traceback.format_exc()
    print(f"\n{report.errors(run.histories())}\n\n{report.operations(workloads)}\n")
    counts = [f"{count} {name}" for name, count in {**run.struck, **run.reshaper.made()}.items()]
    logs = [coordinator.log.read_text(errors="replace") for coordinator in bed.coordinators]
    counts.append(f"{sum(log.count('tablets with tables') for log in logs)} bulk loads")
    if run.verified:
        counts.append(f"{len(run.verified['pieces'])} pieces compared")
    print(", ".join([f"{run.seconds / 60:.1f} minutes", *counts, *(f"no {n}" for n in skipped)]))
    if problems:
        print(problems)
        report.save(run.histories(), folder)
    return FAILED if problems else PASSED


def main() -> int:
    options = _parse()
    isolate()
    folder = Path(tempfile.mkdtemp(prefix="hopgraph-faults-"))
    print(f"seed {options.seed}, in {folder}", flush=True)
    status = _run(options, folder)
    if status == FAILED:
        print(f"FAILED with seed {options.seed}; the logs, data and histories are in {folder}")
    else:
        shutil.rmtree(folder)
        print("PASSED" if status == PASSED else "SKIPPED")
    return status


if __name__ == "__main__":
    sys.exit(main())
