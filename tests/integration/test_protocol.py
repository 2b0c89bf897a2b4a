"""The SPARQL Protocol and the HTTP beneath it."""

import gzip
import http.client
import signal
import socket
import time
from contextlib import ExitStack
from urllib.parse import urlencode

import pytest
import rdflib

from tests.integration.harness import Cluster, SingleProcess, parse_rows, wait_until

QUERY = {"Content-Type": "application/sparql-query"}
UPDATE = {"Content-Type": "application/sparql-update"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = "application/sparql-results+json"
XML = "application/sparql-results+xml"
SELECT = "SELECT ?o { ?s ?p ?o }"
CONSTRUCT = "CONSTRUCT WHERE { ?s ?p ?o }"


def numbers(*variables, count=100):
    """A pattern with count ** len(variables) solutions."""
    values = " ".join(map(str, range(count)))
    return " ".join(f"VALUES ?{name} {{ {values} }}" for name in variables)


LARGE = f"SELECT * {{ {numbers('a', 'b')} }}"
ENDLESS = f"SELECT * {{ {numbers(*'abcdef')} }}"
ENDLESS_AND_SILENT = f"SELECT * {{ {numbers(*'abcdef')} FILTER(?a + ?b + ?c + ?d + ?e + ?f < 0) }}"


def sparql(**parameters):
    return "/sparql?" + urlencode(parameters, doseq=True)


def connect(deployment):
    host, port = deployment.http.split(":")
    return socket.create_connection((host, int(port)), timeout=30)


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(1 << 20), b""))


def raw_exchange(deployment, request):
    with connect(deployment) as connection:
        connection.sendall(request)
        return read_to_end(connection)


def test_a_query_comes_in_three_ways(client):
    client.add('<urn:s> <urn:p> "a+b & é%" .')
    query = 'SELECT ?s { ?s ?p "a+b & é%" }'
    for reply in [
        client.request("GET", sparql(query=query, format="json", output="json", results="json")),
        client.request("POST", "/sparql", urlencode({"query": query}), FORM),
        client.request("POST", "/sparql", query, QUERY),
    ]:
        assert parse_rows(reply.checked().json()) == [("<urn:s>",)]
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert int(reply.headers["Content-Length"]) == len(reply.body)
        assert reply.calls["total"] >= reply.calls["hops"]


def test_an_update_comes_in_two_ways(client):
    form = urlencode({"update": "INSERT DATA { <urn:s> <urn:p> 1 }"})
    direct = "INSERT DATA { <urn:s> <urn:p> 2 }"
    assert client.request("POST", "/sparql", form, FORM).status == 204
    assert client.request("POST", "/sparql", direct, UPDATE).status == 204
    assert sorted(client.values(SELECT)) == ["1", "2"]


def test_dataset_parameters(client):
    client.add("<urn:g1> { <urn:s> <urn:p> 1 } <urn:g2> { <urn:s> <urn:p> 2 } <urn:s> <urn:p> 0 .")
    both = sparql(query=SELECT, **{"default-graph-uri": ["urn:g1", "urn:g2"]})
    assert len(parse_rows(client.request("GET", both).json())) == 2
    overridden = "SELECT ?o FROM <urn:g1> { ?s ?p ?o }"
    assert client.values(overridden, **{"default-graph-uri": "urn:g2"}) == ["2"]
    assert client.values(SELECT, **{"default-graph-uri": ""}) == ["0"]
    graphs = "SELECT ?g { GRAPH ?g { ?s ?p ?o } }"
    assert client.values(graphs, **{"named-graph-uri": "urn:g1"}) == ["urn:g1"]
    client.update("INSERT { ?s <urn:q> ?o } WHERE { ?s ?p ?o }", **{"using-graph-uri": "urn:g2"})
    assert client.values("SELECT ?o { ?s <urn:q> ?o }") == ["2"]


@pytest.mark.parametrize(
    ("query", "accept", "expected"),
    [
        (SELECT, "*/*", JSON),
        (SELECT, "application/json", JSON),
        (SELECT, f"text/turtle, {XML};q=0.5", XML),
        (SELECT, f"{JSON};q=0.2, text/csv;q=0.9", "text/csv"),
        (SELECT, f"*/*, {JSON};q=0", XML),
        (SELECT, "*/*, TEXT/Tab-Separated-Values", "text/tab-separated-values"),
        (SELECT, "text/*", "text/csv"),
        (SELECT, "text/html, image/gif, *; q=.2, */*; q=.2", JSON),
        ("ASK {}", XML, XML),
        (CONSTRUCT, "*/*", "text/turtle"),
        (CONSTRUCT, f"{XML}, application/rdf+xml", "application/rdf+xml"),
        (CONSTRUCT, "application/n-triples, text/turtle", "application/n-triples"),
    ],
)
def test_negotiation(server, query, accept, expected):
    assert server.client.query(query, accept).headers.get_content_type() == expected


