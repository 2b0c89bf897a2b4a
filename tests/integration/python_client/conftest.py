"""The client under test is the one in clients/python, with messages generated from proto/."""

from contextlib import ExitStack, closing

import pytest

from clients.python.hatch_build import generate
from tests.integration.harness import ROOT

from .proxy import CuttingProxy

generate()

import hopgraph  # noqa: E402


@pytest.fixture
def connect():
    with ExitStack() as stack:
        yield lambda *addresses, **options: stack.enter_context(
            hopgraph.Client(addresses, **{"timeout": 60, **options})
        )


@pytest.fixture
def db(server, connect):
    with connect(server.grpc) as client:
        yield client
        client.drop_all()


@pytest.fixture
def people(server, connect):
    server.client.add((ROOT / "examples" / "people.ttl").read_text())
    return connect(server.grpc, vocabulary="http://example.org/")


@pytest.fixture
def proxy(server):
    with closing(CuttingProxy(server.grpc)) as started:
        yield started
