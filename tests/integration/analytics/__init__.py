"""Tests of the graph algorithms, and what they share."""

import random
import re
import subprocess
from collections.abc import Iterable
from typing import Any

from tests.integration.harness import Client, Deployment, binary, run_hopgraph

PREFIXES = """
PREFIX : <urn:v:> PREFIX cray: <http://cray.com/> PREFIX graph: <urn:hopgraph:graph:>
"""
PLUGINS = ["--plugins", str(binary().parent / "test-plugins")]
EDGES = "CONSTRUCT { ?s :link ?o } WHERE { ?s :link ?o }"
LINKS = ("--edges", "urn:v:link")

Edge = tuple[int, int]


def random_edges(seed: int, vertices: int, count: int, loops: bool = False) -> list[Edge]:
    """Distinct edges with skewed degrees, among vertices that all have some."""
    draw = random.Random(seed)
    ends = [int(vertices * draw.random() ** 2) for _ in range(2 * count)]
    edges = {(a, b) for a, b in zip(ends[::2], ends[1::2], strict=True) if loops or a != b}
    used = sorted({end for edge in edges for end in edge})
    draw.shuffle(used)
    numbers = {end: number for number, end in enumerate(used)}
    return sorted((numbers[a], numbers[b]) for a, b in edges)


def add_edges(client: Client, edges: Iterable[Edge]) -> None:
    client.add("".join(f"<urn:v:{a}> <urn:v:link> <urn:v:{b}> .\n" for a, b in edges))


def add_weighted_edges(client: Client, edges: Iterable[tuple[int, int, object]]) -> str:
    """Returns the CONSTRUCT and WHERE that read them."""
    client.add(
        "".join(
            f"[] <urn:v:from> <urn:v:{a}> ; <urn:v:to> <urn:v:{b}> ; <urn:v:weight> {weight} .\n"
            for a, b, weight in edges
        )
    )
    return "CONSTRUCT { ?s ?w ?o } WHERE { ?e :from ?s ; :to ?o ; :weight ?w }"


def _number(text: str) -> float:
    text = text.removeprefix("urn:v:")
    return int(text) if re.fullmatch(r"-?\d+", text) else float(text)


def invoke(client: Client, call: str, columns: int = 2, graph: str = EDGES) -> list[Any]:
    """The sorted rows, with each vertex as its number."""
    names = [f"c{column}" for column in range(columns)]
    producing = " ".join(f"?{name}" for name in names)
    text = f"{PREFIXES} SELECT * {{ {graph} INVOKE {call} PRODUCING {producing} }}"
    solutions = client.query(text).json()["results"]["bindings"]
    return sorted(tuple(_number(row[name]["value"]) for name in names) for row in solutions)


def run_command(deployment: Deployment, *arguments: str) -> list[str]:
    return ["run", "--server", deployment.grpc, "--format", "csv", *arguments]


def run(
    deployment: Deployment, *arguments: str, check: bool = True
) -> subprocess.CompletedProcess[str]:
    return run_hopgraph(*run_command(deployment, *arguments), check=check)


def csv_rows(text: str) -> list[Any]:
    return sorted(tuple(map(_number, line.split(","))) for line in text.splitlines()[1:])


def groups(labels: Iterable[tuple[int, object]]) -> set[frozenset[int]]:
    members: dict[object, set[int]] = {}
    for vertex, label in labels:
        members.setdefault(label, set()).add(vertex)
    return set(map(frozenset, members.values()))