@pytest.mark.parametrize(
    ("method", "target", "body", "headers", "status"),
    [
        ("PUT", "/sparql", "ASK {}", QUERY, 405),
        ("GET", sparql(update="DROP ALL"), None, {}, 405),
        ("GET", sparql(query="DROP ALL"), None, {}, 400),
        ("POST", "/sparql", "DROP ALL", QUERY, 400),
        ("POST", "/sparql", "ASK {}", UPDATE, 400),
        ("POST", "/sparql", "query=ASK{}&update=DROP+ALL", FORM, 400),
        ("POST", sparql(update="DROP ALL"), "ASK {}", QUERY, 400),
        ("GET", sparql(query=["ASK {}", "ASK {}"]), None, {}, 400),
        ("GET", sparql(qeury="ASK {}"), None, {}, 400),
        ("GET", sparql(query="ASK {"), None, {}, 400),
        ("GET", sparql(query="ASK {}", timeout="soon"), None, {}, 400),
        ("GET", sparql(query="ASK {}", timeout="nan"), None, {}, 400),
        ("GET", sparql(query="ASK {}", explain="yes"), None, {}, 400),
        ("GET", sparql(query="ASK {}", **{"default-graph-uri": "a b"}), None, {}, 400),
        ("POST", "/sparql", "ASK {}", {}, 415),
        ("POST", "/sparql", "ASK {}", {"Content-Type": "text/plain"}, 415),
        (
            "POST",
            "/sparql",
            "ASK {}",
            {"Content-Type": "application/sparql-query;charset=UTF-16"},
            415,
        ),
        ("POST", "/sparql", "ASK {}", {**QUERY, "Content-Encoding": "br"}, 415),
        ("POST", "/sparql", "ASK {}", {**QUERY, "Content-Encoding": "gzip"}, 400),
        ("POST", "/sparql", SELECT, {**QUERY, "Accept": "text/turtle"}, 406),
        ("POST", "/sparql", CONSTRUCT, {**QUERY, "Accept": JSON}, 406),
        ("POST", "/sparql", "DROP ALL", {**UPDATE, "Origin": "http://site.example"}, 403),
        ("POST", "/sparql", "DROP ALL", {**UPDATE, "Origin": "null"}, 403),
        ("POST", "/sparql", "DROP ALL", {**UPDATE, "Host": "127.0.0.1.site.example"}, 403),
        ("GET", "/elsewhere", None, {}, 404),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(server, method, target, body, headers, status):
    server.client.add("<urn:s> <urn:p> 1 .")
    reply = server.client.request(method, target, body, headers)
    assert (reply.status, reply.headers.get_content_type()) == (status, "text/plain")
    assert reply.text.strip()
    assert ("Allow" in reply.headers) == (status == 405)
    assert server.client.values(SELECT) == ["1"]


def test_a_page_of_the_same_origin_is_served(server):
    headers = {**QUERY, "Host": "localhost:8080", "Origin": "http://localhost:8080"}
    assert server.client.request("POST", "/sparql", "ASK {}", headers).status == 200


def test_service_description(server):
    graph = rdflib.Graph().parse(data=server.client.request("GET", "/sparql").text, format="turtle")
    endpoint = rdflib.URIRef("http://www.w3.org/ns/sparql-service-description#endpoint")
    assert list(graph.objects(None, endpoint)) == [rdflib.URIRef(f"{server.url}/sparql")]


def test_explain_shows_the_plan_and_runs_no_update(client):
    client.add("<urn:s> <urn:knows> <urn:o> .")
    for mode in ["plan", "profile"]:
        reply = client.query("SELECT * { ?s <urn:knows> ?o }", explain=mode)
        assert reply.headers.get_content_type() == "text/plain"
        assert "urn:knows" in reply.text
    client.update("DELETE WHERE { ?s <urn:knows> ?o }", explain="plan")
    assert client.values(SELECT, optimize="false") == ["urn:o"]


def test_cluster_lists_tablets_by_predicate(deployment):
    deployment.client.add("<urn:s> <urn:listed> 1 . <urn:g> { <urn:s> <urn:also> 2 }")
    servers = deployment.client.request("GET", "/cluster").json()["servers"]
    tablets = [tablet for server in servers for tablet in server["tablets"]]
    assert (tablets.count("urn:listed"), tablets.count("urn:also")) == (1, 1)
    assert sum(server["sequencer"] for server in servers) == 1


@pytest.mark.parametrize("query", [f"SELECT * {{ {numbers('a')} }}", LARGE], ids=["small", "large"])
def test_gzip_both_ways(server, query):
    query += " ORDER BY ?a ?b"
    plain = server.client.query(query)
    headers = {**QUERY, "Content-Encoding": "gzip", "Accept-Encoding": "br, gzip"}
    packed = server.client.request("POST", "/sparql", gzip.compress(query.encode()), headers)
    assert packed.headers["Content-Encoding"] == "gzip"
    assert gzip.decompress(packed.body) == plain.body


def test_a_large_reply_is_chunked_and_keeps_the_connection(server):
    reply = server.client.query(LARGE)
    assert reply.headers["Transfer-Encoding"] == "chunked"
    assert "Connection" not in reply.headers
    assert len(set(parse_rows(reply.json()))) == 10_000
    assert server.client.request("HEAD", sparql(query=LARGE)).body == b""
    assert server.client.ask("ASK {}")


def test_size_limits(server):
    request = server.client.request
    assert request("GET", sparql(query="ASK {}" + " " * 900_000)).status == 200
    assert request("GET", sparql(query="ASK {}" + " " * 1_100_000)).status == 431
    assert request("GET", "/health", None, {f"X-{n}": "" for n in range(300)}).status == 431
    assert request("POST", "/sparql", None, {**QUERY, "Content-Length": str(1 << 40)}).status == 413
    inflating = gzip.compress(b" " * (1 << 20)) * 129
    assert (
        request("POST", "/sparql", inflating, {**QUERY, "Content-Encoding": "gzip"}).status == 413
    )


def test_a_deadline_before_the_first_byte_is_504(deployment):
    reply = deployment.client.request("GET", sparql(query=ENDLESS_AND_SILENT, timeout="0.2"))
    assert reply.status == 504


def test_the_servers_own_deadline(launch):
    server = launch(SingleProcess, ["--timeout", "0.2"])
    assert server.client.request("GET", sparql(query=ENDLESS_AND_SILENT)).status == 504


def test_an_error_in_mid_stream_breaks_the_reply(server):
    target = sparql(query=ENDLESS, timeout="0.3")
    with pytest.raises(http.client.IncompleteRead):
        server.client.request("GET", target)
    with pytest.raises(ConnectionResetError):
        raw_exchange(server, f"GET {target} HTTP/1.0\r\n\r\n".encode())


def test_http_1_0_gets_a_large_reply_without_chunks(server):
    request = f"GET {sparql(query=LARGE)} HTTP/1.0\r\nAccept: text/csv\r\n\r\n"
    head, body = raw_exchange(server, request.encode()).split(b"\r\n\r\n", 1)
    assert b"chunked" not in head
    assert len(body.splitlines()) == 10_001


def test_a_client_that_leaves_cancels_its_silent_query(server):
    def is_busy():
        before = server.server.cpu_seconds()
        time.sleep(0.3)
        return server.server.cpu_seconds() - before > 0.02

    with connect(server) as connection:
        connection.sendall(f"GET {sparql(query=ENDLESS_AND_SILENT)} HTTP/1.1\r\n\r\n".encode())
        wait_until(is_busy, "the query to run")
    wait_until(lambda: not is_busy(), "the query to stop", seconds=20)


def test_continue_chunks_and_pipelining(server):
    head = (
        "POST /sparql HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n"
        "Content-Type: {}\r\n\r\n"
    )
    assert raw_exchange(server, head.format("image/png").encode()).startswith(b"HTTP/1.1 415")
    with connect(server) as connection:
        connection.sendall(head.format("application/sparql-query").encode())
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        for byte in b"3\r\nASK\r\n2;x=y\r\n{}\r\n0\r\n":
            connection.sendall(bytes([byte]))
        connection.sendall(b"\r\n\r\nGET /health HTTP/1.1\r\nConnection: close\r\n\r\n")
        replies = read_to_end(connection)
    assert replies.count(b"HTTP/1.1 200 OK") == 2
    assert b"true" in replies


@pytest.mark.parametrize(
    ("head", "status"),
    [
        ("nonsense\r\n", 400),
        ("POST /sparql HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n", 400),
        ("POST /sparql HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n", 400),
        ("POST /sparql HTTP/1.1\r\nTransfer-Encoding: gzip\r\n", 501),
        ("GET /health HTTP/1.1\r\nHost: localhost\r\nHost: other\r\n", 400),
    ],
)
def test_malformed_http_is_refused(server, head, status):
    reply = raw_exchange(server, f"{head}Connection: close\r\n\r\n".encode())
    assert reply.startswith(f"HTTP/1.1 {status}".encode())


def test_idle_connections_hold_nobody_up(server):
    with ExitStack() as stack:
        for _ in range(200):
            stack.enter_context(connect(server)).sendall(b"GET /hea")
        assert b"200 OK" in raw_exchange(server, b"GET /health HTTP/1.0\r\n\r\n")


def test_shutdown_is_clean_with_requests_under_way(launch, kind):
    deployment = launch(kind, ["--drain-time", "0.1"])
    with connect(deployment) as busy, connect(deployment) as stalled, connect(deployment):
        busy.sendall(f"GET {sparql(query=ENDLESS_AND_SILENT)} HTTP/1.1\r\n\r\n".encode())
        stalled.sendall(f"GET {sparql(query=ENDLESS)} HTTP/1.1\r\n\r\n".encode())
        assert stalled.recv(12) == b"HTTP/1.1 200"
        for process in reversed(deployment.processes):
            assert process.terminate() == (-signal.SIGTERM if process.name == "etcd" else 0)


def test_cluster_still_answers_when_a_node_is_down(launch):
    cluster = launch(Cluster)
    cluster.client.add("<urn:s> <urn:a> 1 ; <urn:b> 2 ; <urn:c> 3 .")
    first = cluster.servers()[0]["address"]
    cluster.storage[cluster.storage_addresses.index(first)].kill()
    assert [server["healthy"] for server in cluster.servers()] == [False, True, True]
