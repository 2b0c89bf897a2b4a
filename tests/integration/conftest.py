"""Fixtures that run real processes.

    deployment   runs the test on both deployments; shared between tests, and emptied for each
    client       that deployment's HTTP client
    server       the shared `hopgraph serve` alone, emptied
    cluster      the shared three-node cluster alone, emptied
    launch       launch(SingleProcess or Cluster, ...) starts one that is the test's own to kill
    kind         runs the test for SingleProcess and for Cluster, to pass to `launch`
    secure       secure(SingleProcess or Cluster, OPTION...) starts one with users and TLS
    site         runs the test on both deployments with users and TLS; shared within a module

A failing test's report shows the logs of the deployments that it used.
"""

from contextlib import ExitStack, closing

import pytest

from tests.integration.harness import Cluster, SingleProcess
from tests.integration.harness.secured import Secured

USED = pytest.StashKey[list]()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        for deployment in item.stash.get(USED, []):
            for process in deployment.processes:
                report.sections.append((str(process.log), process.log_tail()))
    return report


@pytest.fixture
def used(request):
    """The test's deployments. A process of theirs that died unasked fails the test."""
    deployments = request.node.stash.setdefault(USED, [])
    yield deployments
    for deployment in deployments:
        deployment.check()


@pytest.fixture(scope="session")
def running():
    """The shared deployments, by kind."""
    deployments = {}
    yield deployments
    for deployment in deployments.values():
        deployment.kill()


@pytest.fixture
def shared(running, used, tmp_path_factory):
    def emptied(kind):
        if kind in running:
            try:
                running[kind].check()
            except ChildProcessError:  # Reported by the test that it happened in.
                running.pop(kind).kill()
        if kind not in running:
            running[kind] = kind(tmp_path_factory.mktemp(kind.__name__))
        deployment = running[kind]
        used.append(deployment)
        deployment.start()
        deployment.client.update("DROP ALL")
        return deployment

    return emptied


@pytest.fixture(params=[SingleProcess, Cluster], ids=["serve", "cluster"])
def kind(request):
    return request.param


@pytest.fixture
def deployment(shared, kind):
    return shared(kind)


@pytest.fixture
def client(deployment):
    return deployment.client


@pytest.fixture
def server(shared):
    return shared(SingleProcess)


@pytest.fixture
def cluster(shared):
    return shared(Cluster)


@pytest.fixture
def launch(used, tmp_path_factory):
    with ExitStack() as stack:

        def start(kind, *arguments, **options):
            deployment = kind(tmp_path_factory.mktemp(kind.__name__), *arguments, **options)
            used.append(deployment)
            stack.callback(deployment.kill)
            stack.callback(deployment.check)
            deployment.start()
            return deployment

        yield start


@pytest.fixture
def secure(used, tmp_path_factory):
    with ExitStack() as stack:

        def start(kind, *options):
            deployment = kind(tmp_path_factory.mktemp(kind.__name__))
            secured = stack.enter_context(closing(Secured(deployment, *options)))
            used.append(deployment)
            stack.callback(deployment.check)
            deployment.start()
            return secured

        yield start


@pytest.fixture(scope="module", params=[SingleProcess, Cluster], ids=["serve", "cluster"])
def site(request, tmp_path_factory):
    with closing(Secured(request.param(tmp_path_factory.mktemp("secured")))) as secured:
        secured.deployment.start()
        yield secured
        secured.deployment.check()
