"""Times every feature at one size and at ten times that, to find what grows faster than its job.

It fails if a step fails, or if its CPU time grows more than twice as fast as the size.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench.markdown import number, table, times
from bench.width import algorithms, files, indexes, interfaces, shapes, upkeep
from bench.width.trial import Cost, Trial

Area = Callable[[Trial], None]

_AREAS: list[Area] = [
    files.files,
    interfaces.interfaces,
    indexes.indexes,
    algorithms.algorithms,
    algorithms.ask,
    upkeep.upkeep,
    upkeep.placement,
    shapes.hub,
    shapes.chain,
    shapes.long_literals,
    shapes.sparse_uids,
    shapes.transactions,
    shapes.deletes,
]
_FACTOR = 10
_MOST_GROWTH = 2 * _FACTOR
_NOISE_SECONDS = 0.02  # A shorter step counts as this long.


def _costs(area: Area, size: int, on_cluster: bool) -> dict[str, Cost | Exception]:
    with tempfile.TemporaryDirectory(prefix="hopgraph-width-") as folder:
        trial = Trial(size, Path(folder), on_cluster)
        try:
            area(trial)
        except Exception as error:
            trial.costs["between the steps"] = error
        return trial.costs


def _cells(small: Cost | Exception | None, large: Cost | Exception | None) -> list[str]:
    """The last one names a fault, or is empty."""
    if not isinstance(small, Cost) or not isinstance(large, Cost):
        errors = (repr(each)[:200] for each in (small, large) if isinstance(each, Exception))
        return ["", "", "", "", next(errors, "not run")]
    growth = large.cpu_seconds / max(small.cpu_seconds, _NOISE_SECONDS)
    seconds = map(number, (small.seconds, large.seconds, large.cpu_seconds))
    return [*seconds, times(growth), "grows too fast" if growth > _MOST_GROWTH else ""]


def main() -> int:
    areas = {area.__name__: area for area in _AREAS}
    parser = argparse.ArgumentParser(prog="python -m bench.width", description=__doc__)
    parser.add_argument("--areas", nargs="+", choices=areas, default=areas)
    parser.add_argument("--size", type=int, default=1_000_000, help="statements, at first")
    parser.add_argument("--cluster", action="store_true", help="three nodes, not one process")
    options = parser.parse_args()
    sizes = options.size, options.size * _FACTOR
    faults = 0
    for name in options.areas:
        small, large = (_costs(areas[name], size, options.cluster) for size in sizes)
        rows = [[step, *_cells(small.get(step), large.get(step))] for step in small | large]
        heading = [name, *(f"{size:,}: s" for size in sizes), "CPU s", "its growth", "fault"]
        print(table([heading, *rows]), end="\n\n", flush=True)
        faults += sum(bool(row[-1]) for row in rows)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
