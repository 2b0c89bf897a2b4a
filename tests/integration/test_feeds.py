"""`hopgraph load --follow`."""

import os
import random
import shutil
import subprocess
from contextlib import closing

import grpc
import pytest

from tests.integration.harness import (
    ROOT,
    DqlClient,
    Process,
    SingleProcess,
    binary,
    run_hopgraph,
    wait_until,
)
from tests.integration.harness.streams import call


def lines(first, end):
    return "".join(f'<urn:feed> <urn:n> "{n}" .\n' for n in range(first, end))


def append(path, text):
    with path.open("ab") as file:
        file.write(text.encode())


def numbers(client):
    return sorted(map(int, client.values("SELECT ?n { ?s <urn:n> ?n }")))


def await_numbers(client, expected):
    wait_until(lambda: len(numbers(client)) >= len(expected), "the lines to be loaded")
    assert numbers(client) == list(expected)


def take_numbers(client, expected):
    """Deletes them too, so that a line which is loaded twice shows."""
    await_numbers(client, expected)
    client.update("DELETE WHERE { ?s <urn:n> ?n }")


@pytest.fixture
def follow(tmp_path):
    feeders = []

    def start(deployment, *arguments):
        command = [binary(), "load", "--server", deployment.grpc, "--follow", *arguments]
        feeders.append(Process(f"feeder-{len(feeders)}", command, tmp_path))
        feeders[-1].start()
        wait_until(lambda: "following" in feeders[-1].log_tail(), "the feeder to start")
        return feeders[-1]

    yield start
    for feeder in feeders:
        feeder.kill()


def pipe(deployment, text, *options):
    command = ["load", "--server", deployment.grpc, "--follow", "-", *options]
    return run_hopgraph(*command, stdin=text, check=False)


def test_a_file_flows_in_by_whole_lines_and_resumes(deployment, follow, tmp_path):
    client, path = deployment.client, tmp_path / "feed.nt"
    path.touch()
    feeder = follow(deployment, path)
    append(path, '\ufeff# A comment\r\n_:a <urn:name> "x')
    append(path, '" .\r\n' + lines(0, 3) + '<urn:feed> <urn:n> "3')
    take_numbers(client, range(3))
    feeder.kill()
    append(path, '4" .\n_:a <urn:age> "7" .\n')
    feeder.start()
    take_numbers(client, [34])
    assert client.count("?a <urn:name> 'x' ; <urn:age> '7'") == 1
    assert "from line 6" in feeder.log_tail()


def test_a_line_end_that_comes_in_halves_counts_once(server, follow, tmp_path):
    path = tmp_path / "feed.nt"
    append(path, lines(0, 2).replace("\n", "\r\n").removesuffix("\n"))
    feeder = follow(server, path)
    await_numbers(server.client, [0])
    append(path, "\noops\r\n")
    wait_until(lambda: "feed.nt:3:1: " in feeder.log_tail(), "the bad line's place")
    assert numbers(server.client) == [0, 1]


def test_kills_of_both_ends_lose_and_double_nothing(launch, follow, tmp_path):
    server, path, draw = launch(SingleProcess), tmp_path / "feed.nt", random.Random(1)
    path.touch()
    with grpc.insecure_channel(server.grpc) as channel:
        start = next(call(channel, "Hopgraph.Changes")).position
    feeders = [follow(server, path), follow(server, path)]  # They race for every batch.
    text = lines(0, 40_000)
    cuts = [0, *sorted(draw.sample(range(len(text)), 7)), len(text)]
    for turn, (begin, end) in enumerate(zip(cuts, cuts[1:], strict=False)):
        before = server.client.count("?s <urn:n> ?n")
        append(path, text[begin:end])
        wait_until(lambda b=before: server.client.count("?s <urn:n> ?n") > b, "a batch", pause=0)
        if turn % 3 == 1:
            server.kill()
            server.start()
        else:
            feeders[turn % 2].kill()
            feeders[turn % 2] = follow(server, path)
    await_numbers(server.client, range(40_000))
    inserted = []
    with grpc.insecure_channel(server.grpc) as channel:
        changes = call(channel, "Hopgraph.Changes", predicates=["urn:n"], **{"from": start})
        while len(inserted) < 40_000:
            inserted += [int(edit.object.strip('"')) for edit in next(changes).edits]
    assert sorted(inserted) == list(range(40_000))


def test_a_batch_that_is_sent_again_changes_nothing(deployment):
    def advance(old, new):
        with grpc.insecure_channel(deployment.grpc) as channel:
            return next(call(channel, "Feeds.Advance", feed="f", to=new, **{"from": old})).position

    steps = [("", ""), ("", "a"), ("", "a"), ("a", "b"), ("", "a"), ("", "")]
    assert [advance(*step) for step in steps] == ["", "a", "a", "b", "b", "b"]


