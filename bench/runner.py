"""Takes the measurements on one dataset, keeping its stores and results for later runs."""

import json
import os
import random
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from bench import parts, rates, social
from bench.engines import CORES, ENGINES, Engine, Resources
from bench.parts import Task
from bench.results import Load, Measurement, Rate, Timings
from bench.timing import Schedule, time_query
from bench.workload import Dataset, digest, writing
from tests.integration.harness import parse_rows

_TURNS = 5


@dataclass(frozen=True)
class Settings:
    work: Path
    resources: Resources
    schedule: Schedule
    round_seconds: int
    live_dataset: Dataset
    reload: bool
    fresh: bool  # Whether peers are measured again.


class Runner:
    def __init__(self, dataset: Dataset, settings: Settings) -> None:
        self.dataset = dataset
        self.settings = settings
        self.folder = dataset.folder(settings.work)
        self.results = settings.work / "results" / dataset.query_set / dataset.name
        self._just_loaded: set[str] = set()

    def saved(self, name: str) -> Measurement:
        """An engine's results, less those of queries that have changed since."""
        megabytes = self.settings.resources.megabytes
        result = Measurement.read(self._result_path(name), CORES, megabytes)
        seed = self.settings.schedule.seed
        current = {q.key: q.fingerprint(seed) for q in self.dataset.queries(ENGINES[name].language)}
        result.queries = {
            key: timings
            for key, timings in result.queries.items()
            if current.get(key) == timings.fingerprint
        }
        return result

    def measure(self, name: str, task: Task) -> None:
        """Adds to the saved results. A peer skips what they hold, unless `fresh`."""
        store = ENGINES[name].store_of or name
        result = self._resume(name)
        if ENGINES[name].is_peer and not self.settings.fresh:
            task = self._missing(task, result)
        selects = {select for query in task.queries for select in query.parameters.values()}
        person = self.dataset.select("person") if task.rates else ""
        pools = self._pools(selects | {person} - {""})
        if ENGINES[name].partner:
            self._time_in_turns(name, task, pools)
        elif task.queries or set(task.rates) - {parts.LIVE_LOAD}:
            with self._serving(name, store) as engine:
                result.given_megabytes = engine.megabytes
                for query in task.queries:
                    timings = time_query(engine, query, pools.__getitem__, self.settings.schedule)
                    result.queries[query.key] = timings
                    result.save(self._result_path(name))
                people = list(map(social.dql_term, pools.get(person, [])))
                self._time_rates(engine, task, people, result)
                result.save(self._result_path(name))
        if parts.LIVE_LOAD in task.rates:
            file = self.settings.live_dataset.dql_file(self.settings.work)
            with self._serving(name, store=None) as engine:
                print(f"  {parts.LIVE_LOAD}", file=sys.stderr)
                result.rates[parts.LIVE_LOAD] = rates.live_load(engine.url, file)
            result.save(self._result_path(name))

    def _resume(self, name: str) -> Measurement:
        """Loads the engine's store, and returns the saved results that are of its version."""
        load = self._load(ENGINES[name].store_of or name)
        result = self.saved(name)
        if result.version != load.version:
            result = Measurement(result.cores, result.megabytes, load.version)
        result.load = load
        result.save(self._result_path(name))
        return result

    def _missing(self, task: Task, result: Measurement) -> Task:
        limit = self.settings.schedule.limit
        done = {key for key, saved in result.queries.items() if not 0 < saved.timeout < limit}
        return Task(
            [query for query in task.queries if query.key not in done],
            [rate for rate in task.rates if rate not in result.rates],
        )

    def _time_in_turns(self, name: str, task: Task, pools: dict[str, list[str]]) -> None:
        """Times an engine and its partner, so that a drift in the machine's speed meets both."""
        pair = (ENGINES[name].partner, name)
        schedule = replace(self.settings.schedule, budget=self.settings.schedule.budget / _TURNS)
        timings: dict[str, dict[str, Timings]] = {each: {} for each in pair}
        writes = Rate()
        with ExitStack() as servers:
            engines = {
                e: servers.enter_context(self._serving(e, ENGINES[e].store_of)) for e in pair
            }
            for each in pair * _TURNS:
                engine, busy = engines[each], each == "under-writes"
                with rates.steady_writes(engine.url, writes) if busy else nullcontext():
                    for query in task.queries:
                        turn = time_query(engine, query, pools.__getitem__, schedule)
                        if (first := timings[each].setdefault(query.key, turn)) is not turn:
                            first.add_turn(turn)
        for each in pair:
            result = self._resume(each)
            result.queries |= timings[each]
            if each == "under-writes":
                result.rates[parts.STEADY_WRITES] = writes
            result.save(self._result_path(each))

    def _time_rates(
        self, engine: Engine, task: Task, people: list[str], result: Measurement
    ) -> None:
        timers = {parts.POINT_READS: rates.point_reads, parts.EDGE_WRITES: rates.edge_writes}
        for name, timer in timers.items():
            if name in task.rates:
                print(f"  {name}", file=sys.stderr)
                draw = random.Random(self.settings.schedule.seed)
                result.rates[name] = timer(engine.url, people, self.settings.round_seconds, draw)

    def _result_path(self, name: str) -> Path:
        return self.results / f"{name}.json"

    def _load(self, name: str) -> Load:
        """A store of the same version and schema is used again, with its recorded load."""
        folder = self.folder / name
        engine = ENGINES[name](folder, self.settings.resources)
        schema = social.SCHEMA.read_text() if engine.language == "dql" else ""
        receipt = folder / f"load-{digest(repr((engine.version(), engine.megabytes, schema)))}.json"
        if receipt.exists() and (not self.settings.reload or name in self._just_loaded):
            return Load(**json.loads(receipt.read_text()))
        convert = self.dataset.dql_file if engine.language == "dql" else self.dataset.file
        file = convert(self.settings.work)
        triples = _count_lines(file)  # Which also gives every engine the file in the page cache.
        _empty(folder)
        os.sync()  # Or the load would wait for what others wrote.
        print(f"{name}: loading {self.dataset.name}", file=sys.stderr)
        try:
            load = replace(engine.load(file), triples=triples)
        finally:
            engine.kill()
        receipt.write_text(json.dumps(asdict(load)))
        self._just_loaded.add(name)
        return load

    @contextmanager
    def _serving(self, name: str, store: str | None) -> Iterator[Engine]:
        """Starts an engine on the store that another loaded, or on an empty one."""
        scratch = self.folder / f"scratch-{name}"
        _empty(scratch)
        folder = scratch
        if store and ENGINES[name].needs_copy:
            shutil.copytree(self.folder / store, scratch, dirs_exist_ok=True)
            os.sync()
        elif store:
            folder = self.folder / store
        print(f"{name}: serving {self.dataset.name if store else 'a new store'}", file=sys.stderr)
        engine = ENGINES[name](folder, self.settings.resources)
        try:
            engine.start()
            yield engine
        finally:
            engine.kill()
        shutil.rmtree(scratch)

    def _pools(self, selects: set[str]) -> dict[str, list[str]]:
        """The values of parameters, by their queries. hopgraph finds them once for all engines."""
        path = self.folder / "parameters.json"
        pools: dict[str, list[str]] = json.loads(path.read_text()) if path.exists() else {}
        if missing := selects - pools.keys():
            self._load("hopgraph")
            with (
                self._serving("hopgraph", "hopgraph") as engine,
                closing(engine.connect(3600)) as session,
            ):
                for select in missing:
                    rows = parse_rows(json.loads(session.run(select).body))
                    pools[select] = sorted(str(row[0]) for row in rows)
            with writing(path) as out:
                json.dump(pools, out)
        return pools


def _count_lines(file: Path) -> int:
    with file.open("rb") as data:
        return sum(block.count(b"\n") for block in iter(lambda: data.read(1 << 20), b""))


def _empty(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
