"""A table's cells: the type of a column, and fitting cells to a type."""

import math
import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Context, Decimal, Inexact, InvalidOperation
from functools import reduce
from itertools import chain
from types import NoneType
from typing import Any

from sparkmr.errors import JobError, short_repr
from sparkmr.formats.tables.columns import (
    MOST_COLUMNS,
    MOST_DIGITS,
    NANOSECONDS,
    NULL,
    STRING,
    ColumnType,
    widen,
)
from sparkmr.hadoop.java_values import to_32_bits
from sparkmr.hadoop.record_text import to_text
from sparkmr.nano_datetime import NanoDatetime, nanosecond_of
from sparkmr.plain_values import Row, as_text

Columns = dict[str, list[Any]]
"""A block of rows, as each name's cells. A row that lacks a name has None there."""

_TYPE_NAMES = {bool: "boolean", float: "double", str: "string", bytes: "binary", date: "date"}


def type_of(cells: list[Any]) -> ColumnType:
    """Return the type that holds all of these plain cells."""
    kinds = dict.fromkeys(map(type, cells))
    types = []
    for kind in kinds:
        alike = cells if len(kinds) == 1 else [cell for cell in cells if type(cell) is kind]
        types.append(_type_of_alike(kind, alike))
    return reduce(widen, types, NULL)


def _type_of_alike(kind: type, cells: list[Any]) -> ColumnType:
    if kind is int:
        return ColumnType("long" if min(cells) >= -(2**63) and max(cells) < 2**63 else "decimal")
    if kind is Decimal:
        places = [-cell.as_tuple().exponent for cell in cells if cell.is_finite()]
        return ColumnType("decimal", scale=min(max([0, *places]), MOST_DIGITS))
    if kind is datetime or kind is NanoDatetime:
        names = {"timestamp" if cell.tzinfo else "timestamp_ntz" for cell in cells}
        scale = NANOSECONDS if kind is NanoDatetime and any(map(nanosecond_of, cells)) else 0
        return reduce(widen, [ColumnType(name, scale=scale) for name in sorted(names)])
    if kind is list:
        return ColumnType("array", parts={"item": type_of(list(chain.from_iterable(cells)))})
    if kind is dict:
        return _struct_type(cells)
    return NULL if kind is NoneType else ColumnType(_TYPE_NAMES.get(kind, "string"))


def _struct_type(dicts: list[dict[str, Any]]) -> ColumnType:
    fields: dict[str, list[Any]] = {}
    for each in dicts:
        for name, cell in each.items():
            fields.setdefault(to_text(name), []).append(cell)
    if len(fields) > MOST_COLUMNS:
        any_dict = ColumnType("struct")
        return ColumnType("mixed", parts={"first": any_dict, "second": any_dict})
    return ColumnType("struct", parts={name: type_of(cells) for name, cells in fields.items()})


def fit(name: str, cells: list[Any], kind: ColumnType) -> list[Any]:
    """Return a column's cells as values of its type. Raise JobError if a cell does not fit.

    Empty text is a null, as in a CSV file, unless the type can hold text.
    """
    if kind.as_in_input:  # Every task has found that the cells fit.
        return cells
    if kind.name not in ("string", "binary", "null") and "" in cells:
        cells = [None if cell == "" else cell for cell in cells]
    convert = _converter(kind)
    fitted = []
    try:
        for cell in cells:
            fitted.append(None if cell is None else convert(cell))
    except (ValueError, TypeError, ArithmeticError):
        raise JobError(
            f"{short_repr(cell)} does not fit the column {name}, whose type is {kind}",
            hint="emit None for a missing value. -outputColumns can give the column another type",
        ) from None
    return fitted


def fit_in_rows(name: str, rows: list[Row], kind: ColumnType) -> None:
    """Give one column of the rows its type, in place. A row that lacks the column gets a null."""
    for row, cell in zip(rows, fit(name, [row.get(name) for row in rows], kind)):
        row[name] = cell


