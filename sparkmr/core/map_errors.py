"""The error for a record that the map failed on, or that could not be parsed."""

import difflib
import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sparkmr.core.blocks import Unparsed
from sparkmr.core.format import Format
from sparkmr.errors import JobError, SparkmrError, short_repr, shorten
from sparkmr.hadoop.splits import Split
from sparkmr.tracebacks import as_job_error

_TEXT_USED_AS_DICT = "string indices must be integers"


def map_error(
    input_format: Format, error: BaseException, split: Split, key: Any, value: Any
) -> SparkmrError:
    """Return the error for a record that the map failed on, which says where that record is."""
    position = input_format.position(key)
    shown_key = None if position or key == split.file else short_repr(key)
    failure = as_job_error(
        error, "map", file=split.file, position=position, key=shown_key, record=short_repr(value)
    )
    if input_format.is_plain_text and _TEXT_USED_AS_DICT in failure.message:
        failure.hint = "`value` is a line of text: for a dict, give -inputformat csv or jsonl"
    if failure.phase != "map":
        return failure

    if column := nearest_column(error, value):
        add_hint(failure, f"did you mean the column {column!r}?")
    elif input_format.has_columns and type(error) is KeyError and isinstance(value, dict):
        add_hint(failure, f"the row's columns are {shorten(', '.join(map(str, value)), 200)}")
    return failure


def parse_error(bad: Unparsed, split: Split) -> JobError:
    """Return the error for a record that its reader could not parse."""
    return replace(bad.error, phase="input", file=split.file, record=short_repr(bad.record))


def nearest_column(error: BaseException, record: object) -> str | None:
    """Return the record's name that a KeyError's key is likely to be a misspelling of.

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
    return _nearest(key, tuple(name for name in record if isinstance(name, str)))


@lru_cache(64)
def _nearest(key: str, names: tuple[str, ...]) -> str | None:
    by_lower_case = {name.lower(): name for name in names}
    similar = difflib.get_close_matches(key.lower(), by_lower_case, 1, cutoff=0.65)
    similar += [name for name in by_lower_case if key.lower() in re.split(r"[\W_]+", name)]
    return by_lower_case[similar[0]] if similar else None


def add_hint(error: SparkmrError, hint: str | None) -> None:
    """Put a hint below those that the error has."""
    error.hint = "\n".join(filter(None, [error.hint, hint])) or None
