"""A DataFrame or an Arrow table as the messages of a load, with no loop over its values."""

import secrets
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import hopgraph._proto.hopgraph_pb2 as native
from hopgraph._arrow import UTC_TIME, lexical_forms
from hopgraph._names import ESCAPED_IN_ID, SCHEME, Names, escape
from hopgraph._terms import BLANK_PREFIX, XSD, Node, literal_of

Array = native.Array
_MESSAGE_ROWS = 16_384
_MESSAGE_BYTES = 2 << 20
_TEXT = pa.large_string()


@dataclass(frozen=True)
class _Terms:
    """A column as a part of an Array takes it: 64-bit words or text."""

    values: pa.Array
    type: "native.Array.Type"
    annotation: str = ""

    def write(self, begin: int, count: int, array: "native.Array") -> None:
        # The copy starts at offset 0, and has no bytes but its own.
        values = pa.concat_arrays([self.values.slice(begin, count)])
        part = array.parts.add(type=self.type, annotation=self.annotation)
        if values.type == _TEXT:
            _, offsets, characters = values.cast(pa.string()).buffers()
            part.offsets = offsets[: 4 * (count + 1)].to_pybytes()
            part.values = characters.to_pybytes()
        else:
            part.values = values.buffers()[1][: 8 * count].to_pybytes()


def _one_node(name: str) -> _Terms:
    return _Terms(pa.array([name], _TEXT), Array.TYPE_NODE)


def _each_distinct(values: pa.Array, spell: Callable[[Any], str]) -> pa.Array:
    """For spellings that Arrow has no function for."""
    coded = values.dictionary_encode()
    return pa.array(list(map(spell, coded.dictionary.to_pylist())), _TEXT).take(coded.indices)


def _prefixed(prefix: str, texts: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(pa.scalar(prefix, _TEXT), texts, pa.scalar("", _TEXT))


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), _TEXT)


def _nodes(ids: pa.Array, prefix: str, vocabulary: str, blank_prefix: str) -> _Terms:
    if pa.types.is_floating(ids.type):  # pandas makes floats of integers with gaps.
        if pc.max(pc.abs(ids)).as_py() >= 2**53:
            raise ValueError("ids this large may have been rounded as floats; use the dtype Int64")
        ids = ids.cast(pa.int64())
    if not (pa.types.is_integer(ids.type) or _is_text(ids.type)):
        raise ValueError(f"an id is an integer or text, not {ids.type}")
    if _is_text(ids.type) and pc.any(pc.equal(ids, "")).as_py():
        raise ValueError("an id is empty")
    if prefix:
        texts = ids.cast(_TEXT)
        if _is_text(ids.type) and pc.any(pc.match_substring_regex(texts, ESCAPED_IN_ID)).as_py():
            texts = _each_distinct(texts, escape)
        names = _prefixed(blank_prefix if prefix == BLANK_PREFIX else prefix, texts)
    elif pa.types.is_integer(ids.type):
        names = _each_distinct(ids, Node)
    else:
        names = ids.cast(_TEXT)
        if vocabulary:
            is_whole = pc.match_substring_regex(names, f"^({SCHEME}|{BLANK_PREFIX})")
            names = pc.if_else(is_whole, names, _prefixed(vocabulary, names))
        if pc.any(pc.starts_with(names, BLANK_PREFIX)).as_py():
            names = pc.replace_substring_regex(names, "^" + BLANK_PREFIX, blank_prefix)
    return _Terms(names, Array.TYPE_NODE)


def _literals(values: pa.Array) -> _Terms:
    kind = values.type
    if _is_text(kind):
        return _Terms(values.cast(_TEXT), Array.TYPE_STRING)
    if kind == pa.uint64():  # May not fit the signed word.
        return _Terms(values.cast(_TEXT), Array.TYPE_TYPED, XSD + "integer")
    if pa.types.is_integer(kind):
        return _Terms(values.cast(pa.int64()), Array.TYPE_INTEGER)
    if pa.types.is_floating(kind):
        return _Terms(values.cast(pa.float64()), Array.TYPE_DOUBLE)
    if pa.types.is_boolean(kind):
        return _Terms(values.cast(pa.int64()), Array.TYPE_BOOLEAN)
    if pa.types.is_date(kind):
        return _Terms(values.cast(pa.date32()).cast(pa.int32()).cast(pa.int64()), Array.TYPE_DATE)
    if pa.types.is_decimal(kind):
        texts = _each_distinct(values, lambda number: literal_of(number).text)
        return _Terms(texts, Array.TYPE_TYPED, XSD + "decimal")
    if pa.types.is_timestamp(kind):
        if kind.tz and kind.unit != "ns":
            return _Terms(values.cast(UTC_TIME), Array.TYPE_DATE_TIME)
        moments = values.cast(pa.timestamp(kind.unit, "UTC")) if kind.tz else values
        return _Terms(lexical_forms(moments).cast(_TEXT), Array.TYPE_TYPED, XSD + "dateTime")
    raise ValueError(f"a graph has no values of the type {kind}")