@pytest.mark.parametrize("stays_up", [True, False], ids=["while running", "while stopped"])
def test_rotation_copying_and_truncation(server, follow, tmp_path, stays_up):
    client, path = server.client, tmp_path / "feed.nt"
    path.write_text(lines(0, 2))
    feeder = follow(server, path)
    take_numbers(client, range(2))

    def after(change, expected):
        if not stays_up:
            feeder.kill()
        change()
        feeder.start()
        take_numbers(client, expected)

    def rotate_twice():
        path.rename(f"{path}-20270101")
        append(tmp_path / "feed.nt-20270101", lines(2, 4).rstrip())
        os.utime(f"{path}-20270101", (1, 1))
        (tmp_path / "feed.nt-20270102").write_text(lines(4, 6))
        path.write_text(lines(6, 8))

    def copy_and_truncate():
        append(path, lines(8, 10))
        shutil.copy(path, f"{path}.1")
        path.write_text(lines(10, 20))

    def save_as_an_editor_does():
        (tmp_path / "saved").write_text(lines(10, 21))
        (tmp_path / "saved").rename(path)

    after(rotate_twice, range(2, 8))
    after(copy_and_truncate, range(8, 20))
    after(save_as_an_editor_does, [20])
    assert "warning" not in feeder.log_tail()
    after(lambda: path.write_text(lines(100, 130)), range(100, 130))
    assert "was truncated or replaced" in feeder.log_tail()


def test_standard_input_is_replayed_or_new(deployment):
    client = deployment.client
    assert pipe(deployment, lines(0, 3000).rstrip()).returncode == 0
    take_numbers(client, range(3000))
    assert "statements loaded: 2" in pipe(deployment, lines(0, 3002)).stderr
    take_numbers(client, [3000, 3001])
    for different in (lines(0, 5), lines(0, 1) + lines(5, 4000)):
        assert "does not repeat it up to line 3003" in pipe(deployment, different).stderr
    assert pipe(deployment, "").returncode == 0
    pipe(deployment, lines(7, 9))
    pipe(deployment, lines(0, 2), "--feed", "another")
    assert numbers(client) == [0, 1, 7, 8]


def test_an_open_pipe_flows_into_a_data_folder_or_a_server(server, tmp_path):
    command = [binary(), "load", "--follow", "-", "--server", server.grpc]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as feeder,
        closing(feeder.stdin),
    ):
        for n in range(3):
            feeder.stdin.write(lines(n, n + 1).encode())
            await_numbers(server.client, range(n + 1))
    assert feeder.returncode == 0
    for end in (2, 3):
        result = run_hopgraph("load", "--follow", "-", "--data", tmp_path, stdin=lines(0, end))
    assert "statements loaded: 1" in result.stderr


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("<urn:feed> oops .\n", "stdin:51:12: expected an IRI as the predicate"),
        ('<urn:feed> <urn:typed> "x" .\n', "stdin:51: the predicate <urn:typed>"),
    ],
    ids=["syntax", "schema"],
)
def test_a_bad_line_stops_the_feed_just_before_it_or_is_skipped(server, bad, message):
    DqlClient(server.client).alter("<urn:typed>: int .")
    text = lines(0, 50) + bad + lines(50, 100)
    for loaded in (range(50), []):
        result = pipe(server, text, "--format", "nt")
        assert (result.returncode, message in result.stderr) == (1, True), result.stderr
        take_numbers(server.client, loaded)
    result = pipe(server, text, "--format", "nt", "--skip-bad-lines")
    assert (result.returncode, result.stderr.count(f"skipped {message}")) == (0, 1)
    assert numbers(server.client) == list(range(50, 100))
    DqlClient(server.client).alter({"drop_all": True})


def test_a_table_resumes_under_its_header_and_the_last_value_stays(server, follow, tmp_path):
    client, path = server.client, tmp_path / "sensor.csv"
    DqlClient(client).alter("<urn:data:note>: string .")
    append(path, '\ufeffid;note\r\n1;c\r\n1;a\r\n1;b\r\n2;"two\r\n')
    feeder = follow(server, path)
    wait_until(lambda: "csv:5: waiting for the end of a quoted" in feeder.log_tail(), "the note")
    feeder.kill()
    append(path, 'lines"\r\n')
    feeder.start()
    query = "SELECT ?note { ?s a <urn:data:Sensor> ; <urn:data:note> ?note } ORDER BY ?s"
    wait_until(lambda: len(client.values(query)) == 2, "the row")
    assert client.values(query) == ["b", "two\r\nlines"]
    DqlClient(client).alter({"drop_all": True})


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["a.ttl"], "--follow takes one file of nt, nq, csv or tsv"),
        (["a.nt", "b.nt"], "--follow takes one file"),
        (["a.nt.gz"], "only plain UTF-8 can be followed"),
    ],
)
def test_what_cannot_be_followed_is_refused(server, tmp_path, files, message):
    for name in files:
        (tmp_path / name).write_bytes(b"\x1f\x8b\x08")
    paths = [tmp_path / name for name in files]
    result = run_hopgraph("load", "--server", server.grpc, "--follow", *paths, check=False)
    assert (result.returncode, message in result.stderr) == (1, True)


def test_the_example_joins_events_to_the_weather(deployment):
    result = subprocess.run(
        [ROOT / "examples/feeds/run.sh", deployment.http, deployment.grpc],
        env=os.environ | {"HOPGRAPH_BINARY": str(binary())},
        stdout=subprocess.PIPE,
        text=True,
        timeout=120,
        check=True,
    )
    jazz, night = "  Jazz at the Fillmore", "  Night at the Exploratorium"
    assert result.stdout.splitlines() == [
        *("It starts to rain:", jazz, night),
        *("An event is announced:", jazz, "  Matinee at the Castro", night),
        *("The sky clears:", "  (nothing)"),
    ]
    DqlClient(deployment.client).alter({"drop_all": True})
