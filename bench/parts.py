"""The parts of the benchmark, and what each needs measured."""

from collections.abc import Iterable
from dataclasses import dataclass

from bench.engines import ENGINES
from bench.workload import Dataset, Query

INTERACTIVE = ("short", "complex")
LARGE_JOINS = ("lsqb", "large-join")
POINT_READS, EDGE_WRITES, LIVE_LOAD, STEADY_WRITES = (
    "point reads",
    "single edges",
    "batched live load",
    "steady writes",
)


@dataclass(frozen=True)
class Part:
    engines: tuple[str, ...]
    kinds: tuple[str, ...] | None = ()  # The classes of queries; None is all.
    rates: tuple[str, ...] = ()
    on_wordnet: bool = False


RDF_PEERS = ("virtuoso", "oxigraph")
_DQL = ("hopgraph-dql", "dgraph")
PARTS = {
    "sparql": Part(("hopgraph", *RDF_PEERS), None, on_wordnet=True),
    "cluster": Part(("cluster", *RDF_PEERS), None, on_wordnet=True),
    "lsqb": Part(("hopgraph", "ladybug"), ("lsqb",)),
    "dql": Part(_DQL, None, (POINT_READS,)),
    "load": Part(("hopgraph", "load-in-2gib", *RDF_PEERS, *_DQL)),
    "writes": Part(_DQL, rates=(EDGE_WRITES, LIVE_LOAD)),
    "size": Part(("hopgraph", "virtuoso"), on_wordnet=True),
    "busy": Part(("under-writes",), INTERACTIVE),
    "memory": Part(("hopgraph", "little-memory"), None),
    "cores": Part(("all-cores",), LARGE_JOINS),
}


@dataclass
class Task:
    """What one engine does on one dataset, besides loading it."""

    queries: list[Query]
    rates: list[str]


def tasks(dataset: Dataset, part_names: Iterable[str]) -> dict[str, Task]:
    """By engine."""
    parts = [PARTS[name] for name in part_names]
    if dataset.family == "wordnet":
        parts = [part for part in parts if part.on_wordnet]
    result = {}
    for name, engine in ENGINES.items():
        if own := [part for part in parts if name in part.engines]:
            queries = [
                query
                for query in dataset.queries(engine.language)
                if any(part.kinds is None or query.kind in part.kinds for part in own)
            ]
            result[name] = Task(queries, [rate for part in own for rate in part.rates])
    return result
