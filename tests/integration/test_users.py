"""Passwords, tokens, revocation, transactions and namespaces."""

import base64
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import grpc
import pydgraph
import pytest

from tests.integration.harness import (
    Client,
    Cluster,
    Process,
    RequestError,
    SingleProcess,
    binary,
    free_address,
    run_hopgraph,
    wait_until,
)
from tests.integration.harness.secured import ROOT_PASSWORD

ASK = "/sparql?query=ASK%7B%7D"


def login(site, **fields):
    return site.user("").http.request("POST", "/login", json.dumps(fields))


def tokens_of(site, user):
    data = login(site, userid=user.name, password=user.password).checked().json()["data"]
    return data["accessJWT"], data["refreshJWT"]


def status_with(site, token, at=None):
    headers = {"Authorization": f"Bearer {token}"}
    return site.user("", at=at).http.request("GET", ASK, headers=headers).status


@pytest.fixture(scope="module")
def elsewhere(site):
    """The addresses of another coordinator, or of the one server."""
    deployment = site.deployment
    if not isinstance(deployment, Cluster):
        return deployment.http, deployment.grpc
    http, server = free_address(), free_address()
    command = [binary(), "coordinator", "--etcd", deployment.etcd_address, "--http", http]
    command += ["--grpc", server, *site.server_options, *site.node_options]
    deployment.processes.append(Process("second", command, site.folder))
    deployment.start()
    wait_until(lambda: "serving HTTPS" in deployment.processes[-1].log_tail(), "a coordinator")
    return http, server


def test_a_token_works_in_either_header_and_on_any_coordinator(site, elsewhere):
    access, refresh = tokens_of(site, site.add_user("ann"))
    assert status_with(site, access, elsewhere) == 200
    dgraphs = {"X-Dgraph-AccessToken": access}
    assert site.user("").http.request("GET", ASK, headers=dgraphs).status == 200
    renewed = login(site, refresh_token=refresh).checked().json()["data"]["accessJWT"]
    assert status_with(site, renewed) == 200
    assert status_with(site, refresh) == 401
    assert login(site, refresh_token=access).status == 401


def test_a_changed_token_is_refused(site):
    def encoded(value):
        return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")

    head, body, signature = tokens_of(site, site.add_user("bo"))[0].split(".")
    roots_body = tokens_of(site, site.root)[0].split(".")[1]
    for token in [
        f"{head}.{roots_body}.{signature}",
        f"{head}.{body}.{signature[:-2]}",
        f"{head}.{body}.",
        *(f"{encoded({'alg': name})}.{roots_body}." for name in ("none", "RS256", "ES256", 1)),
        f"{encoded({})}.{body}.{signature}",
        "..",
        "x" * 100_000,
    ]:
        assert status_with(site, token) == 401, token


@pytest.mark.parametrize(
    "credentials", ["Basic", "Basic !", "Basic Z3Jvb3Q=", "Basic Og==", "Bearer", "Digest x"]
)
def test_malformed_credentials_get_a_challenge(site, credentials):
    reply = site.user("").http.request("GET", ASK, headers={"Authorization": credentials})
    assert reply.status == 401
    assert reply.headers["WWW-Authenticate"].startswith("Basic realm=")


def test_login_tells_no_wrong_user_from_a_wrong_password(site):
    replies = [
        login(site, userid="groot", password="guess"),
        login(site, userid="absent", password="no user has this"),
        login(site, userid="groot", password=ROOT_PASSWORD, namespace=1 << 31),
        login(site, userid="groot", password=ROOT_PASSWORD, namespace=1 << 32),
    ]
    assert {(reply.status, reply.text) for reply in replies} == {(401, replies[0].text)}
    assert "JSON object" in login(site, userid=1).text
    assert login(site, userid="x" * 5000).status == 413


def test_a_change_holds_at_once_on_every_coordinator(site, elsewhere):
    site.add_user("cy")
    cy = site.user("cy", at=elsewhere)
    for number in range(3):
        site.root.access("grant", "cy", "write", "urn:cy")
        cy.http.update(f"INSERT DATA {{ <urn:s> <urn:cy> {number} }}")
        site.root.access("revoke", "cy", "write", "urn:cy")
        with pytest.raises(RequestError, match="403"):
            cy.http.update("INSERT DATA { <urn:s> <urn:cy> -1 }")
        assert cy.http.count("?s <urn:cy> ?o") == number + 1
        site.root.access("revoke", "cy", "read", "urn:cy")
        assert cy.http.count("?s <urn:cy> ?o") == 0
    site.root.access("join", "cy", "guardians")
    assert cy.http.request("GET", "/cluster").status == 200
    site.root.access("leave", "cy", "guardians")
    assert cy.http.request("GET", "/cluster").status == 403


