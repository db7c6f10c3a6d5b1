"""ORC's dates and timestamps, from the numbers that orc_footer.py has pyarrow read.

ORC has two timestamp types: a wall clock with no zone, and an instant. Spark writes its instants as
wall clocks, and its times with no zone as plain microseconds, and marks both with an attribute.
Spark also writes early days by the Julian calendar. The ORC files of sparkmr 0.2.0 were written by
Spark.
"""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
from pyarrow import types

from sparkmr.formats.columnar.arrow_types import is_any_list, with_leaves
from sparkmr.formats.columnar.to_python import EPOCH, NAIVE_EPOCH, as_map
from sparkmr.nano_datetime import NanoDatetime

Join = Callable[[Any, Any], Any]
"""Takes a cell that has whole numbers for its times, and the same cell with their fractions."""

_SECOND = timedelta(seconds=1)
_DAY = 86_400
_FIRST_GREGORIAN_DAY = (date(1582, 10, 15) - EPOCH.date()).days
_MARCH_OF_200 = (date(200, 3, 1) - EPOCH.date()).days
_DAYS_IN_A_JULIAN_CENTURY = 36_525
_2015_IN_NANOSECONDS = (datetime(2015, 1, 1, tzinfo=UTC) - EPOCH) // _SECOND * 10**9
_START_OF_JAVAS_ZONES = (datetime(1900, 1, 1, tzinfo=UTC) - EPOCH) // _SECOND


def type_in_python(field: pa.Field) -> pa.DataType:
    """Return the type of a column's values. Timestamps are taken as microseconds, as most are."""

    def of_leaf(leaf: pa.Field) -> pa.DataType:
        if types.is_timestamp(leaf.type):
            return pa.timestamp("us", "UTC" if _is_instant(leaf) else None)
        return pa.timestamp("us") if _sparks_type(leaf) == b"timestamp_ntz" else leaf.type

    return with_leaves(field, of_leaf)


def holds_times(field: pa.Field, is_from_spark: bool) -> bool:
    """Tell whether a column has anything that `joiner` must make."""
    kind = field.type
    if types.is_timestamp(kind) or _sparks_type(field) == b"timestamp_ntz":
        return True
    inner = (holds_times(kind.field(index), is_from_spark) for index in range(kind.num_fields))
    return (is_from_spark and types.is_date(kind)) or any(inner)


def to_times(join: Join, whole_numbers: pa.Array, fractions: pa.Array) -> list[Any]:
    """Return a column's cells."""
    return list(map(join, _as_numbers(whole_numbers), _as_numbers(fractions)))


def joiner(field: pa.Field, writer_zone: str, is_from_spark: bool) -> Join:
    """Return the function that makes one of a column's cells."""
    join = _joiner_of_values(field, writer_zone, is_from_spark)
    return lambda cell, twin: None if cell is None else join(cell, twin)


def _as_numbers(array: pa.Array) -> list[Any]:
    """Return the cells with nanoseconds for each timestamp, and a list of pairs for each map."""

    def of_leaf(leaf: pa.Field) -> pa.DataType:
        return pa.int64() if types.is_timestamp(leaf.type) else leaf.type

    cells: list[Any] = array.view(with_leaves(pa.field("", array.type), of_leaf)).to_pylist()
    return cells


def _joiner_of_values(field: pa.Field, writer_zone: str, is_from_spark: bool) -> Join:
    kind = field.type

    def joiner_of(inner: pa.Field) -> Join:
        return joiner(inner, writer_zone, is_from_spark)

    if types.is_struct(kind):
        joins = {each.name: joiner_of(each) for each in kind}
        return lambda cell, twin: {name: joins[name](cell[name], twin[name]) for name in joins}
    if types.is_map(kind):
        joins_of_pair = joiner_of(kind.key_field), joiner_of(kind.item_field)
        return partial(_join_map, kind, *joins_of_pair)
    if is_any_list(kind):
        join_item = joiner_of(kind.value_field)
        return lambda items, twins: list(map(join_item, items, twins))
    if types.is_timestamp(kind):
        return _timestamp_joiner(field, UTC if kind.tz else _zone(writer_zone), is_from_spark)
    if _sparks_type(field) == b"timestamp_ntz":
        return lambda microseconds, _: NAIVE_EPOCH + timedelta(microseconds=microseconds)
    if types.is_date(kind) and is_from_spark:
        return lambda days, _: EPOCH.date() + timedelta(_from_julian(days))
    if holds_times(field, is_from_spark):
        raise ValueError(f"the times in the union {field.name} cannot be read")
    return lambda cell, _: cell


