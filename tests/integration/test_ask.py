"""Questions in keywords: readings, what a result set offers, and access rights."""

import json
from urllib.parse import urlencode

import grpc
import pytest

from tests.integration.harness import ROOT, RequestError, SingleProcess, run_hopgraph
from tests.integration.harness.dql import DqlClient
from tests.integration.harness.streams import call, open_channel

LIBRARY = ROOT / "examples/library.ttl"
BASE = "http://example.org/"
PREFIX = f"PREFIX : <{BASE}> "

# The answers of the first reading.
QUESTIONS = {
    "books by french authors": "miserables stranger plague",
    "french authors": "hugo camus",
    "Who directed Forrest Gump?": "zemeckis",
    "films directed by spielberg": "terminal",
    "movies with tom hanks and meg ryan": "seattle",
    "meg ryan tom hanks": "seattle",
    "movies starring french people": "daVinci amelie",
    "comedies of 1993": "seattle",
    "people born in 1956": "hanks",
    "movies about an island": "castAway",
    "Lincoln's height": "1.93",
    "schools of republican presidents": "yale harvard",
    "amélie": "amelie",
}


def ask(client, words, **parameters):
    query = urlencode({"q": words, **parameters}, doseq=True)
    return client.request("GET", f"/ask?{query}").checked().json()


def select(client, words, **parameters):
    return ask(client, words, **parameters)["selection"]


def answers(client, reading):
    found = [value.removeprefix(BASE) for value in client.values(reading["sparql"])]
    assert len(found) == reading["count"]
    return sorted(found)


def labels(items):
    return [item["label"] for item in items]


def named(items, label):
    return next(item for item in items if item["label"] == label)


def counts(items):
    return {item["label"]: item["count"] for item in items}


@pytest.fixture
def library(client):
    client.add(LIBRARY.read_bytes())
    return client


def test_the_first_reading_answers_the_question(library):
    for words, expected in QUESTIONS.items():
        readings = ask(library, words)["interpretations"]
        assert answers(library, readings[0]) == sorted(expected.split()), words
        assert all(answers(library, reading) for reading in readings), words


def test_readings_are_the_real_connections_ranked(library):
    readings = ask(library, "Tom hanks movies")["interpretations"]
    assert [(reading["description"], reading["count"]) for reading in readings] == [
        ("movie with starring “Tom Hanks”", 6),
        ("movie with producer “Tom Hanks”", 2),
        ("movie with director “Tom Hanks”", 1),
    ]
    produced = select(library, "Tom hanks movies", reading=readings[1]["id"])
    assert sorted(labels(produced["results"])) == ["Cast Away", "Mamma Mia!"]


def test_unused_words_are_reported(library):
    assert ask(library, "the zorbled books")["ignored"] == ["zorbled"]
    assert ask(library, "zorbled") == {
        "words": "zorbled",
        "ignored": ["zorbled"],
        "interpretations": [],
        "selection": None,
    }


def test_a_word_that_fits_nowhere_is_left_out(server):
    """There are too many ways to connect it for all of them to be tried."""
    links = " ".join(f":x :link{n} :y . :y :link{n} :x ." for n in range(12))
    names = " ".join(
        f":{name}{n} a :Thing ; :label '{name} {n}' ." for name in ("red", "box") for n in range(6)
    )
    server.client.add(f"{PREFIX} {links} {names} :x a :Thing . :y a :Thing . :box0 :weight 3 .")
    findings = ask(server.client, "weight of red box")
    assert (findings["ignored"], labels(findings["selection"]["results"])) == (["red"], ["3"])


def test_facets_and_pivots_lead_where_they_say(library):
    presidents = select(library, "presidents")
    parties = named(presidents["facets"], "party")["values"]
    assert counts(parties) == {"Democratic Party": 3, "Republican Party": 2}
    assert counts(presidents["pivots"]) == {
        "author of": 1,
        "nationality": 1,
        "party": 2,
        "school": 4,
    }
    offers = [value for facet in presidents["facets"] for value in facet["values"]]
    for offer in offers + presidents["pivots"]:
        after = select(library, "presidents", step=offer["step"])
        assert len(answers(library, after)) == offer["count"], offer

    steps = [
        named(parties, "Republican Party")["step"],
        named(presidents["pivots"], "school")["step"],
    ]
    schools = select(library, "presidents", step=steps)
    assert answers(library, schools) == ["harvard", "yale"]
    assert [(step["kind"], step["description"]) for step in schools["steps"]] == [
        ("facet", "party: Republican Party"),
        ("pivot", "school"),
    ]


