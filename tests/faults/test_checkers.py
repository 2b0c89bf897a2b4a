"""Each checker passes a sound server, and catches a fault planted between it and the clients."""

import http.client
import json
import re
from math import inf
from random import Random

import pytest

from tests.faults.history import now
from tests.faults.replicas import check_copies
from tests.faults.traffic import Traffic, check_progress, check_undisturbed
from tests.faults.workloads import WORKLOADS
from tests.faults.workloads.linearizability import Step, is_linearizable
from tests.integration.harness import Client, Reply, SingleProcess, wait_until
from tests.integration.harness.objects import ObjectsClient

OPERATIONS, WRITES = 400, 30
WRITING_PATHS = ("/mutate", "/commit", "/store")


def reply(status, body):
    text = body if isinstance(body, str) else json.dumps(body)
    return Reply(status, http.client.HTTPMessage(), text.encode())


class Saboteur(Client):
    """Hands a share of the writes to `write`, and of the reads to `read`."""

    share = 0.3

    def __init__(self, address, timeout):
        super().__init__(address, timeout)
        self.random = Random()
        self.send = super().request

    def request(self, method, target, body=None, headers=None):
        writes = "update" in headers["Content-Type"] or target.startswith(WRITING_PATHS)

        def send(target=target, body=body):
            return self.send(method, target, body, headers)

        if self.random.random() > self.share:
            return send()
        return (self.write if writes else self.read)(send, target, body)

    def write(self, send, target, body):
        return send()

    def read(self, send, target, body):
        return send()


class LosesWrites(Saboteur):
    """Acknowledges a write, or a transaction's statement, that it has not made."""

    def write(self, send, target, body):
        if target.startswith(("/sparql", "/store")):
            return reply(204, "")
        if target.startswith("/mutate") and not body.startswith("upsert"):
            return reply(200, {"data": {"uids": {"n": "0x1"}}})
        return send()


class DeniesWrites(Saboteur):
    """Says that a write which it has made had no effect."""

    def write(self, send, target, body):
        answer = send()
        if target.startswith(("/sparql", "/store")):
            return reply(503, "unavailable")
        if "commit" in target:
            return reply(200, {"errors": [{"message": "Transaction has been aborted"}]})
        return answer


class RepeatsWrites(Saboteur):
    def write(self, send, target, body):
        send()
        return send()


class TearsWrites(Saboteur):
    """Leaves out one statement."""

    def write(self, send, target, body):
        return send(
            body=re.sub(r"^.*(:right|:row7 |<dgraph.type>).*\n", "", body, flags=re.MULTILINE)
        )


class IgnoresConflicts(Saboteur):
    """Commits a transaction's writes one by one, and makes appends miss the one before."""

    share = 1

    def write(self, send, target, body):
        if target.startswith("/mutate"):
            return send("/mutate?commitNow=true")
        if target.startswith("/sparql") and self.random.random() < 0.3:
            return send(body=body.replace("COUNT(*)", "COUNT(*) - 1"))
        return send()


class ServesStaleReads(Saboteur):
    """Repeats the first answer that it gave to the same query."""

    share = 1

    def __init__(self, address, timeout):
        super().__init__(address, timeout)
        self.answers = {}

    def read(self, send, target, body):
        if body not in self.answers or self.random.random() < 0.1:
            self.answers[body] = send()
        return self.answers[body]


class MissesRows(Saboteur):
    """Leaves a row out of an answer, as a tablet or an index that lags would."""

    def read(self, send, target, body):
        answer = send().json()
        rows = answer["results"]["bindings"] if "results" in answer else answer["data"]["red"]
        if droppable := [row for row in rows if "length" not in row]:
            rows.remove(self.random.choice(droppable))
        return reply(200, answer)


class RefusesAll(Saboteur):
    share = 1

    def write(self, send, target, body):
        return reply(503, "unavailable")


class ReadsABehindCache(ObjectsClient):
    """Lets the server answer from its cache without following the log first."""

    def read(self, *reads):
        return super().read(*reads, max_staleness_ms=10_000)


class TearsObjectWrites(ObjectsClient):
    def write(self, *writes):
        return super().write(writes[0])


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with SingleProcess(tmp_path_factory.mktemp("serve")) as server:
        yield server


def run(server, name, client):
    server.client.update("DROP ALL")
    workload = WORKLOADS[name]()
    workload.pause = 0

    def enough():
        history = workload.history
        return len(history) > OPERATIONS and len(history.writes()) > WRITES

    connect = {"connect_objects" if issubclass(client, ObjectsClient) else "connect": client}
    with Traffic([workload], [(server.http, server.grpc)], seed=1, rate=1500, **connect) as traffic:
        wait_until(lambda: traffic.idle_since(now()) and enough(), name)
    traffic.read_all()
    return workload


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_sound_server_passes(server, name):
    workload = run(server, name, Client)
    assert [*workload.check(), *check_progress(workload, 1), *check_undisturbed(workload)] == []


