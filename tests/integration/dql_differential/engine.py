"""One server under comparison, and its answers in a form that can be compared."""

import json
from dataclasses import dataclass, field
from typing import Any

from tests.integration.differential.syntax import Syntax
from tests.integration.harness import Client

from .functions import roots_as_filters
from .queries import Query, complete
from .writes import Write

MEDIA_TYPES = {"rdf": "application/rdf", "json": "application/json", "alter": "text/plain"}


@dataclass(frozen=True)
class Answer:
    """Refusals are equal whatever their wording."""

    data: str | None
    message: str = field(default="", compare=False)

    def __str__(self) -> str:
        return f"error: {self.message}" if self.data is None else self.data

    @property
    def has_results(self) -> bool:
        return self.data is not None and any(json.loads(self.data).values())


def _is_value_list(key: str, value: Any) -> bool:
    return (
        isinstance(value, list)
        and key != "coordinates"
        and not any(isinstance(item, dict | list) for item in value)
    )


@dataclass
class Engine:
    client: Client
    indexed: bool = True
    # Servers hand out different uids, so answers name new nodes by the order of their making.
    new_nodes: dict[str, str] = field(default_factory=dict)

    def clear(self) -> None:
        self.new_nodes = {}
        reply = self._post("/alter", '{"drop_all": true}', "application/json")
        if reply.get("errors"):
            raise RuntimeError(f"drop_all failed: {reply}")

    def write(self, write: Write) -> Answer:
        body = write.unindexed if write.unindexed and not self.indexed else self._text(write.body)
        target = "/alter" if write.kind == "alter" else "/mutate?commitNow=true"
        reply = self._post(target, body, MEDIA_TYPES[write.kind])
        data = reply.get("data") or {}
        for uid in (data.get("uids") or {}).values():
            self.new_nodes[uid] = f"new{len(self.new_nodes)}"
        return self._answer(reply, data.get("queries") or {})

    def ask(self, query: Query) -> Answer:
        body = json.dumps(
            {"query": complete(self._text(query.syntax)), "variables": query.parameters}
        )
        reply = self._post("/query", body, "application/json")
        data = reply.get("data") or {}
        data.pop("_path_", None)
        return self._answer(reply, data)

    def _text(self, syntax: Syntax) -> str:
        return str(syntax if self.indexed else roots_as_filters(syntax))

    def _post(self, target: str, body: str, media_type: str) -> Any:
        try:
            return self.client.request("POST", target, body, {"Content-Type": media_type}).json()
        except Exception as error:
            error.add_note(f"No answer to {target}: {body[:2000]}")
            raise

    def _answer(self, reply: Any, data: Any) -> Answer:
        if reply.get("errors"):
            return Answer(None, reply["errors"][0]["message"])
        return Answer(json.dumps(self._canonical(data), sort_keys=True, ensure_ascii=False))

    def _canonical(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.new_nodes.get(value, value)
        if isinstance(value, float):
            return int(value) if value.is_integer() else float(f"{value:.6g}")
        if isinstance(value, list):
            return [self._canonical(item) for item in value]
        if not isinstance(value, dict):
            return value
        result = {key: self._canonical(item) for key, item in value.items()}
        for key in [key for key in result if _is_value_list(key, result[key])]:
            # A list predicate is a set, and its facets go by position.
            order = sorted(
                range(len(result[key])), key=[str(item) for item in result[key]].__getitem__
            )
            result[key] = [result[key][old] for old in order]
            moved = {str(old): str(new) for new, old in enumerate(order)}
            for name, facet in result.items():
                if name.startswith(f"{key}|") and isinstance(facet, dict):
                    result[name] = {moved.get(old, old): item for old, item in facet.items()}
        return result
