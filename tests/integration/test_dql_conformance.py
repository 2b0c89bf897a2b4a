"""The DQL cases, which are kept beside the checkout."""

import subprocess
import sys

import pytest

from tests.integration.harness import ROOT

RUNNER = ROOT.parent / "shared/conformance/run_dql.py"

# The cases that are known to fail, each with its reason.
MISSES = {
    "query1/MultiSort5": "Expects one order of nodes that tie on every key. Ours go by uid; "
    "Dgraph's do too, except where both lack a value.",
    "query2/WithinPolygon": "Expects that a polygon is not within itself. Ours include their "
    "boundary; Dgraph includes some of its points and not others.",
    "query4/DropPredicate": "Expects an error from a function on a dropped predicate. Ours matches "
    "nothing, as Dgraph's does on a predicate that never existed.",
}


@pytest.mark.skipif(not RUNNER.exists(), reason=f"{RUNNER} is not there")
def test_only_the_known_misses_fail(deployment):
    command = [sys.executable, RUNNER, "--url", deployment.url, "--timeout", "120"]
    report = subprocess.run(command, capture_output=True, text=True).stdout
    lines = report.splitlines()
    assert {line.split()[1] for line in lines if line.startswith("FAIL")} == set(MISSES), report
    assert lines[-1].endswith(f" passed, {len(MISSES)} failed")
