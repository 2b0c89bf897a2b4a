import random
from collections import Counter

import pytest

import hopgraph
from hopgraph import Node, between, contains, exists, ge, gt, le, lt, ne, one_of, starts_with

from .test_results import HOSTILE

OTHER = hopgraph.Literal("z", datatype="urn:type")


def names(pipeline):
    return " ".join(sorted(pipeline.select("name").run().column()))


def test_hops_and_conditions(people):
    alice, everyone = people.node("alice"), people.nodes(age=exists())
    cases = [
        (alice.out("knows"), "Bob Carol"),
        (alice.out("knows").out("knows"), "Dan Erin"),
        (alice.in_("knows"), "Erin"),
        (alice.out("eats", "livesIn"), "San Francisco sushi tacos"),
        (people.node("sushi").in_("eats", "knows").where(age=lt(30)), "Carol Erin"),
        (people.node("bob").reach("knows"), "Dan Frank"),
        (people.node("bob").reach("knows", backwards=True), "Alice Carol Erin"),
        (people.node("alice", "erin").out("eats"), "ramen sushi sushi tacos"),
        (people.node("alice", "erin").out("eats").distinct(), "ramen sushi tacos"),
        (people.node(), ""),
        (people.nodes(livesIn=Node("san_francisco"), eats=Node("sushi")), "Alice Erin"),
        (people.nodes(eats=exists()), "Alice Bob Carol Dan Erin Frank"),
        (everyone.where(eats=one_of([Node("sushi"), Node("ramen")]), age=le(29)), "Carol Erin"),
        (everyone.where(eats=one_of([])), ""),
        (everyone.where(age=34.0), "Alice"),
        (everyone.where(age=between(34, 41)).where(age=ne(38)), "Alice Bob"),
        (everyone.where(name=ne(1), age=ge(52)), "Dan"),
        (everyone.where(knows=None), "Frank"),
        (everyone.where(name=starts_with("Ca")), "Carol"),
        (everyone.where({"http://example.org/name": contains("an")}), "Dan Frank"),
        (alice.out("knows").where(node=ne(Node("bob"))), "Carol"),
        (everyone.keep(friend="knows").where(friend=None), "Frank"),
        (everyone.order_by("age").limit(2).out("knows"), "Alice Erin"),
    ]
    for pipeline, expected in cases:
        assert names(pipeline) == expected, pipeline


def test_columns_groups_and_order(people):
    everyone = people.nodes(age=exists())
    oldest = everyone.order_by("age", descending=True).limit(2, offset=1)
    assert oldest.select("name").run().column() == ["Bob", "Frank"]
    assert oldest.count().run().scalar() == 2
    assert everyone.where(age=gt(99)).count().run().scalar() == 0
    assert everyone.group_by().sum("age").run().scalar() == 219
    assert everyone.group_by().mean("age").run().scalar() == 36.5

    meals = everyone.keep("age", eater="name").out("eats").group_by(dish="name")
    table = meals.aggregate(n=("*", "count"), first=("eater", "min"), oldest=("age", "max"))
    assert table.where(n=gt(2)).order_by("dish").run().dicts() == [
        {"dish": "ramen", "n": 3, "first": "Carol", "oldest": 38},
        {"dish": "sushi", "n": 4, "first": "Alice", "oldest": 52},
    ]
    towns = everyone.out("livesIn").group_by("node").count().order_by("name").order_by("count")
    assert towns.select("name", "count", again="count").run().rows() == [
        ("Tokyo", 1, 1),
        ("Oakland", 2, 2),
        ("San Francisco", 3, 3),
    ]


@pytest.mark.parametrize(
    "values, expected",
    [
        ([3, 5], (2, 8, 4, 3, 5)),
        ([-1.5], (1, -1.5, -1.5, -1.5, -1.5)),
        ([], (0, 0, None, None, None)),
        (["a", "𝄞"], (2, None, None, "a", "𝄞")),
        ([Node("urn:a"), OTHER], (2, None, None, "urn:a", OTHER)),
    ],
)
def test_aggregates_skip_gaps(db, values, expected):
    db.update("INSERT { <urn:a> <urn:x> ?x } WHERE { VALUES ?x { $values } }", {"values": values})
    columns = {function: ("urn:x", function) for function in ["count", "sum", "mean", "min", "max"]}
    assert db.node("urn:a", "urn:gap").group_by().aggregate(**columns).run().rows() == [expected]


def test_photos_of_friends_match_a_walk_in_python(deployment, connect):
    draw = random.Random(2)
    name = {n: draw.choice(["Bill", "Ann"]) for n in range(1, 40)}
    friend = {n: draw.sample(sorted(name), 9) for n in name}
    year = {n: draw.randrange(2020, 2024) for n in range(100, 200)}
    photo = {n: draw.sample(sorted(year), 5) for n in name}
    db = connect(deployment.grpc)
    facts = [(Node(n), "name", v) for n, v in name.items()]
    facts += [(Node(n), "year taken", v) for n, v in year.items()]
    for predicate, lists in [("friend", friend), ("photo", photo)]:
        facts += [(Node(n), predicate, Node(m)) for n in lists for m in lists[n]]
    rows = [(s, Node("urn:hopgraph:predicate:" + p.replace(" ", "%20")), o) for s, p, o in facts]
    db.update("INSERT { ?s ?p ?o } WHERE { VALUES (?s ?p ?o) { $rows } }", {"rows": rows})

    photos = db.node(1).out("friend").where(name="Bill").out("photo")
    result = photos.group_by("year taken").count().run()
    expected = Counter(year[p] for f in friend[1] if name[f] == "Bill" for p in photo[f])
    assert result.columns == ["year taken", "count"]
    assert dict(result.rows()) == expected
    assert result.hops <= 4


def test_nothing_runs_until_asked_and_nothing_is_pasted(db, proxy, connect):
    db.mutate({"name": HOSTILE, "age": 777})
    lazy = connect(proxy.address)
    proxy.cut_request_after(0)
    pipeline = lazy.nodes(name=HOSTILE).select(**{HOSTILE: "age"}).limit(555)
    query = pipeline.query()
    assert proxy.cuts == 0
    assert not any(word in query.text for word in ["DROP", "name", "age", "555"])
    assert db.query(query.text, query.parameters).rows() == [(777,)]
    assert db.nodes(name=HOSTILE).select(**{HOSTILE: "age"}).run().dicts() == [{HOSTILE: 777}]


@pytest.mark.parametrize(
    "build, cause",
    [
        (lambda db: db.nodes(), "name a predicate"),
        (lambda db: db.node(0), "a uid is from 1"),
        (lambda db: db.node(1).count().out("friend"), "not among the columns"),
        (lambda db: db.node(1).select(node="friend"), "only a hop"),
        (lambda db: db.node(1).order_by("age").distinct(), "lose the order"),
        (lambda db: db.node(1).limit(-1), "negative"),
        (lambda db: db.node(1).where(age=[1, 2]), "one_of"),
        (lambda db: db.node(1).where(age=gt(None)), "exists"),
        (lambda db: db.node(1).group_by().aggregate(x=("age", "median")), "not an aggregate"),
    ],
)
def test_a_step_that_makes_no_sense_fails_at_once(build, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        build(hopgraph.Client())