def test_sorting_and_paging(library):
    library.update(PREFIX + "INSERT DATA { :clinton :height 1.5 }")
    token = named(select(library, "presidents")["sorts"], "height")["sort"]
    for order, expected in [
        ("asc", "clinton bush kennedy obama lincoln washington"),
        ("desc", "lincoln clinton obama kennedy bush washington"),
    ]:
        pages = [
            select(library, "presidents", sort=token, order=order, limit=2, offset=offset)
            for offset in (0, 2, 4, 6)
        ]
        paged = [result["term"]["value"] for page in pages for result in page["results"]]
        assert paged == library.values(pages[0]["sparql"]) == [BASE + n for n in expected.split()]
    by_height = select(library, "presidents by height")
    assert by_height["sort"] == token
    assert [result.get("sort_value") for result in by_height["results"]][-2:] == ["1.93", None]

    pages = [select(library, "movies", limit=4, offset=offset) for offset in (0, 4, 8)]
    assert len({label for page in pages for label in labels(page["results"])}) == 9


def test_a_commit_shows_at_once(library):
    assert select(library, "books")["count"] == 6
    library.update(PREFIX + "INSERT DATA { :dune a :Book ; :name 'Dune' ; :translator :camus }")
    assert select(library, "books")["count"] == 7
    assert labels(select(library, "translator of dune")["results"]) == ["Albert Camus"]
    library.update("DROP ALL")
    assert select(library, "books") is None


def test_a_large_graph_has_exact_counts_between_summaries(server):
    client = server.client
    items = "".join(f':i{n} a :Item ; :name "x{n}" ; :size {n % 3} .\n' for n in range(40_000))
    client.add(PREFIX + items)
    assert select(client, "items")["count"] == 40_000
    client.update(PREFIX + "INSERT DATA { :new a :Item ; :name 'Fresh Thing' ; :size 1 }")
    client.update(PREFIX + "DELETE WHERE { :i0 ?p ?o }")
    assert labels(select(client, "fresh thing")["results"]) == ["Fresh Thing"]
    assert select(client, "x0") is None
    sizes = named(select(client, "items")["facets"], "size")["values"]
    assert counts(sizes) == {"0": 13_333, "1": 13_334, "2": 13_333}
    client.update("DROP ALL")
    client.add(LIBRARY.read_bytes())
    assert select(client, "books")["count"] == 6


def test_a_graph_written_in_dql(client):
    dql = DqlClient(client)
    dql.alter("pin: password .")
    dql.set(
        *('_:ann <name> "Ann Lee"', '_:ann <dgraph.type> "Person"', '_:ann <pin> "opensesame"'),
        *('_:rex <name> "Rex"', '_:rex <dgraph.type> "Pet"', "_:rex <owned_by> _:ann"),
        *('_:tom <name> "Tom"', '_:tom <dgraph.type> "Pet"', "_:tom <vet> _:untyped"),
        '_:untyped <name> "Dolittle"',
    )
    assert labels(select(client, "ann's pets")["results"]) == ["Rex"]
    assert labels(select(client, "who owns rex")["results"]) == ["Ann Lee"]
    assert labels(select(client, "dolittle pets")["results"]) == ["Tom"]
    assert ask(client, "pin of ann")["ignored"] == ["pin"]


def test_a_plural_finds_what_points_at_an_entity(client):
    client.add(
        PREFIX + "[] :label 'Ann' ; :job :o . [] :label 'Bo' ; :job :o . :o :label 'mayor' ."
    )
    assert labels(select(client, "mayor")["results"]) == ["mayor"]
    mayors = select(client, "mayors")["results"]
    assert sorted(labels(mayors)) == ["Ann", "Bo"]
    assert mayors[0]["term"]["type"] == "bnode"


def test_text_stays_text(client):
    odd = 'x" } DROP ALL # \\u0022 $a <b>\n'
    literal = json.dumps(odd)
    client.add(
        f"{PREFIX} :a a :Note ; :topic {literal} . :b a :Note ; :topic {literal} . :c a :Note ; "
        f":topic 'other' ; :body {json.dumps(odd + 'is followed by enough to be prose, y')} ."
    )
    value = named(named(select(client, "notes")["facets"], "topic")["values"], odd)
    assert answers(client, select(client, "notes", step=value["step"])) == ["a", "b"]
    assert answers(client, select(client, odd)) == ["a", "b"]
    assert answers(client, select(client, 'prose" } \\ y')) == ["c"]


