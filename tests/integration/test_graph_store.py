"""The Graph Store Protocol."""

import gzip
import socket
from urllib.parse import quote

import pytest

TURTLE = {"Content-Type": "text/turtle"}
NQUADS = {"Content-Type": "application/n-quads"}
NAMED = "/store?graph=" + quote("http://example.org/g#1", safe="")
QUADS = ['<urn:s> <urn:p> "default" .', '<urn:s> <urn:p> "named" <urn:g> .']


def lines(client, target="/store"):
    reply = client.request("GET", target, None, {"Accept": "application/n-quads"})
    return sorted(reply.checked().text.splitlines())


def test_the_life_of_a_named_graph(client):
    for method in ["GET", "HEAD", "DELETE"]:
        assert client.request(method, NAMED).status == 404
    assert client.request("PUT", NAMED, '<urn:s> <urn:p> "1" .', TURTLE).status == 201
    assert client.request("POST", NAMED, '<urn:s> <urn:p> "2" .', TURTLE).status == 204
    assert lines(client, NAMED) == ['<urn:s> <urn:p> "1" .', '<urn:s> <urn:p> "2" .']
    assert client.request("PUT", NAMED, '<urn:s> <urn:p> "3" .', TURTLE).status == 204
    assert lines(client) == ['<urn:s> <urn:p> "3" <http://example.org/g#1> .']
    head = client.request("HEAD", NAMED)
    assert (head.status, head.headers.get_content_type(), head.body) == (200, "text/turtle", b"")
    assert client.request("DELETE", NAMED).status == 204
    assert client.request("GET", NAMED).status == 404


def test_an_empty_graph_exists(client):
    assert client.request("PUT", NAMED, "", TURTLE).status == 201
    assert client.request("PUT", NAMED, "", TURTLE).status == 204
    assert lines(client, NAMED) == []


def test_the_default_graph_and_the_whole_dataset(client):
    client.add("<urn:old> { <urn:s> <urn:p> 0 }")
    assert client.request("PUT", "/store", "\n".join(QUADS), NQUADS).status == 204
    assert lines(client) == QUADS
    assert lines(client, "/store?default") == QUADS[:1]
    assert client.request("DELETE", "/store?default").status == 204
    assert lines(client) == QUADS[1:]
    assert client.request("DELETE", "/store").status == 204
    assert lines(client) == []


@pytest.mark.parametrize(
    ("target", "media_type"),
    [
        ("/store", "application/n-quads"),
        ("/store", "application/trig"),
        ("/store?graph=urn:g", "text/turtle"),
        ("/store?graph=urn:g", "application/n-triples"),
        ("/store?graph=urn:g", "application/rdf+xml"),
    ],
)
def test_what_is_read_can_be_put_back(server, target, media_type):
    client = server.client
    client.add('<urn:g> { <urn:s> <http://example.org/p> "é\\n<"@fr, 01, <urn:o> }')
    before = lines(client)
    document = client.request("GET", target, None, {"Accept": media_type}).checked().body
    client.update("DROP ALL")
    client.request("PUT", target, document, {"Content-Type": media_type}).checked()
    assert lines(client) == before


def form(*files):
    """The body and headers of an upload of (name, type, content)."""
    head = '--x=y\r\nContent-Disposition: form-data; filename="{}"\r\nContent-Type: {}\r\n\r\n'
    parts = (
        head.format(name, type_).encode() + content + b"\r\n" for name, type_, content in files
    )
    return b"".join(parts) + b"--x=y--\r\n", {"Content-Type": 'multipart/form-data; boundary="x=y"'}


