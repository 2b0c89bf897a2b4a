"""Anchored mode."""

import itertools
from contextlib import closing

import pytest

from tests.integration.harness import (
    Cluster,
    DqlClient,
    DqlError,
    RequestError,
    SingleProcess,
    objects,
    run_hopgraph,
)
from tests.integration.harness.streams import Events

BUDGET = 1000
PREFIX = "PREFIX : <urn:hopgraph:predicate:> PREFIX n: <urn:hopgraph:node:> "
SCHEMA = """email: string @index(exact) @unique . name: string @index(exact, term) .
    age: int @index(int) . knows: [uid] @reverse @count . fan: [uid] @reverse . next: uid .
    type Person { name knows }"""
HUB = "0x5000"


def statements():
    for n in range(1, 21):
        yield from (f'<{n:#x}> <email> "{n}@x"', f'<{n:#x}> <name> "p{n % 5}"')
        yield from (f'<{n:#x}> <age> "{n}"', f'<{n:#x}> <dgraph.type> "Person"')
        yield from (f"<{n:#x}> <knows> <{(n + step) % 20 + 1:#x}>" for step in (0, 1))
    for n in range(0x1000, 0x1000 + 3 * BUDGET):
        yield f"<{HUB}> <fan> <{n:#x}>"
    for n in range(0x1000, 0x1000 + BUDGET + 100):
        yield f"<{n:#x}> <next> <{n + 1:#x}>"


def fill(deployment):
    dql = DqlClient(deployment.client)
    dql.alter(SCHEMA)
    dql.set(*statements())
    deployment.client.add("<urn:a> <urn:tag> 'x', 'y' . <urn:g> { <urn:a> <urn:link> <urn:b> }")
    return deployment


@pytest.fixture(scope="module", params=[SingleProcess, Cluster], ids=["serve", "cluster"])
def anchored(request, tmp_path_factory):
    options = ["--anchored", "--fan-out", str(BUDGET)]
    with request.param(tmp_path_factory.mktemp("anchored"), options) as deployment:
        yield fill(deployment)


@pytest.fixture(scope="module")
def free(tmp_path_factory):
    with SingleProcess(tmp_path_factory.mktemp("free")) as server:
        yield fill(server)


@pytest.mark.parametrize(
    "pattern",
    [
        "n:0x1 :knows/:knows ?x . ?x :name ?n",
        "?x :knows n:0x3",
        "n:0x1 ?p ?o",
        "?x :email '3@x' ; :knows ?y",
        "?x :email ?e FILTER(?e IN ('3@x', '4@x'))",
        "VALUES ?e { '3@x' '4@x' } ?x :email ?e ; :age ?a",
        "?x :name ?n FILTER(?x = n:0x2)",
        "BIND(n:0x2 AS ?x) ?x :name ?n",
        "?x :name 'p3' . n:0x1 :knows ?x",
        "VALUES ?n { 'p2' 'p3' } ?x :name ?n . n:0x1 :knows ?x",
        "n:0x1 :knows ?x . ?x :age ?a FILTER(?a > 2)",
        "n:0x1 :knows ?x OPTIONAL { ?x :knows ?y OPTIONAL { ?y :name ?n } }",
        "n:0x1 :knows ?x FILTER NOT EXISTS { ?x :name 'p2' }",
        "n:0x1 :knows ?x MINUS { ?x :age 2 }",
        "{ ?x :name ?v } UNION { ?x :age ?v } n:0x1 :knows ?x",
        "{ n:0x1 :knows ?x } UNION { ?x :email '9@x' } ?x :name ?n",
        "{ SELECT ?x { n:0x1 :knows ?x } ORDER BY ?x LIMIT 1 } ?x :name ?n",
        "n:0x1 :knows+ ?x",
        "n:0x1 !:knows ?x",
        "?x ?p n:0x3",
        "n:0x1 :knows ?x, ?y . ?x :knows ?y",
        "{ SELECT ?x (COUNT(*) AS ?n) { n:0x1 :knows ?x . ?x :knows ?y } GROUP BY ?x } ?x :age ?a",
        "?x :knows* ?y . ?x :email '1@x'",
        "GRAPH ?g { <urn:a> <urn:link> ?o }",
        f"{{ SELECT (COUNT(*) AS ?n) {{ n:{HUB} :fan ?x }} }}",
        f"{{ SELECT ?x {{ n:{HUB} :fan ?x }} LIMIT 5 }}",
    ],
)
def test_an_anchored_query_has_its_usual_answer(anchored, free, pattern):
    query = f"{PREFIX} SELECT * {{ {pattern} }}"
    expected = sorted(free.client.rows(query), key=str)
    assert expected
    assert sorted(anchored.client.rows(query), key=str) == expected


