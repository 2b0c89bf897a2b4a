"""A query's result, and its columns as Python's values."""

from array import array as typed_array
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Context, Decimal
from itertools import pairwise, repeat
from typing import TYPE_CHECKING, Any, TypeAlias

import hopgraph._proto.hopgraph_pb2 as native
from hopgraph._terms import XSD, Literal, Node, value_of

if TYPE_CHECKING:
    import pandas
    import pyarrow

# Each item is a Value, or None where the variable is unbound.
Row: TypeAlias = tuple[Any, ...]

Array = native.Array
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Not the caller's context, which might round.
_EXACT = Context(prec=28)
_DAYS_IN_400_YEARS = 146_097


def _in_year_zero(later: date, datatype: str) -> Literal:
    """Python has no year 0. `later` is the same day of the year 400, whose calendar is alike."""
    return Literal("0000" + later.isoformat()[4:].replace("+00:00", "Z"), datatype=XSD + datatype)


def _date(days: int) -> date | Literal:
    try:
        return _EPOCH.date() + timedelta(days)
    except OverflowError:
        return _in_year_zero(_EPOCH.date() + timedelta(days + _DAYS_IN_400_YEARS), "date")


def _date_time(microseconds: int) -> datetime | Literal:
    try:
        return _EPOCH + timedelta(0, 0, microseconds)
    except OverflowError:
        return _in_year_zero(_EPOCH + timedelta(_DAYS_IN_400_YEARS, 0, microseconds), "dateTime")


_OF_INTEGER: dict[int, Callable[[int], object]] = {
    Array.TYPE_BOOLEAN: bool,
    Array.TYPE_DECIMAL: lambda millionths: _EXACT.divide(Decimal(millionths), 1_000_000),
    Array.TYPE_DATE: _date,
    Array.TYPE_DATE_TIME: _date_time,
}


def _texts(part: "native.Array.Part") -> list[str]:
    characters = part.values
    bounds = pairwise(typed_array("I", part.offsets))
    if characters.isascii():
        text = characters.decode()
        return [text[begin:end] for begin, end in bounds]
    return [characters[begin:end].decode() for begin, end in bounds]


def _part_values(part: "native.Array.Part") -> Sequence[object]:
    match part.type:
        case Array.TYPE_UNBOUND:
            return [None]
        case Array.TYPE_STRING:
            return _texts(part)
        case Array.TYPE_NODE:
            return list(map(str.__new__, repeat(Node), _texts(part)))
        case Array.TYPE_LANG_STRING:
            return list(map(Literal, _texts(part), repeat(part.annotation)))
        case Array.TYPE_TYPED:
            return list(map(value_of, _texts(part), repeat(""), repeat(part.annotation)))
        case Array.TYPE_DOUBLE:
            return typed_array("d", part.values).tolist()
    integers = typed_array("q", part.values).tolist()
    convert = _OF_INTEGER.get(part.type)
    return list(map(convert, integers)) if convert else integers


def column_values(array: "native.Array", count: int) -> list[Any]:
    values: list[Any] = []
    for part in array.parts:
        values += _part_values(part)
    if indices := array.indices:
        return [values[index] for index in typed_array("I", indices)]
    return values if len(values) == count else values * count


class Result:
    """A table, which stays as it came until it is asked for in some form.

    A graph has the columns subject, predicate, object and graph. The answer of an ASK is a table of
    one cell, and is also the result's truth value; any other result is true if it has rows.
    """

    def __init__(self, parts: Sequence["native.Result"]) -> None:
        self.columns: list[str] = []
        # If `explain` asked for it.
        self.plan = ""
        # The calls that the coordinator made to storage nodes for hops.
        self.hops = 0
        self._batches: list[native.Result.Rows] = []
        self._answer: bool | None = None
        for part in parts:
            match part.WhichOneof("part"):
                case "rows":
                    self._batches.append(part.rows)
                case "table":
                    self.columns = list(part.table.variables)
                case "summary":
                    self.plan, self.hops = part.summary.plan, part.summary.hop_calls
                case "boolean":
                    self._set_answer(part.boolean)

    def _set_answer(self, answer: bool) -> None:
        self.columns, self._answer = ["boolean"], answer
        rows = native.Result().rows
        rows.count = 1
        rows.arrays.add().parts.add(type=Array.TYPE_BOOLEAN, values=answer.to_bytes(8, "little"))
        self._batches.append(rows)

    def __len__(self) -> int:
        return sum(batch.count for batch in self._batches)

    def __bool__(self) -> bool:
        return len(self) > 0 if self._answer is None else self._answer

    def __repr__(self) -> str:
        return f"<Result of {len(self)} rows: {', '.join(self.columns)}>"

    def __iter__(self) -> Iterator[Row]:
        for batch in self._batches:
            yield from self._rows_of(batch)

    @staticmethod
    def _rows_of(batch: "native.Result.Rows") -> Iterator[Row]:
        columns = [column_values(array, batch.count) for array in batch.arrays]
        return zip(*columns, strict=True) if columns else repeat((), batch.count)

    def rows(self) -> list[Row]:
        rows: list[Row] = []
        for batch in self._batches:
            rows += self._rows_of(batch)
        return rows

    def dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self]

    def column(self, name: str | None = None) -> list[Any]:
        """The values of the column `name`, or of the only one."""
        if name not in self.columns and (name is not None or len(self.columns) != 1):
            raise ValueError(f"name one of the columns {self.columns}, not {name!r}")
        number = self.columns.index(name) if name else 0
        values: list[Any] = []
        for batch in self._batches:
            values += column_values(batch.arrays[number], batch.count)
        return values

    def scalar(self) -> Any:
        """The value of a result that has one row and one column."""
        if len(self) != 1 or len(self.columns) != 1:
            raise ValueError(f"{self!r} is not a single value")
        return self.column()[0]

    def to_arrow(self) -> "pyarrow.Table":
        """Needs the extra `arrow`. docs/python.md gives the columns' types."""
        from hopgraph._arrow import table_of

        return table_of(self.columns, self._batches)

    def to_pandas(self) -> "pandas.DataFrame":
        """Needs the extra `pandas`."""
        from hopgraph._arrow import frame_of

        return frame_of(self.to_arrow())