def test_the_files_of_a_form_are_one_load(server):
    client = server.client
    files = [
        ("a.TTL", "text/plain", b"<urn:s> <urn:p> 'default' .\r\n"),
        ("b.nq.gz", "application/octet-stream", gzip.compress(QUADS[1].encode())),
        ("blob", "text/turtle", b""),
    ]
    broken = client.request("POST", "/store", *form(*files, ("c.nt", "", b"\noops")))
    assert (broken.status, broken.text[:9]) == (400, "c.nt:2:1:")
    body, headers = form(*files)
    assert client.request("POST", "/store", body[:-9], headers).status == 400
    assert client.request("POST", "/store", *form(("a.pdf", "application/pdf", b""))).status == 415
    assert lines(client) == []
    assert client.request("POST", "/store", body, headers).status == 204
    assert client.request("PUT", "/store", *form()).status == 400
    assert lines(client) == QUADS


def test_the_base_iri(server):
    located = {**TURTLE, "Content-Location": "http://example.org/a/b"}
    server.client.request("POST", "/store?default", "<s> <urn:p> <../o> .", located).checked()
    server.client.request("POST", NAMED, "<s> <urn:p> <o> .", TURTLE).checked()
    assert lines(server.client) == [
        "<http://example.org/a/s> <urn:p> <http://example.org/o> .",
        "<http://example.org/s> <urn:p> <http://example.org/o> <http://example.org/g#1> .",
    ]


@pytest.mark.parametrize(
    ("method", "target", "body", "headers", "status"),
    [
        ("DELETE", "/store?grpah=urn:g", None, {}, 400),
        ("DELETE", "/store?graph=", None, {}, 400),
        ("DELETE", "/store?default=false", None, {}, 400),
        ("DELETE", "/store?default&graph=urn:g", None, {}, 400),
        ("DELETE", "/store?graph=" + quote("urn:g> ; DROP ALL #"), None, {}, 400),
        ("PUT", "/store?graph=relative", "", TURTLE, 400),
        ("PUT", "/store", "<urn:s> <urn:p> 1 . <urn:s> <urn:p> .", TURTLE, 400),
        ("PUT", "/store?default", QUADS[1], NQUADS, 400),
        ("PUT", "/store?graph=urn:other", QUADS[1], NQUADS, 400),
        (
            "PUT",
            "/store",
            gzip.compress(b"# x" * 99)[:-4],
            {**TURTLE, "Content-Encoding": "gzip"},
            400,
        ),
        ("PUT", "/store", "", {}, 415),
        ("PUT", "/store", "{}", {"Content-Type": "application/json"}, 415),
        ("GET", "/store", None, {"Accept": "text/turtle"}, 406),
        ("PATCH", "/store", "", TURTLE, 405),
    ],
    ids=lambda value: "gzip" if isinstance(value, bytes) else None,
)
def test_a_refusal_changes_nothing(server, method, target, body, headers, status):
    server.client.add("\n".join(QUADS), "application/n-quads")
    assert server.client.request(method, target, body, headers).status == status
    assert lines(server.client) == QUADS


def test_a_large_body_streams_in_and_a_late_error_undoes_it(client):
    document = "".join(f'<urn:s{n}> <urn:p> "{n}" .\n' for n in range(100_000)).encode()
    refused = client.request("POST", "/store", document + b"oops\n", NQUADS)
    assert (refused.status, "100001:1" in refused.text) == (400, True)
    assert client.request("POST", "/store", b"oops\n" + document, NQUADS).status == 400
    assert client.count("?s ?p ?o") == 0
    pieces = (
        gzip.compress(document[at : at + 99_999], 1) for at in range(0, len(document), 99_999)
    )
    client.request("POST", "/store", pieces, {**NQUADS, "Content-Encoding": "gzip"}).checked()
    assert lines(client) == sorted(document.decode().splitlines())


def test_a_body_cut_short_is_not_loaded(server):
    host, port = server.http.split(":")
    with socket.create_connection((host, int(port)), timeout=30) as connection:
        head = "POST /store HTTP/1.1\r\nContent-Type: text/turtle\r\nContent-Length: 999\r\n\r\n"
        connection.sendall(f"{head}{QUADS[0]}\n".encode())
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(12) in (b"HTTP/1.1 400", b"HTTP/1.1 503")
    assert lines(server.client) == []
