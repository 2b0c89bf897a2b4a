"""Opens a copy of each release's fixtures, compares all that it holds, and writes to it."""

import json
import re
import shutil
from contextlib import ExitStack, closing

import pytest

from tests.integration.harness import Cluster, DqlError, SingleProcess, objects, run_hopgraph
from tests.integration.harness.secured import Secured

from .contents import CY, FEED, POST
from .questions import answer, changes, exports
from .release import KEPT, Release, built_version
from .writer import write_release

VERSIONS = sorted(folder.name for folder in KEPT.iterdir())


@pytest.fixture(params=VERSIONS)
def release(request):
    return Release(KEPT / request.param)


@pytest.fixture
def prepare(used, tmp_path_factory):
    """Gives a deployment with users and TLS that has not started."""
    with ExitStack() as stack:

        def prepared(kind, **options):
            used.append(kind(tmp_path_factory.mktemp(kind.__name__), **options))
            site = stack.enter_context(closing(Secured(used[-1])))
            stack.callback(site.deployment.check)
            return site

        yield prepared


def open_data(prepare, release):
    site = prepare(SingleProcess)
    release.unpack("data", site.deployment.data)
    site.deployment.start()
    return site


def compare(site, release):
    """Returns the guardian."""
    users = {name: site.user(name, password) for name, password in release.passwords().items()}
    root, lines = users["groot"], release.lines()
    for name, exported in exports(root).items():
        # As sets first, so that a failure shows only what differs.
        assert {line[:200] for line in set(exported) ^ set(lines[name])} == set(), name
        assert len(exported) == len(lines[name]), name
    for question, kept in release.answers():
        assert answer(users[question.user], question) == kept, question
    return root


def assert_indexes_answer(root, release):
    """A search that scans finds the same, so the answers do not show that an index is there."""
    profiles = "".join(
        root.http.request(
            "POST", "/query?explain=profile", question.request, {"Content-Type": "application/dql"}
        ).text
        for question, _ in release.answers()
        if question.kind == "dql" and question.user == "groot"
    )
    served = {
        match[1]
        for match in re.finditer(r"by (\w+) index.*", profiles)
        if "scanned" not in match[0]
    }
    assert served >= {"term", "fulltext", "trigram", "ngram", "geo"}, profiles


def write_and_restart(site, root):
    def found(function):
        return [each["uid"] for each in root.dql.query(f"{{ q(func: {function}) {{ uid }} }}")["q"]]

    before = exports(root)
    lees = found('anyofterms(name, "lee")')
    uid = root.dql.set('_:new <name> "New Lee"')["new"]
    assert not any(f"<{uid}>" in line for line in before["dgraph"])
    with pytest.raises(DqlError, match="unique"):
        root.dql.set(f'<{uid}> <email> "ann@example.org"')
    added = "<http://example.org/hub> <http://example.org/member> <urn:newcomer> ."
    erased = "<http://example.org/hub> <http://example.org/member> <http://example.org/m1> ."
    first_reading = FEED.splitlines()[0]
    root.http.update(f"INSERT DATA {{ {added} }} ; DELETE DATA {{ {erased} {first_reading} }}")
    # The feed knows these lines, so it does not bring the first back.
    root.run("load", "--follow", "--feed", "readings", "-", stdin=FEED)
    root.objects().write(objects.add(int(uid, 16), "likes", POST, 1000))

    site.deployment.server.kill()
    site.deployment.start()
    node, post = (f"<urn:hopgraph:node:{each}>" for each in (uid, hex(POST)))
    was, now = set(before["nquads"]), set(exports(root)["nquads"])
    assert was - now == {erased, first_reading}
    assert now - was == {
        added,
        f'{node} <urn:hopgraph:predicate:name> "New Lee" .',
        f"{node} <urn:hopgraph:predicate:likes> {post} .",
        f"{post} <urn:hopgraph:predicate:liked_by> {node} .",
    }
    assert found('anyofterms(name, "lee")') == [*lees, uid]


def check_whole(site, release):
    root = compare(site, release)
    assert_indexes_answer(root, release)
    write_and_restart(site, root)


def test_the_built_version_has_fixtures():
    assert built_version() in VERSIONS, "see Format fixtures in docs/development.md"


def test_a_data_folder_opens(prepare, release):
    check_whole(open_data(prepare, release), release)


def test_a_data_folder_keeps_its_history_and_its_backups_go_on(prepare, release, tmp_path):
    root = open_data(prepare, release).user("groot", release.passwords()["groot"])
    kept = release.lines()["changes"]
    assert changes(root, kept[-1]["position"]) == kept
    backups = shutil.copytree(release.backups, tmp_path / "backups")
    root.http.update("INSERT DATA { <urn:later> <urn:p> 1 }")
    assert "-changes-" in root.run("backup", "--to", backups)
    restored = prepare(SingleProcess)
    run_hopgraph("restore", "--data", restored.deployment.data, "--from", backups)
    restored.deployment.start()
    assert exports(restored.user("groot", root.password)) == exports(root)


def test_a_storage_nodes_folder_opens(prepare, release):
    site = prepare(Cluster, nodes=1)
    cluster = site.deployment
    folder = cluster.folder / cluster.storage[0].name
    release.unpack("node", folder)
    cluster.etcd.start()
    recover = ["cluster", "recover", "--etcd", cluster.etcd_address, *site.node_options]
    run_hopgraph(*recover, "--data", folder)
    cluster.start()
    tablets = json.loads(site.root.run("cluster", "status", "--format", "json"))["tablets"]
    (pieces,) = (each["pieces"] for each in tablets if each["predicate"] == "name")
    assert [piece["from"] for piece in pieces] == [None, hex(CY)]
    check_whole(site, release)


def test_a_backup_restores(prepare, release, kind):
    files = sorted(file.name for file in release.backups.iterdir())
    assert [name.split("-")[1] for name in files] == ["full", "changes"]
    site = prepare(kind)
    site.deployment.start()
    site.root.run("restore", "--from", release.backups)
    check_whole(site, release)


def test_the_next_release_can_write_its_own(prepare, tmp_path):
    release = Release(tmp_path / "release")
    write_release(release, tmp_path)
    compare(open_data(prepare, release), release)
