"""A client of the SPARQL and Graph Store protocols."""

import http.client
import json
import select
import ssl
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

XSD = "http://www.w3.org/2001/XMLSchema#"
JSON_RESULTS = "application/sparql-results+json"

# A solution's terms as N-Triples writes them, in the order selected. None stands for unbound.
Row = tuple[str | None, ...]


def _term_text(term: Mapping[str, str] | None) -> str | None:
    if term is None:
        return None
    if term["type"] == "uri":
        return f"<{term['value']}>"
    if term["type"] == "bnode":
        return f"_:{term['value']}"
    quoted = json.dumps(term["value"], ensure_ascii=False)
    if "xml:lang" in term:
        return f"{quoted}@{term['xml:lang']}"
    datatype = term.get("datatype", XSD + "string")
    return quoted if datatype == XSD + "string" else f"{quoted}^^<{datatype}>"


def parse_rows(results: Mapping[str, Any]) -> list[Row]:
    """The rows of a SPARQL JSON results document."""
    names = results["head"]["vars"]
    return [
        tuple(_term_text(solution.get(name)) for name in names)
        for solution in results["results"]["bindings"]
    ]


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    def json(self) -> Any:
        return json.loads(self.body)

    @property
    def calls(self) -> dict[str, int]:
        """The Hopgraph-Calls header, as {"hops": N, "total": M}."""
        pairs = (part.split("=") for part in self.headers["Hopgraph-Calls"].split(","))
        return {name.strip(): int(count) for name, count in pairs}

    def checked(self) -> "Reply":
        if self.status >= 300:
            raise RequestError(self)
        return self


class RequestError(Exception):
    def __init__(self, reply: Reply) -> None:
        super().__init__(f"HTTP {reply.status}: {reply.text}")
        self.reply = reply


class Client:
    """One keep-alive connection, so one thread's. Keyword arguments become URL parameters.

    All but `request` raise RequestError when the server refuses. No request is ever sent twice.
    """

    def __init__(
        self,
        address: str,
        timeout: float = 300,
        tls: ssl.SSLContext | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        """`headers` go with every request."""
        self.address = address
        self._headers = dict(headers or {})
        self._connection = (
            http.client.HTTPSConnection(address, timeout=timeout, context=tls)
            if tls
            else http.client.HTTPConnection(address, timeout=timeout)
        )

    def close(self) -> None:
        self._connection.close()

    def request(
        self,
        method: str,
        target: str,
        body: str | bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        self._drop_connection_if_closed()
        content = body.encode() if isinstance(body, str) else body
        try:
            self._connection.request(method, target, content, {**self._headers, **(headers or {})})
            with closing(self._connection.getresponse()) as response:
                return Reply(response.status, response.headers, response.read())
        except (OSError, http.client.HTTPException):
            self.close()
            raise

    def query(self, text: str, accept: str = JSON_RESULTS, **parameters: str) -> Reply:
        headers = {"Content-Type": "application/sparql-query", "Accept": accept}
        return self._post("/sparql", parameters, text, headers)

    def rows(self, text: str, **parameters: str) -> list[Row]:
        return parse_rows(self.query(text, **parameters).json())

    def values(self, text: str, **parameters: str) -> list[str]:
        """The first column of a SELECT, as bare IRIs and lexical forms."""
        results = self.query(text, **parameters).json()
        name = results["head"]["vars"][0]
        return [solution[name]["value"] for solution in results["results"]["bindings"]]

    def count(self, pattern: str) -> int:
        """The number of solutions of a graph pattern."""
        return int(self.values(f"SELECT (COUNT(*) AS ?solutions) {{ {pattern} }}")[0])

    def ask(self, text: str, **parameters: str) -> bool:
        return bool(self.query(text, **parameters).json()["boolean"])

    def update(self, text: str, **parameters: str) -> Reply:
        headers = {"Content-Type": "application/sparql-update"}
        return self._post("/sparql", parameters, text, headers)

    def add(self, rdf: str | bytes, media_type: str = "application/trig") -> Reply:
        """Adds a document to the dataset. TriG takes in Turtle and N-Triples."""
        return self._post("/store", {}, rdf, {"Content-Type": media_type})

    def _post(
        self,
        path: str,
        parameters: Mapping[str, str],
        body: str | bytes,
        headers: Mapping[str, str],
    ) -> Reply:
        target = f"{path}?{urlencode(parameters)}" if parameters else path
        return self.request("POST", target, body, headers).checked()

    def _drop_connection_if_closed(self) -> None:
        # An idle connection is readable only once the server has closed it.
        sock = self._connection.sock
        if sock and select.select([sock], [], [], 0)[0]:
            self.close()
