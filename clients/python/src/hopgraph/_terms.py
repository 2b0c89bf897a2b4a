"""Between RDF terms and Python's values."""

import json
import numbers
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, Self, TypeAlias

XSD = "http://www.w3.org/2001/XMLSchema#"
UID_PREFIX = "urn:hopgraph:node:"
BLANK_PREFIX = "_:"


class Node(str):
    """A node's IRI, or "_:" and the label of a blank node. `Node(42)` is the node with that uid."""

    __slots__ = ()

    def __new__(cls, name: str | int) -> Self:
        if isinstance(name, str):
            return super().__new__(cls, name)
        if isinstance(name, bool) or not isinstance(name, numbers.Integral):
            raise TypeError(f"a node is an IRI or a uid, not {name!r}")
        if not 0 < name < 1 << 64:
            raise ValueError(f"a uid is from 1 to 2**64 - 1, not {name}")
        return super().__new__(cls, f"{UID_PREFIX}{int(name):#x}")

    @property
    def uid(self) -> int | None:
        """None unless the node is named by its uid."""
        found = re.fullmatch(UID_PREFIX + "0x([1-9a-f][0-9a-f]{0,15})", self)
        return int(found[1], 16) if found else None

    def __repr__(self) -> str:
        return f"Node({self.uid or str(self)!r})"


@dataclass(frozen=True, slots=True)
class Literal:
    """Text with a language, or with a datatype for which Python has no value."""

    text: str
    language: str = ""
    datatype: str = ""

    def __str__(self) -> str:
        return self.text


Value: TypeAlias = Node | str | bool | int | float | Decimal | datetime | date | Literal


@dataclass(frozen=True)
class Family:
    """Datatypes whose literals become one type of Python's."""

    # The lexical forms, in syntax that Python and Arrow share.
    pattern: str
    parse: Callable[[str], Value]


_DECIMAL = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)"
_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
BOOLEANS = Family("true|false|1|0", lambda text: text in ("true", "1"))
INTEGERS = Family("[+-]?[0-9]+", int)
DECIMALS = Family(_DECIMAL, Decimal)
DOUBLES = Family(f"{_DECIMAL}([eE][+-]?[0-9]+)?|[+-]?INF|NaN", float)
DATES = Family(_DATE, date.fromisoformat)
DATE_TIMES = Family(
    _DATE + r"T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z|[+-][0-9]{2}:[0-9]{2})?",
    datetime.fromisoformat,
)
FAMILIES = {
    XSD + name: family
    for family, names in [
        (BOOLEANS, "boolean"),
        (INTEGERS, "integer long int short byte"),
        (INTEGERS, "unsignedLong unsignedInt unsignedShort unsignedByte"),
        (INTEGERS, "positiveInteger negativeInteger nonPositiveInteger nonNegativeInteger"),
        (DECIMALS, "decimal"),
        (DOUBLES, "double float"),
        (DATES, "date"),
        (DATE_TIMES, "dateTime"),
    ]
    for name in names.split()
}


def value_of(text: str, language: str = "", datatype: str = "") -> Value:
    """The Python value of a literal, or a Literal if it has none."""
    if not language and datatype in ("", XSD + "string"):
        return text
    family = FAMILIES.get(datatype)
    if family and re.fullmatch(family.pattern, text):
        try:
            return family.parse(text)
        except ValueError:  # Such as 30 February, or the year 0.
            pass
    return Literal(text, language, datatype)


def literal_of(value: object) -> Literal:
    """A value as the server spells it, so that it matches what was loaded or computed."""
    match value := plain(value):
        case Literal():
            return value
        case str():
            return Literal(value)
        case bool():
            return Literal("true" if value else "false", datatype=XSD + "boolean")
        case int():
            return Literal(f"{value:d}", datatype=XSD + "integer")
        case float():
            text = repr(float(value)).replace("inf", "INF").replace("nan", "NaN")
            return Literal(text, datatype=XSD + "double")
        case Decimal() if value.is_finite():
            return Literal(_without_spare_zeros(f"{value:f}"), datatype=XSD + "decimal")
        case datetime() if value == value:  # pandas' NaT is a datetime too.
            zone = "" if value.utcoffset() is None else "Z"
            moment = value.astimezone(UTC).replace(tzinfo=None) if zone else value
            text = _without_spare_zeros(moment.isoformat()) + zone
            return Literal(text, datatype=XSD + "dateTime")
        case date() if not isinstance(value, datetime):
            return Literal(value.isoformat(), datatype=XSD + "date")
    raise TypeError(f"{value!r} cannot be stored in a graph")


def _without_spare_zeros(text: str) -> str:
    return text.rstrip("0").removesuffix(".") if "." in text else text


def plain(value: Any) -> object:
    """Python's value for a number or a boolean of NumPy's. Any other stays as it is."""
    is_numpy = type(value).__module__ == "numpy" and value.dtype.kind in "biuf"
    return value.tolist() if is_numpy else value


def fields_of(value: object) -> dict[str, Any]:
    """A literal as the fields that the messages of parameters and of objects share."""
    match value := plain(value):
        case bool():
            return {"boolean": value}
        case int() if -(1 << 63) <= value < 1 << 63:
            return {"integer": value}
        case float():
            return {"real": value}
    literal = literal_of(value)
    return {"text": literal.text, "language": literal.language, "datatype": literal.datatype}


def split_term(text: str) -> Node | Literal:
    """Reads a term as the server writes N-Triples, whose escapes are JSON's."""
    if not text.startswith('"'):
        return Node(text[1:-1] if text.startswith("<") else text)
    end = text.rindex('"') + 1
    lexical, suffix = json.loads(text[:end]), text[end:]
    return Literal(lexical, suffix[1:]) if suffix[:1] == "@" else Literal(lexical, "", suffix[3:-1])


def parse_term(text: str) -> Value:
    term = split_term(text)
    return term if isinstance(term, Node) else value_of(term.text, term.language, term.datatype)