@pytest.mark.parametrize("change", ["set-password", "remove-user"])
def test_a_password_and_its_tokens_end_together(site, elsewhere, change):
    user = site.add_user(change)
    access, refresh = tokens_of(site, user)
    remote = site.user(change, at=elsewhere)
    assert remote.http.ask("ASK {}") and status_with(site, access, elsewhere) == 200
    if change == "remove-user":
        site.root.access(change, change)
    else:
        user.access(change, change, "--new-password-file", site.file_of("a new one"))
    assert remote.http.request("GET", ASK).status == 401
    assert status_with(site, access, elsewhere) == 401
    assert login(site, refresh_token=refresh).status == 401
    if change == "remove-user":
        site.root.access("add-user", change, "--new-password-file", site.file_of("a new one"))
    assert site.user(change, "a new one", elsewhere).http.ask("ASK {}")
    assert status_with(site, access) == 401


def test_a_transaction_belongs_to_its_user_and_their_rights(site, elsewhere):
    owner, other = site.add_user("owner", "write note"), site.add_user("other", "write note")

    def begin(user):
        mutation = '{ set { <0x1> <note> "draft" . } }'
        txn = user.dql.post("/mutate", mutation, "application/rdf")["extensions"]["txn"]
        return txn["start_ts"], txn["hash"]

    query = "{ q(func: has(note)) { note } }"
    start, ticket = begin(owner)
    for user, given in [(other, ticket), (other, begin(other)[1]), (owner, "")]:
        with pytest.raises(RequestError, match="403"):
            user.dql.query(query, startTs=start, hash=given)
        for abort in ("false", "true"):
            with pytest.raises(RequestError, match="403"):
                user.dql.commit(start, hash=given, abort=abort)
    remote = site.user("owner", at=elsewhere)
    assert remote.dql.query(query, startTs=start, hash=ticket) == {"q": [{"note": "draft"}]}
    site.root.access("revoke", "owner", "write", "note")
    with pytest.raises(RequestError, match="other rights"):
        remote.dql.commit(start, hash=ticket)
    assert site.root.dql.query(query) == {"q": []}


def test_a_request_that_does_nothing_earns_no_hash_for_the_transaction_it_names(site):
    author, snoop = site.add_user("author", "write memo"), site.add_user("snoop", "read memo")
    mutation = '{ set { <0x1> <memo> "draft" . } }'
    txn = author.dql.post("/mutate", mutation, "application/rdf")["extensions"]["txn"]
    start = txn["start_ts"]

    def hash_for(user, **given):
        reply = user.dql.post("/query", "{}", "application/dql", startTs=start, **given)
        return reply["extensions"]["txn"].get("hash", "")

    assert hash_for(snoop) == hash_for(snoop, hash=txn["hash"]) == ""
    request = pydgraph.Request(query="{}", start_ts=start)
    assert snoop.dgraph().txn().do_request(request).txn.hash == ""
    assert hash_for(author, hash=txn["hash"]) == txn["hash"]


def test_a_password_file_may_have_a_byte_order_mark_and_crlf(site):
    user = site.user("notepad")
    saved = site.file_of(f"\ufeff{user.password}\r")
    site.root.access("add-user", user.name, "--new-password-file", saved)
    assert user.http.count("?s ?p ?o") == 0


def test_a_load_that_outlasts_its_right_does_not_commit(site):
    loader = site.add_user("loader", "write urn:big")

    def body():
        for part in range(20):
            yield "".join(f"<urn:s{part}> <urn:big> {n} .\n" for n in range(50_000)).encode()
        site.root.access("revoke", "loader", "write", "urn:big")

    reply = loader.http.request("POST", "/store", body(), {"Content-Type": "text/turtle"})
    assert reply.status == 403
    assert site.root.http.count("?s <urn:big> ?o") == 0


def test_a_load_is_refused_before_its_data_if_its_user_can_write_nothing(site):
    reader = site.add_user("onlooker", "read *")
    reply = reader.http.request("POST", "/store", "not Turtle", {"Content-Type": "text/turtle"})
    assert reply.status == 403


