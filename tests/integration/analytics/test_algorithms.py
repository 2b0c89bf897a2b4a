"""The library against igraph, or against its definition, on seeded random graphs."""

import itertools
import math
import random
from collections import Counter

import igraph
import pytest

from tests.integration.analytics import add_edges, add_weighted_edges, groups, invoke, random_edges

CRAY = "cray:graphAlgorithm."


@pytest.fixture(params=[(1, 300, 420), (2, 200, 2500)], ids=["sparse", "dense"])
def edges(request, client):
    edges = random_edges(*request.param, loops=True)
    add_edges(client, edges)
    return edges


@pytest.fixture
def directed(edges):
    return igraph.Graph(edges, directed=True)


@pytest.fixture
def simple(directed):
    return directed.as_undirected().simplify()


def marking(**marked):
    """The edges, and the given vertices with each of Cray's markers."""
    rows = " ".join(f"(:{v} cray:{marker}Vertex)" for marker, all in marked.items() for v in all)
    where = f"{{ ?s :link ?o }} UNION {{ VALUES (?v ?marker) {{ {rows} }} }}"
    return f"CONSTRUCT {{ ?s :link ?o . ?v a ?marker }} WHERE {{ {where} }}"


def values(rows):
    assert [row[0] for row in rows] == list(range(len(rows)))
    return [row[1] for row in rows]


def close(expected):
    return pytest.approx(expected, rel=1e-6, abs=1e-9)


def scaled(scores):
    return [(score - min(scores)) / (max(scores) - min(scores)) for score in scores]


def reached(distances):
    return [(vertex, far) for vertex, far in enumerate(distances) if far != math.inf]


def test_pagerank(client, directed):
    assert values(invoke(client, f"{CRAY}pagerank(1e-12)")) == close(directed.pagerank())
    assert values(invoke(client, "graph:pagerank")) == pytest.approx(directed.pagerank(), abs=1e-5)
    personal = invoke(client, "graph:pagerank(1e-12, 0.7)", graph=marking(source=[3, 4]))
    assert values(personal) == close(
        directed.personalized_pagerank(damping=0.7, reset_vertices=[3, 4])
    )


def test_badrank_flows_against_the_edges_and_never_to_the_trusted(client, edges, directed):
    spam, trusted = [1, 2], [5, 6, 7]
    count = directed.vcount()
    back = igraph.Graph(count, [(b, a) for a, b in edges if a not in trusted], directed=True)
    reset = [
        0 if v in trusted else 0.15 / (count - 3) + 0.01 / 2 * (v in spam) for v in range(count)
    ]
    expected = back.personalized_pagerank(damping=0.84, reset=reset)
    graph = marking(spam=spam, nonspam=trusted)
    assert values(invoke(client, f"{CRAY}badrank(1e-12)", graph=graph)) == close(scaled(expected))

    graph = marking(bad=spam, good=trusted).replace("?v a", "?v :is")
    call = f"{CRAY}badrank(1e-12, 0.84, 0.01, cray:badVertex, cray:goodVertex, :is, 0)"
    assert values(invoke(client, call, graph=graph)) == close(expected)


def test_weights_count_in_ranks_and_distances(client):
    edges = random_edges(3, 200, 900)
    weights = [random.Random(i).choice([0.0, 1, 2, 2.5, 40]) for i in range(len(edges))]
    graph = add_weighted_edges(client, [(*e, w) for e, w in zip(edges, weights, strict=True)])
    peer = igraph.Graph(edges, directed=True)
    ranks = invoke(client, "graph:pagerank(1e-12)", graph=graph)
    assert values(ranks) == close(peer.pagerank(weights=weights))
    source = edges[0][0]
    distances = invoke(client, f"graph:shortest_paths(:{source})", graph=graph)
    assert distances == reached(peer.distances(source, weights=weights)[0])


def test_what_a_personal_walk_cannot_reach_has_no_rank(client):
    add_edges(client, [(0, 1), (2, 3), (3, 2), (3, 0)])
    assert values(invoke(client, "graph:pagerank", graph=marking(source=[0])))[2:] == [0, 0]


@pytest.mark.parametrize(
    "peer",
    [
        igraph.Graph.Lattice([60, 60], circular=False, directed=True, mutual=True),
        igraph.Graph(random_edges(10, 3000, 20_000), directed=True),
    ],
    ids=["roads", "skewed"],
)
def test_shortest_paths_whose_first_finds_are_not_the_best(client, peer):
    draw = random.Random(11)
    edges = [(a, b, draw.randrange(100) ** 2) for a, b in peer.get_edgelist()]
    hub = max(range(peer.vcount()), key=peer.outdegree)
    found = invoke(client, f"graph:shortest_paths(:{hub})", graph=add_weighted_edges(client, edges))
    assert found == reached(peer.distances(hub, weights=[edge[2] for edge in edges])[0])


