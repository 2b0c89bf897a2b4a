"""Fixtures for the test of a page.

page     the page that the test is named after; the test fails if it leaves a block untaken
reader   who types its commands
"""

from contextlib import closing

import pytest

from tests.integration.harness import Cluster, DqlClient, wait_until

from .pages import PAGES, Page
from .reader import Reader


@pytest.fixture
def page(request):
    page = Page(PAGES[request.node.name.removeprefix("test_")])
    failures = request.session.testsfailed
    yield page
    if request.session.testsfailed == failures:
        assert page.left == [], "run these blocks, or give a reason in not_run.py"


@pytest.fixture
def reader(used, tmp_path):
    with closing(Reader(tmp_path)) as reader:
        used.append(reader)
        yield reader
        reader.check()


@pytest.fixture(scope="module")
def split_cluster(tmp_path_factory):
    """Whose reports have every field that the manual's samples do."""
    options = ["--replicas", "2", "--zone", "a"]
    with Cluster(tmp_path_factory.mktemp("split"), nodes=2, storage_options=options) as cluster:
        DqlClient(cluster.client).set("<0x1> <friend> <0x2>", "<0x2a> <friend> <0x1>")
        cluster.admin.run("split", "friend", "--at", "0x2a")
        wait_until(lambda: cluster.admin.status()["settled"], "the copies")
        yield cluster
