"""Any Python value as the plain types that a table or JSON can hold, and as their text."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from operator import length_hint
from types import NoneType
from typing import Any
from uuid import UUID

from sparkmr.errors import JobError, short_repr
from sparkmr.hadoop.java_values import Boolean
from sparkmr.hadoop.record_text import decode, to_text
from sparkmr.hadoop.writables import ArrayWritable, unbox
from sparkmr.nano_datetime import NanoDatetime, nanosecond_of

Row = dict[str, Any]
"""A table's row: plain cells, by their columns' names."""
TakeRows = Callable[[list[Row], list[str], int], None]
"""Takes some rows, the names that any of them has, and about their size in bytes."""

_SIZE_OF_A_CELL = 48
_TIMES = {date, time, datetime, NanoDatetime, timedelta}
_SMALL_TYPES = {NoneType, bool, int, float, Decimal, UUID, *_TIMES}
SIMPLE_TYPES = _SMALL_TYPES | {str, bytes}
"""Values of these types are plain already, and hold no others."""
_TEXT_TYPE = {str}
# These stay what they are as a dict's keys, for a column that is a map. Others become text.
_KEY_TYPES = SIMPLE_TYPES - {NoneType, bool}
_NOT_NUMBERS = {"inf": '"Infinity"', "-inf": '"-Infinity"'}
_quote = json.JSONEncoder(ensure_ascii=False).encode


def plain(value: Any) -> tuple[Any, int]:
    """Return a copy of a value, made of the types that a table has, and about its size."""
    kind = type(value)
    if kind in _SMALL_TYPES:
        return value, _SIZE_OF_A_CELL
    if kind is str or kind is bytes:
        return value, _SIZE_OF_A_CELL + len(value)
    # Most containers hold only simple values, and need no call for each of those.
    if (kind is list or kind is tuple) and _are_simple(value):
        return list(value), _size_of_simple(value)
    if isinstance(value, Mapping):
        by_name, size = plain_row(value)
        if _KEY_TYPES.issuperset(map(type, value)):
            return dict(zip(value, by_name.values())), size
        return by_name, size
    if isinstance(value, list | tuple | ArrayWritable):
        items = []
        size = _SIZE_OF_A_CELL
        for item, item_size in map(plain, value):
            items.append(item)
            size += item_size
        return items, size
    return plain(_simpler(value))


def plain_row(cells: Mapping[Any, Any]) -> tuple[dict[str, Any], int]:
    """Return a dict as `plain` does, but with each of its keys as text."""
    values = cells.values()
    if _are_simple(values) and _TEXT_TYPE.issuperset(map(type, cells)):
        return dict(cells), 2 * _size_of_simple(values)
    plain_values, size = plain(list(values))
    by_name = dict(zip(map(to_text, cells), plain_values))
    if len(by_name) < len(cells):
        raise JobError(f"two of a dict's keys are the same as text: {short_repr(cells)}")
    return by_name, 2 * size


def _are_simple(values: Iterable[Any]) -> bool:
    """Tell whether all of the values are plain already, and none of them holds others."""
    return SIMPLE_TYPES.issuperset(map(type, values))


def _size_of_simple(values: Collection[Any]) -> int:
    """Return about the size of simple values, in bytes. `length_hint` is 0 for a number."""
    return _SIZE_OF_A_CELL * (len(values) + 1) + sum(map(length_hint, values))


def _simpler(value: Any) -> Any:
    """Return what stands in a table for a Writable, one of numpy's values, or any other object."""
    if (unboxed := unbox(value)) is not value:
        return unboxed
    if type(value).__name__ in ("NAType", "NaTType"):  # These are the nulls of pandas.
        return None
    if isinstance(value, datetime) and hasattr(value, "to_pydatetime"):
        return NanoDatetime.of(value.to_pydatetime(warn=False), nanosecond_of(value))
    if str(getattr(value, "dtype", "")) == "datetime64[ns]":  # Its `tolist` gives mere numbers.
        moment = value.astype("datetime64[us]").tolist()
        if value.ndim or moment is None:
            return list(value) if value.ndim else None
        return NanoDatetime.of(moment, int(value.astype("int64")) % 1000)
    if hasattr(value, "tolist") and type(listed := value.tolist()) is not type(value):
        return listed
    if isinstance(value, set | frozenset):
        return sorted(value, key=lambda item: (type(item).__name__, item))
    if isinstance(value, Boolean):
        return bool(value)
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    if isinstance(value, Decimal):
        return Decimal(value)
    if isinstance(value, int):
        return int(value)
    return float(value) if isinstance(value, Real) else str.__str__(to_text(value))


def as_text(cell: Any) -> str:
    """Return a cell's text. That of a list or a dict is JSON, and that of a time is ISO 8601."""
    if isinstance(cell, list | dict):
        return to_json(cell)
    if isinstance(cell, date):
        return cell.isoformat()
    return decode(cell) if isinstance(cell, bytes) else str(cell)


def to_json(value: Any) -> str:
    """Return a plain value as strict JSON, in which every number keeps all of its digits.

    >>> print(to_json({"cost": Decimal("1.50"), "rest": [float("nan"), date(2024, 1, 2)]}))
    {"cost": 1.50, "rest": ["NaN", "2024-01-02"]}
    """
    try:
        return quick_json(value)
    except (ValueError, TypeError):
        pass
    if isinstance(value, dict):
        members = (f"{_quote(to_text(name))}: {to_json(cell)}" for name, cell in value.items())
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(to_json, value)) + "]"
    if isinstance(value, Decimal) and value.is_finite():
        return str(value)
    if isinstance(value, Decimal) and value.is_nan():  # A signalling one cannot become a float.
        return '"NaN"'
    return _NOT_NUMBERS.get(str(float(value)), '"NaN"')


def _text_unless_decimal(cell: Any) -> str:
    if isinstance(cell, Decimal):
        raise TypeError
    return as_text(cell)


quick_json = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, check_circular=False, default=_text_unless_decimal
).encode
"""Does what `to_json` does, but raises ValueError or TypeError for a decimal, NaN or infinity."""
