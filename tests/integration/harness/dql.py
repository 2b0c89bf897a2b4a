"""A client of Dgraph's HTTP endpoints."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from .client import Client

Json = dict[str, Any]


class DqlError(Exception):
    """A reply with `errors`."""


class DqlClient:
    """Shares the connection of `client`. Keyword arguments become URL parameters."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def post(self, path: str, body: str | Json, media_type: str, **parameters: object) -> Json:
        """The whole reply. A body that is not text goes as JSON."""
        if not isinstance(body, str):
            body, media_type = json.dumps(body), "application/json"
        headers: Mapping[str, str] = {"Content-Type": media_type}
        target = f"{path}?{urlencode(parameters)}"
        reply: Json = self._client.request("POST", target, body, headers).checked().json()
        if "errors" in reply:
            raise DqlError(reply["errors"][0]["message"])
        return reply

    def alter(self, operation: str | Json, **parameters: object) -> None:
        self.post("/alter", operation, "text/plain", **parameters)

    def query(self, query: str | Json, **parameters: object) -> Any:
        """The reply's data."""
        return self.post("/query", query, "application/dql", **parameters)["data"]

    def mutate(self, mutation: str | Json) -> Any:
        """Commits at once, and returns the reply's data."""
        return self.post("/mutate", mutation, "application/rdf", commitNow="true")["data"]

    def set(self, *statements: str) -> dict[str, str]:
        """Commits RDF statements, given without their dots, and returns the new nodes' uids."""
        return dict(self.mutate(_block("set", statements))["uids"])

    def delete(self, *statements: str) -> None:
        self.mutate(_block("delete", statements))

    def stage(self, *statements: str, transaction: int = 0) -> int:
        """Sets statements in a transaction, new if none is given, and returns its id."""
        reply = self.post(
            "/mutate", _block("set", statements), "application/rdf", startTs=transaction
        )
        return int(reply["extensions"]["txn"]["start_ts"])

    def commit(self, transaction: int, **parameters: object) -> Json:
        return self.post("/commit", "", "application/json", startTs=transaction, **parameters)


def _block(action: str, statements: tuple[str, ...]) -> str:
    lines = "".join(f"{statement} .\n" for statement in statements)
    return f"{{ {action} {{\n{lines}}} }}"
