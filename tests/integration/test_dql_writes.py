"""Mutations, schema changes and transactions over Dgraph's HTTP endpoints."""

import gzip
import json

import pytest

from tests.integration.harness import DqlClient, DqlError, RequestError, wait_until

EX = "http://example.org/dql/"
NODE, PREDICATE = "urn:hopgraph:node:", "urn:hopgraph:predicate:"


def emptied(deployment):
    dql = DqlClient(deployment.client)
    dql.alter({"drop_all": True})
    return dql


@pytest.fixture
def dql(deployment):
    return emptied(deployment)


@pytest.fixture
def local(server):
    """For what does not depend on the deployment."""
    return emptied(server)


def node(dql, fields, uid="0x1", **parameters):
    return (dql.query(f"{{ q(func: uid({uid})) {{ {fields} }} }}", **parameters)["q"] or [{}])[0]


def types(dql, *names):
    entries = dql.query(f"schema(pred: [{', '.join(names)}]) {{ type list }}").get("schema", [])
    return {e["predicate"]: f"[{e['type']}]" if e.get("list") else e["type"] for e in entries}


def test_the_first_edge_infers_the_schema(local):
    local.set('<1> <a> "x"', '<1> <b> "1"^^<xs:int>', '<2> <b> "2"', "<1> <c> <2>")
    local.mutate({"set": {"d": "x", "e": [1.5], "f": {"uid": "0x1"}, "g": [{"uid": "0x1"}]}})
    local.delete("<1> <h> *")
    with pytest.raises(DqlError, match=r"line 3.*'?i'?"):
        local.set('<1> <i> "1"^^<xs:int>', '<2> <i> "x"')
    assert types(local, *"abcdefghi") == {
        "a": "default",
        "b": "int",
        "c": "[uid]",
        "d": "string",
        "e": "[float]",
        "f": "uid",
        "g": "[uid]",
    }
    assert node(local, "b", "0x2") == {"b": 2}


def test_rdf_that_repeats_a_subject_infers_a_list(local):
    local.set('_:x <a> "1"', '_:x <a> "2"', '<1> <b> "1"', '<2> <b> "2"', '<1> <a> "3"')
    local.mutate({"set": [{"uid": "0x1", "c": "1"}, {"uid": "0x1", "c": "2"}]})
    local.set('<1> <b> "3"', '<1> <b> "4"')
    assert types(local, *"abc") == {"a": "[default]", "b": "default", "c": "string"}
    assert node(local, "a b c") == {"a": ["3"], "b": "4", "c": "2"}


@pytest.mark.parametrize(
    ("function", "uids"),
    [
        ('allofterms(notes, "dog RED red")', ["0x1", "0x2"]),
        ('allofterms(notes, "the red dog")', ["0x2"]),
        ('alloftext(notes, "the red dogs")', ["0x1", "0x2"]),
        ('alloftext(notes, "red running cat")', []),
    ],
)
def test_all_words_may_be_spread_over_a_list(dql, function, uids):
    dql.alter("notes: [string] @index(term, fulltext) .")
    notes = {1: ["red fox", "red hen", "dog runs"], 2: ["the red dog"], 3: ["red", "cat"]}
    dql.mutate({"set": [{"uid": hex(uid), "notes": texts} for uid, texts in notes.items()]})
    found = dql.query(f"""{{
        root(func: {function}) {{ uid }}
        filtered(func: has(notes)) @filter({function}) {{ uid }}
        negated(func: has(notes)) @filter(not {function}) {{ count(uid) }}
    }}""")
    assert found["root"] == found["filtered"] == [{"uid": uid} for uid in uids]
    assert found["negated"] == [{"count": 3 - len(uids)}]


def test_a_single_value_is_replaced_within_its_language(dql):
    dql.alter("name: string @lang @index(term) .\nboss: uid @reverse .")
    dql.set('<1> <name> "a"', '<1> <name> "b"@en', '<1> <name> "c"@fr', "<1> <boss> <2>")
    dql.set('<1> <name> "y"@en', '<1> <name> "x"@en', "<1> <boss> <3>")
    assert node(dql, "name@* boss { uid }") == {
        "name": "a",
        "name@en": "x",
        "name@fr": "c",
        "boss": {"uid": "0x3"},
    }
    assert node(dql, "~boss { uid }", "0x2") == {}
    dql.delete("<1> <name@fr> *", '<1> <name> "other"')
    assert node(dql, "name@*") == {"name": "a", "name@en": "x"}
    dql.mutate('{ set { <1> <name> "z" . } delete { <1> <name> * . } }')
    assert node(dql, "name@*") == {"name": "z"}


