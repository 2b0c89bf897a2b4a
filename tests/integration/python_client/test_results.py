"""Results as rows, Arrow and pandas, and parameters."""

import math
import random
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy
import pandas
import pyarrow as pa
import pytest

import hopgraph
from hopgraph import Literal, Node

XSD = "http://www.w3.org/2001/XMLSchema#"
UTC_TIME = pa.timestamp("us", "UTC")
NOON = datetime(2020, 1, 2, 12, tzinfo=UTC)
HOSTILE = 'é "} ; DROP ALL # \\u0022 $x \n\t\x00 𝄞'


def table_of(db, terms):
    return db.query(f"PREFIX xsd: <{XSD}> SELECT ?x {{ VALUES ?x {{ {terms} }} }}")


@pytest.mark.parametrize(
    "terms, values, arrow_type, cells",
    [
        ("<urn:a> <urn:a> <urn:é>", [Node("urn:a"), Node("urn:a"), Node("urn:é")], "string", None),
        ('"" "a" UNDEF', ["", "a", None], "string", None),
        ('"a"@en "a"@de "a"', [Literal("a", "en"), Literal("a", "de"), "a"], "string", ["a"] * 3),
        ('true "0"^^xsd:boolean', [True, False], "bool", None),
        ('-1 +02 "3"^^xsd:int "4"^^xsd:byte UNDEF', [-1, 2, 3, 4, None], "int64", None),
        ("9223372036854775807", [2**63 - 1], "int64", None),
        ("1 9223372036854775808", [1, 2**63], "string", ["1", "9223372036854775808"]),
        ("0.3 4.50", [Decimal("0.3"), Decimal("4.50")], "double", [0.3, 4.5]),
        ('1 0.5e0 "-INF"^^xsd:float', [1, 0.5, -math.inf], "double", None),
        (f"{2**53} {-(2**53)} 0.5e0", [2**53, -(2**53), 0.5], "double", None),
        (f"{2**53 + 1} 0.5e0", [2**53 + 1, 0.5], "string", [str(2**53 + 1), "0.5e0"]),
        (f"{-(2**63)} 1 0.5", [-(2**63), 1, Decimal("0.5")], "string", [str(-(2**63)), "1", "0.5"]),
        ('"1969-12-31"^^xsd:date', [date(1969, 12, 31)], "date32", None),
        (
            '"2020-01-02T12:00:00Z"^^xsd:dateTime '
            '"2020-01-02T14:00:00.0000001+02:00"^^xsd:dateTime',
            [NOON, NOON],
            UTC_TIME,
            None,
        ),
        ('"2020-01-02T12:00:00"^^xsd:dateTime', [NOON.replace(tzinfo=None)], "timestamp[us]", None),
        (
            '"2020-01-02T12:00:00Z"^^xsd:dateTime 01 true <urn:a>',
            [NOON, 1, True, Node("urn:a")],
            "string",
            ["2020-01-02T12:00:00Z", "01", "true", "urn:a"],
        ),
        (
            '"0x1f"^^xsd:integer "x"^^<urn:type>',
            [Literal("0x1f", datatype=XSD + "integer"), Literal("x", datatype="urn:type")],
            "string",
            ["0x1f", "x"],
        ),
        (
            '123456789012.123456 -0.000001 "INF"^^xsd:double "x"',
            [Decimal("123456789012.123456"), Decimal("-0.000001"), math.inf, "x"],
            "string",
            ["123456789012.123456", "-0.000001", "INF", "x"],
        ),
        ("UNDEF UNDEF", [None, None], "null", None),
        ("", [], "null", None),
    ],
)
def test_columns_take_the_type_of_their_values(db, terms, values, arrow_type, cells):
    result = table_of(db, terms)
    assert [(type(x), x) for (x,) in result] == [(type(x), x) for x in values]
    column = result.to_arrow()["x"]
    column.validate(full=True)
    assert column.type == arrow_type
    assert column.to_pylist() == (cells or values)
    assert result.to_pandas().shape == (len(values), 1)


def test_only_the_reserved_spelling_is_a_uid():
    names = [Node(42), *(Node("urn:hopgraph:node:" + end) for end in ["zz", "42", "0x02a"])]
    assert [name.uid for name in names] == [42, None, None, None]


def test_year_zero_stays_a_literal(db):
    assert table_of(db, '"0000-02-29"^^xsd:date "0000-01-01T00:00:00Z"^^xsd:dateTime').column() == [
        Literal("0000-02-29", datatype=XSD + "date"),
        Literal("0000-01-01T00:00:00Z", datatype=XSD + "dateTime"),
    ]


def test_gaps_do_not_round_integers_in_pandas(db):
    column = table_of(db, "9007199254740993 UNDEF").to_pandas()["x"]
    assert (str(column.dtype), column[0], column.isna()[1]) == ("Int64", 9007199254740993, True)
    assert table_of(db, "1 2").to_pandas()["x"].dtype == numpy.int64


