"""Transactions that read their own writes again and again."""

from random import Random

from tests.integration.harness import Cluster, DqlClient

SCHEMA = "word: string @index(term) . link: [uid] @reverse ."


def dql_with_schema(deployment):
    dql = DqlClient(deployment.client)
    dql.alter({"drop_all": True})
    dql.alter(SCHEMA)
    return dql


def links(first, count):
    return [f"<{n:#x}> <link> <{n % 7 + 1:#x}>" for n in range(first, first + count)]


def count(dql, function, transaction):
    query = f"{{ q(func: {function}) {{ count(uid) }} }}"
    return dql.query(query, startTs=transaction)["q"][0]["count"]


def bytes_sent_to_nodes(cluster):
    return sum(server["hop_bytes_in"] for server in cluster.servers())


def test_each_read_sees_the_values_that_replaced_earlier_ones(deployment):
    dql, draw = dql_with_schema(deployment), Random(1)
    words = dict.fromkeys(range(1, 2000, 2), "stored")
    dql.set(*(f'<{uid:#x}> <word> "{word}"' for uid, word in words.items()))
    transaction = 0
    for size in [1500, 700, 300] + [draw.choice([1, 5, 90]) for _ in range(60)]:
        step = {uid: draw.choice(["red", "green"]) for uid in draw.sample(range(1, 3000), size)}
        words |= step
        statements = (f'<{uid:#x}> <word> "{word}" (w={len(word)})' for uid, word in step.items())
        transaction = dql.stage(*statements, transaction=transaction)
        for word in ("stored", "red"):
            found = count(dql, f'anyofterms(word, "{word}")', transaction)
            assert found == list(words.values()).count(word)
    query = "{ q(func: has(word)) { uid word @facets(w) } }"
    before_commit = dql.query(query, startTs=transaction)["q"]
    assert {int(row["uid"], 16): row["word"] for row in before_commit} == words
    dql.commit(transaction)
    assert dql.query(query)["q"] == before_commit


def test_a_read_does_not_send_the_earlier_writes_again(cluster):
    dql = dql_with_schema(cluster)
    transaction = dql.stage(*links(1, 50_000))
    start = bytes_sent_to_nodes(cluster)
    assert count(dql, "has(link)", transaction) == 50_000
    once = bytes_sent_to_nodes(cluster) - start
    for n in range(50_001, 50_021):
        dql.stage(*links(n, 1), transaction=transaction)
        assert count(dql, "has(link)", transaction) == n
    assert bytes_sent_to_nodes(cluster) - start < 2 * once


def test_another_replica_is_sent_the_writes_that_it_lacks(launch):
    cluster = launch(Cluster, storage_options=["--replicas", "3"])
    dql = dql_with_schema(cluster)
    transaction = dql.stage(*links(1, 5000))
    for node in [node["id"] for node in cluster.admin.status()["nodes"] if not node["sequencer"]]:
        assert count(dql, "has(link)", transaction) == 5000
        cluster.node_process(node).kill()
    assert count(dql, "has(link)", transaction) == 5000


def test_more_layers_than_a_process_keeps_take_few_calls(launch):
    cluster = launch(Cluster)
    dql = DqlClient(cluster.client)
    transaction = dql.stage(*(f'<0x1> <p{n}> "{"x" * 4100}"' for n in range(4130)))
    for _ in range(3):
        headers = {"Content-Type": "application/dql"}
        target = f"/query?startTs={transaction}"
        reply = cluster.client.request("POST", target, "{ q(func: uid(1)) { p7 } }", headers)
        assert reply.json()["data"] == {"q": [{"p7": "x" * 4100}]}
        assert reply.calls["total"] < 10


def test_each_operation_of_an_update_sees_all_before_it(client):
    step = "INSERT {{ <urn:{1}> <urn:n> ?m }} WHERE {{ <urn:{0}> <urn:n> ?n BIND(?n + 1 AS ?m) }}"
    steps = (step.format(n, n + 1) for n in range(600))
    client.update(";".join(["INSERT DATA { <urn:0> <urn:n> 0 }", *steps]))
    assert client.values("SELECT ?n { <urn:600> <urn:n> ?n }") == ["600"]
