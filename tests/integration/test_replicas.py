"""With several replicas, a cluster outlives its nodes, their disks and etcd's."""

import json
import os
import shutil
import signal
import time
from contextlib import closing
from functools import partial

import pytest

from tests.integration.harness import Client, Cluster, DqlClient, DqlError, run_hopgraph, wait_until
from tests.integration.harness.delaying_proxy import DelayingProxy
from tests.integration.harness.tampering import replace_in_log

EDGES = 3000
CHAIN = "?a <urn:p> ?b . ?b <urn:q> ?c"


@pytest.fixture
def replicated(launch):
    def start(*options, replicas=3, nodes=3):
        cluster = launch(Cluster, nodes=nodes, storage_options=[f"--replicas={replicas}", *options])
        cluster.client.add(
            "".join(
                f'<urn:n{i}> <urn:p> <urn:n{i + 1}> . <urn:n{i + 1}> <urn:q> "{i}" .\n'
                for i in range(EDGES)
            )
        )
        return cluster

    return start


def sequencer(cluster):
    return next(node["id"] for node in cluster.admin.status()["nodes"] if node["sequencer"])


def settle_without(cluster, node):
    def settled():
        status = cluster.admin.status()
        return status["settled"] and node not in [each["id"] for each in status["nodes"]]

    wait_until(settled, f"node {node} to be replaced")


def check_copies(cluster, replicas):
    pieces = json.loads(cluster.admin.run("verify", "--format", "json"))["pieces"]
    assert {len(piece["copies"]) for piece in pieces} == {replicas}
    assert cluster.client.count(CHAIN) == EDGES


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_reads_and_writes_outlive_the_sequencer(replicated, fault):
    cluster = replicated()
    dql = DqlClient(cluster.client)
    dql.set('_:a <name> "Ann"')
    victim = cluster.node_process(sequencer(cluster))
    os.kill(victim.pid, fault)
    assert cluster.client.count(CHAIN) == EDGES
    assert dql.query("{ q(func: has(name)) { name } }") == {"q": [{"name": "Ann"}]}
    cluster.client.update("INSERT DATA { <urn:new> <urn:r> 1 }")
    victim.kill()
    cluster.start()
    wait_until(lambda: cluster.admin.status()["settled"], "the node to return")
    check_copies(cluster, 3)


def test_a_read_is_hedged_past_a_frozen_replica(replicated):
    cluster = replicated()
    frozen = cluster.node_process(next(node for node in (1, 2, 3) if node != sequencer(cluster)))
    # A call that only waited would fail after 20 s, when its connection is given up.
    with closing(Client(cluster.http, timeout=10)) as client:

        def calls_of_a_read():
            reply = client.query("ASK { <urn:n0> <urn:p> <urn:n1> }")
            assert reply.json()["boolean"]
            assert reply.calls["hops"] == 1
            return reply.calls["total"]

        unhedged = min(calls_of_a_read() for _ in range(12))
        frozen.signal(signal.SIGSTOP)
        wait_until(lambda: calls_of_a_read() > unhedged, "a second replica to be asked")
        wait_until(lambda: calls_of_a_read() == unhedged, "the silent one to be asked last")
        for _ in range(6):  # Calls take turns among the replicas.
            calls_of_a_read()


def test_a_slow_sequencer_hands_over(launch):
    cluster = launch(Cluster, nodes=3, storage_options=["--replicas=3"])
    for process in cluster.storage:
        process.terminate()
    slow = cluster.storage[0]
    with closing(DelayingProxy(cluster.etcd_address)) as proxy:
        slow.command[slow.command.index(cluster.etcd_address)] = proxy.address
        slow.log.write_text("")
        slow.start()
        wait_until(lambda: "is now the sequencer" in slow.log.read_text(), "its election")
        cluster.start()
        proxy.seconds = 0.1
        # It keeps the role for 10 s at least.
        wait_until(lambda: "handing the sequencer's role" in slow.log.read_text(), "the handover")

        def has_successor():
            nodes = cluster.admin.status()["nodes"]
            leaders = {node["address"] for node in nodes if node["sequencer"]}
            return leaders - {cluster.storage_addresses[0]}

        wait_until(has_successor, "another sequencer")
        cluster.client.update("INSERT DATA { <urn:new> <urn:r> 1 }")
        assert cluster.client.count("?s <urn:r> 1") == 1


def test_a_read_only_transaction_keeps_its_snapshot_and_cannot_write(replicated):
    dql = DqlClient(replicated().client)
    dql.set('_:a <name> "Ann"')
    names = "{ q(func: has(name)) { name } }"
    begun = dql.post("/query", names, "application/dql", ro="true")
    transaction = begun["extensions"]["txn"]["start_ts"]
    dql.set('_:b <name> "Bob"')
    assert dql.query(names, startTs=transaction) == begun["data"] == {"q": [{"name": "Ann"}]}
    with pytest.raises(DqlError, match="can only read"):
        dql.stage('_:c <name> "Cy"', transaction=transaction)


