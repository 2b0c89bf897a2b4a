"""Lets a suite that loads its own data run on predicates that are split over several nodes."""

import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Self
from urllib.parse import unquote

from .client import Reply
from .commands import Admin
from .deployment import Cluster
from .process import free_address

_SUBJECTS = "SELECT DISTINCT ?p ?s { { ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } } }"
_HOP_BY_HOP = {"connection", "content-length", "transfer-encoding"}
_DROPS = (b"DROP ALL", b'{"drop_all": true}')
_DICTIONARY_EVERY = 50
_DQL_PREFIX = "<urn:hopgraph:predicate:"


def _name(iri: str) -> str:
    """As `hopgraph cluster` takes it."""
    return unquote(iri[len(_DQL_PREFIX) : -1]) if iri.startswith(_DQL_PREFIX) else iri


class SplittingProxy:
    """Passes requests at `url` to a cluster that keeps one copy of each piece.

    Before one that may read, each predicate whose subjects have changed is halved, and the new
    piece goes to another node. `splits` counts those.
    """

    def __init__(self, cluster: Cluster) -> None:
        self.splits = 0
        self._client, self._admin = cluster.client, Admin(cluster.grpc)
        self._nodes = len(cluster.storage)
        self._next_dictionary_split = 0
        self._written = False
        self._handled: set[tuple[str, frozenset[str | None]]] = set()
        host, port = free_address().split(":")
        self.url = f"http://{host}:{port}"
        self._failure: Exception | None = None
        forward = self._forward

        class Handler(BaseHTTPRequestHandler):
            def relay(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                reply = forward(self.command, self.path, body, dict(self.headers))
                self.send_response_only(reply.status)
                for name, value in reply.headers.items():
                    if name.lower() not in _HOP_BY_HOP:
                        self.send_header(name, value)
                self.send_header("Content-Length", str(len(reply.body)))
                self.end_headers()
                self.wfile.write(reply.body)

            do_GET = do_POST = do_PUT = do_DELETE = relay

        self._server = HTTPServer((host, int(port)), Handler)

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        if self._failure:
            raise self._failure

    def _forward(self, method: str, target: str, body: bytes, headers: dict[str, str]) -> Reply:
        if self._written and not target.startswith("/store") and body not in _DROPS:
            self._written = False
            try:
                self._split_all()
            except Exception as failure:
                self._failure = self._failure or failure
        is_query = target.startswith("/query") or "sparql-query" in headers.get("Content-Type", "")
        self._written |= method != "GET" and not is_query
        return self._client.request(method, target, body, headers)

    def _split_all(self) -> None:
        subjects = defaultdict(set)
        for predicate, subject in self._client.rows(_SUBJECTS):
            subjects[_name(str(predicate))].add(subject)
        fresh = {(p, frozenset(own)) for p, own in subjects.items() if len(own) > 1} - self._handled
        if not fresh:
            return
        predicates = [predicate for predicate, _ in fresh]
        if len(self._handled) >= self._next_dictionary_split:
            self._next_dictionary_split += _DICTIONARY_EVERY
            predicates.append("@dictionary")
        self._handled |= fresh
        before = self._holders()
        # Side by side, since a command spends most of its time waiting.
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(self._halve, predicates))
            moves = [
                ("move", predicate, "--at", first, "--to", node % self._nodes + 1)
                for (predicate, first), node in self._holders().items()
                if first and (predicate, first) not in before
            ]
            list(pool.map(lambda move: self._admin.run(*move), moves))
        self.splits += len(moves)

    def _halve(self, predicate: str) -> None:
        try:
            self._admin.run("split", predicate)
        except ChildProcessError as error:
            # Earlier splits may have left each subject in a piece of its own.
            if "too little to divide" not in str(error):
                raise

    def _holders(self) -> dict[tuple[str, str | None], int]:
        """By predicate and first subject."""
        tablets = self._admin.status()["tablets"]
        return {(t["predicate"], p["from"]): p["nodes"][0] for t in tablets for p in t["pieces"]}
