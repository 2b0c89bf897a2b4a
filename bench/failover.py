"""Measures how long clients wait when a storage node dies, and their latency when one is slow."""

import argparse
import signal
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import median, quantiles

from bench.markdown import number, table
from tests.faults.history import History, Operation, now
from tests.faults.isolation import isolate
from tests.faults.session import Session
from tests.faults.testbed import DELAYS, Machine, Testbed
from tests.integration.harness import Client, wait_until

_SPARQL, _DQL, _WRITE = "SPARQL read", "DQL read", "write"
_PREDICATES, _SUBJECTS = 6, 2000
_PAUSES = {_SPARQL: 0.005, _DQL: 0.005, _WRITE: 0.02}
_LONGEST_WAITS = {_SPARQL: 1.0, _DQL: 1.0, _WRITE: 5.0}
_DELAY, _P99_ALLOWANCE = 0.1, 0.01
_DEADLINE = 30
# Seconds of each case that are measured, and before that, those in which a sequencer hands over.
_MEASURED, _HANDOVER = 5, 4


def _session(bed: Testbed) -> Session:
    client = Client(bed.http)
    return Session(client, client, _DEADLINE)


def _fill(bed: Testbed) -> None:
    with closing(_session(bed)) as session:
        for p in range(_PREDICATES):
            edges = " ".join(f":s{s} :p{p} :s{(s + p + 1) % _SUBJECTS} ." for s in range(_SUBJECTS))
            session.update(f"INSERT DATA {{ {edges} }}")
        edges = "\n".join(f"<{s + 1:#x}> <next> <{s + 2:#x}> ." for s in range(_SUBJECTS))
        session.mutate(f"{{ set {{ {edges} }} }}")


@contextmanager
def _clients(bed: Testbed) -> Iterator[History]:
    """Two readers of two-hop paths and a writer, which each wait for one answer at a time."""
    history, stop = History(), threading.Event()

    def repeat(kind: str) -> None:
        random = Random(kind)
        with closing(_session(bed)) as session:
            while not stop.wait(_PAUSES[kind]):
                s, o = random.sample(range(_SUBJECTS), 2)
                p, q = random.sample(range(_PREDICATES), 2)
                with history.record(kind):
                    if kind == _WRITE:
                        session.update(f"INSERT DATA {{ :s{s} :p{p} :s{o} }}")
                    elif kind == _DQL:
                        session.query(
                            f"{{ q(func: uid({s + 1})) {{ next {{ next {{ uid }} }} }} }}"
                        )
                    else:
                        session.select(f"SELECT ?o {{ :s{s} :p{p}/:p{q} ?o }}")

    threads = [threading.Thread(target=repeat, args=[kind]) for kind in _PAUSES]
    for thread in threads:
        thread.start()
    try:
        yield history
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def _done(history: History, kind: str, since: float = 0) -> list[Operation]:
    return [each for each in history if each.kind == kind and each.done and each.start > since]


def _node(bed: Testbed, role: str, turn: int) -> Machine:
    sequencer = bed.sequencer()
    followers = [node for node in bed.storage if node is not sequencer]
    return sequencer if role == "sequencer" else followers[turn % len(followers)]


def _outage(bed: Testbed, node: Machine, death: signal.Signals) -> History:
    """Lasts until all clients have long been served without the node."""
    with _clients(bed) as history:
        time.sleep(1)
        node.signal(death)
        died = now()
        wait_until(
            lambda: all(len(_done(history, kind, died)) > 20 for kind in _PAUSES),
            "the clients to be served",
        )
    node.kill()
    bed.start()
    return history


def _failovers(bed: Testbed, rounds: int) -> Iterator[list[str]]:
    """SIGSTOP stands for a machine that dies without closing its connections."""
    yield ["node", "signal", "client", "longest wait, s: median", "worst", "errors", "target"]
    for role in ("follower", "sequencer"):
        for death in (signal.SIGKILL, signal.SIGSTOP):
            runs = [_outage(bed, _node(bed, role, turn), death) for turn in range(rounds)]
            for kind, target in _LONGEST_WAITS.items():
                waits = [max(b.end - a.end for a, b in pairwise(_done(r, kind))) for r in runs]
                errors = sum(each.kind == kind and not each.done for r in runs for each in r)
                figures = [number(median(waits)), number(max(waits)), str(errors)]
                yield [role, death.name, kind, *figures, _verdict(max(waits) <= target)]


def _latencies(bed: Testbed, rounds: int) -> Iterator[list[str]]:
    """The cases take turns, so that the machine's own noise falls on all alike."""
    assert bed.network
    yield ["100 ms slow", "client", "requests", "errors", "median, ms", "p99", "worst", "target"]
    seen: dict[str, History] = defaultdict(History)
    for turn in range(rounds):
        for role in ("none", "follower", "sequencer"):
            host = _node(bed, role, turn).host
            periods = {role: _MEASURED}
            if role == "sequencer":
                periods = {f"sequencer, first {_HANDOVER} s": _HANDOVER, "later": _MEASURED}
            starts = []
            with _clients(bed) as history:
                time.sleep(0.5)
                with nullcontext() if role == "none" else bed.network.delay(host, _DELAY):
                    for length in periods.values():
                        starts.append(now())
                        time.sleep(length)
                    starts.append(now())
            for period, (start, end) in zip(periods, pairwise(starts), strict=True):
                seen[period] += [each for each in history if start <= each.start < end]
    for kind in _PAUSES:
        normal = 0.0
        for role, operations in seen.items():
            seconds = [each.end - each.start for each in _done(operations, kind)]
            p99 = quantiles(seconds, n=100, method="inclusive")[-1]
            errors = sum(each.kind == kind and not each.done for each in operations)
            figures = [number(s * 1000) for s in (median(seconds), p99, max(seconds))]
            verdict = _verdict(p99 <= normal + _P99_ALLOWANCE and not errors) if normal else ""
            yield [role, kind, str(len(seconds)), str(errors), *figures, verdict]
            normal = normal or p99


def _verdict(met: bool) -> str:
    return "met" if met else "missed"


_PARTS: dict[str, Callable[[Testbed, int], Iterator[list[str]]]] = {
    "death": _failovers,
    "slow": _latencies,
}


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.failover", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=list(_PARTS))
    parser.add_argument("--rounds", type=int, default=5, help="of each case (default: 5)")
    options = parser.parse_args()
    isolate()
    with (
        tempfile.TemporaryDirectory(prefix="hopgraph-failover-") as folder,
        Testbed(Path(folder), [DELAYS], nodes=3, replicas=3) as bed,
    ):
        _fill(bed)
        for part in options.parts:
            if part == "slow" and DELAYS in bed.lacking:
                print(f"SKIPPED slow: {bed.lacking[DELAYS]}")
            else:
                print(table(list(_PARTS[part](bed, options.rounds))), end="\n\n", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
