"""Requests that ask for too much fail alone, and the server stays within its memory."""

import contextlib
import gzip
import resource
import socket
import threading
from contextlib import ExitStack, closing

import grpc
import pytest

from tests.integration.harness import Client, Cluster, SingleProcess
from tests.integration.harness.commands import sanitized
from tests.integration.harness.wire import API

MEMORY = 512 << 20
QUERY = {"Content-Type": "application/sparql-query"}
PRODUCT = "?a <urn:p> ?x . ?b <urn:p> ?y . ?c <urn:p> ?z"


def peak_memory(process):
    if sanitized():
        pytest.skip("a sanitizer's own memory counts as resident")
    return process.resident_bytes(peak=True)


@contextlib.contextmanager
def steady_reads(address):
    """Every read meanwhile must succeed."""
    stop, answers = threading.Event(), []

    def read():
        with closing(Client(address)) as client:
            while not answers or not stop.wait(0.01):
                answers.append(
                    client.request("POST", "/sparql", "ASK { <urn:s1> <urn:p> 1 }", QUERY)
                )

    reader = threading.Thread(target=read)
    reader.start()
    try:
        yield
        assert reader.is_alive()
    finally:
        stop.set()
        reader.join()
    assert {(reply.status, reply.json()["boolean"]) for reply in answers} == {(200, True)}


def test_idle_connections_do_not_keep_the_memory_of_their_last_queries(launch):
    server = launch(SingleProcess, ["--memory", "512MiB"])
    server.client.add("".join(f"<urn:s{n}> <urn:p> {n} .\n" for n in range(1200)))
    rows = "SELECT * { ?a <urn:p> ?x . ?b <urn:p> ?y } ORDER BY ?y ?x OFFSET 1439999"
    with ExitStack() as pool:
        for _ in range(24):
            client = pool.enter_context(closing(Client(server.http)))
            reply = client.request("POST", "/sparql", rows, QUERY).json()
            assert [row["x"]["value"] for row in reply["results"]["bindings"]] == ["1199"]
    assert peak_memory(server.processes[0]) <= 1.25 * MEMORY


def test_each_excess_fails_alone(launch, kind):
    memory = ["--memory", "512MiB"]
    deployment = launch(kind, memory, **({"storage_options": memory} if kind is Cluster else {}))
    client = deployment.client
    client.add("".join(f"<urn:s{n}> <urn:p> {n} .\n" for n in range(20_000)))
    update = {"Content-Type": "application/sparql-update"}
    gzipped = {"Content-Encoding": "gzip"}
    spaces = gzip.compress(b" " * (64 << 20), 1) * 32
    excesses = [
        ("/sparql?timeout=2", f"SELECT * {{ {PRODUCT} }} ORDER BY ?x ?y ?z", QUERY, "deadline"),
        ("/sparql", f"SELECT (GROUP_CONCAT(?a) AS ?all) {{ {PRODUCT} }}", QUERY, "MiB"),
        ("/sparql", f"INSERT {{ ?a <urn:q> ?b }} WHERE {{ {PRODUCT} }}", update, "memory"),
        ("/sparql", f"ASK {{ FILTER({'(' * 200_000}1{')' * 200_000}) }}", QUERY, "nest"),
        ("/sparql", spaces, QUERY | gzipped, "MiB"),
        (
            "/store",
            gzip.compress(b"<urn:s> <urn:p> '") + spaces,
            {"Content-Type": "text/turtle"} | gzipped,
            "MiB",
        ),
    ]
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    host, port = deployment.http.split(":")
    with ExitStack() as idle, steady_reads(deployment.http):
        for _ in range(1000):
            idle.enter_context(socket.create_connection((host, int(port))))
        for target, body, headers, cause in excesses:
            reply = client.request("POST", target, body, headers)
            assert (reply.status >= 400, cause in reply.text) == (True, True), reply.text
        for compression in (grpc.Compression.NoCompression, grpc.Compression.Gzip):
            with (
                grpc.insecure_channel(deployment.grpc, compression=compression) as channel,
                pytest.raises(grpc.RpcError) as huge,
            ):
                channel.unary_unary(f"{API}/Requests")(bytes(MEMORY * 5 // 4), timeout=120)
            assert huge.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert client.count("?s ?p ?o") == 20_000
    peaks = {process.log.name: peak_memory(process) for process in deployment.processes}
    assert max(peaks.values()) <= 1.25 * MEMORY, peaks
