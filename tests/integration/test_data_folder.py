"""The life of a data folder. test_crash.py kills loads into one."""

import pytest

from tests.integration.harness import SingleProcess, free_address, run_hopgraph

LOADED = "".join(f'<urn:s{n}> <urn:name> "{n}" .\n' for n in range(3000))
NEXT = "<urn:s1> <urn:next> <urn:new> <urn:g> .\n"


def test_a_bulk_loaded_folder_takes_writes_restarts_and_further_loads(tmp_path):
    deployment = SingleProcess(tmp_path)
    client = deployment.client
    run_hopgraph("load", "--data", deployment.data, "-", stdin=LOADED)
    assert deployment.data.stat().st_mode & 0o077 == 0
    with deployment:
        client.update('DELETE DATA { <urn:s0> <urn:name> "0" }')
        client.update('INSERT DATA { <urn:new> <urn:name> "new" }')
    with deployment:  # After kill -9.
        assert client.count("?s ?p ?o") == 3000
        assert not client.ask("ASK { <urn:s0> ?p ?o }")
        assert deployment.server.terminate() == 0
    run_hopgraph("load", "--data", deployment.data, "-", stdin=NEXT)
    with deployment:
        query = "SELECT ?x ?y { GRAPH ?g { ?a ?p ?b } ?a <urn:name> ?x . ?b <urn:name> ?y }"
        assert client.rows(query) == [('"1"', '"new"')]


def test_a_failed_bulk_load_leaves_the_folder_loadable(tmp_path):
    data = ["--data", tmp_path / "data"]
    assert run_hopgraph("load", *data, "-", stdin=LOADED + "oops", check=False).returncode == 1
    run_hopgraph("load", *data, "-", stdin=NEXT)
    assert run_hopgraph("export", *data).stdout == NEXT


@pytest.mark.parametrize("command", [["load", "-"], ["query", "DROP ALL"], ["export"], ["serve"]])
def test_a_folder_in_use_is_refused(server, command):
    server.client.add(LOADED)
    if command == ["serve"]:
        command = ["serve", "--http", free_address(), "--grpc", free_address()]
    result = run_hopgraph(*command, "--data", server.data, stdin=NEXT, check=False, timeout=60)
    assert (result.returncode, result.stdout) == (1, "")
    assert str(server.data) in result.stderr
    assert "in use" in result.stderr
    assert server.client.count("{ ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } }") == 3000
