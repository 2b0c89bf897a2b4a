"""DQL's queries, from the case files in tests/data/dql_queries.

A case is three lines: "# name", the query, and either the reply's data or "error: " and part of the
message. The expected data is what Dgraph v25 answers.
"""

import json
from pathlib import Path
from random import Random

import pytest

from tests.integration.harness import Cluster, SingleProcess

CASES = Path(__file__).parent.parent / "data" / "dql_queries"


def post(client, target, body, media_type="application/dql"):
    return client.request("POST", target, body, {"Content-Type": media_type})


def write(client, schema, rdf):
    assert "errors" not in post(client, "/alter", schema).json()
    mutation = f"{{ set {{\n{rdf}\n}} }}"
    assert (
        "errors" not in post(client, "/mutate?commitNow=true", mutation, "application/rdf").json()
    )


def ask(client, query):
    reply = post(client, "/query", query).json()
    assert "errors" not in reply
    return reply["data"]


def refusal(client, query):
    return post(client, "/query", query).json()["errors"][0]["message"]


def read_cases():
    for path in sorted(CASES.glob("*.txt")):
        for case in path.read_text(encoding="utf-8").split("\n\n"):
            name, query, expected = case.splitlines()
            yield pytest.param(query, expected, id=f"{path.stem}: {name.removeprefix('# ')}")


@pytest.fixture(scope="module", params=[SingleProcess, Cluster], ids=["serve", "cluster"])
def library(request, tmp_path_factory):
    deployment = request.param(tmp_path_factory.mktemp("library"))
    try:
        deployment.start()
        schema, rdf = (
            (CASES / name).read_text(encoding="utf-8") for name in ("library.schema", "library.rdf")
        )
        write(deployment.client, schema, rdf)
        yield deployment.client
        deployment.check()
    finally:
        deployment.kill()


@pytest.mark.parametrize(("query", "expected"), list(read_cases()))
def test_case(library, query, expected):
    if expected.startswith("error: "):
        assert expected.removeprefix("error: ") in refusal(library, query)
    else:
        assert ask(library, query) == json.loads(expected)


def test_rdf_output(library):
    query = "{ q(func: uid(0x2)) { name mentor { name } } }"
    assert post(library, "/query?respFormat=rdf", query).json()["data"].splitlines() == [
        '<0x2> <name> "Ben Stone" .',
        "<0x2> <mentor> <0x1> .",
        '<0x1> <name> "Ada Brook" .',
    ]


def test_open_predicates_need_no_schema(launch):
    client = launch(SingleProcess).client
    client.update("""
        PREFIX : <urn:hopgraph:predicate:>
        INSERT DATA {
            <urn:a> :label "red fox", "Fuchs"@de ; :size 7 ; :near <urn:b>, "the barn" .
            <urn:b> :label "grey owl" ; :size 2.5 .
        }""")
    assert ask(
        client,
        """{
            a(func: anyofterms(label, "fox")) { label label@de near { label } }
            b(func: lt(size, 5)) { size ~near { count(near) } }
            c(func: has(size), orderasc: size) { label }
        }""",
    ) == {
        "a": [
            {
                "label": ["red fox"],
                "label@de": ["Fuchs"],
                "near": [{"label": ["grey owl"]}, "the barn"],
            }
        ],
        "b": [{"size": [2.5], "~near": [{"count(near)": 2}]}],
        "c": [{"label": ["grey owl"]}, {"label": ["red fox"]}],
    }
    assert {"predicate": "size", "list": True} in ask(client, "schema { list }")["schema"]
    # A node that has an IRI comes after every other, on a first page too.
    write(client, "other: int .", '<0x5> <label> "late" .')
    assert ask(client, "{ q(func: has(label), first: 1) { uid } }") == {"q": [{"uid": "0x5"}]}


def test_large_levels(launch, kind):
    client = launch(kind).client
    count = 5000
    rank = {node: node * 7919 % count for node in range(1, count + 1)}
    write(
        client,
        "rank: int @index(int) .\nnext: [uid] .",
        "\n".join(
            f'<{node}> <rank> "{rank[node]}" .\n<{node}> <next> <{node + 1}> .' for node in rank
        ),
    )
    ranked = ask(client, "{ q(func: has(rank), orderdesc: rank) { rank } }")["q"]
    assert [node["rank"] for node in ranked] == sorted(rank.values(), reverse=True)

    def hops(nodes):
        query = f"{{ q(func: lt(rank, {nodes})) {{ next {{ rank next {{ rank }} }} }} }}"
        return post(client, "/query", query).calls["hops"]

    assert hops(count) == hops(10)


def test_limits_of_a_reply(launch):
    client = launch(SingleProcess, ["--memory", "256M"]).client
    chain = [f"<{node}> <next> <{node + 1}> ." for node in range(1, 3000)]
    clique = [f"<{a}> <peer> <{b}> ." for a in range(1, 11) for b in range(1, 11)]
    write(client, "next: [uid] .\npeer: [uid] .", "\n".join(chain + clique))
    assert "levels deep" in refusal(client, "{ q(func: uid(1)) @recurse { uid next } }")
    reached = "{ var(func: uid(1)) @recurse { n as next } q(func: uid(n)) { count(uid) } }"
    assert ask(client, reached) == {"q": [{"count": 2999}]}
    exploding = "{ q(func: uid(1)) @recurse(depth: 30, loop: true) %s { u: uid peer } }"
    assert "too large" in refusal(client, exploding % "")
    assert "too large" in refusal(client, exploding % "@normalize")


def reads(client, query):
    reply = post(client, "/query", query).json()
    return sum(reply["extensions"]["metrics"]["num_uids"].values())


