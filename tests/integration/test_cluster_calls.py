"""The calls between a cluster's processes carry any size, and end when their client leaves."""

import base64
import http.client
import random
import time
from contextlib import closing

from tests.integration.harness import wait_until


def test_a_literal_near_the_limit_crosses_the_log_and_a_hop(cluster):
    text = base64.b64encode(random.Random(1).randbytes(45 << 20)).decode()
    cluster.client.add(f'<urn:a> <urn:large> "{text}" .')
    intact = cluster.client.values("SELECT ?text { ?s <urn:large> ?text }") == [text]
    assert intact


def storage_cpu_seconds(cluster):
    return sum(node.cpu_seconds() for node in cluster.storage)


def test_a_hop_stops_computing_when_the_client_leaves(cluster):
    def busy():
        before = storage_cpu_seconds(cluster)
        time.sleep(0.5)
        return storage_cpu_seconds(cluster) - before > 0.1

    cluster.client.add("".join(f"<urn:n{i}> <urn:p> <urn:n{i + 1}> .\n" for i in range(300_000)))
    wait_until(lambda: not busy(), "the load to settle")
    endless = "SELECT (COUNT(*) AS ?n) { ?a <urn:p> ?b . ?c <urn:p> ?d FILTER(?a != ?d) }"
    with closing(http.client.HTTPConnection(cluster.http)) as connection:
        connection.request("POST", "/sparql", endless, {"Content-Type": "application/sparql-query"})
        wait_until(busy, "the hop to start")
    wait_until(lambda: not busy(), "the hop to stop", seconds=10)
