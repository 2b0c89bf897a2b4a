"""Measures what each role of a cluster pays for a commit, a query, a load and a move.

python -m bench.cluster_costs
"""

import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from tests.integration.harness import Cluster, Process

REQUESTS = 4000
STATEMENTS = 2_000_000
IDLE_SECONDS = 4


def report(name: str, roles: Mapping[str, Process], count: int, work: Callable[[], object]) -> None:
    """Prints the wall time and each role's CPU time, in microseconds for each of `count`."""
    before = {role: process.cpu_seconds() for role, process in roles.items()}
    start = time.monotonic()
    work()
    costs = {"wall": time.monotonic() - start}
    costs |= {role: process.cpu_seconds() - before[role] for role, process in roles.items()}
    print(name, *(f"{role}={cost / count * 1e6:.2f}" for role, cost in costs.items()), flush=True)


def arrange(cluster: Cluster) -> tuple[dict[str, Process], int]:
    """Puts all data on two followers. Returns the roles, and the node that holds nothing."""
    cluster.client.add("<urn:s0> <urn:p> <urn:o0> .")
    nodes = cluster.admin.status()["nodes"]
    (sequencer,) = (node["id"] for node in nodes if node["sequencer"])
    holder, second, bystander = (node["id"] for node in nodes if not node["sequencer"])
    for predicate, wanted in [("urn:p", {holder, second}), ("@dictionary", {sequencer, second})]:
        held = set(cluster.holders(predicate)[0])
        for source, target in zip(held - wanted, wanted - held, strict=True):
            cluster.admin.run("move", predicate, "--from", source, "--to", target)
    roles = {"etcd": cluster.etcd, "coordinator": cluster.server}
    for role, node in [("sequencer", sequencer), ("holder", holder), ("bystander", bystander)]:
        roles[role] = cluster.node_process(node)
    return roles, bystander


def measure(cluster: Cluster) -> None:
    roles, bystander = arrange(cluster)
    client = cluster.client
    latencies = []
    path = cluster.folder / "edges.nt"

    def load() -> None:
        cluster.load(path)
        client.ask("ASK { ?s <urn:p> ?o }")  # A holder must have applied it.

    def commit() -> None:
        for number in range(REQUESTS):
            client.update(f"INSERT DATA {{ <urn:s0> <urn:p> {number} }}")

    def query() -> None:
        for number in range(REQUESTS):
            start = time.monotonic()
            client.ask(f"ASK {{ <urn:s0> <urn:p> {number} }}")
            latencies.append(time.monotonic() - start)

    report("idle second", roles, IDLE_SECONDS, lambda: time.sleep(IDLE_SECONDS))
    report("commit", roles, REQUESTS, commit)
    report("one-hop query", roles, REQUESTS, query)
    print(f"  p99={statistics.quantiles(latencies, n=100)[98] * 1e6:.0f}")
    with path.open("w") as out:
        out.writelines(
            f"<urn:s{n // 8}> <urn:p> <urn:s{n * 7919 % (STATEMENTS // 8)}> .\n"
            for n in range(STATEMENTS)
        )
    # The predicate is not empty yet. Each load brings as many new names.
    report("statement loaded through the log", roles, STATEMENTS, load)
    cluster.client.update("DROP ALL")
    path.write_text(path.read_text().replace("<urn:s", "<urn:t"))
    time.sleep(IDLE_SECONDS)
    report("statement loaded as tables", roles, STATEMENTS, load)
    time.sleep(IDLE_SECONDS)  # For the folds.
    report(
        "moved statement",
        roles,
        STATEMENTS,
        lambda: cluster.admin.run("move", "urn:p", "--to", bystander),
    )


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        Cluster(Path(folder), nodes=4, storage_options=["--replicas=2"]) as running,
    ):
        measure(running)
