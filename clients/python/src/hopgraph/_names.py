"""What short names and parameters stand for."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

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

    def bind(self, into: Mapping[str, "native.Parameter"], parameters: Parameters | None) -> None:
        """Fills a request's map. A list of rows counts as its values, row after row."""
        for name, given in (parameters or {}).items():
            terms = into[name.removeprefix("$")].terms
            for value in _flattened(given):
                if isinstance(value, Node):
                    terms.add(iri=self.node(value))
                else:
                    terms.add(**({} if value is None else fields_of(value)))


def _flattened(value: object) -> Iterator[object]:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        for item in value:
            yield from _flattened(item)
    else:
        yield value
