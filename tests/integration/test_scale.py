"""Unusually many predicates, graphs and patterns."""

MANY = 100_000


def test_many_predicates(launch, kind):
    client = launch(kind).client
    client.add("".join(f"<urn:s{n % 1000}> <urn:p{n}> <urn:o{n}> .\n" for n in range(MANY)))

    assert client.values("SELECT ?o { ?s <urn:p54321> ?o }") == ["urn:o54321"]
    assert client.values("SELECT ?p { ?s ?p <urn:o777> }") == ["urn:p777"]
    assert set(client.values("SELECT ?p { <urn:s7> ?p ?o }")) == {
        f"urn:p{n}" for n in range(7, MANY, 1000)
    }
    assert client.values("SELECT (COUNT(DISTINCT ?p) AS ?n) { ?s ?p ?o }") == [str(MANY)]
    client.update("DELETE WHERE { <urn:s7> ?p ?o }")
    assert client.count("?s ?p ?o") == MANY - 100


def test_many_named_graphs(launch, kind):
    client = launch(kind).client
    quads = (f"<urn:s{n % 1000}> <urn:p{n % 3}> <urn:o{n}> <urn:g{n}> .\n" for n in range(MANY))
    client.add("".join(quads), "application/n-quads")

    assert client.values("SELECT ?o { GRAPH <urn:g54321> { ?s ?p ?o } }") == ["urn:o54321"]
    assert client.values("SELECT ?o FROM <urn:g9> { ?s ?p ?o }") == ["urn:o9"]
    assert client.values("SELECT ?g { GRAPH ?g { ?s ?p <urn:o777> } }") == ["urn:g777"]
    assert client.count("GRAPH ?g { <urn:s7> ?p ?o }") == 100
    assert client.count("?s ?p ?o") == 0
    client.update("DROP GRAPH <urn:g5>")
    assert client.count("GRAPH ?g {}") == MANY - 1


def test_sixty_patterns(client):
    """A chain of 30 links with a label on each. Of 50 chains, the odd ones lack a label."""
    client.add(
        "".join(
            f"<urn:n{chain}-{step}> <urn:link{step % 7}> <urn:n{chain}-{step + 1}> .\n"
            + f"<urn:n{chain}-{step}> <urn:label> {step} .\n"
            * (chain % 2 == 0 or step != chain % 30)
            for chain in range(50)
            for step in range(30)
        )
    )
    patterns = " ".join(
        f"?n{step} <urn:link{step % 7}> ?n{step + 1} ; <urn:label> ?label{step} ."
        for step in range(30)
    )
    assert sorted(client.rows(f"SELECT ?n0 ?n30 {{ {patterns} }}")) == sorted(
        (f"<urn:n{chain}-0>", f"<urn:n{chain}-30>") for chain in range(0, 50, 2)
    )
