"""Plain Python values as an Arrow array. pyarrow alone would change some values with no error."""

from collections.abc import Callable, Mapping
from datetime import date, datetime, timedelta
from functools import partial
from operator import attrgetter
from types import NoneType
from typing import Any

import pyarrow as pa
from pyarrow import types

from sparkmr.errors import JobError
from sparkmr.formats.columnar.arrow_types import from_bytes, is_any_list
from sparkmr.formats.columnar.to_python import EPOCH, NAIVE_EPOCH
from sparkmr.formats.tables.cells import fit
from sparkmr.formats.tables.columns import NANOSECONDS, ColumnType
from sparkmr.nano_datetime import nanosecond_of

DOES_NOT_FIT = (pa.ArrowException, ValueError, TypeError, OverflowError, AttributeError)

_SIMPLE_TYPES = {
    "null": pa.string(),  # ORC has no type for nothing but nulls.
    "string": pa.string(),
    "long": pa.int64(),
    "int": pa.int32(),
    "double": pa.float64(),
    "float": pa.float32(),
    "boolean": pa.bool_(),
    "binary": pa.binary(),
    "date": pa.date32(),
}
# pyarrow takes cells of these classes exactly, or raises an error.
_EXACT_CLASSES = {
    "string": str,
    "long": int,
    "int": int,
    "double": float,
    "boolean": bool,
    "binary": bytes,
    "date": date,
}
_MICROSECOND = timedelta(microseconds=1)


def arrow_type(kind: ColumnType) -> pa.DataType:
    """Return the type that a column is written as."""
    if kind.as_in_input:
        return from_bytes(kind.as_in_input)
    match kind.name:
        case "decimal":
            return pa.decimal128(kind.digits, kind.scale)
        case "timestamp" | "timestamp_ntz":
            unit = "ns" if kind.scale == NANOSECONDS else "us"
            return pa.timestamp(unit, "UTC" if kind.name == "timestamp" else None)
        case "array":
            return pa.list_(arrow_type(kind.parts["item"]))
        case "struct" if kind.parts:
            return pa.struct([(name, arrow_type(part)) for name, part in kind.parts.items()])
        case "struct":  # Neither format has a struct with no fields, but a map may be empty.
            return pa.map_(pa.string(), pa.string())
    return _SIMPLE_TYPES[kind.name]


def simple_array(cells: list[Any], kind: ColumnType) -> pa.Array | None:
    """Return the cells as an array if each is of this simple type already, or else None."""
    if kind.as_in_input or not set(map(type, cells)) <= {_EXACT_CLASSES.get(kind.name), NoneType}:
        return None
    try:
        return pa.array(cells, arrow_type(kind))
    except DOES_NOT_FIT:
        return None


def column_to_arrow(name: str, cells: list[Any] | pa.Array, kind: ColumnType) -> pa.Array:
    """Return a column's cells as an array of its type. Raise JobError if a cell does not fit."""
    if not isinstance(cells, list):
        if cells.type == arrow_type(kind):
            return cells
        cells = cells.to_pylist()
    try:
        return to_arrow(fit(name, cells, kind), arrow_type(kind))
    except DOES_NOT_FIT as error:
        raise JobError(f"a value does not fit the column {name}: {error}") from None


def to_arrow(cells: list[Any], kind: pa.DataType) -> pa.Array:
    """Return an array of this type. A cell that does not fit the type may be changed."""
    if _needs_help(kind):
        cells = list(map(_as_stored(kind), cells))
    return pa.array(cells, kind)


def _needs_help(kind: pa.DataType) -> bool:
    """Tell whether the type holds anything that pyarrow cannot make of our values as they are."""
    if types.is_map(kind) and types.is_nested(kind.key_type):
        return True
    inner = (_needs_help(kind.field(index).type) for index in range(kind.num_fields))
    return _has_nanoseconds(kind) or kind == pa.uuid() or any(inner)


def _has_nanoseconds(kind: pa.DataType) -> bool:
    return bool(types.is_timestamp(kind) and kind.unit == "ns")


def _as_stored(kind: pa.DataType) -> Callable[[Any], Any]:
    """Return a function that turns NanoDatetimes into numbers and UUIDs into bytes, for pyarrow."""
    convert: Callable[[Any], Any]
    if _has_nanoseconds(kind):
        convert = _nanoseconds
    elif kind == pa.uuid():
        convert = attrgetter("bytes")
    elif types.is_struct(kind):
        convert = partial(_in_struct, {each.name: _as_stored(each.type) for each in kind})
    elif types.is_map(kind):
        of_pair = _as_stored(kind.key_type), _as_stored(kind.item_type)
        convert = partial(_in_map, *of_pair)
    elif is_any_list(kind):
        convert = partial(_in_list, _as_stored(kind.value_type))
    else:
        return lambda cell: cell
    return lambda cell: None if cell is None else convert(cell)


def _nanoseconds(moment: datetime) -> int:
    microseconds = (moment - (EPOCH if moment.tzinfo else NAIVE_EPOCH)) // _MICROSECOND
    return microseconds * 1000 + nanosecond_of(moment)


def _in_struct(converters: Mapping[str, Callable[[Any], Any]], cell: Any) -> Any:
    return {name: convert(cell.get(name)) for name, convert in converters.items()}


def _in_map(of_key: Callable[[Any], Any], of_item: Callable[[Any], Any], cell: Any) -> Any:
    pairs = cell.items() if isinstance(cell, dict) else cell
    return [(of_key(key), of_item(item)) for key, item in pairs]


def _in_list(of_item: Callable[[Any], Any], cell: Any) -> Any:
    return list(map(of_item, cell))
