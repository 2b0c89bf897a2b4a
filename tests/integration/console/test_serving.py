"""The console's files, as the server gives them out."""

import json
import re

from tests.integration.harness import ROOT


def linked_files(client):
    page = client.request("GET", "/").checked().text
    paths = set(re.findall(r'(?:src|href)="([^#"]+)"', page))
    return {path: client.request("GET", f"/{path}").checked() for path in paths}


def test_the_page_allows_only_its_own_origin(server):
    page = server.client.request("GET", "/")
    assert page.headers["Content-Type"] == "text/html; charset=utf-8"
    assert page.headers["Cache-Control"] == "no-cache"
    policy = dict(
        part.split(" ", 1) for part in page.headers["Content-Security-Policy"].split("; ")
    )
    assert policy.pop("require-trusted-types-for") == "'script'"
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'"}


def test_other_files_are_named_by_their_content(server):
    files = linked_files(server.client)
    assert {path.rsplit(".")[-1] for path in files} == {"css", "js", "svg", "txt"}
    for path, reply in files.items():
        assert re.fullmatch(r"console/\w+-[0-9a-f]{12}\.\w+", path)
        assert "immutable" in reply.headers["Cache-Control"]
    assert server.client.request("GET", "/console/main.js").status == 404
    assert server.client.request("POST", "/").status == 405


def test_the_libraries_come_with_their_licences(server):
    (licences,) = (
        file.text for path, file in linked_files(server.client).items() if ".txt" in path
    )
    libraries = json.loads((ROOT / "console" / "package.json").read_text())["dependencies"]
    del libraries["esbuild"]
    for name, version in libraries.items():
        assert f"== {name} {version} ==" in licences
    assert licences.count("Permission is hereby granted") == licences.count("\n== ")


def test_the_lock_file_names_no_registry():
    assert '"resolved"' not in (ROOT / "console" / "package-lock.json").read_text()


def test_cluster_status_is_that_of_the_command(cluster, server):
    cluster.client.add("<urn:a> <urn:placed> 1 .")
    status = cluster.client.request("GET", "/cluster/status").checked().json()
    assert [node["id"] for node in status["nodes"]] == [each["id"] for each in cluster.servers()]
    (tablet,) = (each for each in status["tablets"] if each["predicate"] == "urn:placed")
    assert [piece["nodes"] for piece in tablet["pieces"]] == cluster.holders("urn:placed")
    assert server.client.request("GET", "/cluster/status").status == 409
