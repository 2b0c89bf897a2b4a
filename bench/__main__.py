"""Runs hopgraph and each peer in turn on the same data, checks the answers, and reports ratios."""

import argparse
import sys
from pathlib import Path

from bench import chart, report
from bench.comparison import Comparison
from bench.engines import CORES, ENGINES, Resources
from bench.parts import PARTS, Task, tasks
from bench.runner import Runner, Settings
from bench.targets import SECTIONS
from bench.timing import Schedule
from bench.timing_client import QueryError
from bench.workload import DATA_SEEDS, LANGUAGES, Dataset
from tests.integration.harness import ROOT


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "scripts/bench.sh",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add("--set", choices=DATA_SEEDS, default="tuning", help="the queries and the data's seed")
    add("--datasets", nargs="+", default=["social-10m", "wordnet"], help=Dataset.__doc__)
    add("--parts", nargs="+", choices=PARTS, default=list(PARTS), help="what to run and report")
    add("--engines", nargs="*", choices=ENGINES, default=list(ENGINES), help="none: only report")
    add("--queries", nargs="+", help="run only these queries or classes, and no rates")
    add("--dgraph", type=Path, help="Dgraph's binary, without which it is not run")
    add("--work", type=Path, default=ROOT / "build/bench-work", help="keeps stores and results")
    add("--reload", action="store_true", help="load again the stores that --work holds")
    add("--fresh", action="store_true", help="measure again the peers whose results are saved")
    add("--memory", type=int, default=8192, help="megabytes for each engine")
    add("--runs", type=int, default=21, help="measured runs of each query")
    add("--warmups", type=int, default=10, help="runs before them, with other parameters")
    add("--seed", type=int, default=1, help="chooses the parameters")
    add("--limit", type=float, default=10, help="seconds that one run may take")
    add("--budget", type=float, default=1, help="seconds after which a query is not run again")
    add("--round", type=int, default=2, help="seconds of each round that measures a rate")
    add("--live-dataset", default="social-300k", help="what the batched live load writes")
    return parser


def _measure(runner: Runner, options: argparse.Namespace) -> bool:
    """Returns whether every engine could be run. One that cannot does not stop the others."""
    succeeded = True
    for name, task in tasks(runner.dataset, options.parts).items():
        if options.queries:
            task = Task([q for q in task.queries if {q.name, q.kind} & set(options.queries)], [])
        if name not in options.engines or (options.queries and not task.queries):
            continue
        if name == "dgraph" and not options.dgraph:
            print("dgraph: not run, as --dgraph names no binary", file=sys.stderr)
            continue
        try:
            runner.measure(name, task)
        except (OSError, QueryError) as error:
            print(f"{name} could not be measured: {error}", file=sys.stderr)
            succeeded = False
    return succeeded


def _report(runner: Runner, options: argparse.Namespace) -> bool:
    """Reports on the saved results. Returns whether hopgraph had no failure or wrong answer."""
    dataset = runner.dataset
    comparison = Comparison({name: runner.saved(name) for name in ENGINES})
    sections = [
        SECTIONS[part](comparison, own) for part in options.parts if (own := tasks(dataset, [part]))
    ]
    title = f"{dataset.name}, {dataset.query_set} set: {CORES} cores, {options.memory} MB"
    text = report.markdown(title, comparison, sections)
    print(text, flush=True)
    runner.results.mkdir(parents=True, exist_ok=True)
    (runner.results / "report.md").write_text(text)
    (runner.results / "chart.svg").write_text(chart.svg(title, sections))
    print(f"The results, the report and the chart are in {runner.results}", file=sys.stderr)
    return all(ENGINES[engine].is_peer for engine, _, _ in comparison.faults())


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    try:
        datasets = [Dataset(name, options.set) for name in options.datasets]
        live_dataset = Dataset(options.live_dataset, options.set)
    except ValueError as error:
        parser.error(str(error))
    queries = [q for dataset in datasets for each in LANGUAGES for q in dataset.queries(each)]
    if unknown := set(options.queries or []) - {word for q in queries for word in (q.name, q.kind)}:
        parser.error(f"no such query or class: {', '.join(sorted(unknown))}")
    if live_dataset.family != "social":
        parser.error("--live-dataset must be a social graph")
    if options.dgraph and not options.dgraph.is_file():
        parser.error(f"--dgraph: no such file: {options.dgraph}")
    if min(options.runs, options.round, options.limit, options.memory) <= 0:
        parser.error("--runs, --round, --limit and --memory must be above 0")
    settings = Settings(
        work=options.work.resolve(),
        resources=Resources(options.memory, options.dgraph and options.dgraph.resolve()),
        schedule=Schedule(
            options.warmups, options.runs, options.seed, options.limit, options.budget
        ),
        round_seconds=options.round,
        live_dataset=live_dataset,
        reload=options.reload,
        fresh=options.fresh,
    )
    outcomes = []
    for dataset in datasets:
        runner = Runner(dataset, settings)
        outcomes += [_measure(runner, options), _report(runner, options)]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
