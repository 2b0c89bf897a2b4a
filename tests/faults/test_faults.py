"""About four minutes of the fault harness. A fault that cannot be set up here is skipped."""

import subprocess
import sys

import pytest

from tests.faults.__main__ import PASSED, SKIPPED
from tests.integration.harness import ROOT

# The faults of one run need the same privileges. A run is skipped only if none of them can strike.
RUNS = {
    "moves and splits alone": "--minutes 0.2 --rate 600 --faults",
    "processes": "--minutes 0.3 --faults kill pause",
    "network": "--minutes 0.3 --faults partition estrangement slowness",
    "disks": "--minutes 0 --faults full-disk power-cut",
    "lost copies": "--minutes 0 --faults wipe absence corruption",
    "etcd": "--minutes 0 --faults full-etcd rewound-etcd restored-etcd",
}


@pytest.mark.parametrize("run", RUNS)
def test_nothing_is_lost_torn_or_stale(run):
    command = [sys.executable, "-m", "tests.faults", *RUNS[run].split()]
    result = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, timeout=900)
    if result.returncode == SKIPPED:
        pytest.skip("; ".join(line for line in result.stdout.splitlines() if "SKIPPED " in line))
    assert result.returncode == PASSED, result.stdout
