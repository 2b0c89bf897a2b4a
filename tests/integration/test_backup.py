"""`hopgraph backup` and `hopgraph restore`."""

import itertools
import re
import shutil
import threading
from contextlib import closing

import pytest

from tests.integration.harness import Client, Cluster, DqlClient, SingleProcess, run_hopgraph

SCHEMA = """name: string @index(term) @lang .
friend: [uid] @reverse @count .
secret: password .
type Person { name friend }"""
PEOPLE = """{
  all(func: has(name)) { uid name@* age friend @facets { uid } ~friend { uid } count(friend) }
  found(func: anyofterms(name, "ann")) { uid checkpwd(secret, "open sesame") }
}"""
RDF = """<urn:s> <urn:p> [ <urn:q> "01"^^<http://www.w3.org/2001/XMLSchema#integer>, "é"@fr ] .
<urn:g> { <urn:s> <urn:p> <urn:o> }"""


def back_up(deployment, folder, *options):
    """The commit, and what else the command said."""
    result = run_hopgraph("backup", "--server", deployment.grpc, "--to", folder, *options)
    return int(re.search(r"commit (\d+)", result.stdout)[1]), result.stdout + result.stderr


def restore(deployment, folder, *options, check=True):
    command = ["restore", "--server", deployment.grpc, "--from", folder, *options]
    return run_hopgraph(*command, check=check)


def contents(client):
    dql = DqlClient(client)
    statements = sorted(client.request("GET", "/store").checked().text.splitlines())
    graphs = sorted(client.values("SELECT ?g { GRAPH ?g {} }"))
    return statements, graphs, dql.query("schema {}"), dql.query(PEOPLE)


def fill(client):
    dql = DqlClient(client)
    dql.alter(SCHEMA)
    dql.set('_:a <name> "Ann Lee"', '_:a <secret> "open sesame"', "_:a <friend> _:b (since=2020)")
    dql.set('<0xffffff> <name> "Far"@en', '<0x1> <age> "7"', '<0x2> <age> "old"')
    dql.alter("age: int .")
    client.add(RDF)
    client.update("CREATE GRAPH <urn:empty>")


@pytest.mark.parametrize("target_kind", [SingleProcess, Cluster])
def test_everything_comes_back_at_each_commit(launch, kind, target_kind, tmp_path):
    source = launch(kind)
    dql = DqlClient(source.client)
    fill(source.client)
    if kind is Cluster:
        source.admin.run("split", "name", "--at", "0x100")
    first, said = back_up(source, tmp_path)
    assert "-full-" in said
    states = {first: contents(source.client)}

    transaction = dql.stage('_:c <name> "Cy"', "_:c <friend> <0x1> (close=true)")
    second = dql.commit(transaction)["extensions"]["txn"]["commit_ts"]
    states[second] = contents(source.client)
    dql.alter({"drop_attr": "age"})
    dql.alter("age: string .")
    assert "-changes-" in back_up(source, tmp_path)[1]
    source.client.update("DROP GRAPH <urn:g> ; INSERT DATA { <urn:new> <urn:p> 1 }")
    dql.delete("<0x1> <friend> *")
    last, said = back_up(source, tmp_path)
    assert "-changes-" in said
    assert "nothing has changed" in back_up(source, tmp_path)[1]
    states[last] = contents(source.client)

    for commit, expected in states.items():
        target = launch(target_kind, **({"nodes": 2} if target_kind is Cluster else {}))
        options = [] if commit == last else ["--at", str(commit)]
        assert restore(target, tmp_path, *options).stdout == f"restored commit {commit}\n"
        assert contents(target.client) == expected
        fresh = DqlClient(target.client).set(*(f'_:n{n} <name> "New"' for n in range(3)))
        assert not {person["uid"] for person in expected[3]["all"]} & set(fresh.values())
        target.kill()


