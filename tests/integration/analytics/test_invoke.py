"""CONSTRUCT … INVOKE … PRODUCING as a part of SPARQL."""

import itertools

import pytest

from tests.integration.analytics import EDGES, PREFIXES, add_edges, invoke
from tests.integration.harness import RequestError

HOPS = f"{EDGES} INVOKE graph:bfs(:0) PRODUCING ?s ?hops"


@pytest.fixture
def chain(client):
    add_edges(client, itertools.pairwise(range(5)))
    client.add('<urn:v:1> <urn:v:name> "one" . <urn:v:9> <urn:v:name> "nine" .')
    return client


def select(client, text):
    """The rows as text, which must be the same with and without the optimiser."""
    answers = [
        client.query(PREFIXES + text, "text/csv", optimize=optimize).text.split()[1:]
        for optimize in ("true", "false")
    ]
    assert answers[0] == answers[1]
    return [row.replace("urn:v:", "") for row in answers[0]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (f"SELECT ?name ?hops {{ ?s :name ?name {{ {HOPS} }} }}", ["one,1"]),
        (f"SELECT ?name ?hops {{ {HOPS} . ?s :name ?name }}", ["one,1"]),
        (
            f"SELECT ?name ?hops {{ ?s :name ?name OPTIONAL {{ {HOPS} }} }} ORDER BY ?name",
            ["nine,", "one,1"],
        ),
        (f"SELECT ?name {{ ?s :name ?name MINUS {{ {HOPS} }} }}", ["nine"]),
        (f"SELECT ?name {{ ?s :name ?name FILTER EXISTS {{ {HOPS} }} }}", ["one"]),
        (f"SELECT ?name {{ ?s :name ?name FILTER NOT EXISTS {{ {HOPS} }} }}", ["nine"]),
        (
            f"SELECT ?hops {{ ?s :name ?n OPTIONAL {{ {HOPS} FILTER(STRLEN(?n) = ?hops + 2) }}"
            " FILTER BOUND(?hops) }",
            ["1"],
        ),
        (f"SELECT ?hops {{ {HOPS} FILTER(?s = :3) }}", ["3"]),
        (f"SELECT ?hops {{ VALUES ?s {{ :4 }} {HOPS} }}", ["4"]),
        (f"SELECT * {{ {HOPS} }} ORDER BY DESC(?hops) LIMIT 2", ["4,4", "3,3"]),
        (f"SELECT (COUNT(*) AS ?n) {{ {{ SELECT * {{ {HOPS} }} LIMIT 3 }} }}", ["3"]),
        (f"SELECT (SUM(?hops) AS ?n) {{ {{ {HOPS} }} UNION {{ {HOPS} }} }}", ["20"]),
        (f"SELECT ?o {{ {HOPS} FILTER(?hops = 1) BIND(7 AS ?o) }}", ["7"]),
        (
            f"SELECT * {{ CONSTRUCT {{ ?hops 2.5 'end' }} WHERE {{ {HOPS} }}"
            " INVOKE graph:shortest_paths(3) PRODUCING ?v ?far } ORDER BY ?far",
            ["3,0", "end,2.5"],
        ),
        (
            "SELECT (COUNT(*) AS ?n) { CONSTRUCT { ?s :link ?o } WHERE { SELECT * { ?s :link ?o }"
            " ORDER BY ?s LIMIT 2 } INVOKE graph:k_core PRODUCING ?v }",
            ["3"],
        ),
    ],
)
def test_a_call_joins_like_a_subquery(chain, query, expected):
    assert select(chain, query) == expected


def test_a_call_reads_the_active_graph_and_an_updates_own_writes(chain):
    chain.update(PREFIXES + "INSERT DATA { GRAPH :g { :0 :link :4 } }")
    assert select(chain, f"SELECT ?s {{ GRAPH :g {{ {HOPS} }} }} ORDER BY ?s") == ["0", "4"]
    assert select(chain, f"SELECT ?s FROM :g {{ {HOPS} }} ORDER BY ?s") == ["0", "4"]
    chain.update(
        f"{PREFIXES} INSERT DATA {{ :0 :link :3 }} ; INSERT {{ ?s :far ?hops }} WHERE {{ {HOPS} }}"
    )
    assert select(chain, "SELECT ?hops { :4 :far ?hops }") == ["2"]


