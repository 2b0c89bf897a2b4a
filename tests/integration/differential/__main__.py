"""Looks for random queries on which plans, deployments and Oxigraph give different answers."""

import argparse
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.integration.harness import Cluster, SingleProcess

from .campaign import run
from .comparison import Engines


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="of the first round")
    parser.add_argument("--queries", type=int, default=10_000)
    parser.add_argument("--failures", type=int, default=1, help="stop after this many")
    parser.add_argument("--no-cluster", action="store_true", help="compare one process only")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        kinds = {"serve": SingleProcess} | ({} if options.no_cluster else {"cluster": Cluster})
        clients = {}
        for name, kind in kinds.items():
            deployment = stack.enter_context(kind(folder / name))
            stack.callback(deployment.check)
            clients[name] = deployment.client
        outcome = run(Engines(clients), options.seed, options.queries, options.failures)
    print(*outcome.failures, outcome, sep="\n\n")
    return 1 if outcome.failures else 0


if __name__ == "__main__":
    sys.exit(main())
