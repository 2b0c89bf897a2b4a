"""Loads from DataFrames, and the server's reading of arrays."""

from datetime import UTC, date, datetime
from decimal import Decimal

import grpc
import pandas
import pyarrow as pa
import pytest

import hopgraph
import hopgraph._proto.hopgraph_pb2 as native
from hopgraph import Literal, Node, exists

NOON = datetime(2020, 1, 2, 12, 0, 0, 500_000, tzinfo=UTC)


def statements(db):
    rows = db.query("SELECT * { ?s ?p ?o }")
    return {(s, p.removeprefix("urn:hopgraph:predicate:"), o) for s, p, o in rows}


@pytest.mark.parametrize(
    "column, values",
    [
        (["é", None, ""], ["é", ""]),
        (pandas.Categorical(["a", None, "a"]), ["a", "a"]),
        (pandas.array([2**63 - 1, None, -1], "Int64"), [2**63 - 1, -1]),
        (pandas.array([2**64 - 1, None, 1], "UInt64"), [2**64 - 1, 1]),
        ([0.1, float("nan"), -2.0], [0.1, -2.0]),
        ([True, None, False], [True, False]),
        ([Decimal("1.50"), None, Decimal("1E-9")], [Decimal("1.5"), Decimal("1E-9")]),
        ([date(1969, 1, 1), None, date(2020, 2, 29)], [date(1969, 1, 1), date(2020, 2, 29)]),
        ([NOON, None, NOON], [NOON, NOON]),
        (pandas.to_datetime([NOON, None, NOON]).tz_convert("Asia/Tokyo").as_unit("ns"), [NOON] * 2),
        (
            [datetime(2020, 1, 2), None, datetime(2020, 1, 10)],
            [datetime(2020, 1, d) for d in (2, 10)],
        ),
        ([[1, None], [], [2]], [1, 2]),
    ],
)
def test_each_type_is_loaded_as_a_parameter_would_spell_it(db, column, values):
    assert db.load(pandas.DataFrame({"id": [1, 2, 3], "x": column}), "id") == 2
    assert statements(db) == {(Node(1), "x", values[0]), (Node(3), "x", values[1])}
    for value in values:
        assert db.query("ASK { ?s ?p $value }", {"value": value})


@pytest.mark.parametrize(
    "column",
    [
        pa.array(["a", None, "b"], pa.string_view()),
        pa.DictionaryArray.from_arrays([0, None, 1], pa.array(["a", "b"], pa.string_view())),
        pa.array([["a"], None, ["b"]], pa.list_(pa.dictionary(pa.int8(), pa.string()))),
        pa.ListArray.from_arrays(
            [0, 1, 2, 3], ["a", "hidden", "b"], mask=pa.array([False, True, False])
        ),
        pa.array([["before"], ["a"], [], ["b"]]).slice(1),
    ],
)
def test_each_layout_of_arrows_keeps_values_with_their_rows(db, column):
    db.load(pa.table({"id": [1, 2, 3], "x": column}), "id")
    assert statements(db) == {(Node(1), "x", "a"), (Node(3), "x", "b")}


def test_ids_become_the_iris_that_a_csv_file_gets(server, db, tmp_path):
    frame = pandas.DataFrame({"id": ["a b/é%", "c"], "shoe size": [40, 41]})
    frame.to_csv(tmp_path / "person.csv", index=False)
    server.load(tmp_path / "person.csv")
    before = statements(db)
    with hopgraph.Client(server.grpc, vocabulary="urn:data:") as named:
        named.load(frame.set_index("id"), "id", nodes={"id": "urn:data:person/"})
        named.load({"id": ["person/c", "urn:data:person/c"], "shoe size": [41, 41]}, "id")
    assert statements(db) == before


def test_edges_graphs_and_blank_nodes(db):
    edges = pandas.DataFrame({"from": [1, 1, 2], "to": [2, 3, None]})
    assert db.load(edges, "from", nodes=["to"], predicates={"to": "urn:knows"}, graph="urn:g") == 2
    assert sorted(db.query("SELECT ?o { GRAPH <urn:g> { ?s <urn:knows> ?o } }").column()) == [
        Node(2),
        Node(3),
    ]
    assert statements(db) == set()

    blank = pa.table({"s": ["_:a", "_:b"], "next": ["_:b", "urn:end"]})
    for _ in range(2):
        db.load(blank, "s", nodes=["next"])
        db.load({"a": [1, 2], "b": [3, 4]}, None)
    assert db.nodes(next=exists()).out("next").out("next").run().column() == ["urn:end"] * 2
    assert sorted(db.nodes(a=exists()).select("a", "b").run()) == [(1, 3), (1, 3), (2, 4), (2, 4)]
    assert db.load(edges[:0], "from") == 0


