"""A user gets the answers of a store that never held the predicates that they may not read."""

import re

import pytest

from tests.integration.harness import Cluster, DqlError, RequestError

PREFIXES = "PREFIX : <urn:x:> PREFIX p: <urn:hopgraph:predicate:> PREFIX n: <urn:hopgraph:node:> "
READABLE = "name friend dgraph.type urn:x:open"
SCHEMA = "name: string @index(exact) .\nfriend: [uid] @reverse @count .\n"
HIDDEN_SCHEMA = """
salary: int @index(int) .
notes: string @index(term, trigram, fulltext) .
boss: [uid] @reverse @count .
face: float32vector @index(hnsw(metric: "euclidean")) .
pin: password .
"""
EDGES = [
    *(f'<0x{n}> <name> "p{n}"' for n in range(1, 6)),
    *(f'<0x{n}> <dgraph.type> "Person"' for n in range(1, 6)),
    "<0x1> <friend> <0x2> (since=2020)",
    "<0x3> <friend> <0x4>",
]
HIDDEN_EDGES = [
    *(f'<0x{n}> <salary> "{100 - n}"' for n in range(1, 9)),
    *(f'<0x{n}> <face> "[{n}, 1]"' for n in range(1, 9)),
    '<0x1> <notes> "about to resign"',
    '<0x1> <pin> "123456"',
    '<0x2> <boss> <0x3> (why="secret")',
    "<0x4> <boss> <0x8>",
]
STATEMENTS = ":a :open :b . :c :open :d . :g { :a :open 1 } "
HIDDEN_STATEMENTS = (
    ":b :closed :c, 7 . :e :closed :f . :g { :a :closed 2 . :b :closed :c } "
    "GRAPH :h { :a :closed 3 }"
)

SPARQL = [
    "SELECT * { ?s ?p ?o }",
    "SELECT * { GRAPH ?g { ?s ?p ?o } }",
    "SELECT * { GRAPH ?g {} }",
    "SELECT * FROM NAMED :g FROM NAMED :h { GRAPH ?g {} }",
    "SELECT * { GRAPH ?g { OPTIONAL { ?s :open ?o } } }",
    "SELECT * { GRAPH ?g { :a :open* ?o } }",
    "SELECT * { GRAPH ?g { SELECT (COUNT(*) AS ?n) { ?s :open ?o } } }",
    "SELECT * FROM :g { ?s ?p ?o }",
    "SELECT * { :b ?p ?o }",
    "SELECT * { ?s ?p :c }",
    "SELECT * { ?s ?p 7 }",
    "SELECT * { ?s :closed ?o }",
    "SELECT * { GRAPH :g { ?s :closed ?o } }",
    "SELECT * { VALUES ?p { :closed p:salary } ?s ?p ?o }",
    "SELECT * { BIND(IRI(CONCAT('urn:x:', 'closed')) AS ?p) ?s ?p ?o }",
    "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p",
    "SELECT (COUNT(*) AS ?n) (MAX(?o) AS ?most) { ?s p:salary ?o }",
    "SELECT * { ?s p:name ?n OPTIONAL { ?s p:salary ?pay } } ORDER BY ?pay ?n LIMIT 2",
    "SELECT * { ?s p:name ?n FILTER EXISTS { ?s p:boss ?b } }",
    "SELECT * { ?s p:name ?n FILTER NOT EXISTS { ?s p:boss ?b } }",
    "SELECT * { ?s p:name ?n MINUS { ?s p:salary ?pay } }",
    "SELECT * { ?a p:friend ?b . ?b p:boss ?c . ?c p:friend ?d }",
    "SELECT * { :a (:open|:closed)+ ?o }",
    "SELECT * { :a (!:nothing)+ ?o }",
    "SELECT * { ?s !(:open|^:open) ?o }",
    "SELECT * { ?s :open* ?o }",
    "SELECT * { GRAPH ?g { ?s :closed? ?o } }",
]
DQL = [
    "schema {}",
    "schema(pred: [salary, name]) {}",
    "schema(type: Person) {}",
    "{ q(func: has(salary)) { uid } }",
    "{ q(func: gt(salary, 1)) { uid } }",
    '{ q(func: anyofterms(notes, "resign")) { uid } }',
    "{ q(func: regexp(notes, /resign/)) { uid } }",
    '{ q(func: similar_to(face, 2, "[1, 1]")) { uid } }',
    "{ q(func: eq(count(boss), 1)) { uid } }",
    "{ q(func: has(name)) @filter(lt(salary, 98)) { name } }",
    "{ q(func: has(name)) @filter(not has(boss)) { name } }",
    "{ q(func: has(name), orderasc: salary) { name } }",
    "{ q(func: has(name)) { name salary count(boss) boss @facets { name } ~boss { name } } }",
    "{ q(func: has(name)) @cascade { name salary } }",
    "{ q(func: type(Person)) { expand(_all_) { expand(_all_) } } }",
    "{ q(func: has(name)) @groupby(salary) { count(uid) } }",
    "{ var(func: has(name)) { s as salary } q() { sum(val(s)) } }",
    "{ q(func: uid(1)) @recurse { name friend boss } }",
    "{ p as shortest(from: 1, to: 4) { friend boss } q(func: uid(p)) { name } }",
    '{ q(func: uid(1)) { checkpwd(pin, "123456") } }',
    "{ q(func: has(<urn:x:closed>)) { <urn:x:closed> } }",
]


