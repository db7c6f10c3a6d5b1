"""The types of a table's columns, by Spark's names, and how a job's one schema is found."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from sparkmr.errors import JobError, UsageError

MOST_COLUMNS = 2_000
MOST_DIGITS = 38
NANOSECONDS = 9
"""The scale of a timestamp that needs more than microseconds."""


@dataclass(frozen=True)
class ColumnType:
    name: str
    """A name in _DECLARABLE, or `null`, `array`, `struct`, or `mixed` if no one type holds all."""
    digits: int = MOST_DIGITS
    scale: int = 0
    """For a decimal, how many of its `digits` follow the point."""
    parts: Mapping[str, "ColumnType"] = field(default_factory=dict)
    """A struct's fields, an array's `item`, or the `first` and `second` types that are mixed."""
    as_in_input: bytes | None = None
    """The type that the column had in the input, in Arrow's own form, if the column keeps it."""

    def __str__(self) -> str:
        return f"decimal({self.digits},{self.scale})" if self.name == "decimal" else self.name


Schema = dict[str, ColumnType]

NULL = ColumnType("null")
STRING = ColumnType("string")

_DECLARABLE = (
    "string",
    "long",
    "int",
    "double",
    "float",
    "decimal",
    "boolean",
    "date",
    "timestamp",
    "timestamp_ntz",
    "binary",
)
_OTHER_NAMES = {"bigint": "long", "integer": "int", "str": "string", "bool": "boolean"}
_NUMBERS = ["long", "decimal", "double"]  # Mixed numbers take the later type.
_COLUMN = re.compile(
    r"""\s* (?: `(?P<quoted>[^`]+)` | (?P<name>[^\s,`]+) )
    (?: \s+ (?P<type>\w+) (?: \s*\( \s*(?P<digits>\d\d?)\s* (?:,\s*(?P<scale>\d\d?)\s*)? \) )? )?
    \s* (?: ,(?=.) | \Z)""",
    re.VERBOSE | re.DOTALL,
)
_HOW_TO_DECLARE = (
    "write town,total or 'town string, total double', with `backticks` around a name\n"
    "that holds a blank. The types are string, long, int, double, float, decimal(9,2),\n"
    "boolean, date, timestamp, timestamp_ntz, binary. Other columns' types are found from the rows"
)


def split_off_star(text: str) -> tuple[str, bool]:
    """Return -outputColumns without a closing `*`, and whether it had one.

    >>> split_off_star("a, n long, *"), split_off_star("a")
    (('a, n long', True), ('a', False))
    """
    named, _, last = text.rpartition(",")
    return (named, True) if last.strip() == "*" else (text, False)


def parse_columns(text: str) -> dict[str, ColumnType | None]:
    """Return the names in -outputColumns, each with its type if it has one.

    >>> {name: str(kind) for name, kind in parse_columns("a, `b c` DECIMAL(9, 2)").items()}
    {'a': 'None', 'b c': 'decimal(9,2)'}
    """
    columns: dict[str, ColumnType | None] = {}
    start = 0
    while start < len(text):
        if not (match := _COLUMN.match(text, start)):
            raise UsageError(f"-outputColumns cannot hold {text[start:]!r}", hint=_HOW_TO_DECLARE)
        name = match["quoted"] or match["name"]
        if match["name"] == "*":
            raise UsageError("-outputColumns can have * only at its end", hint=_HOW_TO_DECLARE)
        if name in columns:
            raise UsageError(f"-outputColumns names {name} twice")
        columns[name] = _declared_type(match) if match["type"] else None
        start = match.end()
    return columns


def widen(one: ColumnType, other: ColumnType) -> ColumnType:
    """Return the type that holds the values of both."""
    if one.name == "mixed" or other == NULL or one == other:
        return one
    if other.name == "mixed" or one == NULL:
        return other
    if one.name in _NUMBERS and other.name in _NUMBERS:
        name = max(one.name, other.name, key=_NUMBERS.index)
        return ColumnType(name, scale=max(one.scale, other.scale) if name == "decimal" else 0)
    if one.name == other.name:
        parts = dict(one.parts)
        add_columns(parts, other.parts)
        # Dicts with more than MOST_COLUMNS names are data, such as counts of words, and cannot be a
        # struct.
        if len(parts) <= MOST_COLUMNS:
            return ColumnType(one.name, scale=max(one.scale, other.scale), parts=parts)
    return ColumnType("mixed", parts={"first": one, "second": other})


def add_columns(schema: Schema, more: Mapping[str, ColumnType]) -> None:
    """Widen a schema to hold more rows. New names go at its end."""
    for name, kind in more.items():
        schema[name] = widen(schema.get(name, NULL), kind)


def check_width(count: int) -> None:
    if count > MOST_COLUMNS:
        raise JobError(
            f"the rows have more than {MOST_COLUMNS:,} different names, and each would be a column",
            hint="emit a record for each item of the dict",
        )


def _declared_type(match: re.Match[str]) -> ColumnType:
    name = _OTHER_NAMES.get(match["type"].lower(), match["type"].lower())
    digits, scale = int(match["digits"] or MOST_DIGITS), int(match["scale"] or 0)
    needs_digits = name == "decimal"
    has_right_digits = (
        bool(match["digits"]) == needs_digits and max(scale, 1) <= digits <= MOST_DIGITS
    )
    if name not in _DECLARABLE or not has_right_digits:
        declared = match[0].strip().removesuffix(",")
        raise UsageError(f"-outputColumns has no such type: {declared}", hint=_HOW_TO_DECLARE)
    return ColumnType(name, digits, scale)
