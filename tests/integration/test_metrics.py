"""/metrics, /live and /health, on every kind of process."""

import re
import secrets
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import grpc
import pydgraph
import pytest

from tests.integration.harness import (
    ROOT,
    Client,
    Cluster,
    DqlClient,
    DqlError,
    RequestError,
    SingleProcess,
    free_address,
    run_hopgraph,
    wait_until,
)
from tests.integration.harness.monitoring import Metrics
from tests.integration.harness.secured import Secured

REQUESTS = "hopgraph_requests_total"
NUMBERS = "".join(f"<urn:s{n}> <urn:p> {n} ." for n in range(3000))
ENDLESS = """SELECT (COUNT(*) AS ?n) { ?a <urn:p> ?x . ?b <urn:p> ?y . ?c <urn:p> ?z
    FILTER(?x * ?y * ?z = -1) }"""


def status(client, path, **headers):
    try:
        return client.request("GET", path, headers=headers).status
    except OSError:
        return None


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def watched(tmp_path, used, cleanup):
    """A cluster that has not started, and its storage nodes' HTTP addresses."""
    cluster = Cluster(tmp_path, storage_options=["--replicas", "3"])
    addresses = [free_address() for _ in cluster.storage]
    for node, address in zip(cluster.storage, addresses, strict=True):
        node.command += ["--http", address]
    used.append(cluster)
    cleanup.callback(cluster.kill)
    cleanup.callback(cluster.check)
    return cluster, addresses


def test_each_request_counts_once_by_its_kind_and_outcome(launch, kind, cleanup):
    deployment = launch(kind)
    client, dql = deployment.client, DqlClient(deployment.client)
    stub = cleanup.enter_context(closing(pydgraph.DgraphClientStub(deployment.grpc)))
    dgraph = pydgraph.DgraphClient(stub)

    def command(*words):
        return lambda: run_hopgraph(*words, "--server", deployment.grpc)

    first, second = (dql.stage(f'<0x1> <name> "{name}"') for name in "ab")
    cases = [
        ("commit", "ok", lambda: dql.commit(first)),
        ("commit", "aborted", lambda: dql.commit(second)),
        ("load", "ok", lambda: client.add(NUMBERS)),
        ("export", "ok", lambda: client.request("GET", "/store")),
        ("export", "ok", command("export")),
        ("sparql_query", "ok", lambda: client.count("?s <urn:p> ?o")),
        ("sparql_query", "ok", command("query", "ASK {}")),
        ("sparql_query", "invalid", lambda: client.query("ASK {")),
        ("sparql_query", "timeout", lambda: client.query(ENDLESS, timeout="0.05")),
        ("sparql_update", "ok", lambda: client.update("INSERT DATA { <urn:a> <urn:b> 1 }")),
        ("sparql_update", "ok", command("query", "INSERT DATA { <urn:a> <urn:b> 2 }")),
        ("dql_query", "ok", lambda: dql.query("{ q(func: uid(1)) { name } }")),
        ("dql_query", "ok", lambda: dgraph.txn(read_only=True).query("{ q(func: uid(1)) { a } }")),
        ("dql_query", "invalid", lambda: dql.query("{")),
        ("dql_mutation", "ok", lambda: dql.set('<0x1> <name> "c"')),
        ("dql_mutation", "ok", lambda: dgraph.txn().mutate(set_nquads='<0x2> <name> "d" .')),
        ("dql_mutation", "ok", command("query", '{ set { <0x1> <name> "e" . } }')),
        ("alter", "ok", lambda: dql.alter("age: int .")),
        ("algorithm", "ok", command("run", "k_core", "--edges", "urn:p")),
        ("login", "invalid", lambda: dgraph.login("ann", "password")),
        ("other", "invalid", lambda: client.request("GET", "/nowhere")),
    ]
    for number, (request, outcome, send) in enumerate(cases):
        before = Metrics(client)
        with suppress(RequestError, DqlError, grpc.RpcError, ChildProcessError):
            send()
        assert status(client, "/health") == status(client, "/live") == 200
        after = Metrics(client)
        labels = {"kind": request, "outcome": outcome}
        assert after(REQUESTS, **labels) - before(REQUESTS, **labels) == 1, (number, labels)
        assert after(REQUESTS) - before(REQUESTS) == 1, (number, labels)


