"""The log's formats and levels, and the slow-query log."""

import json
import re
import socket
from contextlib import suppress

import pytest

from tests.integration.harness import (
    Cluster,
    DqlClient,
    DqlError,
    RequestError,
    SingleProcess,
    free_address,
    run_hopgraph,
    wait_until,
)
from tests.integration.harness.monitoring import Metrics, events, slow_query
from tests.integration.harness.secured import ROOT_PASSWORD, basic

EVERY_QUERY = ["--slow-query", "1e-9"]
JSON = ["--log-format", "json"]
TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"


def test_slow_queries_are_logged_with_their_plans(launch, kind):
    deployment = launch(kind, [*JSON, *EVERY_QUERY])
    client, dql = deployment.client, DqlClient(deployment.client)
    dql.alter("name: string @index(exact) .\nfriend: [uid] .")
    dql.set('<0x1> <name> "Ann"', "<0x1> <friend> <0x2>", '<0x2> <name> "Bo"')
    client.add("".join(f"<urn:s{n}> <urn:p> {n} ." for n in range(3000)))

    reply = client.query('SELECT ?plain { ?plain <urn:p> ?o FILTER(STR(?o) = "77") } LIMIT 1')
    entry = slow_query(deployment.server, "?plain")
    assert entry["text"] == 'SELECT ?plain { ?plain <urn:p> ?o FILTER(STR(?o) = "…") } LIMIT 1'
    assert entry.items() >= {"level": "warning", "kind": "sparql_query", "outcome": "ok"}.items()
    assert (entry["hops"], entry["calls"]) == (reply.calls["hops"], reply.calls["total"])
    assert "match ?plain <urn:p> ?o" in entry["plans"]
    assert ("hop to 127.0.0.1" in entry["plans"]) == (kind is Cluster)

    query = "query q($n: string) { levels(func: eq(name, $n)) { friend { name } } }"
    dql.query({"query": query, "variables": {"$n": "Ann"}})
    entry = slow_query(deployment.server, "levels")
    assert (entry["kind"], entry["text"]) == ("dql_query", query)
    assert "predicate:friend>" in entry["plans"]
    assert "Ann" not in json.dumps(entry)

    run_hopgraph("query", "--server", deployment.grpc, "DELETE WHERE { <urn:s1> <urn:p> ?gone }")
    entry = slow_query(deployment.server, "?gone")
    assert entry["kind"] == "sparql_update"
    assert "<urn:s1> <urn:p> ?gone" in entry["plans"]

    product = "?late <urn:p> ?x . ?b <urn:p> ?y . ?c <urn:p> ?z FILTER(?x * ?y * ?z = -1)"
    with pytest.raises(RequestError, match="deadline"):
        client.query(f"ASK {{ {product} }}", timeout="1")
    entry = slow_query(deployment.server, "?late")
    assert entry["outcome"] == "timeout"
    assert "match ?late <urn:p> ?x" in entry["plans"]
    assert Metrics(client)("hopgraph_slow_queries_total", kind="sparql_query") == 2


@pytest.mark.parametrize(
    "options", [["--slow-query", "0"], ["--slow-query", "600"], [*EVERY_QUERY, "--log-level=error"]]
)
def test_other_queries_are_not_logged(launch, options):
    server = launch(SingleProcess, options)
    server.client.ask("ASK {}")
    server.server.terminate()
    log = server.server.log.read_text()
    assert "slow query" not in log
    assert ("shutting down" in log) == ("--log-level=error" not in options)


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_users_text_stays_text(launch, form):
    server = launch(SingleProcess, ["--log-format", form, *EVERY_QUERY])
    text = "ASK {} # {0} %s é \x1b[2J\x00\x85\u2028\u202e\r\n2026-01-01T00:00:00.000Z error forged"
    headers = {"Content-Type": "application/sparql-query"}
    server.client.request("POST", "/sparql", text.encode() + b"\xff\xc3", headers)
    server.server.terminate()
    lines = server.server.log.read_bytes().decode().splitlines()
    assert all(line.isprintable() for line in lines)
    (line,) = (line for line in lines if "forged" in line)
    if form == "json":
        assert all(re.fullmatch(TIME, event["time"]) for event in events(server.server))
        shown = json.loads(line)["text"]
    else:
        assert re.match(f"{TIME} warning slow query kind=", line)
        shown = json.loads(re.findall(r' text=(".*") plans=', line)[0])
    assert shown == text + "\ufffd\ufffd"


