"""A result's arrays as Arrow's and pandas', with no loop over rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

import hopgraph._proto.hopgraph_pb2 as native
from hopgraph import _terms

if TYPE_CHECKING:
    import pandas

Array = native.Array
UTC_TIME = pa.timestamp("us", "UTC")
_LOCAL_TIME = pa.timestamp("us")
_MILLIONTHS = pa.decimal128(19, 6)
_NUMBERS = {pa.int64(), pa.float64()}
_WORD_TYPES = {Array.TYPE_DOUBLE: pa.float64(), Array.TYPE_DATE_TIME: UTC_TIME}
# The types that literals of a family may all fit, to be tried in order.
_FAMILY_TYPES = {
    _terms.BOOLEANS: [pa.bool_()],
    _terms.INTEGERS: [pa.int64()],
    _terms.DECIMALS: [pa.float64()],
    _terms.DOUBLES: [pa.float64()],
    _terms.DATES: [pa.date32()],
    _terms.DATE_TIMES: [UTC_TIME, _LOCAL_TIME],
}


def _stored_values(part: "native.Array.Part") -> pa.Array:
    if part.type == Array.TYPE_UNBOUND:
        return pa.nulls(1)
    values = pa.py_buffer(part.values)
    if offsets := part.offsets:
        buffers = [None, pa.py_buffer(offsets), values]
        return pa.Array.from_buffers(pa.string(), len(offsets) // 4 - 1, buffers)
    word_type = _WORD_TYPES.get(part.type, pa.int64())
    words = pa.Array.from_buffers(word_type, len(values) // 8, [None, values])
    match part.type:
        case Array.TYPE_BOOLEAN:
            return words.cast(pa.bool_())
        case Array.TYPE_DECIMAL:
            return words.cast(pa.decimal128(19)).view(_MILLIONTHS)
        case Array.TYPE_DATE:
            return words.cast(pa.int32()).view(pa.date32())
    return words


def _parsed(values: pa.Array, datatype: str) -> pa.Array:
    """Literals such as "01"^^xsd:integer as values, or as they are if any of them has none."""
    if values.type == _MILLIONTHS:  # Arrow's own cast does not give the nearest double.
        return pc.divide(values.view(pa.decimal128(19)).cast(pa.float64()), 1e6)
    family = _terms.FAMILIES.get(datatype)
    if not family or not pc.all(pc.match_substring_regex(values, f"^({family.pattern})$")).as_py():
        return values
    texts = pc.utf8_ltrim(values, "+")
    if family is _terms.DATE_TIMES:
        texts = pc.replace_substring_regex(texts, r"(\.[0-9]{6})[0-9]+", r"\1")
    for arrow_type in _FAMILY_TYPES[family]:
        try:
            return texts.cast(arrow_type)
        except pa.ArrowInvalid:
            continue
    return values


def lexical_forms(values: pa.Array) -> pa.Array:
    texts = values.cast(pa.string())
    if pa.types.is_floating(values.type):
        return pc.replace_substring(pc.replace_substring(texts, "inf", "INF"), "nan", "NaN")
    if pa.types.is_timestamp(values.type):
        texts = pc.replace_substring(texts, " ", "T")
    elif not pa.types.is_decimal(values.type):
        return texts
    return pc.replace_substring_regex(texts, r"(?:(\.[0-9]*[1-9])|\.)0*(Z?)$", r"\1\2")


def _fits_doubles(values: pa.Array) -> bool:
    """Past 2^53 some integers have no double, so none is taken for one."""
    if values.type != pa.int64():
        return True
    return all(abs(bound.as_py() or 0) <= 2**53 for bound in pc.min_max(values).values())


def _converted(values: pa.Array, to: pa.DataType) -> pa.Array:
    if values.type == to:
        return values
    return lexical_forms(values) if to == pa.string() else values.cast(to)


def _column_of(arrays: Sequence["native.Array"], counts: Sequence[int]) -> pa.ChunkedArray:
    stored = [[_stored_values(part) for part in array.parts] for array in arrays]
    parsed = [
        [_parsed(values, part.annotation) for values, part in zip(each, array.parts, strict=True)]
        for each, array in zip(stored, arrays, strict=True)
    ]
    types = {values.type for each in parsed for values in each} - {pa.null()}
    if len(types) <= 1:
        common = types.pop() if types else pa.null()
    elif types == _NUMBERS and all(_fits_doubles(values) for each in parsed for values in each):
        common = pa.float64()
    else:
        common = pa.string()

    chunks = []
    batches = stored if common == pa.string() else parsed
    for parts, array, count in zip(batches, arrays, counts, strict=True):
        pieces = [_converted(values, common) for values in parts]
        values = pieces[0] if len(pieces) == 1 else pa.concat_arrays(pieces)
        if indices := array.indices:
            values = values.take(
                pa.Array.from_buffers(pa.uint32(), count, [None, pa.py_buffer(indices)])
            )
        elif len(values) != count:
            values = pa.repeat(values[0], count)
        chunks.append(values)
    return pa.chunked_array(chunks, common)


def table_of(names: Sequence[str], batches: Sequence["native.Result.Rows"]) -> pa.Table:
    counts = [batch.count for batch in batches]
    columns = [
        _column_of([batch.arrays[number] for batch in batches], counts)
        for number in range(len(names))
    ]
    return pa.table(columns, names=list(names))


def frame_of(table: pa.Table) -> "pandas.DataFrame":
    import pandas

    # With gaps, NumPy's types would make floats of integers and objects of booleans.
    nullable = {pa.int64(): pandas.Int64Dtype(), pa.bool_(): pandas.BooleanDtype()}
    columns = {
        name: column.to_pandas(
            date_as_object=False, types_mapper=nullable.get if column.null_count else None
        )
        for name, column in zip(table.column_names, table.columns, strict=True)
    }
    return pandas.DataFrame(columns, copy=False)
