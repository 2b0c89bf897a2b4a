"""The shell with piped input, and the failover that it shares with the C++ library."""

import json

import pytest

from tests.integration.harness import Cluster, free_address, run_hopgraph
from tests.integration.harness.dropping_proxy import dropping_proxy

INSERT = "INSERT DATA { <urn:s> <urn:p> [] };"  # Each run of it adds a statement.


@pytest.fixture
def server(server):
    """Without the schema that other tests have left."""
    printed(server, 'ALTER {"drop_all": true}')
    return server


def script(address, text, *options):
    return run_hopgraph("shell", "--server", address, *options, stdin=text, check=False, timeout=60)


def printed(deployment, text, *options):
    result = script(deployment.grpc, text, *options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()


TRICKY = r'''
# It's a comment; with a { too.
PREFIX x: <urn:x;#'>;
INSERT DATA { x:s x:p "a;\"}#", 'b;"' ; x:q """c;

\tquit
""" } ; ASK { x:s x:q ?o FILTER(STRLEN(?o) = 10) };;
SELECT (GROUP_CONCAT(STRLEN(?o); SEPARATOR = ";") AS ?all)
  { x:s x:p ?o FILTER(1<2) FILTER(?o>"b") };
ALTER word: string @index(trigram) .;
{ set { _:a <word> "it's {#" . } };
{ q(func: regexp(word, /it's \{#|;"/)) { word } }
'''


@pytest.mark.parametrize(
    "saved", [TRICKY, "\ufeff" + TRICKY.replace("\n", "\r\n")], ids=["", "CRLF"]
)
def test_statements_end_where_their_language_says(server, saved):
    lines = printed(server, saved, "--format", "tsv")
    assert [line for line in lines if line in ("true", '"3"')] == ["true", '"3"']
    assert json.loads(lines[-1]) == {"q": [{"word": "it's {#"}]}


def test_it_stops_at_the_first_error_and_names_the_place(server):
    result = script(server.grpc, f"{INSERT}\n\nASK {{}}; EXPLAIN ASK {{ ?s ?p }};\n{INSERT}")
    assert (result.returncode, result.stdout) == (1, "true\n")
    message, text, caret = result.stderr.splitlines()
    assert message.startswith("hopgraph: line 3, column 29: expected")
    assert text[caret.index("^")] == "}"
    assert server.client.count("?s ?p ?o") == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\\nope", "line 1: \\nope is not a command"),
        ("\n\\timing maybe", "line 2: expected on or off"),
        ("\\format yaml", "'yaml' is not a format"),
        ("\\load absent.ttl", "absent.ttl"),
        ("\\set who Ann", "the value of $who: expected an IRI, a number or text in quotes"),
        (
            "\\set who 1\nINSERT { <urn:s> <urn:p> 1 } WHERE { $how ?p ?o }",
            "no value is set for $how",
        ),
        ("\\set who 1\n\\unset who\nASK { $who ?p ?o }", "no value is set for $who"),
        (f"{INSERT[:-1]}\n\\timing", "line 2: the statement before \\timing has not ended"),
        ("EXPLAIN;", "line 1, column 8: expected a request"),
        ("ALTER # nothing\n;", "expected a schema"),
        ("COMMIT;", "no transaction is open"),
        ("BEGIN WORK;", "line 1, column 7: expected ';'"),
        ("BEGIN; ALTER name: string .;", "ALTER cannot be part of a transaction"),
        (f"BEGIN READ ONLY; {INSERT}", "read-only"),
        (f"BEGIN; {INSERT}", "the input ends before COMMIT"),
        (f"BEGIN; {INSERT} SELEC; COMMIT;", "or an update such as INSERT"),
        ("INSERT DATA { <urn:s> <urn:p> 1 ;", "found the end of the request"),
        ("\n{ q(func: uid(1)) {\n  name ) } };", "line 3, column 8"),
    ],
)
def test_a_failure_exits_with_1_and_changes_nothing(server, text, message):
    result = script(server.grpc, text)
    assert result.returncode == 1
    assert message in result.stderr
    assert server.client.count("?s ?p ?o") == 0