def _without_views(values: pa.Array) -> pa.Array:
    """Polars gives text as views, which few of Arrow's functions take."""
    return values.cast(_TEXT) if values.type == pa.string_view() else values


def _cells(column: pa.ChunkedArray) -> tuple[pa.Array | None, pa.Array]:
    """A column's values without gaps or lists, and the row of each unless they are all in place."""
    rows, values = None, column.combine_chunks()
    if isinstance(values, pa.ListArray | pa.LargeListArray):
        # A missing list may still span items, which have parents but are not flattened.
        rows = pc.list_parent_indices(values)
        rows, values = rows.filter(values.is_valid().take(rows)), values.flatten()
    if pa.types.is_dictionary(values.type):
        values = _without_views(values.dictionary).take(values.indices)
    values = _without_views(values)
    if values.null_count:
        is_valid = values.is_valid()
        rows = pc.indices_nonzero(is_valid) if rows is None else rows.filter(is_valid)
        values = values.drop_null()
    return rows, values


def _table_of(frame: Any, subject: str | None) -> pa.Table:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(frame, pandas.DataFrame):
        in_index = subject is not None and subject in frame.index.names and subject not in frame
        frame = frame.reset_index(subject) if in_index else frame
        return pa.Table.from_pandas(frame, preserve_index=False)
    return pa.table(frame)


class FrameStatements:
    """One statement for each value of each column but the subject's."""

    def __init__(
        self,
        frame: object,
        subject: str | None,
        nodes: Mapping[str, str] | Collection[str],
        predicates: Mapping[str, str],
        names: Names,
    ) -> None:
        table = _table_of(frame, subject)
        if isinstance(nodes, str):
            nodes = [nodes]
        prefixes = dict(nodes) if isinstance(nodes, Mapping) else dict.fromkeys(nodes, "")
        for name in [*prefixes, *predicates, *([] if subject is None else [subject])]:
            if name not in table.column_names:
                raise ValueError(f"there is no column {name!r} among {table.column_names}")
        self._vocabulary = names.vocabulary
        # A label means one node within a load, and none outside it.
        self._blank_prefix = f"{BLANK_PREFIX}r{secrets.token_hex(14)}"
        self._columns: list[tuple[_Terms, _Terms, _Terms]] = []
        if table.num_rows == 0:
            return
        subjects = self._subjects(table, subject, prefixes)
        for name, column in zip(table.column_names, table.columns, strict=True):
            rows, values = _cells(column)
            if name != subject and len(values) > 0:
                self._columns.append(
                    (
                        _Terms(subjects if rows is None else subjects.take(rows), Array.TYPE_NODE),
                        _one_node(names.predicate(predicates.get(name, name))),
                        self._terms(name, values, prefixes.get(name)),
                    )
                )

    def __len__(self) -> int:
        return sum(len(objects.values) for _, _, objects in self._columns)

    def _subjects(
        self, table: pa.Table, subject: str | None, prefixes: Mapping[str, str]
    ) -> pa.Array:
        if subject is None:
            numbers = pc.cumulative_sum(pa.repeat(1, table.num_rows))
            return _prefixed(self._blank_prefix[:-1] + "_", numbers.cast(_TEXT))
        rows, ids = _cells(table[subject])
        if rows is not None:
            raise ValueError(f"each row needs one subject, but {subject!r} has gaps or lists")
        return self._terms(subject, ids, prefixes.get(subject, "")).values

    def _terms(self, name: str, values: pa.Array, prefix: str | None) -> _Terms:
        try:
            if prefix is None:
                return _literals(values)
            return _nodes(values, prefix, self._vocabulary, self._blank_prefix)
        except ValueError as error:
            raise ValueError(f"the column {name!r}: {error}") from None

    def messages(self, graph: str | None) -> Iterator["native.LoadRequest"]:
        for subjects, predicate, objects in self._columns:
            begin = 0
            while begin < len(objects.values):
                count = min(_MESSAGE_ROWS, len(objects.values) - begin)
                while count > 1 and objects.values.slice(begin, count).nbytes > _MESSAGE_BYTES:
                    count //= 2
                message = native.LoadRequest()
                message.rows.count = count
                arrays = message.rows.arrays
                subjects.write(begin, count, arrays.add())
                predicate.write(0, 1, arrays.add())
                objects.write(begin, count, arrays.add())
                if graph:
                    _one_node(graph).write(0, 1, arrays.add())
                else:
                    arrays.add().parts.add(type=Array.TYPE_UNBOUND)
                yield message
                begin += count
