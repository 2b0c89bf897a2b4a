"""A load through a server fills empty tablets with tables, and is whole or absent under faults."""

import json
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.integration.harness import (
    Cluster,
    DqlClient,
    SingleProcess,
    binary,
    run_hopgraph,
    wait_until,
)

SUBJECTS = 150_000
STATEMENTS = 3 * SUBJECTS + 1
EVERYTHING = "{ ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } }"
QUERIES = [
    f"SELECT ?g ?p (COUNT(*) AS ?n) {{ {EVERYTHING} }} GROUP BY ?g ?p",
    "SELECT ?p ?o { <urn:s77> ?p ?o }",
    "SELECT ?s ?p { ?s ?p <urn:s77> }",
    'SELECT ?s ?age { ?s <urn:name> "n4321" . GRAPH <urn:g1> { ?s <urn:age> ?age } }',
    "SELECT (COUNT(*) AS ?n) { ?a <urn:knows> ?b . ?b <urn:knows> ?c . ?c <urn:name> ?name }",
    "SELECT ?g { GRAPH ?g {} }",
]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = tmp_path_factory.mktemp("bulk") / "data.nq"
    lines = (
        f"<urn:s{i}> <urn:knows> <urn:s{i * 7 % SUBJECTS}> .\n"
        f'<urn:s{i}> <urn:name> "n{i}" .\n'
        f'<urn:s{i}> <urn:age> "{i % 90}" <urn:g{i % 2}> .\n'
        for i in range(SUBJECTS)
    )
    path.write_text("".join(lines) + "_:b <urn:rare> <urn:hopgraph:node:0x7> .\n")
    return path


@pytest.fixture
def replicated(launch):
    return launch(Cluster, storage_options=["--replicas=2"])


def filled(deployment):
    """How many tablets each load has filled with tables."""
    lines = deployment.server.log.read_text().splitlines()
    return [int(line.split("has filled ")[1].split()[0]) for line in lines if "has filled" in line]


def incoming(deployment):
    return list(deployment.folder.glob("*/store/incoming/*"))


@contextmanager
def frozen_load(deployment, data):
    """A load whose coordinator is stopped while it sends its tables."""
    command = [binary(), "load", "--server", deployment.grpc, data]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as load:
        try:
            wait_until(lambda: incoming(deployment), "the freeze", pause=0.001)
            deployment.server.signal(signal.SIGSTOP)
            yield load
        finally:
            load.kill()


def check_whole(cluster, statements):
    wait_until(lambda: cluster.admin.status()["settled"], "the cluster to settle")
    assert cluster.client.count(EVERYTHING) == statements
    assert json.loads(cluster.admin.run("verify", "--format", "json"))["equal"]
    wait_until(lambda: not incoming(cluster), "the nodes to delete what was sent")


def test_tables_give_the_answers_of_an_offline_load(launch, kind, data, tmp_path):
    run_hopgraph("load", "--data", tmp_path / "data", data)
    with SingleProcess(tmp_path) as offline:
        expected = [sorted(offline.client.rows(query), key=str) for query in QUERIES]
    deployment = launch(kind)

    def answers():
        return [sorted(deployment.client.rows(query), key=str) for query in QUERIES]

    deployment.load(data)
    assert answers() == expected
    deployment.client.update("DROP ALL")
    deployment.client.update('INSERT DATA { <urn:s1> <urn:name> "n1" }')
    deployment.load(data)
    assert answers() == expected
    assert filled(deployment) == [3, 2]
    deployment.kill()
    deployment.start()
    assert answers() == expected
    assert DqlClient(deployment.client).set('_:a <note> "new"')["a"] != "0x7"


DQL_SCHEMA = """
title: string @index(term, exact) @lang .
friend: [uid] @reverse @count .
tag: [string] .
email: string @index(exact) @unique .
"""
DQL_QUERY = """{
  terms(func: anyofterms(title, "w7"), first: 30) { uid title title@de tag email }
  edges(func: uid(0x1, 0x2, 0x3, 0x1000)) { friend @facets { uid } ~friend { uid } score }
  all(func: has(title)) { count(uid) }
}"""


def test_dgraphs_files_fill_tablets_by_their_rules(launch, kind, tmp_path):
    """Each place is written twice, in chunks far apart, and the last statement counts."""
    schema, rdf = tmp_path / "schema.txt", tmp_path / "data.rdf"
    schema.write_text(DQL_SCHEMA)
    rdf.write_text(
        "".join(
            f'<{uid:#x}> <title> "w{(uid + turn) % 50}" .\n<{uid:#x}> <title> "d{turn}"@de .\n'
            f"<{uid:#x}> <friend> <{uid + 1:#x}> {f'(w={turn})' if (uid + turn) % 3 else ''} .\n"
            f'<{uid:#x}> <tag> "t{turn}" .\n<{uid:#x}> <score> "{turn}" .\n'
            f'<{uid:#x}> <email> "{uid}@x" .\n'
            for turn in (0, 1)
            for uid in range(1, 8000)
        )
    )
    run_hopgraph("load", "--data", tmp_path / "data", "--schema", schema, rdf)
    with SingleProcess(tmp_path) as offline:
        expected = DqlClient(offline.client).query(DQL_QUERY)
    deployment = launch(kind)
    for _ in ("as tables", "through the log"):
        deployment.load("--schema", schema, rdf)
        assert DqlClient(deployment.client).query(DQL_QUERY) == expected
    assert filled(deployment) == [4]


