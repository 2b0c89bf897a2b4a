"""A short run of `python -m tests.integration.dql_differential`."""

from tests.integration.dql_differential.campaign import LARGE_EVERY, run
from tests.integration.dql_differential.engine import Engine
from tests.integration.harness import Cluster, SingleProcess


def test_indexes_reloading_and_a_cluster_change_no_answer(launch):
    server = launch(SingleProcess)
    engines = {
        "serve": Engine(server.client),
        "unindexed": Engine(launch(SingleProcess).client, indexed=False),
        "cluster": Engine(launch(Cluster).client),
    }
    outcome = run(engines, range(LARGE_EVERY, LARGE_EVERY + 6), exporter=server)
    assert not outcome.failures, outcome.failures[0]
    assert outcome.with_results > outcome.queries / 2
    assert outcome.refused < outcome.queries / 20