def _join_map(kind: pa.MapType, join_key: Join, join_item: Join, pairs: Any, twins: Any) -> Any:
    joined = [
        (join_key(key, key_twin), join_item(item, item_twin))
        for (key, item), (key_twin, item_twin) in zip(pairs, twins)
    ]
    return as_map(joined, kind)


def _timestamp_joiner(field: pa.Field, zone: tzinfo, is_from_spark: bool) -> Join:
    start_of_2015 = (datetime(2015, 1, 1, tzinfo=zone) - EPOCH) // _SECOND
    is_instant = _is_instant(field)
    is_sparks_instant = is_from_spark and _sparks_type(field) == b"timestamp"

    def join(seconds_since_2015: int, twin: int) -> datetime:
        seconds, nanoseconds = start_of_2015 + seconds_since_2015, twin - _2015_IN_NANOSECONDS
        if seconds < 0 and nanoseconds > 999_999:  # Java's writer has rounded towards 1970.
            seconds -= 1
        if is_sparks_instant and seconds < _START_OF_JAVAS_ZONES:
            seconds = _from_javas_early_time(seconds, zone)
        moment = EPOCH + timedelta(seconds=seconds, microseconds=nanoseconds // 1000)
        if not is_instant:
            moment = moment.astimezone(zone).replace(tzinfo=None, fold=0)
        return NanoDatetime.of(moment, nanoseconds % 1000)

    return join


def _from_javas_early_time(seconds: int, zone: tzinfo) -> int:
    """Undo Spark's change to an early time, which gives Java's old calendar the same wall clock.

    That calendar takes the zone's standard offset of today for all times before 1900.
    """
    today = datetime(2037, 1, 1, tzinfo=zone)
    standard_offset = (today.utcoffset() or timedelta()) - (today.dst() or timedelta())
    days, seconds = divmod(seconds + standard_offset // _SECOND, _DAY)
    wall_clock = NAIVE_EPOCH + timedelta(_from_julian(days), seconds)
    return (wall_clock.replace(tzinfo=zone) - EPOCH) // _SECOND


def _from_julian(days: int) -> int:
    """Convert days since 1970 from Spark's Julian calendar to Python's, keeping the date.

    >>> EPOCH.date() + timedelta(_from_julian(_FIRST_GREGORIAN_DAY - 1))
    datetime.date(1582, 10, 4)
    """
    if days >= _FIRST_GREGORIAN_DAY:
        return days
    # The calendars agreed from March of the year 200. Each century but the fourth adds a day.
    centuries = (days - _MARCH_OF_200) // _DAYS_IN_A_JULIAN_CENTURY
    return days - (centuries - (centuries + 2) // 4)


def _zone(name: str) -> tzinfo:
    """Return the zone that Java has this name for."""
    if fixed := re.fullmatch(r"(?:GMT|UTC)(?:([+-])(\d\d):(\d\d))?", name):
        offset = timedelta(hours=int(fixed[2] or 0), minutes=int(fixed[3] or 0))
        return timezone(-offset if fixed[1] == "-" else offset)
    try:
        return ZoneInfo(name)
    except KeyError:
        raise ValueError(f"its times are in the zone {name}: install the tzdata package") from None


def _sparks_type(field: pa.Field) -> bytes | None:
    sparks_type: bytes | None = (field.metadata or {}).get(b"spark.sql.catalyst.type")
    return sparks_type


def _is_instant(field: pa.Field) -> bool:
    return field.type.tz is not None or _sparks_type(field) == b"timestamp"