def test_calls_latency_and_memory(launch, kind):
    client = launch(kind, ["--memory", "256M"]).client
    client.add(NUMBERS)
    replies = [client.query("SELECT (SUM(?o) AS ?n) { ?s <urn:p> ?o }") for _ in range(3)]
    metrics = Metrics(client)
    for name, call in ("hops", "hops"), ("calls", "total"):
        made = sum(reply.calls[call] for reply in replies)
        assert metrics(f"hopgraph_request_{name}_sum", kind="sparql_query") == made
        assert made >= 3
    assert metrics("hopgraph_request_duration_seconds_count", kind="sparql_query") == 3
    assert metrics("hopgraph_request_duration_seconds_sum", kind="sparql_query") > 0
    assert metrics("hopgraph_memory_budget_bytes") == 256 << 20
    assert metrics("process_resident_memory_bytes") > 1 << 20
    assert metrics("hopgraph_ready") == 1


def test_blocks_miss_the_cache_once(tmp_path):
    server = SingleProcess(tmp_path)
    run_hopgraph("load", "--data", server.data, "--format", "ttl", "-", stdin=NUMBERS)
    with server:
        scrapes = []
        for _ in range(2):
            server.client.query("SELECT (SUM(?o) AS ?n) { ?s <urn:p> ?o }")
            scrapes.append(Metrics(server.client))
    first, second = scrapes
    assert first("hopgraph_block_cache_misses_total") > 0
    assert first("hopgraph_cache_bytes") > 0
    assert second("hopgraph_block_cache_hits_total") > first("hopgraph_block_cache_hits_total")
    assert 0 < first("hopgraph_disk_available_bytes") <= first("hopgraph_disk_size_bytes")


def test_retried_updates_are_counted(launch):
    server = launch(SingleProcess)
    server.client.update("INSERT DATA { <urn:c> <urn:n> 0 }")
    increment = """DELETE { ?c <urn:n> ?n } INSERT { ?c <urn:n> ?m }
        WHERE { ?c <urn:n> ?n BIND(?n + 1 AS ?m) }"""

    def race(_):
        with closing(Client(server.http)) as client:
            for _ in range(20):
                client.update(increment)

    def retried():
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(race, range(4)))
        return Metrics(server.client)("hopgraph_conflict_retries_total")

    wait_until(retried, "a conflict")
    assert Metrics(server.client)(REQUESTS, outcome="aborted") == 0


def test_a_full_or_draining_server_is_live_and_has_metrics(launch, cleanup):
    server = launch(SingleProcess, ["--max-requests", "1", "--drain-time", "60"])
    client = server.client
    client.add(NUMBERS)
    wait_until(lambda: Metrics(client)("hopgraph_running_requests") == 0, "the load's end")

    def occupy():
        with closing(Client(server.http)) as other, suppress(OSError, RequestError):
            other.query(ENDLESS)

    busy = threading.Thread(target=occupy)
    busy.start()
    cleanup.callback(busy.join)
    cleanup.callback(server.kill)
    wait_until(lambda: Metrics(client)("hopgraph_running_requests") == 1, "the query to start")
    assert status(client, "/sparql?query=ASK{}") == 503
    assert Metrics(client)(REQUESTS, kind="sparql_query", outcome="unavailable") == 1

    server.server.signal(signal.SIGTERM)
    wait_until(lambda: status(client, "/health") == 503, "the drain")
    assert status(client, "/live") == 200
    assert Metrics(client)("hopgraph_ready") == 0


def test_a_cluster_through_its_outages(watched, cleanup):
    cluster, addresses = watched
    nodes = [cleanup.enter_context(closing(Client(address))) for address in addresses]
    everyone = [*nodes, cluster.client]

    def all_answer(path, code):
        wait_until(lambda: all(status(each, path) == code for each in everyone), f"{path} {code}")

    for process in *cluster.storage, cluster.server:
        process.start()
    all_answer("/live", 200)
    all_answer("/health", 503)
    assert [Metrics(each)("hopgraph_ready") for each in everyone] == [0] * 4

    cluster.start()
    all_answer("/health", 200)
    cluster.client.add(NUMBERS)
    wait_until(lambda: Metrics(cluster.client)("hopgraph_cluster_settled"), "the copies")
    assert Metrics(cluster.client)("hopgraph_node_up") == 3
    roles = [Metrics(node)("hopgraph_sequencer") for node in nodes]
    assert sorted(roles) == [0, 0, 1]

    away = roles.index(0)
    cluster.storage[away].kill()
    cluster.client.add("".join(f'<urn:a> <urn:q> "{secrets.token_hex()}" .' for _ in range(5000)))
    metrics = Metrics(cluster.client)
    assert metrics("hopgraph_node_up", node=cluster.storage_addresses[away]) == 0
    assert metrics("hopgraph_cluster_settled") == 0

    def retained():
        return Metrics(nodes[roles.index(1)])("hopgraph_log_retained_bytes")

    wait_until(lambda: retained() > 100_000, "the log to be kept")
    cluster.start()
    wait_until(lambda: retained() < 100_000, "the log to be trimmed")

    cluster.etcd.kill()
    all_answer("/health", 503)
    all_answer("/live", 200)
    assert all(Metrics(node)("hopgraph_log_lag_seconds") > 5 for node in nodes)
    assert Metrics(cluster.client)("hopgraph_ready") == 0
    cluster.start()
    all_answer("/health", 200)