def test_large_predicates_come_back_as_tables_with_their_later_changes(launch, kind, tmp_path):
    source = launch(SingleProcess)
    dql = DqlClient(source.client)
    dql.alter(SCHEMA)
    uids = [hex(n) for n in range(1, 5001)]
    dql.set(*(f'<{uid}> <name> "Ann n{uid}"' for uid in uids))
    dql.set(*(f'<{uid}> <age> "7"' for uid in uids))
    dql.set(*(f"<{a}> <friend> <{b}> (since=1)" for a, b in itertools.pairwise(uids)))
    lines = "".join(f"<urn:s{n}> <urn:p> {n} ; <urn:gone> {n} .\n" for n in range(5000))
    source.client.add(f"<urn:g> {{ {lines} }} {lines.replace('gone', 'p')}")
    back_up(source, tmp_path)

    def friend(subject, target):
        node = "<urn:hopgraph:node:{}>".format
        return f"{node(subject)} <urn:hopgraph:predicate:friend> {node(target)}"

    dql.set('<0x1> <name> "Bo"', '<0x1> <name> "Beau"@fr', "<0x1> <friend> <0x2> (since=2)")
    dql.set("<0x2> <friend> <0x3>", "<0x2> <friend> <0xfffff> (new=true)")
    dql.delete("<0x3> <friend> *", "<0x4> <friend> <0x5>", "<0x5> <name> *")
    source.client.update(f"INSERT DATA {{ {friend('0x4', '0x5')} . {friend('0x6', '0x7')} }}")
    dql.alter({"drop_attr": "age"})
    dql.set('<0x9> <age> "9"')
    source.client.update(
        "DELETE DATA { <urn:s1> <urn:p> 1 . GRAPH <urn:g> { <urn:s2> <urn:p> 2 } }"
    )
    commit, said = back_up(source, tmp_path)
    assert "-changes-" in said
    states = {commit: contents(source.client)}
    source.client.update("CLEAR NAMED ; INSERT DATA { GRAPH <urn:h> { <urn:s> <urn:p> 1 } }")
    commit, said = back_up(source, tmp_path)
    assert "-changes-" in said
    states[commit] = contents(source.client)

    for commit, expected in states.items():
        target = launch(kind)
        restore(target, tmp_path, "--at", str(commit))
        assert "filled 5 empty tablets" in target.server.log_tail()
        assert contents(target.client) == expected
        target.kill()


def test_a_backup_under_writes_is_one_snapshot(launch, kind, tmp_path):
    source = launch(kind)
    source.client.add("".join(f"<urn:s{n}> <urn:p{n % 7}> {n} .\n" for n in range(100_000)))
    stop, wrote = threading.Event(), threading.Semaphore(0)

    def write():
        with closing(Client(source.http)) as client:
            for n in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
                subject = f"<urn:s{n}>"
                client.update(
                    f"DELETE DATA {{ {subject} <urn:p{n % 7}> {n} }} ;"
                    f"INSERT DATA {{ {subject} <urn:first> {n} ; <urn:z> <urn:new{n}> }}"
                )
                wrote.release()

    writer = threading.Thread(target=write)
    writer.start()
    try:
        commits = []
        for _ in range(2):
            while wrote.acquire(blocking=False):
                pass
            assert wrote.acquire(timeout=60) and wrote.acquire(timeout=60)
            commits.append(back_up(source, tmp_path / "backups")[0])
    finally:
        stop.set()
        writer.join()

    counts = []
    for commit in commits:
        target = SingleProcess(tmp_path / str(commit))
        options = ["--from", tmp_path / "backups", "--at", str(commit)]
        run_hopgraph("restore", "--data", target.data, *options)
        with target:
            moved = target.client.values("SELECT ?n { ?s <urn:first> ?n } ORDER BY ?n")
            assert moved == list(map(str, range(len(moved))))
            assert target.client.count("?s <urn:first> ?n ; <urn:z> ?new") == len(moved)
            assert target.client.count("?s ?p ?o") == 100_000 + len(moved)
            counts.append(len(moved))
    assert 0 < counts[0] < counts[1]


def test_what_the_log_does_not_have_takes_a_full_backup(launch, tmp_path):
    source = launch(SingleProcess, ["--history", "1M"])
    source.client.update("INSERT DATA { <urn:s> <urn:p> 0 }")
    back_up(source, tmp_path)
    source.client.add("".join(f"<urn:s{n}> <urn:q> {n} .\n" for n in range(200_000)))
    assert "making a full backup" in back_up(source, tmp_path)[1]
    for n in range(30):
        source.client.update(f"INSERT DATA {{ <urn:s> <urn:p> '{str(n) * 50_000}' }}")
    assert "the changes since then are not kept" in back_up(source, tmp_path)[1]
    other = launch(SingleProcess)
    other.client.update("INSERT DATA { <urn:other> <urn:p> 0 }")
    assert "-full-" in back_up(other, tmp_path)[1]
    assert "-full-" in back_up(other, tmp_path, "--full")[1]
    assert len(run_hopgraph("restore", "--from", tmp_path, "--list").stdout.splitlines()) == 5


