"""SERVICE and LOAD, against a second hopgraph and a small web server, both on loopback."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.integration.harness import RequestError, SingleProcess

DOCUMENT = b'<s> <urn:p> "loaded" .'


class Site(ThreadingHTTPServer):
    """Answers each path with the (status, headers, body) in `pages`, and others never."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Page)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        self.pages = {}
        self.visits = []
        self.closing = threading.Event()


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.visits.append(self.path)
        if self.path not in self.server.pages:
            self.server.closing.wait()
            return
        status, headers, body = self.server.pages[self.path]
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()


@pytest.fixture
def site():
    with Site() as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.closing.set()
        running.shutdown()


@pytest.fixture
def allowed(launch, site):
    """The client of a server that may reach `site`."""
    return launch(SingleProcess, ["--allow-host", site.address]).client


def refusal(call, text, **parameters):
    with pytest.raises(RequestError) as caught:
        call(text, **parameters)
    return caught.value.reply


def test_no_host_is_allowed_by_default(server, site):
    for reply in [
        refusal(server.client.update, f"LOAD <{site.url}/data.ttl>"),
        refusal(server.client.query, f"SELECT * {{ SERVICE <{site.url}/> {{ ?s ?p ?o }} }}"),
    ]:
        assert reply.status == 403
        assert f"--allow-host {site.address}" in reply.text
    assert site.visits == []


def test_service_joins_with_another_server(launch, kind, server):
    server.client.add('<urn:ann> <urn:age> 31 . <urn:bob> <urn:age> "old"@en .')
    local = launch(kind, ["--allow-host", server.http]).client
    local.add("<urn:cy> <urn:knows> <urn:bob>, <urn:dee> .")
    service = f"SERVICE <{server.url}/sparql> {{ ?friend <urn:age> ?age }}"
    query = f"SELECT ?friend ?age {{ <urn:cy> <urn:knows> ?friend {service} }}"
    assert local.rows(query) == [("<urn:bob>", '"old"@en')]


def test_load_follows_redirects_and_knows_formats(allowed, site):
    site.pages = {
        "/old": (301, {"Location": "/new/data"}, b"moved"),
        "/new/data": (200, {"Content-Type": "text/turtle; charset=utf-8"}, DOCUMENT),
        "/plain.ttl": (200, {"Content-Type": "text/plain"}, DOCUMENT),
        "/a.ttl.gz": (200, {"Content-Type": "application/gzip"}, gzip.compress(DOCUMENT)),
    }
    allowed.update(f"LOAD <{site.url}/old>")
    assert allowed.values("SELECT ?s { ?s ?p ?o }") == [f"{site.url}/new/s"]
    for name in ["plain.ttl", "a.ttl.gz"]:
        allowed.update(f"LOAD <{site.url}/{name}> INTO GRAPH <urn:{name}>")
        assert allowed.values(f"SELECT ?o {{ GRAPH <urn:{name}> {{ ?s ?p ?o }} }}") == ["loaded"]


def test_only_the_listed_host_port_and_schemes_are_reached(allowed, launch, site, server, tmp_path):
    file = tmp_path / "data.ttl"
    file.write_bytes(DOCUMENT)
    unlisted = f"{server.url}/store?default"
    site.pages = {
        "/to-unlisted": (302, {"Location": unlisted}, b""),
        "/to-file": (302, {"Location": file.as_uri()}, b""),
    }
    for url in [
        unlisted,
        f"http://{site.address}@{server.http}/store?default",
        file.as_uri(),
        f"ftp://{site.address}/data.ttl",
        f"{site.url}/to-unlisted",
        f"{site.url}/to-file",
    ]:
        assert refusal(allowed.update, f"LOAD <{url}>").status == 403, url
    standard_ports_only = launch(SingleProcess, ["--allow-host", "127.0.0.1"]).client
    assert refusal(standard_ports_only.update, f"LOAD <{site.url}/data.ttl>").status == 403
    assert site.visits == ["/to-unlisted", "/to-file"]


def test_a_failure_names_its_cause_and_silent_hides_it(allowed, site):
    turtle = {"Content-Type": "text/turtle"}
    site.pages = {
        "/gone": (404, {}, b""),
        "/loop": (307, {"Location": "/loop"}, b""),
        "/cut": (200, {**turtle, "Content-Length": 999}, DOCUMENT),
        "/bad": (200, turtle, DOCUMENT + b"\n<s> ."),
        "/page": (200, {"Content-Type": "text/html"}, b"<html>"),
    }
    causes = {"/gone": "404", "/loop": "redirects", "/cut": "", "/bad": ":2:", "/page": "text/html"}
    for path, cause in causes.items():
        url = site.url + path
        text = refusal(allowed.update, f"LOAD <{url}>").text
        assert url in text
        assert cause in text
        allowed.update(f"LOAD SILENT <{url}>")
        assert url in refusal(allowed.query, f"ASK {{ SERVICE <{url}> {{ ?s ?p ?o }} }}").text
        assert allowed.rows(f"SELECT ?s {{ SERVICE SILENT <{url}> {{ ?s ?p ?o }} }}") == [(None,)]
    assert allowed.count("?s ?p ?o") == 0


def test_the_deadline_reaches_a_host_that_never_answers(allowed, site):
    assert refusal(allowed.update, f"LOAD <{site.url}/slow>", timeout="0.2").status == 504
    query = f"ASK {{ SERVICE <{site.url}/slow> {{ ?s ?p ?o }} }}"
    assert refusal(allowed.query, query, timeout="0.2").status == 504
