"""A short run of `python -m tests.integration.differential`."""

from tests.integration.differential.campaign import LARGE_EVERY, run
from tests.integration.differential.comparison import Engines


def test_plans_deployments_and_oxigraph_agree(server, cluster):
    engines = Engines({"serve": server.client, "cluster": cluster.client})
    outcome = run(engines, seed=LARGE_EVERY, queries=3000)
    assert not outcome.failures, outcome.failures[0]
    assert outcome.with_rows > outcome.queries / 2
    assert outcome.with_oracle > outcome.queries / 2
