"""What short names and parameters stand for."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias, TypeGuard

import hopgraph._proto.hopgraph_pb2 as native
from hopgraph._terms import BLANK_PREFIX, Node, fields_of

Parameters: TypeAlias = Mapping[str, object]

_PREDICATE_PREFIX = "urn:hopgraph:predicate:"
_FORBIDDEN = r'\x00-\x20<>"{}|^`\\'
SCHEME = "[A-Za-z][A-Za-z0-9+.-]*:"
_ABSOLUTE_IRI = re.compile(f"{SCHEME}[^{_FORBIDDEN}]*")
_ESCAPED_IN_DQL_NAME = rf"[{_FORBIDDEN}%:\x7f]"
# As in the IRIs that `hopgraph load` makes of a CSV file's ids and headers.
ESCAPED_IN_ID = rf"[{_FORBIDDEN}%/?#\[\]\x7f]"
# The variables that the parameter %s fills.
_VALUES_CLAUSE = r"(?i:VALUES)\s*(\([^()]*\)|\?\w+)\s*\{\s*\$%s\s*\}"


def escape(name: str, characters: str = ESCAPED_IN_ID) -> str:
    return re.sub(characters, lambda found: f"%{ord(found[0]):02X}", name)


@dataclass(frozen=True)
class Names:
    """A name that is not an absolute IRI follows `vocabulary`, or else is a DQL predicate."""

    vocabulary: str = ""

    def predicate(self, name: str) -> Node:
        if not name:
            raise ValueError("a predicate's name cannot be empty")
        if _ABSOLUTE_IRI.fullmatch(name):
            return Node(name)
        if self.vocabulary:
            return Node(self.vocabulary + escape(name))
        return Node(_PREDICATE_PREFIX + escape(name, _ESCAPED_IN_DQL_NAME))

    def node(self, name: str | int) -> Node:
        if not isinstance(name, str) or _ABSOLUTE_IRI.fullmatch(name):
            return Node(name)
        if name.startswith(BLANK_PREFIX):
            raise ValueError(f"a later request cannot refer to the blank node {name}")
        if not self.vocabulary:
            raise ValueError(f"{str(name)!r} is not an absolute IRI, and there is no vocabulary")
        return Node(self.vocabulary + name)

    def bind(
        self, text: str, parameters: Parameters | None, into: Mapping[str, "native.Parameter"]
    ) -> None:
        """Fills the map of the request that has `text`."""
        for key, given in (parameters or {}).items():
            name = key.removeprefix("$")
            terms = into[name].terms
            for value in _values_of(name, given, text):
                if isinstance(value, Node):
                    terms.add(iri=self.node(value))
                else:
                    terms.add(**({} if value is None else fields_of(value)))


def is_collection(value: object) -> TypeGuard[Iterable[object]]:
    """Iterating over a DataFrame, as over a mapping, would give only its names."""
    if isinstance(value, str | bytes | bytearray | Mapping) or hasattr(value, "itertuples"):
        return False
    return isinstance(value, Iterable)


def _values_of(name: str, given: object, text: str) -> list[object]:
    """The server takes rows as one list, so only here can a row of the wrong length be seen."""
    if not is_collection(given):
        return [given]
    items = list(given)
    if not any(map(is_collection, items)):
        return items
    rows = [list(item) if is_collection(item) else [item] for item in items]
    table = re.search(_VALUES_CLAUSE % re.escape(name), text)
    width = len(re.findall("[?$]", table[1])) if table else len(rows[0])
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            raise ValueError(f"row {number} of ${name} has {len(row)} values, not {width}")
    return [value for row in rows for value in row]
