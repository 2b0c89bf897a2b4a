"""Measures the time from a commit to its subscribers, in one process.

python -m bench.subscribers [--commits N] [--idle N]

A time runs from just before the update is sent until the subscriber has its message, so it includes
the commit's own sync and this program's clients. The exit status is 1 if a p99 misses the target.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median, quantiles

import grpc

from bench import markdown
from tests.integration.harness import Client, DqlClient, SingleProcess
from tests.integration.harness.streams import Events, Subscription, call

TARGET_MS = 10
PEOPLE, FRIENDS, WARM_UP = 20_000, 50, 100
PREFIX = "PREFIX : <urn:hopgraph:predicate:> PREFIX n: <urn:hopgraph:node:> "
DQL = "{ q(func: uid(0x1)) { friend { status } } }"


def statuses_around(person: int) -> str:
    return f"{PREFIX} SELECT * {{ n:{person:#x} :friend ?friend . ?friend :status ?status }}"


def friends_of(person: int) -> list[int]:
    return [(person + step * 397) % PEOPLE + 1 for step in range(1, FRIENDS + 1)]


def fill(client: Client) -> None:
    DqlClient(client).alter("friend: [uid] . status: string .")
    lines = [PREFIX]
    for person in range(1, PEOPLE + 1):
        friends = ", ".join(f"n:{friend:#x}" for friend in friends_of(person))
        lines.append(f"n:{person:#x} :status 'none' ; :friend {friends} .")
    client.add("\n".join(lines))


def measure(client: Client, commits: int, receive: Callable[[], str] | None) -> list[float]:
    """Each commit gives a friend of the first person a new status. Returns milliseconds."""
    friends, times = friends_of(1), []
    for number in range(WARM_UP + commits):
        status = f"at {time.monotonic_ns()}"
        triple = f"n:{friends[number % FRIENDS]:#x} :status '{status}'"
        start = time.perf_counter()
        client.update(f"{PREFIX} INSERT DATA {{ {triple} }}")
        message = receive() if receive else status
        times.append((time.perf_counter() - start) * 1000)
        if status not in message:
            raise AssertionError(f"commit {number} was followed by another message: {message}")
    return times[WARM_UP:]


def run(server: SingleProcess, commits: int, idle: int) -> dict[str, list[float]]:
    client = server.client
    fill(client)
    with ExitStack() as stack:
        channel = stack.enter_context(grpc.insecure_channel(server.grpc))
        for person in range(2, 2 + idle):
            query = f"{PREFIX} SELECT * {{ n:{person:#x} :friend ?friend }}"
            other = Subscription(channel, sparql=query, timeout=None)
            stack.enter_context(closing(other)).next()
        times = {"(the commit alone)": measure(client, commits, None)}

        changes = call(channel, "Hopgraph.Changes", timeout=None)
        next(changes)
        edits = (change.edits[-1].object for change in changes if change.edits)
        times["Change stream"] = measure(client, commits, edits.__next__)
        changes.cancel()

        ways: dict[str, Callable[[], Subscription | Events]] = {
            "SPARQL over gRPC": lambda: Subscription(channel, sparql=statuses_around(1)),
            "DQL over gRPC": lambda: Subscription(channel, dql=DQL),
            "SPARQL as events": lambda: Events(server.http, {"query": statuses_around(1)}),
        }
        for name, subscribe in ways.items():
            with closing(subscribe()) as live:
                live.next()
                times[name] = measure(client, commits, lambda: live.next().text)  # noqa: B023
    return times


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.subscribers", description=__doc__)
    parser.add_argument("--commits", type=int, default=3000, help="for each kind of subscriber")
    parser.add_argument("--idle", type=int, default=200, help="live queries that stay untouched")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, SingleProcess(Path(folder)) as server:
        times = run(server, options.commits, options.idle)
    p99 = {name: quantiles(each, n=100)[98] for name, each in times.items()}
    rows = [
        [name, *map(markdown.number, (median(each), p99[name], max(each)))]
        for name, each in times.items()
    ]
    print(markdown.table([["Subscriber", "Median, ms", "p99, ms", "Most, ms"], *rows]))
    return int(max(p99.values()) >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