def path_of(node):
    onward = node.get("near") or node.get("far")
    return [int(node["uid"], 16), *(path_of(onward) if onward else [])]


def write_edges(client, **graphs):
    schema = "".join(f"{name}: [uid] @reverse .\n" for name in graphs)
    edges = (f"<{a}> <{name}> <{b}> ." for name, pairs in graphs.items() for a, b in pairs)
    write(client, schema, "\n".join(edges))


@pytest.mark.parametrize("size", [8, 30, 200])
def test_paths_from_both_ends_are_those_from_one(launch, size):
    client, draw = launch(SingleProcess).client, Random(size)
    nodes = range(1, size + 1)
    near = [(a, a + draw.randint(1, 3)) for a in nodes for _ in range(2)]
    far = [draw.choices(nodes, k=2) for _ in range(size // 2)]
    write_edges(client, near=near, far=far)
    limits = ["", "", ", depth: 2", ", depth: 5", ", minweight: 4", ", maxweight: 5"]
    for _ in range(300):
        start, end = draw.choices(nodes, k=2)
        count = draw.choice([1, 2, 3, 10])
        avoided = f"@filter(not uid({draw.choice(nodes)}, {draw.choice(nodes)}))"
        condition = avoided if count == 1 or draw.random() < 0.3 else ""
        head = f"shortest(from: {start}, to: {end}, numpaths: {count}{draw.choice(limits)})"
        other = draw.choice(["far", "far ~far", "~near"])
        query = f"{{ {head} {{ near%s {condition} {other} }} }}"
        # A page, even one that holds every edge, is searched from the start alone.
        assert ask(client, query % "") == ask(client, query % "(first: 99)"), query


def test_several_paths_read_little_of_a_wide_graph(launch):
    client, draw, size = launch(SingleProcess).client, Random(1), 20_000
    far = [(a, draw.randint(1, size)) for a in range(1, size + 1) for _ in range(5)]
    write_edges(client, far=[*far, (1, size + 1), (size + 2, 2)])
    for start, end, count in [(1, 2, 3), (1, size + 1, 1), (size + 2, 2, 1), (1, size + 2, 0)]:
        query = f"{{ shortest(from: {start}, to: {end}, numpaths: 3) {{ far }} }}"
        paths = [path_of(path) for path in ask(client, query).get("_path_", [])]
        assert [(path[0], path[-1]) for path in paths] == [(start, end)] * count
        assert reads(client, query) < size / 10


def test_a_search_ends_with_the_side_that_runs_out(launch):
    client = launch(SingleProcess).client
    write_edges(client, near=[(1, 2), (1, 3), *((n, n + 1) for n in range(10, 3000))])
    for count in (1, 2):
        assert (
            reads(client, f"{{ shortest(from: 1, to: 3000, numpaths: {count}) {{ near }} }}") < 20
        )


@pytest.mark.parametrize(
    "fields",
    [
        "n as near",
        "n as ~near far",
        "near n as ~far",
        "near far n as uid",
        "n as open ~open",
        "near n as rank",
        "near far @facets(n as cost)",
        "n as near @filter(not uid(250)) far",
        "n as near far(first: 1)",
        "n as uid near expand(_all_)",
    ],
)
@pytest.mark.parametrize("roots", ["1", "300", "1, 500"])
def test_a_deep_recursion_defines_what_it_does_level_by_level(deep, fields, roots):
    query = (
        f"{{ var(func: uid({roots})) @recurse%s {{ {fields} }} q(func: uid(n)) {{ uid val(n) }} }}"
    )
    assert ask(deep, query % "") == ask(deep, query % "(depth: 9999)")


@pytest.mark.parametrize("edge", ["near", "open", "late"])
def test_a_deep_recursion_takes_no_plan_for_each_level(deep, edge):
    query = f"{{ var(func: uid(1)) @recurse {{ n as {edge} }} q(func: uid(n)) {{ count(uid) }} }}"
    reply = post(deep, "/query", query)
    assert reply.json()["data"] == {"q": [{"count": 399}]}
    assert reply.calls["hops"] < 100


@pytest.fixture(scope="module", params=[SingleProcess, Cluster], ids=["serve", "cluster"])
def deep(request, tmp_path_factory):
    """Two chains, with a few edges between and out of them."""
    linked = [*range(1, 400), *range(500, 800)]
    near = [f"<{a}> <near> <{a + 1}> ." for a in linked]
    pairs = [(150, 600), (150, 900), (390, 2), (700, 200), (700, 900), (901, 100)]
    far = [f"<{a}> <far> <{b}> (cost={a}) ." for a, b in pairs]
    ranks = [f'<{a}> <rank> "{a}" .' for a in range(1, 1000, 7)]
    ranks += ['<120> <dgraph.type> "Far" .']
    schema = "near: [uid] @reverse .\nfar: [uid] @reverse .\nrank: int .\ntype Far { far }"
    with request.param(tmp_path_factory.mktemp("deep")) as deployment:
        write(deployment.client, schema, "\n".join(near + far + ranks))
        # `open` leads to a literal from both chains, and `late` gets its type after its edges.
        node, predicate = "<urn:hopgraph:node:{:#x}>".format, "<urn:hopgraph:predicate:{}>".format
        statements = [f'{node(a)} {predicate("open")} "x" .' for a in (300, 600)] + [
            f"{node(a)} {predicate(name)} {node(a + 1)} ."
            for name in ("open", "late")
            for a in linked
        ]
        deployment.client.add("\n".join(statements))
        assert "errors" not in post(deployment.client, "/alter", "late: [uid] .").json()
        yield deployment.client
