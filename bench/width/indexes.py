"""Building each index over data that is there, and searching it."""

from random import Random

from bench.width.people import people, population
from bench.width.trial import Trial
from tests.integration.harness import DqlClient

_DIMENSIONS = 16
_ORIGIN = str([0.0] * _DIMENSIONS)
# The schema that builds it, and a root function that uses it.
_INDEXES = {
    "exact": ("name: string @index(exact) .", 'ge(name, "Person 5")'),
    "unique": ("name: string @index(exact) @unique .", 'eq(name, "Person 5")'),
    "term": ("bio: string @index(term) .", 'allofterms(bio, "likes")'),
    "fulltext": ("bio: string @index(fulltext) .", 'alloftext(bio, "liking")'),
    "ngram": ("bio: string @index(ngram) .", 'ngram(bio, "liking")'),
    "trigram": ("bio: string @index(trigram) .", "regexp(bio, /abc.*def/)"),
    "count and reverse": ("knows: [uid] @count @reverse .", "ge(count(~knows), 10)"),
    "geo": ("place: geo @index(geo) .", "near(place, [0, 0], 2000000)"),
    "hnsw": ("taste: float32vector @index(hnsw) .", f'similar_to(taste, 10, "{_ORIGIN}")'),
}


def indexes(trial: Trial) -> None:
    draw, count = Random(1), population(trial)
    statements = [
        f"<{uid:#x}> <place> \"{{'type':'Point','coordinates':"
        f'[{draw.uniform(-90, 90):.4f},{draw.uniform(-60, 60):.4f}]}}" .'
        for uid in range(1, count + 1)
    ] + [
        f'<{uid:#x}> <taste> "{[round(draw.random(), 3) for _ in range(_DIMENSIONS)]}" .'
        for uid in range(1, count // 10 + 1)
    ]
    with people(trial) as deployment:
        schema = trial.write("more.schema", ["place: geo .", "taste: float32vector ."])
        deployment.load("--schema", schema, trial.write("more.rdf", statements))
        dql = DqlClient(deployment.client)
        for name, (declaration, function) in _INDEXES.items():
            with trial.step(f"build {name}"):
                dql.alter(declaration)
            with trial.step(f"search {name}"):
                dql.query(f"{{ q(func: {function}) {{ count(uid) }} }}")
