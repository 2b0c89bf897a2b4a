"""`cmake --install`, and a program outside the checkout that finds the package."""

import re
import shutil
import subprocess

import pytest

from tests.integration.harness import ROOT, binary

BUILD = binary().parent
CACHE = BUILD / "CMakeCache.txt"

pytestmark = pytest.mark.skipif(
    not CACHE.exists() or "HOPGRAPH_SANITIZERS:STRING=\n" not in CACHE.read_text(),
    reason="takes the folder of a release build",
)


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_example_runs_embedded_and_remote(prefix, server, tmp_path):
    source = shutil.copytree(ROOT / "examples" / "client", tmp_path / "source")
    flags = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"]
    run("cmake", "-G", "Ninja", "-S", source, "-B", tmp_path / "build", *flags)
    run("cmake", "--build", tmp_path / "build")
    for place in (["--data", tmp_path / "db"], ["--server", server.grpc]):
        people = run(tmp_path / "build" / "sushi", *place, ROOT / "examples" / "people.ttl")
        assert people == "Alice\nErin\n"
    ask = "ASK { ?s ?p 'Erin' }"
    assert run(prefix / "bin" / "hopgraph", "query", "--data", tmp_path / "db", ask) == "true\n"


def test_the_headers_need_only_the_standard_library(prefix):
    text = "".join(header.read_text() for header in (prefix / "include").rglob("*.h"))
    included = set(re.findall(r'#include [<"](.*)[>"]', text))
    assert "hopgraph/value.h" in included
    assert {name for name in included if "/" in name and not name.startswith("hopgraph/")} == set()


def test_the_completion_is_installed(prefix):
    script = prefix / "share" / "bash-completion" / "completions" / "hopgraph"
    assert script.read_text() == run(binary(), "completion")
