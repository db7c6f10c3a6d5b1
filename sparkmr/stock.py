"""The stock reducers, such as `-reduce sum`. To add one, give it a row in STOCK_REDUCERS.

Each is exact, so its result does not depend on how the input was split.
"""

import decimal
import functools
import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from numbers import Real
from typing import Any

from sparkmr.errors import JobError, short_repr

_BATCH = 4096
_EXACT = decimal.Context(prec=decimal.MAX_PREC)
# The exponent is kept short, since an exact sum has as many digits as it says.
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)(?P<exponent>[eE][-+]?0*\d{1,3})?\s*")


@dataclass(frozen=True)
class StockReducer:
    """A reducer whose work can be shared, because partial results stand for a key's values."""

    summarise: Callable[[list[Any]], Any]
    """Turns some of a key's values into a partial result."""
    add: Callable[[Any, Any], Any]
    """Turns two partial results into one."""
    finish: Callable[[Any], Any]
    """Turns the partial result for all of a key's values into the result."""
    in_arrow: tuple[str, str] | None = None
    """The names of Arrow's functions for `summarise` and for `add`, if Arrow has such functions."""
    is_combiner: bool = False
    """Whether it can be the combiner of another reducer. A sum of sums is right; a mean is not."""
    takes_numbers: bool = True
    """Whether it reads each value with `as_number`."""

    def reduce(self, values: Iterator[Any]) -> Any:
        """Return the result for all of a key's values. Holds only a batch of them at a time."""
        batch = list(islice(values, _BATCH))
        partial_result = self.summarise(batch)
        while len(batch) == _BATCH and (batch := list(islice(values, _BATCH))):
            partial_result = self.add(partial_result, self.summarise(batch))
        return self.finish(partial_result)

    def reduce_partial_results(self, partial_results: Iterator[Any]) -> Any:
        """Return the result for all of a key's partial results."""
        return self.finish(functools.reduce(self.add, partial_results))


class TextDecimal(Decimal):
    """A number with a point that was read from text. A float could not hold 0.1 exactly."""

    __slots__ = ()


def as_number(value: Any) -> Any:
    """Return a number as one of Python's own, and text as the number it spells. Refuse all else."""
    kind = type(value)
    if kind is int or kind is TextDecimal or (kind is float and value == value):  # That is not NaN.
        return value
    if kind is str and value.isascii():  # The commonest text is spared the checks below.
        if value.isdigit():
            return int(value)
        if value.replace(".", "", 1).isdigit():
            return TextDecimal(value)
    if isinstance(value, str | bytes):
        number = _parse_number(value if isinstance(value, str) else value.decode("latin-1"))
    elif type(value).__module__ == "numpy" and value.ndim == 0:  # Its small types would overflow.
        number = value.item()
    else:
        number = value
    if isinstance(number, Real | Decimal) and number == number:
        return number
    hint = "sum, min, max and mean need numbers"
    if isinstance(number, list | tuple) or hasattr(number, "shape"):
        hint = (
            "a stock reducer takes single numbers. For arrays, use a fold, as in\n"
            "Step(fold=numpy.add), or -reduce 'yield key, functools.reduce(numpy.add, values)'"
        )
    raise JobError(f"{short_repr(value):.80} is not a number", hint=hint)


def _parse_number(text: str) -> int | TextDecimal | None:
    # Python also reads "1_0", "nan" and "inf", which in data are more likely mistakes.
    if not (match := _NUMBER.fullmatch(text)):
        return None
    return TextDecimal(text) if "." in text or match["exponent"] else int(text)


def _as_result(number: Any) -> Any:
    """Return a TextDecimal as a float if that prints as the same number, or else as a Decimal."""
    if type(number) is not TextDecimal:
        return number
    return float(number) if Decimal(repr(float(number))) == number else Decimal(number)


def parts_of(total: Any) -> tuple[Any, ...]:
    """Return the numbers that an exact sum is made of."""
    return total if type(total) is tuple else (total,)


