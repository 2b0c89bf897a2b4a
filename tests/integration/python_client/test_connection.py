"""Deadlines, login, failover, and what is and is not sent again."""

import asyncio
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

import hopgraph
from hopgraph import Node, Tls
from tests.integration.harness import Client, Cluster, SingleProcess, free_address, wait_until
from tests.integration.harness.secured import ROOT_PASSWORD, Authority

# Not idempotent: each run adds a statement.
ADD = "INSERT DATA { [] <urn:mark> 1 }"
ENDLESS = "SELECT (COUNT(*) AS ?n) { " + " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(8))
ENDLESS += (
    " FILTER (RAND() + STRLEN(CONCAT(" + ",".join(f"STR(?o{n})" for n in range(8)) + ")) < 0) }"
)


def marks(db):
    return db.query("SELECT (COUNT(*) AS ?n) { ?s <urn:mark> ?o }").scalar()


def test_a_deadline_ends_a_query(server, people, connect):
    with pytest.raises(hopgraph.DeadlineExceeded):
        people.query(ENDLESS, timeout=0.05)
    with pytest.raises(hopgraph.DeadlineExceeded):
        connect(server.grpc, timeout=0.05).query(ENDLESS)
    assert people.query("ASK {}", timeout=1e12)


def test_closing_ends_the_calls_of_other_threads(server):
    client = hopgraph.Client(server.grpc)
    changes = client.changes()
    next(changes)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(next, changes)
        wait_until(waiting.running, "the thread to start")
        client.close()
        assert isinstance(waiting.exception(30), hopgraph.Error)
    with pytest.raises(hopgraph.Error, match="closed"):
        client.query("ASK {}")


def test_an_absent_server_is_passed_over_and_is_no_unknown_outcome(server, connect):
    absent = free_address()
    with pytest.raises(hopgraph.Unavailable, match=absent):
        connect(absent).update(ADD)
    db = connect(absent, server.grpc)
    db.update(ADD)
    assert marks(db) == 1


def test_a_write_whose_reply_is_lost_is_not_sent_again(server, db, proxy, connect):
    writes = [
        lambda client: client.update(ADD),
        lambda client: client.mutate({"urn:mark": 1}),
        lambda client: client.load({"urn:mark": [1]}, None),
    ]
    for made, write in enumerate(writes, 1):
        proxy.cut_before_reply()
        with pytest.raises(hopgraph.UnknownOutcome):
            write(connect(proxy.address, server.grpc))
        assert marks(db) == made


def test_a_write_that_passes_its_deadline_unanswered_is_unknown(server, db):
    assert marks(db) == 0
    server.server.signal(signal.SIGSTOP)
    os.waitpid(server.server.pid, os.WUNTRACED)
    try:
        with pytest.raises(hopgraph.UnknownOutcome):
            db.update("DELETE DATA { <urn:a> <urn:b> 1 }", timeout=0.1)
    finally:
        server.server.signal(signal.SIGCONT)


def test_reads_and_unfinished_loads_start_again(server, proxy, connect):
    db = connect(proxy.address)
    assert marks(db) == 0
    proxy.cut_request_after(300_000)
    # More than the sockets buffer, or the client could have sent the commit by then.
    db.load({"urn:mark": range(20_000), "urn:text": ["x" * 1500] * 20_000}, None)
    query = "SELECT ?o { ?s <urn:mark> ?o }"
    proxy.cut_reply_after(50_000)
    assert sorted(db.query(query).column()) == list(range(20_000))
    assert proxy.cuts == 2


def test_a_stream_that_breaks_never_looks_complete(db, proxy, connect):
    db.load({"urn:text": [f"{n:1000}" for n in range(6000)]}, None)
    has_begun = Event()
    proxy.cut_reply_after(4 << 20, has_begun)
    stream = connect(proxy.address).stream("SELECT ?o { ?s <urn:text> ?o }")
    has_begun.set()
    with pytest.raises(hopgraph.Unavailable):
        list(stream)
    with pytest.raises(hopgraph.Error, match="open another"):
        list(stream)


