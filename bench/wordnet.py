"""Converts Princeton WordNet 3.0, as Debian's wordnet-base installs it, to N-Triples.

The input format is described in wndb(5WN). A word has senses, each in one synset; relations link
synsets, or senses where WordNet relates single words.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO
from urllib.parse import quote

DATABASE = Path("/usr/share/wordnet")
BASE = "http://wordnet.example/"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
INTEGER = "<http://www.w3.org/2001/XMLSchema#integer>"

CLASSES = {"n": "Noun", "v": "Verb", "a": "Adjective", "s": "AdjectiveSatellite", "r": "Adverb"}
RELATIONS = {
    "!": "antonym",
    "@": "hypernym",
    "@i": "instanceHypernym",
    "~": "hyponym",
    "~i": "instanceHyponym",
    "#m": "memberHolonym",
    "#s": "substanceHolonym",
    "#p": "partHolonym",
    "%m": "memberMeronym",
    "%s": "substanceMeronym",
    "%p": "partMeronym",
    "=": "attribute",
    "+": "derivation",
    ";c": "topic",
    "-c": "topicMember",
    ";r": "region",
    "-r": "regionMember",
    ";u": "usage",
    "-u": "usageMember",
    "*": "entails",
    ">": "causes",
    "^": "seeAlso",
    "$": "verbGroup",
    "&": "similarTo",
    "<": "participleOf",
    "\\": "pertainsTo",
}


def _term(name: str) -> str:
    return f"<{BASE}vocabulary#{name}>"


def _english(text: str) -> str:
    return f"{json.dumps(text)}@en"


def _node(offset: str, part_of_speech: str, word_number: int = 0) -> str:
    """A synset, or the sense of its nth word."""
    key = f"{offset}-{part_of_speech.replace('s', 'a')}"
    return f"<{BASE}sense/{key}-{word_number}>" if word_number else f"<{BASE}synset/{key}>"


def _triples(line: str) -> Iterator[tuple[str, str, str]]:
    head, gloss = line.split("|", 1)
    fields = iter(head.split())
    offset, lexicographer_file, kind = next(fields), int(next(fields)), next(fields)
    synset = _node(offset, kind)
    yield synset, TYPE, _term(CLASSES[kind])
    yield synset, _term("gloss"), _english(gloss.strip())
    yield synset, _term("lexicographerFile"), f'"{lexicographer_file}"^^{INTEGER}'
    for number in range(1, int(next(fields), 16) + 1):
        # An adjective may end in a marker of its position, such as "(p)".
        form, _lexical_id = next(fields).split("(")[0], next(fields)
        sense, word = _node(offset, kind, number), f"<{BASE}word/{quote(form, safe='')}>"
        yield word, _term("form"), _english(form.replace("_", " "))
        yield word, _term("sense"), sense
        yield sense, _term("synset"), synset
    for _ in range(int(next(fields))):
        symbol, target, target_kind, words = (next(fields) for _ in range(4))
        source = _node(offset, kind, int(words[:2], 16))
        yield source, _term(RELATIONS[symbol]), _node(target, target_kind, int(words[2:], 16))


def convert(out: TextIO) -> None:
    """Writes each triple once."""
    written = set()
    for name in ("noun", "verb", "adj", "adv"):
        for line in (DATABASE / f"data.{name}").read_text().splitlines():
            if line.startswith(" "):  # The licence.
                continue
            for triple in _triples(line):
                if triple not in written:
                    written.add(triple)
                    out.write(" ".join(triple) + " .\n")


if __name__ == "__main__":
    convert(sys.stdout)
