"""SPARQL text as a tree, so that it can be made smaller."""

from collections.abc import Iterator
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Syntax:
    """Nodes of one `kind` can stand in for each other. Those of kind "optional" can be left out."""

    kind: str
    parts: tuple["Syntax | str", ...]

    def __str__(self) -> str:
        return " ".join(filter(None, map(str, self.parts)))

    def descendants(self) -> Iterator["Syntax"]:
        for part in self.parts:
            if isinstance(part, Syntax):
                yield part
                yield from part.descendants()

    def simplifications(self) -> Iterator["Syntax"]:
        """Each tree that is one step smaller, the boldest first."""
        if self.kind == "optional" and self.parts:
            yield replace(self, parts=())
        if self.kind:
            yield from (inner for inner in self.descendants() if inner.kind == self.kind)
        for index, part in enumerate(self.parts):
            if isinstance(part, Syntax):
                for simpler in part.simplifications():
                    parts = (*self.parts[:index], simpler, *self.parts[index + 1 :])
                    yield replace(self, parts=parts)


def node(kind: str, *parts: Syntax | str) -> Syntax:
    return Syntax(kind, parts)


def text(*parts: Syntax | str) -> Syntax:
    return node("", *parts)


def optional(*parts: Syntax | str) -> Syntax:
    return node("optional", *parts)
