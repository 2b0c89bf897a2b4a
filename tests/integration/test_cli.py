"""load, query and export, each on a data folder and through a server."""

import gzip
import json
import os
import pty
import re
import subprocess
from functools import partial
from pathlib import Path

import pytest

from tests.integration.harness import (
    Client,
    Cluster,
    Process,
    SingleProcess,
    binary,
    free_address,
    run_hopgraph,
    wait_until,
)

QUADS = ['<urn:a> <urn:name> "Ann" .', "<urn:a> <urn:knows> <urn:b> <urn:g> ."]
try_hopgraph = partial(run_hopgraph, check=False)


@pytest.fixture(params=["data", SingleProcess, Cluster], ids=["data", "serve", "cluster"])
def place(request, shared, tmp_path):
    """The options that name an empty database."""
    if request.param != "data":
        return ["--server", shared(request.param).grpc]
    (tmp_path / "data").mkdir()
    return ["--data", tmp_path / "data"]


@pytest.fixture
def write(tmp_path):
    def written(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return written


def exported(place, *options):
    return sorted(run_hopgraph("export", *place, *options).stdout.splitlines())


def test_load_takes_files_and_standard_input_and_adds_to_what_is_there(place, write):
    first = write("first.NT.gz", gzip.compress(QUADS[0].encode()))
    assert "2 statements" in run_hopgraph("load", *place, first, "-", stdin=QUADS[1]).stderr
    assert exported(place) == sorted(QUADS)
    options = ["--format", "ttl", "--graph", "urn:h", "--base", "http://example.org/"]
    run_hopgraph("load", *place, *options, "-", stdin="<s> <p> <o> .")
    triple = "<http://example.org/s> <http://example.org/p> <http://example.org/o> ."
    assert exported(place, "--graph", "urn:h") == [triple]
    assert exported(place, "--default-graph") == QUADS[:1]


def test_a_file_is_its_own_base(place, write):
    file = write("my data.ttl", "<#me> <urn:p> <urn:o> .")
    run_hopgraph("load", *place, file)
    assert exported(place) == [f"<{file.as_uri()}#me> <urn:p> <urn:o> ."]


def test_a_bad_line_undoes_every_file_unless_it_is_skipped(place, write):
    files = [write("good.nq", QUADS[0]), write("bad.nq", f"{QUADS[1]}\n<urn:a> oops .\n\x1b[2J\n")]
    failed = try_hopgraph("load", *place, *files)
    assert failed.returncode == 1
    assert "bad.nq:2:9" in failed.stderr
    assert exported(place) == []
    report = run_hopgraph("load", *place, "--skip-bad-lines", *files).stderr
    assert re.search(r"bad.nq:2:9.*\n.*bad.nq:3:1.*\n.*skipped 2 bad lines", report)
    assert "\x1b" not in report
    assert exported(place) == sorted(QUADS)


def test_tables(place, write):
    people = write("people.csv", "1;007\n")
    header = ["--separator", ";", "--columns", "id,code", "--column-type", "code=string"]
    run_hopgraph("load", *place, "--table", "nodes", "--node-type", "P", *header, people)
    edges = write("edges.txt", "# a comment\n1\t2\n")
    run_hopgraph("load", *place, "--node-type", "P", "--edge-predicate", "urn:knows", edges)
    query = 'ASK { ?a <urn:data:code> "007" ; <urn:knows> ?b }'
    assert run_hopgraph("query", *place, query).stdout == "true\n"


def test_query_formats(place, write):
    update = write("update.ru", '\ufeffINSERT DATA {\r\n<urn:a> <urn:p> "Ann", 31 }\r\n')
    assert run_hopgraph("query", *place, "--file", update).stdout == ""

    def output(form, query="SELECT ?s ?o { ?s ?p ?o FILTER(?o = 31) }"):
        return run_hopgraph("query", *place, "--format", form, "--file", "-", stdin=query).stdout

    assert output("csv") == "s,o\nurn:a,31\n"
    assert output("tsv").startswith("?s\t?o\n<urn:a>\t")
    assert json.loads(output("json"))["results"]["bindings"][0]["o"]["value"] == "31"
    assert "<uri>urn:a</uri>" in output("xml")
    assert output("nt", 'CONSTRUCT WHERE { ?s ?p "Ann" }') == '<urn:a> <urn:p> "Ann" .\n'
    assert output("table", "SELECT * {}").endswith("(1 row)\n")


def test_the_table_is_aligned_and_cannot_drive_a_terminal(place):
    rows = r'(1 "日本語" 1.5) (2 UNDEF "5") (3 "\u001B[2J\u009B\u202E\n" true)'
    query = f"SELECT ?text ?other {{ VALUES (?n ?text ?other) {{ {rows} }} }} ORDER BY ?n"
    assert run_hopgraph("query", *place, query).stdout.splitlines() == [
        "text                       other",
        "-------------------------  -----",
        '"日本語"                   1.5',
        '                           "5"',
        r'"\u001B[2J\u009B\u202E\n"  true',
        "(3 rows)",
    ]


def test_large_values_cross_grpc_in_both_directions(place):
    statements = [f'<urn:s{n}> <urn:p> "{str(n) * (n << 20)}" .' for n in range(1, 6)]
    run_hopgraph("load", *place, "-", stdin="\n".join(statements))
    assert exported(place) == statements
    table = run_hopgraph("query", *place, "SELECT ?o { ?s ?p ?o }").stdout
    assert table.endswith("(5 rows)\n")
    assert len(table) > 15 << 20


def test_explain_and_profile(place):
    run_hopgraph("load", *place, "-", stdin=QUADS[0])
    query = "SELECT ?name { ?s <urn:name> ?name }"
    plan = run_hopgraph("query", *place, "--explain", query).stdout
    assert "urn:name" in plan
    assert "Ann" not in plan
    profile = run_hopgraph("query", *place, "--profile", query).stdout
    assert re.search(r'"Ann".*urn:name.*\ncalls: hops=\d+, total=\d+\n$', profile, re.DOTALL)
    split = run_hopgraph("query", *place, "--profile", "--format", "csv", query)
    assert (split.stdout, "calls: " in split.stderr) == ("name\nAnn\n", True)


@pytest.mark.parametrize("name", ["dump.nq", "dump.nq.gz", "dump.trig.zst"])
def test_an_export_loads_back_the_same(place, tmp_path, name):
    run_hopgraph("load", *place, "-", stdin="\n".join(QUADS))
    run_hopgraph("export", *place, tmp_path / name)
    copy = ["--data", tmp_path / "copy"]
    run_hopgraph("load", *copy, tmp_path / name)
    assert exported(copy) == sorted(QUADS)


def test_a_failed_export_leaves_the_old_file(place, write, tmp_path):
    run_hopgraph("load", *place, "-", stdin="\n".join(QUADS))
    old = write("dump.ttl", "old")
    assert "named graphs" in try_hopgraph("export", *place, old).stderr
    assert try_hopgraph("export", *place, "--graph", "urn:absent", old).returncode == 1
    assert old.read_text() == "old"
    assert list(tmp_path.glob("dump*")) == [old]


def test_a_full_disk_is_an_error(server):
    with Path("/dev/full").open("w") as full:
        command = [binary(), "query", "--server", server.grpc, "ASK {}"]
        assert subprocess.run(command, stdout=full, check=False).returncode == 1


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["query", "--data", "{absent}", "ASK {}"], 1, "not a data folder"),
        (["export", "--data", "{absent}"], 1, "not a data folder"),
        (["load", "--data", "{absent}", "{absent}.nt"], 1, "No such file"),
        (["load", "--data", "{absent}", "--graph", "g", "-"], 1, "--graph"),
        (["load", "--data", "{absent}", "--format", "json", "-"], 1, "--format"),
        (["query", "--server", "{grpc}", "SELECT {"], 1, "expected"),
        (["query", "--server", "{grpc}", "--format", "yaml", "ASK {}"], 1, "--format"),
        (["query", "--server", "{http}", "DROP ALL"], 1, "no server answers gRPC"),
        (["query", "--server", "localhost", "ASK {}"], 1, "port"),
        (["lode"], 2, "lode"),
        (["query", "--server", "{grpc}", "--memory=-1", "ASK {}"], 2, "--memory"),
        (["query", "--server", "{grpc}", "--memory=512", "ASK {}"], 2, "--memory"),
        (["query", "--server", "{grpc}", "--timeout=-1", "ASK {}"], 2, "--timeout"),
        (["query", "ASK {}"], 2, "--data"),
        (["query", "--server", "{grpc}", "--data", "{absent}", "ASK {}"], 2, "--data"),
        (["query", "--server", "{grpc}"], 2, "--file"),
        (["serve", "--data", "{absent}", "--memory", "lots"], 2, "--memory"),
        (
            ["storage", "--data", "{absent}", "--etcd={http}", "--listen={http}", "--replicas=0"],
            2,
            "not in range 1 to 100",
        ),
    ],
)
def test_mistakes(server, tmp_path, arguments, status, cause):
    values = {"absent": str(tmp_path / "absent"), "grpc": server.grpc, "http": server.http}
    filled = [re.sub(r"\{(\w+)\}", lambda match: values[match[1]], text) for text in arguments]
    result = try_hopgraph(*filled)
    assert (result.returncode, result.stdout) == (status, "")
    assert cause in result.stderr
    assert not (tmp_path / "absent").exists()


