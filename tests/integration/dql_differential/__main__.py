"""Looks for random DQL on which indexes, reloading, a cluster or Dgraph change the answer."""

import argparse
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.integration.harness import Client, Cluster, SingleProcess

from .campaign import run
from .engine import Engine

COMPARISONS = ["unindexed", "reloaded", "cluster"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="of the first round")
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--failures", type=int, default=1, help="stop after this many")
    parser.add_argument("--skip", nargs="+", choices=COMPARISONS, default=[])
    parser.add_argument(
        "--dgraph",
        metavar="HOST:PORT",
        default=os.environ.get("DGRAPH_HTTP"),
        help="a Dgraph Alpha to compare with, ALL OF WHOSE DATA IS DROPPED (or set DGRAPH_HTTP); "
        "lease its first uids beforehand, with Zero's /assign?what=uids&num=1000",
    )
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    kinds = {"serve": SingleProcess, "unindexed": SingleProcess, "cluster": Cluster}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        deployments = {}
        for name, kind in kinds.items():
            if name not in options.skip:
                deployments[name] = stack.enter_context(kind(folder / name))
                stack.callback(deployments[name].check)
        engines = {
            name: Engine(d.client, indexed=name != "unindexed") for name, d in deployments.items()
        }
        if options.dgraph:
            engines["dgraph"] = Engine(Client(options.dgraph))
        exporter = None if "reloaded" in options.skip else deployments["serve"]
        outcome = run(
            engines, range(options.seed, options.seed + options.rounds), exporter, options.failures
        )
    print(*outcome.failures, outcome, sep="\n\n")
    return 1 if outcome.failures else 0


if __name__ == "__main__":
    sys.exit(main())