def test_neither_statistics_nor_the_written_order_lead_to_a_scan(anchored):
    """Scanning the 20 ages would be far cheaper than starting from the hub."""
    patterns = [f"n:{HUB} :fan ?x", "?x :knows ?y", "?y :age 3", "?y :name ?n"]
    for order in itertools.permutations(patterns):
        query = f"{PREFIX} SELECT * {{ {' . '.join(order)} }} ORDER BY ?n LIMIT 1"
        assert ":fan>" in anchored.client.query(query, explain="plan").text.split("match")[1]


@pytest.mark.parametrize(
    ("pattern", "named"),
    [
        ("?s ?p ?o", "?s ?p ?o"),
        ("?s <urn:tag> ?o", "?s <urn:tag> ?o"),
        ("{ SELECT * { ?s <urn:tag> ?o } LIMIT 1 }", "?s <urn:tag> ?o"),
        ("?s <urn:tag> 'x'", '?s <urn:tag> "x"'),
        ("VALUES ?o { 'x' } ?s <urn:tag> ?o", "?s <urn:tag> ?o"),
        ("BIND('x' AS ?o) ?s <urn:tag> ?o", "?s <urn:tag> ?o"),
        ("?s <urn:tag>+ 'x'", "<urn:tag>"),
        ("'x' :next* ?o . ?s <urn:tag> ?o", "?s <urn:tag> ?o"),
        ("?s ?p '3@x'", '?s ?p "3@x"'),
        ("?x :email ?e FILTER(?e > '3')", "email> ?e"),
        ("VALUES ?s { <urn:a> UNDEF } ?s <urn:tag> ?o", "?s <urn:tag> ?o"),
        ("n:0x1 :name ?n . ?s <urn:tag> ?o", "?s <urn:tag> ?o"),
        ("n:0x1 :name ?n OPTIONAL { n:0x1 :next ?s } ?s <urn:tag> ?o", "?s <urn:tag> ?o"),
        ("{ n:0x1 :knows ?s } UNION { n:0x1 :name ?n } ?s <urn:tag> ?o", "?s <urn:tag> ?o"),
        ("n:0x1 :knows ?s { SELECT ?s { ?s <urn:tag> ?o } LIMIT 9 }", "<urn:tag>"),
        ("n:0x1 :name ?n FILTER EXISTS { ?s <urn:tag> ?o }", "?s <urn:tag> ?o"),
        ("?x :knows+ ?y", "knows>"),
        ("GRAPH <urn:g> { ?s ?p ?o }", "?s ?p ?o in <urn:g>"),
        ("GRAPH ?g { }", "?g is-named-graph"),
    ],
)
def test_a_scan_is_refused_at_planning_by_name(anchored, pattern, named):
    for parameters in ({}, {"explain": "plan"}, {"optimize": "false"}):
        with pytest.raises(RequestError, match="403: anchored mode refuses to match") as refusal:
            anchored.client.query(f"{PREFIX} SELECT * {{ {pattern} }}", **parameters)
        assert named in str(refusal.value) or "optimize" in parameters


@pytest.mark.parametrize(
    "query",
    [
        "q(func: uid(1)) { name count(knows) knows(orderdesc: age, first: 1) { ~knows { age } } }",
        'q(func: eq(email, ["3@x", "4@x"])) { expand(_all_) { name } }',
        'q(func: uid(1, 2, 3)) @filter(anyofterms(name, "p1 p2") and gt(age, 1)) { name }',
        'q(func: uid(1)) { knows @filter(eq(name, ["p2", "p4"]) or type(Robot)) { name } }',
        "q(func: uid(1, 2, 3), orderdesc: age, first: 2) @filter(has(knows)) { name }",
        "q(func: uid(1, 2)) @filter(uid_in(knows, 0x3) and not eq(count(knows), 0)) { name }",
        "q(func: uid(1, 2)) @cascade { name knows @groupby(name) { count(uid) } }",
        "var(func: uid(1)) { knows { a as age } } q(func: uid(a), orderasc: val(a)) { val(a) }",
        "q(func: uid(1)) @recurse(depth: 3) { name knows }",
        "p as shortest(from: 0x1, to: 0x3) { knows } q(func: uid(p)) { name }",
        "q(func: uid(1)) { uid <urn:tag> nothing }",
        f"q(func: uid({HUB})) {{ count(fan) fan(first: 3) {{ next {{ uid }} }} }}",
    ],
)
def test_anchored_dql_has_its_usual_answer(anchored, free, query):
    answers = [DqlClient(each.client).query(f"{{ {query} }}") for each in (anchored, free)]
    assert answers[0]["q"]
    assert answers[0] == answers[1]


