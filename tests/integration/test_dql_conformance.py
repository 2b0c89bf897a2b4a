"""The DQL cases, which are kept beside the checkout."""

import subprocess
import sys

import pytest

from tests.integration.harness import ROOT

RUNNER = ROOT.parent / "shared/conformance/run_dql.py"

# The cases that are known to fail, each with its reason.
MISSES: dict[str, str] = {}


@pytest.mark.skipif(not RUNNER.exists(), reason=f"{RUNNER} is not there")
def test_only_the_known_misses_fail(deployment):
    command = [sys.executable, RUNNER, "--url", deployment.url]
    report = subprocess.run(command, capture_output=True, text=True).stdout
    lines = report.splitlines()
    assert {line.split()[1] for line in lines if line.startswith("FAIL")} == set(MISSES), report
    assert lines[-1].endswith(f" passed, {len(MISSES)} failed")