def _exact_sum(values: list[Any]) -> int | tuple[Any, ...]:
    """Return the sum as an int, or in parts: that of the rationals, the decimals and the floats."""
    if type(values[0]) is int:
        try:
            if type(total := sum(values)) is int:
                return total
        except (TypeError, OverflowError):
            pass
    if set(map(type, values)) == {TextDecimal}:
        return 0, _add_decimals(values)
    numbers = [x if type(x) is float and x == x else as_number(x) for x in values]
    floats = [x for x in numbers if isinstance(x, float)]
    if len(floats) == len(numbers):
        return 0, *_add_floats(floats)
    decimals = [x for x in numbers if isinstance(x, Decimal)]
    rational = sum(x for x in numbers if not isinstance(x, float | Decimal))
    if decimals:
        return rational, _add_decimals(decimals), *_add_floats(floats)
    if type(rational) is int and not floats:
        return rational
    return rational, *_add_floats(floats)


def _add_sums(one: Any, other: Any) -> Any:
    if type(one) is int and type(other) is int:
        return one + other
    return _exact_sum([*parts_of(one), *parts_of(other)])


def _add_decimals(numbers: Sequence[Any]) -> Decimal:
    """Add with no rounding. The sum is a plain Decimal if any of the numbers is."""
    total = functools.reduce(_EXACT.add, numbers)
    has_plain_decimal = any(type(number) is Decimal for number in numbers)
    return Decimal(total) if has_plain_decimal else TextDecimal(total)


def _add_floats(floats: list[float]) -> list[float]:
    """Return the rounded sum, then its rounding error, and so on until nothing is left over."""
    parts = []
    while floats:
        part = math.fsum(floats)
        parts.append(part)
        if part == 0 or not math.isfinite(part):
            break
        floats.append(-part)
    return parts


def _finish_sum(total: Any) -> Any:
    parts = parts_of(total)
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[-1], Decimal) and isinstance(parts[0], int):
        return _as_result(_add_decimals(parts))
    return _nearest_float(parts, divisor=1)


def _nearest_float(parts: Sequence[Any], divisor: int) -> float:
    """Return the sum of the parts over `divisor`, rounded only once."""
    if not all(map(math.isfinite, parts[1:])):
        return sum(map(float, parts))
    if divisor == 1 and parts[0] == 0 and type(parts[1]) is float:  # The first float is that.
        return parts[1]
    return float(sum(map(Fraction, parts)) / divisor)


def _sum_and_count(values: list[Any]) -> tuple[Any, int]:
    return _exact_sum(values), len(values)


def _add_sums_and_counts(one: tuple[Any, int], other: tuple[Any, int]) -> tuple[Any, int]:
    return _add_sums(one[0], other[0]), one[1] + other[1]


def _finish_mean(sum_and_count: tuple[Any, int]) -> Any:
    total, count = sum_and_count
    parts = parts_of(total)
    if len(parts) == 1 or type(parts[-1]) is Decimal:  # These types divide in their own ways.
        return _finish_sum(total) / count
    return _nearest_float(parts, divisor=count)


def _least(values: list[Any]) -> Any:
    return min(map(as_number, values))


def _greatest(values: list[Any]) -> Any:
    return max(map(as_number, values))


STOCK_REDUCERS = {
    "sum": StockReducer(_exact_sum, _add_sums, _finish_sum, ("sum", "sum"), is_combiner=True),
    "count": StockReducer(len, operator.add, int, ("count", "sum"), takes_numbers=False),
    "min": StockReducer(_least, min, _as_result, ("min", "min"), is_combiner=True),
    "max": StockReducer(_greatest, max, _as_result, ("max", "max"), is_combiner=True),
    "mean": StockReducer(_sum_and_count, _add_sums_and_counts, _finish_mean),
}
STOCK_COMBINERS = [name for name, stock in STOCK_REDUCERS.items() if stock.is_combiner]
