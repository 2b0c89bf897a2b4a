"""Live queries, and what they share with change streams: limits, credentials and the drain."""

import json
import random
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import grpc
import pytest

from tests.integration.harness import (
    Client,
    Cluster,
    DqlClient,
    RequestError,
    SingleProcess,
    parse_rows,
    wait_until,
)
from tests.integration.harness.monitoring import Metrics
from tests.integration.harness.streams import Ended, Events, Subscription, call


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def subscribe(stack):
    def start(address, **fields):
        channel = stack.enter_context(grpc.insecure_channel(address))
        return stack.enter_context(closing(Subscription(channel, **fields)))

    return start


def values(result):
    rows = json.loads(result.text)["results"]["bindings"]
    return sorted(term["value"] for row in rows for term in row.values())


def subscriptions(client):
    return Metrics(client)("hopgraph_subscriptions")


@pytest.mark.parametrize("way", ["grpc", "events"])
def test_a_result_comes_when_a_commit_changes_it_and_only_then(deployment, subscribe, stack, way):
    update = deployment.client.update
    ann, knows = f"<urn:{way}:ann>", f"<urn:{way}:knows>"  # Names that have no id yet.
    query = f"SELECT ?name {{ {ann} {knows} ?friend . ?friend <urn:name> ?name }}"
    if way == "grpc":
        live = subscribe(deployment.grpc, sparql=query)
    else:
        live = stack.enter_context(closing(Events(deployment.http, {"query": query})))
        assert live.response.headers["Content-Type"] == "text/event-stream"
    results = [live.next()]
    for unseen, seen in [
        ("<urn:bo> <urn:name> 'Bo'", f"INSERT DATA {{ {ann} {knows} <urn:bo>, <urn:cy> }}"),
        (f"{ann} {knows} <urn:bo>", "INSERT DATA { <urn:cy> <urn:name> 'Cy' }"),
        ("<urn:di> <urn:name> 'Di'", f"DELETE DATA {{ {ann} {knows} <urn:bo> }}"),
        (f"GRAPH <urn:g> {{ {ann} {knows} <urn:di> }}", "CLEAR ALL"),
    ]:
        update(f"INSERT DATA {{ {unseen} }}")
        update(seen)
        results.append(live.next())
    assert list(map(values, results)) == [[], ["Bo"], ["Bo", "Cy"], ["Cy"], []]
    positions = [result.position for result in results]
    assert positions == sorted(set(positions))


def test_dql_follows_mutations_and_the_schema(deployment, subscribe):
    dql = DqlClient(deployment.client)
    dql.alter("nick: string . pal: [uid] @reverse . pin: password . level: string .")
    query = """query q($who: string) { q(func: uid($who)) {
        level checkpwd(pin, "secret") ~pal { nick } } }"""
    live = subscribe(deployment.grpc, dql=query, parameters={"$who": "0x1"})

    def seen():
        return json.loads(live.next().text)["q"][0]

    assert seen() == {"checkpwd(pin)": False}
    dql.set("<0x2> <pal> <0x1>", "<0x3> <pal> <0x1>", '<0x2> <nick> "Bo"')
    assert seen()["~pal"] == [{"nick": "Bo"}]
    committed = dql.commit(dql.stage('<0x3> <nick> "Cy"'))["extensions"]["txn"]["commit_ts"]
    result = live.next()
    assert (result.position, "Cy" in result.text) == (committed, True)
    dql.delete("<0x2> <pal> *")
    assert seen()["~pal"] == [{"nick": "Cy"}]
    dql.set('<0x1> <pin> "secret"')
    assert seen()["checkpwd(pin)"]
    dql.set('<0x1> <level> "7"')
    assert seen()["level"] == "7"
    dql.alter("level: int .")
    assert seen()["level"] == 7
    dql.alter({"drop_all": True})


QUERIES = [
    "SELECT * { :n0 :p ?o }",
    "SELECT * { ?s :q :n1 }",
    "SELECT * { :n2 ?p ?o }",
    "SELECT * { VALUES ?s { :n0 :n3 } ?s :q ?o OPTIONAL { ?o :p ?x } }",
    "SELECT * { VALUES ?o { :n1 :n2 } ?s :p ?o FILTER NOT EXISTS { ?s :q :n0 } }",
    "SELECT * { :n1 :p* ?o }",
    "SELECT * { ?s :q? ?o }",
    "SELECT * { :n3 !:p ?o }",
    "SELECT * { GRAPH ?g { } }",
    "SELECT * { GRAPH ?g { :n0 :p ?o } }",
    "SELECT * { VALUES ?s { :n0 UNDEF } ?s :p :n3 }",
    "SELECT * { VALUES ?s { :n0 } { SELECT ?s { ?s :p ?o } ORDER BY DESC(?s) LIMIT 1 } }",
]


