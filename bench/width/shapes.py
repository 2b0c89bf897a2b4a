"""Awkward graphs and transactions."""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random

from bench.width.people import FRIENDS, PREFIXES, people, population
from bench.width.trial import Trial, expect
from tests.integration.harness import Deployment, DqlClient

_SMALL_REQUESTS = 100


@contextmanager
def _loaded(trial: Trial, schema: str, statements: Iterator[str]) -> Iterator[Deployment]:
    files = trial.write("shape.schema", [schema]), trial.write("shape.rdf", statements)
    with trial.deployment() as deployment:
        trial.command("load", "load", "--server", deployment.grpc, "--schema", *files)
        yield deployment


def _count(trial: Trial, name: str, deployment: Deployment, pattern: str, wanted: int) -> None:
    with trial.step(name):
        query = f"{PREFIXES} SELECT (COUNT(*) AS ?n) {{ {pattern} }}"
        expect(deployment.client.values(query), [str(wanted)])


def _run(trial: Trial, deployment: Deployment, *algorithms: str) -> None:
    for name in algorithms:
        seeds = ["--source", "0x1"] if name in ("bfs", "shortest_paths") else []
        options = ["--server", deployment.grpc, "--edges", "to", "--format", "tsv"]
        trial.command(name, "run", name, *options, *seeds)


def hub(trial: Trial) -> None:
    """One node has every edge."""
    edges = (f"<0x1> <to> <{2 * n + 2:#x}> ." for n in range(trial.size))
    with _loaded(trial, "to: [uid] @reverse @count .", edges) as deployment:
        dql = DqlClient(deployment.client)
        _count(trial, "there and back", deployment, "node:0x1 :to ?b . ?c :to ?b", trial.size)
        with trial.step("pages"):
            for n in range(_SMALL_REQUESTS):
                dql.query(f"{{ q(func: uid(1)) {{ to(first: 10, after: {n * 999}) {{ uid }} }} }}")
        with trial.step("single edges, each followed by a count"):
            for n in range(1, _SMALL_REQUESTS + 1):
                dql.set(f"<0x1> <to> <{n * trial.size // _SMALL_REQUESTS * 2 + 1:#x}>")
                counted = dql.query("{ q(func: uid(1)) { count(to) } }")["q"]
                expect(counted, [{"count(to)": trial.size + n}])
        _run(trial, deployment, "pagerank", "triangles", "k_core", "louvain", "label_propagation")
        with trial.step("delete the list"):
            dql.delete("<0x1> <to> *")
        _count(trial, "read what is left", deployment, "?a :to ?b", 0)


def chain(trial: Trial) -> None:
    depth = trial.size // 10
    edges = (f"<{n:#x}> <to> <{n + 1:#x}> ." for n in range(1, depth + 1))
    with _loaded(trial, "to: [uid] @reverse .", edges) as deployment:
        dql = DqlClient(deployment.client)
        _count(trial, "path", deployment, "node:0x1 :to+ ?b", depth)
        _count(trial, "path backwards", deployment, f"?a :to* node:{depth:#x}", depth)
        with trial.step("recurse"):
            query = "{ var(func: uid(1)) @recurse { n as to } q(func: uid(n)) { count(uid) } }"
            expect(dql.query(query)["q"], [{"count": depth}])
        _run(trial, deployment, "bfs", "shortest_paths", "weak_components", "strong_components")
        _run(trial, deployment, "k_core", "louvain")


def long_literals(trial: Trial) -> None:
    """A hundred of them, each with `size` characters."""
    draw = Random(1)
    texts = (f'<{n + 1:#x}> <text> "{draw.randbytes(trial.size // 2).hex()}" .' for n in range(100))
    with _loaded(trial, "text: string @index(exact) .", texts) as deployment:
        _count(trial, "filter", deployment, "?a :text ?t FILTER(!CONTAINS(UCASE(?t), 'X'))", 100)
        _count(trial, "join", deployment, "?a :text ?t . ?b :text ?t", 100)
        with trial.step("sort"):
            deployment.client.query(PREFIXES + "SELECT ?a { ?a :text ?t } ORDER BY ?t")
        trial.command("export", "export", "--server", deployment.grpc)