def test_large_loads_and_algorithms_stay_in_their_namespace(site):
    tenant, size = site.add_namespace(), 100_000
    tenant.http.add("".join(f"<urn:v{n}> <urn:next> <urn:w{n}> .\n" for n in range(size)))
    edges = "".join(f'<{n + 1:#x}> <urn:rank> "{n}" .\n' for n in range(size))
    tenant.run("load", "--format", "dgraph-rdf", site.file_of(edges))
    for predicate in ("urn:next", "urn:rank"):
        assert tenant.http.count(f"?s <{predicate}> ?o") == size
        assert site.root.http.count(f"?s <{predicate}> ?o") == 0
    assert tenant.http.values("SELECT ?s { ?s ?p <urn:w7> }") == ["urn:v7"]
    tenant.run("run", "k_core", "--edges", "urn:next", "--write", "urn:core")
    assert tenant.http.count("?s <urn:core> 1") == 2 * size
    assert site.root.http.count("?s <urn:core> ?o") == 0


def test_racing_changes_are_all_kept(site, elsewhere):
    site.root.access("add-group", "racers")
    roots = [site.root, site.user("groot", ROOT_PASSWORD, elsewhere)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: roots[n % 2].access("grant", "racers", "read", f"p{n}"), range(8)))
    assert site.root.access("list").count("rule\tracers\tread\tp") == 8


def test_rules_are_listed_under_one_name(site):
    site.add_user("di", "write <urn:hopgraph:predicate:age>", "alter age", "read dgraph.all")
    listed = {line for line in site.root.access("list").splitlines() if "\tdi" in line}
    rules = {"rule\tdi\tread\t*", "rule\tdi\tread,write,alter\tage"}
    assert listed == {"user\tdi\tdi", "group\tdi", *rules}
    for words, cause in [
        (["revoke", "di", "read", "age"], r"rule for \* would still give read"),
        (["revoke", "di", "write", "aeg"], "no rule for aeg"),
        (["grant", "di", "all", "age"], "not one of the rights"),
        (["grant", "guardians", "read", "age"], "always have every right"),
        (["join", "di", "absent"], "no group absent"),
        (["add-group", "a/b"], "letters, digits"),
        (["add-user", "di", "--new-password-file", site.file_of("another")], "exists already"),
        (["add-user", "ed", "--new-password-file", site.file_of("short")], "6 to 72 bytes"),
        (["remove-user", "groot"], "must have a user in the group guardians"),
        (["remove-group", "guardians"], "must have a user in the group guardians"),
        (["remove-namespace", "0"], "cannot be removed"),
        (["--namespace", "999", "list"], "no namespace 999"),
    ]:
        with pytest.raises(ChildProcessError, match=cause):
            site.root.access(*words)
    with pytest.raises(ChildProcessError, match="only a guardian"):
        site.user("di").access(
            "set-password", "groot", "--new-password-file", site.file_of("mine!!")
        )
    site.root.access("remove-group", "di")
    assert "user\tdi\t\n" in site.root.access("list")


def test_namespaces_share_nothing(site, elsewhere):
    operator = site.root.dgraph()
    spaces = [operator.create_namespace() for _ in range(2)]
    assert {0, *spaces} <= set(operator.list_namespaces())
    first, second = (site.user(f"{n}/groot", ROOT_PASSWORD, elsewhere) for n in spaces)
    assert second.http.count("?s ?p ?o") == 0
    for user, kind, value in [(first, "string @index(term)", "one"), (second, "int", 2)]:
        user.http.update(f"INSERT DATA {{ GRAPH <urn:{value}> {{ <urn:{value}> <urn:p> 1 }} }}")
        user.dql.alter(f"label: {kind} .")
        assert user.dql.set(f'_:a <label> "{value}"') == {"a": "0x1"}
    for user, value in [(first, "one"), (second, 2)]:
        assert user.dql.query("{ q(func: has(label)) { label } }") == {"q": [{"label": value}]}
        assert user.http.values("SELECT ?s { GRAPH ?g { ?s ?p ?o } }") == [f"urn:{value}"]
    assert first.dql.query('{ q(func: anyofterms(label, "one")) { uid } }')["q"] == [{"uid": "0x1"}]
    assert site.root.http.count("?s <urn:hopgraph:predicate:label> ?o") == 0

    logged_in = first.dgraph()
    operator.drop_namespace(spaces[0])
    operator.drop_namespace(spaces[0])
    with pytest.raises(grpc.RpcError, match="removed"):
        logged_in.run_dql("{ q(func: has(label)) { label } }")
    assert spaces[0] not in operator.list_namespaces()
    assert operator.create_namespace() > spaces[1]
    assert second.http.count("?s ?p ?o") == 1