def test_a_transaction_sees_its_writes_in_both_languages(db):
    db.alter("n: int .")
    with db.transaction() as transaction:
        transaction.mutate({"uid": Node(1), "n": 1})
        transaction.update(ADD)
        assert transaction.node(1).out("n").run().scalar() == 1
        assert transaction.dql("{ q(func: has(<urn:mark>)) { count(uid) } }")["q"] == [{"count": 1}]
        assert marks(db) == 0
    assert marks(db) == 1
    assert transaction.position > 0
    with pytest.raises(RuntimeError, match="within its `with` block"):
        transaction.update(ADD)

    with db.transaction(read_only=True) as snapshot:
        db.update(ADD)
        assert marks(snapshot) == 1
        with pytest.raises(hopgraph.InvalidArgument, match="read-only"):
            snapshot.update(ADD)


def test_a_transaction_that_failed_leaves_nothing(db):
    with pytest.raises(KeyError), db.transaction() as transaction:
        transaction.update(ADD)
        raise KeyError
    with pytest.raises(hopgraph.InvalidArgument), db.transaction() as transaction:
        transaction.update(ADD)
        with pytest.raises(hopgraph.InvalidArgument):
            transaction.update("INSERT nonsense")

    async def never_awaited(transaction):
        transaction.update(ADD)

    with pytest.raises(TypeError, match="aio"):
        db.transact(never_awaited)
    assert marks(db) == 0


def test_conflicts_are_retried_until_every_increment_counts(db):
    db.alter("n: int .")
    db.mutate({"uid": Node(1), "n": 0})

    def increment(transaction):
        value = transaction.node(1).out("n").run().scalar() + 1
        transaction.mutate({"uid": Node(1), "n": value})
        return value

    with ThreadPoolExecutor(4) as pool:
        seen = pool.map(lambda _: db.transact(increment, attempts=1000), range(24))
        assert sorted(seen) == list(range(1, 25))

    runs = []

    def lose(transaction):
        runs.append(increment(transaction))
        db.transact(increment)

    with pytest.raises(hopgraph.Aborted):
        db.transact(lose, attempts=3)
    assert runs == [25, 26, 27]


@pytest.mark.parametrize("lost, runs", [("write", 2), ("commit", 1), ("server", 1)])
def test_transact_runs_again_only_what_cannot_have_committed(db, proxy, connect, lost, runs):
    client = connect(proxy.address, retry_for=0.1 if lost == "server" else 30)
    started = []

    def work(transaction):
        started.append(True)
        if lost == "write" and not proxy.cuts:
            proxy.cut_before_reply()
        transaction.update(ADD)
        if lost != "write":
            proxy.cut_before_reply(and_close=lost == "server")

    if lost == "server":
        with pytest.raises(hopgraph.UnknownOutcome):
            client.transact(work)
    else:
        client.transact(work)
    assert (len(started), proxy.cuts, marks(db)) == (runs, 1, 1)


def test_a_transaction_and_a_change_stream_outlive_their_coordinator(launch, connect):
    cluster = launch(Cluster, nodes=1)
    addresses = cluster.grpc, cluster.add_coordinator()
    db, writer = connect(*addresses), connect(*addresses)
    changes = db.changes(predicates="urn:n")
    next(changes)
    writer.update("INSERT DATA { <urn:a> <urn:n> 1 }")
    with db.transaction() as transaction:
        transaction.update("INSERT DATA { <urn:a> <urn:n> 2 }")
        cluster.server.kill()
    assert writer.query("ASK { <urn:a> <urn:n> 2 }")
    writer.update("INSERT DATA { <urn:a> <urn:n> 3 }")
    edits = (edit.object for change in changes for edit in change.edits)
    assert [next(edits) for _ in range(3)] == [1, 2, 3]


