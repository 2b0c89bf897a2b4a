"""The containers' own commands, environments and probes, run without a container engine."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.faults.__main__ import SKIPPED
from tests.integration.harness import ROOT


@contextmanager
def playing(scenario, folder):
    """Gives a function that waits for the scenario's end, and fails unless it has passed."""
    command = [sys.executable, "-m", "tests.integration.deploy", scenario, folder]
    player = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def check():
        output = player.communicate(timeout=900)[0].decode()
        if player.returncode == SKIPPED:
            pytest.skip(output)
        assert player.returncode == 0, f"{output}\nThe logs are in {folder}."

    with player:
        try:
            yield check
        finally:
            player.kill()


@pytest.fixture(scope="module", autouse=True)
def check_compose(tmp_path_factory):
    """This scenario mostly waits, so it runs beside the other."""
    with playing("compose", tmp_path_factory.mktemp("compose")) as check:
        yield check


@pytest.mark.usefixtures("kubernetes_tools")
def test_a_release_is_rolled_under_load_backed_up_and_restored(tmp_path):
    with playing("chart", tmp_path) as check:
        check()


def test_the_compose_file_runs_a_cluster_even_if_a_name_resolves_late(check_compose):
    check_compose()