def test_a_large_load_cannot_give_a_single_value_twice(dql, client):
    dql.alter("<urn:size>: int .\n<urn:label>: string @lang .")
    many = "".join(f"<urn:s{n}> <urn:size> {n} .\n" for n in range(130_000))
    first = '<urn:a> <urn:size> 1 ; <urn:label> "one"@en .\n'
    for last in ("<urn:a> <urn:size> 2 .", '<urn:a> <urn:label> "uno"@EN .'):
        with pytest.raises(RequestError, match="takes one value for each subject"):
            client.add(first + many + last)
    assert client.count("?s <urn:size> ?o") == 0
    client.add(first + many + '<urn:a> <urn:size> "1" ; <urn:label> "uno"@es .')
    assert client.count("<urn:a> ?p ?o") == 3


def test_setting_an_edge_replaces_its_facets(local):
    for facets, expected in [("(a=1, b=2)", {"p|a": 1, "p|b": 2}), ("(b=3)", {"p|b": 3}), ("", {})]:
        local.set("<1> <p> <2> (old=true)", f"<1> <p> <2> {facets}", f'<1> <v> "x" {facets}')
        assert node(local, "p @facets { uid }") == {"p": [{"uid": "0x2", **expected}]}
        assert len(node(local, "v @facets")) == 1 + len(expected)


def test_deleting_a_node_takes_the_fields_of_its_types(dql):
    dql.alter("a: int .\nb: [uid] @reverse .\nc: int .\ntype T {\na\nb\n<~b>\n}")
    dql.set('<1> <dgraph.type> "T"', '<1> <a> "1"', "<1> <b> <2>", '<1> <c> "3"', "<2> <b> <1>")
    dql.delete("<1> * *", "<2> * *")
    assert node(dql, "dgraph.type a b { uid } c ~b { uid }") == {"c": 3, "~b": [{"uid": "0x2"}]}


def test_blank_nodes_keep_clear_of_chosen_uids(dql):
    first = int(dql.set('_:a <p> "x"')["a"], 16)
    chosen = [hex(first + step) for step in (1, 2, 4)]
    uids = dql.set(*(f"_:n{n} <q> <{uid}>" for n, uid in enumerate(chosen)))
    assert len({*uids.values(), *chosen, hex(first)}) == 7
    with pytest.raises(DqlError, match="IRI"):
        dql.set('<0xfffffffffffffff0> <p> "x"')


def test_variables_expand_in_the_order_of_the_mutations(local):
    local.set('<1> <n> "1"^^<xs:int>', '<2> <n> "2"', '<3> <tag> "x"')
    reply = local.mutate("""upsert {
      query {
        v as var(func: uid(1, 2, 3)) { n as n }
        none as var(func: has(missing))
        top() { most as max(val(n)) }
      }
      mutation { set { uid(v) <copy> val(n) . \n uid(v) <knows> uid(none) . } }
      mutation @if(eq(len(v), 3)) { set { uid(none) <copy> val(most) . } delete { <1> <copy> * . } }
      mutation @if(gt(len(none), 0)) { set { _:never <tag> "y" . } }
    }""")
    assert list(reply["uids"]) == ["uid(none)"]
    assert reply["queries"] == {"top": [{"max(val(n))": 2}]}
    knows = [{"copy": 2}]
    assert local.query("{ q(func: uid(1, 2, 3)) { copy knows { copy } } }")["q"] == [
        {"knows": knows},
        {"copy": 2, "knows": knows},
        {"knows": knows},
    ]


def test_a_unique_value_may_move_but_not_double(local):
    local.set('<1> <id> "7"', '<2> <id> "8"')
    local.alter("id: int @index(int) @unique .")
    for statements in (['<3> <id> "7"'], ['<3> <id> "9"', '<4> <id> "9"']):
        with pytest.raises(DqlError, match="could not insert duplicate value"):
            local.set(*statements)
    local.set('<1> <id> "8"', '<2> <id> "7"')
    local.mutate('{ delete { <1> <id> "8" . } set { <3> <id> "8" . } }')
    found = local.query("{ q(func: has(id)) { uid id } }")["q"]
    assert found == [{"uid": "0x2", "id": 7}, {"uid": "0x3", "id": 8}]


def test_a_value_of_an_earlier_type_can_be_deleted(local):
    local.alter("n: [string] .")
    local.set('<1> <n> "13"', '<1> <n> "14"')
    local.alter("n: [int] .")
    local.delete('<1> <n> "13"')
    assert node(local, "n") == {"n": [14]}