def test_a_namespace_moves_off_a_drained_node(secure):
    site = secure(Cluster)
    tenant = site.add_namespace()
    tenant.dql.alter("label: string @index(term) .")
    tenant.dql.set('<0x1> <label> "moved"')
    tenant.http.add("".join(f"<urn:s> <urn:p{n}> <urn:o{n}> ." for n in range(6)))
    before = sorted(tenant.run("export").splitlines())
    for node in site.deployment.servers()[:2]:
        site.root.run("cluster", "drain", str(node["id"]))
        site.deployment.storage[site.deployment.storage_addresses.index(node["address"])].kill()
    site.deployment.server.kill()
    site.deployment.start()
    assert sorted(tenant.run("export").splitlines()) == before
    assert tenant.dql.query('{ q(func: anyofterms(label, "moved")) { uid } }')["q"]


def test_everything_survives_a_crash_and_nothing_secret_is_logged(secure, kind):
    site = secure(kind)
    tenant = site.add_namespace()
    tenant.dql.alter("label: string @index(term) .")
    tenant.dql.set('<0x1> <label> "kept"')
    user = site.add_user("flo", "write urn:p")
    user.http.update("INSERT DATA { <urn:s> <urn:p> 1 }")
    access, refresh = tokens_of(site, user)
    assert site.user("flo", "mistyped secret").http.request("GET", ASK).status == 401
    site.deployment.kill()
    site.deployment.start()
    assert status_with(site, access) == 200
    assert user.http.count("?s ?p ?o") == 1
    assert tenant.dql.query('{ q(func: anyofterms(label, "kept")) { uid } }')["q"]
    logs = "".join(process.log.read_text() for process in site.deployment.processes)
    for secret in (site.key, ROOT_PASSWORD, user.password, "mistyped", access, refresh, "$2a$"):
        assert secret not in logs


def test_dgraphs_clients_refresh_their_tokens(secure):
    site = secure(SingleProcess, "--token-lifetime", "1")
    client = site.root.dgraph()
    access, _ = tokens_of(site, site.root)
    wait_until(lambda: status_with(site, access) == 401, "the token to expire", pause=0.1)
    txn = client.txn()
    txn.mutate(set_obj={"name": "Ann"})
    txn.commit()
    assert site.root.http.count("?s ?p 'Ann'") == 1
    environment = {
        **os.environ,
        "HOPGRAPH_GRPC": site.deployment.grpc,
        "HOPGRAPH_CA": site.public.ca,
        "HOPGRAPH_PASSWORD": ROOT_PASSWORD,
    }
    script = Path(__file__).parent / "dgraph_js" / "login.js"
    assert subprocess.run(["node", script], env=environment, timeout=120).returncode == 0


def test_whoever_holds_the_store_can_set_a_lost_password(secure, kind):
    site = secure(kind)
    deployment = site.deployment
    deployment.server.kill()
    if kind is Cluster:
        place = ["--etcd", deployment.etcd_address, *site.node_options]
    else:
        place = ["--data", deployment.data]
    run_hopgraph("access", *place, "set-password", "groot", "--new-password-file=-", stdin="found!")
    deployment.client = site.user("groot", "found!").http
    deployment.start()
    assert deployment.client.ask("ASK {}")
    assert site.root.http.request("GET", ASK).status == 401


def test_a_store_with_users_is_not_served_without_them(secure, kind):
    site = secure(kind)
    server = site.deployment.server
    server.kill()
    server.command = [word for word in server.command if word not in site.server_options]
    refused = run_hopgraph(*server.command[1:], check=False, timeout=60)
    assert refused.returncode == 1 and "the store has users" in refused.stderr
    server.command.append("--insecure")
    with closing(Client(site.deployment.http)) as site.deployment.client:
        site.deployment.start()
        assert site.deployment.client.ask("ASK {}")


def test_access_control_adds_no_call_to_a_read(secure, cluster):
    site = secure(Cluster)
    site.root.http.update("INSERT DATA { <urn:s> <urn:p> 1 }")
    cluster.client.update("INSERT DATA { <urn:s> <urn:p> 1 }")
    clients = [site.add_user("gil", "read urn:p").http, cluster.client]
    query = "ASK { <urn:s> <urn:p> 1 }"
    guarded, plain = (min(c.query(query).calls["total"] for _ in range(5)) for c in clients)
    assert guarded == plain
