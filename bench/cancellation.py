"""Measures how long a cancelled query goes on using processors, in one process and on three nodes.

python -m bench.cancellation

Each query is cancelled at several points of its run. The time runs from then until the last
10 ms in which hopgraph's processes together used half a core. The machine must be quiet.
"""

import random
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import grpc

from tests.integration.harness import Cluster, Deployment, SingleProcess, wait_until
from tests.integration.harness.wire import API, field

NODES = 200_000
DEGREE = 5
LONGEST_RUN = 0.8  # Seconds of a query among which it is cancelled.
POINTS = (0.25, 0.55, 0.85)
SAMPLE_SECONDS = 0.01  # The nodes' reports to etcd fill half of a shorter one.
QUIET_SECONDS = 0.12
TARGET_SECONDS = 0.1

QUERIES = {
    "cross product": "ASK { ?a <urn:n> ?x . ?b <urn:n> ?y FILTER(?x + ?y < 0) }",
    "sort": "SELECT * { ?a <urn:to>/<urn:to> ?b . ?b <urn:text> ?t } "
    "ORDER BY ?t ?a OFFSET 999999999",
    "path": "SELECT (COUNT(*) AS ?n) { ?a <urn:to>+ ?b }",
    "regex scan": "ASK { ?a <urn:text> ?t FILTER(REGEX(?t, '0[01]{40}[^01]')) }",
    "DQL recursion": "{ var(func: has(<urn:to>)) @recurse(depth: 100000, loop: true) "
    "{ n as <urn:to> } q(func: uid(n)) { count(uid) } }",
    "analytics": "SELECT (MAX(?score) AS ?most) { CONSTRUCT { ?a <urn:to> ?b } "
    "WHERE { ?a <urn:to> ?b } INVOKE <urn:hopgraph:graph:betweenness_centrality>() "
    "PRODUCING ?vertex ?score }",
}

# Starts a query, and gives what cancels it.
Way = Callable[[Deployment, grpc.Channel, str], AbstractContextManager[Callable[[], object]]]


def is_dql(query: str) -> bool:
    return query.startswith("{")


def requests(channel: grpc.Channel, message: bytes) -> bytes:
    call: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(f"{API}/Requests")
    return call(message)


def running(channel: grpc.Channel) -> list[int]:
    listing = requests(channel, b"")
    start = 3 if len(listing) > 129 else 2  # Past the field's tag and length.
    return [int(line.split()[0]) for line in listing[start:].splitlines()]


@contextmanager
def over_http(deployment: Deployment, _: grpc.Channel, query: str) -> Iterator[Callable[[], None]]:
    path, language = ("/query", "dql") if is_dql(query) else ("/sparql", "sparql-query")
    host, port = deployment.http.split(":")
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(
            f"POST {path} HTTP/1.1\r\nContent-Type: application/{language}\r\n"
            f"Content-Length: {len(query)}\r\n\r\n{query}".encode()
        )
        yield connection.close


@contextmanager
def over_grpc(_: Deployment, channel: grpc.Channel, query: str) -> Iterator[Callable[[], bool]]:
    method = "Dql" if is_dql(query) else "Sparql"
    start: grpc.UnaryStreamMultiCallable[bytes, bytes] = channel.unary_stream(f"{API}/{method}")
    call = start(field(1, query.encode()))
    yield call.cancel
    call.cancel()


@contextmanager
def by_kill(
    deployment: Deployment, channel: grpc.Channel, query: str
) -> Iterator[Callable[[], object]]:
    with over_http(deployment, channel, query):
        yield lambda: requests(channel, field(1, running(channel)[0]))


WAYS: dict[str, Way] = {"HTTP closes": over_http, "gRPC cancels": over_grpc, "kill": by_kill}


def cpu_seconds(deployment: Deployment) -> float:
    return sum(each.cpu_seconds() for each in deployment.processes if each.name != "etcd")


def seconds_to_stop(deployment: Deployment, cancel: Callable[[], object]) -> float:
    start = before = busy_until = time.monotonic()
    used_before = cpu_seconds(deployment)
    cancel()
    while before - busy_until < QUIET_SECONDS:
        time.sleep(SAMPLE_SECONDS)
        now, used = time.monotonic(), cpu_seconds(deployment)
        if used - used_before > (now - before) / 2:
            busy_until = now
        before, used_before = now, used
    return busy_until - start


def await_end(channel: grpc.Channel) -> None:
    wait_until(lambda: not running(channel), "the query to end", pause=SAMPLE_SECONDS)


def run_length(deployment: Deployment, channel: grpc.Channel, query: str) -> float:
    with over_http(deployment, channel, query):
        start = time.monotonic()
        time.sleep(0.05)
        while running(channel) and time.monotonic() - start < LONGEST_RUN:
            time.sleep(0.01)
        length = time.monotonic() - start
    await_end(channel)
    assert length > 0.2, f"this ends too soon to be cancelled: {query}"
    return length


def measure(deployment: Deployment, channel: grpc.Channel, query: str) -> list[float]:
    """The longest time to stop, for each way."""
    length = min(run_length(deployment, channel, query) for _ in range(2))

    def trial(way: Way, point: float) -> float:
        with way(deployment, channel, query) as cancel:
            time.sleep(point * length)
            assert running(channel), f"this has ended by itself: {query}"
            seconds = seconds_to_stop(deployment, cancel)
            assert not running(channel), f"this is idle, but has not ended: {query}"
        return seconds

    return [max(trial(way, point) for point in POINTS) for way in WAYS.values()]


def write_graph(path: Path) -> None:
    draw = random.Random(1)
    with path.open("w") as out:
        for node in range(NODES):
            targets = ", ".join(f"<urn:v{draw.randrange(NODES)}>" for _ in range(DEGREE))
            text = f"{draw.getrandbits(300):b}"
            out.write(
                f'<urn:v{node}> <urn:n> {node} ; <urn:text> "{text}" ; <urn:to> {targets} .\n'
            )


def main() -> None:
    longest = 0.0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_graph(folder / "graph.ttl")
        for kind in (SingleProcess, Cluster):
            deployment = kind(folder / kind.__name__)
            with deployment, grpc.insecure_channel(deployment.grpc) as channel:
                deployment.load(folder / "graph.ttl")
                seconds_to_stop(deployment, lambda: time.sleep(2))  # Waits out the load's work.
                print(f"{kind.__name__ + ', ms':<20}", *(f"{way:>13}" for way in WAYS))
                for work, query in QUERIES.items():
                    times = measure(deployment, channel, query)
                    print(f"{work:<20}", *(f"{each * 1e3:13.0f}" for each in times), flush=True)
                    longest = max(longest, *times)
    print(f"the longest is {longest * 1e3:.0f} ms; the target is {TARGET_SECONDS * 1e3:.0f} ms")


if __name__ == "__main__":
    main()