def test_no_commit_is_missed_whatever_the_pattern(deployment, subscribe):
    draw, client, prefix = random.Random(1), deployment.client, "PREFIX : <urn:drawn:> "
    streams = {prefix + q: subscribe(deployment.grpc, sparql=prefix + q) for q in QUERIES}
    latest = {query: parse_rows(json.loads(live.next().text)) for query, live in streams.items()}
    for _ in range(60):
        triple = f":n{draw.randrange(4)} :{draw.choice('pq')} :n{draw.randrange(4)}"
        quad = triple if draw.random() < 0.8 else f"GRAPH :g{draw.randrange(2)} {{ {triple} }}"
        client.update(f"{prefix}{draw.choice(['INSERT', 'DELETE'])} DATA {{ {quad} }}")
        for query, live in streams.items():
            now = client.rows(query)
            if sorted(now, key=str) != sorted(latest[query], key=str):
                latest[query] = parse_rows(json.loads(live.next().text))
                assert sorted(latest[query], key=str) == sorted(now, key=str), query


def test_only_a_commit_that_touches_its_reads_runs_a_query_again(server, subscribe):
    dql = DqlClient(server.client)
    dql.alter("friend: [uid] . nick: string .")
    dql.set("<0x1> <friend> <0x2>", "<0x1> <friend> <0x3>")
    live = subscribe(server.grpc, dql="{ q(func: uid(0x1)) { friend { nick } } }")
    live.next()
    dql.set('<0x2> <nick> "warm"')
    live.next()

    def runs():
        return Metrics(server.client)("hopgraph_requests_total", kind="dql_query")

    before = runs()
    for n in range(4, 30):
        dql.set(f"<{n:#x}> <friend> <0x1>", f'<{n:#x}> <nick> "{n}"')
        server.client.update(f"INSERT DATA {{ <urn:hopgraph:node:0x1> <urn:other> {n} }}")
    dql.set('<0x3> <nick> "Cy"')
    assert "Cy" in live.next().text
    assert runs() == before + 1
    dql.alter({"drop_all": True})


def test_graphs_parameters_order_loads_and_large_results(deployment, subscribe):
    client, address = deployment.client, deployment.grpc
    client.update("INSERT DATA { <urn:a> <urn:rank> 1 . <urn:b> <urn:rank> 2 }")
    described = subscribe(address, sparql="DESCRIBE <urn:not-yet-named>")
    ranked = subscribe(address, sparql="SELECT ?s { ?s <urn:rank> ?n } ORDER BY ?n", format="tsv")
    bound = {"p": {"terms": [{"iri": "urn:many"}]}}
    many = subscribe(address, sparql="SELECT * { ?s $p ?o }", sparql_parameters=bound)
    assert (described.next().text, values(many.next())) == ("", [])
    assert ranked.next().text.split() == ["?s", "<urn:a>", "<urn:b>"]

    client.update("INSERT DATA { <urn:not-yet-named> <urn:p> 'x' }")
    assert described.next().text == '<urn:not-yet-named> <urn:p> "x" .\n'
    client.update("DELETE DATA { <urn:a> <urn:rank> 1 } ; INSERT DATA { <urn:a> <urn:rank> 3 }")
    assert ranked.next().text.split() == ["?s", "<urn:b>", "<urn:a>"]
    client.add("".join(f"<urn:s{n}> <urn:many> {n} .\n" for n in range(55_000)))
    assert len(values(many.next())) == 2 * 55_000


def test_text_stays_inside_its_event(server):
    server.client.update(r"INSERT DATA { <urn:s> <urn:p> 'a\r\revent: end\n\ndata: b' }")
    parameters = {"query": "SELECT ?o { ?s ?p ?o }", "format": "csv"}
    with closing(Events(server.http, parameters)) as live:
        assert live.next().text == 'o\n"a\n\nevent: end\n\ndata: b"'


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({}, "either 'query'"),
        ({"query": "ASK {"}, "line 1"),
        ({"query": "INSERT DATA { <urn:s> <urn:p> 1 }"}, "update"),
        ({"dql": '{ set { _:a <p> "1" . } }'}, "cannot make mutations"),
        ({"query": "ASK { SERVICE <urn:other> { ?s ?p ?o } }"}, "cannot use SERVICE"),
        ({"query": "ASK {}", "format": "yaml"}, "not the name of a format"),
        ({"query": "ASK {}", "$x": "1"}, "for DQL"),
    ],
)
def test_what_cannot_be_live_is_refused(server, parameters, message):
    with pytest.raises(RequestError, match=f"HTTP 400: .*{message}"):
        Events(server.http, parameters)


def test_racing_commits_give_rising_results_that_end_with_the_last(deployment, subscribe):
    live = subscribe(deployment.grpc, sparql="SELECT (COUNT(*) AS ?n) { <urn:s> <urn:p> ?o }")

    def write(first):
        with closing(Client(deployment.http)) as client:
            for n in range(first, first + 50):
                client.update(f"INSERT DATA {{ <urn:s> <urn:p> {n} }}")

    counts = [int(values(live.next())[0])]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(0, 200, 50)))
    while counts[-1] < 200:
        counts.append(int(values(live.next())[0]))
    assert counts == sorted(set(counts))


