"""Take a field out of a value, as `sum(fare)` and `max(0)` do, and leave out empty values."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from types import NoneType
from typing import Any

from sparkmr.column_hints import column_hint
from sparkmr.errors import JobError, MissingField, WrongShape, short_repr
from sparkmr.hadoop.writables import unbox

Field = str | int | None
"""A name in a dict, an index in a tuple, or None for the whole value."""


def is_empty(value: Any) -> bool:
    """Tell whether a value is what SQL calls null: None, or empty text."""
    return value is None or (isinstance(value, str) and not value)


def without_empty(values: Sequence[Any]) -> Sequence[Any]:
    kinds = set(map(type, values))
    if kinds == {str}:
        return values if all(values) else list(filter(None, values))
    if NoneType in kinds or any(issubclass(kind, str) for kind in kinds):
        return [value for value in values if not is_empty(value)]
    return values


def picker(fields: Sequence[Field]) -> Callable[[Any], Any]:
    """Return the function that takes one field out of a value or, of several fields, a tuple.

    >>> picker(["n"])({"n": 2}), picker([1, None])(("a", "b"))
    (2, ('b', ('a', 'b')))
    """
    pick_quickly = itemgetter(*fields)
    quick_kinds = () if None in fields else (dict, tuple, list)

    def pick(value: Any) -> Any:
        if type(value) in quick_kinds:
            try:
                return pick_quickly(value)
            except (LookupError, TypeError):
                pass  # The error is raised below, with its hint.
        cells = tuple(_field_of(unbox(value), field) for field in fields)
        return cells if len(fields) > 1 else cells[0]

    return pick


def _field_of(value: Any, field: Field) -> Any:
    if field is None or value is None:
        return value
    if isinstance(value, tuple) and isinstance(field, str):
        # A named tuple has the first of these, and a DataFrame's Row has the second.
        names = getattr(value, "_fields", None) or getattr(value, "__fields__", None)
        value = dict(zip(names, value)) if names else value
    if isinstance(value, Mapping):
        try:
            return value[field]
        except KeyError as error:
            raise _no_such_field(error, value) from None
    if isinstance(field, int) and (
        isinstance(value, tuple | list) or getattr(value, "shape", None)
    ):
        if not -len(value) <= field < len(value):
            raise JobError(f"the reducer takes item {field}, which {short_repr(value, 60)} lacks")
        return value[field]
    raise WrongShape(
        f"the reducer takes the field {field!r}, which {short_repr(value, 60)} cannot have",
        hint="emit a dict for sum(fare), or a tuple for sum(0). Plain `sum` takes the whole value",
    )


def _no_such_field(error: KeyError, value: Mapping[Any, Any]) -> JobError:
    field = error.args[0]
    failure = MissingField(f"the reducer takes the field {field!r}, which the value does not have")
    failure.add_hint(column_hint(error, value, is_row=True))
    failure.add_hint(f"if some values may lack it, emit {{{field!r}: None}} | value")
    return failure
