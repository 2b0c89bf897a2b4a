"""Whether every piece has its copies, and whether they are equal."""

from collections.abc import Callable, Iterator
from subprocess import TimeoutExpired
from typing import Any

from tests.faults.history import Anomaly
from tests.faults.testbed import Testbed
from tests.integration.harness import Admin, wait_until


def _wait_for_status(bed: Testbed, holds: Callable[[Any], bool], what: str) -> None:
    def reached() -> bool:
        bed.check()
        try:
            return holds(Admin(bed.grpc, timeout=10).status())
        except (ChildProcessError, TimeoutExpired):
            return False

    wait_until(reached, what, seconds=120, pause=0.3)


def wait_until_whole(bed: Testbed) -> None:
    """Until earlier losses are made good, so that the cluster can bear another. Moves may go on."""

    def whole(status: Any) -> bool:
        copies = [len(piece["nodes"]) for each in status["tablets"] for piece in each["pieces"]]
        sound = all(node["up"] and not node["damaged"] for node in status["nodes"])
        return sound and min(copies) >= status["replicas"]

    _wait_for_status(bed, whole, "every piece to have its copies")


def verify(bed: Testbed) -> Any:
    """The report of `cluster verify` once the cluster has settled."""
    _wait_for_status(bed, lambda status: status["settled"], "the cluster to settle")
    return Admin(bed.grpc).verify()


def check_copies(report: Any, replicas: int) -> Iterator[Anomaly]:
    """Compares the hashes itself, and does not go by the report's own verdict."""
    if not report or not any(c["statements"] for p in report["pieces"] for c in p["copies"]):
        yield Anomaly("not verified", f"`cluster verify` compared nothing: {report}")
        return
    yield from (Anomaly("not verified", str(error)) for error in report["errors"])
    for piece in report["pieces"]:
        if len({copy["node"] for copy in piece["copies"]}) < replicas:
            yield Anomaly("too few copies", str(piece))
        if len({(copy["statements"], copy["hash"]) for copy in piece["copies"]}) > 1:
            yield Anomaly("copies differ", str(piece))
