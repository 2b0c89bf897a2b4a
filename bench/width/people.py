"""A graph that both languages can name: people with a name, an age, a text and seven friends."""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random

from bench.width.trial import Trial
from tests.integration.harness import Deployment

PREFIXES = (
    "PREFIX : <urn:hopgraph:predicate:> PREFIX node: <urn:hopgraph:node:> "
    "PREFIX fn: <urn:hopgraph:fn:> "
)
FRIENDS = 7
_STATEMENTS_EACH = FRIENDS + 3
_SCHEMA = ["name: string .", "age: int .", "bio: string .", "knows: [uid] ."]


def population(trial: Trial) -> int:
    """Their uids count from 1."""
    return trial.size // _STATEMENTS_EACH


def _statements(count: int) -> Iterator[str]:
    draw = Random(count)
    words = ["".join(draw.choices("abcdefghijklmnop", k=7)) for _ in range(20_000)]
    for uid in range(1, count + 1):
        yield f'<{uid:#x}> <name> "Person {uid}" .'
        yield f'<{uid:#x}> <age> "{draw.randrange(100)}" .'
        yield f'<{uid:#x}> <bio> "likes {" ".join(draw.choices(words, k=5))}" .'
        # Near ones make triangles and communities, and far ones short paths.
        for distance in draw.sample(range(1, 30), FRIENDS - 1) + [draw.randrange(30, count)]:
            yield f"<{uid:#x}> <knows> <{(uid + distance - 1) % count + 1:#x}> ."


def load_people(trial: Trial, deployment: Deployment) -> None:
    statements = trial.write("people.rdf", _statements(population(trial)))
    deployment.load("--schema", trial.write("people.schema", _SCHEMA), statements)
    statements.unlink()
    trial.settle()


@contextmanager
def people(trial: Trial) -> Iterator[Deployment]:
    with trial.deployment() as deployment:
        load_people(trial, deployment)
        yield deployment
