"""Streaming's `-reducer aggregate`, in which each key names how its values are combined."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from sparkmr.errors import JobError
from sparkmr.hadoop.java_values import Double, java_string, parse_long
from sparkmr.hadoop.record_text import to_text

_DOUBLE = re.compile(r"\s*([-+]?(NaN|Infinity|(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?))[dDfF]?\s*", re.A)


def aggregate(key: str, values: Iterable[str]) -> Iterator[tuple[str, Any]]:
    """Reduce the values of a key such as `LongValueSum:apples`."""
    kind, colon, name = java_string(key).partition(":")
    if not colon or kind.lower() not in _BY_LOWER_CASE:
        raise JobError(
            "aggregate needs keys of the form Type:id",
            hint=f"the types are {', '.join(_AGGREGATORS)}",
        )
    aggregator = _BY_LOWER_CASE[kind.lower()]
    yield name, aggregator(map(java_string, values))


def _parse_double(text: str) -> float:
    if not (match := _DOUBLE.fullmatch(text)):
        raise JobError(f"{text!r:.80} is not a number")
    return float(match[1])


def _add_one_by_one(numbers: Iterable[float]) -> float:
    """Add as Java does. Since Python 3.12, `sum` rounds floats differently."""
    total = 0.0
    for number in numbers:
        total += number
    return total


def _java_order(text: str) -> bytes:
    return text.encode("utf-16-be")


def _count_distinct(values: Iterable[str]) -> int:
    return sum(1 for _ in groupby(values))  # The values come sorted.


def _histogram(values: Iterable[str]) -> str:
    """Describe how often the items occur. A value is `item`, or `item TAB count`.

    The result is the number of items, then the minimum, median, maximum, mean and standard
    deviation of their counts.
    """
    by_item: Counter[str] = Counter()
    for value in values:
        item, tab, count = value.rpartition("\t")
        if tab:
            by_item[item] += parse_long(count)
        else:
            by_item[value] += 1
    counts = sorted(by_item.values())
    median = counts[len(counts) // 2]
    mean = sum(counts) / len(counts)
    variance = _add_one_by_one((count - mean) * (count - mean) for count in counts) / len(counts)
    deviation = math.sqrt(variance)
    return to_text((len(counts), counts[0], median, counts[-1], Double(mean), Double(deviation)))


_AGGREGATORS: dict[str, Callable[[Iterable[str]], Any]] = {
    "LongValueSum": lambda values: sum(map(parse_long, values)),
    "LongValueMax": lambda values: max(map(parse_long, values)),
    "LongValueMin": lambda values: min(map(parse_long, values)),
    "DoubleValueSum": lambda values: Double(_add_one_by_one(map(_parse_double, values))),
    "StringValueMax": lambda values: max(values, key=_java_order),
    "StringValueMin": lambda values: min(values, key=_java_order),
    "UniqValueCount": _count_distinct,
    "ValueHistogram": _histogram,
}
_BY_LOWER_CASE = {name.lower(): aggregator for name, aggregator in _AGGREGATORS.items()}
