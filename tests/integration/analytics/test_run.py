"""`hopgraph run`, and so the gRPC call."""

import itertools
import re

import pytest

from tests.integration.analytics import (
    LINKS,
    add_edges,
    csv_rows,
    groups,
    invoke,
    random_edges,
    run,
)
from tests.integration.harness import DqlClient, SingleProcess, run_hopgraph


def test_it_streams_what_invoke_gives(deployment):
    add_edges(deployment.client, random_edges(1, 5000, 20_000))
    result = run(deployment, "pagerank", *LINKS, "--param", "damping=0.5", "--progress")
    assert result.stdout.startswith("vertex,rank")
    assert csv_rows(result.stdout) == invoke(deployment.client, "graph:pagerank(1e-6, 0.5)")
    workers, sent = re.findall(r"(\d+) workers, \d+ supersteps, (\d+) bytes", result.stderr)[-1]
    assert (workers, sent == "0") == (
        ("1", True) if type(deployment) is SingleProcess else ("3", False)
    )


def test_strong_components_take_few_supersteps_on_a_deep_graph(deployment):
    add_edges(deployment.client, [*itertools.pairwise(range(5000)), (3999, 0), (2, 0), (2, 5)])
    result = run(deployment, "strong_components", *LINKS, "--progress")
    assert sorted(map(len, groups(csv_rows(result.stdout)))) == [1] * 1000 + [4000]
    assert int(re.findall(r"(\d+) supersteps", result.stderr)[-1]) < 600


def test_a_search_down_a_long_chain_goes_on_with_one_worker(cluster):
    add_edges(cluster.client, itertools.pairwise(range(20_000)))
    result = run(cluster, "bfs", *LINKS, "--source", "urn:v:0", "--progress")
    assert [row[:2] for row in csv_rows(result.stdout)] == [(n, n) for n in range(20_000)]
    workers = re.findall(r"(\d+) workers?,", result.stderr)
    assert ("3" in workers, workers[-1]) == (True, "1")


def test_it_runs_on_a_data_folder(tmp_path):
    edges = "<urn:v:1> <urn:v:a> <urn:v:2> .\n<urn:v:3> <urn:v:b> <urn:v:2> .\n"
    run_hopgraph("load", "--data", tmp_path, "-", stdin=edges + "<urn:v:4> <urn:v:age> <urn:v:5> .")
    command = ["run", "--data", tmp_path, "--format", "csv", "--edges", "urn:v:a"]
    command += ["--edges", "<urn:v:b>"]
    hops = run_hopgraph(*command, "bfs", "--source", "urn:v:1", "--undirected").stdout
    assert csv_rows(hops) == [(1, 0), (2, 1), (3, 2)]
    cores = run_hopgraph(*command, "k_core", "--vertices", "urn:v:age").stdout
    assert csv_rows(cores) == [(1, 1), (2, 1), (3, 1), (4, 0)]


def test_it_writes_back_and_replaces_only_when_asked(deployment):
    client = deployment.client
    add_edges(client, itertools.pairwise(range(4)))
    write = ("bfs", *LINKS, "--write", "urn:v:far", "--source")
    assert run(deployment, *write, "urn:v:0").stdout == ""
    far = "SELECT ?far { ?v <urn:v:far> ?far } ORDER BY ?v"
    assert client.values(far) == ["0", "1", "2", "3"]
    assert "already has statements" in run(deployment, *write, "urn:v:2", check=False).stderr
    assert client.values(far) == ["0", "1", "2", "3"]
    run(deployment, *write, "urn:v:2", "--replace")
    assert client.values(far) == ["0", "1"]


def test_it_takes_dql_names_uids_and_facets(launch, kind):
    deployment = launch(kind)
    dql = DqlClient(deployment.client)
    dql.alter("road: [uid] . far: float .")
    dql.set("<0x1> <road> <0x2> (km=2.5)", "<0x2> <road> <0x3>", "<0x1> <road> <0x3> (km=9)")
    options = ("shortest_paths", "--edges", "road", "--source", "0x1", "--write", "far")
    run(deployment, *options, "--weight-facet", "km")
    found = dql.query("{ q(func: has(far)) { far } }")
    assert found["q"] == [{"far": 0}, {"far": 2.5}, {"far": 3.5}]
    refused = run(deployment, *options, "--weight-facet", "miles", check=False)
    assert "no edge has the facet 'miles'" in refused.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("rank", *LINKS), "'rank' is not an algorithm"),
        (("k_core", "--edges", "urn:v:lnik"), "no statement with urn:v:lnik"),
        (("pagerank", *LINKS, "--param", "damp=1"), "it has threshold, damping, iterations"),
        (("pagerank", *LINKS, "--param", "damping=high"), "from 0 to 1, not 'high'"),
        (("bfs", *LINKS), "needs a source vertex"),
        (("bfs", *LINKS, "--source", "a b"), "source: "),
        (("k_core", *LINKS, "--seed", "spam=urn:v:1"), "no seed set 'spam'"),
        (("k_core", *LINKS, "--weight-facet", "km"), "takes no weights"),
        (("triangles", *LINKS, "--write", "urn:v:n"), "no value for each vertex"),
        (("k_core", "--edges", "urn:v:name", "--write", "urn:v:n"), "a vertex is a literal"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(server, arguments, message):
    server.client.add('<urn:v:1> <urn:v:link> <urn:v:2> ; <urn:v:name> "one" .')
    result = run(server, *arguments, check=False)
    assert (result.returncode, message in result.stderr) == (1, True), result.stderr
