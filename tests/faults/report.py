"""What a run prints at its end, and what it leaves behind."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from bench.markdown import table
from tests.faults.history import Anomaly, History, Outcome
from tests.faults.workloads import Workload

_EXAMPLES = 3
_COMMONEST_ERRORS = 25


def operations(workloads: Sequence[Workload]) -> str:
    rows = [["workload", "reads answered", *(f"writes {outcome}" for outcome in Outcome)]]
    for workload in workloads:
        outcomes = Counter(write.outcome for write in workload.history.writes())
        counts = [len(workload.history.reads()), *(outcomes[outcome] for outcome in Outcome)]
        rows.append([workload.name, *(f"{count:,}" for count in counts)])
    return table(rows)


def errors(histories: Mapping[str, History]) -> str:
    """The commonest that the clients met, without their numbers."""
    messages = Counter(
        re.sub(r"(?<!HTTP )\b\d[\w.:]*", "N", operation.error)[:150]
        for history in histories.values()
        for operation in history
        if operation.error
    )
    return "\n".join(f"{n:8,} {text}" for text, n in messages.most_common(_COMMONEST_ERRORS))


def anomalies(found: Iterable[tuple[str, Anomaly]]) -> str:
    """The first few of each kind. Empty if there are none."""
    kinds = defaultdict(list)
    for source, anomaly in found:
        kinds[f"{source}: {anomaly.kind}"].append(anomaly.evidence)
    return "\n".join(
        "\n    ".join([f"{kind}, {len(evidence)} in all", *evidence[:_EXAMPLES]])
        for kind, evidence in kinds.items()
    )


def save(histories: Mapping[str, History], folder: Path) -> None:
    for name, history in histories.items():
        with (folder / f"{name}.jsonl").open("w") as file:
            file.writelines(json.dumps(vars(operation)) + "\n" for operation in history)
