"""Loads one engine and times a query set on it."""

import hashlib
import json
import shutil
import sys
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from bench.engines import ENGINES, Engine
from bench.timing_client import QueryError, TimingClient
from bench.workload import QuerySet
from tests.integration.harness import Row, parse_rows


@dataclass(frozen=True)
class Settings:
    megabytes: int
    warmups: int
    runs: int
    seed: int
    limit: float  # Seconds for one run.
    budget: float  # Seconds after which a query gets no further runs.
    reload: bool


@dataclass
class Timings:
    """One query's measured runs. Run i has the same parameters on every engine."""

    seconds: list[float] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    timed_out: bool = False
    error: str = ""


@dataclass
class Measurement:
    load_seconds: float
    store_bytes: int
    queries: dict[str, Timings]


def digest(rows: Iterable[Row]) -> str:
    """Equal for answers that have the same rows, in any order."""
    return hashlib.sha256("\n".join(sorted(map(repr, rows))).encode()).hexdigest()


def _time_query(client: TimingClient, texts: list[str], settings: Settings) -> Timings:
    timings = Timings()
    try:
        spent = 0.0
        for text in texts[settings.runs :]:
            spent += client.query(text).seconds
            if spent > settings.budget / 4:
                break
        replies = []
        for text in texts[: settings.runs]:
            replies.append(client.query(text))
            timings.seconds.append(replies[-1].seconds)
            if sum(timings.seconds) > settings.budget:
                break
    except TimeoutError:
        return Timings(timed_out=True)
    except (QueryError, ConnectionError) as error:
        return Timings(error=str(error) or "refused")
    for reply in replies:
        rows = parse_rows(json.loads(reply.body))
        timings.rows.append(len(rows))
        timings.digests.append(digest(rows))
    return timings


def _time_queries(engine: Engine, query_set: QuerySet, settings: Settings) -> dict[str, Timings]:
    def connect(limit: float) -> closing[TimingClient]:
        return closing(TimingClient(engine.endpoint, engine.parameters, limit))

    engine.start()
    with connect(3600) as client:
        instances = query_set.instances(
            settings.runs + settings.warmups,
            settings.seed,
            lambda text: parse_rows(json.loads(client.query(text).body)),
        )
    results = {}
    for name, texts in instances.items():
        print(f"  {name}", file=sys.stderr)
        with connect(settings.limit) as client:
            results[name] = _time_query(client, texts, settings)
        if not results[name].seconds:  # It may still be working on the query, or have crashed.
            engine.kill()
            engine.start()
    return results


def measure(
    name: str, folder: Path, file: Path, query_set: QuerySet, settings: Settings
) -> Measurement:
    """A store that an earlier call loaded into `folder` is used again, with its load time."""
    receipt = folder / "load-seconds"
    if folder.exists() and (settings.reload or not receipt.exists()):
        shutil.rmtree(folder)
    folder.mkdir(parents=True, exist_ok=True)
    engine = ENGINES[name](folder, settings.megabytes)
    try:
        if not receipt.exists():
            print(f"{name}: loading {file.name}", file=sys.stderr)
            receipt.write_text(str(engine.load(file)))
        print(f"{name}: querying", file=sys.stderr)
        queries = _time_queries(engine, query_set, settings)
    finally:
        engine.kill()
    size = sum(path.stat().st_blocks * 512 for path in folder.rglob("*"))
    return Measurement(float(receipt.read_text()), size, queries)
