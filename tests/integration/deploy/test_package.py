"""The Debian packages, unpacked outside the checkout. Nothing is installed on the machine."""

import configparser
import re
import shlex
import shutil
import subprocess
import tomllib

import pytest

from tests.integration.harness import ROOT, SingleProcess, binary
from tests.integration.harness.commands import sanitized

pytestmark = pytest.mark.skipif(sanitized(), reason="only a release build is packaged")


def output(*command, **options):
    return subprocess.check_output(command, text=True, timeout=300, **options)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    output("cpack", "--config", binary().parent / "CPackConfig.cmake", "-B", folder)
    return folder


@pytest.fixture(scope="module")
def package(packages):
    (file,) = packages.glob("hopgraph_*.deb")
    return file


@pytest.fixture(scope="module")
def root(package):
    output("dpkg-deb", "--raw-extract", package, package.parent / "root")
    return package.parent / "root"


def test_the_units_command_answers_the_sushi_query_and_keeps_its_data(root, tmp_path, used):
    unit = configparser.ConfigParser()
    unit.read(root / "lib/systemd/system/hopgraph.service")
    words = shlex.split(unit["Service"]["ExecStart"])
    settings = tomllib.loads((root / words[-1].lstrip("/")).read_text())
    assert settings["data"] == f"/var/lib/{unit['Service']['StateDirectory']}"

    server = SingleProcess(tmp_path)
    used.append(server)
    # The environment overrides the file, whose folder and ports are the machine's.
    place = {"DATA": server.data, "HTTP": server.http, "GRPC": server.grpc}
    server.server.command = [
        *("env", "-i", *(f"HOPGRAPH_{name}={value}" for name, value in place.items())),
        *(f"{root}{word}" if word.startswith("/") else word for word in words),
    ]
    program, examples = root / "usr/bin/hopgraph", root / "usr/share/doc/hopgraph/examples"
    with server:
        output(program, "load", "--server", server.grpc, "people.ttl", cwd=examples)
        assert server.server.terminate() == 0
        server.start()
        query = ["query", "--server", server.grpc, "--format=csv", "--file=sushi.rq"]
        assert output(program, *query, cwd=examples).split() == ["name", "Alice", "Erin"]


def test_the_development_package_builds_the_sushi_example(packages, package, tmp_path):
    (file,) = packages.glob("libhopgraph-dev_*.deb")
    version = output("dpkg-deb", "-f", package, "Version").strip()
    assert output("dpkg-deb", "-f", file, "Depends").strip() == f"hopgraph (= {version})"
    output("dpkg-deb", "--extract", file, tmp_path / "root")
    source = shutil.copytree(ROOT / "examples" / "client", tmp_path / "source")
    build, prefix = tmp_path / "build", tmp_path / "root/usr"
    output("cmake", "-GNinja", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert f"hopgraph_DIR:PATH={prefix}/" in (build / "CMakeCache.txt").read_text()
    output("cmake", "--build", build)
    people = output(build / "sushi", "--data", tmp_path / "db", ROOT / "examples" / "people.ttl")
    assert people == "Alice\nErin\n"


def test_the_package_depends_on_the_owner_of_each_library(package, root):
    program = root / "usr/bin/hopgraph"
    dynamic = output("readelf", "--dynamic", program)
    assert "RUNPATH" not in dynamic
    needed = [f"*-linux-gnu/{name}" for name in re.findall(r"NEEDED.*\[(.*)\]", dynamic)]
    owners = set(re.findall(r"^[^:]+(?=:)", output("dpkg-query", "--search", *needed), re.M))
    depends = {each.split()[0] for each in output("dpkg-deb", "-f", package, "Depends").split(",")}
    assert "libc6" in owners
    for owner in owners:
        provided = output("dpkg-query", "--show", "--showformat=${Provides}", owner)
        assert depends & {owner, *provided.replace(",", " ").split()}, owner


def test_removal_touches_neither_data_nor_changed_settings(package, root):
    assert (root / "DEBIAN/conffiles").read_text().split() == ["/etc/hopgraph/serve.toml"]
    assert not (root / "var").exists()
    listing = [line.split() for line in output("dpkg-deb", "--contents", package).splitlines()]
    assert {entry[1] for entry in listing} == {"root/root"}
    assert {entry[0] for entry in listing} == {"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--"}
