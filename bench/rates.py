"""Requests from many clients at once. wrk sends the small ones, for which Python is too slow."""

import json
import random
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import quantiles

from bench import social
from bench.results import Rate
from bench.sessions import DQL, RDF, READ, WRITE, DqlSession
from bench.timing_client import QueryError

CLIENTS = 32
ROUNDS = 3
# As `dgraph live` does by default.
BATCH_STATEMENTS = 1000
BATCH_CLIENTS = 10

_MOST_WRITES_PER_SECOND = 60_000  # Sizes the supply of new edges.
_PAUSE_MILLISECONDS = 5  # Between the updates of a steady stream.
_UPDATES_PER_ROUND = 10_000  # Its supply.


@contextmanager
def _wrk(
    rate: Rate, url: str, clients: int, seconds: int, bodies: Sequence[str], *arguments: str
) -> Iterator[subprocess.Popen[str]]:
    """Adds a round to `rate` at the end. `arguments` are those of requests.lua after the file."""
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"{body}\n" for body in bodies)
        file.flush()
        options = ["-t1", f"-c{clients}", f"-d{seconds}", "--timeout=60"]
        script = f"--script={Path(__file__).parent / 'requests.lua'}"
        command = ["wrk", *options, script, url, "--", file.name, *arguments]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
            yield child
            output = child.communicate()[0]
    if child.returncode != 0:
        raise ChildProcessError(f"wrk failed:\n{output}")
    summary = json.loads(output.splitlines()[-1])
    rate.per_second.append(summary["accepted"] / summary["seconds"])
    rate.p99_seconds.append(summary["p99_seconds"])
    rate.refused += summary["refused"]
    if not summary["accepted"]:
        rate.error = "no request succeeded"


def _round(rate: Rate, url: str, seconds: int, content_type: str, bodies: Sequence[str]) -> None:
    with _wrk(rate, url, CLIENTS, seconds, bodies, content_type):
        pass


def _count_edges(url: str, predicate: str) -> int:
    with closing(DqlSession(url, 600)) as session:
        counts = session.data(f"{{ q(func: has({predicate})) {{ edges: count({predicate}) }} }}")
    return sum(node["edges"] for node in counts["q"])


def point_reads(url: str, people: Sequence[str], seconds: int, draw: random.Random) -> Rate:
    """Reads three values of a person, by uid."""
    bodies = [f"{{ q(func: uid({uid})) {{ firstName lastName birthday }} }}" for uid in people]
    rate = Rate()
    for round_rate in (Rate(), *[rate] * ROUNDS):  # The first warms up.
        draw.shuffle(bodies)
        _round(round_rate, url + READ, seconds, DQL, bodies)
    return rate


def edge_writes(url: str, people: Sequence[str], seconds: int, draw: random.Random) -> Rate:
    """Commits one new edge between two people in each request, then counts the edges."""
    supply = min(seconds * _MOST_WRITES_PER_SECOND, len(people) ** 2 // ROUNDS)
    pairs = draw.sample(range(len(people) ** 2), supply * ROUNDS)
    rate = Rate()
    for number in range(ROUNDS):
        edges = (divmod(pair, len(people)) for pair in pairs[number::ROUNDS])
        bodies = [f"{{ set {{ {people[a]} <follows> {people[b]} . }} }}" for a, b in edges]
        _round(rate, url + WRITE, seconds, RDF, bodies)
    # A round lasts no less than `seconds`, so at least this many were acknowledged.
    acknowledged = sum(min(int(speed * seconds), supply) for speed in rate.per_second)
    if (found := _count_edges(url, "follows")) < acknowledged:
        rate.error = f"{acknowledged} edges were acknowledged, and {found} are there"
    return rate


def live_load(url: str, file: Path) -> Rate:
    """Commits a file to an empty store in batches, repeating those that abort. In statements."""
    lines = file.read_text().splitlines(keepends=True)
    batches = [
        f"{{ set {{\n{''.join(lines[start : start + BATCH_STATEMENTS])}}} }}"
        for start in range(0, len(lines), BATCH_STATEMENTS)
    ]
    latencies: list[float] = []
    aborts: list[QueryError] = []

    def send(session: DqlSession, share: Sequence[str]) -> None:
        with closing(session):
            for batch in share:
                for attempts_left in reversed(range(100)):
                    try:
                        latencies.append(session.post(WRITE, RDF, batch).seconds)
                        break
                    except QueryError as error:
                        if "retry" not in str(error) or not attempts_left:
                            raise
                        aborts.append(error)

    sessions = [DqlSession(url, 600) for _ in range(BATCH_CLIENTS)]
    shares = [batches[first::BATCH_CLIENTS] for first in range(BATCH_CLIENTS)]
    sessions[0].post("/alter", DQL, social.SCHEMA.read_text())
    start = time.perf_counter()
    with ThreadPoolExecutor(BATCH_CLIENTS) as pool:
        list(pool.map(send, sessions, shares))
    seconds = time.perf_counter() - start
    rate = Rate([len(lines) / seconds], quantiles(latencies, n=100)[-1:], len(aborts))
    for predicate in ("knows", "hasTag"):
        sent = sum(f"> <{predicate}> " in line for line in lines)
        if (found := _count_edges(url, predicate)) != sent:
            rate.error = f"{sent} edges of {predicate} were acknowledged, and {found} are there"
    return rate


@contextmanager
def steady_writes(url: str, rate: Rate) -> Iterator[None]:
    """Sends SPARQL updates on the predicates that reads use most, and adds a round to `rate`.

    They join only new nodes, so the answers about the old ones can still be checked.
    """
    first = len(rate.per_second) * _UPDATES_PER_ROUND + 1
    bodies = [
        f"PREFIX : {social.BASE}vocabulary#> PREFIX new: {social.BASE}new/> INSERT DATA {{"
        f" new:p{n} :knows new:p{n // 2} ; :likes new:m{n // 2} ; :firstName 'New' ."
        f" new:m{n} a :Comment ; :hasCreator new:p{n} ; :replyOf new:m{n // 2} ;"
        f" :content 'Text {n}' ; :hasTag new:t{n % 100} ; :creationDate"
        " '2013-01-01T00:00:00Z'^^<http://www.w3.org/2001/XMLSchema#dateTime> }"
        for n in range(first, first + _UPDATES_PER_ROUND)
    ]
    arguments = "application/sparql-update", str(_PAUSE_MILLISECONDS)
    with _wrk(rate, f"{url}/sparql", 1, 3600, bodies, *arguments) as child:
        try:
            time.sleep(1)  # Until writes have piled up.
            yield
        finally:
            child.send_signal(signal.SIGINT)