def test_a_slow_subscriber_gets_one_result_for_many_commits_and_is_cut_off_at_last(launch, stack):
    server = launch(SingleProcess, ["--client-timeout", "3"])
    server.client.update(f"INSERT DATA {{ <urn:s> <urn:p> '{'x' * 6_000_000}' }}")
    channel = grpc.insecure_channel(server.grpc, [("grpc.http2.bdp_probe", 0)])
    live = Subscription(stack.enter_context(channel), sparql="SELECT ?o { <urn:s> <urn:p> ?o }")
    for n in range(20):
        server.client.update(f"INSERT DATA {{ <urn:s> <urn:p> {n} }}")
    sizes = [len(values(live.next()))]
    while sizes[-1] < 21:
        sizes.append(len(values(live.next())))
    assert len(sizes) <= 3
    server.client.update("INSERT DATA { <urn:s> <urn:p> 'unread' }")
    wait_until(lambda: subscriptions(server.client) == 0, "the subscriber to be cut off")


def test_subscriptions_have_a_limit_of_their_own_and_end_as_the_server_drains(launch, stack):
    limits = ["--max-subscriptions", "3", "--max-requests", "2", "--drain-time", "1000"]
    server = launch(SingleProcess, limits)
    channel = stack.enter_context(grpc.insecure_channel(server.grpc))
    changes = call(channel, "Hopgraph.Changes")
    next(changes)
    leaving = Subscription(channel, sparql="ASK {}")
    leaving.next()
    events = stack.enter_context(closing(Events(server.http, {"query": "ASK {}"})))
    events.next()
    with pytest.raises(RequestError, match="503: the server is at its limit of 3 subscriptions"):
        Events(server.http, {"query": "ASK {}"})
    assert server.client.ask("ASK {}")
    leaving.close()
    wait_until(lambda: subscriptions(server.client) == 2, "room")
    live = Subscription(channel, dql="{ q(func: uid(1)) { uid } }")
    live.next()

    server.server.signal(signal.SIGTERM)
    for stream, status in [(live, "UNAVAILABLE"), (events, 503)]:
        with pytest.raises(Ended) as end:
            stream.next()
        assert end.value.args == (status, "the server is shutting down. Please retry")
    with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
        list(changes)
    wait_until(lambda: server.server.exit_status == 0, "the server to exit")
    server.kill()


def test_a_query_outlasts_each_storage_node_and_sees_other_coordinators(launch, subscribe):
    cluster = launch(Cluster, storage_options=["--replicas", "3"])
    live = subscribe(cluster.add_coordinator(), sparql="SELECT (COUNT(*) AS ?n) { ?s <urn:p> ?o }")
    assert values(live.next()) == ["0"]
    for number, node in enumerate(cluster.storage, 1):
        node.terminate()
        cluster.client.update(f"INSERT DATA {{ <urn:s> <urn:p> {number} }}")
        assert values(live.next()) == [str(number)]
        cluster.start()


def test_a_result_follows_its_users_rights(site, stack):
    user = site.add_user("watcher", "read urn:open urn:revoked")
    tenant, root = site.add_namespace(), site.root
    root.http.update("INSERT DATA { <urn:s> <urn:open> 'open' ; <urn:revoked> 'revoked' }")
    live = stack.enter_context(closing(user.subscribe(query="SELECT ?o { ?s ?p ?o }")))
    assert values(live.next()) == ["open", "revoked"]
    root.http.update("INSERT DATA { <urn:s> <urn:hidden> 'hidden' }")
    tenant.http.update("INSERT DATA { <urn:s> <urn:open> 'of a tenant' }")
    root.access("revoke", "watcher", "read", "urn:revoked")
    assert values(live.next()) == ["open"]
    root.access("grant", "watcher", "read", "urn:hidden")
    assert values(live.next()) == ["hidden", "open"]
    root.access("remove-user", "watcher")
    with pytest.raises(Ended) as end:
        live.next()
    assert end.value.args[0] == 401


def test_streams_end_with_their_token(secure, stack):
    site = secure(SingleProcess, "--token-lifetime", "2")
    channel = stack.enter_context(site.root.channel())
    login = site.root.dql.post("/login", {"userid": "groot", "password": site.root.password}, "")
    token = "Bearer " + login["data"]["accessJWT"]
    changes = call(channel, "Hopgraph.Changes", authorization=token)
    live = Subscription(channel, sparql="ASK {}", authorization=token)
    live.next()
    with pytest.raises(Ended) as end:
        live.next()
    assert end.value.args == ("UNAUTHENTICATED", "Token is expired")
    with pytest.raises(grpc.RpcError, match="Token is expired"):
        list(changes)
