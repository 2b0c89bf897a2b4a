"""Objects and associations, and their cache."""

import queue
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from random import Random

import grpc
import pytest

from tests.integration.harness import (
    Cluster,
    DqlClient,
    DqlError,
    SingleProcess,
    run_hopgraph,
    wait_until,
)
from tests.integration.harness.monitoring import Metrics
from tests.integration.harness.objects import (
    ObjectsClient,
    add,
    among,
    between,
    count,
    create,
    delete,
    get,
    newest,
    remove,
    retype,
    update,
    values_of,
)

XSD = "http://www.w3.org/2001/XMLSchema#"
LIKES = "<urn:hopgraph:predicate:likes>"
INVERSES = """likes: [uid] @index(time(inverse: "liked_by")) .
liked_by: [uid] @index(time(inverse: "likes")) .
friend: [uid] @index(time(inverse: "friend")) ."""


@pytest.fixture
def connect():
    with ExitStack() as stack:
        yield lambda address: stack.enter_context(closing(ObjectsClient(address)))


@pytest.fixture
def dql(deployment):
    """Of a deployment that has no schema before or after the test."""
    client = DqlClient(deployment.client)
    client.alter({"drop_all": True})
    yield client
    client.alter({"drop_all": True})


@pytest.fixture
def api(deployment, dql, connect):
    return connect(deployment.grpc)


def iri(node):
    return f"<urn:hopgraph:node:{node:#x}>"


def answers(api, *reads, **options):
    """An object's type and fields, or None; a count; or the id2 and time of each association."""

    def plain(read, result):
        if "get_object" in read:
            found = result.object
            return (found.type, values_of(found.fields)) if result.HasField("object") else None
        if "count_associations" in read:
            return result.count
        return [(each.id2, each.time) for each in result.associations]

    results = api.read(*reads, **options).results
    return [plain(read, result) for read, result in zip(reads, results, strict=True)]


def counted(deployment, name):
    return Metrics(deployment.client)(f"hopgraph_object_cache_{name}")


def test_an_object_is_a_node_with_its_values(api, dql):
    born = {"text": "2000-01-31T12:00:00Z", "datatype": XSD + "dateTime"}
    first = create("Person", name="Ann", age=30, height=1.5, awake=True, tag=["b", "a"], born=born)
    ann, bo = api.write(first, create("", name="Bo")).ids
    api.write(add(ann, "likes", bo, 1))
    rest = [("born", born["text"]), ("height", 1.5), ("name", "Ann")]
    assert answers(api, get(ann), get(bo), get(bo + 1000)) == [
        ("Person", [("age", 30), ("awake", True), *rest, ("tag", "a"), ("tag", "b")]),
        ("", [("name", "Bo")]),
        None,
    ]
    assert api.read(get(ann)).results[0].object.fields[2].datatype == born["datatype"]
    assert dql.query("{ q(func: type(Person)) { uid age } }")["q"] == [{"uid": hex(ann), "age": 30}]

    api.write(update(ann, age="31", awake=None, tag=["c"], city="Oslo"))
    rest.insert(1, ("city", "Oslo"))
    assert answers(api, get(ann)) == [("Person", [("age", 31), *rest, ("tag", "c")])]
    api.write(delete(ann), delete(ann + 1000))
    assert answers(api, get(ann), count(ann, "likes")) == [None, 1]


def test_passwords_are_hashed_never_shown_and_deleted(api, dql):
    dql.alter("secret: password .")
    (node,) = api.write(create("User", secret="open sesame")).ids
    check = f'{{ q(func: uid({node})) {{ ok: checkpwd(secret, "open sesame") }} }}'
    assert answers(api, get(node)) == [("User", [])]
    assert dql.query(check)["q"] == [{"ok": True}]
    api.write(delete(node))
    assert dql.query(check)["q"] != [{"ok": True}]