def sparse_uids(trial: Trial) -> None:
    draw = Random(1)
    uids = [1] + [draw.getrandbits(62) + 2 for _ in range(trial.size // 10 - 1)]
    edges = (f"<{uid:#x}> <to> <{to:#x}> ." for uid in uids for to in draw.sample(uids, 10))
    with _loaded(trial, "to: [uid] @reverse .", edges) as deployment:
        _count(trial, "two hops", deployment, "?a :to/:to ?b", trial.size * 10)
        with trial.step("path"):
            deployment.client.query(PREFIXES + "SELECT (COUNT(*) AS ?n) { node:0x1 :to+ ?b }")
        with trial.step("recurse"):
            query = "{ var(func: uid(1)) @recurse { n as to } q(func: uid(n)) { count(uid) } }"
            DqlClient(deployment.client).query(query)
        _run(trial, deployment, "pagerank", "weak_components")


def transactions(trial: Trial) -> None:
    count = trial.size // 10

    def edges(predicate: str, first: int, number: int) -> list[str]:
        uids = range(first + 1, first + number + 1)
        return [f"<{n:#x}> <{predicate}> <{n * 7919 % count + 1:#x}>" for n in uids]

    with trial.deployment() as deployment:
        dql = DqlClient(deployment.client)
        whole = edges("whole", 0, count)
        with trial.step("one request"):
            dql.set(*whole)
        parts = [edges("parts", first, 1000) for first in range(0, count, 1000)]
        with trial.step("requests of 1,000 edges"):
            transaction = 0
            for part in parts:
                transaction = dql.stage(*part, transaction=transaction)
            dql.commit(transaction)
        _count(trial, "read them", deployment, "?a :whole ?b ; :parts ?b", count)
        with trial.step("single edges, each followed by a read"):
            transaction = 0
            for n, edge in enumerate(edges("turns", 0, count // 100), 1):
                transaction = dql.stage(edge, transaction=transaction)
                read = dql.query(f"{{ q(func: uid({n})) {{ count(turns) }} }}", startTs=transaction)
                expect(read["q"], [{"count(turns)": 1}])
            dql.commit(transaction)
        step = "INSERT {{ <urn:{1}> :n ?m }} WHERE {{ <urn:{0}> :n ?n BIND(?n + 1 AS ?m) }}"
        steps = ";".join(step.format(n, n + 1) for n in range(count // 100))
        with trial.step("one update whose operations each read the last"):
            deployment.client.update(f"{PREFIXES} INSERT DATA {{ <urn:0> :n 0 }}; {steps}")
        _count(trial, "read the last", deployment, f"?a :n {count // 100}", 1)


def deletes(trial: Trial) -> None:
    with people(trial) as deployment:
        client, count = deployment.client, population(trial)
        with trial.step("nine tenths of the edges"):
            client.update(
                PREFIXES + "DELETE { ?a :knows ?b } WHERE { ?a :knows ?b ; :age ?x FILTER(?x > 9) }"
            )
        with trial.step("read what is left"):
            young = client.count("?a <urn:hopgraph:predicate:age> ?x FILTER(?x <= 9)")
            expect(client.count("?a <urn:hopgraph:predicate:knows> ?b"), young * FRIENDS)
        with trial.step("every name, by an upsert"):
            DqlClient(client).mutate(
                "upsert { query { p as var(func: has(name)) } "
                "mutation { delete { uid(p) <name> * . } } }"
            )
        with trial.step("small reads after that"):
            for _ in range(_SMALL_REQUESTS):
                expect(client.rows(PREFIXES + "SELECT * { ?a :name ?name } LIMIT 1"), [])
        with trial.step("DELETE WHERE"):
            client.update(PREFIXES + "DELETE WHERE { ?a :bio ?text }")
        _count(trial, "read again", deployment, "?a ?p ?b", count + young * FRIENDS)
        with trial.step("DROP ALL"):
            client.update("DROP ALL")
