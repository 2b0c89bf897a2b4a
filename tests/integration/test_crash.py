"""kill -9 loses no acknowledged commit and shows no half of one."""

import http.client
import itertools
import os
import signal
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.integration.harness import (
    Client,
    Cluster,
    RequestError,
    SingleProcess,
    binary,
    run_hopgraph,
    wait_until,
)

PREDICATES = 6
LOAD_SUBJECTS = 30_000
INTERRUPTED = (OSError, http.client.HTTPException, RequestError)


def statements(subject, value):
    return "".join(f'<urn:{subject}> <urn:p{p}> "{value}" .\n' for p in range(PREDICATES))


def write_load(path, name):
    path.write_text("".join(statements(f"{name}-{i}", name) for i in range(LOAD_SUBJECTS)))
    return path


def whole_commits(client):
    """The subjects in one snapshot, each of which must have all of its predicates."""
    counts = Counter(client.values("SELECT ?s { ?s ?p ?o }"))
    assert set(counts.values()) <= {PREDICATES}
    return {subject.removeprefix("urn:") for subject in counts}


class Traffic:
    """Writers whose every commit spans all tablets, and a reader that checks each snapshot."""

    def __init__(self, deployment):
        self.acknowledged = []
        self._address = deployment.http
        self._numbers = itertools.count()
        self._stop = threading.Event()
        self._pool = ThreadPoolExecutor(5)

    def __enter__(self):
        steps = [self._write] * 4 + [self._read]
        self._loops = [self._pool.submit(self._repeat, step) for step in steps]
        self.wait_for_commits()
        return self

    def __exit__(self, *exception):
        self._stop.set()
        self._pool.shutdown()
        for loop in self._loops:
            loop.result()

    def wait_for_commits(self):
        goal = len(self.acknowledged) + 40
        wait_until(lambda: len(self.acknowledged) >= goal, "commits")

    def _repeat(self, step):
        with closing(Client(self._address)) as client:
            while not self._stop.is_set():
                try:
                    step(client)
                except INTERRUPTED:
                    time.sleep(0.02)

    def _write(self, client):
        subject = f"s{next(self._numbers)}"
        client.update(f"INSERT DATA {{ {statements(subject, 'v')} }}")
        self.acknowledged.append(subject)

    def _read(self, client):
        before = set(self.acknowledged)
        assert before <= whole_commits(client)


def storage_node(cluster, sequencer):
    def addresses():
        return [s["address"] for s in cluster.servers() if s["sequencer"] == sequencer]

    wait_until(addresses, "a sequencer")
    return cluster.storage[cluster.storage_addresses.index(addresses()[0])]


VICTIMS = {
    "serve": (SingleProcess, lambda d: [d.server]),
    "coordinator": (Cluster, lambda d: [d.server]),
    "follower": (Cluster, lambda d: [storage_node(d, sequencer=False)]),
    "sequencer": (Cluster, lambda d: [storage_node(d, sequencer=True)]),
    "etcd": (Cluster, lambda d: [d.etcd]),
    "everything": (Cluster, lambda d: d.processes),
}


@pytest.mark.parametrize("victim", VICTIMS)
def test_kill_during_writes(launch, victim):
    kind, choose = VICTIMS[victim]
    deployment = launch(kind)
    with Traffic(deployment) as traffic:
        for _ in range(2):
            for process in choose(deployment):
                process.kill()
            deployment.start()
            traffic.wait_for_commits()
    assert set(traffic.acknowledged) <= whole_commits(deployment.client)


def test_frozen_sequencer_is_replaced_and_does_no_harm_when_it_wakes(launch):
    cluster = launch(Cluster)
    with Traffic(cluster) as traffic:
        frozen = storage_node(cluster, sequencer=True)
        others = [node for node in cluster.storage if node is not frozen]
        os.kill(frozen.pid, signal.SIGSTOP)
        wait_until(lambda: any("now the sequencer" in n.log_tail() for n in others), "a takeover")
        os.kill(frozen.pid, signal.SIGCONT)
        traffic.wait_for_commits()
    assert set(traffic.acknowledged) <= whole_commits(cluster.client)
    assert sum(server["sequencer"] for server in cluster.servers()) == 1


def start_load(*arguments):
    return subprocess.Popen(
        [binary(), "load", *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def seconds_for(action):
    started = time.monotonic()
    action()
    return time.monotonic() - started


@pytest.mark.parametrize("victim", ["serve", "coordinator", "follower", "sequencer"])
def test_kill_during_a_load(launch, tmp_path, victim):
    kind, choose = VICTIMS[victim]
    deployment = launch(kind)
    first = write_load(tmp_path / "first.nt", "first")
    duration = seconds_for(lambda: deployment.load(first))
    whole = LOAD_SUBJECTS * PREDICATES

    for name, fraction in [("early", 0.4), ("late", 0.85)]:
        (process,) = choose(deployment)
        path = write_load(tmp_path / f"{name}.nt", name)
        with start_load("--server", deployment.grpc, path) as load:
            time.sleep(duration * fraction)
            process.kill()
            deployment.start()
            acknowledged = load.wait(120) == 0
        found = deployment.client.count(f'?s ?p "{name}"')
        assert found == whole or (found == 0 and not acknowledged)
        assert deployment.client.count('?s ?p "first"') == whole


def test_kill_during_an_offline_load(tmp_path):
    path = write_load(tmp_path / "data.nt", "v")
    duration = seconds_for(lambda: run_hopgraph("load", "--data", tmp_path / "timed", path))
    whole = LOAD_SUBJECTS * PREDICATES

    def count(data):
        query = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
        result = run_hopgraph("query", "--data", data, "--format", "csv", query, check=False)
        return int(result.stdout.split()[1]) if result.returncode == 0 else 0

    for tenth in range(1, 10, 2):
        data = tmp_path / f"killed-{tenth}"
        with start_load("--data", data, path) as load:
            time.sleep(duration * tenth / 10)
            load.kill()
        assert count(data) in (0, whole)
        run_hopgraph("load", "--data", data, path)
        assert count(data) == whole
