"""Queries that outgrow the memory budget or cut work short, against plain Python."""

import random
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.integration.harness import Client, Cluster, SingleProcess, run_hopgraph
from tests.integration.harness.monitoring import Metrics

NODES = 150_000
BODIES = 60_000
PREFIX = "PREFIX : <urn:x:> "

draw = random.Random(1)
SCORES = [draw.randrange(50_000) for _ in range(NODES)]
TEXTS = [f"text {draw.randrange(NODES):06} {'x' * draw.randrange(30)}" for _ in range(NODES)]
LINKS = [draw.randrange(NODES) for _ in range(NODES)]
# Two zeros and a value of another kind, among values that tie often.
LEVELS = [
    f"{draw.choice([-0.0, 0.0, 1.5, -2.5])}E0" if node % 999 else "7" for node in range(NODES)
]


def name(node):
    return f"urn:x:n{node}"


@pytest.fixture(scope="module", params=["serve", "cluster"])
def small(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    with (folder / "data.ttl").open("w") as out:
        print(PREFIX, file=out)
        for node in range(NODES):
            odd = "; a :Odd" * (node % 2)
            values = f':score {SCORES[node]}; :text "{TEXTS[node]}"; :level {LEVELS[node]}'
            print(f":n{node} {values}; :link :n{LINKS[node]} {odd} .", file=out)
    memory = ["--memory", "16M"]
    if request.param == "serve":
        deployment = SingleProcess(folder, memory)
    else:
        deployment = Cluster(folder, memory, storage_options=memory)
    with deployment:
        deployment.load(folder / "data.ttl")
        yield deployment.client


def body(node):
    return f"{node} " * 100


@pytest.fixture(scope="module")
def bodies(tmp_path_factory):
    """Texts of twice the budget, with a rank in another order than their ids."""
    server = SingleProcess(tmp_path_factory.mktemp("bodies"), ["--memory", "16M"])
    lines = (
        f'<{name(n)}> <urn:x:body> "{body(n)}" ; <urn:x:rank> {LINKS[n]} .\n' for n in range(BODIES)
    )
    (server.data.parent / "data.ttl").write_text("".join(lines))
    run_hopgraph("load", "--data", server.data, server.data.parent / "data.ttl")
    with server:
        yield server


def ask(client, query, **parameters):
    """Returns the rows as tuples of text, or with `explain` the plan."""
    target = "/sparql?" + "&".join(f"{key}={value}" for key, value in parameters.items())
    reply = client.request(
        "POST", target, PREFIX + query, {"Content-Type": "application/sparql-query"}
    ).checked()
    if parameters:
        return reply.text
    results = reply.json()
    names = results["head"]["vars"]
    return [
        tuple(row[n]["value"] for n in names if n in row) for row in results["results"]["bindings"]
    ]


def spilled(client, query):
    assert "spilled" in ask(client, query, explain="profile")
    return ask(client, query)


def test_a_sort_spills(small):
    rows = spilled(small, "SELECT ?t ?n { ?n :text ?t } ORDER BY ?t ?n")
    assert rows == sorted((text, name(node)) for node, text in enumerate(TEXTS))


def test_sorts_at_the_same_time_share_the_budget(small):
    query = (
        f"SELECT ?s {{ ?n :score ?s VALUES ?z {{ 1 2 3 }} }} ORDER BY ?s ?z OFFSET {3 * NODES - 1}"
    )

    def last(_):
        with closing(Client(small.address)) as client:
            return ask(client, query)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(last, range(4))) == [[(str(max(SCORES)),)]] * 4


def test_long_texts_and_names_fit_a_small_budget(tmp_path):
    texts = [f'<urn:x:d{i}> <urn:x:body> "{i} {"x" * 10_000}" .\n' for i in range(3000)]
    names = [f"<urn:x:{'y' * 500}{i:05}> <urn:x:in> <urn:x:{i}> .\n" for i in range(30_000)]
    server = SingleProcess(tmp_path, ["--memory", "16M"])
    run_hopgraph("load", "--data", server.data, "-", stdin="".join(texts + names))
    with server:
        assert len(ask(server.client, "SELECT DISTINCT ?b { ?d :body ?b } LIMIT 3")) == 3
        rows = ask(server.client, "SELECT ?i { ?s :in ?i } ORDER BY ?s")
        assert rows == [(f"urn:x:{i}",) for i in range(30_000)]


def test_a_join_is_hashed_on_the_keys_that_a_row_binds(small):
    query = """SELECT (COUNT(?x) AS ?texts) { ?n :score ?s FILTER (?s < 5000) OPTIONAL { ?n a ?x }
      OPTIONAL { SELECT ?n ?x { ?n :text ?x; :score ?t FILTER (?t < 5000) } LIMIT 999999 } }"""
    assert ask(small, query) == [(str(sum(score < 5000 for score in SCORES)),)]


def test_groups_spill(small):
    query = """SELECT ?t (SUM(?s) AS ?sum) (COUNT(DISTINCT ?l) AS ?links)
      { ?n :text ?t; :score ?s; :link ?l } GROUP BY ?t"""
    groups = defaultdict(list)
    for node, text in enumerate(TEXTS):
        groups[text].append(node)
    assert sorted(spilled(small, query)) == sorted(
        (text, str(sum(SCORES[n] for n in nodes)), str(len({LINKS[n] for n in nodes})))
        for text, nodes in groups.items()
    )


