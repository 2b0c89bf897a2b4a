"""The same large reads and writes through each way in."""

from contextlib import closing
from urllib.request import Request, urlopen

import pandas
import pydgraph

import hopgraph
from bench.width.people import FRIENDS, PREFIXES, people, population
from bench.width.trial import Trial, expect
from tests.integration.harness import Deployment, DqlClient

_TABLE = PREFIXES + "SELECT * { ?person :name ?name ; :age ?age ; :knows ?friend }"
_TREE = "{ q(func: has(name)) { name age knows { uid } } }"
_SPARQL = {
    "sort": "SELECT * { ?p :name ?name ; :age ?age } ORDER BY ?age DESC(?name)",
    "group": "SELECT ?p (AVG(?age) AS ?mean) { ?p :knows/:age ?age } GROUP BY ?p",
    "distinct": "SELECT (COUNT(*) AS ?n) { SELECT DISTINCT ?a ?b { ?a :knows/:knows ?b } }",
    "optional": "SELECT * { ?a :name ?n OPTIONAL { ?a :knows ?b . ?b :age 7 } }",
    "not exists": "SELECT * { ?a :age ?n FILTER NOT EXISTS { ?a :knows/:age ?n } }",
    "minus": "SELECT * { ?a :knows ?b MINUS { ?a :knows/:knows ?b } }",
    "path": "SELECT * { node:0x1 :knows+ ?b }",
    "regex": "SELECT * { ?a :bio ?text FILTER REGEX(?text, 'a.c.*p$') }",
    "describe": "DESCRIBE ?a { ?a :age ?age FILTER(?age < 10) }",
}
_DQL = {
    "sort and page": "{ q(func: has(name), orderasc: age) { knows(orderdesc: age, first: 2) "
    "{ name } } }",
    "variables": "{ var(func: has(name)) { knows { a as age } m as avg(val(a)) } "
    "q(func: uid(m), orderdesc: val(m), first: 10) { val(m) } }",
    "groupby": "{ q(func: has(name)) @groupby(age) { count(uid) } }",
    "cascade": "{ q(func: has(name)) @cascade @normalize { n: name knows @filter(eq(age, 7)) "
    "{ f: name } } }",
    "recurse": "{ var(func: uid(1)) @recurse { n as knows } q(func: uid(n)) { count(uid) } }",
    "shortest": "{ shortest(from: 1, to: 5000, numpaths: 3) { knows } }",
}


def _fetch(url: str, body: str | None, headers: dict[str, str]) -> tuple[bytes, int]:
    """The reply's start and its number of lines. Keeping it all would time the client's memory."""
    with urlopen(Request(url, None if body is None else body.encode(), headers)) as reply:
        start = reply.read(8)
        parts = iter(lambda: reply.read(1 << 20), b"")
        return start, start.count(b"\n") + sum(part.count(b"\n") for part in parts)


def _reads(trial: Trial, deployment: Deployment) -> None:
    site, server = f"http://{deployment.http}", ("--server", deployment.grpc)

    def sparql(query: str, accept: str) -> int:
        headers = {"Content-Type": "application/sparql-query", "Accept": accept}
        return _fetch(f"{site}/sparql", query, headers)[1]

    for kind in ("json", "xml"):
        with trial.step(f"HTTP: rows as {kind}"):
            sparql(_TABLE, f"application/sparql-results+{kind}")
    with trial.step("HTTP: rows as csv"):
        expect(sparql(_TABLE, "text/csv"), population(trial) * FRIENDS + 1)
    with trial.step("HTTP: CONSTRUCT as Turtle"):
        sparql("CONSTRUCT WHERE { ?s ?p ?o }", "text/turtle")
    with trial.step("HTTP: GET /store"):
        expect(_fetch(f"{site}/store", None, {"Accept": "application/n-quads"})[1], trial.size)
    for name, query in _SPARQL.items():
        with trial.step(f"HTTP: SPARQL {name}"):
            sparql(PREFIXES + query, "*/*")
    for name, query in {"tree": _TREE, **_DQL}.items():
        with trial.step(f"HTTP: DQL {name}"):
            start, _ = _fetch(f"{site}/query", query, {"Content-Type": "application/dql"})
            expect(start, b'{"data":')
    stub = pydgraph.DgraphClientStub(
        deployment.grpc, options=[("grpc.max_receive_message_length", -1)]
    )
    with closing(stub), trial.step("pydgraph: tree"):
        pydgraph.DgraphClient(stub).txn(read_only=True).query(_TREE)
    for kind in ("table", "json"):
        trial.command(f"query: rows as {kind}", "query", *server, "--format", kind, _TABLE)
    for name, text in {"rows": _TABLE, "tree": _TREE}.items():
        trial.command(f"shell: {name}", "shell", *server, stdin=trial.write("script", [text + ";"]))
    trial.command("export", "export", *server)
    with closing(hopgraph.Client(deployment.grpc)) as db:
        with trial.step("Python: rows"):
            db.query(_TABLE).rows()
        with trial.step("Python: DataFrame"):
            expect(len(db.query(_TABLE).to_pandas()), population(trial) * FRIENDS)
        with trial.step("Python: a list of ids as a parameter"):
            ids = [hopgraph.Node(uid) for uid in range(1, population(trial), 10)]
            query = PREFIXES + "SELECT ?name { VALUES ?a { $ids } ?a :name ?name }"
            expect(len(db.query(query, {"ids": ids}).rows()), len(ids))


def _writes(trial: Trial, deployment: Deployment) -> None:
    """Each adds one statement for each person."""
    client, count = deployment.client, population(trial)
    dql, server = DqlClient(client), ("--server", deployment.grpc)

    def triples(predicate: str) -> list[str]:
        return [f"<urn:n{n}> <urn:{predicate}> <urn:n{n * 7919 % count}> ." for n in range(count)]

    text = "\n".join(triples("inserted"))
    with trial.step("HTTP: INSERT DATA"):
        client.update(f"INSERT DATA {{ {text} }}")
    with trial.step("HTTP: INSERT WHERE"):
        client.update(PREFIXES + "INSERT { ?a :next ?n } WHERE { ?a :age ?x BIND(?x + 1 AS ?n) }")
    text = "\n".join(triples("posted"))
    with trial.step("HTTP: POST /store"):
        client.add(text, "application/n-triples")
    objects = {"set": [{"nick": f"n{n}"} for n in range(count)]}
    with trial.step("HTTP: DQL mutation as JSON"):
        expect(len(dql.mutate(objects)["uids"]), count)
    with trial.step("HTTP: DQL upsert"):
        dql.mutate(
            "upsert { query { p as var(func: has(age)) { a as age } } "
            "mutation { set { uid(p) <years> val(a) . } } }"
        )
    trial.command("load: new predicate", "load", *server, trial.write("new.nt", triples("new")))
    more = trial.write("more.nt", [line.replace(":n", ":m") for line in triples("posted")])
    trial.command("load: filled predicate", "load", *server, more)
    feed = trial.write("feed.nt", triples("fed"))
    trial.command("load --follow", "load", *server, "--follow", "-", stdin=feed)
    frame = pandas.DataFrame({"id": range(1, count + 1), "score": range(count)})
    with closing(hopgraph.Client(deployment.grpc)) as db, trial.step("Python: load a DataFrame"):
        expect(db.load(frame, "id"), count)


def interfaces(trial: Trial) -> None:
    with people(trial) as deployment:
        _reads(trial, deployment)
        _writes(trial, deployment)
