"""Pieces move and split while they are written and read, and every answer stays the same."""

import itertools
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.integration.harness import (
    Client,
    Cluster,
    DqlClient,
    DqlError,
    run_hopgraph,
    wait_until,
)

SCHEMA = """
name: string @index(exact, term, trigram) .
email: string @index(exact) @unique .
age: int @index(int) .
friend: [uid] @reverse @count .
"""
PEOPLE = 600
FRIEND = "<urn:hopgraph:predicate:friend>"
AGE = "<urn:hopgraph:predicate:age>"
DQL = [
    '{ q(func: anyofterms(name, "w3 w5")) { uid name } }',
    "{ q(func: regexp(name, /son 1.5/)) { name friend @facets { uid } } }",
    "{ q(func: has(age), first: 7) { uid ~friend(first: 2) { uid } count(~friend) } }",
    "{ q(func: eq(age, 7), first: 3) { uid } }",
    "{ q(func: ge(age, 30), orderdesc: age, orderasc: email, first: 9) { email } }",
    "{ q(func: ge(count(friend), 5)) { count(uid) } }",
    "{ q(func: uid(0x5, 0x205)) @recurse(depth: 3) { uid friend } }",
]
SPARQL = [
    f"SELECT (COUNT(*) AS ?n) {{ ?a {FRIEND} ?b . ?b {FRIEND} ?c . ?c {FRIEND} ?a }}",
    f"SELECT ?a ?b {{ ?a {FRIEND} ?b . ?b {AGE} ?n FILTER(?n < 2) }}",
    f"SELECT ?a {{ ?a {AGE} 3 FILTER NOT EXISTS {{ ?b {FRIEND} ?a ; {AGE} 4 }} }}",
    f"SELECT ?n {{ ?a {AGE} ?n }} ORDER BY DESC(?n) LIMIT 20",
    f"SELECT (COUNT(*) AS ?n) {{ <urn:hopgraph:node:0x1> {FRIEND}+ ?b }}",
    "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p",
    "SELECT ?p ?o { <urn:hopgraph:node:0x150> ?p ?o }",
    "SELECT ?g ?s ?o { GRAPH ?g { ?s <urn:likes> ?o } }",
    "SELECT ?s { GRAPH <urn:g1> { ?s <urn:likes> <urn:thing4> } }",
]


def fill(client):
    dql, chance = DqlClient(client), random.Random(1)
    dql.alter(SCHEMA)
    statements = []
    for uid in range(1, PEOPLE + 1):
        node = f"<{uid:#x}>"
        statements += [f'{node} <name> "person {uid} w{uid % 40}"', f'{node} <email> "{uid}@x"']
        statements.append(f'{node} <age> "{chance.randrange(50)}"')
        for friend in chance.sample(range(1, PEOPLE + 1), chance.randrange(7)):
            statements.append(f"{node} <friend> <{friend:#x}> {'(w=1)' if friend % 2 else ''}")
    dql.set(*statements)
    client.add(
        "".join(
            f"<urn:g{i % 3}> {{ <urn:s{i}> <urn:likes> <urn:thing{i % 9}> }}" for i in range(900)
        )
    )


def answers(client):
    return [DqlClient(client).query(q) for q in DQL] + [sorted(client.rows(q)) for q in SPARQL]


def scatter(cluster, predicate, starts):
    for start in starts:
        cluster.admin.run("split", predicate, "--at", start)
    for start, node in zip(starts, itertools.cycle([1, 2, 3])):
        cluster.admin.run("move", predicate, "--at", start, "--to", node)


@pytest.mark.parametrize("replicas", [1, 2])
def test_split_predicates_give_the_same_answers(launch, server, replicas):
    cluster = launch(Cluster, storage_options=[f"--replicas={replicas}"])
    fill(server.client)
    fill(cluster.client)
    dql = DqlClient(cluster.client)
    earlier = dql.stage('<0x1f0> <name> "pending w3"')
    for predicate in ("name", "email", "age", "friend"):
        scatter(cluster, predicate, ["0x64", "0xc8", "0x12c", "0x190"])
    for predicate in ("urn:likes", "@dictionary"):
        scatter(cluster, predicate, ["urn:s300", "urn:s550", "urn:s850"])
    cluster.server.kill()  # Its caches would hide the dictionary.
    cluster.start()
    assert answers(cluster.client) == answers(server.client)

    # A transaction reads the pieces where they were when it began.
    assert len(dql.query(DQL[0], startTs=earlier)["q"]) == 2 * PEOPLE // 40 + 1
    with pytest.raises(DqlError, match="duplicate"):
        dql.set('<0x1> <email> "599@x"')
    for client in (server.client, cluster.client):
        DqlClient(client).delete("<0x205> <friend> *", "<0x3> <name> *")
        DqlClient(client).set('<0x258> <name> "other w5"', "<0x199> <friend> <0x1> (w=2)")
        client.update("DROP GRAPH <urn:g2>")
    assert answers(cluster.client) == answers(server.client)
    cluster.admin.run("drain", 1)
    assert cluster.admin.status()["nodes"][0]["pieces"] == 0
    assert answers(cluster.client) == answers(server.client)
    cluster.admin.run("verify")


def test_a_hop_calls_only_the_pieces_that_it_needs(launch):
    cluster = launch(Cluster)
    fill(cluster.client)
    scatter(cluster, AGE, ["0x1", "0xc8", "0x190"])

    def hops(*uids):
        nodes = " ".join(f"<urn:hopgraph:node:{uid:#x}>" for uid in uids)
        query = f"SELECT * {{ VALUES ?s {{ {nodes} }} ?s {AGE} ?age }}"
        return cluster.client.query(query).calls["hops"]

    assert [hops(5), hops(5, 6), hops(5, 250), hops(5, 250, 500)] == [1, 1, 2, 3]