def test_a_folder_that_was_loaded_offline_is_backed_up_offline(tmp_path):
    rdf = RDF + "[] <urn:p> [] ."
    run_hopgraph("load", "--data", tmp_path / "a", "--format", "trig", "-", stdin=rdf)
    for update in ["INSERT DATA { [] <urn:p> 1 }", "INSERT DATA { [] <urn:p> 2 }"]:
        run_hopgraph("backup", "--data", tmp_path / "a", "--to", tmp_path / "backups")
        run_hopgraph("query", "--data", tmp_path / "a", update)
    run_hopgraph("backup", "--data", tmp_path / "a", "--to", tmp_path / "backups")
    assert all(path.stat().st_mode & 0o077 == 0 for path in (tmp_path / "backups").glob("*.zst"))
    run_hopgraph("restore", "--data", tmp_path / "b", "--from", tmp_path / "backups")
    a, b = (run_hopgraph("export", "--data", tmp_path / name).stdout for name in "ab")
    assert sorted(a.splitlines()) == sorted(b.splitlines())
    assert len(a.splitlines()) == 7


@pytest.mark.parametrize("deleted", [1, 2], ids=["full", "changes"])
def test_a_backup_never_builds_on_a_deleted_one(server, tmp_path, deleted):
    for n in range(4):
        server.client.update(f"INSERT DATA {{ <urn:s> <urn:p> {n} }}")
        back_up(server, tmp_path, *(["--full"] if n == 1 else []))
    sorted(tmp_path.glob("*.zst"))[deleted].unlink()
    commit, said = back_up(server, tmp_path)
    assert "-full-" in said
    assert (
        f"commit {commit} can be" in run_hopgraph("restore", "--check", "--from", tmp_path).stdout
    )


def test_damage_is_refused_before_anything_is_written(launch, tmp_path):
    source, target = launch(SingleProcess), launch(SingleProcess)
    sound = tmp_path / "sound"
    for n in range(3):
        source.client.update(f"INSERT DATA {{ <urn:s> <urn:p> 'value {n}' }}")
        last, _ = back_up(source, sound)

    def flip(path, at):
        content = bytearray(path.read_bytes())
        content[at] ^= 1
        path.write_bytes(content)

    harms = [
        *((0, lambda path, at=at: flip(path, at), "is damaged") for at in (0, 40, -1)),
        (2, lambda path: flip(path, -10), "is damaged"),
        (2, lambda path: path.write_bytes(path.read_bytes()[:-5]), "is damaged"),
        (2, lambda path: path.write_bytes(b""), "is damaged"),
        (1, lambda path: path.unlink(), "is missing"),
        (0, lambda path: path.unlink(), "no full backup"),
    ]
    for number, (index, harm, message) in enumerate(harms):
        folder = shutil.copytree(sound, tmp_path / str(number))
        harm(sorted(folder.glob("*.zst"))[index])
        for place in (["--server", target.grpc], ["--data", tmp_path / "new"], ["--check"]):
            result = run_hopgraph("restore", *place, "--from", folder, check=False)
            assert (result.returncode, message in result.stderr) == (1, True), result.stderr
    assert not (tmp_path / "new").exists()
    assert (
        "no backup has commit" in restore(target, sound, "--at", str(2 * last), check=False).stderr
    )
    assert "not empty" in restore(source, sound, check=False).stderr
    restore(target, sound)
    assert target.client.count("?s ?p ?o") == 3


def test_users_and_namespaces_come_back_and_only_to_a_closed_server(site, launch, tmp_path):
    site.root.http.update("DROP ALL ; INSERT DATA { <urn:s> <urn:seen> 1 ; <urn:hidden> 2 }")
    reader = site.add_user("archivist", "read urn:seen")
    tenant = site.add_namespace()
    tenant.http.update("INSERT DATA { <urn:t> <urn:own> 3 }")
    site.root.run("backup", "--to", tmp_path / "backups")
    refused = restore(launch(SingleProcess), tmp_path / "backups", check=False)
    assert "the backup has users" in refused.stderr

    with closing(type(site)(SingleProcess(tmp_path / "target"))) as target:
        target.deployment.start()
        target.root.run("restore", "--from", tmp_path / "backups")
        for user, values in [(reader, ["1"]), (tenant, ["3"]), (site.root, ["1", "2"])]:
            again = target.user(user.name, user.password)
            assert again.http.values("SELECT ?o { ?s ?p ?o } ORDER BY ?o") == values