def test_inverses_are_written_and_retyped_together(api, dql):
    dql.alter(INVERSES)
    lists = [newest(n, kind) for n in (1, 2) for kind in ("likes", "liked_by", "friend")]
    api.write(add(1, "likes", 2, 7, note="hi", weight=0.5))
    assert answers(api, *lists) == [[(2, 7)], [], [], [], [(1, 7)], []]
    api.write(retype(2, "liked_by", 1, "friend"), retype(1, "likes", 3, "friend"))
    assert answers(api, *lists) == [[], [], [(2, 7)], [], [], [(1, 7)]]
    (moved,) = api.read(among(1, "friend", [2, 3])).results[0].associations
    assert values_of(moved.fields) == [("note", "hi"), ("weight", 0.5)]
    assert dql.query("{ q(func: uid(2)) { friend @facets(time) { uid } } }")["q"] == [
        {"friend": [{"uid": "0x1", "friend|time": 7}]}
    ]
    api.write(remove(2, "friend", 1), add(1, "friend", 1, 9), retype(1, "friend", 1, "likes"))
    assert answers(api, *lists) == [[(1, 9)], [(1, 9)], [], [], [], []]


def test_a_time_index_is_declared_whole(dql):
    for schema, cause in {
        'a: [uid] @index(time(inverse: "b")) .': "b must be declared here too, with a as",
        'a: [uid] @index(time(order: "b")) .': "time takes only an inverse",
        "a: uid @index(time) .": r"needs the type \[uid\]",
        "a: int @index(time) .": "indexes the type uid",
    }.items():
        with pytest.raises(DqlError, match=cause):
            dql.alter(schema)


def test_every_way_of_writing_shows_at_once(deployment, api, dql, tmp_path):
    sparql = deployment.client.update
    reads = [get(1), newest(1, "likes"), count(1, "likes"), newest(1, "urn:open")]

    def expect(fields, likes, others=()):
        for _ in range(2):
            found = ("", fields) if fields else None
            assert answers(api, *reads) == [found, likes, len(likes), list(others)]

    expect([], [])
    api.write(add(1, "likes", 2, 5))
    assert dql.query("schema(pred: likes) { tokenizer }")["schema"][0]["tokenizer"] == ["time"]
    expect([], [(2, 5)])
    dql.set('<0x1> <age> "7"', "<0x1> <likes> <0x3> (time=6)", '<0x1> <likes> <0x4> (time="no")')
    expect([("age", "7")], [(3, 6), (2, 5), (4, 0)])
    dql.alter("age: int .")
    expect([("age", 7)], [(3, 6), (2, 5), (4, 0)])
    sparql(f"INSERT DATA {{ {iri(1)} {LIKES} {iri(2)}, {iri(5)} ; <urn:open> 'x', {iri(9)} }}")
    expect([("age", 7), ("urn:open", "x")], [(3, 6), (2, 5), (4, 0), (5, 0)], [(9, 0)])
    sparql(f"DELETE WHERE {{ {iri(1)} ?p {iri(3)} }}")
    api.write(delete(1))
    expect([], [(2, 5), (4, 0), (5, 0)], [(9, 0)])
    transaction = dql.stage("<0x1> <likes> <0x5> (time=8)")
    expect([], [(2, 5), (4, 0), (5, 0)], [(9, 0)])
    dql.commit(transaction)
    expect([], [(5, 8), (2, 5), (4, 0)], [(9, 0)])
    dql.delete("<0x1> <likes> *")
    expect([], [], [(9, 0)])

    load = tmp_path / "load.nt"
    load.write_text("".join(f"{iri(n)} {LIKES} {iri(2)} .\n" for n in range(1, 60_000)))
    deployment.load(load)
    expect([], [(2, 0)], [(9, 0)])
    sparql("CLEAR DEFAULT")
    expect([], [])


