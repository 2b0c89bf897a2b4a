"""TAO's mix on the Objects service and on Dgraph, and a long list against a short one."""

import argparse
import json
import statistics
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from random import Random
from typing import NamedTuple

from bench.engines.base import Resources, run, timed
from bench.engines.dgraph import Dgraph
from tests.integration.harness import Cluster, Deployment, SingleProcess, binary, run_hopgraph
from tests.integration.harness.monitoring import Metrics
from tests.integration.harness.objects import ObjectsClient, add, count, newest

_MEGABYTES = 4096
_SCHEMA = """name: string .
version: int .
likes: [uid] {index} .
follows: [uid] {index} .
type Person {{
  name
  version
}}
"""


class Traffic(NamedTuple):
    protocol: str
    clients: int
    batch: int = 1
    staleness_ms: int = 0


_SINGLE = Traffic("objects", 16)
_STREAMED = Traffic("stream", 16)
_BATCHED = Traffic("objects", 8, 500)
_DQL = Traffic("dql", 16)
_TRAFFIC = {
    "serve": [_BATCHED, _SINGLE, _STREAMED, _STREAMED._replace(clients=64)],
    "cluster": [_BATCHED, _SINGLE, _SINGLE._replace(staleness_ms=100)],
}


def _generator() -> Path:
    return binary().parent / "tao_load"


def _schema(folder: Path, index: str = "@index(time)") -> Path:
    file = folder / "tao.schema"
    file.write_text(_SCHEMA.format(index=index))
    return file


def _measure(name: str, address: str, traffic: Traffic, options: argparse.Namespace) -> str:
    words = map(str, (options.objects, address, *traffic, options.warm_up, options.seconds))
    figures = json.loads(subprocess.check_output([_generator(), *words]))
    return (
        f"| {name} | {' | '.join(map(str, traffic))} | {figures['reads']:,} | {figures['writes']:,}"
        f" | {figures['p50']:.2f} | {figures['p99']:.2f} | {figures['edges']:.2f} |"
    )


def _lookups(deployment: Deployment) -> tuple[float, float]:
    metrics = Metrics(deployment.client)
    return metrics("hopgraph_object_cache_hits_total"), metrics(
        "hopgraph_object_cache_misses_total"
    )


def _mix_on_hopgraph(name: str, folder: Path, graph: Path, options: argparse.Namespace) -> None:
    kind = SingleProcess if name == "serve" else Cluster
    with kind(folder, ["--memory", f"{_MEGABYTES}M"]) as deployment:
        deployment.load("--schema", _schema(folder), graph)
        for traffic in _TRAFFIC[name]:
            before = _lookups(deployment)
            row = _measure(name, deployment.grpc, traffic, options)
            hits, misses = (
                new - old for new, old in zip(_lookups(deployment), before, strict=True)
            )
            print(f"{row} {hits / (hits + misses):.1%} |", flush=True)


def _mix_on_dgraph(folder: Path, graph: Path, options: argparse.Namespace) -> None:
    dgraph = Dgraph(folder, Resources(_MEGABYTES, options.dgraph))
    dgraph.schema = _schema(folder, index="")
    try:
        dgraph.load(graph)
        dgraph.start()
        for clients in (_DQL.clients, 4 * _DQL.clients):
            row = _measure("dgraph", dgraph.grpc, _DQL._replace(clients=clients), options)
            print(f"{row} |", flush=True)
    finally:
        dgraph.kill()


def _compare_lists(folder: Path, edges: int) -> None:
    """Each timed read follows a write to its list, so the cache does not answer it."""
    sizes, random = {1: 100, 2: edges}, Random(1)
    graph = folder / "lists.rdf"
    with graph.open("w") as out:
        for node, size in sizes.items():
            out.writelines(
                f"<{node:#x}> <likes> <{n + 10:#x}> (time={n * 7919 % size}) .\n"
                for n in range(size)
            )
    server = SingleProcess(folder, ["--memory", f"{_MEGABYTES}M"])
    run_hopgraph("load", "--data", server.data, "--schema", _schema(folder), graph)
    print("\n| Edges | Count, ms | Newest 50, ms | 50 from the middle, ms |\n|---|---|---|---|")
    with server, closing(ObjectsClient(server.grpc)) as client:
        for node, size in sizes.items():
            reads = [count(node, "likes"), newest(node, "likes"), newest(node, "likes", size // 2)]
            times: list[list[float]] = [[] for _ in reads]
            for turn in range(300 * len(reads)):
                client.write(add(node, "likes", 10 + random.randrange(size), size + turn))
                read = reads[turn % len(reads)]
                times[turn % len(reads)].append(timed(lambda: client.read(read)))  # noqa: B023
            results = client.read(*reads).results
            assert [results[0].count, *(len(r.associations) for r in results[1:])] == [size, 50, 50]
            medians = " | ".join(f"{1e3 * statistics.median(each):.2f}" for each in times)
            print(f"| {size:,} | {medians} |", flush=True)


def main() -> None:
    parts = ["serve", "cluster", "dgraph", "lists"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--dgraph", type=Path, help="its binary; without one, it is left out")
    parser.add_argument("--objects", type=int, default=100_000)
    parser.add_argument("--edges", type=int, default=10_000_000, help="of the long list")
    parser.add_argument("--warm-up", type=float, default=3)
    parser.add_argument("--seconds", type=float, default=5)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as work:
        graph = Path(work) / "tao.rdf"
        graph.write_text(run(_generator(), str(options.objects)))
        print("| Server | Calls | Clients | Batch | Staleness, ms | Reads/s | Writes/s |", end="")
        print(" p50, ms | p99, ms | Edges a read | Hits |\n" + "|---" * 11 + "|")
        for part in options.parts:
            folder = Path(work) / part
            folder.mkdir()
            if part == "lists":
                _compare_lists(folder, options.edges)
            elif part != "dgraph":
                _mix_on_hopgraph(part, folder, graph, options)
            elif options.dgraph:
                _mix_on_dgraph(folder, graph, options)


if __name__ == "__main__":
    main()
