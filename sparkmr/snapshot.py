"""Copy a key or a value as it is written, and estimate the memory that it takes.

Hadoop serialises a record when it is written, so user code may reuse the objects afterwards.
sparkmr keeps the objects themselves, and so must copy any mutable object.
"""

import copy
import datetime
import gc
import sys
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from types import FunctionType, ModuleType, NoneType
from typing import Any

from sparkmr.errors import JobError
from sparkmr.hadoop.java_values import Boolean, Bytes, Double, Float
from sparkmr.hadoop.record_text import refuse_iterator
from sparkmr.hadoop.writables import NullWritable, Writable
from sparkmr.nano_datetime import NanoDatetime

_NUMBERS = {int, float, bool, Decimal, Fraction, Double, Float, Boolean}
_TIMES = {datetime.date, datetime.datetime, datetime.time, datetime.timedelta, NanoDatetime}
_SMALL_TYPES = _NUMBERS | _TIMES | {NoneType}
_STRING_TYPES = {str, bytes, Bytes}
IMMUTABLE_TYPES = _SMALL_TYPES | _STRING_TYPES

# Rough sizes in bytes, with the pointer to the object.
POINTER_SIZE = 8
NUMBER_SIZE = 40  # An int or a float.
_SMALL_SIZE = 48  # Any number, time or None.
HEADER_SIZE = 64  # A text or a container, besides what it holds.


def snapshot(value: Any) -> tuple[Any, int]:
    """Return a copy of `value` that later changes do not reach, and about its size in bytes.

    A Writable gives its plain value. An immutable value is returned as it is.
    """
    kind = type(value)
    if kind in _SMALL_TYPES:
        return value, _SMALL_SIZE
    if kind in _STRING_TYPES:
        return value, HEADER_SIZE + len(value)
    if kind is dict:
        return _snapshot_dict(value)
    if kind is tuple or kind is list or (hasattr(kind, "_make") and isinstance(value, tuple)):
        return _snapshot_sequence(value)
    if isinstance(value, Writable):
        return snapshot(value.value)
    if value is NullWritable:
        return None, _SMALL_SIZE
    return _snapshot_object(value)


def _snapshot_dict(cells: dict[Any, Any]) -> tuple[Any, int]:
    size = HEADER_SIZE * (len(cells) + 2)
    for name, cell in cells.items():
        if type(name) is str:
            size += len(name)
        elif type(name) not in IMMUTABLE_TYPES:
            return _snapshot_object(cells)
        if type(cell) in _STRING_TYPES:
            size += HEADER_SIZE + len(cell)
        elif type(cell) in _SMALL_TYPES:
            size += _SMALL_SIZE
        else:
            return _snapshot_object(cells)
    return cells.copy(), size


def _snapshot_sequence(sequence: Any) -> tuple[Any, int]:
    """Snapshot a list, tuple or named tuple item by item."""
    items = []
    size = HEADER_SIZE
    for item in sequence:
        if type(item) in _STRING_TYPES:
            size += HEADER_SIZE + len(item)
        elif type(item) in _SMALL_TYPES:
            size += _SMALL_SIZE
        else:
            item, item_size = snapshot(item)
            size += item_size
        items.append(item)
    kind = type(sequence)
    if kind is tuple:
        return tuple(items), size
    return (items if kind is list else kind._make(items)), size


def _snapshot_object(value: Any) -> tuple[Any, int]:
    refuse_iterator(value)
    try:
        copied = copy.deepcopy(value)
    except TypeError as error:
        raise JobError(
            f"a {type(value).__name__} cannot be written: {error}",
            hint="write data, such as text, numbers, tuples, lists or dicts",
        ) from None
    return copied, sum(map(sys.getsizeof, parts_of_object(copied)))


def parts_of_object(value: Any) -> Iterator[Any]:
    """Yield an object and all the data that it refers to, each once."""
    seen: set[int] = set()
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if id(item) not in seen and not isinstance(item, type | ModuleType | FunctionType):
            seen.add(id(item))
            yield item
            waiting += gc.get_referents(item)
