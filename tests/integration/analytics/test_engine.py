"""Plugins, changes of topology, split supersteps, limits, and the loss of a worker."""

import contextlib
import itertools
import re
import subprocess
from collections import Counter

import pytest

from tests.integration.analytics import (
    LINKS,
    PLUGINS,
    add_edges,
    csv_rows,
    invoke,
    random_edges,
    run,
    run_command,
)
from tests.integration.harness import (
    Cluster,
    DqlClient,
    RequestError,
    SingleProcess,
    binary,
    run_hopgraph,
    wait_until,
)

ENDLESS = ("pagerank", *LINKS, "--param", "threshold=0", "--param", "iterations=2000000000")


def start(launch, kind, *options, replicas=1):
    if kind is SingleProcess:
        return launch(kind, [*PLUGINS, *options])
    storage = [*PLUGINS, *options, "--replicas", str(replicas)]
    return launch(kind, [*PLUGINS, *options], storage_options=storage)


def rewired(edges, steps):
    """What probes.cc's `rewire` should give."""
    edges = set(edges)
    alive = set(itertools.chain(*edges))
    count, heard, sent = len(alive), Counter(), Counter()
    for _ in range(steps):
        heard += sent
        degrees = Counter(a for a, _ in edges)
        only = {a: b for a, b in edges if degrees[a] == 1}
        sent = Counter()
        for a, b in edges:
            sent[b] += degrees[a]
        leaving = {vertex for vertex in alive if not degrees[vertex]}
        alive -= leaving
        edges = {(a, only.get(b, b)) for a, b in edges if b not in leaving}
    outs, ins = Counter(a for a, _ in edges), Counter(b for _, b in edges)
    return sorted((v, outs[v], ins[v], heard[v], count - len(alive)) for v in alive)


@contextlib.contextmanager
def running(deployment, *arguments, past=10):
    """A `hopgraph run` that has come past a superstep."""
    command = [binary(), *run_command(deployment, *arguments, "--progress")]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as job:
        try:
            assert any(int(re.search(r"(\d+) supersteps", line)[1]) > past for line in job.stderr)
            yield job
        finally:
            job.kill()


def test_plugins_run_change_edges_and_fail_alone(launch, kind):
    client = start(launch, kind).client
    edges = random_edges(1, 400, 900)
    add_edges(client, edges)
    with pytest.raises(RequestError, match="the algorithm failed: on purpose"):
        invoke(client, "graph:fails", 1)
    assert invoke(client, "graph:rewire(4)", 5) == rewired(edges, 4)

    follows = "VALUES (?s ?o) { (:2 :1) (:3 :1) (:3 :2) (:4 :3) (:4 :5) (:5 :6) }"
    graph = f"CONSTRUCT {{ ?s :follows ?o . :1 a cray:sourceVertex }} WHERE {{ {follows} }}"
    assert invoke(client, "graph:adoption", graph=graph) == [(1, 0), (2, 1), (3, 1), (4, 2)]
    assert invoke(client, "graph:adoption(0.6)", graph=graph) == [(1, 0), (2, 1), (3, 2)]


@pytest.mark.parametrize("name", ["louvain", "community_detection_PLM", "partition"])
def test_a_local_search_is_the_same_on_any_number_of_workers(server, cluster, name):
    results = []
    for deployment in (server, cluster):
        edges = (f"<{a + 1}> <link> <{b + 1}>" for a, b in random_edges(4, 3000, 9000))
        DqlClient(deployment.client).set(*edges)
        output = run(deployment, name, "--edges", "link").stdout
        results.append(sorted(output.splitlines()))
    assert len(results[0]) > 1000
    assert results[0] == results[1]


def test_a_bad_plugin_stops_the_start(tmp_path):
    (tmp_path / "notes.so").write_text("not a library")
    for folder, cause in [(tmp_path, "notes.so"), (tmp_path / "none", "cannot read the plugins")]:
        result = run_hopgraph(
            "serve", "--data", tmp_path / "data", "--plugins", folder, check=False
        )
        assert (result.returncode, cause in result.stderr) == (1, True)