def test_no_password_or_token_is_logged(secure, kind):
    site = secure(kind, *JSON, *EVERY_QUERY)
    root, server = site.root, site.deployment.server
    root.dql.alter("pw: password .\nname: string @index(trigram) .")
    root.dql.set('<0x1> <pw> "hunter-01"', '<0x1> <name> "Ann"')
    with pytest.raises(DqlError, match="cannot convert"):
        root.dql.mutate({"set": {"uid": "0x2", "pw": 31415926535}})
    root.http.update("INSERT DATA { <urn:a> <urn:hopgraph:predicate:pw> 'hunter-02' }")
    root.dgraph().txn().mutate(set_nquads='<0x3> <pw> "hunter-03" .', commit_now=True)
    check = "{ q(func: uid(1)) { checkpwd(pw, $p) } }"
    for query in [
        '{ q(func: uid(1)) { checkpwd(pw, "hunter-04") } }',
        "{ q(func: uid(1)) { checkpwd(pw, hunter-05) } }",
        f"query q($p: string = hunter-06) {check}",
        f"query q($p: string = hunter-07) {' ' * 5000} {check}",
        {"query": f"query q($p: string) {check}", "variables": {"$p": "hunter-08"}},
        '{ q(func: uid(1)) @filter(regexp(name, /"abc/) or eq(name, "hunter-09")) { name } }',
        '{ q(func: eq(name, "hunter-10)) { name } }',
    ]:
        with suppress(DqlError):
            root.dql.query(query)
    # The host is not allowed, so nothing is sent.
    url = f"http://ann:hunter-11@{free_address()}/?key=hunter-12"
    with suppress(RequestError):
        root.http.query(f"ASK {{ SERVICE SILENT <{url}> {{ ?s ?p ?o }} }}")
    root.http.query('ASK { ?s ?p "hunter-13", ?o FILTER(?o != "a\\nhunter-14") }')
    root.http.request("GET", "/sparql?query=ASK{}", headers=basic("groot", "hunter-15"))
    login = json.dumps({"userid": "groot", "password": ROOT_PASSWORD})
    tokens = root.http.request("POST", "/login", login).json()["data"]
    bearer = {"Authorization": f"Bearer {tokens['accessJWT']}"}
    root.http.request("GET", "/sparql?query=ASK{?last+?p+?o}", headers=bearer).checked()

    assert slow_query(server, "?last")["user"] == "groot"
    assert sum(event["message"] == "slow query" for event in events(server)) == 14
    log = "".join(process.log.read_text() for process in site.deployment.processes)
    header = basic("groot", ROOT_PASSWORD)["Authorization"].split()[1]
    for secret in "hunter", "31415926535", ROOT_PASSWORD, site.key, header, *tokens.values():
        assert secret not in log


def test_libraries_and_the_last_error_keep_to_the_format(secure, tmp_path):
    deployment = secure(SingleProcess, *JSON).deployment
    host, port = deployment.grpc.split(":")
    with socket.create_connection((host, int(port))) as plain:
        plain.sendall(b"GET / HTTP/1.1\r\n\r\n")
        wait_until(lambda: "gRPC: " in deployment.server.log.read_text(), "the failed handshake")
    assert {event["level"] for event in events(deployment.server)} == {"info", "warning"}

    taken = ["--grpc", deployment.grpc, "--http", free_address()]
    result = run_hopgraph("serve", "--data", tmp_path / "data", *taken, *JSON, check=False)
    last = [json.loads(line) for line in result.stderr.splitlines()][-1]
    assert (result.returncode, last["level"]) == (1, "error")
    assert "cannot listen" in last["message"]
