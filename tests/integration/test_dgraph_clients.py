"""Dgraph's own clients, with nothing set but the address."""

import json
import os
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pydgraph
import pytest
from pydgraph.proto import api_pb2 as api

from tests.integration.harness import Cluster, SingleProcess, wait_until

SCHEMA = """
email: string @index(exact) @upsert .
handle: string @index(hash) @unique .
balance: int .
follows: [uid] @count @reverse .
"""


@pytest.fixture
def connect():
    stubs = []

    def client_of(address, options=None):
        stubs.append(pydgraph.DgraphClientStub(address, options=options))
        return pydgraph.DgraphClient(stubs[-1])

    yield client_of
    for stub in stubs:
        stub.close()


def prepared(client):
    client.alter(pydgraph.Operation(drop_all=True))
    client.alter(pydgraph.Operation(schema=SCHEMA))
    return client


@pytest.fixture
def dgraph(deployment, connect):
    return prepared(connect(deployment.grpc))


def answer(txn, query):
    return json.loads(txn.query(query).json)["q"]


def balances(txn):
    return [node["balance"] for node in answer(txn, '{ q(func: eq(email, "ann")) { balance } }')]


def add_ann(dgraph):
    ann = {"uid": "_:ann", "email": "ann", "balance": 1}
    return dgraph.txn().mutate(set_obj=ann, commit_now=True).uids["ann"]


def race(count, body):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(body, range(count)))


def test_only_a_transaction_sees_its_writes_until_it_commits(dgraph):
    txn = dgraph.txn()
    uid = txn.mutate(set_obj={"uid": "_:a", "email": "ann", "balance": 1}).uids["a"]
    txn.mutate(set_obj={"uid": uid, "balance": 2})
    assert balances(txn) == [2]
    assert balances(dgraph.txn()) == []
    context = txn.commit()
    assert context.commit_ts > context.start_ts
    assert balances(dgraph.txn(read_only=True, best_effort=True)) == [2]


@pytest.mark.parametrize("read_only", [False, True])
def test_a_transaction_keeps_its_snapshot(dgraph, read_only):
    uid = add_ann(dgraph)
    reader = dgraph.txn(read_only=read_only)
    assert balances(reader) == [1]
    dgraph.txn().mutate(set_obj={"uid": uid, "balance": 2}, commit_now=True)
    assert balances(reader) == [1]
    assert balances(dgraph.txn()) == [2]


def test_the_second_writer_of_a_value_is_aborted_whole(dgraph):
    uid = add_ann(dgraph)
    first, second = dgraph.txn(), dgraph.txn()
    first.mutate(set_obj={"uid": uid, "balance": 2})
    second.mutate(set_obj=[{"uid": uid, "balance": 3}, {"email": "bob"}])
    first.commit()
    with pytest.raises(pydgraph.AbortedError):
        second.commit()
    assert answer(dgraph.txn(), "{ q(func: has(email)) { balance } }") == [{"balance": 2}]
    assert answer(dgraph.txn(), '{ q(func: eq(email, "bob")) { uid } }') == []


def test_commit_now_commits_without_a_mutation_of_its_own(dgraph):
    txn = dgraph.txn()
    txn.mutate(set_obj={"email": "ann", "balance": 1})
    reply = txn.do_request(txn.create_request("{ q(func: has(email)) { uid } }", commit_now=True))
    assert reply.txn.commit_ts > reply.txn.start_ts
    assert balances(dgraph.txn()) == [1]


def test_a_discarded_transaction_leaves_nothing(dgraph):
    txn = dgraph.txn()
    txn.mutate(set_obj={"email": "ann", "balance": 1})
    txn.discard()
    assert balances(dgraph.txn()) == []


@pytest.mark.parametrize("predicate", ["email", "handle"])
def test_two_transactions_cannot_add_one_key(dgraph, predicate):
    first, second = dgraph.txn(), dgraph.txn()
    for txn in (first, second):
        txn.mutate(set_obj={predicate: "ann"})
    first.commit()
    with pytest.raises(pydgraph.AbortedError):
        second.commit()


def test_racing_upserts_make_one_node_and_lose_no_increment(dgraph):
    def deposit(_):
        txn = dgraph.txn()
        create = 'uid(v) <email> "ann" .\nuid(v) <balance> "1" .'
        mutations = [
            txn.create_mutation(set_nquads=create, cond="@if(eq(len(v), 0))"),
            txn.create_mutation(set_nquads="uid(v) <balance> val(n) .", cond="@if(eq(len(v), 1))"),
        ]
        query = '{ v as var(func: eq(email, "ann")) { b as balance n as math(b + 1) } }'
        txn.do_request(txn.create_request(query=query, mutations=mutations, commit_now=True))

    race(40, deposit)
    assert balances(dgraph.txn()) == [40]


