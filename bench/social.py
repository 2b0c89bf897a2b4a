"""The generated social graph in the forms that Dgraph and Ladybug load."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TextIO

BASE = "<http://social.example/"
SCHEMA = Path(__file__).parent / "social.schema"

# By the part of an IRI that names them.
_CLASSES = {
    name.lower(): name
    for name in (
        *("Country", "City", "Company", "University", "TagClass", "Tag"),
        *("Person", "Forum", "Post", "Comment"),
    )
}
_UIDS_PER_CLASS = 1 << 25
_FIRST_UID = {kind: 1 + number * _UIDS_PER_CLASS for number, kind in enumerate(_CLASSES)}
UID_LIMIT = 1 + len(_CLASSES) * _UIDS_PER_CLASS


def _node(iri: str) -> tuple[str, int]:
    """Its class and its uid. Chosen uids make the engines' answers comparable."""
    kind, number = iri[len(BASE) : -1].split("/")
    return _CLASSES[kind], _FIRST_UID[kind] + int(number)


def _statements(file: Path) -> Iterator[tuple[str, str, str]]:
    """The subject, the predicate's local name and the object."""
    with file.open() as lines:
        for line in lines:
            subject, predicate, term = line[:-3].split(" ", 2)
            yield subject, predicate[predicate.index("#") + 1 : -1], term


def text_of(term: str) -> str:
    """What stands between a literal's quotes or an IRI's brackets."""
    return term[1 : term.rindex('"')] if term[0] == '"' else term[1:-1]


def dql_term(term: str) -> str:
    """A uid, or a string that the schema gives its type."""
    return f'"{text_of(term)}"' if term[0] == '"' else f"<{_node(term)[1]:#x}>"


def write_dgraph_rdf(file: Path, out: TextIO) -> None:
    uid = cache(dql_term)
    for subject, predicate, term in _statements(file):
        if predicate == "type":
            out.write(f'{uid(subject)} <dgraph.type> "{term[term.index("#") + 1 : -1]}" .\n')
        else:
            value = dql_term(term) if term[0] == '"' else uid(term)
            out.write(f"{uid(subject)} <{predicate}> {value} .\n")


def write_tables(file: Path, folder: Path) -> None:
    """Writes CLASS.csv with the ids of nodes, and FROM_PREDICATE_TO.csv with pairs of ids.

    Posts and comments are also in the tables of Message, as no node has two labels in Ladybug.
    """

    @cache
    def labelled(iri: str) -> tuple[tuple[str, ...], int]:
        label, uid = _node(iri)
        return ((label, "Message") if label in ("Post", "Comment") else (label,)), uid

    with ExitStack() as files:

        @cache
        def table(*name: str) -> TextIO:
            return files.enter_context((folder / f"{'_'.join(name)}.csv").open("w"))

        for subject, predicate, term in _statements(file):
            if term[0] == '"':
                continue
            sources, source = labelled(subject)
            for source_label in sources:
                if predicate == "type":
                    table(source_label).write(f"{source}\n")
                    continue
                targets, target = labelled(term)
                for target_label in targets:
                    table(source_label, predicate, target_label).write(f"{source},{target}\n")
