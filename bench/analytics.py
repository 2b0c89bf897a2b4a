"""Compares PageRank, BFS, components and triangles with NetworKit's, on R-MAT graphs.

python -m bench.analytics [--scales 20 22] [--runs 3] [--cluster SCALE]
"""

import argparse
import csv
import math
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import networkit
import numpy as np

from tests.integration.harness import Cluster, Deployment, SingleProcess, binary, run_hopgraph

T = TypeVar("T")
ITERATIONS = 20
PAGERANK = ["pagerank", "--param", "threshold=0", "--param", f"iterations={ITERATIONS}"]
# A peer's run that takes this long is not repeated.
LONG_SECONDS = 5


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.monotonic()
    return work(), time.monotonic() - start


def print_row(*cells: object) -> None:
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def print_head(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def beside(ours: float, theirs: float) -> list[object]:
    return [ours, theirs, f"{theirs / ours:.1f}x"]


def load(scale: int, *place: str | Path) -> None:
    command = [str(binary().parent / "generate_rmat"), str(scale), "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as generator:
        subprocess.run([binary(), "load", *place, "-"], stdin=generator.stdout, check=True)


@dataclass
class Job:
    """One `hopgraph run`."""

    output: str
    total: float
    compute: float
    supersteps: int
    bytes_sent: int

    def column(self) -> dict[int, str]:
        rows = csv.reader(self.output.splitlines()[1:])
        return {int(vertex.removeprefix("v:")): value for vertex, value in rows}


def run(deployment: Deployment, arguments: Sequence[str]) -> Job:
    options = ["--server", deployment.grpc, "--edges", "v:link", "--format", "csv", "--progress"]
    result, total = timed(lambda: run_hopgraph("run", *arguments, *options))
    last = re.findall(r"(\d+) supersteps, (\d+) bytes sent, ([\d.]+) s", result.stderr)[-1]
    return Job(result.stdout, total, float(last[2]), int(last[0]), int(last[1]))


def export(deployment: Deployment, file: Path) -> Any:
    """The edges as an array of pairs of numbers, by the quickest way found."""
    query = ["query", "--server", deployment.grpc, "--format", "tsv", "SELECT * { ?s <v:link> ?o }"]
    with (
        subprocess.Popen([binary(), *query], stdout=subprocess.PIPE) as source,
        file.open("w") as out,
    ):
        subprocess.run(["tr", "-d", "<v:>"], stdin=source.stdout, stdout=out, check=True)
    return np.loadtxt(file, dtype=np.uint64, skiprows=1)


def peer_graph(edges: Any, directed: bool) -> tuple[Any, Any]:
    """The graph without unused numbers, and each of its vertices' own number."""
    used = np.zeros(int(edges.max()) + 1, dtype=bool)
    used[edges] = True
    sources, targets = (np.cumsum(used, dtype=np.uint64) - np.uint64(1))[edges.T]
    if not directed:
        pairs = np.minimum(sources, targets) << np.uint64(32) | np.maximum(sources, targets)
        pairs = np.sort(pairs[sources != targets])
        pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])]
        sources, targets = pairs >> np.uint64(32), pairs & np.uint64(0xFFFFFFFF)
    graph = networkit.Graph(int(used.sum()), directed=directed)
    graph.addEdges((np.ascontiguousarray(sources), np.ascontiguousarray(targets)))
    return graph, np.flatnonzero(used)


def peer_pagerank(graph: Any) -> Any:
    sinks = networkit.centrality.SinkHandling.DistributeSinks
    ranking = networkit.centrality.PageRank(graph, 0.85, 0, distributeSinks=sinks)
    ranking.maxIterations = ITERATIONS
    return ranking.run()


def median_time(work: Callable[[], Any], runs: int) -> tuple[Any, float]:
    result, first = timed(work)
    more = [timed(work)[1] for _ in range(runs - 1 if first < LONG_SECONDS else 0)]
    return result, statistics.median([first, *more])


