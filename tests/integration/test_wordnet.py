"""Real data gives the same answers as on Oxigraph."""

from collections import Counter
from functools import cache

import pyoxigraph
import pytest

from bench.workload import Dataset
from tests.integration.harness.oracle import Oracle

WORDNET = Dataset("wordnet")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return WORDNET.file(tmp_path_factory.mktemp("wordnet"))


@pytest.fixture(scope="module")
def expected(file):
    oracle = Oracle()
    oracle.store.bulk_load(path=file, format=pyoxigraph.RdfFormat.N_TRIPLES)
    pools = cache(lambda select: sorted(row[0] for row in oracle.rows(select)))
    queries = {text for query in WORDNET.queries("sparql") for text in query.instances(3, 1, pools)}
    queries.add("SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p")
    return {text: Counter(oracle.rows(text)) for text in sorted(queries)}


def test_answers_equal_oxigraphs(launch, kind, file, expected):
    deployment = launch(kind)
    deployment.load(file)
    for text, rows in expected.items():
        assert Counter(deployment.client.rows(text)) == rows, text