def test_a_rolling_restart_fails_no_request(watched, cleanup):
    cluster, addresses = watched
    cluster.start()
    cluster.client.add(NUMBERS)
    for number, (process, address) in enumerate(zip(cluster.storage, addresses, strict=True)):
        wait_until(lambda: cluster.admin.status()["settled"], "the cluster to settle")
        assert process.terminate() == 0
        cluster.client.update(f"INSERT DATA {{ <urn:new> <urn:p> {number} }}")
        assert cluster.client.count("?s <urn:p> ?o") == 3001 + number
        process.start()
        node = cleanup.enter_context(closing(Client(address)))
        wait_until(lambda node=node: status(node, "/health") == 200, "the node to be ready")


def test_the_manual_and_the_alerts_name_the_metrics_that_there_are(watched, server, cleanup):
    cluster, addresses = watched
    cluster.start()
    node = cleanup.enter_context(closing(Client(addresses[0])))
    wait_until(lambda: status(node, "/health") == 200, "the node to be ready")
    served = set().union(*(Metrics(each).names for each in (server.client, cluster.client, node)))
    manual = (ROOT / "docs/operations.md").read_text()
    rules = (ROOT / "deploy/helm/hopgraph/files/alerts.yml").read_text()
    assert set(re.findall(r"`((?:hopgraph|process)_\w+)", manual)) == served
    assert set(re.findall(r"hopgraph_\w+", rules)) <= served
    assert set(re.findall(r"alert: (\w+)", rules)) == set(re.findall(r"`(Hopgraph\w+)`", manual))


def test_a_token_opens_the_metrics_and_nothing_else(watched, tmp_path, cleanup):
    cluster, addresses = watched
    token = secrets.token_hex(16)
    (tmp_path / "token").write_bytes(f"{token}\r\n".encode())
    for process in cluster.server, cluster.storage[0]:
        process.command += ["--metrics-token-file", tmp_path / "token"]
    site = cleanup.enter_context(closing(Secured(cluster)))
    cluster.start()
    stranger = site.user("").http
    node, closed_node = (
        cleanup.enter_context(closing(Client(address, tls=site.nodes.trust())))
        for address in addresses[:2]
    )
    bearer = {"Authorization": f"Bearer {token}"}
    for client in stranger, node, closed_node:
        assert status(client, "/live") == 200
        assert status(client, "/metrics") == 401
        for wrong in "", token[:-1], token + "0":
            assert status(client, "/metrics", Authorization=f"Bearer {wrong}") == 401
    assert status(closed_node, "/metrics", **bearer) == 401
    assert status(stranger, "/cluster", **bearer) == status(stranger, "/store", **bearer) == 401

    site.add_user("annabel", "write hidden_predicate").dql.set('<0x1> <hidden_predicate> "x"')
    cluster.etcd.kill()
    for client in stranger, node:
        text = client.request("GET", "/metrics", headers=bearer).checked().text
        assert "hopgraph_ready" in text
        assert not re.search(f"annabel|hidden_predicate|{token}", text)


def test_a_token_closes_the_metrics_of_an_open_server(launch, tmp_path):
    (tmp_path / "token").write_text("a" * 16)
    client = launch(SingleProcess, ["--metrics-token-file", tmp_path / "token"]).client
    assert status(client, "/metrics") == 401
    assert status(client, "/metrics", Authorization="Bearer " + "a" * 16) == 200


def test_a_nodes_listener_is_as_closed_as_any(watched, tmp_path, cleanup):
    cluster, addresses = watched
    cluster.storage[0].start()
    node = cleanup.enter_context(closing(Client(addresses[0])))
    wait_until(lambda: status(node, "/metrics") == 200, "the node to listen")
    assert status(node, "/metrics", Origin="http://example.org") == 403
    assert status(node, "/metrics", Host="example.org") == 403
    assert status(node, "/sparql") == 404
    assert node.request("POST", "/metrics").status == 405

    (tmp_path / "token").write_text("short")
    for options, message in [
        (["--http", "0.0.0.0:0"], "not a loopback address"),
        (["--http", "127.0.0.1:0", "--metrics-token-file", tmp_path / "token"], "at least 16"),
    ]:
        place = ["--data", tmp_path / "x", "--listen", free_address()]
        arguments = ["storage", "--etcd", cluster.etcd_address, *place, *options]
        assert message in run_hopgraph(*arguments, check=False, timeout=20).stderr