def test_distinct_spills(small):
    rows = spilled(small, "SELECT DISTINCT ?t ?s { ?n :text ?t; :link/:score ?s }")
    assert sorted(rows) == sorted({(text, str(SCORES[LINKS[n]])) for n, text in enumerate(TEXTS)})


def test_a_hash_join_spills(small):
    query = """SELECT (COUNT(*) AS ?pairs) {
      { SELECT ?u { ?a :text ?t BIND(UCASE(?t) AS ?u) } LIMIT 1000000 }
      { SELECT ?u { ?b :text ?t BIND(UCASE(?t) AS ?u) } LIMIT 1000000 } }"""
    assert spilled(small, query) == [(str(sum(n * n for n in Counter(TEXTS).values())),)]


@pytest.mark.parametrize("pattern", ["?m :body ?b", "OPTIONAL { ?m :body ?b }"])
def test_scattered_lookups_decode_few_blocks_twice(bodies, pattern):
    def decoded():
        return Metrics(bodies.client)("hopgraph_block_cache_misses_total")

    before = decoded()
    ask(bodies.client, "SELECT (SUM(STRLEN(?b)) AS ?sum) { ?m :body ?b }")
    scan = decoded() - before
    query = f"SELECT (SUM(?r * STRLEN(?b)) AS ?sum) {{ ?m :rank ?r FILTER (?r < 40000) {pattern} }}"
    expected = sum(LINKS[n] * len(body(n)) for n in range(BODIES) if LINKS[n] < 40000)
    assert ask(bodies.client, query) == [(str(expected),)]
    assert decoded() - before - scan < 8 * scan


def test_optional_rows_wait_within_the_budget(small):
    rows = ask(small, "SELECT ?t ?type { ?n :text ?t OPTIONAL { ?n :link/a ?type } }")
    expected = [(text, "urn:x:Odd")[: 1 + LINKS[node] % 2] for node, text in enumerate(TEXTS)]
    assert sorted(rows) == sorted(expected)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize(
    "predicate, values",
    [
        ("score", SCORES),
        ("text", TEXTS),
        ("level", [float(level) for level in LEVELS]),
        ("link", [name(n) for n in LINKS]),
    ],
    ids=["integers", "strings", "mixed", "nodes"],
)
def test_the_first_rows_of_an_order_are_exact(small, predicate, values, descending):
    key = "DESC(?v)" if descending else "?v"
    query = f"SELECT ?n {{ ?n a :Odd; :{predicate} ?v }} ORDER BY {key} STR(?n) OFFSET 90 LIMIT 30"
    nodes = sorted(range(1, NODES, 2), key=name)
    nodes.sort(key=values.__getitem__, reverse=descending)
    assert ask(small, query) == [(name(node),) for node in nodes[90:120]]


@pytest.mark.parametrize("form", ["FILTER EXISTS", "FILTER NOT EXISTS", "MINUS"])
def test_a_selective_pattern_is_evaluated_once_for_many_rows(small, form):
    score = SCORES[LINKS[LINKS[1]]]
    query = f"SELECT (COUNT(*) AS ?c) {{ ?n a :Odd {form} {{ ?n :link/:link/:score {score} }} }}"
    assert "hash join on ?n" in ask(small, query, explain="plan")
    matches = sum(SCORES[LINKS[LINKS[n]]] == score for n in range(1, NODES, 2))
    expected = matches if form == "FILTER EXISTS" else NODES // 2 - matches
    assert ask(small, query) == [(str(expected),)]


def test_merged_rows_keep_their_number(launch):
    client = launch(SingleProcess).client
    links = {(node, LINKS[node * 3 + i] % 30_000) for node in range(30_000) for i in range(3)}
    client.add("".join(f"<{name(a)}> <urn:x:link> <{name(b)}> .\n" for a, b in links))
    walks = Counter(range(30_000))
    for _ in range(4):
        before, walks = walks, Counter()
        for a, b in links:
            walks[b] += before[a]
    query = "SELECT (COUNT(*) AS ?walks) { ?a :link/:link/:link/:link ?b }"
    assert "merge equal rows" in ask(client, query, explain="plan")
    assert ask(client, query) == [(str(walks.total()),)]


def test_merged_rows_may_stand_for_more_than_32_bits(launch):
    client = launch(SingleProcess).client
    size, degree, steps = 3000, 20, 10
    links = ((node, (node + 7 * i) % size) for node in range(size) for i in range(degree))
    client.add("".join(f"<{name(a)}> <urn:x:link> <{name(b)}> .\n" for a, b in links))
    query = f"SELECT (COUNT(*) AS ?walks) {{ ?a {'/'.join([':link'] * steps)} ?b }}"
    assert ask(client, query) == [(str(size * degree**steps),)]


def test_a_top_k_query_reads_little_of_the_value_index(small):
    query = "SELECT ?n { ?n :score ?s FILTER(?s < 30000) } ORDER BY DESC(?s) ?n LIMIT 5"
    plan = ask(small, query, explain="profile")
    scan = next(line for line in plan.splitlines() if "best first" in line)
    assert int(scan.split()[1]) < NODES / 10, plan
    best = sorted((-score, name(node)) for node, score in enumerate(SCORES) if score < 30000)
    assert ask(small, query) == [(node,) for _, node in best[:5]]
