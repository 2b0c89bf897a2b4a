"""Times a full backup of the social graph and its restore, beside a load of the same statements.

python -m bench.backup 1000000 10000000
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.integration.harness import ROOT, Cluster, SingleProcess, run_hopgraph

STATEMENTS = "?s ?p ?o"


def timed(what: str, *arguments: str | Path) -> None:
    start = time.monotonic()
    run_hopgraph(*arguments)
    print(f"  {what}: {time.monotonic() - start:.2f} s", flush=True)


def measure(triples: str, folder: Path) -> None:
    print(f"{triples} triples")
    graph, backups = folder / "graph.nt", folder / "backups"
    with graph.open("w") as out:
        subprocess.run([ROOT / "build/generate_social", triples, "1"], stdout=out, check=True)
    source = SingleProcess(folder / "source")
    timed("load --data", "load", "--data", source.data, graph)
    graph.unlink()
    with source:
        timed("backup --server", "backup", "--server", source.grpc, "--to", backups)
        count = source.client.count(STATEMENTS)
    size = sum(path.stat().st_size for path in backups.iterdir())
    print(f"  {count} statements in {size / 1e6:.1f} MB")
    timed("restore --check", "restore", "--check", "--from", backups)
    target = SingleProcess(folder / "target")
    timed("restore --data", "restore", "--data", target.data, "--from", backups)
    with target:
        assert target.client.count(STATEMENTS) == count
    with Cluster(folder / "cluster") as cluster:
        timed("restore into three nodes", "restore", "--server", cluster.grpc, "--from", backups)
        assert cluster.client.count(STATEMENTS) == count
        timed("backup of three nodes", "backup", "--server", cluster.grpc, "--to", folder / "again")


def main() -> None:
    for triples in sys.argv[1:] or ["1000000"]:
        with tempfile.TemporaryDirectory() as folder:
            measure(triples, Path(folder))


if __name__ == "__main__":
    main()