def random_read(random, kind, model):
    node = random.choice(list(model))
    edges = sorted(model[node].items(), key=lambda edge: (-edge[1], edge[0]))
    limit = random.choice([1, 10, 100, 6000])
    times = {end: random.randrange(-60, 1000) for end in ("high", "low") if random.random() < 0.5}
    timely = [e for e in edges if times.get("low", e[1]) <= e[1] <= times.get("high", e[1])]
    position = random.choice([0, 60, random.randrange(len(edges) + 5), 2**64 - 1])
    id2s = [random.randrange(1, len(edges) + 20) for _ in range(random.randrange(4))]
    return random.choice(
        [
            (count(node, kind), len(edges)),
            (newest(node, kind, position, limit), edges[position : position + limit]),
            (between(node, kind, limit, **times), timely[:limit]),
            (among(node, kind, id2s, **times), [edge for edge in timely if edge[0] in id2s]),
        ]
    )


def follow_model(api, random, kind, model, rounds=6):
    for _ in range(rounds):
        reads, expected = zip(*(random_read(random, kind, model) for _ in range(25)), strict=True)
        assert answers(api, *reads) == list(expected)
        writes = []
        for node in random.choices(list(model), k=5):
            id2, time = random.randrange(1, len(model[node]) + 3), random.randrange(-50, 1000)
            if random.random() < 0.3:
                model[node].pop(id2, None)
                writes.append(remove(node, kind, id2))
            else:
                model[node][id2] = time
                writes.append(add(node, kind, id2, time))
        api.write(*writes)


def model_file(folder, random, kind, sizes):
    model = {
        node: {id2: random.randrange(-50, 900) for id2 in range(1, size + 1)}
        for node, size in enumerate(sizes, 1)
    }
    file = folder / "model.rdf"
    file.write_text(
        "".join(
            f"<{node:#x}> <{kind}> <{id2:#x}> (time={time}) .\n"
            for node, edges in model.items()
            for id2, time in edges.items()
        )
    )
    return model, file


def test_lists_follow_a_model_without_the_index_and_with_it(deployment, api, dql, tmp_path):
    random = Random(1)
    model, file = model_file(tmp_path, random, "likes", [3, 14_000, 0, 70])
    deployment.load("--format", "dgraph-rdf", file)
    follow_model(api, random, "likes", model)
    dql.alter("likes: [uid] @index(time) .")
    follow_model(api, random, "likes", model)


def test_lists_outlast_a_bulk_load_a_backup_a_split_and_a_move(launch, connect, tmp_path):
    random = Random(2)
    model, file = model_file(tmp_path, random, "likes", [70, 14_000, 9_000, 2])
    schema = tmp_path / "model.schema"
    schema.write_text("likes: [uid] @index(time) .")
    with ExitStack() as stack:
        server = SingleProcess(tmp_path / "first")
        run_hopgraph("load", "--data", server.data, "--schema", schema, file)
        stack.enter_context(server)
        follow_model(connect(server.grpc), random, "likes", model, rounds=2)
        run_hopgraph("backup", "--server", server.grpc, "--to", tmp_path / "backup")

    cluster = launch(Cluster)
    here, there = connect(cluster.grpc), connect(cluster.add_coordinator())
    assert answers(here, count(2, "likes")) == [0]
    run_hopgraph("restore", "--server", cluster.grpc, "--from", tmp_path / "backup")
    follow_model(here, random, "likes", model, rounds=2)
    cluster.admin.run("split", "likes", "--at", "0x3")
    (holder,), _ = cluster.holders("likes")
    cluster.admin.run("move", "likes", "--at", "0x3", "--to", holder % 3 + 1)
    for api in (there, here, there):
        follow_model(api, random, "likes", model, rounds=2)


def test_the_cache_answers_until_a_commit_changes_the_answer(deployment, api):
    (node,) = api.write(create("Person", name="Ann"), add(1, "likes", 2, 5)).ids
    reads = [get(node), count(1, "likes"), newest(1, "likes"), among(1, "likes", [2, 3])]

    def misses():
        before = counted(deployment, "misses_total")
        api.read(*reads)
        return counted(deployment, "misses_total") - before

    assert [misses(), misses()] == [4, 0]
    api.write(add(2, "likes", 1, 5), create("Person", name="Bo"))
    assert misses() == 0
    api.write(update(node, name="Anne"))
    assert [misses(), misses()] == [1, 0]
    api.write(add(1, "likes", 3, 5))
    assert [misses(), misses()] == [3, 0]