@pytest.mark.parametrize(
    ("before", "statements", "after"),
    [
        ("[string]", ['<1> <p> "a"'], "string"),
        ("string", ['<1> <p> "a"'], "uid"),
        ("[uid]", ["<1> <p> <2>"], "[int]"),
        ("string", ['<1> <p> "a"'], "password"),
        ("password", ['<1> <p> "secret"'], "string"),
        ("string", ['<1> <p> "a"', '<2> <p> "a"'], "string @index(exact) @unique"),
    ],
)
def test_a_schema_that_does_not_fit_the_data_is_refused(local, before, statements, after):
    local.alter(f"p: {before} .")
    local.set(*statements)
    with pytest.raises(DqlError, match="'p' cannot"):
        local.alter(f"other: int .\np: {after} .")
    assert types(local, "p", "other") == {"p": before}
    local.alter({"drop_op": "DATA"})
    local.alter(f"p: {after} .")


def test_drops_concern_only_the_default_graph(dql, client):
    client.update(f'INSERT DATA {{ GRAPH <{EX}g> {{ <{EX}s> <{PREDICATE}a> "kept" }} }}')
    dql.alter("a: int .\nb: int .\ntype T {\nb\n}")
    dql.set('<1> <a> "1"', '<1> <b> "2"')
    dql.alter({"drop_attr": "a"})
    assert (node(dql, "a b"), types(dql, "a", "b")) == ({"b": 2}, {"b": "int"})
    dql.alter({"drop_op": "TYPE", "drop_value": "T"})
    assert not dql.query("schema(type: T) {}").get("types")
    dql.alter({"drop_op": "DATA"})
    assert (node(dql, "b"), types(dql, "b")) == ({}, {"b": "int"})
    dql.alter({"drop_all": True})
    assert types(dql, "b", "dgraph.type") == {"dgraph.type": "[string]"}
    assert client.values("SELECT ?o { GRAPH ?g { ?s ?p ?o } }") == ["kept"]


def test_an_index_built_in_the_background_ends_up_complete(dql, client):
    dql.set(*(f'_:n{n} <text> "word{n % 10} filler"' for n in range(2000)))
    dql.alter("text: string @index(term) .", runInBackground="true")
    dql.set('_:late <text> "word3"')
    wait_until(lambda: "indexing" not in client.request("GET", "/health").json()[0], "the index")
    assert dql.query('{ q(func: anyofterms(text, "word3")) { count(uid) } }')["q"] == [
        {"count": 201}
    ]


def test_each_language_reads_what_the_other_wrote(dql, client):
    client.update(f"INSERT DATA {{ <{EX}ann> <{EX}tag> 1, 'x' }}")
    uid = dql.set('_:bob <name> "Bob"', f"_:bob <friend> <{EX}ann>", f'<{EX}ann> <{EX}tag> "y"')[
        "bob"
    ]
    [friend] = node(dql, f"friend {{ <{EX}tag> }}", uid)["friend"]
    assert sorted(map(str, friend[f"{EX}tag"])) == ["1", "x", "y"]
    pattern = f"?s <{PREDICATE}name> 'Bob'; <{PREDICATE}friend>/<{EX}tag> 'y'"
    assert client.values(f"SELECT ?s {{ {pattern} }}") == [NODE + uid]

    client.update(f"INSERT DATA {{ <{NODE}{uid}> <{PREDICATE}name> 'Rob'. <{EX}ann> <{EX}tag> 2 }}")
    assert node(dql, "name", uid) == {"name": "Rob"}
    assert client.count(f"?s <{EX}tag> ?o") == 4
    with pytest.raises(DqlError, match="has several"):
        dql.alter(f"<{EX}tag>: string .")


def test_sparql_never_sees_a_password(dql, client):
    dql.alter("secret: password .")
    dql.set('<1> <secret> "hunter22"', '<1> <name> "Ann"')
    assert node(dql, 'ok: checkpwd(secret, "hunter22")') == {"ok": True}
    client.update(f"INSERT {{ ?s <{EX}copy> ?o }} WHERE {{ ?s <{PREDICATE}secret> ?o }}")
    for pattern in ("?s ?p ?o", f"<{NODE}0x1> ?p ?o", f"?s !<{EX}none> ?o"):
        assert client.values(f"SELECT ?o {{ {pattern} }}") == ["Ann"]
    assert client.count(f"?s <{PREDICATE}secret>+ ?o") == 0
    assert client.request("GET", "/store").text.count("\n") == 1
    assert "$2" not in client.query(f"DESCRIBE <{NODE}0x1>", accept="text/turtle").text
    with pytest.raises(DqlError, match="password"):
        dql.set('<1> <name> "hunter22"^^<xs:password>')