def test_a_distance_that_overflows_is_infinite(client):
    graph = "CONSTRUCT { :1 1e308 :2 . :2 1e308 :3 . :4 1 :1 } WHERE {}"
    found = invoke(client, "graph:shortest_paths(:1)", graph=graph)
    assert found == [(1, 0), (2, 1e308), (3, math.inf)]


def test_hops(client, directed):
    hub = max(range(directed.vcount()), key=directed.outdegree)
    distances = directed.distances()
    assert invoke(client, f"graph:bfs(:{hub})") == reached(distances[hub])
    nearest = list(map(min, distances[hub], distances[0]))
    assert invoke(client, "graph:bfs", graph=marking(source=[hub, 0])) == reached(nearest)
    for target in range(8):
        far = distances[hub][target]
        call = f"{CRAY}st_connectivity(:{hub}, :{target})"
        assert invoke(client, call, 1) == [(0 if far == math.inf else far,)]
    far = min(nearest[20:25])
    graph = marking(source=[hub, 0], target=range(20, 25))
    assert invoke(client, f"{CRAY}st_set_connectivity()", 1, graph) == [(far,)]


@pytest.mark.parametrize("mode", ["weak", "strong"])
def test_components(client, directed, mode):
    rows = invoke(client, f"graph:{mode}_components")
    assert groups(rows) == set(map(frozenset, directed.connected_components(mode)))
    assert all(dict(rows)[label] == label for _, label in rows)


def test_strong_components_apart_from_the_largest(client):
    draw = random.Random(4)
    edges = {(v, max(0, min(599, v + draw.randint(-4, 6)))) for v in range(600) for _ in range(2)}
    add_edges(client, edges)
    expected = igraph.Graph(edges, directed=True).connected_components("strong")
    assert sum(size > 2 for size in expected.sizes()) > 10
    assert groups(invoke(client, "graph:strong_components")) == set(map(frozenset, expected))


def test_betweenness(client, directed):
    exact = directed.betweenness()
    call = f"{CRAY}betweenness_centrality"
    assert values(invoke(client, f"{call}(1.0, 0)")) == close(exact)
    assert values(invoke(client, f"{call}()")) == close(scaled(exact))
    sampled = values(invoke(client, f"{call}(0.5, 0)"))
    assert sampled != close(exact)
    assert sum(sampled) == pytest.approx(sum(exact), rel=0.2)
    assert values(invoke(client, f"{call}({math.ceil(len(exact) / 2)}, 0)")) == close(sampled)


def test_cores(client, simple):
    assert values(invoke(client, "graph:k_core")) == simple.coreness()


def test_undirected_triangles(client, simple):
    expected = sorted(tuple(sorted(triangle)) for triangle in simple.list_triangles())
    assert (
        sorted(tuple(sorted(row)) for row in invoke(client, "graph:triangle_list", 3)) == expected
    )
    assert invoke(client, "graph:triangles", 1) == [(len(expected),)]
    counts = Counter(itertools.chain(*expected))
    assert values(invoke(client, "graph:vertex_triangles")) == [
        counts[vertex] for vertex in range(simple.vcount())
    ]
    both_ways = "CONSTRUCT { ?s :link ?o . ?o :link ?s } WHERE { ?s :link ?o }"
    coefficients = invoke(client, "graph:clustering_coefficient", graph=both_ways)
    assert values(coefficients) == close(simple.transitivity_local_undirected(mode="zero"))


def test_directed_triangles_in_each_mode(client):
    edges = set(random_edges(5, 90, 1200, loops=True))
    add_edges(client, edges)
    walks = [(a, b, c) for a, b in edges for c in range(90) if (b, c) in edges]
    walks = [walk for walk in walks if len(set(walk)) == 3]
    open_ = [(b, c, a, 0) for a, b, c in walks if (a, c) in edges]
    rotations = [(a, b, c, 1) for a, b, c in walks if (c, a) in edges]
    cycles = [row for row in rotations if row[0] == min(row[:3])]
    for mode, expected in enumerate([open_ + rotations, open_ + cycles, open_, rotations, cycles]):
        rows = invoke(client, f"{CRAY}triangle_finding({mode})", 4)
        once = mode in (1, 4)
        if once:
            turns = [[(*r[i:3], *r[:i], 1) for i in range(3)] if r[3] else [r] for r in rows]
            rows = sorted(map(min, turns))
        assert rows == sorted(expected)
        assert invoke(client, f"{CRAY}triangle_counting({mode})", 1) == [(len(expected),)]
        roles = Counter((row[i], 0 if once and row[3] else i) for row in expected for i in range(3))
        for vertex, *counts in invoke(client, f"{CRAY}vertex_triangle_counting({mode})", 4):
            assert counts == [roles[vertex, role] for role in range(3)]


