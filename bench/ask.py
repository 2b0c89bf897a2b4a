"""Scores and times /ask on the model-labelled questions of bench/questions.

python -m bench.ask held-out

A reading is right if its SPARQL selects exactly what the question's reference pattern does.
"""

import argparse
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode

from bench.workload import Dataset
from tests.integration.harness import ROOT, SingleProcess, run_hopgraph
from tests.integration.harness.client import Client

QUESTIONS = ROOT / "bench/questions"
DATASETS = (Dataset("wordnet"), Dataset("social-10m"))


@dataclass(frozen=True)
class Outcome:
    rank: int | None  # Of the first right reading, from 1.
    milliseconds: float  # The median, for readings, results, facets, sorts and pivots.


def ask(client: Client, words: str) -> tuple[Any, float]:
    start = time.perf_counter()
    reply = client.request("GET", f"/ask?{urlencode({'q': words})}").checked()
    return reply, (time.perf_counter() - start) * 1e3


def judge(client: Client, words: str, reference: str, runs: int) -> Outcome:
    expected = set(client.values(reference))
    if not expected:
        raise ValueError(f"the reference of '{words}' selects nothing")
    readings = ask(client, words)[0].json()["interpretations"]
    right = (
        rank
        for rank, reading in enumerate(readings, 1)
        if reading["count"] == len(expected) and set(client.values(reading["sparql"])) == expected
    )
    outcome = Outcome(next(right, None), median(ask(client, words)[1] for _ in range(runs)))
    first = readings[0]["description"] if readings else "no reading"
    print(f"  {outcome.rank or '-'} {outcome.milliseconds:6.1f} ms  {words}: {first}", flush=True)
    return outcome


def summarize(name: str, outcomes: list[Outcome]) -> None:
    first = sum(outcome.rank == 1 for outcome in outcomes)
    among_three = sum(outcome.rank in (1, 2, 3) for outcome in outcomes)
    times = [outcome.milliseconds for outcome in outcomes]
    print(
        f"{name}: of {len(outcomes)} questions, the first reading is right for {first} and one of "
        f"the first three for {among_three}; median {median(times):.1f} ms, slowest "
        f"{max(times):.1f} ms, {sum(each >= 100 for each in times)} at 100 ms or more"
    )


def measure(dataset: Dataset, questions: Any, work: Path, runs: int) -> list[Outcome]:
    server = SingleProcess(dataset.folder(work) / "ask")
    if not server.data.exists():
        run_hopgraph("load", "--data", server.data, dataset.file(work))
    with server:
        print(f"{dataset.name}: the first question takes {ask(server.client, 'warm')[1]:.0f} ms")
        prefix = f"PREFIX : <http://{dataset.family}.example/vocabulary#>"
        outcomes = [
            judge(server.client, words, f"{prefix} SELECT DISTINCT ?result {{ {pattern} }}", runs)
            for words, pattern in questions[dataset.family].items()
        ]
    summarize(dataset.name, outcomes)
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=[path.stem for path in sorted(QUESTIONS.glob("*.toml"))])
    parser.add_argument("--work", type=Path, default=ROOT / "build/bench-work", help="for the data")
    parser.add_argument("--runs", type=int, default=5, help="timed, after one that is not")
    options = parser.parse_args()
    questions = tomllib.loads((QUESTIONS / f"{options.half}.toml").read_text())
    outcomes = [measure(each, questions, options.work, options.runs) for each in DATASETS]
    summarize("all", [outcome for of_dataset in outcomes for outcome in of_dataset])


if __name__ == "__main__":
    main()