def compare(server: Deployment, scale: int, runs: int) -> Iterable[tuple[float, float]]:
    """Prints a row for each algorithm, and yields its ratios in compute time and in all."""
    edges, exporting = timed(lambda: export(server, server.folder / "edges.tsv"))
    hub = int(np.bincount(edges[:, 0].astype(np.int64)).argmax())

    def row(arguments: Sequence[str], agrees: Callable[[Job], bool]) -> tuple[float, float]:
        jobs = [run(server, arguments) for _ in range(runs)]
        if not agrees(jobs[0]):
            raise AssertionError(f"the answers of {arguments[0]} differ")
        compute = statistics.median(job.compute for job in jobs)
        total = statistics.median(job.total for job in jobs)
        theirs = exporting + building + peer_compute
        cells = [*beside(compute, peer_compute), *beside(total, theirs)]
        print_row(scale, arguments[0], *cells)
        return peer_compute / compute, theirs / total

    (graph, names), building = timed(lambda: peer_graph(edges, directed=True))
    ranking, peer_compute = median_time(lambda: peer_pagerank(graph), runs)
    ranks = ranking.scores()
    yield row(
        PAGERANK,
        lambda job: np.allclose(
            [float(rank) for _, rank in sorted(job.column().items())], ranks, rtol=1e-6, atol=0
        ),
    )
    start = int(np.searchsorted(names, hub))
    search, peer_compute = median_time(
        lambda: networkit.distance.BFS(graph, start, storePaths=False).run(), runs
    )
    far = zip(names.tolist(), search.getDistances(), strict=True)
    hops = {vertex: str(int(distance)) for vertex, distance in far if distance < len(names)}
    yield row(["bfs", "--source", f"v:{hub}"], lambda job: job.column() == hops)

    del ranking, search, graph
    (graph, names), building = timed(lambda: peer_graph(edges, directed=False))
    kinds = [
        networkit.components.ConnectedComponents,
        networkit.components.ParallelConnectedComponents,
    ]
    found, peer_compute = min(
        (median_time(lambda kind=kind: kind(graph).run(), runs) for kind in kinds),  # type: ignore[misc]
        key=lambda result: result[1],
    )
    sizes = sorted(found.getComponentSizes().values())
    yield row(
        ["weak_components"], lambda job: sorted(Counter(job.column().values()).values()) == sizes
    )
    clustering, peer_compute = median_time(
        lambda: networkit.centrality.LocalClusteringCoefficient(graph, turbo=True).run(), runs
    )
    degrees = map(graph.degree, graph.iterNodes())
    shares = zip(clustering.scores(), degrees, strict=True)
    counts = (str(round(share * math.comb(degree, 2))) for share, degree in shares)
    triangles = dict(zip(names.tolist(), counts, strict=True))
    yield row(["vertex_triangles"], lambda job: job.column() == triangles)


def describe_cluster(folder: Path, scale: int) -> None:
    with Cluster(folder) as cluster:
        load(scale, "--server", cluster.grpc)
        edges = export(cluster, folder / "edges.tsv").astype(np.int64)
        hub = np.bincount(edges[:, 0]).argmax()
        print_head("Three nodes", "Supersteps", "MB sent in each", "Compute, s", "In all, s")
        partition = ["partition", "--param", "parts=3"]
        bfs = ["bfs", "--source", f"v:{hub}"]
        for arguments in [PAGERANK, bfs, ["weak_components"], ["triangles"], partition]:
            job = run(cluster, arguments)
            each = job.bytes_sent / job.supersteps / 1e6
            print_row(arguments[0], job.supersteps, each, job.compute, job.total)
        parts = np.zeros(edges.max() + 1, dtype=np.int8)
        for vertex, part in job.column().items():
            parts[vertex] = int(part)
        # The generator has shuffled the numbers, so their remainders are a hash.
        for name, placed in [("partition", parts[edges]), ("hashing", edges % 3)]:
            print(f"{name} cuts {np.mean(placed[:, 0] != placed[:, 1]):.1%} of the edges")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scales", type=int, nargs="*", default=[20, 22])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--cluster", type=int, metavar="SCALE", help="also on three nodes")
    options = parser.parse_args()
    print(f"NetworKit {networkit.__version__}, {networkit.getMaxNumberOfThreads()} threads")
    peer = ["NetworKit", "Ratio"]
    print_head("Scale", "Algorithm", "Compute, s", *peer, "In all, s", *peer)
    ratios: list[tuple[float, float]] = []
    for scale in options.scales:
        with tempfile.TemporaryDirectory() as folder:
            server = SingleProcess(Path(folder))
            load(scale, "--data", server.data)
            with server:
                ratios += compare(server, scale, options.runs)
    if ratios:
        compute, total = map(statistics.geometric_mean, zip(*ratios, strict=True))
        print(f"\nGeometric mean: {compute:.1f}x in compute (target 2x), {total:.1f}x in all (5x)")
    if options.cluster:
        with tempfile.TemporaryDirectory() as folder:
            describe_cluster(Path(folder), options.cluster)


if __name__ == "__main__":
    main()
