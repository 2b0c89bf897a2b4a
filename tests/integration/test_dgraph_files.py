"""Dgraph's files in and out, and DQL on the command line: in bulk, through the log and by gRPC."""

import gzip
import json
import random

import pytest

from tests.integration.harness import Cluster, SingleProcess, run_hopgraph

# The bcrypt hash of "U*U", from the algorithm's published test vectors.
HASH = "$2a$05$CCCCCCCCCCCCCCCCCCCCC.E5YPO9kmyuRGyh0XouQYb4YMJKvyOeW"
SCHEMA = """[0x0] <name>:string @index(term) @lang .
[0x0] <age>:int @index(int) .
[0x0] <born>:datetime .
[0x0] <tags>:[string] .
[0x0] <friend>:[uid] @reverse .
[0x0] <boss>:uid .
[0x0] <secret>:password .
[0x0] <place>:geo @index(geo) .
[0x0] <mail>:string @index(exact) @upsert @unique .
[0x0] <dgraph.type>:[string] @index(exact) .
[0x0] <dgraph.drop.op>:string .
[0x0] type <Person> {
\tname
\tfriend
}
[0x0] type <dgraph.graphql> {
\tdgraph.graphql.schema
}
"""
RDF = f"""<0x1> <name> "Ann \\"A\\" Lee"^^<xs:string> <0x0> (n=1,w=0.5,s="x") .
<0x1> <name> "Änne"@de <0x0> .
<0x1> <age> "9007199254740993"^^<xs:int> <0x0> .
<0x1> <born> "2006-01-02T15:04:05.123456789+01:00"^^<xs:dateTime> <0x0> .
<0x1> <tags> "t"^^<xs:string> <0x0> (on=true) .
<0x1> <friend> <0x7000000000> <0x0> (since=2020-01-01T00:00:00Z) .
<0x1> <boss> <0x7000000000> <0x0> .
<0x1> <secret> "{HASH}"^^<xs:password> <0x0> .
<0x1> <place> "{{'type':'Point','coordinates':[1.5,2]}}"^^<geo:geojson> <0x0> .
<0x1> <dgraph.type> "Person"^^<xs:string> <0x0> .
<0x7000000000> <name> "Bob"^^<xs:string> <0x0> .
<0x9> <dgraph.graphql.schema> ""^^<xs:string> <0x0> .
<0x9> <dgraph.type> "dgraph.graphql"^^<xs:string> <0x0> .
"""
ANN = [
    {"name": 'Ann "A" Lee', "name|n": 1, "name|w": 0.5, "name|s": "x"},
    {"name@de": "Änne"},
    {"age": 9007199254740993},
    {"born": "2006-01-02T15:04:05.123456789+01:00"},
    {"tags": "t", "tags|on": True},
    {"friend": [{"uid": "0x7000000000", "friend|since": "2020-01-01T00:00:00Z"}]},
    {"boss": [{"uid": "0x7000000000"}]},
    {"secret": HASH},
    {"place": "{'type':'Point','coordinates':[1.5,2]}"},
    {"dgraph.type": "Person"},
    {"uid": "0x7000000000", "name": "Bob"},
]
JSON = json.dumps([{"uid": "0x1", "namespace": "0x0"} | part for part in ANN], indent=1)
QUERY = """{
  q(func: anyofterms(name, "lee")) {
    uid name @facets name@de age born tags @facets place dgraph.type ok: checkpwd(secret, "U*U")
    friend @facets { uid ~friend { uid } } boss { name }
  }
  typed(func: has(dgraph.type)) { count(uid) }
}"""
ANSWER = {
    "q": [
        ANN[0]
        | ANN[1]
        | ANN[2]
        | ANN[3]
        | {
            "uid": "0x1",
            "tags": ["t"],
            "tags|on": {"0": True},
            "place": {"type": "Point", "coordinates": [1.5, 2]},
            "dgraph.type": ["Person"],
            "ok": True,
            "friend": [ANN[5]["friend"][0] | {"~friend": [{"uid": "0x1"}]}],
            "boss": {"name": "Bob"},
        }
    ],
    "typed": [{"count": 1}],
}


