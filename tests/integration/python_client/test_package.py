"""The package as users get it."""

import os
import shutil
import subprocess
import sys

import pytest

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


def sdist(folder):
    python("-m", "hatchling", "build", "-t", "sdist", "-d", folder, cwd=ROOT / "clients/python")
    (file,) = folder.glob("*.tar.gz")
    return file


def git_url(folder):
    """Of a new repository, so that it has what the checkout has not yet committed."""
    repository = folder / "repository"
    for part in ("clients/python", "proto"):
        shutil.copytree(ROOT / part, repository / part)
    shutil.copy(ROOT / ".gitignore", repository)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    alone = {"PATH": os.environ["PATH"]}  # Without the user's settings and hooks.
    for command in (["init"], ["add", "."], ["commit", "--message=Start"]):
        subprocess.run([*git, *command], cwd=repository, env=alone, check=True)
    return f"git+{repository.as_uri()}#subdirectory=clients/python"


@pytest.mark.parametrize("source", [sdist, git_url])
def test_a_wheel_built_by_pip_runs_beside_pydgraph(server, people, tmp_path, source):
    site = tmp_path / "site"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    python("-m", "pip", "install", *offline, "--target", site, source(tmp_path), cwd=tmp_path)
    assert (site / "hopgraph" / "py.typed").exists()
    sushi = (ROOT / "examples" / "sushi.rq").read_text()
    for first, second in [("hopgraph", "pydgraph"), ("pydgraph", "hopgraph")]:
        program = PROGRAM.format(first=first, second=second)
        printed = python("-c", program, server.grpc, sushi, cwd=tmp_path, path=site)
        assert printed == f"{site}/hopgraph/__init__.py Alice Erin\n"
