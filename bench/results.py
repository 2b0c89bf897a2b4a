"""What is measured, and how it is kept as JSON: one file for each engine on each dataset."""

import json
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bench.workload import writing


@dataclass
class Load:
    version: str  # Of the engine that wrote the store.
    megabytes: int  # Its memory setting.
    seconds: float
    store_bytes: int
    triples: int = 0
    used_bytes: int = 0  # The pages in use, where a file has free ones.
    peak_bytes: int = 0  # Resident memory, where it was watched.


@dataclass
class Timings:
    """One query's measured runs. Run i has the same parameters on every engine."""

    fingerprint: str
    seconds: list[float] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    timeout: float = 0  # The limit, if the run after these passed it.
    error: str = ""

    def add_turn(self, later: "Timings") -> None:
        """Adds the times of the same runs, made again. Their answers must not have changed."""
        self.seconds += later.seconds
        self.timeout = self.timeout or later.timeout
        self.error = self.error or later.error
        if any(a != b for a, b in zip(self.digests, later.digests, strict=False)):
            self.error = "its answer changed between turns"


@dataclass
class Rate:
    """Each list has a figure for each round."""

    per_second: list[float] = field(default_factory=list)
    p99_seconds: list[float] = field(default_factory=list)
    refused: int = 0  # Requests, which do not count.
    error: str = ""


@dataclass
class Measurement:
    cores: int  # These two are the benchmark's, of which an engine may be given less.
    megabytes: int
    version: str = ""
    given_megabytes: int = 0
    load: Load | None = None
    queries: dict[str, Timings] = field(default_factory=dict)
    rates: dict[str, Rate] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        with writing(path) as out:
            json.dump(asdict(self), out)

    @staticmethod
    def read(path: Path, cores: int, megabytes: int) -> "Measurement":
        """Empty if there is none with these cores and this memory."""
        if not path.exists():
            return Measurement(cores, megabytes)
        saved = json.loads(path.read_text())
        if (saved["cores"], saved["megabytes"]) != (cores, megabytes):
            print(f"ignoring {path}, measured with other cores or memory", file=sys.stderr)
            return Measurement(cores, megabytes)
        saved["load"] = saved["load"] and Load(**saved["load"])
        saved["queries"] = {key: Timings(**value) for key, value in saved["queries"].items()}
        saved["rates"] = {key: Rate(**value) for key, value in saved["rates"].items()}
        return Measurement(**saved)
