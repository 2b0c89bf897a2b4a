"""Text, geo and vector search from both languages, and the building of their indexes."""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random
from threading import Event

import pytest

from tests.integration.harness import Client, DqlClient, wait_until

NODE = "urn:hopgraph:node:"
PREFIXES = "PREFIX hg: <urn:hopgraph:fn:> PREFIX : <urn:hopgraph:predicate:> "
SQUARE = "[[[2, 48], [3, 48], [3, 49], [2, 49], [2, 48]]]"


@pytest.fixture
def dql(client):
    dql = DqlClient(client)
    dql.alter({"drop_all": True})
    return dql


def by_dql(dql, function, **parameters):
    found = dql.query(f"{{ q(func: {function}) {{ uid }} }}", **parameters)["q"]
    return {int(node["uid"], 16) for node in found}


def by_sparql(client, query):
    return {int(iri.removeprefix(NODE), 16) for iri in client.values(PREFIXES + query)}


def test_both_languages_find_what_either_wrote(dql, client):
    dql.alter("text: string @index(term, fulltext, trigram, ngram) .\nplace: geo @index(geo) .")
    paris = {"type": "Point", "coordinates": [2.35, 48.86]}
    dql.mutate({"set": {"uid": "0x1", "text": "The dogs are barking", "place": paris}})
    client.update(f"""{PREFIXES} INSERT DATA {{
        <{NODE}0x2> :text "a barking fox" ; :place '{{"type": "Polygon", "coordinates": {SQUARE}}}'.
        <{NODE}0x3> :text "dog" ; :place '{{"type": "Point", "coordinates": [13.4, 52.5]}}' }}""")
    for function, predicate, test, expected in [
        ('anyofterms(text, "dog fox")', "text", 'anyOfTerms(?v, "dog fox")', {2, 3}),
        ('allofterms(text, "FOX barking")', "text", 'allOfTerms(?v, "FOX barking")', {2}),
        ('anyoftext(text, "dog")', "text", 'anyOfText(?v, "dog")', {1, 3}),
        ('alloftext(text, "dog barks")', "text", 'allOfText(?v, "dog barks")', {1}),
        ('ngram(text, "bark foxes")', "text", 'ngram(?v, "bark foxes")', {2}),
        ('match(text, "dig", 1)', "text", 'fuzzyMatch(?v, "dig", 1)', {3}),
        ("regexp(text, /king$/)", "text", 'regexp(?v, "king$")', {1}),
        ("near(place, [13.4, 52.51], 2000)", "place", 'near(?v, "[13.4, 52.51]", 2000)', {3}),
        (f"within(place, {SQUARE})", "place", f'within(?v, "{SQUARE}")', {1, 2}),
        (f"intersects(place, {SQUARE})", "place", f'intersects(?v, "{SQUARE}")', {1, 2}),
        ("contains(place, [2.5, 48.5])", "place", 'contains(?v, "[2.5, 48.5]")', {2}),
    ]:
        assert by_dql(dql, function) == expected, function
        query = f"SELECT ?s {{ ?s :{predicate} ?v FILTER hg:{test} }}"
        assert by_sparql(client, query) == expected, test


def test_an_index_built_under_writes_misses_none_of_them(dql, deployment):
    size, writers = 30_000, 3
    words = {uid: f"word{uid % 5}" for uid in range(1, size + 1)}
    dql.set(*(f'<{uid}> <text> "{word} filler"' for uid, word in words.items()))
    built = Event()

    def is_complete():
        return "indexing" not in deployment.client.request("GET", "/health").json()[0]

    def write(first):
        random = Random(first)
        with closing(Client(deployment.http)) as client:
            while not built.is_set():
                uid = random.randrange(first, size + 1000, writers)
                if random.random() < 0.3:
                    DqlClient(client).delete(f"<{uid}> <text> *")
                    words.pop(uid, None)
                else:
                    words[uid] = f"word{random.randrange(5)}"
                    DqlClient(client).set(f'<{uid}> <text> "{words[uid]} filler"')

    with ThreadPoolExecutor(writers) as pool:
        writing = [pool.submit(write, first) for first in range(1, writers + 1)]
        try:
            dql.alter("text: string @index(term, trigram) .", runInBackground="true")
            wait_until(is_complete, "the indexes")
        finally:
            built.set()
        for writer in writing:
            writer.result()
    for word in set(words.values()):
        expected = {uid for uid in words if words[uid] == word}
        assert by_dql(dql, f'anyofterms(text, "{word}")') == expected
        assert by_dql(dql, f"regexp(text, /{word}/)") == expected


def test_vector_search_follows_commits_and_snapshots(dql, client):
    schema = 'vector: float32vector @index(hnsw(metric: "euclidean")) .'
    dql.alter(schema)
    random = Random(1)
    vectors = {uid: [random.random() for _ in range(4)] for uid in range(1, 2001)}
    dql.set(*(f'<{uid}> <vector> "{vector}"' for uid, vector in vectors.items()))
    target = [0.5] * 4
    first, second, third, fourth = sorted(vectors, key=lambda u: math.dist(vectors[u], target))[:4]
    function = f'similar_to(vector, 3, "{target}")'
    query = f"""SELECT ?s {{ ?s :vector ?v BIND(hg:euclideanDistance(?v, "{target}") AS ?d) }}
        ORDER BY ?d LIMIT 3"""

    def uses_the_graph():
        profile = client.query(PREFIXES + query, "*/*", explain="profile").text
        return "hnsw index" in profile and "scanned" not in profile

    wait_until(uses_the_graph, "the graph")
    assert by_dql(dql, function) == by_sparql(client, query) == {first, second, third}
    transaction = dql.stage(f'<5000> <vector> "{target}"')
    dql.delete(f"<{first}> <vector> *")
    assert by_dql(dql, function) == by_sparql(client, query) == {second, third, fourth}
    assert by_dql(dql, function, startTs=transaction) == {5000, first, second}
    dql.commit(transaction)
    assert by_dql(dql, function) == by_sparql(client, query) == {5000, second, third}

    # Removing the index frees its graph, so a new one must be built.
    dql.alter("vector: float32vector .")
    dql.alter(schema)
    assert not uses_the_graph()
