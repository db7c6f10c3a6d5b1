"""`median` and `percentile`, which need all of a key's values. The values may wait on disk."""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, Self

from sparkmr.spool import Spool
from sparkmr.stock.numbers import as_number

_MOST_IN_MEMORY = 1 << 20
_SAMPLE_SPACING = 1 << 10

Packed = tuple[bytes, bool]
"""Some numbers as 64-bit floats, and whether any of them was given as a float."""


def pack(values: Sequence[Any]) -> Packed:
    if type(values[0]) is int:  # The commonest values are spared the look at each one's type.
        try:
            if type(sum(values)) is int:
                return array("d", values).tobytes(), False
        except TypeError:
            pass
    kinds = set(map(type, values))
    if kinds == {str}:
        return array("d", map(float, map(str.strip, values))).tobytes(), False
    if kinds != {float}:
        values = list(map(as_number, values))
        kinds = {float if isinstance(number, float) else int for number in values}
    return array("d", values).tobytes(), float in kinds


class Numbers:
    """All of one key's numbers. Each million is sorted, sampled, and moved to a spool."""

    def __init__(self, new_spool: Callable[[], Spool]) -> None:
        self._new_spool = new_spool
        self._spool: Spool | None = None
        self._latest = array("d")
        self._spooled = 0
        self._samples: list[float] = []
        self._has_floats = False

    def add(self, packed: Packed) -> Self:
        self._latest.frombytes(packed[0])
        self._has_floats |= packed[1]
        if len(self._latest) >= _MOST_IN_MEMORY:
            self._move_to_spool()
        return self

    def percentile(self, percent: Fraction) -> float | None:
        """Return the percentile, on the straight line between the two nearest numbers."""
        count = self._spooled + len(self._latest)
        if not count:
            return None
        steps = 100 * percent.denominator
        rank, steps_on = divmod((count - 1) * percent.numerator, steps)
        low, *higher = self._two_from(rank)
        if not steps_on or low == higher[0]:
            return low + 0.0  # This makes -0.0 and 0.0 one result.
        return self._between(low, higher[0], steps_on, steps)

    def _between(self, low: float, high: float, steps_on: int, steps: int) -> float:
        """Return the number that lies so many steps of the way from low to high, rounded once."""
        if math.isinf(low) or math.isinf(high):
            return low + high
        low_top, low_bottom = self._ratio(low)
        high_top, high_bottom = self._ratio(high)
        top = low_top * high_bottom * (steps - steps_on) + high_top * low_bottom * steps_on
        return top / (low_bottom * high_bottom * steps)

    def _ratio(self, number: float) -> tuple[int, int]:
        """Return a number as an exact ratio. A number from text keeps its decimal value."""
        if self._has_floats or number.is_integer():
            return number.as_integer_ratio()
        return Decimal(repr(number)).as_integer_ratio()

    def _move_to_spool(self) -> None:
        ordered = sorted(self._latest)
        self._spool = self._spool or self._new_spool()
        self._spool.add(array("d", ordered).tobytes())
        self._samples += ordered[_SAMPLE_SPACING - 1 :: _SAMPLE_SPACING]
        self._spooled += len(ordered)
        self._latest = array("d")

    def _two_from(self, rank: int) -> list[float]:
        """Return the number that sorting would put at this index, and any that follows it."""
        if self._spool is None:
            return sorted(self._latest)[rank : rank + 2]
        self._move_to_spool()

        # The samples give any number's rank, to within one spacing for each block of the spool.
        samples = sorted(self._samples)
        first = rank // _SAMPLE_SPACING - len(self._spool.extents) - 1
        last = (rank + 1) // _SAMPLE_SPACING + 1
        low = samples[first] if first >= 0 else -math.inf
        high = samples[last] if last < len(samples) else math.inf

        up_to_low = 0
        between: list[float] = []
        for block in self._spool.drain():
            numbers = array("d", block)
            start = bisect_right(numbers, low)
            up_to_low += start
            between += numbers[start : bisect_left(numbers, high)]
        self._spool.close()
        near = [low, *sorted(between), high]
        indexes = (rank - up_to_low + 1, rank - up_to_low + 2)
        return [near[min(max(index, 0), len(near) - 1)] for index in indexes]
