"""The W3C SPARQL and RDF suites, which are kept beside the checkout."""

import subprocess
import sys

import pytest

from tests.integration.harness import ROOT

RUNNER = ROOT.parent / "shared/conformance/run_w3c.py"


@pytest.mark.skipif(not RUNNER.exists(), reason=f"{RUNNER} is not there")
def test_every_runnable_case_passes(deployment):
    assert subprocess.run([sys.executable, RUNNER, "--url", deployment.url]).returncode == 0