@pytest.mark.parametrize(
    ("name", "fault", "anomaly"),
    [
        ("bank", LosesWrites, "wrong total"),
        ("bank", IgnoresConflicts, "wrong total"),
        ("bank", DeniesWrites, "two outcomes"),
        ("set", LosesWrites, "lost"),
        ("set", DeniesWrites, "denied"),
        ("set", TearsWrites, "torn"),
        ("set", ServesStaleReads, "stale"),
        ("append", LosesWrites, "lost"),
        ("append", DeniesWrites, "denied"),
        ("append", IgnoresConflicts, "forked"),
        ("append", MissesRows, "torn"),
        ("append", ServesStaleReads, "stale"),
        ("changes", LosesWrites, "gap"),
        ("changes", RepeatsWrites, "repeat"),
        ("changes", DeniesWrites, "denied"),
        ("upsert", IgnoresConflicts, "duplicate"),
        ("upsert", LosesWrites, "lost"),
        ("upsert", DeniesWrites, "denied"),
        ("delete", MissesRows, "torn"),
        ("delete", TearsWrites, "torn"),
        ("delete", LosesWrites, "lost"),
        ("delete", LosesWrites, "undeleted"),
        ("delete", DeniesWrites, "denied"),
        ("long-fork", MissesRows, "forked"),
        ("long-fork", LosesWrites, "lost"),
        ("load", LosesWrites, "not linearizable"),
        ("load", DeniesWrites, "not linearizable"),
        ("load", TearsWrites, "torn"),
        ("objects", ReadsABehindCache, "not linearizable"),
        ("objects", TearsObjectWrites, "torn"),
        ("register", LosesWrites, "not linearizable"),
        ("register", DeniesWrites, "not linearizable"),
        ("register", ServesStaleReads, "not linearizable"),
    ],
)
def test_a_planted_fault_is_caught(server, name, fault, anomaly):
    assert anomaly in {found.kind for found in run(server, name, fault).check()}


def test_a_run_without_writes_proves_nothing(server):
    workload = run(server, "set", RefusesAll)
    assert list(workload.check()) == []
    assert [found.kind for found in check_progress(workload, 1)] == ["too little progress"]
    assert {found.kind for found in check_undisturbed(workload)} == {"disturbed"}


# Each step is its start, its end, the value that it found and the one that it wrote.
REGISTER_HISTORIES = {
    "reads during a write see either": (True, [(0, 9, None, 1), (1, 2, 0, None), (3, 4, 1, None)]),
    "but do not go back": (False, [(0, 9, None, 1), (1, 2, 1, None), (3, 4, 0, None)]),
    "writes that overlap take any order": (
        True,
        [(0, 3, None, 1), (1, 4, None, 2), (5, 6, 1, None)],
    ),
    "others do not": (False, [(0, 1, None, 1), (2, 3, None, 2), (5, 6, 1, None)]),
    "an unknown write may never land": (True, [(0, inf, 7, 1), (5, 6, 0, None)]),
    "or land late": (True, [(0, inf, None, 1), (1, 2, None, 2), (5, 6, 1, None)]),
    "but not twice": (False, [(0, inf, None, 1), (1, 2, 1, 2), (5, 6, 1, None)]),
    "nor before it was sent": (False, [(0, 1, 1, None), (2, inf, None, 1)]),
    "one value is swapped once": (False, [(0, 5, 0, 1), (0, 5, 0, 2)]),
}


@pytest.mark.parametrize("case", REGISTER_HISTORIES)
def test_linearizability(case):
    expected, steps = REGISTER_HISTORIES[case]
    assert is_linearizable(Step(*step) for step in steps) == expected


@pytest.mark.parametrize(
    ("copies", "anomalies"),
    [
        ([(1, 40, "aa"), (2, 40, "aa")], []),
        ([(1, 40, "aa"), (2, 40, "ab")], ["copies differ"]),
        ([(1, 40, "aa")], ["too few copies"]),
        ([(1, 0, "00"), (2, 0, "00")], ["not verified"]),
    ],
)
def test_copies_are_compared(copies, anomalies):
    copies = [dict(zip(("node", "statements", "hash"), copy, strict=True)) for copy in copies]
    report = {"equal": True, "errors": [], "pieces": [{"equal": True, "copies": copies}]}
    assert [found.kind for found in check_copies(report, replicas=2)] == anomalies