@pytest.mark.parametrize(
    ("root", "named"),
    [
        ("has(name), first: 1", "name"),
        ('eq(name, "p1")', "name"),
        ('anyofterms(name, "p1")', "name"),
        ("ge(age, 3)", "age"),
        ("gt(count(knows), 1)", "knows"),
        ("type(Person)", "dgraph.type"),
        ("has(name), orderasc: age, first: 1", "name"),
        ("has(<urn:tag>)", "urn:tag"),
        ('ge(email, "3@x")', "email"),
        ("eq(count(knows), 2)", "knows"),
    ],
)
def test_a_dql_root_that_scans_is_refused(anchored, root, named):
    message = f"line 2, column 1: anchored mode refuses to match .*{named}>"
    with pytest.raises((RequestError, DqlError), match=message):
        DqlClient(anchored.client).query(f"{{\nq(func: {root}) {{ uid }} }}")


def test_the_budget_covers_a_whole_request(anchored):
    client, dql = anchored.client, DqlClient(anchored.client)
    some = f"fan(first: {BUDGET // 3}) {{ uid }}"
    assert len(dql.query(f"{{ q(func: uid({HUB})) {{ {some} }} }}")["q"][0]["fan"]) == BUDGET // 3
    assert len(client.rows(f"{PREFIX} SELECT * {{ n:{HUB} :fan ?x }} LIMIT {BUDGET}")) == BUDGET
    blocks = " ".join(f"q{n}(func: uid({HUB})) {{ {some} }}" for n in range(4))
    for request in [
        lambda: client.query(f"{PREFIX} SELECT * {{ n:{HUB} :fan ?x }} LIMIT {BUDGET + 1}"),
        lambda: client.query(f"{PREFIX} SELECT (COUNT(*) AS ?n) {{ n:0x1000 (:next|:knows)+ ?x }}"),
        lambda: client.query(f"{PREFIX} SELECT (COUNT(*) AS ?n) {{ n:0x1000 :next+ ?x }}"),
        lambda: client.query(f"{PREFIX} DESCRIBE n:{HUB}", accept="text/turtle"),
        lambda: client.query(f"{PREFIX} ASK {{ n:{HUB} :fan ?x FILTER(STR(?x) = 'none') }}"),
        lambda: dql.query(f"{{ q(func: uid({HUB})) @recurse(depth: 3) {{ uid fan }} }}"),
        lambda: dql.query(f"{{ shortest(from: {HUB}, to: 0x1) {{ fan knows }} }}"),
        lambda: client.update(f"{PREFIX} DELETE WHERE {{ n:{HUB} :fan ?x }}"),
        lambda: dql.query(f"{{ {blocks} }}"),
    ]:
        with pytest.raises((RequestError, DqlError), match=f"fan-out budget of {BUDGET} rows"):
            request()
    assert client.count(f"<urn:hopgraph:node:{HUB}> ?p ?o") == 3 * BUDGET


def test_writes_go_on_unless_they_scan(anchored):
    client, dql = anchored.client, DqlClient(anchored.client)
    dql.set(*(f'_:n{n} <email> "many{n}"' for n in range(2 * BUDGET)), '_:n0 <fresh> "x"')
    with pytest.raises(DqlError, match="duplicate value"):
        dql.set('_:a <email> "many7"')
    upsert = 'upsert { query { v as var(func: %s) } mutation { set { uid(v) <fresh> "y" . } } }'
    dql.mutate(upsert % 'eq(email, "many1")')
    client.update(f"{PREFIX} DELETE WHERE {{ ?x :email 'many0' ; :fresh ?f }}")
    assert client.values(f"{PREFIX} SELECT ?f {{ ?x :email 'many1' ; :fresh ?f }}") == ["y"]
    for scan in [
        lambda: dql.mutate(upsert % "has(fresh)"),
        lambda: client.update("DELETE WHERE { ?s <urn:tag> ?o }"),
        lambda: client.update("COPY DEFAULT TO <urn:copy>"),
    ]:
        with pytest.raises((RequestError, DqlError), match="anchored mode refuses"):
            scan()


