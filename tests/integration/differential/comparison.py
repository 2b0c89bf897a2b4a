"""Runs a case on every engine, and shrinks one on which they differ."""

import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import pyoxigraph

from tests.integration.harness import Client, RequestError, Row, parse_rows
from tests.integration.harness.oracle import Oracle

from .data import PREFIXES
from .requests import Query
from .syntax import Syntax

ORACLE = "oxigraph"
REFUSED = "refused"
_FRACTIONAL = re.compile(r'"(.*)"\^\^(<.*#(?:decimal|double|float)>)')

Answer = list[tuple[str, ...]]


@dataclass(frozen=True)
class Case:
    data: tuple[str, ...]
    updates: tuple[Syntax, ...]
    query: Query

    def __str__(self) -> str:
        steps = ["# Data", *self.data, "# Updates", *self.updates, "# Query", self.query.syntax]
        return PREFIXES + "\n".join(map(str, steps))

    def simplifications(self) -> Iterator["Case"]:
        for index in range(len(self.updates)):
            yield replace(self, updates=self.updates[:index] + self.updates[index + 1 :])
        for syntax in self.query.syntax.simplifications():
            yield replace(self, query=replace(self.query, syntax=syntax))
        size = len(self.data)
        while size:
            for start in range(0, len(self.data), size):
                yield replace(self, data=self.data[:start] + self.data[start + size :])
            size //= 2
        for index, update in enumerate(self.updates):
            for simpler in update.simplifications():
                updates = (*self.updates[:index], simpler, *self.updates[index + 1 :])
                yield replace(self, updates=updates)


def _normal_term(term: str | None) -> str:
    """Blank nodes lose their labels, and computed fractions their spelling."""
    if term is None or term.startswith("_:"):
        return "_:" if term else "UNDEF"
    number = _FRACTIONAL.fullmatch(term)
    return f"{float(number[1]) + 0:.6g}^^{number[2]}" if number else term


def _answer(query: Query, send: Callable[[str, str], bytes]) -> Answer:
    """`send` takes a query and a media type, and returns the reply."""
    text = str(query.syntax)
    rows: Sequence[Row]
    try:
        if text.startswith("CONSTRUCT"):
            body = send(PREFIXES + text, "application/n-triples")
            triples = set(pyoxigraph.parse(body, pyoxigraph.RdfFormat.N_TRIPLES))
            rows = [(str(t.subject), str(t.predicate), str(t.object)) for t in triples]
        else:
            results = json.loads(send(PREFIXES + text, "application/sparql-results+json"))
            rows = [(str(results["boolean"]),)] if "boolean" in results else parse_rows(results)
    except (RequestError, SyntaxError) as error:
        return [(REFUSED, str(error))]
    answer = [tuple(map(_normal_term, row)) for row in rows]
    return answer if query.ordered else sorted(answer)


def camps(answers: dict[str, Answer]) -> list[list[str]]:
    """The engines, grouped by equal answers. One that refuses is in a camp of its own."""
    groups: list[list[str]] = []
    for name, answer in answers.items():
        same = [group for group in groups if answers[group[0]] == answer]
        if same and not (answer and answer[0][0] == REFUSED):
            same[0].append(name)
        else:
            groups.append([name])
    return groups


class Engines:
    """Each client's server with and without the optimiser, and Oxigraph, on the same data."""

    def __init__(self, clients: dict[str, Client]) -> None:
        self._clients = clients
        self._oracle = Oracle()
        self._data: tuple[str, ...] | None = None
        self._updates: tuple[Syntax, ...] = ()

    def answers(self, case: Case) -> dict[str, Answer]:
        self._prepare(case)

        def ask(client: Client, **parameters: str) -> Answer:
            return _answer(
                case.query, lambda text, accept: client.query(text, accept, **parameters).body
            )

        answers = {name: ask(client) for name, client in self._clients.items()}
        answers["unoptimised"] = ask(next(iter(self._clients.values())), optimize="false")
        if case.query.portable:
            answers[ORACLE] = _answer(case.query, self._oracle.query)
        return answers

    def shrink(self, case: Case, seconds: float) -> Case:
        """The smallest case found in that time which divides the engines in the same way."""
        deadline = time.monotonic() + seconds
        division = camps(self.answers(case))

        def still_fails(candidate: Case) -> bool:
            try:
                Oracle().query(PREFIXES + str(candidate.query.syntax))
                return camps(self.answers(candidate)) == division
            except SyntaxError:
                return False

        while True:
            for candidate in case.simplifications():
                if time.monotonic() > deadline:
                    return case
                if still_fails(candidate):
                    case = candidate
                    break
            else:
                return case

    def _prepare(self, case: Case) -> None:
        """Loads the case's data and runs its updates, but for what the stores hold already."""
        loaded, self._data = self._data, None
        if loaded != case.data or case.updates[: len(self._updates)] != self._updates:
            document = PREFIXES + "\n".join(case.data)
            self._updates = ()
            self._oracle = Oracle()
            self._oracle.store.load(document, pyoxigraph.RdfFormat.TRIG)
            for client in self._clients.values():
                client.update("DROP ALL")
                client.add(document)
        for update in case.updates[len(self._updates) :]:
            self._oracle.store.update(PREFIXES + str(update))
            for client in self._clients.values():
                client.update(PREFIXES + str(update))
        self._data, self._updates = case.data, case.updates
