"""Requests at the stated limits run, and those past them are refused, both quickly."""

import pytest

from tests.integration.harness import RequestError, SingleProcess

STEPS = 1900  # Just under the limit on steps in a row.
CLAUSES = 4090
DEPTH = 250
LIST = 100_000
# Far above what any of these needs, and far below what quadratic work on LIST would.
SECONDS = "30"


def repeat(template, count, separator=" "):
    return separator.join(
        template.replace("@+", str(n + 1)).replace("@", str(n)) for n in range(count)
    )


def nest(opening, closing="}", depth=DEPTH, inside=""):
    return repeat(opening, depth) + inside + closing * depth


# Patterns, and their number of solutions where the only statement is :a :p :a.
WITHIN = {
    "chain": (repeat("?v@ :p ?v@+ .", STEPS), 1),
    "star": (repeat("?s :p ?v@ .", STEPS), 1),
    "cycle": (repeat("?v@ :p ?v@+ .", STEPS) + f"?v{STEPS} :p ?v0", 1),
    "optionals": ("?s :p ?o " + repeat("OPTIONAL { ?s :p ?v@ }", STEPS // 2), 1),
    "binds": ("BIND(1 AS ?v0) " + repeat("BIND(?v@ + 1 AS ?v@+)", STEPS), 1),
    "branches": (repeat("{ ?s :p ?v@ }", CLAUSES // 2, " UNION "), CLAUSES // 2),
    "sequence": (f":a {repeat(':p', STEPS, '/')} ?o", 1),
    "alternatives": (f":a :p|{repeat(':x@', CLAUSES, '|')} ?o", 1),
    "in": (f"?s :p ?o FILTER(?o IN ({repeat(':x@', LIST, ',')}, :a))", 1),
    "or": (f"?s :p ?o FILTER({repeat('?o = :x@', LIST, '||')} || ?o = :a)", 1),
    "and": (f"?s :p ?o FILTER({repeat('?o != :x@', LIST, '&&')})", 1),
    "and, false at its end": (f"?s :p ?o FILTER({repeat('?o != :x@', 999, '&&')} && ?o != :a)", 0),
    "values": (f"VALUES ?s {{ {repeat(':x@', LIST)} :a }} ?s :p ?o", 1),
    "nested optionals": (nest("?v@ :p ?v@+ OPTIONAL {"), 1),
    "nested exists": (nest("?v@ :p ?v@+ FILTER EXISTS {"), 1),
    "nested unions": (nest("?s :p ?v@ { ?s :q ?z } UNION {"), 1),
    "nested subqueries": (nest("?s :p ?v@ { SELECT DISTINCT ?s {", "} LIMIT 5 }", DEPTH // 3), 1),
    "nested paths": (":a " + nest("(", "/:p)?", inside=":p") + " ?o", 1),
    "nested calls": (f"FILTER({nest('ABS(', ')', inside='1')})", 1),
}

BEYOND = {
    "clauses": (repeat("?v@ :p ?v@+ .", 5000), "more than 4096 patterns"),
    "joins": (repeat("?v@ :p ?w@ .", CLAUSES), "2000 steps in a row"),
    "filters": ("?s :p ?o " + repeat("FILTER(?o != @)", CLAUSES), "2000 steps in a row"),
    "braces": (nest("{", depth=LIST), "256 levels"),
    "sums": (f"FILTER({repeat('1', LIST, ' + ')})", "256 levels"),
    "variables": (f"VALUES ({repeat('?v@', LIST)}) {{}}", "16384 variables"),
    "nested paths": ("?s " + nest("(", "|^:p)+", inside=":p") + " ?o", "50000 steps in all"),
}


def count(client, pattern, timeout=SECONDS):
    query = f"PREFIX : <urn:> SELECT (COUNT(*) AS ?n) {{ {pattern} }}"
    return int(client.values(query, timeout=timeout)[0])


@pytest.mark.parametrize("name", WITHIN)
def test_a_query_at_a_limit_runs(client, name):
    pattern, solutions = WITHIN[name]
    client.add("<urn:a> <urn:p> <urn:a> .")
    assert count(client, pattern) == solutions


@pytest.mark.parametrize("name", BEYOND)
def test_a_query_past_a_limit_is_refused(server, name):
    pattern, cause = BEYOND[name]
    server.client.add("<urn:a> <urn:p> <urn:a> .")
    with pytest.raises(RequestError, match=f"HTTP 400: .*{cause}"):
        count(server.client, pattern)


def test_planning_obeys_the_deadline_and_the_budget(server, launch):
    query = f"PREFIX : <urn:> ASK {{ {WITHIN['chain'][0]} }}"
    with pytest.raises(RequestError, match="HTTP 504"):
        server.client.query(query, explain="plan", timeout="0.01")
    with pytest.raises(RequestError, match="HTTP 507"):
        launch(SingleProcess, ["--memory", "16M"]).client.query(query, explain="plan")


def test_the_text_of_binds_counts_against_the_budget(launch):
    client = launch(SingleProcess, ["--memory", "16M"]).client
    client.add(f"<urn:a> <urn:p> '{'x' * 500_000}' . <urn:b> <urn:p> 'y' .")
    binds = repeat("BIND(CONCAT(?v@, 'x') AS ?v@+)", 100)
    with pytest.raises(RequestError, match="HTTP 507"):
        count(client, f"?s :p ?v0 {binds} FILTER(STRLEN(?v100) > 0)")


def test_a_graph_beyond_the_budget_loads_stays_whole_and_is_emptied_in_parts(launch):
    client = launch(SingleProcess, ["--memory", "48M"]).client
    client.add("<urn:g> {" + repeat(f"<urn:s@> <urn:p> '@{'x' * 400}' .", LIST) + "}")
    for update in [
        "CLEAR GRAPH :g",
        "DROP SILENT GRAPH :g",
        "COPY :g TO :h",
        "MOVE :g TO DEFAULT",
        "ADD :g TO :h",
    ]:
        with pytest.raises(RequestError, match="HTTP 507: .*--memory"):
            client.update(f"PREFIX : <urn:> INSERT DATA {{ :a :p :a }}; {update}")
    assert client.values("SELECT ?g { GRAPH ?g {} }") == ["urn:g"]
    assert client.count("?s ?p ?o") == 0
    statements = "GRAPH <urn:g> { ?s ?p ?o }"
    for left in range(LIST, 0, -5000):
        assert client.count(statements) == left
        client.update(
            f"DELETE {{ {statements} }} WHERE {{ SELECT * {{ {statements} }} LIMIT 5000 }}"
        )
    assert client.count(statements) == 0
