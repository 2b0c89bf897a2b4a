"""Updates that race behave as if they ran one at a time."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest

from tests.integration.harness import Client

CLIENTS = 16
ROUNDS = 10


def race(deployment, update):
    """In each round, all clients send update(client, round) at once."""
    barrier = Barrier(CLIENTS, timeout=60)

    def run(number):
        with closing(Client(deployment.http)) as client:
            for turn in range(ROUNDS):
                barrier.wait()
                client.update("PREFIX : <urn:> " + update(number, turn))

    with ThreadPoolExecutor(CLIENTS) as pool:
        futures = [pool.submit(run, number) for number in range(CLIENTS)]
    assert [future.exception() for future in futures if future.exception()] == []


@pytest.mark.parametrize(
    ("claim", "any_claim"),
    [
        (":seat{turn} :holder :client{number}", ":seat{turn} :holder ?anyone"),
        (":client{number} :holds :seat{turn}", "?anyone :holds :seat{turn}"),
        (':client{number} :email "{turn}@example.org"', '?anyone :email "{turn}@example.org"'),
        (":client{number} :won{turn} true", "?anyone :won{turn} ?anything"),
        (":seat{turn} :way{number} true", ":seat{turn} ?anyhow ?anything"),
    ],
    ids=["by subject", "by object", "by value", "by predicate", "variable predicate"],
)
def test_insert_if_absent_leaves_one_row(deployment, claim, any_claim):
    def update(number, turn):
        own, other = (text.format(number=number, turn=turn) for text in (claim, any_claim))
        return f"INSERT {{ {own} }} WHERE {{ FILTER NOT EXISTS {{ {other} }} }}"

    race(deployment, update)
    for turn in range(ROUNDS):
        claims = f"PREFIX : <urn:> SELECT * {{ {any_claim.format(turn=turn)} }}"
        assert len(deployment.client.rows(claims)) == 1


def test_increments_are_all_counted(deployment):
    deployment.client.update("INSERT DATA { <urn:counter> <urn:value> 0 }")
    increment = """DELETE { :counter :value ?old } INSERT { :counter :value ?new }
                   WHERE { :counter :value ?old BIND (?old + 1 AS ?new) }"""
    race(deployment, lambda number, turn: increment)
    assert deployment.client.values("SELECT ?value { ?s ?p ?value }") == [str(CLIENTS * ROUNDS)]