def test_mutual_friends_and_suggestions(client, simple):
    friends = list(map(set, simple.get_adjlist()))
    people = range(len(friends))
    assert invoke(client, "graph:mutual_friends", 3) == sorted(
        (a, b, len(friends[a] & friends[b])) for a in people for b in friends[a]
    )

    def suggestions(a, limit):
        mutual = {b: len(friends[a] & friends[b]) for b in people if b not in friends[a] | {a}}
        best = sorted(mutual, key=lambda b: -mutual[b])[:limit]
        return sorted((a, b, mutual[b]) for b in best if mutual[b])

    everyone = [row for a in people for row in suggestions(a, 3)]
    assert invoke(client, "graph:friend_suggestions(3)", 3) == everyone
    assert invoke(client, "graph:friend_suggestions(10, :7)", 3) == suggestions(7, 10)


def test_label_propagation_takes_the_weighted_mode(client):
    edges = [(a, b, (a * b) % 5 + 1) for a, b in random_edges(6, 150, 500)]
    graph = add_weighted_edges(client, edges)
    labels = {v: v for a, b, _ in edges for v in (a, b)}
    for _ in range(4):
        votes = {v: Counter() for v in labels}
        for a, b, weight in edges:
            votes[a][labels[b]] += weight
            votes[b][labels[a]] += weight
        labels = {v: min(own, key=lambda x, own=own: (-own[x], x)) for v, own in votes.items()}
    assert dict(invoke(client, "graph:label_propagation(4)", graph=graph)) == labels


def planted(seed, sizes, inside, across):
    draw = random.Random(seed)
    homes = [home for home, size in enumerate(sizes) for _ in range(size)]
    draw.shuffle(homes)
    pairs = itertools.combinations(range(len(homes)), 2)
    edges = [(a, b) for a, b in pairs if draw.random() < (across, inside)[homes[a] == homes[b]]]
    return edges, homes


@pytest.mark.parametrize("call", ["graph:louvain", f"{CRAY}community_detection_PLM"])
@pytest.mark.parametrize(
    "edges",
    [
        planted(7, [40] * 10, 0.3, 0.02)[0],
        sorted({(min(edge), max(edge)) for edge in random_edges(8, 500, 2000)}),
        igraph.Graph.Lattice([25, 25], circular=False).get_edgelist(),
    ],
    ids=["planted", "skewed", "grid"],
)
def test_louvain_reaches_igraphs_modularity(client, call, edges):
    add_edges(client, edges)
    peer = igraph.Graph(edges)
    random.seed(1)
    found = peer.modularity(values(invoke(client, call)))
    assert found > peer.community_multilevel().modularity - 0.015


@pytest.mark.parametrize("parts", [2, 3, 8])
def test_parts_are_level_and_cut_few_edges(client, parts):
    edges, homes = planted(9, [20] * 24, 0.5, 0.004)
    add_edges(client, edges)
    found = values(invoke(client, f"graph:partition({parts})"))
    sizes = Counter(found)
    assert sorted(sizes) == list(range(parts))
    assert all(size == pytest.approx(480 / parts, rel=0.03) for size in sizes.values())
    cut = sum(found[a] != found[b] for a, b in edges)
    assert cut < 1.1 * sum(homes[a] % parts != homes[b] % parts for a, b in edges)


def test_a_graph_of_no_vertices_or_no_edges(client):
    lone = "CONSTRUCT { ?v a graph:Vertex } WHERE { VALUES ?v { :1 :2 } }"
    for name in [
        *("pagerank", "weak_components", "strong_components", "label_propagation", "louvain"),
        *("community_detection_PLM", "partition", "betweenness_centrality", "k_core"),
        *("vertex_triangles", "vertex_triangle_counting", "clustering_coefficient"),
    ]:
        assert invoke(client, f"graph:{name}") == []
        assert [row[0] for row in invoke(client, f"graph:{name}", graph=lone)] == [1, 2]
    for name in ["triangle_list", "triangle_finding", "mutual_friends", "friend_suggestions"]:
        assert invoke(client, f"graph:{name}") == invoke(client, f"graph:{name}", graph=lone) == []
    assert invoke(client, "graph:triangles", 1) == [(0,)]
