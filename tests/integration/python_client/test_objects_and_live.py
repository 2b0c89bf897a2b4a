"""Objects and associations, and live queries."""

import asyncio
from datetime import UTC, datetime

import pytest

import hopgraph
from hopgraph import Literal, Node, gt, objects
from hopgraph.objects import Association, Object

from .test_results import HOSTILE, XSD

NOON = datetime(2020, 1, 2, 12, tzinfo=UTC)


def test_objects(db):
    db.alter("tags: [string] .")
    fields = {
        "name": HOSTILE,
        "age": 3,
        "height": 0.5,
        "new": False,
        "born": NOON,
        "tags": ["a", "b"],
    }
    ann, bob = db.write(objects.add("Person", fields), objects.add("Person")).ids
    assert db.read(objects.get(ann)) == Object(ann, "Person", fields)
    assert db.node(ann).out("age").run().scalar() == 3

    db.write(objects.update(ann, {"age": 0, "tags": [], "born": None}), objects.delete(bob))
    left = {"name": HOSTILE, "age": 0, "height": 0.5, "new": False}
    # However stale it may be, a read sees the client's own writes.
    found = db.read_all([objects.get(ann), objects.get(bob)], max_staleness=60)
    assert found == [Object(ann, "Person", left), None]
    with pytest.raises(hopgraph.NotFound):
        db.write(objects.update(bob, {"age": 1}))


def test_associations(db):
    db.alter("likes: [uid] @index(time) .\nloves: [uid] @index(time) .")
    db.write(*(objects.associate(1, "likes", n, 10 * (n - 3), {"n": n}) for n in range(2, 7)))

    def ids(read):
        return [each.id2 for each in db.read(read)]

    assert db.read(objects.newest(1, "likes", 1)) == [Association(6, 30, {"n": 6})]
    assert ids(objects.newest(1, "likes", 2, offset=1)) == [5, 4]
    assert ids(objects.time_range(1, "likes", 9, high=0)) == [3, 2]
    assert ids(objects.get_associations(1, "likes", [2, 3, 4, 99], low=0)) == [4, 3]
    db.write(objects.dissociate(1, "likes", 2), objects.change_type(1, "likes", 3, "loves"))
    assert db.read_all([objects.count(1, "likes"), objects.count(1, "loves")]) == [3, 1]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT ?o ?none ?s { ?s ?p ?o } ORDER BY ?o",
        "SELECT ?o { ?s ?p ?o FILTER isNumeric(?o) } ORDER BY ?o",
        "SELECT ?o { ?s <urn:none> ?o }",
        "ASK { ?s <urn:none> ?o }",
        "CONSTRUCT WHERE { ?s ?p ?o }",
    ],
)
def test_a_live_result_is_what_the_query_gives(db, query):
    values = [
        HOSTILE,
        Literal("a .", "en"),
        Literal("01", datatype=XSD + "int"),
        0.5,
        NOON,
        Node(1),
    ]
    db.update("INSERT { _:a <urn:p> ?o } WHERE { VALUES ?o { $values } }", {"values": values})
    expected = db.query(query)
    with db.watch(query) as results:
        result = next(results).result
    assert (result.columns, bool(result)) == (expected.columns, bool(expected))
    assert sorted(map(repr, result)) == sorted(map(repr, expected))
    cells = [sorted(map(repr, each.to_arrow().to_pylist())) for each in (result, expected)]
    assert cells[0] == cells[1]


def test_a_watched_pipeline_goes_on_after_a_break(db, proxy, connect):
    db.mutate({"uid": Node(1), "age": 40})
    with connect(proxy.address).watch(db.nodes(age=gt(30)).count(), timeout=60) as results:
        first = next(results)
        assert first.result.dicts() == [{"count": 1}]
        proxy.cut_reply_after(0)
        db.mutate({"age": 50})
        second = next(results)
    assert (second.result.scalar(), proxy.cuts) == (2, 1)
    assert second.position > first.position


def test_dql_is_watched_under_asyncio(server, db):
    db.mutate({"uid": Node(1), "age": 1})
    query = "query q($who: string) { q(func: uid($who)) { age } }"

    async def main():
        async with (
            hopgraph.aio.Client(server.grpc) as client,
            await client.watch_dql(query, {"who": Node(1)}, timeout=60) as answers,
        ):
            assert (await anext(answers)).result == {"q": [{"age": 1}]}
            await client.write(objects.update(1, {"age": 2}))
            assert (await anext(answers)).result == {"q": [{"age": 2}]}

    asyncio.run(main())
