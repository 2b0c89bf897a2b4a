"""Loads the same data into each engine in turn, times the same queries, and compares answers."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from bench import report
from bench.engines import CORES, ENGINES
from bench.measure import Settings, measure
from bench.workload import Dataset
from tests.integration.harness import ROOT


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "scripts/bench.sh",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--engines", nargs="+", choices=ENGINES, default=list(ENGINES), help="the first is 1x")
    datasets = [Dataset("social-10m"), Dataset("wordnet")]
    add("--datasets", nargs="+", type=Dataset, default=datasets, help=Dataset.__doc__)
    add("--queries", nargs="*", help="names from bench/queries; with no names, only loads")
    add("--work", type=Path, default=ROOT / "build/bench-work", help="keeps data and stores")
    add("--reload", action="store_true", help="load again the stores that --work holds")
    add("--memory", type=int, default=8192, help="megabytes for each engine")
    add("--runs", type=int, default=21, help="measured runs of each query")
    add("--warmups", type=int, default=10, help="runs before them, with other parameters")
    add("--seed", type=int, default=1, help="chooses the parameters")
    add("--limit", type=float, default=30, help="seconds that one run may take")
    add("--budget", type=float, default=5, help="seconds after which a query is not run again")
    return parser


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    known = {name for dataset in options.datasets for name in dataset.query_set().queries}
    chosen = known if options.queries is None else set(options.queries)
    if chosen - known:
        parser.error(f"no such query: {', '.join(sorted(chosen - known))}")
    settings = Settings(
        megabytes=options.memory,
        warmups=options.warmups,
        runs=options.runs,
        seed=options.seed,
        limit=options.limit,
        budget=options.budget,
        reload=options.reload,
    )
    work = options.work.resolve()
    problems = []
    for dataset in options.datasets:
        query_set = dataset.query_set()
        queries = {name: text for name, text in query_set.queries.items() if name in chosen}
        query_set = replace(query_set, queries=queries)
        file = dataset.file(work)
        results = {
            name: measure(name, work / dataset.name / name, file, query_set, settings)
            for name in options.engines
        }
        print(f"\n## {dataset.name}: {CORES} cores, {options.memory} MB, seed {options.seed}\n")
        print(report.load_table(results), end="\n\n")
        if queries:
            print(report.query_table(results, options.limit), end="\n\n", flush=True)
        problems += [f"{dataset.name} {problem}" for problem in report.problems(results)]
    print("\n".join(problems) or "No answers differ.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
