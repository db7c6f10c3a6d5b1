"""Any Python value as the plain types that a table or JSON can hold, and as their text."""

import json
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from numbers import Real
from types import NoneType
from typing import Any

from sparkmr.errors import JobError, short_repr
from sparkmr.hadoop.java_values import Boolean
from sparkmr.hadoop.record_text import decode, to_text
from sparkmr.hadoop.writables import ArrayWritable, unbox

_SIZE_OF_A_CELL = 48
_SMALL_TYPES = {NoneType, bool, int, float, Decimal, date, datetime}


def plain(value: Any) -> tuple[Any, int]:
    """Return a copy of a value, made of the types that a table has, and about its size."""
    kind = type(value)
    if kind in _SMALL_TYPES:
        return value, _SIZE_OF_A_CELL
    if kind is str or kind is bytes:
        return value, _SIZE_OF_A_CELL + len(value)
    if isinstance(value, Mapping):
        cells, size = plain(list(value.values()))
        by_name = dict(zip(map(to_text, value), cells))
        if len(by_name) < len(value):
            raise JobError(f"two of a dict's keys are the same as text: {short_repr(value)}")
        return by_name, 2 * size
    if isinstance(value, list | tuple | ArrayWritable):
        items = []
        size = _SIZE_OF_A_CELL
        for item, item_size in map(plain, value):
            items.append(item)
            size += item_size
        return items, size
    return plain(_simpler(value))


def _simpler(value: Any) -> Any:
    """Return what stands in a table for a Writable, one of numpy's values, or any other object."""
    if (unboxed := unbox(value)) is not value:
        return unboxed
    if type(value).__name__ in ("NAType", "NaTType"):  # These are the nulls of pandas.
        return None
    if hasattr(value, "to_pydatetime"):
        return value.to_pydatetime()
    if str(getattr(value, "dtype", "")) == "datetime64[ns]":  # Its `tolist` gives mere numbers.
        value = value.astype("datetime64[us]")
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


def json_default(cell: Any) -> Any:
    """Return what stands in JSON for a plain value that it has no type for."""
    if isinstance(cell, Decimal) and Decimal(repr(float(cell))) == cell:
        return float(cell)
    return as_text(cell)


def as_text(cell: Any) -> str:
    """Return a cell's text. That of a list or a dict is JSON, and that of a time is ISO 8601."""
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=json_default)
    if isinstance(cell, date):
        return cell.isoformat()
    return decode(cell) if isinstance(cell, bytes) else str(cell)