def test_parameters_plans_and_views(server):
    text = r"""ALTER nick: [string] @index(exact, term) @upsert . type Pal { nick };
        \set who "Ann \" }"
        \set ids uid:0x1 uid:0x2
        INSERT DATA { uid:0x1 dql:nick $who GRAPH <urn:g> { uid:0x1 a "2000-01-31"^^xsd:date } };
        SELECT ?s ?o { VALUES ?s { $ids } GRAPH ?g { ?s a ?o } };
        query q($who: string) { q(func: eq(nick, $who)) { uid } };
        \schema nick
        \d Pal
        \graphs
        \x
        \set
        PROFILE ASK { ?s dql:nick $who };
        EXPLAIN DELETE WHERE { ?s ?p ?o };
        """
    lines = [" ".join(line.split()) for line in printed(server, text)]
    for line in (
        'uid:0x1 "2000-01-31"^^xsd:date',
        '{"uid": "0x1"}',
        "nick [string] @index(exact, term) @upsert",
        "Pal nick",
        "<urn:g>",
        "parameter $who",
        "estimated rows ms step",
        "estimated step",
    ):
        assert line in lines
    assert server.client.count("?s ?p ?o") == 1


def test_query_binds_strings_and_terms(server):
    text = "SELECT ?x { VALUES ?x { $a $b } } ORDER BY ?x"
    options = ["--param", "a=<urn:text>", "--term", "b=<urn:iri> 7", "--format", "tsv"]
    result = run_hopgraph("query", "--server", server.grpc, *options, text)
    assert sorted(result.stdout.split()[1:]) == ['"<urn:text>"', "7", "<urn:iri>"]


@pytest.mark.parametrize(
    ("lost", "text", "status", "added"),
    [
        ("Sparql", "ASK {};", 0, 0),
        ("Dql", "schema {};", 0, 0),
        ("Sparql", INSERT, 3, 1),
        ("Begin", f"BEGIN; {INSERT} COMMIT;", 0, 1),
        ("Sparql", f"BEGIN; {INSERT} COMMIT;", 1, 0),
        ("Commit", f"BEGIN; {INSERT} COMMIT;", 0, 1),
    ],
)
def test_only_what_is_safe_goes_to_the_next_server(server, lost, text, status, added):
    with dropping_proxy(server.grpc, lost) as proxy:
        result = script(f"{free_address()},{proxy},{server.grpc}", text)
    assert (result.returncode, server.client.count("?s ?p ?o")) == (status, added), result.stderr


def test_a_commit_that_nobody_confirms_is_unknown(server):
    with dropping_proxy(server.grpc, "Commit") as proxy:
        assert script(proxy, f"BEGIN; {INSERT} COMMIT;").returncode == 3
    assert server.client.count("?s ?p ?o") == 1


def test_another_coordinator_goes_on_with_a_transaction(launch):
    cluster = launch(Cluster)
    other = cluster.add_coordinator()
    text = r"""BEGIN;
        { set { <urn:new> <urn:name> "first" . } };
        ASK {}; # Its answer is lost, so the rest goes to the other coordinator.
        INSERT { ?s <urn:copy> ?o GRAPH <urn:g> { ?s <urn:copy> ?o } } WHERE { ?s <urn:name> ?o };
        ASK { <urn:new> <urn:copy> "first" GRAPH ?g { ?s ?p "first" } };
        COMMIT;
        \cluster
        """
    with dropping_proxy(other, "Sparql") as proxy:
        result = script(f"{proxy},{cluster.grpc}", text)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines().count("true") == 2
    assert all(address in result.stdout for address in cluster.storage_addresses)
    assert cluster.client.count("?s ?p 'first'") == 2
