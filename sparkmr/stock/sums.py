"""`sum`, `mean` and `stdev`. Their partial results are exact, and only the result is rounded."""

import decimal
import functools
import math
import operator
import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from sparkmr.errors import JobError
from sparkmr.stock.numbers import TextDecimal, as_number, as_result

_EXACT = decimal.Context(prec=decimal.MAX_PREC)
_FINER_THAN_A_FLOAT = decimal.Context(prec=50)
_POINT_OR_EXPONENT = re.compile("[.eE]")
_FEW = 3  # Up to this many texts are quicker to add one by one.

Moments = tuple[int, int, int, int]
"""A count, a denominator, the sum of the numerators, and the sum of their squares."""


def parts_of(total: Any) -> tuple[Any, ...]:
    """Return the numbers that an exact sum is made of."""
    return total if type(total) is tuple else (total,)


def exact_sum(values: list[Any]) -> int | tuple[Any, ...]:
    """Return the sum as an int, or in parts: that of the rationals, the decimals and the floats."""
    if type(values[0]) is int:
        try:
            if type(total := sum(values)) is int:
                return total
        except (TypeError, OverflowError):
            pass
    if len(values) > _FEW and set(map(type, values)) == {str}:
        return _sum_of_texts(values)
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


def _sum_of_texts(texts: list[str]) -> int | tuple[int, Decimal]:
    with decimal.localcontext(_EXACT):
        total = sum(map(Decimal, texts))
    has_fraction = _POINT_OR_EXPONENT.search("".join(texts))
    return (0, TextDecimal(total)) if has_fraction else int(total)


def add_sums(one: Any, other: Any) -> Any:
    if type(one) is int and type(other) is int:
        return one + other
    return exact_sum([*parts_of(one), *parts_of(other)])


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


def finish_sum(total: Any) -> Any:
    if type(total) is int:  # The commonest sum is spared a call.
        return total
    parts = parts_of(total)
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[-1], Decimal) and isinstance(parts[0], int):
        return as_result(_add_decimals(parts))
    return _nearest_float(parts, divisor=1)


def _nearest_float(parts: Sequence[Any], divisor: int) -> float:
    """Return the sum of the parts over `divisor`, rounded only once."""
    if not all(map(math.isfinite, parts[1:])):
        return sum(map(float, parts))
    if divisor == 1 and parts[0] == 0 and type(parts[1]) is float:  # The first float is the sum.
        return parts[1]
    return float(sum(map(Fraction, parts)) / divisor)


def sum_and_count(values: list[Any]) -> tuple[Any, int]:
    return exact_sum(values), len(values)


def add_sums_and_counts(one: tuple[Any, int], other: tuple[Any, int]) -> tuple[Any, int]:
    return add_sums(one[0], other[0]), one[1] + other[1]


def finish_mean(partial_result: tuple[Any, int]) -> Any:
    total, count = partial_result
    parts = parts_of(total)
    if len(parts) == 1 or type(parts[-1]) is Decimal:  # These types divide in their own ways.
        return finish_sum(total) / count
    return _nearest_float(parts, divisor=count)


def moments(values: list[Any]) -> Moments:
    """Return what a standard deviation follows from, in whole numbers.

    >>> moments([1, "0.5"])
    (2, 2, 3, 5)
    """
    try:
        ratios = [as_number(value).as_integer_ratio() for value in values]
    except OverflowError:
        raise JobError("stdev cannot take an infinite number") from None
    common = math.lcm(*{denominator for _, denominator in ratios})
    scaled = [numerator * (common // denominator) for numerator, denominator in ratios]
    return len(scaled), common, sum(scaled), sum(map(operator.mul, scaled, scaled))


def add_moments(one: Moments, other: Moments) -> Moments:
    common = math.lcm(one[1], other[1])
    total = squares = 0
    for _, denominator, its_total, its_squares in (one, other):
        factor = common // denominator
        total += its_total * factor
        squares += its_squares * factor**2
    return one[0] + other[0], common, total, squares


def finish_stdev(partial_result: Moments) -> float | None:
    """Return the standard deviation of a sample. One value alone has none."""
    count, denominator, total, squares = partial_result
    if count < 2:
        return None
    divisor = count * (count - 1) * denominator**2
    variance = _FINER_THAN_A_FLOAT.divide(count * squares - total**2, divisor)
    return float(_FINER_THAN_A_FLOAT.sqrt(variance))
