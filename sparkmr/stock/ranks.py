"""`min`, `max` and `top`, which put numbers, dates, times and tuples in order.

A tuple is ranked by its first item. Its other items only break ties.
"""

import heapq
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from itertools import compress
from numbers import Number
from typing import Any

from sparkmr.errors import JobError
from sparkmr.stock.fields import is_empty, without_empty
from sparkmr.stock.numbers import as_number, as_result, parse_number

_TIMES = (date, time, timedelta)
_PLAIN_NUMBERS = {int, float}
_MANY = 16  # With this many texts, it pays to parse only the likely winners exactly.


def as_ranked(value: Any) -> Any:
    """Return a value in the form in which it is compared, or raise JobError.

    >>> as_ranked("10"), as_ranked(("10", "20")), as_ranked(("tea", 1))
    (10, (10, '20'), ('tea', 1))
    """
    if isinstance(value, _TIMES) and value == value:  # The NaT of pandas is refused.
        return value
    if not isinstance(value, tuple):
        return as_number(value)
    if not value or type(value[0]) is int or is_empty(value[0]):
        return tuple(value)
    first, *others = value
    if isinstance(first, str):
        number = parse_number(first)
        return first if number is None else number, *others
    return as_ranked(first), *others


def without_unranked(values: Sequence[Any]) -> Sequence[Any]:
    """Leave out the empty values, and the tuples whose first item is empty."""
    values = without_empty(values)
    if not any(issubclass(kind, tuple) for kind in set(map(type, values))):
        return values
    return [each for each in values if not (isinstance(each, tuple) and _starts_empty(each))]


def least(values: Sequence[Any]) -> Any:
    return _extreme(min, heapq.nsmallest, values)


def greatest(values: Sequence[Any]) -> Any:
    return _extreme(max, heapq.nlargest, values)


def largest(count: int, values: Sequence[Any]) -> tuple[Any, ...]:
    """Return the `count` largest values, largest first."""
    return add_largest(count, tuple(_as_ranked(values, heapq.nlargest, count)), ())


def lesser(one: Any, other: Any) -> Any:
    try:
        return other if other < one else one
    except TypeError:
        return _in_order(min, (one, other))


def greater(one: Any, other: Any) -> Any:
    try:
        return other if other > one else one
    except TypeError:
        return _in_order(max, (one, other))


def add_largest(count: int, some: tuple[Any, ...], others: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(_in_order(heapq.nlargest, count, some + others))


def finish_one(value: Any) -> Any:
    """Return a ranked value as users get it."""
    if type(value) is tuple:
        return finish_one(value[0]), *value[1:]
    return as_result(value)


def finish_all(values: tuple[Any, ...]) -> list[Any]:
    return list(map(finish_one, values))


def _extreme(one_of: Callable[..., Any], some_of: Callable[..., Any], values: Sequence[Any]) -> Any:
    if _PLAIN_NUMBERS.issuperset(map(type, values)):
        return one_of(values)
    return _in_order(one_of, _as_ranked(values, some_of, 1))


def _starts_empty(items: tuple[Any, ...]) -> bool:
    return not items or is_empty(items[0])


def _as_ranked(values: Sequence[Any], choose: Callable[..., list[float]], count: int) -> list[Any]:
    """Return the values as they are compared, or at least all that `choose` could pick."""
    kinds = set(map(type, values))
    if kinds <= _PLAIN_NUMBERS:
        return list(values)
    if kinds == {str} and len(values) > _MANY * count:
        rounded = list(map(float, map(str.strip, values)))  # Rounding never reverses an order.
        chosen = set(choose(count, rounded))
        values = list(compress(values, map(chosen.__contains__, rounded)))
    return list(map(as_ranked, values))


def _in_order(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function that compares values, also if tuples tie on items that have no order."""
    try:
        return function(*arguments)
    except TypeError:
        pass
    try:
        return function(*arguments, key=_with_ties_broken)
    except TypeError as error:
        raise JobError(
            f"the values cannot be put in order: {error}",
            hint="give min, max and top one kind of value, or tuples that start with one kind.\n"
            "Text that spells a number counts as a number",
        ) from None


def _with_ties_broken(value: Any) -> Any:
    if type(value) is not tuple:
        return value
    return _with_ties_broken(value[0]), *map(_in_any_order, value[1:])


def _in_any_order(item: Any) -> tuple[Any, ...]:
    """Return a sort key for an item of any type. Where Python has an order, the key keeps it."""
    if item is None:
        return ("",)
    if isinstance(item, tuple | list):
        return "sequence", *map(_in_any_order, item)
    if isinstance(item, dict):
        return "dict", *map(_in_any_order, item.items())
    if isinstance(item, datetime | time):
        return "datetime" if isinstance(item, datetime) else "time", item.tzinfo is None, item
    return "number" if isinstance(item, Number) else type(item).__name__, item
