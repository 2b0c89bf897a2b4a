"""Checks writes that add an element to a group for good against reads of whole groups."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

from tests.faults.history import Anomaly, Operation


def check_visibility(
    additions: Mapping[tuple[int, Hashable], Operation], reads: Sequence[Operation]
) -> Iterator[Anomaly]:
    """`additions` is by group and element. A read's result maps groups to their elements.

    An element must be in every read that starts after it was acknowledged or first seen.
    """
    known: dict[int, dict[Hashable, float]] = defaultdict(dict)
    for (group, element), addition in additions.items():
        if addition.done:
            known[group][element] = addition.end
    for read in reads:
        for group, elements in read.result.items():
            for element in elements:
                known[group][element] = min(read.end, known[group].get(element, read.end))
                source = additions.get((group, element))
                if source is None or source.start > read.end:
                    yield Anomaly("phantom", f"{read} saw {element}, which nobody had written")
                elif source.outcome.had_no_effect:
                    yield Anomaly("denied", f"{read} saw {source}")
    final = reads[-1].result
    for read in reads:
        for group, elements in read.result.items():
            for element in known[group].keys() - set(elements):
                if known[group][element] < read.start:
                    kind = "stale" if element in final[group] else "lost"
                    yield Anomaly(kind, f"{read} missed {additions.get((group, element), element)}")
