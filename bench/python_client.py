"""Times the Python client beside SPARQL JSON and N-Triples over HTTP, on one `hopgraph serve`.

python clients/python/hatch_build.py
PYTHONPATH=clients/python/src python -m bench.python_client

Fails if the answers differ, or if a DataFrame does not come at least 5x faster than through JSON.
"""

import argparse
import asyncio
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median

import pandas

import hopgraph
from bench import markdown
from tests.integration.harness import Client, SingleProcess

TARGET = 5
PREFIX = "http://example.org/"
TABLE = f"PREFIX : <{PREFIX}> SELECT ?person ?name ?age {{ ?person :name ?name ; :age ?age }}"
POINT = f"PREFIX : <{PREFIX}> SELECT ?name ?age {{ $person :name ?name ; :age ?age }}"
SMALL_QUERIES = 1000


def people(count: int) -> pandas.DataFrame:
    draw = random.Random(1)
    return pandas.DataFrame(
        {
            "id": range(count),
            "name": [f"Person {draw.getrandbits(40):x}" for _ in range(count)],
            "age": [draw.randrange(100) for _ in range(count)],
        }
    )


def load_frame(db: hopgraph.Client, frame: pandas.DataFrame) -> None:
    db.load(frame, "id", nodes={"id": PREFIX + "person/"})


def load_text(http: Client, frame: pandas.DataFrame) -> None:
    integer = "<http://www.w3.org/2001/XMLSchema#integer>"
    lines = [
        f'<{PREFIX}person/{key}> <{PREFIX}name> "{name}" .\n'
        f'<{PREFIX}person/{key}> <{PREFIX}age> "{age}"^^{integer} .\n'
        for key, name, age in zip(*(frame[column].tolist() for column in frame), strict=True)
    ]
    http.add("".join(lines), "application/n-triples")


def frame_through_json(http: Client) -> pandas.DataFrame:
    """By the shortest way: it knows each column's type, and looks at no term's."""
    solutions = json.loads(http.query(TABLE).body)["results"]["bindings"]
    return pandas.DataFrame(
        {
            "person": [each["person"]["value"] for each in solutions],
            "name": [each["name"]["value"] for each in solutions],
            "age": [int(each["age"]["value"]) for each in solutions],
        }
    )


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    kept = work()  # Freeing it is not timed.
    elapsed = time.perf_counter() - start
    del kept
    return elapsed


def in_turns(ways: Mapping[str, Callable[[], object]], runs: int) -> dict[str, float]:
    """The median seconds of each way."""
    rounds = [{name: seconds_of(work) for name, work in ways.items()} for _ in range(runs)]
    return {name: median(each[name] for each in rounds) for name in ways}


def report(title: str, seconds: Mapping[str, float], scale: float) -> None:
    """Each way is compared with the first."""
    baseline = next(iter(seconds.values()))
    rows = [
        [name, markdown.number(taken * scale), markdown.times(baseline / taken)]
        for name, taken in seconds.items()
    ]
    print(markdown.table([[title, "Time", "Speed"], *rows]), end="\n\n", flush=True)


def time_loads(folder: Path, frame: pandas.DataFrame, runs: int) -> None:
    """Each load gets an empty store."""
    texts, frames = [], []
    for run in range(runs):
        with SingleProcess(folder / f"text-{run}") as server:
            texts.append(seconds_of(lambda: load_text(server.client, frame)))
        with (
            SingleProcess(folder / f"frame-{run}") as server,
            hopgraph.Client(server.grpc, vocabulary=PREFIX) as db,
        ):
            frames.append(seconds_of(lambda: load_frame(db, frame)))
    seconds = {"N-Triples to `/store`": median(texts), "`load`": median(frames)}
    report(f"Load {len(frame):,} rows, ms", seconds, 1e3)


def time_tables(db: hopgraph.Client, http: Client, runs: int) -> float:
    """Returns how many times faster than through JSON a DataFrame comes."""
    ours, theirs = (
        frame.sort_values("person", ignore_index=True)
        for frame in (db.query(TABLE).to_pandas(), frame_through_json(http))
    )
    pandas.testing.assert_frame_equal(ours, theirs)
    ways: dict[str, Callable[[], object]] = {
        "SPARQL JSON to pandas": lambda: frame_through_json(http),
        "`to_pandas`": lambda: db.query(TABLE).to_pandas(),
        "`to_arrow`": lambda: db.query(TABLE).to_arrow(),
        "`rows`": lambda: db.query(TABLE).rows(),
    }
    seconds = in_turns(ways, runs)
    report(f"Fetch {len(ours):,} rows, ms", seconds, 1e3)
    return seconds["SPARQL JSON to pandas"] / seconds["`to_pandas`"]


def time_small_queries(db: hopgraph.Client, server: SingleProcess, rows: int, runs: int) -> None:
    draw = random.Random(2)
    nodes = [hopgraph.Node(f"{PREFIX}person/{draw.randrange(rows)}") for _ in range(SMALL_QUERIES)]

    async def under_asyncio() -> object:
        async with hopgraph.aio.Client(server.grpc) as client:
            return [(await client.query(POINT, {"person": node})).rows() for node in nodes]

    ways: dict[str, Callable[[], object]] = {
        "SPARQL JSON": lambda: [
            server.client.rows(POINT.replace("$person", f"<{node}>")) for node in nodes
        ],
        "`query`": lambda: [db.query(POINT, {"person": node}).rows() for node in nodes],
        "`query` under asyncio": lambda: asyncio.run(under_asyncio()),
        "A pipeline": lambda: [db.node(node).select("name", "age").run().rows() for node in nodes],
    }
    report("Fetch one row, µs", in_turns(ways, runs), 1e6 / SMALL_QUERIES)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    frame = people(options.rows)
    with tempfile.TemporaryDirectory() as folder:
        time_loads(Path(folder), frame, options.runs)
        with (
            SingleProcess(Path(folder) / "frame-0") as server,
            hopgraph.Client(server.grpc, vocabulary=PREFIX) as db,
        ):
            speed = time_tables(db, server.client, options.runs)
            time_small_queries(db, server, options.rows, options.runs)
    print(f"A DataFrame comes {markdown.times(speed)} faster than through JSON; target {TARGET}x")
    return 0 if speed >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
