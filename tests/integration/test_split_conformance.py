"""The W3C and DQL suites, on a cluster whose predicates are split over its nodes."""

import pytest

from tests.integration import test_dql_conformance as dql
from tests.integration import test_w3c as w3c
from tests.integration.harness import Cluster
from tests.integration.harness.splitting_proxy import SplittingProxy


@pytest.fixture
def proxy(launch):
    with SplittingProxy(launch(Cluster, storage_options=["--balance-every", "0"])) as proxy:
        yield proxy


@pytest.mark.skipif(not w3c.RUNNER.exists(), reason=f"{w3c.RUNNER} is not there")
def test_w3c(proxy):
    w3c.test_every_runnable_case_passes(proxy)
    assert proxy.splits > 100


@pytest.mark.skipif(not dql.RUNNER.exists(), reason=f"{dql.RUNNER} is not there")
def test_dql(proxy):
    dql.test_only_the_known_misses_fail(proxy)
    assert proxy.splits > 20