def _converter(kind: ColumnType) -> Callable[[Any], Any]:
    """Return the function that gives a cell as this type, or raises an error that `fit` catches."""
    if kind.name == "decimal":
        exactly = Context(kind.digits, traps=[Inexact, InvalidOperation])
        unit = Decimal(1).scaleb(-kind.scale)
        return lambda cell: _finite(cell).quantize(unit, context=exactly)
    if kind.name == "array":
        item = _converter(kind.parts["item"])
        return lambda cells: [None if cell is None else item(cell) for cell in cells]
    if kind.name == "struct":
        fields = {name: _converter(part) for name, part in kind.parts.items()}
        return lambda cells: {
            name: None if cell is None else fields[name](cell)
            for name, cell in zip(map(to_text, cells), cells.values())
        }
    if kind.name.startswith("timestamp") and kind.scale != NANOSECONDS:
        return lambda cell: _in_microseconds(_CONVERTERS[kind.name](cell))
    return _CONVERTERS[(STRING if kind == NULL else kind).name]


def _string(cell: Any) -> str:
    text = cell if type(cell) is str else as_text(cell)
    if not text.isascii():
        text.encode()  # This fails for bytes that were not UTF-8, which no table can hold.
    return text


def _decimal(cell: Any) -> Decimal:
    """Return a number, or the one that text spells."""
    if type(cell) not in (int, float, Decimal, str) or "_" in str(cell):
        raise TypeError
    return Decimal(str(cell))


def _finite(cell: Any) -> Decimal:
    if not (number := _decimal(cell)).is_finite():
        raise ValueError
    return number


def _whole_number(bits: int) -> Callable[[Any], int]:
    limit = 2 ** (bits - 1)

    def convert(cell: Any) -> int:
        number = cell if type(cell) is int else _finite(cell)
        if not -limit <= number < limit or int(number) != number:
            raise ValueError
        return int(number)

    return convert


def _double(cell: Any) -> float:
    return cell if type(cell) is float else _unless_lost(cell, float(_decimal(cell)))


def _float(cell: Any) -> float:
    number = _double(cell)
    _unless_lost(cell, to_32_bits(number))
    return number


def _unless_lost(cell: Any, rounded: float) -> float:
    """Return the rounded number. Raise ValueError if a whole number changed, or on overflow.

    A number that became zero by rounding is refused too.
    """
    exact = _decimal(cell)
    may_round = exact.as_tuple().exponent != 0 and 0 < abs(rounded) < math.inf
    if exact.is_finite() and not may_round and Decimal(rounded) != exact:
        raise ValueError
    return rounded


def _boolean(cell: Any) -> bool:
    word = str(cell).strip().lower()
    if word not in ("true", "false"):
        raise ValueError
    return word == "true"


def _binary(cell: Any) -> bytes:
    return cell if type(cell) is bytes else str.encode(cell, errors="surrogateescape")


def _date(cell: Any) -> date:
    return cell if type(cell) is date else date.fromisoformat(cell)


def _timestamp(cell: Any) -> datetime:
    moment = cell if isinstance(cell, datetime) else _time_in_text(cell)
    in_utc = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return NanoDatetime.of(in_utc, nanosecond_of(moment)) if nanosecond_of(moment) else in_utc


def _time_in_text(text: str) -> datetime:
    """Return the time that text spells. `fromisoformat` alone would drop digits past the sixth."""
    moment = datetime.fromisoformat(text)
    if more_digits := re.search(r"[.,]\d{6}(\d*[1-9])", text):
        return NanoDatetime.of(moment, int(more_digits[1].ljust(3, "0")))
    return moment


def _in_microseconds(moment: datetime) -> datetime:
    if nanosecond_of(moment):
        raise ValueError
    return moment


def _timestamp_with_no_zone(cell: Any) -> datetime:
    moment = cell if isinstance(cell, datetime) else _time_in_text(cell)
    if moment.tzinfo:
        raise ValueError
    return moment


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "string": _string,
    "long": _whole_number(64),
    "int": _whole_number(32),
    "double": _double,
    "float": _float,
    "boolean": _boolean,
    "binary": _binary,
    "date": _date,
    "timestamp": _timestamp,
    "timestamp_ntz": _timestamp_with_no_zone,
}