def test_a_large_frame_comes_back_the_same(deployment, connect):
    ids = range(1, 30_001)
    frame = pandas.DataFrame({"n": ids, "label": [f"é{n}" for n in ids]}, index=ids)
    frame.loc[7, "label"] = "x" * (3 << 20)
    db = connect(deployment.grpc)
    db.load(frame.rename_axis("id")[::-1], "id", nodes={"id": "urn:row:"})
    back = db.nodes(n=exists()).select("n", "label").order_by("n").run().to_pandas()
    pandas.testing.assert_frame_equal(back, frame.reset_index(drop=True))


@pytest.mark.parametrize(
    "columns, options, cause",
    [
        ({"id": [1, None], "x": [1, 2]}, {}, "gaps"),
        ({"id": [1.5], "x": [1]}, {}, "the column 'id'"),
        ({"id": [1, 2], "x": [2**53 + 1, None]}, {"nodes": ["x"]}, "rounded"),
        ({"id": ["a", ""], "x": [1, 2]}, {"nodes": {"id": "urn:row:"}}, "an id is empty"),
        ({"id": [0], "x": [1]}, {}, "a uid is from 1"),
        ({"id": [1], "x": [b"bytes"]}, {}, "the column 'x': .* binary"),
        ({"id": [1], "x": [1]}, {"nodes": ["y"]}, "no column 'y'"),
        ({"key": [1]}, {}, "no column 'id'"),
        ({"id": [1], "a": [1], "x": ["no iri"]}, {"nodes": ["x"]}, "U\\+0020"),
        ({"id": [1], "x": [Literal("a", "en")]}, {}, "column x"),
    ],
)
def test_a_bad_frame_loads_nothing(db, columns, options, cause):
    with pytest.raises((ValueError, hopgraph.InvalidArgument), match=cause):
        db.load(pandas.DataFrame(columns), "id", **options)
    assert statements(db) == set()


def words(*numbers):
    return b"".join(number.to_bytes(4, "little") for number in numbers)


NAME = {"type": "TYPE_NODE", "values": b"urn:a", "offsets": words(0, 5)}
LONG = {"type": "TYPE_STRING", "values": b"x" * 1000, "offsets": words(0, 1000)}


@pytest.mark.parametrize(
    "count, objects, cause",
    [
        (1, {"parts": [{"type": 1}]}, "does not know"),
        (1, {"parts": [{**NAME, "offsets": b""}]}, "32-bit offsets"),
        (1, {"parts": [{**NAME, "offsets": words(0, 6)}]}, "past the end"),
        (2, {"parts": [{**NAME, "offsets": words(0, 5, 4)}]}, "descends"),
        (1, {"parts": [{"type": "TYPE_INTEGER", "values": b"1"}]}, "8 bytes"),
        (1, {"parts": [{"type": "TYPE_DATE", "values": b"\x01" * 8}]}, "outside the range"),
        (1, {"parts": [{**LONG, "values": b"\xff" * 1000}]}, "UTF-8"),
        (1, {"parts": [NAME], "indices": words(1)}, "objects: the index of row 1"),
        (2, {"parts": [NAME], "indices": words(0)}, "does not have 2 rows"),
        (1, {}, "does not have 1 rows"),
        (2**40, {"parts": [NAME]}, "at most"),
        (2**20, {"parts": [LONG]}, "with its repeats"),
    ],
)
def test_the_server_refuses_malformed_arrays(server, count, objects, cause):
    arrays = [{"parts": [NAME]}, {"parts": [NAME]}, objects, {"parts": [{}]}]
    steps = [{"begin": {}}, {"rows": {"count": count, "arrays": arrays}}, {"commit": {}}]
    with grpc.insecure_channel(server.grpc) as channel, pytest.raises(grpc.RpcError) as refusal:
        load = channel.stream_unary("/hopgraph.v1.Hopgraph/Load")
        load(native.LoadRequest(**step).SerializeToString() for step in steps)
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert cause in refusal.value.details()
