"""Other people's clients, with nothing set but the address."""

import json
import subprocess

import pytest
import SPARQLWrapper
from rdflib import Dataset, Graph, Literal, URIRef
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.plugins.stores.sparqlstore import SPARQLUpdateStore

ANN, NAME = URIRef("http://example.org/ann"), URIRef("http://example.org/name")
TRIPLE = (ANN, NAME, Literal('Ann "é"\n', lang="en"))


@pytest.mark.parametrize("method", ["GET", "POST", "POST_FORM"])
@pytest.mark.parametrize("name", [DATASET_DEFAULT_GRAPH_ID, URIRef("http://example.org/g")])
def test_rdflib(server, method, name):
    endpoint = f"{server.url}/sparql"
    graph = Graph(SPARQLUpdateStore(endpoint, endpoint, method=method), identifier=name)
    graph.add(TRIPLE)
    graph.add((ANN, NAME, Literal(7)))
    assert len(graph) == 2
    graph.remove((None, None, Literal(7)))
    assert list(graph) == [TRIPLE]
    # Graph.query would send rdflib's private name for the default graph as default-graph-uri.
    source = graph.store if name == DATASET_DEFAULT_GRAPH_ID else graph
    assert source.query("ASK { ?s ?p ?o }").askAnswer
    assert list(source.query("CONSTRUCT WHERE { ?s ?p ?o }")) == [TRIPLE]


def test_rdflib_lists_and_removes_graphs(server):
    endpoint = f"{server.url}/sparql"
    store = SPARQLUpdateStore(endpoint, endpoint)
    graph = Dataset(store).graph(URIRef("urn:g"))
    graph.add(TRIPLE)
    assert list(store.contexts()) == [URIRef("urn:g")]
    store.remove_graph(graph)
    assert list(store.contexts()) == []


@pytest.mark.filterwarnings("ignore:ConjunctiveGraph is deprecated")
@pytest.mark.parametrize("encoding", [SPARQLWrapper.URLENCODED, SPARQLWrapper.POSTDIRECTLY])
def test_sparqlwrapper(server, encoding):
    def run(text, result_format=SPARQLWrapper.XML, method=SPARQLWrapper.GET):
        wrapper = SPARQLWrapper.SPARQLWrapper(f"{server.url}/sparql", returnFormat=result_format)
        wrapper.setMethod(method)
        wrapper.setRequestMethod(encoding)
        wrapper.setQuery(text)
        return wrapper.query()

    run(f'INSERT DATA {{ <{ANN}> <{NAME}> "Ann" }}', method=SPARQLWrapper.POST)
    select = "SELECT ?o { ?s ?p ?o }"
    results = run(select, SPARQLWrapper.JSON, SPARQLWrapper.POST).convert()
    assert results["results"]["bindings"] == [{"o": {"type": "literal", "value": "Ann"}}]
    assert run(select).convert().getElementsByTagName("literal")[0].firstChild.data == "Ann"
    assert run(select, SPARQLWrapper.CSV).convert() == b"o\r\nAnn\r\n"
    assert list(run(f"DESCRIBE <{ANN}>").convert()) == [(ANN, NAME, Literal("Ann"))]
    with pytest.raises(SPARQLWrapper.SPARQLExceptions.QueryBadFormed):
        run("SELECT {")


def test_curl(server, tmp_path):
    def curl(path, *arguments):
        command = ["curl", "-sS", "--fail", "--noproxy", "*", *arguments, server.url + path]
        return subprocess.run(command, capture_output=True, check=True, text=True).stdout

    data = tmp_path / "data.ttl"
    data.write_text("".join(f"<urn:s{n}> <urn:p> {n} .\n" for n in range(60_000)))
    curl("/store?default", "-T", data, "-H", "Content-Type: text/turtle")
    curl("/sparql", "--data-urlencode", "update=DELETE DATA { <urn:s0> <urn:p> 0 }")
    assert not json.loads(curl("/sparql", "-G", "--data-urlencode", "query=ASK { ?s ?p 0 }"))[
        "boolean"
    ]
    rows = curl(
        "/sparql", "--compressed", "-H", "Accept: text/csv", "-d", "query=SELECT * {?s ?p ?o}"
    )
    assert len(rows.splitlines()) == 60_000
