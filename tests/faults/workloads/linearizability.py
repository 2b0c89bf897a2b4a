"""Decides whether the history of one register is linearizable, by Wing and Gong's search."""

from collections.abc import Iterable
from typing import NamedTuple

EMPTY = 0


class Step(NamedTuple):
    """Took effect at one moment between `start` and `end`."""

    start: float
    end: float  # Infinite if the outcome is unknown: then it may also never have taken effect.
    found: int | None  # None for a blind write.
    written: int | None  # None for a read. No value is written twice.


def is_linearizable(history: Iterable[Step]) -> bool:
    steps = sorted(history, key=lambda step: step.start)
    # A write of unknown outcome took effect if its value was found. Any other may be left out.
    found = {step.found for step in steps}
    steps = [step for step in steps if step.end != float("inf") or step.written in found]
    first = (tuple(range(len(steps))), EMPTY)
    tried, stack = {first}, [first]
    while stack:
        left, value = stack.pop()
        if not left:
            return True
        deadline = min(steps[index].end for index in left)
        for place, index in enumerate(left):
            step = steps[index]
            if step.start > deadline:
                break
            if step.found in (None, value):
                state = (left[:place] + left[place + 1 :], step.written or value)
                if state not in tried:
                    tried.add(state)
                    stack.append(state)
    return False
