"""An Arrow array as plain Python values.

pyarrow's own `to_pylist` gives a map as a list, and its times depend on whether pandas is there.
A value that Python cannot hold raises one of CANNOT_HOLD.
"""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime, time, timedelta
from itertools import accumulate, pairwise
from typing import Any

import pyarrow as pa
from pyarrow import types

from sparkmr.formats.columnar.arrow_types import is_any_list
from sparkmr.nano_datetime import NanoDatetime

CANNOT_HOLD = (ValueError, OverflowError)

NAIVE_EPOCH = datetime(1970, 1, 1)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_UNITS = {
    "s": timedelta(seconds=1),
    "ms": timedelta(milliseconds=1),
    "us": timedelta(microseconds=1),
}


def to_python(array: pa.Array) -> list[Any]:
    """Return the array's values."""
    kind = array.type
    if _is_right_in_pyarrow(kind):
        values: list[Any] = array.to_pylist()
        return values
    if isinstance(kind, pa.BaseExtensionType):
        return to_python(array.storage)
    if types.is_dictionary(kind):
        return to_python(array.dictionary_decode())
    if types.is_struct(kind):
        names = [field.name for field in kind]
        rows = zip(*map(to_python, array.flatten()))
        return _with_nulls(array, (dict(zip(names, cells)) for cells in rows))
    if types.is_map(kind):
        return _maps(array)
    if is_any_list(kind):
        return _with_nulls(array, _cut(to_python(array.flatten()), array.value_lengths()))
    if types.is_float16(kind):
        return to_python(array.cast(pa.float32()))
    convert = _time_converter(kind)
    return [
        None if count is None else convert(count) for count in array.view(pa.int64()).to_pylist()
    ]


def as_map(pairs: list[tuple[Any, Any]], kind: pa.MapType) -> Any:
    """Return a map as a dict or, if no dict can have such keys, as a list of pairs."""
    if types.is_nested(kind.key_type):
        return pairs
    by_key = dict(pairs)
    if len(by_key) < len(pairs):
        raise ValueError("a map has a key twice")
    return by_key


def _is_right_in_pyarrow(kind: pa.DataType) -> bool:
    if isinstance(kind, pa.BaseExtensionType):  # Packages such as pandas add their own.
        return kind.extension_name in ("arrow.uuid", "arrow.bool8")
    if types.is_dictionary(kind) or types.is_map(kind) or types.is_float16(kind):
        return False
    if types.is_timestamp(kind) or types.is_duration(kind) or types.is_time64(kind):
        return False
    if types.is_union(kind):
        return True
    return all(_is_right_in_pyarrow(kind.field(index).type) for index in range(kind.num_fields))


def _with_nulls(array: pa.Array, values: Iterable[Any]) -> list[Any]:
    if not array.null_count:
        return list(values)
    return [
        value if is_valid else None for value, is_valid in zip(values, array.is_valid().to_pylist())
    ]


def _cut(items: list[Any], lengths: pa.Array) -> list[list[Any]]:
    ends = accumulate((length or 0 for length in lengths.to_pylist()), initial=0)
    return [items[start:end] for start, end in pairwise(ends)]


def _maps(array: pa.Array) -> list[Any]:
    kind = array.type
    as_lists = array.view(pa.list_(kind.field(0)))
    keys, items = as_lists.flatten().flatten()
    maps = _cut(list(zip(to_python(keys), to_python(items))), as_lists.value_lengths())
    return _with_nulls(array, [as_map(pairs, kind) for pairs in maps])


def _time_converter(kind: pa.DataType) -> Callable[[int], Any]:
    """Return the function that turns a count of the type's units into a time or a duration."""
    epoch = EPOCH if types.is_timestamp(kind) and kind.tz else NAIVE_EPOCH
    if types.is_timestamp(kind) and kind.unit == "ns":
        microsecond = _UNITS["us"]
        return lambda count: NanoDatetime.of(epoch + count // 1000 * microsecond, count % 1000)
    if types.is_timestamp(kind):
        unit = _UNITS[kind.unit]
        return lambda count: epoch + count * unit
    if types.is_duration(kind):
        return lambda count: _duration(count, kind.unit)
    return lambda count: _time_of_day(_duration(count, kind.unit))


def _duration(count: int, unit: str) -> timedelta:
    if unit != "ns":
        return count * _UNITS[unit]
    if count % 1000:
        raise ValueError("only a timestamp can have nanoseconds")
    return timedelta(microseconds=count // 1000)


def _time_of_day(since_midnight: timedelta) -> time:
    if since_midnight.days:
        raise ValueError("the time lies outside the day")
    return (NAIVE_EPOCH + since_midnight).time()