def test_a_node_that_stays_away_is_replaced_and_returns_empty(replicated):
    cluster = replicated("--drop-after=1", replicas=2)
    away = next(node for node in cluster.holders("@dictionary")[0] if node != sequencer(cluster))
    process = cluster.node_process(away)
    process.kill()
    settle_without(cluster, away)
    check_copies(cluster, 2)
    process.start()
    wait_until(lambda: len(cluster.admin.status()["nodes"]) == 3, "it to join again")
    assert cluster.admin.status()["nodes"][-1]["pieces"] == 0


def test_the_last_copy_is_never_dropped(replicated):
    cluster = replicated("--drop-after=1", replicas=1)
    holders = cluster.holders("urn:p")[0] + cluster.holders("urn:q")[0]
    away = next(node for node in holders if node != sequencer(cluster))
    cluster.node_process(away).kill()
    time.sleep(2)
    refused = run_hopgraph("cluster", "--server", cluster.grpc, "drain", str(away), check=False)
    assert "has the only copy" in refused.stderr
    cluster.start()
    assert cluster.client.count(CHAIN) == EDGES


def test_an_empty_disk_is_reseeded(replicated):
    cluster = replicated()
    process = cluster.node_process(2)
    process.kill()
    shutil.rmtree(cluster.folder / process.name)
    process.start()
    settle_without(cluster, 2)
    check_copies(cluster, 3)


