"""Writes the fixtures of the built program."""

import re
import shutil
import time
from contextlib import closing
from pathlib import Path

from tests.integration.harness import Cluster, SingleProcess, run_hopgraph
from tests.integration.harness.secured import Secured

from . import contents
from .questions import QUESTIONS, answer, changes, exports
from .release import Release

# So small that a little data makes a large fold and a staged load.
SMALL_BUDGET = ("--memory", "16M")
# A delta is folded once it is 1.5 s old.
FOLD_SECONDS = 3


def write_release(release: Release, scratch: Path) -> None:
    """The release's folder must not exist."""
    release.folder.mkdir(parents=True)
    _write_server(release, SingleProcess(scratch / "serve", SMALL_BUDGET))
    _write_node(release, Cluster(scratch / "cluster", nodes=1))


def _write_server(release: Release, server: SingleProcess) -> None:
    run_hopgraph("load", "--data", server.data, "--format", "trig", "-", stdin=contents.bulk_file())
    store, older_store = server.data / "store", server.folder / "older-store"
    with closing(Secured(server)) as site:
        server.start()
        root = site.root
        users = {user.name: user for user in contents.write_users(site)}
        contents.write_folded(root)
        time.sleep(FOLD_SECONDS)
        contents.write_additions(root)
        time.sleep(FOLD_SECONDS)
        contents.write_deltas(root)
        server.kill()
        shutil.copytree(store, older_store)

        server.start()
        contents.write_staged(root)
        root.run("backup", "--to", release.backups)
        contents.write_increment(root)
        (last_commit,) = re.findall(r"commit (\d+)", root.run("backup", "--to", release.backups))
        release.keep_answers(
            {name: user.password for name, user in users.items()},
            [(question, answer(users[question.user], question)) for question in QUESTIONS],
        )
        release.keep_lines(exports(root) | {"changes": changes(root, int(last_commit))})
    # As after a power cut, the later commits are only in the log.
    shutil.rmtree(store)
    older_store.rename(store)
    release.pack("data", server.data)


def _write_node(release: Release, cluster: Cluster) -> None:
    with closing(Secured(cluster)) as site:
        cluster.start()
        site.root.run("restore", "--from", release.backups)
        site.root.run("cluster", "split", "name", "--at", hex(contents.CY))
    release.pack("node", cluster.folder / cluster.storage[0].name)
