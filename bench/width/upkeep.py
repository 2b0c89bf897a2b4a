"""What an operator does: restarts, backups, moves and splits."""

from bench.width.people import PREFIXES, load_people, people
from bench.width.trial import Trial, expect
from tests.integration.harness import Cluster, Deployment

_ALL = "?s ?p ?o"


def _restart(trial: Trial, name: str, deployment: Deployment) -> None:
    with trial.step(name):
        deployment.start()
        expect(deployment.client.count("<urn:hopgraph:node:0x1> ?p ?o"), 10)


def upkeep(trial: Trial) -> None:
    backups = trial.folder / "backups"
    with people(trial) as source:
        backup = ["backup", "--server", source.grpc, "--to", str(backups)]
        trial.command("full backup", *backup)
        source.client.update(
            PREFIXES + "DELETE { ?a :age ?x } INSERT { ?a :age 0 } WHERE { ?a :age ?x }"
        )
        source.kill()
        _restart(trial, "start after kill -9", source)
        trial.command("incremental backup", *backup)
        for process in reversed(source.processes):
            process.terminate()
        _restart(trial, "start after a stop", source)
    trial.command("restore --check", "restore", "--check", "--from", backups)
    trial.command("restore --data", "restore", "--data", trial.folder / "new", "--from", backups)
    with trial.deployment("target") as target:
        trial.command("restore --server", "restore", "--server", target.grpc, "--from", backups)
        expect(target.client.count(_ALL), trial.size)


def placement(trial: Trial) -> None:
    cluster = Cluster(trial.folder / "cluster", storage_options=["--replicas", "2"])
    with trial.watch(cluster):
        load_people(trial, cluster)
        manage = ["cluster", "--server", cluster.grpc]
        nodes = {node["id"] for node in cluster.admin.status()["nodes"]}
        (free,) = nodes - set(cluster.holders("knows")[0])
        trial.command("move", *manage, "move", "knows", "--to", str(free))
        trial.command("split", *manage, "split", "knows")
        trial.command("verify", *manage, "verify")
        trial.command("drain", *manage, "drain", str(free))
        cluster.admin.run("drain", free, "--cancel")
        trial.command("rebalance", *manage, "rebalance")
        expect(cluster.client.count(_ALL), trial.size)
