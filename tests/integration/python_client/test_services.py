"""Analytics, change streams, and asyncio."""

import asyncio
import inspect

import pytest

import hopgraph
from hopgraph import Edit, Literal, Node

from .test_connection import ADD, ENDLESS, marks
from .test_results import HOSTILE


def test_algorithms(people):
    hops = people.run("bfs", "knows", seeds={"source": "bob"})
    assert {node.rpartition("/")[2]: count for node, count in hops} == {
        "bob": 0,
        "dan": 1,
        "frank": 2,
    }
    ranks = people.run("pagerank", ["knows"], {"damping": 0.5}, undirected=True).to_pandas()
    assert ranks["rank"].sum() == pytest.approx(1)
    assert not people.run("k_core", "knows", write="core")
    assert people.node("alice").out("core").run().scalar() == 2
    with pytest.raises(hopgraph.Error, match="nonesuch"):
        people.run("nonesuch", "knows")


def test_algorithms_take_uids(db):
    db.load({"a": [1, 2], "follows": [2, 3]}, "a", nodes=["follows"])
    assert db.run("st_connectivity", "follows", seeds={"source": 1, "target": [3]}).scalar() == 2


def test_changes_come_as_values(db):
    def commits(stream):
        return (change for change in stream if change.edits)

    with db.changes() as stream:
        start = next(stream)
        text = Literal(HOSTILE, "en")
        db.update("INSERT DATA { GRAPH <urn:g> { <urn:a> <urn:p> $text } }", {"text": text})
        db.mutate("<0x1> <friend> <0x2> (since=2020) .")
        first, second = next(commits(stream)), next(commits(stream))
    assert first.edits == [Edit("insert", "urn:a", "urn:p", text, "urn:g", None, None)]
    assert (second.edits[-1].object, second.edits[-1].facets) == (Node(2), {"since": 2020})
    assert list(stream) == []
    with db.changes(start.position, predicates=["friend"]) as again:
        assert next(commits(again)) == second


def test_a_commit_that_is_cut_in_half_comes_once_and_whole(db, proxy, connect):
    with connect(proxy.address).changes() as stream:
        proxy.cut_reply_after(1_500_000)
        db.load({"urn:p": [f"{n:1000}" for n in range(3000)]}, None)
        db.update(ADD)
        sizes = (len(change.edits) for change in stream if change.edits)
        assert (next(sizes), next(sizes), proxy.cuts) == (3000, 1, 1)


def test_both_clients_have_the_same_methods():
    def methods(kind):
        found = inspect.getmembers(kind, inspect.isfunction)
        return {name: list(inspect.signature(f).parameters) for name, f in found if name[0] != "_"}

    for name in ["Client", "Transaction", "Stream"]:
        assert methods(getattr(hopgraph, name)) == methods(getattr(hopgraph.aio, name))


def test_asyncio(server, people, proxy):
    async def add(transaction):
        await transaction.update(ADD)

    async def main():
        async with hopgraph.aio.Client([proxy.address, server.grpc], timeout=60) as db:
            proxy.cut_before_reply()
            with pytest.raises(hopgraph.UnknownOutcome):
                await db.update(ADD)
            # Others are served while this one waits.
            endless = asyncio.create_task(db.query(ENDLESS))
            async with await db.changes(predicates="urn:mark") as changes:
                await asyncio.gather(db.transact(add), db.load({"urn:mark": [1]}, None))
                edits = (edit.op async for change in changes for edit in change.edits)
                assert [await anext(edits), await anext(edits)] == ["insert", "insert"]
            endless.cancel()
            with pytest.raises(hopgraph.DeadlineExceeded):
                await db.query(ENDLESS, timeout=0.05)
            marked = db.nodes({"urn:mark": 1}).count()
            assert (await marked.run()).scalar() == 3
            batches = await db.stream("SELECT ?o { ?s <urn:mark> ?o }")
            assert [row async for batch in batches for row in batch] == [(1,)] * 3

    asyncio.run(main())


def test_a_cancelled_write_keeps_its_transaction_from_committing(server, db):
    async def main():
        async with hopgraph.aio.Client(server.grpc) as client, client.transaction() as transaction:
            await transaction.update(ADD)
            writing = asyncio.create_task(transaction.update(ADD))
            await asyncio.sleep(0)
            writing.cancel()

    with pytest.raises(hopgraph.Error, match="did not finish"):
        asyncio.run(main())
    assert marks(db) == 0


def test_only_a_task_that_was_cancelled_looks_cancelled(server, people):
    async def main():
        async with hopgraph.aio.Client(server.grpc) as client:
            interrupted, closed = await client.changes(), await client.changes()
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(0.01):
                    [change async for change in interrupted]
            with pytest.raises(hopgraph.Error, match="interrupted"):
                await anext(interrupted)

            async def follow():
                return [change async for change in closed]

            update = f"INSERT {{ <urn:a> <urn:n> ?n }} WHERE {{ {ENDLESS} }}"
            tasks = [asyncio.create_task(work) for work in (follow(), client.update(update))]
            await client.query("ASK {}")
        return [type(error) for error in await asyncio.gather(*tasks, return_exceptions=True)]

    assert asyncio.run(main()) == [hopgraph.Error, hopgraph.UnknownOutcome]


def test_the_blocking_client_works_inside_an_event_loop(people):
    async def as_in_a_notebook():
        return [len(batch) for batch in people.stream("ASK {}")], people.node("bob").run().scalar()

    assert asyncio.run(as_in_a_notebook()) == ([1], "http://example.org/bob")