def test_many_batches_of_mixed_values_arrive_whole(deployment, connect):
    draw = random.Random(1)
    kinds = [
        lambda: draw.randrange(-(2**63), 2**63),
        draw.random,
        lambda: "é" * draw.randrange(3),
        lambda: f"text {draw.random():2000}",
        lambda: Literal("word", draw.choice(["en", "de", "fr"])),
        lambda: Node(f"urn:node:{draw.randrange(50)}"),
    ]
    # Long runs of one kind, and then all kinds in turn.
    values = [kinds[n // 1500 if n < 9000 else n % len(kinds)]() for n in range(11_000)]
    db = connect(deployment.grpc)
    rows = [(Node(f"urn:row:{n}"), value) for n, value in enumerate(values)]
    db.update("INSERT { ?s <urn:p> ?o } WHERE { VALUES (?s ?o) { $rows } }", {"rows": rows})
    query = "SELECT ?s ?o { ?s <urn:p> ?o }"
    assert dict(db.query(query).rows()) == dict(rows)
    cells = db.query(query).to_arrow().to_pydict()
    for subject, text in zip(cells["s"], cells["o"], strict=True):
        value = values[int(subject.removeprefix("urn:row:"))]
        assert float(text) == value if isinstance(value, float) else text == str(value)
    with db.stream(query) as stream:
        batches = list(stream)
    assert len(batches) > 1
    assert dict(row for batch in batches for row in batch) == dict(rows)


def test_a_value_larger_than_a_message_arrives(db):
    text = "x" * (5 << 20)
    assert db.query("SELECT ($text AS ?x) {}", {"text": text}).scalar() == text


def test_shapes_of_results(people):
    assert people.query("ASK { ?s ?p ?o }")
    assert not people.query("ASK { ?s <urn:none> ?o }")
    assert people.query("ASK { ?s <urn:none> ?o }").scalar() is False
    assert people.query("SELECT * {}").rows() == [()]
    graph = people.query("CONSTRUCT WHERE { ?s ?p 34 }")
    assert graph.dicts() == [
        {
            "subject": "http://example.org/alice",
            "predicate": "http://example.org/age",
            "object": 34,
            "graph": None,
        }
    ]
    assert [batch.columns for batch in people.stream("SELECT ?s { ?s <urn:none> 1 }")] == [["s"]]
    assert [bool(batch) for batch in people.stream("ASK {}")] == [True]
    assert people.query("SELECT * { ?s ?p ?o }", explain="plan").plan
    with pytest.raises(ValueError, match="not a single value"):
        graph.scalar()
    with pytest.raises(ValueError, match="name one of the columns"):
        graph.column("none")


@pytest.mark.parametrize(
    "value",
    [
        HOSTILE,
        "",
        Node("urn:x"),
        Node(2**40),
        Literal(HOSTILE, "en-GB"),
        Literal("x", datatype="urn:type"),
        False,
        -(2**63),
        10**30,
        numpy.int32(7),
        numpy.float32(0.5),
        numpy.True_,
        1e300,
        Decimal("1E+3"),
        Decimal("0.00000000010"),
        date(2020, 2, 29),
        datetime(2020, 1, 2, 3, 4, 10),
        datetime(2020, 1, 2, 3, 4, 5, 600, timezone(timedelta(hours=2))),
    ],
    ids=repr,
)
def test_parameters_come_back_as_they_went(db, value):
    db.update("INSERT DATA { <urn:s> <urn:p> $value }", {"value": value})
    assert db.query("SELECT ?o { ?s ?p ?o }").rows() == [(value,)]
    assert db.query("ASK { <urn:s> <urn:p> $value }", {"$value": value})


def test_bad_requests_are_refused_with_their_cause(db):
    with pytest.raises(hopgraph.InvalidArgument, match="line 1, column 15"):
        db.query("SELECT * { ?s }")
    with pytest.raises(hopgraph.InvalidArgument):
        db.query("INSERT DATA { <urn:s> <urn:p> 1 }")
    with pytest.raises(hopgraph.InvalidArgument):
        db.stream("SELECT")
    for value in [b"bytes", bytearray(1), pandas.DataFrame({"name": [1]})]:
        with pytest.raises(TypeError, match="cannot be stored"):
            db.query("ASK { VALUES ?x { $x } }", {"x": value})
    for rows in [[(1, 2, 3), (4, 5, 6)], [(1, 2), (3,), (4,)]]:
        with pytest.raises(ValueError, match=r"of \$rows has . values, not 2"):
            db.query("ASK { VALUES (?a ?b) { $rows } }", {"rows": rows})
    for name, cause in [("sushi", "no vocabulary"), ("_:b1", "blank node"), ("urn:a> ", "not an")]:
        with pytest.raises(ValueError, match=cause):
            db.query("ASK { ?s ?p $x }", {"x": Node(name)})
    assert not db.query("ASK { ?s ?p ?o }")


def test_dql_takes_values_as_data(db):
    db.alter("name: string @index(exact) .\nborn: datetime .\nfriend: [uid] .\nage: int .")
    ann = db.mutate({"uid": "_:ann", "name": HOSTILE, "born": NOON}).uids["ann"]
    db.mutate({"name": "Bo", "friend": [Node(ann)], "age": numpy.int64(3)})
    query = "query q($who: string) { q(func: eq(name, $who)) { age friend { name born } } }"
    friend = {"name": HOSTILE, "born": "2020-01-02T12:00:00Z"}
    assert db.dql(query, {"who": "Bo"}) == {"q": [{"age": 3, "friend": [friend]}]}
    upsert = db.mutate(
        'uid(u) <age> "9" .',
        query="query q($ids: string) { found(func: uid($ids)) { u as uid } }",
        parameters={"ids": [Node(ann)]},
        condition="@if(eq(len(u), 1))",
    )
    assert upsert.answer == {"found": [{"uid": hex(ann)}]}
    assert db.node(ann).select("age").run().scalar() == 9
    db.mutate(delete={"uid": Node(ann), "age": None})
    db.drop_predicate("born")
    assert db.node(ann).select("age", "born").run().rows() == [(None, None)]