def test_messages_beyond_the_memory_go_in_rounds(launch, kind):
    deployment = start(launch, kind, "--memory", "24M")
    edges = [(a, (a + step) % 1000) for a in range(1000) for step in range(1, 101)]
    add_edges(deployment.client, edges)
    # Ten million letters of 8 bytes, and 100,000 lists of 800.
    assert invoke(deployment.client, "graph:walks") == [(v, 10_000) for v in range(1000)]
    mutual = invoke(deployment.client, "graph:mutual_friends", 3)
    assert len(mutual) == 2 * len(edges)
    assert all(count == 199 - min((a - b) % 1000, (b - a) % 1000) for a, b, count in mutual)


def test_a_graph_beyond_the_memory_fails_alone(launch):
    client = launch(SingleProcess, ["--memory", "24M"]).client
    add_edges(client, itertools.pairwise(range(2000)))
    all_pairs = "CONSTRUCT { ?s :link ?o } WHERE { ?s :link ?x . ?y :link ?o }"
    with pytest.raises(RequestError, match="three quarters of --memory"):
        invoke(client, "graph:pagerank", graph=all_pairs)
    assert len(invoke(client, "graph:pagerank")) == 2000


def test_a_job_stops_with_its_client_or_its_deadline(deployment):
    add_edges(deployment.client, random_edges(2, 100, 400))
    workers = deployment.storage if type(deployment) is Cluster else [deployment.server]

    def low_priority_threads():
        command = ["ps", "-L", "-o", "ni=", "-p", ",".join(str(each.pid) for each in workers)]
        priorities = list(map(int, subprocess.check_output(command).split()))
        return sum(nice > min(priorities) for nice in priorities)

    idle = low_priority_threads()
    with running(deployment, *ENDLESS):
        assert low_priority_threads() >= idle + len(workers)
        assert deployment.client.ask("ASK { ?s ?p ?o }")
    wait_until(lambda: low_priority_threads() <= idle, "the job to stop")
    late = run(deployment, *ENDLESS, "--timeout", "0.3", check=False)
    assert "deadline" in late.stderr.lower()
    wait_until(lambda: low_priority_threads() <= idle, "the job to stop")


@pytest.mark.parametrize(
    "job",
    [
        ("pagerank", "--param", "threshold=0", "--param", "iterations=1500"),
        ("label_propagation", "--param", "steps=1501"),
        ("bfs", "--source", "urn:v:5000"),
        ("shortest_paths", "--source", "urn:v:5000"),
        ("rewire", "--param", "steps=1500"),
        ("diary", "--param", "last=1500"),
    ],
    ids=lambda job: job[0],
)
def test_a_killed_worker_leaves_the_result_as_it_was(launch, job):
    cluster = start(launch, Cluster, replicas=3)
    add_edges(cluster.client, [*random_edges(3, 600, 1500), *itertools.pairwise(range(5000, 7000))])
    expected = csv_rows(run(cluster, *job, *LINKS).stdout)
    with running(cluster, *job, *LINKS, "--checkpoint-every", "0") as process:
        cluster.storage[1].kill()
        output, progress = process.communicate()
    assert process.returncode == 0, progress
    assert csv_rows(output) == expected
    last = progress.splitlines()[-1]
    assert "2 workers" in last
    spared = int(re.search(r"1 recoveries, resumed after superstep (\d+)", last)[1])
    assert spared == 0 if job[0] == "diary" else spared > 1, "no checkpoint holds rows"


def test_a_recovery_waits_for_the_memory_of_the_attempt_before(launch):
    cluster = start(launch, Cluster, "--memory", "256M", replicas=3)
    add_edges(cluster.client, [(1, 2)])
    with running(cluster, "hoard", *LINKS, past=0) as process:
        cluster.storage[1].kill()
        output, progress = process.communicate()
    assert csv_rows(output) == [(2,)], progress


def test_a_job_outlives_a_worker_that_shuts_down_but_not_its_coordinator(launch):
    cluster = start(launch, Cluster, replicas=3)
    add_edges(cluster.client, random_edges(2, 100, 400))
    with running(cluster, *ENDLESS) as process:
        assert cluster.storage[0].terminate() == 0
        assert any("2 workers" in line for line in process.stderr)
        cluster.server.kill()
        assert process.wait() == 1
    for node in cluster.storage[1:]:
        assert node.terminate() == 0
