"""Oxigraph in this process, as a second opinion."""

import json

from pyoxigraph import QueryResultsFormat, QueryTriples, RdfFormat, Store

from .client import JSON_RESULTS, Row, parse_rows


class Oracle:
    def __init__(self) -> None:
        self.store = Store()

    def query(self, text: str, accept: str = JSON_RESULTS) -> bytes:
        """The body that a server would reply with. Graphs are in N-Triples unless asked."""
        results = self.store.query(text)
        if isinstance(results, QueryTriples):
            graph_format = RdfFormat.from_media_type(accept) or RdfFormat.N_TRIPLES
            return results.serialize(format=graph_format) or b""
        return results.serialize(format=QueryResultsFormat.from_media_type(accept)) or b""

    def rows(self, text: str) -> list[Row]:
        return parse_rows(json.loads(self.query(text)))