def test_concurrent_misses_are_merged_into_one_call(launch, connect):
    readers = 4
    cluster = launch(Cluster, nodes=2, storage_options=["--replicas=1"])
    api = connect(cluster.grpc)
    api.write(add(1, "likes", 2, 5), add(2, "likes", 1, 5))
    nodes = {node["sequencer"]: node["id"] for node in cluster.admin.status()["nodes"]}
    if cluster.holders("likes") != [[nodes[False]]]:
        cluster.admin.run("move", "likes", f"--from={nodes[True]}", f"--to={nodes[False]}")
    holder = cluster.node_process(nodes[False])

    def hops():
        return Metrics(cluster.client)("hopgraph_node_hops_total")

    assert answers(api, count(2, "likes")) == [1]
    before = hops()
    with ThreadPoolExecutor(readers) as pool:
        holder.signal(signal.SIGSTOP)  # The first miss stays under way until all have come.
        try:
            replies = [pool.submit(answers, api, count(1, "likes")) for _ in range(readers)]
            wait_until(lambda: counted(cluster, "merged_misses_total") == readers - 1, "merging")
        finally:
            holder.signal(signal.SIGCONT)
    assert [reply.result() for reply in replies] == [[1]] * readers
    assert hops() == before + 1


def test_a_stale_read_still_sees_the_writes_of_its_token(api):
    api.write(add(1, "likes", 2, 5))
    known = api.read(count(1, "likes")).position
    written = api.write(add(1, "likes", 3, 5)).position
    stale = api.read(count(1, "likes"), max_staleness_ms=10_000, after=known)
    assert (stale.results[0].count, stale.position) == (1, known)
    assert answers(api, count(1, "likes"), max_staleness_ms=10_000, after=written) == [2]
    api.write(add(1, "likes", 4, 5))
    wait_until(lambda: answers(api, count(1, "likes"), max_staleness_ms=50) == [3], "the bound", 5)


def test_the_cache_stays_within_its_share_of_memory(launch, connect):
    server = launch(SingleProcess, ["--memory", "32M"])
    api = connect(server.grpc)
    ids = [n for _ in range(30) for n in api.write(*[create("Page", text="x" * 2000)] * 200).ids]
    for first in range(0, len(ids), 200):
        assert None not in answers(api, *map(get, ids[first : first + 200]))
    assert 0 < counted(server, "bytes") <= (8 << 20) + 64 * 4096


def test_racing_writes_are_serializable(api, client):
    client.add("<urn:a> <urn:hopgraph:predicate:open> 1 .")
    (node,) = api.write(create("Person"), add(1, "a", 2, 5), add(9, "b", 9, 0)).ids
    kinds = ["a", "b", "c"]

    def race(seed):
        random = Random(seed)
        for _ in range(15):
            api.write(retype(1, random.choice(kinds), 2, random.choice(kinds)))
            assert sum(answers(api, *(count(1, kind) for kind in kinds))) == 1

    def outcome(write):
        try:
            api.write(write)
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.NOT_FOUND

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(race, range(4)))
        for turn in range(90):
            # A field of the schema, an open one, and one that the update itself brings.
            field = ["age", "open", f"new{turn}"][turn % 3]
            list(pool.map(outcome, [update(node, **{field: 1}), delete(node)]))
            assert answers(api, get(node)) == [None]
            (node,) = api.write(create("Person")).ids


def test_a_stream_answers_each_request_at_its_own_moment(api):
    requests = queue.SimpleQueue()
    replies = api.stream(iter(requests.get, None))
    for edges in range(3):
        requests.put({"reads": [count(1, "likes")]})
        assert next(replies).results[0].count == edges
        api.write(add(1, "likes", edges + 1, 0))
    requests.put({"reads": [get(0)]})
    with pytest.raises(grpc.RpcError, match="no object has the id 0"):
        next(replies)
    requests.put(None)