def test_loads_feeds_and_objects_go_on(anchored, tmp_path):
    data, schema = tmp_path / "data.rdf", tmp_path / "data.schema"
    data.write_text('_:a <email> "loaded@x" .\n_:a <loaded> "1" .\n')
    schema.write_text("loaded: int .")
    anchored.load("--schema", schema, data)
    line = '<urn:fed> <urn:hopgraph:predicate:email> "fed@x" .'
    run_hopgraph("load", "--server", anchored.grpc, "--follow", "-", stdin=line)
    with closing(objects.ObjectsClient(anchored.grpc)) as api:
        (node,) = api.write(objects.create("Robot", email="made@x")).ids
        api.write(objects.update(node, model=1), objects.add(node, "built", 1, 0))
        assert api.read(objects.count(node, "built")).results[0].count == 1
    emails = "VALUES ?e { 'loaded@x' 'fed@x' 'made@x' } ?x :email ?e"
    assert len(anchored.client.rows(f"{PREFIX} SELECT * {{ {emails} }}")) == 3


def test_the_other_ways_to_scan_are_closed(anchored, tmp_path):
    client = anchored.client
    invoke = f"""{PREFIX} SELECT * {{ CONSTRUCT {{ n:0x1 :knows ?o }} WHERE {{ n:0x1 :knows ?o }}
        INVOKE <urn:hopgraph:graph:k_core> PRODUCING ?vertex }}"""
    for scan in [
        *(lambda t=t: client.request("GET", t).checked() for t in ("/store", "/store?graph=urn:g")),
        lambda: client.query(invoke),
        lambda: closing(Events(anchored.http, {"query": "ASK { ?s ?p ?o }"})),
    ]:
        with pytest.raises(RequestError, match="403: anchored mode refuses"):
            scan()
    for command in [
        ["export"],
        ["export", "--format", "dgraph-rdf", "--schema", tmp_path / "schema"],
        ["run", "pagerank", "--edges", "knows"],
        ["query", "ASK { ?s ?p ?o }"],
    ]:
        result = run_hopgraph(*command, "--server", anchored.grpc, check=False)
        assert (result.returncode, result.stdout) == (1, ""), command
        assert "anchored mode refuses" in result.stderr


def test_a_group_is_anchored_under_the_least_budget(site):
    root = site.root
    root.http.add("<urn:s> <urn:p> 1, 2, 3, 4, 5 .")
    app, analyst = site.add_user("app", "read *"), site.add_user("analyst", "read *")
    everything, one_node = "SELECT * { ?s <urn:p> ?o }", "SELECT * { <urn:s> <urn:p> ?o }"
    root.access("anchor", "app")
    assert "anchored\tapp\t100000\n" in root.access("list")
    assert len(app.http.rows(one_node)) == len(analyst.http.rows(everything)) == 5
    with pytest.raises(RequestError, match="403: anchored mode refuses"):
        app.http.rows(everything)
    with pytest.raises(ChildProcessError, match="only a guardian"):
        app.access("unanchor", "app")
    with pytest.raises(ChildProcessError, match="guardians cannot be anchored"):
        root.access("anchor", "guardians")

    root.access("add-group", "strict")
    root.access("anchor", "strict", "--fan-out", "4")
    root.access("join", "app", "strict")
    with pytest.raises(RequestError, match="budget of 4 rows"):
        app.http.rows(one_node)
    root.access("remove-group", "strict")
    root.access("unanchor", "app")
    assert len(app.http.rows(everything)) == 5


def test_several_paths_to_a_hub_do_not_pay_for_its_other_edges(launch):
    dql = DqlClient(launch(SingleProcess, ["--anchored", "--fan-out", str(BUDGET)]).client)
    dql.alter("to: [uid] .")
    into_hub = (f"<{n:#x}> <to> <{HUB}>" for n in range(2, 2 * BUDGET))
    dql.set("<0x1> <to> <0x2>", "<0x1> <to> <0x3>", *into_hub)
    assert (
        len(dql.query(f"{{ shortest(from: 1, to: {HUB}, numpaths: 2) {{ to }} }}")["_path_"]) == 2
    )
