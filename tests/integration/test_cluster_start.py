"""A cluster's processes start in any order, come back, and join late."""

import shutil
import subprocess
import time
from contextlib import closing

import pytest

from tests.integration.harness import (
    ROOT,
    Client,
    Cluster,
    RequestError,
    free_address,
    free_port_run,
    run_hopgraph,
    wait_until,
)

CHAIN = (
    "INSERT DATA { <urn:a> <urn:p> <urn:b> . <urn:b> <urn:q> <urn:c> . <urn:c> <urn:r> <urn:d> }"
)
WALK = "SELECT ?end { <urn:a> <urn:p>/<urn:q>/<urn:r> ?end }"


@pytest.fixture
def unstarted(tmp_path, used):
    cluster = Cluster(tmp_path)
    used.append(cluster)
    yield cluster
    cluster.kill()


def node_of(cluster, predicate):
    (address,) = [s["address"] for s in cluster.servers() if predicate in s["tablets"]]
    return cluster.storage_addresses.index(address)


@pytest.mark.parametrize(
    "order", ["server storage etcd", "storage etcd server", "etcd server storage"]
)
def test_any_start_order(unstarted, order):
    cluster = unstarted
    groups = {"server": [cluster.server], "storage": cluster.storage, "etcd": [cluster.etcd]}
    for name in order.split():
        for process in groups[name]:
            process.start()
        time.sleep(0.4)
    cluster.start()
    cluster.client.update(CHAIN)
    assert cluster.client.values(WALK) == ["urn:d"]
    assert [len(server["tablets"]) for server in cluster.servers()] == [1, 1, 1]


def test_restart_on_other_ports(launch):
    cluster = launch(Cluster)
    cluster.client.update(CHAIN)
    for node in cluster.storage:
        assert node.terminate() == 0
        node.command[node.command.index("--listen") + 1] = free_address()
    for node in cluster.storage:
        node.start()

    def walks():
        try:
            return cluster.client.values(WALK) == ["urn:d"]
        except RequestError:
            return False

    wait_until(walks, "the nodes to be found at their new addresses")
    assert len(cluster.servers()) == 3


@pytest.mark.parametrize("advertised", ["0.0.0.0:7080", "node1:0", "node1", "https://node1:7080"])
def test_an_address_that_cannot_be_dialled_is_not_advertised(tmp_path, advertised):
    options = ["--data", tmp_path, "--etcd", free_address(), "--listen", free_address()]
    result = run_hopgraph("storage", *options, "--advertise", advertised, check=False, timeout=60)
    assert result.returncode != 0
    assert advertised in result.stderr


def test_late_joiner_takes_new_tablets_after_the_log_was_trimmed(unstarted):
    cluster = unstarted
    late = cluster.storage.pop()
    cluster.processes.remove(late)
    cluster.start()
    cluster.client.update("INSERT DATA { <urn:a> <urn:p> <urn:b> . <urn:b> <urn:q> <urn:c> }")
    get = ["etcdctl", "--endpoints", cluster.etcd_address, "get", "hopgraph/trimmed"]
    wait_until(lambda: subprocess.check_output(get), "the log to be trimmed")

    cluster.storage.append(late)
    cluster.processes.append(late)
    cluster.start()
    cluster.client.update(CHAIN)
    assert node_of(cluster, "urn:r") == 2
    assert cluster.client.values(WALK) == ["urn:d"]


def test_a_dead_node_is_named_and_an_empty_one_does_not_pass_for_it(launch):
    cluster = launch(Cluster)
    cluster.client.update(CHAIN)
    index = cluster.storage_addresses.index(cluster.servers()[2]["address"])
    data = cluster.folder / cluster.storage[index].name
    cluster.storage[index].kill()
    complaint = f"503.*storage node 3 at {cluster.storage_addresses[index]} is unavailable"
    with pytest.raises(RequestError, match=complaint):
        cluster.client.query(WALK)

    data.rename(data.with_name("unmounted"))
    cluster.storage[index].start()
    wait_until(lambda: len(cluster.servers()) == 4, "the empty node to join")
    with pytest.raises(RequestError, match=complaint):
        cluster.client.query(WALK)


def test_an_emptied_etcd_stops_the_nodes_and_harms_nothing(launch):
    cluster = launch(Cluster)
    cluster.client.update(CHAIN)
    assert cluster.client.values(WALK) == ["urn:d"]
    cluster.etcd.kill()
    data = cluster.folder / "etcd"
    kept = data.rename(data.with_name("kept"))
    cluster.etcd.start()
    for node in cluster.storage:
        wait_until(lambda node=node: "etcd was emptied" in node.log_tail(), "the node to stop")

    cluster.kill()
    shutil.rmtree(data)
    kept.rename(data)
    cluster.start()
    assert cluster.client.values(WALK) == ["urn:d"]


def test_a_node_shrinks_an_etcd_that_is_too_full_even_to_be_read(launch):
    cluster = launch(Cluster, nodes=1)
    cluster.client.update(CHAIN)
    assert cluster.storage[0].terminate() == 0
    put = ["etcdctl", "--endpoints", cluster.etcd_address, "put", "ballast"]
    for _ in range(8):
        subprocess.run(put, input=b"x" * (1 << 20), check=True, capture_output=True)
    cluster.kill()
    # A burst of writes can take the file past the quota too, but not every time.
    cluster.etcd.command.append(f"--quota-backend-bytes={4 << 20}")
    cluster.start()
    cluster.client.update("INSERT DATA { <urn:c> <urn:r> <urn:e> }")
    assert sorted(cluster.client.values(WALK)) == ["urn:d", "urn:e"]


def test_neither_role_takes_the_others_folder(launch, tmp_path):
    cluster = launch(Cluster, nodes=1)
    cluster.storage[0].kill()
    graph = tmp_path / "graph.nt"
    graph.write_text("<urn:a> <urn:p> <urn:b> .\n")
    node_data = cluster.folder / cluster.storage[0].name
    for command in [("query", "ASK {}"), ("load", graph)]:
        result = run_hopgraph(command[0], "--data", node_data, command[1], check=False)
        assert result.returncode != 0
        assert "belongs to a storage node" in result.stderr
    cluster.start()

    alone = tmp_path / "alone"
    run_hopgraph("load", "--data", alone, graph)
    place = ["--etcd", cluster.etcd_address, "--listen", free_address()]
    result = run_hopgraph("storage", "--data", alone, *place, check=False, timeout=30)
    assert result.returncode != 0
    assert "holds a standalone store" in result.stderr
    assert "urn:b" in run_hopgraph("query", "--data", alone, "SELECT * { ?s ?p ?o }").stdout


def test_local_cluster_script(tmp_path):
    script = ROOT / "scripts" / "local-cluster.sh"
    http = free_address()
    place = ["--http", http, "--grpc", free_address(), "--base-port", str(free_port_run(4))]
    for update in [CHAIN, "INSERT DATA {}"]:
        try:
            subprocess.run([script, "start", "--dir", tmp_path, "--nodes", "2", *place], check=True)
            with closing(Client(http)) as client:
                client.update(update)
                assert client.values(WALK) == ["urn:d"]
        finally:
            subprocess.run([script, "stop", "--dir", tmp_path], check=True)
        assert not list(tmp_path.glob("*.pid"))