@pytest.fixture(scope="module")
def reader(site):
    hidden_fields = "salary notes boss"
    site.root.dql.alter(f"{SCHEMA}{HIDDEN_SCHEMA}type Person {{ name friend {hidden_fields} }}")
    site.root.dql.set(*EDGES, *HIDDEN_EDGES)
    site.root.http.update(f"{PREFIXES} INSERT DATA {{ {quads(STATEMENTS)} }}")
    site.root.http.update(f"{PREFIXES} INSERT DATA {{ {quads(HIDDEN_STATEMENTS)} }}")
    if isinstance(site.deployment, Cluster):
        site.root.run("cluster", "split", "salary", "--at", "0x4")
        site.root.run("cluster", "move", "salary", "--at", "0x1", "--to", "1")
        site.root.run("cluster", "move", "salary", "--at", "0x4", "--to", "2")
    return site.add_user("reader", f"read {READABLE}")


@pytest.fixture(scope="module")
def oracle(site):
    guardian = site.add_namespace()
    guardian.dql.alter(f"{SCHEMA}type Person {{ name friend }}")
    guardian.dql.set(*EDGES)
    guardian.http.update(f"{PREFIXES} INSERT DATA {{ {quads(STATEMENTS)} }}")
    return guardian


def quads(trig):
    return trig.replace(":g {", "GRAPH :g {")


def rows(user, query, **options):
    return sorted(user.http.rows(PREFIXES + query, **options), key=str)


def answer(user, query):
    try:
        return user.dql.query(query)
    except DqlError as error:
        return str(error)


@pytest.mark.parametrize("query", SPARQL)
def test_sparql(site, reader, oracle, query):
    expected = rows(oracle, query)
    assert rows(site.root, query) != expected
    assert rows(reader, query) == expected
    assert rows(reader, query, optimize="false") == expected


@pytest.mark.parametrize("query", DQL)
def test_dql(site, reader, oracle, query):
    assert answer(site.root, query) != answer(oracle, query)
    assert answer(reader, query) == answer(oracle, query)


def test_exports(reader, oracle):
    assert sorted(reader.run("export").splitlines()) == sorted(oracle.run("export").splitlines())


@pytest.mark.parametrize("explain", ["plan", "profile"])
def test_a_plan_has_no_statistics_of_a_hidden_predicate(site, reader, explain):
    def plan(user, predicate):
        query = f"{PREFIXES} SELECT * {{ ?s p:{predicate} ?o }}"
        text = user.http.query(query, explain=explain).text
        return re.sub(r"\d+\.\d{3}", "", text).replace(predicate, "")

    site.root.http.update(f"{PREFIXES} INSERT DATA {{ :gone p:absent 1 }}")
    site.root.http.update(f"{PREFIXES} DELETE DATA {{ :gone p:absent 1 }}")
    assert plan(reader, "salary") == plan(reader, "absent")
    assert plan(site.root, "salary") != plan(site.root, "absent")


