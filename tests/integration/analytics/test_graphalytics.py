"""The 24 expected outputs of LDBC Graphalytics."""

import pytest

from tests.integration.analytics import add_edges, add_weighted_edges, groups, invoke
from tests.integration.harness import ROOT

SUITE = ROOT.parent / "shared/conformance/graphalytics"
pytestmark = pytest.mark.skipif(not SUITE.exists(), reason=f"{SUITE} is not there")

GRAPHS = ["dir", "undir", "example-directed", "example-undirected"]
UNREACHABLE = {"9223372036854775807", "Infinity"}


def lines(path):
    return [line.split() for line in path.read_text().splitlines() if line.strip()]


def prepare(client, algorithm, name):
    """Loads a graph. Returns its CONSTRUCT and WHERE, and the expected value of each vertex."""
    if name.startswith("example"):
        stem = SUITE / "example" / name
        lists, output = f"{stem}-input", f"{stem}-{algorithm.upper()}"
    else:
        stem = lists = SUITE / algorithm / f"{name}-input"
        output = SUITE / algorithm / f"{name}-output"
    expected = {int(v): float(x) for v, x in lines(SUITE / output) if x not in UNREACHABLE}
    if algorithm == "sssp":
        edges = [(a, b, float(weight)) for a, b, weight in lines(SUITE / f"{stem}.e")]
        if "undir" in name:
            edges += [(b, a, weight) for a, b, weight in edges]
        return add_weighted_edges(client, edges), expected
    rows = lines(SUITE / lists)
    add_edges(client, [(row[0], end) for row in rows for end in row[1:]])
    client.add("".join(f"<urn:v:{row[0]}> a <urn:v:Listed> ." for row in rows))
    where = "{ ?s :link ?o } UNION { ?v a :Listed }"
    return f"CONSTRUCT {{ ?s :link ?o . ?v a graph:Vertex }} WHERE {{ {where} }}", expected


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize("algorithm", ["bfs", "sssp", "pr", "cdlp", "lcc", "wcc"])
def test_the_output_matches(client, algorithm, name):
    graph, expected = prepare(client, algorithm, name)
    source = 2 if name == "example-undirected" else 1
    iterations = {"dir": 14, "undir": 26}.get(name, 2)
    call = {
        "bfs": f"graph:bfs(:{source})",
        "sssp": f"graph:shortest_paths(:{source})",
        "pr": f"cray:graphAlgorithm.pagerank(0, 0.85, {iterations})",
        "cdlp": f"cray:graphAlgorithm.community_detection_LP({2 if 'example' in name else 5})",
        "lcc": "graph:clustering_coefficient()",
        "wcc": "graph:weak_components()",
    }[algorithm]
    rows = invoke(client, call, graph=graph)
    assert len(rows) == len(expected)
    if algorithm == "wcc":
        assert groups(rows) == groups(expected.items())
    elif algorithm in ("bfs", "cdlp"):
        assert dict(rows) == expected
    else:
        assert dict(rows) == pytest.approx(expected, rel=1e-4, abs=0)
