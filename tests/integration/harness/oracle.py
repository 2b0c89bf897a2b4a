"""Oxigraph in this process, as a second opinion with the same methods as Client."""

import json

import pyoxigraph

from .client import Row, parse_rows


class Oracle:
    def __init__(self) -> None:
        self.store = pyoxigraph.Store()

    def rows(self, text: str) -> list[Row]:
        solutions = self.store.query(text)
        assert isinstance(solutions, pyoxigraph.QuerySolutions)
        document = solutions.serialize(format=pyoxigraph.QueryResultsFormat.JSON)
        assert document
        return parse_rows(json.loads(document))

    def update(self, text: str) -> None:
        self.store.update(text)