def test_many_streams_of_small_and_large_requests_each_get_their_own_answers(api):
    api.write(*(add(node, "likes", 100 + n, 0) for node in range(1, 25) for n in range(node)))

    def converse(node):
        sizes = [1] * 50 + [200, 1, 20, 1]
        replies = api.stream({"reads": [count(node, "likes")] * size} for size in sizes)
        counts = [[result.count for result in reply.results] for reply in replies]
        assert counts == [[node] * size for size in sizes]

    with ThreadPoolExecutor(24) as pool:
        list(pool.map(converse, range(1, 25)))


def test_an_open_stream_ends_with_its_server(launch, connect):
    server = launch(SingleProcess)
    with ExitStack() as stack:
        replies = idle_stream(connect(server.grpc), stack)
        assert server.server.terminate() == 0
        with pytest.raises(grpc.RpcError):
            next(replies)


def idle_stream(api, stack):
    """One that has answered a request, and is sent no more."""
    requests = queue.SimpleQueue()
    stack.callback(requests.put, None)
    requests.put({"reads": [get(1)]})
    replies = api.stream(iter(requests.get, None))
    next(replies)
    return replies


def test_an_idle_stream_takes_no_room_from_requests_and_is_cut_off(launch, connect):
    server = launch(SingleProcess, ["--max-requests", "1", "--client-timeout", "1"])
    api = connect(server.grpc)
    with ExitStack() as stack, pytest.raises(grpc.RpcError, match="CANCELLED"):
        next(idle_stream(api, stack))
    wait_until(lambda: "see --client-timeout" in server.server.log_tail(), "the warning")


def test_bad_requests_name_their_place_and_write_nothing(api, dql):
    dql.alter("age: int . mail: string @index(exact) @unique . likes: [uid] .")
    (node,) = api.write(create("Person", mail="ann@here")).ids
    for read, cause in [
        ({}, "no known kind"),
        (count(0, "likes"), "no object has the id 0"),
        (count(1, ""), "type is missing"),
        (newest(1, "likes", limit=0), "from 1 to 6000"),
        (between(1, "likes", limit=6001), "from 1 to 6000"),
        (among(1, "likes", range(6001)), "more than 6000"),
    ]:
        with pytest.raises(grpc.RpcError, match=f"read 2: .*{cause}"):
            api.read(get(1), read)
    with pytest.raises(grpc.RpcError, match="at most 10000 reads"):
        api.read(*[get(1)] * 10_001)
    with pytest.raises(grpc.RpcError, match="past the last commit"):
        api.read(get(1), after=2**60)

    for write, cause in [
        ({}, "write 2: it is of no known kind"),
        (create(""), "write 2: an object needs a type or a field"),
        (update(node + 1000, age=1), "write 2: there is no object"),
        (update(node, age="old"), "cannot convert"),
        (update(node, age=[1, 2]), "takes one value"),
        (update(node, likes=None), "a type of associations"),
        (update(node, age=float("nan")), "not a finite number"),
        (update(node, age={"text": "v", "datatype": "hopgraph-internal:val"}), "reserved"),
        (update(node, **{"a> <b": 1}), "holds a blank"),
        (update(node, **{"name@en": "x"}), "ends in a language"),
        (update(node, **{"dgraph.xid": "x"}), "reserved"),
        (create("Person", mail="ann@here"), "duplicate"),
        (add(1, "likes", 0, 0), "no object has the id 0"),
        (add(1, "age", 2, 0), "cannot take a node"),
        (add(1, "dgraph.xid", 2, 0), "reserved"),
        (add(1, "likes", 2, 0, time=1), "holds the association's time"),
        (add(1, "likes", 2, 0, note=["a", "b"]), "given twice"),
        (add(1, "likes", 2, 0, **{"a) . (": 1}), "letters, digits"),
        (retype(1, "likes", 2, ""), "cannot be empty"),
    ]:
        with pytest.raises(grpc.RpcError, match=cause):
            api.write(add(5, "likes", 6, 0), write)
    assert answers(api, count(5, "likes"), get(node)) == [0, ("Person", [("mail", "ann@here")])]