@pytest.mark.parametrize("count", [10, 50_000], ids=["through the log", "as tables"])
def test_values_that_came_with_their_schema_are_read_unconverted(launch, kind, tmp_path, count):
    schema, rdf = tmp_path / "schema.txt", tmp_path / "data.rdf"
    schema.write_text("title: string @index(term) .")
    rdf.write_text("".join(f'<{uid:#x}> <title> "w{uid}" .\n' for uid in range(1, count + 1)))
    deployment = launch(kind)
    deployment.load("--schema", schema, rdf)
    query = '{ q(func: anyofterms(title, "w7")) { title } }'
    assert DqlClient(deployment.client).query(query) == {"q": [{"title": "w7"}]}

    def plan():
        query = "{ q(func: uid(7)) { title } }"
        return run_hopgraph("query", "--server", deployment.grpc, "--explain", query).stdout.lower()

    assert "convert" not in plan()
    DqlClient(deployment.client).alter("title: default .")
    assert "convert" in plan()


@pytest.mark.parametrize("dgraphs", [False, True], ids=["rdf", "dgraph"])
def test_a_few_long_literals_go_as_a_table(launch, kind, tmp_path, dgraphs):
    texts = [f"{n:02}" * 500_000 for n in range(20)]
    schema, path = tmp_path / "schema.txt", tmp_path / ("data.rdf" if dgraphs else "data.nt")
    schema.write_text("text: string .")
    node = "<{:#x}>" if dgraphs else "<urn:s{}>"
    text = "<text>" if dgraphs else "<urn:text>"
    path.write_text("".join(f'{node.format(n)} {text} "{t}" .\n' for n, t in enumerate(texts, 1)))
    deployment = launch(kind)
    deployment.load(*(["--schema", schema] if dgraphs else []), path)
    assert filled(deployment) == [1]
    assert sorted(deployment.client.values("SELECT ?o { ?s ?p ?o }")) == texts


def test_a_write_to_a_frozen_predicate_waits_and_others_do_not(replicated, data):
    other = replicated.add_coordinator()

    def insert(predicate):
        update = f"INSERT DATA {{ <urn:other> <{predicate}> 1 }}"
        return run_hopgraph("query", "--server", other, update, check=False)

    with frozen_load(replicated, data) as load, ThreadPoolExecutor() as pool:
        assert insert("urn:unfrozen").returncode == 0
        assert "a bulk load is filling a predicate" in insert("urn:knows").stderr
        waiting = pool.submit(insert, "urn:name")
        replicated.server.signal(signal.SIGCONT)
        assert load.wait(60) == 0 and waiting.result().returncode == 0
    assert filled(replicated) == [3]
    check_whole(replicated, STATEMENTS + 2)


@pytest.mark.parametrize("sequencer", [False, True], ids=["follower", "sequencer"])
def test_a_load_outlives_a_holder(replicated, data, sequencer):
    nodes = replicated.admin.status()["nodes"]
    victim = replicated.node_process(next(n["id"] for n in nodes if n["sequencer"] == sequencer))
    with frozen_load(replicated, data) as load:
        victim.kill()
        replicated.server.signal(signal.SIGCONT)
        assert load.wait(120) == 0
    assert replicated.client.count(EVERYTHING) == STATEMENTS
    replicated.start()
    check_whole(replicated, STATEMENTS)


def test_a_load_that_its_client_abandons_thaws_at_once(replicated, data):
    replicated.client.update("INSERT DATA { <urn:other> <urn:unfrozen> 1 }")
    with frozen_load(replicated, data) as load:
        load.kill()
        load.wait()
    replicated.server.signal(signal.SIGCONT)
    replicated.client.update("INSERT DATA { <urn:other> <urn:knows> 1 }")
    check_whole(replicated, 2)


def test_the_freeze_of_a_dead_coordinator_expires(replicated, data):
    with frozen_load(replicated, data):
        replicated.server.kill()
    replicated.start()
    wait_until(lambda: not incoming(replicated), "the freeze to expire")
    assert replicated.client.count(EVERYTHING) == 0
    replicated.load(data)
    assert filled(replicated) == [3]
    check_whole(replicated, STATEMENTS)


def test_killing_everything_in_the_middle_leaves_nothing(launch, kind, data):
    deployment = launch(kind)
    with frozen_load(deployment, data):
        deployment.kill()
    deployment.start()
    deployment.client.update("INSERT DATA { <urn:other> <urn:knows> 1 }")
    assert deployment.client.count(EVERYTHING) == 1
    wait_until(lambda: not incoming(deployment), "the nodes to delete what was sent")


def test_a_type_that_changes_under_a_load_uncovers_no_password(launch, tmp_path):
    cluster = launch(Cluster)
    dql = DqlClient(cluster.client)
    dql.alter("pw: password . mail: string .")
    node_of = {node["sequencer"]: node["id"] for node in cluster.admin.status()["nodes"]}
    for predicate, on_sequencer in {"@dictionary": True, "pw": True, "mail": False}.items():
        cluster.admin.run("move", predicate, "--to", node_of[on_sequencer])
    schema, rdf = tmp_path / "schema.txt", tmp_path / "data.rdf"
    schema.write_text("pw: password . mail: string @index(exact) @unique .")
    rdf.write_text('<0x1> <pw> "secret-one" .\n<0x1> <mail> "m" .\n')

    # This holds the load in its check of the mails, just before it changes the schema.
    stalled = cluster.node_process(node_of[False])
    stalled.signal(signal.SIGSTOP)
    with ThreadPoolExecutor() as pool:
        load = pool.submit(cluster.load, "--schema", schema, rdf)
        time.sleep(1)
        dql.alter("pw: string .")
        stalled.signal(signal.SIGCONT)
        error = load.exception()
    assert error is None or "changed during the load" in str(error)
    assert cluster.client.count("?s <urn:hopgraph:predicate:pw> ?hash") == 0