def test_one_of_the_racers_for_a_unique_value_gets_it(dgraph):
    def claim(racer):
        try:
            dgraph.txn().mutate(set_obj={"handle": f"h{racer // 8}"}, commit_now=True)
        except grpc.RpcError as error:
            assert "could not insert duplicate value" in error.details()
            return False
        return True

    assert sum(race(40, claim)) == 5
    nodes = answer(dgraph.txn(), "{ q(func: has(handle)) { handle } }")
    assert sorted(node["handle"] for node in nodes) == [f"h{n}" for n in range(5)]


def test_writers_of_different_edges_of_a_counted_node_never_abort(dgraph):
    uid = add_ann(dgraph)
    transactions = [dgraph.txn() for _ in range(40)]
    for txn in transactions:
        txn.mutate(set_nquads=f"<{uid}> <follows> _:other .\n_:other <follows> <{uid}> .")
    race(40, lambda racer: transactions[racer].commit())
    query = "{ q(func: eq(count(follows), 40)) { email count(~follows) } }"
    assert answer(dgraph.txn(), query) == [{"email": "ann", "count(~follows)": 40}]


def test_a_transaction_goes_on_through_another_coordinator(launch, connect):
    cluster = launch(Cluster, nodes=1)
    other_address = cluster.add_coordinator()
    here, there = prepared(connect(cluster.grpc)), connect(other_address)
    began = here.txn().mutate(set_obj={"uid": "_:a", "email": "ann", "balance": 1, "new": 5})
    cluster.server.kill()

    stub, start_ts = there.any_client(), began.txn.start_ts
    more = api.Mutation(set_nquads=f'<{began.uids["a"]}> <new> "6" .'.encode())
    stub.query(api.Request(start_ts=start_ts, mutations=[more]))
    query = "{ q(func: has(new)) { balance new } }"
    seen = stub.query(api.Request(start_ts=start_ts, query=query))
    assert json.loads(seen.json)["q"] == [{"balance": 1, "new": 6}]
    assert answer(there.txn(), query) == []
    stub.commit_or_abort(api.TxnContext(start_ts=start_ts))
    assert answer(there.txn(), query) == [{"balance": 1, "new": 6}]


def test_half_a_transaction_is_refused_after_a_restart(launch, kind, connect):
    deployment = launch(kind, **({"nodes": 1} if kind is Cluster else {}))
    began = prepared(connect(deployment.grpc)).txn().mutate(set_obj={"email": "ann"})
    for process in deployment.storage if kind is Cluster else deployment.processes:
        process.terminate()
    deployment.start()

    dgraph = connect(deployment.grpc, [("grpc.use_local_subchannel_pool", 1)])
    assert answer(dgraph.txn(), "{ q(func: has(email)) { uid } }") == []
    rest = api.Mutation(set_json=b'{"email": "bob"}')
    start_ts, stub = began.txn.start_ts, dgraph.any_client()
    for attempt in (
        lambda: stub.query(api.Request(start_ts=start_ts, mutations=[rest], commit_now=True)),
        lambda: stub.commit_or_abort(api.TxnContext(start_ts=start_ts)),
    ):
        with pytest.raises(grpc.RpcError) as refusal:
            attempt()
        assert refusal.value.code() == grpc.StatusCode.ABORTED
    assert answer(dgraph.txn(), "{ q(func: has(email)) { uid } }") == []


def test_nquad_messages_carry_every_type(server, connect):
    dgraph = prepared(connect(server.grpc))
    # 2001-02-03T04:05:06.5Z in the zone +01:00.
    moment = struct.pack(">BqIh", 1, 62135596800 + 981173106, 500_000_000, 60)
    values = {
        "text": (api.Value(str_val="é"), "é"),
        "whole": (api.Value(int_val=-(2**62) - 1), -(2**62) - 1),
        "real": (api.Value(double_val=0.1), 0.1),
        "truth": (api.Value(bool_val=True), True),
        "moment": (api.Value(datetime_val=moment), "2001-02-03T05:05:06.5+01:00"),
        "place": (
            api.Value(geo_val=struct.pack("<BIdd", 1, 1, 1.5, 2)),
            {"type": "Point", "coordinates": [1.5, 2]},
        ),
        "vector": (api.Value(vfloat32_val=struct.pack("<2f", 1, 0.5)), [1, 0.5]),
    }
    nquads = [api.NQuad(subject="_:a", predicate=p, object_value=v) for p, (v, _) in values.items()]
    weight = api.Facet(key="weight", val_type=api.Facet.INT, value=struct.pack("<q", 7))
    nquads.append(api.NQuad(subject="_:a", predicate="follows", object_id="_:b", facets=[weight]))
    uids = dgraph.txn().mutate(api.Mutation(set=nquads), commit_now=True).uids

    query = f"{{ q(func: uid({uids['a']})) {{ {' '.join(values)} follows @facets {{ uid }} }} }}"
    expected = {name: value for name, (_, value) in values.items()}
    follows = [{"uid": uids["b"], "follows|weight": 7}]
    assert answer(dgraph.txn(), query) == [{**expected, "follows": follows}]

    wildcard = api.Value(default_val="_STAR_ALL")
    erase = api.NQuad(subject=uids["a"], predicate="follows", object_value=wildcard)
    dgraph.txn().mutate(api.Mutation(**{"del": [erase]}), commit_now=True)
    assert answer(dgraph.txn(), query) == [expected]

    for broken in (api.Value(geo_val=b"\1\3\0\0\0\xff\xff\xff\xff"), api.Value(datetime_val=b"\1")):
        nquad = api.NQuad(subject="_:a", predicate="p", object_value=broken)
        with pytest.raises(grpc.RpcError, match="NQuad 1"):
            dgraph.txn().mutate(api.Mutation(set=[nquad]))


