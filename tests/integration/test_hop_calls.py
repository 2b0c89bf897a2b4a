"""A hop is one call, whatever the size of the frontier or of the cluster."""

import random

import pytest

from tests.integration.harness import Cluster

FRONTIERS = [10, 1_000_000]
IDS = max(FRONTIERS)
PREDICATES = ["urn:hop1", "urn:hop2", "urn:hop3"]
# Two large sets, scattered so that they do not compress, which share only these.
SHARED = range(0, IDS, IDS // 10)


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    """Each start links to its frontier by :hop1, and every id to one other by :hop2 and :hop3."""
    path = tmp_path_factory.mktemp("graph") / "hops.nt"
    side = random.Random(1).randbytes(IDS)
    with path.open("w") as out:
        for frontier in FRONTIERS:
            out.writelines(
                f"<urn:start{frontier}> <urn:hop1> <urn:{n}> .\n" for n in range(frontier)
            )
        for n in range(IDS):
            out.write(f"<urn:{n}> <urn:hop2> <urn:{(n * 7 + 1) % IDS}> .\n")
            out.write(f"<urn:{n}> <urn:hop3> <urn:{(n * 11 + 1) % IDS}> .\n")
            if n in SHARED or side[n] < 25:
                out.write(f"<urn:left> <urn:hop1> <urn:{n}> .\n")
            if n in SHARED or side[n] > 230:
                out.write(f"<urn:right> <urn:hop2> <urn:{n}> .\n")
    return path


@pytest.fixture(scope="module", params=[3, 6], ids="{} nodes".format)
def loaded(request, graph, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), nodes=request.param) as cluster:
        cluster.load(graph)
        tablets = [server["tablets"] for server in cluster.servers() if server["tablets"]]
        assert sorted(tablets) == [[predicate] for predicate in PREDICATES]
        yield cluster


@pytest.fixture
def measure(loaded, used):
    """Runs a query. Returns its reply, and how far a counter rose on each storage node."""
    used.append(loaded)

    def run(query, counter):
        before = {server["id"]: server[counter] for server in loaded.servers()}
        reply = loaded.client.query(query, accept="text/csv")
        return reply, [server[counter] - before[server["id"]] for server in loaded.servers()]

    return run


@pytest.mark.parametrize("frontier", FRONTIERS)
@pytest.mark.parametrize("hops", [1, 2, 3])
def test_k_hops_take_k_calls(measure, frontier, hops):
    chain = " ".join(f"<urn:hop{hop}> ?n{hop} . ?n{hop}" for hop in range(1, hops))
    path = f"<urn:start{frontier}> {chain} <urn:hop{hops}>"
    reply, calls = measure(
        f"SELECT (COUNT(DISTINCT ?end) AS ?n) {{ {path} ?end }}",
        "hop_calls",
    )
    assert reply.text.split() == ["n", str(frontier)]
    assert [count for count in calls if count] == [1] * hops
    assert reply.calls["hops"] == hops


def test_only_the_intersection_comes_back(measure):
    reply, bytes_out = measure(
        "SELECT ?n { <urn:left> <urn:hop1> ?n . <urn:right> <urn:hop2> ?n }", "hop_bytes_out"
    )
    assert sorted(reply.text.split()[1:]) == sorted(f"urn:{n}" for n in SHARED)
    assert reply.calls["hops"] == 2
    last_hop, first_hop = sorted(count for count in bytes_out if count)
    assert first_hop > 50_000  # About 100,000 ids.
    assert last_hop < 1000
