"""Hints and errors for a column that the code or a flag names, and the rows do not have."""

import difflib
import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from sparkmr.errors import JobError, shorten

_NAMES_NOTED = 100
_LOST_QUOTES = """If you did, the shell removed the quotes. Use two kinds: -map '... value["a"]'"""


def column_hint(error: BaseException, record: object, *, is_row: bool) -> str | None:
    """Return a hint that names the nearest column, or all columns of a table's row, or None."""
    if column := nearest_column(error, record):
        return f"did you mean the column {column!r}?"
    if column := _column_used_as_name(error, record):
        hint = f'for the column, write value["{column}"]'
        if isinstance(error, NameError):
            hint += f".\n{_LOST_QUOTES}"
        return hint
    if is_row and type(error) is KeyError and isinstance(record, dict):
        return f"the row's columns are {shorten(', '.join(map(str, record)), 200)}"
    return None


def nearest_column(error: BaseException, record: object) -> str | None:
    """Return the record's column whose name is nearest to a KeyError's key, if any is near.

    >>> nearest_column(KeyError("Twon"), {"town": "Ayr", "n": "1"})
    'town'
    """
    if type(error) is not KeyError or not error.args or not isinstance(record, dict):
        return None
    key = error.args[0]
    if not isinstance(key, str) or key in record:
        return None
    if any(isinstance(cell, str) and cell == key for cell in record.values()):
        return None  # The cell was looked up in another dict.
    return nearest_name(key, tuple(name for name in record if isinstance(name, str)))


def _column_used_as_name(error: BaseException, record: object) -> str | None:
    """Return the column that the code wrote as `value[town]` or `value.town`, if it did."""
    is_attribute = isinstance(error, AttributeError) and error.obj is record
    if not isinstance(record, dict) or not (is_attribute or type(error) is NameError):
        return None
    name = getattr(error, "name", None)
    return name if name in record else None


@lru_cache(64)
def nearest_name(key: str, names: tuple[str, ...]) -> str | None:
    """Return the name that `key` is most likely a misspelling of, if any is near."""
    by_lower_case = {name.lower(): name for name in names}
    similar = difflib.get_close_matches(key.lower(), by_lower_case, 1, cutoff=0.65)
    similar += [name for name in by_lower_case if key.lower() in re.split(r"[\W_]+", name)]
    return by_lower_case[similar[0]] if similar else None


def note_columns(seen: dict[str, None], names: Iterable[str], wanted: Collection[str]) -> None:
    """Add some rows' columns to `seen`: each that is `wanted`, and a few others for an error."""
    for name in names:
        if name in wanted or len(seen) < _NAMES_NOTED:
            seen[name] = None


def refuse_unseen_columns(flag: str, wanted: Iterable[str], seen: Collection[str]) -> None:
    """Raise JobError if a flag names a column that no row has. With no rows, any name is fine."""
    for name in wanted:
        if seen and name not in seen:
            raise JobError(
                f"{flag} names {name}, which no row has a cell for",
                hint=f"the rows' columns are {', '.join(seen):.300}",
            )
