"""Times one query on one engine."""

import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from statistics import median

from bench.engines import Engine
from bench.results import Timings
from bench.sessions import Session
from bench.timing_client import QueryError
from bench.workload import Pools, Query

# Checking large answers takes far longer than getting them, so it too ends the runs.
_MOST_BYTES = 20_000_000
_LEAST_RUNS = 3


@dataclass(frozen=True)
class Schedule:
    warmups: int
    runs: int
    seed: int
    limit: float  # Seconds for one run.
    budget: float  # Seconds after which a query gets no further runs.


def _warm_up(session: Session, texts: Sequence[str], budget: float) -> None:
    for text in texts:
        budget -= session.run(text).seconds
        if budget < 0:
            return


def time_query(engine: Engine, query: Query, pools: Pools, schedule: Schedule) -> Timings:
    """Restarts the engine after a failure, as it may have crashed or still be working."""
    timings = Timings(query.fingerprint(schedule.seed))
    texts = query.instances(schedule.runs, schedule.seed, pools)
    warmups = query.instances(schedule.warmups, ~schedule.seed, pools)
    bodies: list[bytes] = []
    with closing(engine.connect(schedule.limit)) as session:
        try:
            _warm_up(session, warmups, schedule.budget / 4)
            for text in texts:
                reply = session.run(text)
                timings.seconds.append(reply.seconds)
                bodies.append(reply.body)
                too_large = len(bodies) >= _LEAST_RUNS and sum(map(len, bodies)) > _MOST_BYTES
                if too_large or sum(timings.seconds) > schedule.budget:
                    break
        except TimeoutError:
            timings.timeout = schedule.limit
        except (QueryError, ConnectionError) as error:
            timings.error = str(error) or "refused"
        for answer in map(cache(session.answer), texts, bodies):
            timings.rows.append(answer.rows)
            timings.digests.append(answer.digest)
    outcome = "timeout" if timings.timeout else timings.error
    print(f"  {query.key}: {outcome or f'{median(timings.seconds) * 1e3:.2f} ms'}", file=sys.stderr)
    if outcome:
        engine.kill()
        engine.start()
    return timings