def test_a_folder_or_port_in_use_is_refused(server, tmp_path):
    assert try_hopgraph("query", "--data", server.data, "ASK {}").returncode == 1
    for http, grpc in [(server.http, free_address()), (free_address(), server.grpc)]:
        result = try_hopgraph("serve", "--data", tmp_path, "--http", http, "--grpc", grpc)
        assert (result.returncode, "cannot listen" in result.stderr) == (1, True)


def test_the_log_gives_the_budget_and_the_bound_ports(tmp_path):
    options = ["--http", "127.0.0.1:0", "--grpc", "127.0.0.1:0", "--memory", "1.5GiB"]
    process = Process("serve", [binary(), "serve", "--data", "data", *options], tmp_path)
    process.start()
    try:
        wait_until(lambda: "serving HTTP" in process.log_tail(), "the addresses")
        assert "1536 MiB" in process.log_tail()
        bound = dict(re.findall(r"serving (\w+) on (\S+)", process.log_tail()))
        assert Client(bound["HTTP"]).ask("ASK {}")
        assert run_hopgraph("query", "--server", bound["gRPC"], "ASK {}").stdout == "true\n"
    finally:
        assert process.terminate() == 0


def test_a_terminal_gets_a_progress_bar(write, tmp_path):
    screen, terminal = pty.openpty()
    command = [binary(), "load", "--data", tmp_path / "data", write("a.nt", QUADS[0])]
    subprocess.run(command, stderr=terminal, check=True)
    assert b"#] 100%" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_a_server_that_dies_under_a_request_is_no_success(launch):
    server = launch(SingleProcess)
    command = [binary(), "load", "--server", server.grpc, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as load:
        load.stdin.write(f"{QUADS[0]}\n".encode() * 100_000)
        server.kill()
    assert load.returncode in (1, 3)
    server.start()
    assert server.client.count("?s ?p ?o") == 0