def test_the_graph_is_a_set_of_statements(chain):
    twice = "CONSTRUCT { ?s :link ?o . ?s :also ?o } WHERE { ?s :link ?o VALUES ?x { 1 2 } }"
    assert invoke(chain, "graph:pagerank", graph=twice) == invoke(chain, "graph:pagerank")


def test_a_bad_call_is_refused_before_the_rows_of_another_branch(server):
    add_edges(server.client, itertools.pairwise(range(30_000)))
    late = f"?s :link :1 {EDGES} INVOKE graph:bfs(:0, :1) PRODUCING ?s"
    with pytest.raises(RequestError, match="at most 1 arguments"):
        server.client.query(f"{PREFIXES} SELECT * {{ {{ ?a :link ?b }} UNION {{ {late} }} }}")


def test_a_chain_of_20000_takes_as_many_supersteps(server):
    add_edges(server.client, itertools.pairwise(range(20_001)))
    assert invoke(server.client, "graph:bfs(:0)") == [(v, v) for v in range(20_001)]
    assert len({label for _, label in invoke(server.client, "graph:weak_components")}) == 1
    assert all(v == label for v, label in invoke(server.client, "graph:strong_components"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (f"{EDGES} INVOKE graph:rank() PRODUCING ?v", "is not an algorithm; there are badrank"),
        (f"{EDGES} INVOKE graph:pagerank(0, 2) PRODUCING ?v", "'damping' must be a number from 0"),
        (f"{EDGES} INVOKE graph:louvain(1.5) PRODUCING ?v", "'steps' must be an integer"),
        (f"{EDGES} INVOKE graph:k_core(1) PRODUCING ?v", "at most 0 arguments"),
        (f"{EDGES} INVOKE graph:k_core PRODUCING ?a ?b ?c", "produces 2 columns, not 3"),
        (f"{EDGES} INVOKE graph:k_core PRODUCING ?a ?a", r"\?a is listed twice"),
        (f"{EDGES} INVOKE graph:bfs(?v) PRODUCING ?v", "a constant"),
        (f"{EDGES} INVOKE graph:bfs() PRODUCING ?v", "needs a source vertex"),
        (f"{EDGES} INVOKE graph:bfs(:9) PRODUCING ?v", "source <urn:v:9> is on no edge"),
        (f"{EDGES} INVOKE graph:betweenness_centrality(1.5) PRODUCING ?v", "'starts' must be"),
        (f"{EDGES} PRODUCING ?v", "INVOKE"),
        (f"GRAPH ?g {{ {HOPS} }}", "inside GRAPH with a variable"),
        ("CONSTRUCT { [] :p 1 } WHERE {} INVOKE graph:k_core PRODUCING ?v", "blank nodes"),
        ("CONSTRUCT { 1 -2 3 } WHERE {} INVOKE graph:louvain PRODUCING ?v", "weight must be"),
        ("CONSTRUCT { 1 'x' 3 } WHERE {} INVOKE graph:louvain PRODUCING ?v", 'not "x"'),
        (
            f"?s :name ?n FILTER(false) OPTIONAL {{ {EDGES} INVOKE :no PRODUCING ?s }}",
            "not an algo",
        ),
        *(
            (
                f"CONSTRUCT {{ 1 1e308 2 ; 9e307 2 }} WHERE {{}} INVOKE graph:{name} PRODUCING ?v",
                "too large to add up",
            )
            for name in ("pagerank", "label_propagation", "louvain", "partition")
        ),
        ("CONSTRUCT { 1 1e-320 2 } WHERE {} INVOKE graph:pagerank PRODUCING ?v", "too small"),
    ],
)
def test_a_bad_call_is_refused_with_its_cause(chain, call, message):
    with pytest.raises(RequestError, match=message) as refusal:
        chain.query(f"{PREFIXES} SELECT * {{ {call} }}")
    assert refusal.value.reply.status == 400