def test_moves_under_load_abort_and_lose_nothing(launch):
    cluster = launch(Cluster, nodes=3, storage_options=["--replicas=2"])
    ballast = 100_000  # Several chunks.
    cluster.client.add("".join(f"<urn:b{i % 1000}> <urn:n> {i} .\n" for i in range(ballast)))
    stop = threading.Event()

    def count_up(writer):
        with closing(Client(cluster.http)) as client:
            step = 0
            while not stop.is_set():
                step += 1
                subject = f"<urn:b{(step * 7919 + writer * 250) % 1500}>"
                client.update(f'INSERT DATA {{ {subject} <urn:n> "{writer} {step}" }}')
                assert client.ask(f'ASK {{ ?s <urn:n> "{writer} {step}" }}')
            return step

    def load():
        with closing(Client(cluster.http)) as client:
            loads = 0
            while loads < 3 and not stop.wait(0.2):
                loads += 1
                lines = (f"<urn:l{loads}-{i % 300}> <urn:n> {i} .\n" for i in range(60_000))
                client.add("".join(lines))
            return loads * 60_000

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(load), *(pool.submit(count_up, writer) for writer in range(3))]
        try:
            for turn in range(4):
                for predicate in ("urn:n", "@dictionary"):
                    spare = 6 - sum(cluster.holders(predicate)[-1])
                    cluster.admin.run("move", predicate, "--to", spare)
                    if turn == 1:
                        cluster.admin.run("split", predicate)
        finally:
            stop.set()
        written = sum(writer.result() for writer in writers)
    assert cluster.client.count("?s <urn:n> ?o") == ballast + written
    cluster.admin.run("verify")


def test_large_predicates_split_and_spread_by_themselves(launch):
    cluster = launch(Cluster, storage_options=["--split-size=1000", "--balance-every=0.2"])
    cluster.client.add("".join(f"<urn:s{i}> <urn:p> {i} .\n" for i in range(6000)))

    def spread(predicate):
        holders = cluster.holders(predicate)
        return len(holders) >= 6 and len({nodes[0] for nodes in holders}) > 1

    wait_until(lambda: spread("urn:p") and spread("@dictionary"), "the pieces to spread")
    cluster.admin.run("rebalance")
    assert min(node["pieces"] for node in cluster.admin.status()["nodes"]) >= 3
    assert cluster.client.count("?s <urn:p> ?o") == 6000


def test_predicates_that_are_often_joined_come_together(launch):
    cluster = launch(Cluster, nodes=2)
    cluster.client.add(
        "".join(f"<urn:s{i}> <urn:p{p}> <urn:s{i}> .\n" for i in range(50) for p in range(4))
    )
    pairs = [("urn:p0", "urn:p1"), ("urn:p2", "urn:p3")]
    for pair in pairs:
        for node, predicate in enumerate(pair, 1):
            cluster.admin.run("move", predicate, "--to", node)
        for _ in range(300):
            cluster.client.count("?a <{}> ?b . ?b <{}> ?c".format(*pair))

    def together():
        cluster.admin.run("rebalance")
        return all(cluster.holders(first) == cluster.holders(second) for first, second in pairs)

    wait_until(together, "the joins to be reported")
    assert cluster.holders("urn:p0") != cluster.holders("urn:p2")


@pytest.mark.parametrize("name", ["friend", FRIEND, FRIEND.strip("<>")])
def test_a_dql_predicate_goes_by_its_name_or_its_reserved_iri(launch, name):
    cluster = launch(Cluster, nodes=2)
    DqlClient(cluster.client).set("<0x1> <friend> <0x2>", "<0x9> <friend> <0x2>")
    (holder,) = cluster.holders("friend")[0]
    cluster.admin.run("split", name, "--at=0x5")
    cluster.admin.run("move", name, "--at=0x5", f"--to={3 - holder}")
    assert cluster.holders("friend") == [[holder], [3 - holder]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["move", "urn:absent", "--to=1"], "nothing is named <urn:absent>"),
        (["move", "urn:only-a-subject", "--to=1"], "nothing has been written"),
        (["move", "urn:single", "--to=9"], "no storage node has the id or address '9'"),
        (["split", "urn:single"], "too little to divide"),
    ],
)
def test_orders_that_cannot_be_carried_out_say_why(cluster, arguments, message):
    cluster.client.add("<urn:only-a-subject> <urn:single> 1 .")
    result = run_hopgraph("cluster", "--server", cluster.grpc, *arguments, check=False)
    assert result.returncode == 1 and message in result.stderr


def test_a_move_waits_for_a_target_that_stalls_briefly(launch):
    cluster = launch(Cluster)
    cluster.client.update("INSERT DATA { <urn:hopgraph:node:0x1> " + AGE + " 7 }")
    nodes = cluster.admin.status()["nodes"]
    (holders,) = cluster.holders("age")
    target = next(
        node["id"] for node in nodes if node["id"] not in holders and not node["sequencer"]
    )
    process = cluster.node_process(target)
    process.signal(signal.SIGSTOP)
    thaw = threading.Timer(4, process.signal, [signal.SIGCONT])
    thaw.start()
    cluster.admin.run("move", "age", "--to", target)
    thaw.join()
    assert cluster.holders("age") == [[target]]