def test_tls_login_and_tokens(secure, connect):
    site = secure(SingleProcess)
    address, tls = site.deployment.grpc, Tls(site.public.ca)
    root = connect(address, tls=tls, user="groot", password=ROOT_PASSWORD)
    root.transact(lambda transaction: transaction.mutate({"urn:mark": 1}))
    assert marks(connect(address, tls=tls, token=root._inner._connection._access_token)) == 1

    ann = site.add_user("ann", "read urn:other")
    reader = connect(address, tls=tls, user="ann", password=ann.password)
    assert marks(reader) == 0
    with pytest.raises(hopgraph.PermissionDenied):
        reader.update(ADD)
    tenant = site.add_namespace()
    space = int(tenant.name.split("/")[0])
    assert (
        marks(connect(address, tls=tls, user="groot", password=tenant.password, namespace=space))
        == 0
    )
    for credentials in [{}, {"user": "groot", "password": "wrong password"}]:
        with pytest.raises(hopgraph.Unauthenticated):
            connect(address, tls=tls, **credentials).update(ADD)
    for wrong in [False, True, Tls(site.nodes.ca)]:
        with pytest.raises(hopgraph.Unavailable):
            connect(address, tls=wrong, user="groot", password=ROOT_PASSWORD).update(ADD)


def test_a_client_shows_its_certificate(connect, tmp_path):
    own = Authority(tmp_path, "own")
    server = SingleProcess(tmp_path, [*own.options("tls"), "--tls-client-ca", own.ca])
    identity = own.trust()
    identity.load_cert_chain(own.cert, own.key)
    server.client = Client(server.http, tls=identity)
    with server:
        assert connect(server.grpc, tls=Tls(own.ca, own.cert, own.key)).query("ASK {}")
        with pytest.raises(hopgraph.Unavailable):
            connect(server.grpc, tls=Tls(own.ca), retry_for=0).query("ASK {}")


def test_asyncio_hears_why_a_load_was_refused(secure, connect):
    site = secure(SingleProcess)
    address, tls = site.deployment.grpc, Tls(site.public.ca)
    root = {"user": "groot", "password": ROOT_PASSWORD}
    frame = {"urn:mark": range(50_000)}

    async def main():
        async with hopgraph.aio.Client(address, tls=tls, token="forged") as stranger:
            for _ in range(10):  # The refusal races with the upload.
                with pytest.raises(hopgraph.Unauthenticated):
                    await stranger.load(frame, None)
        async with hopgraph.aio.Client(address, tls=tls, **root) as db:
            await db.load(frame, None)

    asyncio.run(main())
    assert marks(connect(address, tls=tls, **root)) == 50_000


def test_requests_and_streams_outlive_their_token(secure, connect):
    site = secure(SingleProcess, "--token-lifetime", "3")
    address, tls = site.deployment.grpc, Tls(site.public.ca)
    writer, follower = (
        connect(address, tls=tls, user="groot", password=ROOT_PASSWORD) for _ in range(2)
    )
    writer.update(ADD)
    changes = follower.changes(timeout=120)
    borrowed = connect(address, tls=tls, token=follower._inner._connection._access_token)
    with pytest.raises(hopgraph.Unauthenticated, match="expired"):
        list(borrowed.changes(timeout=120))
    writer._inner._connection._options["password"] = "only the refresh token can get in"
    writer.load({"urn:mark": [2]}, None)
    assert next(edit.object for change in changes for edit in change.edits) == 2


@pytest.mark.parametrize(
    "address, options, cause",
    [
        ("http://127.0.0.1:9080", {}, "HOST:PORT"),
        ([], {}, "HOST:PORT"),
        ("127.0.0.1:1,db.invalid:9080", {"user": "ann", "password": "secret"}, "need tls"),
        ("127.0.0.1:1", {"user": "ann"}, "a user and a password"),
        ("127.0.0.1:1", {"tls": Tls(cert="cert.pem")}, "go together"),
        ("127.0.0.1:1", {"namespace": 1}, "needs a user"),
        ("127.0.0.1:1", {"tsl": True}, "no option 'tsl'"),
    ],
)
def test_bad_options_are_refused_before_any_call(address, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        hopgraph.Client(address, **options)