def test_a_transaction_spans_requests(dql):
    first = dql.stage('<1> <p> "a"')
    assert dql.stage('<1> <q> "b"', transaction=first) == first
    second, third = dql.stage('<1> <p> "c"'), dql.stage('<1> <r> "d"')
    assert (node(dql, "p q", startTs=first), node(dql, "p q")) == ({"p": "a", "q": "b"}, {})
    assert dql.commit(first) == dql.commit(first)
    assert dql.commit(third, abort="true")["code"] == "Success"
    for ended in (second, third):
        with pytest.raises(DqlError, match=r"^Transaction has been aborted\. Please retry"):
            dql.commit(ended)
    assert node(dql, "p q r") == {"p": "a", "q": "b"}


@pytest.mark.parametrize(
    ("target", "media_type", "body", "cause"),
    [
        ("/query", "text/plain", "{}", "Content-Type"),
        ("/query", "application/dql", "{ q(func: ", "line 1"),
        ("/query", "application/json", '{"query": 1}', '"query"'),
        ("/query", "application/json", '{"query": "", "variables": {"$a": 1}}', "$a"),
        ("/query?startTs=x", "application/dql", "schema {}", "startTs"),
        ("/query?startTs=4503599627370495", "application/dql", "schema {}", ""),
        ("/query?timeout=soon", "application/dql", "schema {}", "timeout"),
        ("/mutate?commitNow=maybe", "application/rdf", "{ set {} }", "commitNow"),
        ("/mutate", "application/rdf", '{ set { _:a <dgraph.x> "1" . } }', "reserved"),
        ("/commit", "application/json", "", "startTs"),
        ("/alter", "text/plain", "", "neither"),
        ("/alter", "text/plain", '{"drop_everything": true}', "drop_everything"),
        ("/alter", "text/plain", '{"drop_attr": "dgraph.type"}', "reserved"),
        ("/alter", "text/plain", "type T {\nunknown\n}", "'unknown'"),
    ],
)
def test_an_error_has_dgraphs_form(server, target, media_type, body, cause):
    reply = server.client.request("POST", target, body, {"Content-Type": media_type})
    assert (reply.status, reply.headers["Content-Type"]) == (200, "application/json")
    [error] = reply.json()["errors"]
    assert cause in error["message"]
    assert error["extensions"]["code"].startswith("Error")


def test_requests_follow_the_rules_of_the_other_endpoints(local, server):
    request = server.client.request
    mutation = gzip.compress(json.dumps({"set": {"uid": "0x1", "p": "é" * 2000}}).encode())
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    assert request("POST", "/mutate?commitNow=true&timeout=10s", mutation, headers).calls
    query = {"query": "query q($u: string) { q(func: uid($u)) { p } }", "variables": {"$u": "0x1"}}
    headers = {"Content-Type": "application/json", "Accept-Encoding": "gzip"}
    reply = json.loads(gzip.decompress(request("POST", "/query", json.dumps(query), headers).body))
    assert reply["data"] == {"q": [{"p": "é" * 2000}]}
    assert request("GET", "/query").status == 405
    foreign = {"Origin": "http://example.org"}
    assert request("POST", "/alter", '{"drop_all": true}', foreign).status == 403


def test_explaining_shows_the_plans_and_only_a_profile_writes(local, server):
    local.set('<1> <p> "x"')
    upsert = 'upsert { query { v as var(func: has(p)) } mutation { set { uid(v) <q> "y" . } } }'
    for explain, written in [("plan", {}), ("profile", {"q": "y"})]:
        target = f"/mutate?commitNow=true&explain={explain}"
        reply = server.client.request("POST", target, upsert, {"Content-Type": "application/rdf"})
        assert reply.headers["Content-Type"].startswith("text/plain")
        assert f"{PREDICATE}p" in reply.text
        assert node(local, "q") == written


def test_health_and_state_describe_the_servers(dql, client):
    dql.set('<1> <p> "x"')
    [coordinator] = client.request("GET", "/health").json()
    assert (coordinator["instance"], coordinator["status"]) == ("alpha", "healthy")
    groups = client.request("GET", "/state").json()["groups"]
    assert sum("0-p" in group["tablets"] for group in groups.values()) == 1
    assert len(client.request("GET", "/health?all").json()) == 1 + len(groups)