def test_an_update_cannot_copy_or_delete_what_is_hidden(site, reader):
    copier = site.add_user("copier", "write urn:x:copy")
    before = rows(site.root, "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }")
    copier.http.update(f"{PREFIXES} INSERT {{ ?s :copy ?o }} WHERE {{ ?s ?p ?o }}")
    copier.http.update(f"{PREFIXES} DELETE WHERE {{ ?s ?p ?o }} ; CLEAR GRAPH :g")
    copier.http.request(
        "PUT", "/store?graph=urn:x:g", "", {"Content-Type": "text/turtle"}
    ).checked()
    copier.dql.mutate(
        "upsert { query { q(func: uid(1)) { v as salary } } "
        "mutation { set { <0x1> <urn:x:copy> val(v) . } } }"
    )
    with pytest.raises(RequestError, match="may not write <dgraph.type>"):
        copier.dql.delete("<0x1> * *")
    assert rows(site.root, "SELECT * { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }") == before


@pytest.mark.parametrize("padding", [0, 100_000], ids=["small", "large"])
def test_a_writer_cannot_learn_iris_by_their_uids(site, reader, padding):
    guesser = site.add_user(f"guesser{padding}", "read urn:x:open", "write tag")
    site.root.dql.alter("tag: string .")
    (hidden,) = site.root.dql.query("{ q(func: has(<urn:x:closed>), first: -1) { uid } }")["q"]
    shown = guesser.dql.query("{ q(func: has(<urn:x:open>)) { <urn:x:open> { uid } } }")["q"][0]
    edges = "".join(f'_:n{n} <tag> "x" .\n' for n in range(padding))

    def load(node):
        file = site.file_of(f'{edges}<{node["uid"]}> <tag> "guess" .')
        guesser.run("load", "--format", "dgraph-rdf", file)

    with pytest.raises(DqlError, match="give the IRI instead"):
        guesser.dql.set(f'<0x1> <tag> "a" .\n<{hidden["uid"]}> <tag> "guess"')
    with pytest.raises(ChildProcessError, match="give the IRI instead"):
        load(hidden)
    load(shown["urn:x:open"][0])
    assert guesser.http.values(PREFIXES + "SELECT ?s { ?s p:tag 'guess' }") == ["urn:x:b"]
    site.root.dql.alter({"drop_attr": "tag"})


def test_an_algorithm_reads_and_writes_with_its_users_rights(site, reader, oracle):
    components = """SELECT (COUNT(DISTINCT ?c) AS ?n) {
        CONSTRUCT { ?s ?p ?o } WHERE { ?s ?p ?o FILTER(isIRI(?o)) }
        INVOKE <urn:hopgraph:graph:weak_components> PRODUCING ?v ?c }"""
    assert rows(reader, components) == rows(oracle, components) != rows(site.root, components)
    analyst = site.add_user("analyst", "read friend", "write urn:x:core")
    run = ["run", "k_core", "--edges", "friend", "--replace", "--write"]
    with pytest.raises(ChildProcessError, match="may not write <salary>"):
        analyst.run(*run, "salary")
    analyst.run(*run, "urn:x:core")
    assert analyst.http.count("?s <urn:x:core> 1") == 4
    site.root.dql.alter({"drop_attr": "urn:x:core"})


def test_a_writer_keeps_the_rules_of_the_schema(site):
    site.root.dql.alter("email: string @index(exact) @unique .")
    site.root.dql.set('<0x20> <email> "a@example.org"')
    clerk = site.add_user("clerk", "write email mood")
    with pytest.raises(DqlError, match="duplicate"):
        clerk.dql.set('<0x21> <email> "a@example.org"')
    clerk.dql.set('<0x21> <mood> "calm"')
    assert clerk.dql.query("schema(pred: mood) { type }")["schema"][0]["type"] == "default"
    for predicate in ("email", "mood"):
        site.root.dql.alter({"drop_attr": predicate})