def test_a_gzipped_request_may_grow_only_so_far(server, connect):
    gzip = [("grpc.default_compression_algorithm", grpc.Compression.Gzip.value)]
    dgraph = connect(server.grpc, gzip)
    query = "{ q(func: uid(7)) { uid } }"
    assert answer(dgraph.txn(), query + " " * (63 << 20)) == [{"uid": "0x7"}]
    with pytest.raises(grpc.RpcError, match="grows to 65 MiB, and the limit is 64 MiB"):
        dgraph.txn().query(query + " " * (65 << 20))


def test_the_other_calls_with_gzipped_requests(server, connect):
    gzip = [("grpc.default_compression_algorithm", grpc.Compression.Gzip.value)]
    dgraph = prepared(connect(server.grpc, gzip))
    assert dgraph.check_version().startswith("v25.")
    start, end = dgraph.allocate_uids(10)
    assert end == start + 10
    email = "a" * 10_000
    uid = dgraph.run_dql(f'{{ set {{ _:a <email> "{email}" . }} }}').uids["a"]
    assert not start <= int(uid, 16) < end
    rdf = dgraph.run_dql("{ q(func: has(email)) { email } }", resp_format="RDF").rdf
    assert rdf.decode() == f'<{uid}> <email> "{email}" .\n'
    with pytest.raises(grpc.RpcError, match="read-only"):
        dgraph.run_dql('{ set { _:a <email> "b" . } }', read_only=True)
    with pytest.raises(grpc.RpcError, match="no access control"):
        dgraph.login("groot", "password")
    with pytest.raises(grpc.RpcError, match="no users or namespaces"):
        dgraph.create_namespace()


def test_an_alter_that_has_taken_effect_never_says_that_it_has_not(launch, connect):
    cluster = launch(Cluster, ["--drain-time", "0"], nodes=2)
    dgraph = prepared(connect(cluster.grpc))
    add_ann(dgraph)
    (follower,) = (node["id"] for node in cluster.admin.status()["nodes"] if not node["sequencer"])
    cluster.admin.run("move", "email", "--to", str(follower))
    cluster.node_process(follower).kill()  # So the index is never built.
    schema = "email: string @index(exact, term) @upsert .\nadded: int ."
    altering = dgraph.async_alter(pydgraph.Operation(schema=schema))
    added = "schema(pred: [added]) { type }"
    wait_until(lambda: b"added" in dgraph.txn().query(added).json, "the new schema")
    cluster.server.terminate()
    assert altering.code() == grpc.StatusCode.UNKNOWN
    assert "the schema has changed" in altering.details()


def test_a_reply_too_large_for_one_message_is_refused_before_its_mutation(launch, connect):
    dgraph = prepared(connect(launch(SingleProcess, ["--memory", "8G"]).grpc))
    uid = (
        dgraph.txn().mutate(set_obj={"uid": "_:a", "text": "x" * 2**20}, commit_now=True).uids["a"]
    )
    fields = " ".join(f"copy{n}: text" for n in range(1540))
    txn = dgraph.txn()
    mutation = txn.create_mutation(set_obj={"email": "ann", "balance": 1})
    query = f"{{ q(func: uid({uid})) {{ {fields} }} }}"
    with pytest.raises(grpc.RpcError, match="one gRPC message may have 1536 MiB"):
        txn.do_request(txn.create_request(query, mutations=[mutation], commit_now=True))
    assert balances(dgraph.txn()) == []


@pytest.mark.parametrize("name", ["é" * 1500, "x" + "é" * 1500], ids=["even", "odd"])
def test_a_long_error_is_cut_between_characters(server, connect, name):
    dgraph = prepared(connect(server.grpc))
    dgraph.alter(pydgraph.Operation(schema=f"<{name}>: string ."))
    with pytest.raises(grpc.RpcError) as refusal:
        dgraph.txn().query(f'{{ q(func: eq(<{name}>, "a")) {{ uid }} }}')
    assert refusal.value.details().endswith("é" * 900)


def test_dgraph_js(deployment):
    script = Path(__file__).parent / "dgraph_js" / "transactions.js"
    environment = {**os.environ, "HOPGRAPH_GRPC": deployment.grpc}
    assert subprocess.run(["node", script], env=environment, timeout=120).returncode == 0
