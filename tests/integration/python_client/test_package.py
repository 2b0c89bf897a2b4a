"""The package as users get it."""

import os
import subprocess
import sys

from tests.integration.harness import ROOT

PROGRAM = """
import sys
import {first}, {second}
import hopgraph, pydgraph

address, query = sys.argv[1:]
with hopgraph.Client(address) as db:
    print(hopgraph.__file__, *db.query(query).column())
assert pydgraph.DgraphClient(pydgraph.DgraphClientStub(address)).check_version()
assert not {{"numpy", "pandas", "pyarrow"}} & sys.modules.keys()
"""


def python(*arguments, cwd, path=None):
    environment = {**os.environ, "PYTHONPATH": str(path or "")}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_wheel_built_from_the_sdist_runs_beside_pydgraph(server, people, tmp_path):
    python("-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=ROOT / "clients/python")
    (sdist,) = tmp_path.glob("*.tar.gz")
    site = tmp_path / "site"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    python("-m", "pip", "install", *offline, "--target", site, sdist, cwd=tmp_path)
    assert (site / "hopgraph" / "py.typed").exists()
    sushi = (ROOT / "examples" / "sushi.rq").read_text()
    for first, second in [("hopgraph", "pydgraph"), ("pydgraph", "hopgraph")]:
        program = PROGRAM.format(first=first, second=second)
        printed = python("-c", program, server.grpc, sushi, cwd=tmp_path, path=site)
        assert printed == f"{site}/hopgraph/__init__.py Alice Erin\n"