def test_a_corrupt_block_is_not_served_and_is_repaired(replicated):
    cluster = replicated()
    node = next(node for node in (1, 2, 3) if node != sequencer(cluster))
    process = cluster.node_process(node)
    cluster.admin.run("verify")
    process.terminate()
    process.start()  # Opening the store writes its tables.
    wait_until(lambda: cluster.admin.status()["settled"], "the node to return")
    process.terminate()
    table = max((cluster.folder / process.name / "store").glob("*.sst"), key=os.path.getsize)
    with table.open("r+b") as file:
        file.seek(table.stat().st_size // 2)
        file.write(b"\xff" * 64)
    process.start()
    for _ in range(6):
        assert cluster.client.count(CHAIN) == EDGES
    run_hopgraph("cluster", "--server", cluster.grpc, "verify", check=False)
    settle_without(cluster, node)
    check_copies(cluster, 3)


def test_verify_reports_a_copy_that_differs(replicated):
    cluster = replicated()
    cluster.client.update("INSERT DATA { <urn:s> <urn:r> 'the true value' }")
    node = next(node for node in (1, 2, 3) if node != sequencer(cluster))
    process = cluster.node_process(node)
    assert cluster.admin.verify()["equal"]
    process.terminate()
    replace_in_log(cluster.folder / process.name / "store", b"the true value", b"a forged value")
    process.start()
    wait_until(lambda: cluster.admin.status()["settled"], "the node to return")

    report = cluster.admin.verify()
    assert (report["equal"], report["errors"]) == (False, [])
    (piece,) = (piece for piece in report["pieces"] if not piece["equal"])
    assert piece["predicate"] == "urn:r"
    hashes = {copy["node"]: copy["hash"] for copy in piece["copies"]}
    forged, first, second = hashes.pop(node), *hashes.values()
    assert forged != first == second
    assert run_hopgraph("cluster", "--server", cluster.grpc, "verify", check=False).returncode == 1


def test_an_index_build_outlives_every_node(replicated):
    cluster = replicated()
    dql = DqlClient(cluster.client)
    dql.set(*(f'<{n:#x}> <text> "word{n % 10} filler{n}"' for n in range(1, 100_001)))
    dql.alter("text: string @index(term, trigram) .", runInBackground="true")
    cluster.kill()
    cluster.start()
    dql.set('_:late <text> "word3"')
    health = partial(cluster.client.request, "GET", "/health")
    wait_until(lambda: "indexing" not in health().json()[0], "the index")
    found = dql.query('{ q(func: anyofterms(text, "word3")) { count(uid) } }')
    assert found == {"q": [{"count": 10_001}]}
    check_copies(cluster, 3)


def test_an_old_snapshot_is_read_where_it_is_kept_and_is_otherwise_refused(replicated):
    cluster = replicated(replicas=2)
    dql = DqlClient(cluster.client)
    dql.set('<0x1> <value> "old"')
    leader = sequencer(cluster)
    if leader in cluster.holders("value")[0]:
        (free,) = {1, 2, 3} - set(cluster.holders("value")[0])
        cluster.admin.run("move", "value", f"--from={leader}", f"--to={free}")
    query = "{ q(func: uid(0x1)) { value } }"
    transaction = dql.post("/query", query, "application/dql")["extensions"]["txn"]["start_ts"]
    dql.set('<0x1> <value> "new"')
    time.sleep(3)  # For the fold, which leaves the old value only in a snapshot.

    def read_after_restarting(node):
        cluster.node_process(node).terminate()
        cluster.start()
        wait_until(lambda: cluster.admin.status()["settled"], "the node to return")
        return [dql.query(query, startTs=transaction)["q"] for _ in range(4)]

    first, second = cluster.holders("value")[0]
    assert read_after_restarting(first) == [[{"value": "old"}]] * 4
    with pytest.raises(DqlError, match="too old"):
        read_after_restarting(second)


def test_the_horizon_moves_on_under_a_new_sequencer_and_outlives_a_restart(replicated):
    cluster = replicated("--keep-snapshots=2")
    dql = DqlClient(cluster.client)
    dql.set('<0x1> <value> "unchanged"')
    query = "{ q(func: uid(0x1)) { value } }"
    begun = dql.post("/query", query, "application/dql", ro="true")
    read = partial(dql.query, query, startTs=begun["extensions"]["txn"]["start_ts"])
    dql.set('<0x1> <other> "newer"')
    cluster.node_process(sequencer(cluster)).terminate()

    def is_refused():
        try:
            assert read() == begun["data"]
        except DqlError as error:
            assert "too old" in str(error)
            return True
        return False

    wait_until(is_refused, "the horizon to pass")
    cluster.start()
    wait_until(lambda: cluster.admin.status()["settled"], "the node to return")
    assert all(is_refused() for _ in range(6))
    assert dql.query(query) == begun["data"]


def test_a_transaction_that_a_follower_begins_can_write(replicated):
    cluster = replicated()
    dql = DqlClient(cluster.client)
    dql.set('<0x1> <value> "old"')
    query = "{ q(func: uid(0x1)) { value } }"

    def begin_without_the_sequencer():
        leader = cluster.node_process(sequencer(cluster))
        os.kill(leader.pid, signal.SIGSTOP)
        try:
            replies = [dql.post("/query", query, "application/dql") for _ in range(2)]
        finally:
            os.kill(leader.pid, signal.SIGCONT)
        begun[:] = [reply["extensions"]["txn"]["start_ts"] for reply in replies]
        return all(transaction % 4096 >= 1024 for transaction in begun)

    begun = []
    wait_until(begin_without_the_sequencer, "the followers to have ids")
    for transaction in begun:
        dql.stage(f'<0x1> <value> "{transaction}"', transaction=transaction)
    dql.commit(begun[0])
    with pytest.raises(DqlError, match="aborted"):
        dql.commit(begun[1])
    assert dql.query(query) == {"q": [{"value": str(begun[0])}]}


def test_copies_spread_over_zones(launch):
    cluster = launch(Cluster, nodes=3, storage_options=["--replicas=2", "--zone=a"])
    cluster.client.add("".join(f"<urn:s> <urn:p{i}> 1 .\n" for i in range(6)))
    last = cluster.node_process(3)
    last.terminate()
    last.command[last.command.index("--zone=a")] = "--zone=b"
    last.start()

    def spread():
        status = cluster.admin.status()
        pieces = [piece for tablet in status["tablets"] for piece in tablet["pieces"]]
        return status["settled"] and all(3 in piece["nodes"] for piece in pieces)

    wait_until(spread, "each piece to have a copy in the other zone")
    other = 3 - cluster.holders("urn:p0")[0][0]
    move = ["move", "urn:p0", "--from=3", f"--to={other}"]
    refused = run_hopgraph("cluster", "--server", cluster.grpc, *move, check=False)
    assert "fewer zones" in refused.stderr


@pytest.mark.parametrize("rewound", [False, True], ids=["emptied", "rewound"])
def test_recovery_loses_no_commit_that_any_node_has(replicated, rewound):
    cluster = replicated(replicas=1)
    data, backup = cluster.folder / "etcd", cluster.folder / "backup"
    os.kill(cluster.etcd.pid, signal.SIGSTOP)
    shutil.copytree(data, backup)
    os.kill(cluster.etcd.pid, signal.SIGCONT)
    # The only holder of a tablet misses a commit to it, which is then in no etcd.
    predicate = next(p for p in ("urn:p", "urn:q") if cluster.holders(p) != [[sequencer(cluster)]])
    lagging = cluster.node_process(cluster.holders(predicate)[0][0])
    lagging.kill()
    cluster.client.update(f"INSERT DATA {{ <urn:late> <{predicate}> <urn:late2> }}")
    for process in [*cluster.storage, cluster.etcd]:
        process.kill()
    shutil.rmtree(data)
    if rewound:
        backup.rename(data)
    cluster.etcd.start()

    def recover(process):
        folder = cluster.folder / process.name
        arguments = ["cluster", "recover", "--etcd", cluster.etcd_address, "--data", folder]
        return run_hopgraph(*arguments, check=False)

    wait_until(lambda: recover(lagging).returncode == 0, "etcd to answer")
    notes = [recover(process).stderr for process in cluster.storage if process is not lagging]
    assert "still needs" in notes[0] and "etcd is recovered" in notes[1]
    # Its caches might hold names and placements from records that no folder has kept.
    for process in cluster.storage:
        process.start()
    health = partial(cluster.client.request, "GET", "/health")
    wait_until(lambda: "restart the coordinator" in health().text, "the coordinator to be refused")
    cluster.server.kill()
    cluster.start()
    assert cluster.client.ask(f"ASK {{ <urn:late> <{predicate}> <urn:late2> }}")
    cluster.client.update("INSERT DATA { <urn:after> <urn:r> 1 }")
    check_copies(cluster, 1)