class Store:
    def __init__(self, place, folder):
        self.place = place
        self.folder = folder

    def run(self, command, *arguments, **options):
        return run_hopgraph(command, *self.place, *arguments, **options)

    def write(self, name, text):
        data = text.encode()
        (self.folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return self.folder / name

    def load(self, files, *flags, schema=SCHEMA, **options):
        paths = [self.write(name, text) for name, text in files.items()]
        schema = self.write("in.schema.gz", schema)
        return self.run("load", "--schema", schema, *flags, *paths, **options)

    def query(self, text, *flags):
        return json.loads(self.run("query", *flags, text).stdout)

    def export(self, name="out.rdf"):
        """Returns the statements and the schema."""
        self.run("export", "--schema", self.folder / "out.schema", self.folder / name)
        return (self.folder / name).read_text(), (self.folder / "out.schema").read_text()


@pytest.fixture
def fresh(tmp_path_factory):
    def make():
        folder = tmp_path_factory.mktemp("fresh")
        (folder / "data").mkdir()
        return Store(["--data", folder / "data"], folder)

    return make


@pytest.fixture(
    params=["bulk", "log", SingleProcess, Cluster], ids=["bulk", "log", "serve", "cluster"]
)
def store(request, fresh, launch, tmp_path):
    if not isinstance(request.param, str):
        return Store(["--server", launch(request.param).grpc], tmp_path)
    store = fresh()
    if request.param == "log":
        store.run("query", "INSERT DATA { GRAPH <urn:g> { <urn:a> <urn:b> 1 } }")
    return store


@pytest.mark.parametrize("files", [{"a.rdf.gz": RDF}, {"a.json.gz": JSON}], ids=["rdf", "json"])
def test_an_export_loads_and_survives_another(store, fresh, files):
    assert "loaded 11 statements" in store.load(files).stderr
    assert store.query(QUERY) == ANSWER
    for name in ["out.rdf", "out.json"]:
        statements, schema = store.export(name)
        copy = fresh()
        copy.load({name: statements}, schema=schema)
        assert copy.query(QUERY) == ANSWER
        assert copy.export()[1] == schema
    made = store.query('{ set { _:new <name> "New" . } }')["uids"]["new"]
    assert made not in ["0x1", "0x7000000000"]


@pytest.mark.parametrize("name, text", [("a.rdf", RDF), ("a.json", JSON)], ids=["rdf", "json"])
def test_files_saved_on_windows_read_the_same(fresh, name, text):
    def saved(text):
        return "\ufeff\r\n" + text.replace("\n", "\r\n\r\n").rstrip()

    store = fresh()
    store.load({name: saved(text)}, schema=saved(SCHEMA))
    assert store.query(QUERY) == ANSWER


def test_blank_nodes_span_files_and_avoid_later_uids(store):
    store.load(
        {
            "a.rdf": '_:a <name> "A" .\n_:a <friend> <b> .\n'
            '<b> <name> "B" .\n_:a <n> "1"^^<xs:int> .',
            "b.json": '{"uid": "_:a", "n": "2", "boss": {"name": "C"}}\n{"name": "D"}',
            "c.rdf": "".join(f'<{uid}> <age> "{uid}" .\n' for uid in range(1, 6)),
        }
    )
    assert store.query(
        """{ a(func: anyofterms(name, "A")) { n age friend { name } boss { name } }
             named(func: has(name)) @filter(not has(age)) { count(uid) } }"""
    ) == {
        "a": [{"n": 2, "friend": [{"name": "B"}], "boss": {"name": "C"}}],
        "named": [{"count": 4}],
    }


def test_the_last_statement_for_a_place_counts(store):
    chance = random.Random(7)
    last = {}
    lines = []
    for number in range(60_000):
        subject = f"<{chance.randrange(1, 3000):#x}>"
        place, value = chance.choice(
            [
                ("<age>", f'<age> "{chance.randrange(50)}"^^<xs:int>'),
                ("<name>", f'<name> "n{number}"^^<xs:string>'),
                ("<name>@de", f'<name> "d{number}"@de'),
                ("<boss>", f"<boss> <{chance.randrange(1, 9):#x}>"),
                2 * [f"<friend> <{chance.randrange(1, 4):#x}>"],
            ]
        )
        facets = chance.choice(["", f" (n={number})"])
        lines.append(f"{subject} {value}{facets} .")
        last[subject, place] = lines[-1]
    store.load({"a.rdf": "\n".join(lines[:40_000]), "b.rdf": "\n".join(lines[40_000:])})
    assert sorted(store.export()[0].splitlines()) == sorted(last.values())
    sevens = sum('<age> "7"' in line for line in last.values())
    assert store.query("{ q(func: eq(age, 7)) { count(uid) } }") == {"q": [{"count": sevens}]}


def test_a_bad_line_is_named_and_changes_nothing_unless_skipped(store):
    good = '<0x1> <tags> "t" .\n' * 40_000
    files = {
        "a.rdf": good + '<0x1> <age> "old" .\n<0x1> <age> 5 .\n<0x2> <age> "3" <0x7> .\n',
        "b.json": '[{"uid": "0x3", "age": 4},\n {"uid": "0x4", "age": "x"},\n {"age": 1,}]',
    }
    failed = store.load(files, check=False)
    assert failed.returncode == 1
    assert 'a.rdf:40001:1: the predicate <age>: cannot convert "old" to int' in failed.stderr
    assert store.export() == ("", "")

    notes = store.load(files, "--skip-bad-lines").stderr
    for note in ["a.rdf:40001:", "a.rdf:40002:13:", "namespace 0x7", "b.json:2:2:", "b.json:3:"]:
        assert note in notes
    assert "skipped 5 bad lines" in notes
    assert store.query("{ q(func: has(age)) { uid } }") == {"q": [{"uid": "0x3"}]}


def test_what_cannot_be_skipped_stops_the_load(store):
    for files, schema, cause in [
        ({"a.json": '[{"age": 1},\n{"age": 2}'}, SCHEMA, "a.json:2:11: the file ends before"),
        ({"a.json": '[{"age": 1} {"age": 2}]'}, SCHEMA, "expected ',' or ']'"),
        ({"a.rdf": '<1> <mail> "same" .', "b.rdf": '<2> <mail> "same" .'}, SCHEMA, "same"),
        ({"a.rdf": ""}, "[0x1] <name>:string .", "namespace"),
    ]:
        failed = store.load(files, "--skip-bad-lines", schema=schema, check=False)
        assert failed.returncode == 1 and cause in failed.stderr
    assert store.export() == ("", "")


def test_a_second_load_replaces_values_or_makes_new_nodes(store):
    store.load({"a.rdf": '<0x1> <age> "1" .\n<0x1> <mail> "a" .'})
    store.load({"a.rdf": '<0x1> <age> "2" .\n<0x2> <mail> "b" .'})
    store.load({"a.rdf": '<0x1> <age> "3" .'}, "--new-uids", schema="")
    assert store.load({"a.rdf": '<0x5> <mail> "a" .'}, check=False).returncode == 1
    assert store.query("{ q(func: has(age), orderasc: age) { age mail } }") == {
        "q": [{"age": 2, "mail": "a"}, {"age": 3}]
    }


def test_the_schemas_of_several_groups_load_together(store):
    fields = ["http://e/p#q", "urn:x:int", "<~link>"]
    shared = "[0x0] type <T> {\n" + "".join(f"\t{field}\n" for field in fields) + "}\n"
    groups = [
        "[0x0] <http://e/p#q>:string . \n",
        "[0x0] <urn:x:int>:int . \n[0x0] <link>:uid @reverse . \n",
    ]
    store.load({"a.rdf": ""}, schema="".join(group + shared for group in groups))
    [loaded] = store.query("schema(type: T) {}")["types"]
    assert [field["name"] for field in loaded["fields"]] == [f.strip("<>") for f in fields]


def test_a_schema_loads_without_statements(store):
    store.load({"a.rdf": ""})
    assert store.query("schema(pred: age) { type }") == {
        "schema": [{"predicate": "age", "type": "int"}]
    }


@pytest.mark.parametrize("name", ["out.rdf", "out.json"])
def test_what_sparql_wrote_survives_the_round_trip(fresh, name):
    def statements(store):
        return sorted(store.run("export").stdout.splitlines())

    store, copy = fresh(), fresh()
    turtle = '<urn:a> <urn:p> <urn:b>, <urn:hopgraph:node:0x1>, 1, "x", "y"@en, "z"@en, true .'
    store.run("load", store.write("a.ttl", turtle))
    exported, schema = store.export(name)
    copy.load({name: exported}, schema=schema)
    assert statements(copy) == statements(store)
    assert store.query('{ set { _:new <name> "New" . } }')["uids"]["new"] != "0x1"

    store.run("query", "INSERT DATA { <urn:a> <urn:p> 1.50 }")
    notes = store.run("export", "--schema", store.folder / "s", store.folder / name).stderr
    assert "changed or left out: 1;" in notes


def test_an_export_says_when_it_leaves_named_graphs_out(fresh):
    store = fresh()
    export = ["export", "--format", "dgraph-rdf", "--schema", store.folder / "s"]
    store.run("query", "INSERT DATA { <urn:a> <urn:p> 'kept' }")
    before = store.run(*export)
    assert "kept" in before.stdout and before.stderr == ""
    store.run("query", "INSERT DATA { GRAPH <urn:g> { <urn:a> <urn:p> 'lost' } }")
    after = store.run(*export)
    assert after.stdout == before.stdout and "named graphs were left out" in after.stderr


def test_a_missing_schema_option_is_explained(fresh):
    store = fresh()
    for name, text in [("a.rdf", RDF), ("a.json", JSON)]:
        assert "give --schema" in store.run("load", store.write(name, text), check=False).stderr
    store.run("load", "--format", "dgraph-rdf", store.write("a.txt", '_:a <n> "1" .'))
    assert store.query("{ q(func: has(n)) { n } }") == {"q": [{"n": "1"}]}


def test_dql_takes_parameters_and_explains_itself(store):
    store.load({"a.rdf": RDF})
    text = "# Who?\nquery q($n: string) { q(func: anyofterms(name, $n)) { name } }"
    assert store.query(text, "--param", "n=bob") == {"q": [{"name": "Bob"}]}
    profiled = store.run("query", "--profile", "--param", "n=bob", text)
    assert json.loads(profiled.stdout) == {"q": [{"name": "Bob"}]}
    assert "calls: hops=" in profiled.stderr
    store.run("query", "--explain", "{ delete { <0x1> * * . } }")
    assert store.query(QUERY) == ANSWER
    assert "line 1" in store.run("query", "{ q(func: nope(name)) { uid } }", check=False).stderr
