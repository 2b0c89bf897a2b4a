"""`hopgraph changes`, and so the gRPC call."""

import contextlib
import json
import re
import subprocess
import threading

from tests.integration.harness import (
    Cluster,
    DqlClient,
    SingleProcess,
    binary,
    run_hopgraph,
    wait_until,
)
from tests.integration.harness.monitoring import Metrics
from tests.integration.harness.streams import call, open_channel

NAME = "<urn:hopgraph:predicate:name>"
ANN = "<urn:hopgraph:node:0x1>"


class Stream:
    def __init__(self, process):
        self.process = process
        self.start = int(re.search(r"after (\d+)", process.stderr.readline())[1])

    def next(self):
        return json.loads(self.process.stdout.readline())


@contextlib.contextmanager
def following(*options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([binary(), "changes", *map(str, options)], text=True, **pipes) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            yield Stream(process)
        finally:
            watchdog.cancel()
            process.kill()


def insert(subject, predicate, value, **more):
    return {"op": "insert", "subject": subject, "predicate": predicate, "object": value, **more}


def test_each_commit_is_one_line_in_order_and_a_stream_resumes(launch, kind):
    deployment = launch(kind)
    client, dql = deployment.client, DqlClient(deployment.client)
    client.update("INSERT DATA { <urn:before> <urn:p> 'unseen' }")
    with following("--server", deployment.grpc) as stream:
        client.update(
            "INSERT DATA { <urn:s> <urn:p> 'a\\nb'@en GRAPH <urn:g> { <urn:s> <urn:q> <urn:o> } }"
        )
        client.update("DELETE WHERE { <urn:s> <urn:p> ?o }")
        dql.alter("name: string . secret: password .")
        committed = dql.commit(dql.stage('<0x1> <name> "Ann" (n=1)', '<0x1> <secret> "hidden"'))
        client.update("CLEAR ALL")
        lines = [stream.next() for _ in range(5)]

    positions = [stream.start] + [line["position"] for line in lines]
    assert positions == sorted(set(positions))
    assert lines[0]["edits"] == [
        insert("<urn:s>", "<urn:p>", '"a\\nb"@en'),
        insert("<urn:s>", "<urn:q>", "<urn:o>", graph="<urn:g>"),
    ]
    assert lines[1]["edits"] == [insert("<urn:s>", "<urn:p>", '"a\\nb"@en', op="delete")]
    assert lines[2]["schema_changed"]
    one = '"1"^^<http://www.w3.org/2001/XMLSchema#integer>'
    assert lines[3] == {
        "position": committed["extensions"]["txn"]["commit_ts"],
        "edits": [
            {"op": "clear", "subject": ANN, "predicate": NAME},
            insert(ANN, NAME, '"Ann"', facets={"n": one}, sets_facets=True),
        ],
    }
    assert lines[4]["edits"] == [{"op": "clear"}, {"op": "clear", "graph": "*"}]

    deployment.kill()
    deployment.start()
    dql.alter({"drop_attr": "secret"})
    with following("--server", deployment.grpc, "--from", lines[0]["position"]) as stream:
        assert [stream.next() for _ in range(4)] == lines[1:]
    with following("--server", deployment.grpc, "--from", 0, "--predicate", "name") as stream:
        assert [stream.next(), stream.next()] == lines[3:]


def test_a_large_commit_is_one_line_and_a_load_is_a_marker(deployment):
    with following("--server", deployment.grpc) as stream:
        numbers = " ".join(map(str, range(300)))
        deployment.client.update(
            f"INSERT {{ <urn:s> <urn:p> ?n }} WHERE {{ VALUES ?a {{ {numbers} }}"
            f" VALUES ?b {{ {numbers} }} BIND(?a * 300 + ?b AS ?n) }}"
        )
        deployment.client.add("".join(f"<urn:s{n}> <urn:q> {n} .\n" for n in range(200_000)))
        assert len({edit["object"] for edit in stream.next()["edits"]}) == 90_000
        assert stream.next().keys() == {"position", "load"}


def test_commits_that_wait_for_slow_clients_count_against_the_budget(launch):
    server, streams, megabytes = launch(SingleProcess), 10, 24
    values = ", ".join(f"'{n}{'x' * (64 << 10)}'" for n in range(16 * megabytes))
    server.client.update(f"INSERT DATA {{ <urn:s> <urn:p> {values} }}")

    def reserved():
        return Metrics(server.client)("hopgraph_memory_reserved_bytes") / 2**20

    expected = reserved() + streams * megabytes / 2
    with open_channel(server.grpc) as channel:
        unread = [call(channel, "Hopgraph.Changes", **{"from": 0}) for _ in range(streams)]
        wait_until(lambda: reserved() > expected, f"{len(unread)} streams to stall")
    wait_until(lambda: reserved() < expected, "the streams to end")


def test_a_position_that_is_not_kept_is_an_error(launch):
    server = launch(SingleProcess, ["--history", "1M"])
    for n in range(30):
        server.client.update(f"INSERT DATA {{ <urn:s> <urn:p> '{str(n) * 50_000}' }}")
    for position, message in [(0, "after position 0 have been trimmed"), (2**50, "past the last")]:
        result = run_hopgraph(
            "changes", "--server", server.grpc, "--from", str(position), check=False
        )
        assert (result.returncode, result.stdout, message in result.stderr) == (1, "", True)


def test_a_stream_outlasts_each_storage_node(launch):
    cluster = launch(Cluster, storage_options=["--replicas", "3"])
    with following("--server", cluster.grpc) as stream:
        for number, node in enumerate(cluster.storage):
            node.kill()
            cluster.client.update(f"INSERT DATA {{ <urn:s> <urn:p> '{number}' }}")
            assert stream.next()["edits"] == [insert("<urn:s>", "<urn:p>", f'"{number}"')]
            cluster.start()


def test_a_stream_shows_what_its_user_may_read_at_that_moment(site):
    user = site.add_user("follower", "read urn:seen urn:revoked")
    tenant = site.add_namespace()
    with following(*user.options()) as stream:

        def seen(value):
            tenant.http.update(f"INSERT DATA {{ <urn:t> <urn:seen> 'of a tenant {value}' }}")
            site.root.http.update(f"INSERT DATA {{ <urn:s> <urn:hidden> '{value}' }}")
            both = f"<urn:seen> '{value}' ; <urn:revoked> '{value}' ; <urn:hidden> 'too {value}'"
            site.root.http.update(f"INSERT DATA {{ <urn:s> {both} }}")
            return sorted((edit["predicate"], edit["object"]) for edit in stream.next()["edits"])

        assert seen(1) == [("<urn:revoked>", '"1"'), ("<urn:seen>", '"1"')]
        site.root.access("revoke", "follower", "read", "urn:revoked")
        assert seen(2) == [("<urn:seen>", '"2"')]