@pytest.mark.parametrize(
    ("parameters", "status", "message"),
    [
        ({"q": " ?! "}, 400, "has no words"),
        ({"q": "book " * 17}, 400, "at most 16 words"),
        ({"q": "b" * 1025}, 400, "at most 1024 bytes"),
        ({"q": b"\xff"}, 400, "UTF-8"),
        ({"step": "<urn:p>"}, 400, "must be a token"),
        ({"step": ["a"] * 17}, 400, "at most 16 steps"),
        ({"limit": "1001"}, 400, "at most 1000"),
        ({"offset": "-1"}, 400, "'offset' must be a whole number"),
        ({"order": "up"}, 400, "asc or desc"),
        ({"explore": "some"}, 400, "true, false or all"),
        ({"reading": "0"}, 404, "no such reading"),
    ],
)
def test_bad_requests(server, parameters, status, message):
    server.client.add(LIBRARY.read_bytes())
    with pytest.raises(RequestError, match=message) as error:
        ask(server.client, "books", **parameters)
    assert error.value.reply.status == status


def test_every_interface_gives_the_same(deployment, library):
    words = "presidents by height"
    expected = ask(library, words)
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert library.request("POST", "/ask", urlencode({"q": words}), form).json() == expected
    remote = run_hopgraph("ask", "--server", deployment.grpc, "--format", "json", words)
    assert json.loads(remote.stdout) == expected
    with open_channel(deployment.grpc) as channel:
        assert json.loads(next(call(channel, "Knowledge.Ask", words=words)).document) == expected
        with pytest.raises(grpc.RpcError, match="has no words"):
            next(call(channel, "Knowledge.Ask"))


def test_the_command_on_a_data_folder(tmp_path):
    run_hopgraph("load", "--data", tmp_path / "data", LIBRARY)
    options = ["--descending", "--limit", "1", "presidents by height"]
    text = run_hopgraph("ask", "--data", tmp_path / "data", *options).stdout
    assert "president, by height (6)" in text
    assert f"Abraham Lincoln  1.93  <{BASE}lincoln>\n(1 of 6)\n" in text
    assert "party: Democratic Party (3), Republican Party (2)" in text


def test_a_negation_is_refused_unless_it_is_part_of_a_label(launch):
    client = launch(SingleProcess).client
    client.add(LIBRARY.read_bytes())
    client.update("INSERT DATA { <urn:film> <urn:title> 'No Country for Old Men' }")
    for words in ("books not by french authors", "movies without tom hanks"):
        with pytest.raises(RequestError, match="cannot be negated"):
            ask(client, words)
    assert ask(client, "no country for old men")["interpretations"][0]["count"] == 1


def test_an_alternative_or_a_comparison_is_refused_unless_it_is_part_of_a_label(launch):
    client = launch(SingleProcess).client
    client.add(LIBRARY.read_bytes())
    client.update("INSERT DATA { <urn:film> <urn:title> 'Dead or Alive', 'Before 1994' }")
    for words in ("movies after 1994", "movies > 1994", "movies older than 1994"):
        with pytest.raises(RequestError, match="cannot compare"):
            ask(client, words)
    with pytest.raises(RequestError, match="cannot have alternatives"):
        ask(client, "comedy or drama movies")
    for title in ("dead or alive", "before 1994"):
        assert ask(client, title)["interpretations"][0]["count"] == 1


def test_an_anchored_server_refuses(launch):
    client = launch(SingleProcess, ["--anchored"]).client
    client.add(LIBRARY.read_bytes())
    with pytest.raises(RequestError, match="anchored mode refuses"):
        ask(client, "books")


def test_a_user_gets_the_answers_of_a_store_without_what_they_may_not_read(site):
    root = site.root.http
    root.add(LIBRARY.read_bytes())
    hidden = [BASE + name for name in ("party", "height", "producer", "demonym", "plot")]
    readable = set(root.values("SELECT DISTINCT ?p { ?s ?p ?o }")) - set(hidden)
    user = site.add_user("ann", "read " + " ".join(readable)).http
    tenant = site.add_namespace().http
    questions = [*QUESTIONS, "presidents by height", "presidents", "tom hanks movies", "party"]

    # The guardian asks first, so that a cache would have something to give away.
    whole = [ask(root, words) for words in questions]
    seen = [ask(user, words) for words in questions]
    assert seen != whole
    assert whole == [ask(root, words) for words in questions]
    assert select(tenant, "presidents") is None
    step = named(select(root, "presidents")["facets"], "party")["values"][0]["step"]
    with pytest.raises(RequestError, match="has no property"):
        ask(user, "presidents", step=step)

    site.root.access("revoke", "ann", "read", BASE + "school")
    assert "school" not in json.dumps(ask(user, "presidents"))
    for predicate in hidden:
        root.update(f"DELETE WHERE {{ ?s <{predicate}> ?o }}")
    assert seen == [ask(root, words) for words in questions]
