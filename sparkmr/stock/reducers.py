"""The table of stock reducers. To add one, give it a row in STOCK_REDUCERS."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from sparkmr.spool import Spool
from sparkmr.stock import distinct, percentile, ranks, sums
from sparkmr.stock.fields import without_empty
from sparkmr.stock.numbers import as_number

_LONGEST_TOP = 100_000


@dataclass(frozen=True)
class StockReducer:
    """A reducer whose work can be shared, because partial results stand for a key's values."""

    summarise: Callable[[Any], Any]
    """Turns some of a key's values into a partial result. Each value has passed `check`."""
    add: Callable[[Any, Any], Any]
    """Turns two partial results into one. The first is from earlier in the input."""
    finish: Callable[[Any], Any]
    """Turns the partial result for all of a key's values into the result."""
    check: Callable[[Any], object] | None = as_number
    """Raises JobError for a value that the reducer cannot take."""
    usable: Callable[[Sequence[Any]], Sequence[Any]] = without_empty
    """Returns the values that count."""
    if_empty: Any = None
    """The result for a key with no value that counts."""
    store: Callable[[Callable[[], Spool]], Any] | None = None
    """If partial results do not shrink, makes the object that the reducer adds them to."""
    in_arrow: tuple[str, str] | None = None
    """The names of Arrow's functions for `summarise` and for `add`, if Arrow has such functions."""
    depends_on_order: bool = False

    @property
    def reads_text_as_number(self) -> bool:
        return self.check in (as_number, ranks.as_ranked)


class WithParameter(NamedTuple):
    """A stock reducer that is given a number, as in top(3)."""

    make: Callable[[Fraction], StockReducer]
    allows: Callable[[Fraction], bool]
    description: str
    """The end of the error message "top needs ..."."""
    note_on: Callable[[Fraction], str | None] = lambda number: None
    """Returns a note for the user, if an allowed number is probably a mistake."""


def _same(value: Any) -> Any:
    return value


def _ranking(*functions: Any, in_arrow: tuple[str, str] | None = None) -> StockReducer:
    summarise, add, finish = functions
    usable = ranks.without_unranked
    return StockReducer(summarise, add, finish, ranks.as_ranked, usable, in_arrow=in_arrow)


def _at_end(index: int) -> StockReducer:
    """Return `first` for 0, and `last` for -1."""
    pick = operator.itemgetter(index)
    return StockReducer(pick, lambda *both: pick(both), _same, check=None, depends_on_order=True)


def _percentile(percent: Fraction) -> StockReducer:
    finish = operator.methodcaller("percentile", percent)
    return StockReducer(percentile.pack, percentile.Numbers.add, finish, store=percentile.Numbers)


def _note_on_percentile(percent: Fraction) -> str | None:
    if 0 < percent < 1:
        return "percentile takes a number from 0 to 100, so the 99th is percentile(99)"
    return None


def _top(count: Fraction) -> StockReducer:
    summarise, add = (partial(each, int(count)) for each in (ranks.largest, ranks.add_largest))
    return _ranking(summarise, add, ranks.finish_all)


_COUNT = StockReducer(len, operator.add, int, check=None, if_empty=0)

COUNT_OF_RECORDS = replace(_COUNT, usable=_same, in_arrow=("count", "sum"))
"""`count` with no field, which leaves nothing out."""

STOCK_REDUCERS: dict[str, StockReducer | WithParameter] = {
    "count": _COUNT,
    "sum": StockReducer(sums.exact_sum, sums.add_sums, sums.finish_sum, in_arrow=("sum", "sum")),
    "min": _ranking(ranks.least, ranks.lesser, ranks.finish_one, in_arrow=("min", "min")),
    "max": _ranking(ranks.greatest, ranks.greater, ranks.finish_one, in_arrow=("max", "max")),
    "mean": StockReducer(sums.sum_and_count, sums.add_sums_and_counts, sums.finish_mean),
    "stdev": StockReducer(sums.moments, sums.add_moments, sums.finish_stdev),
    "first": _at_end(0),
    "last": _at_end(-1),
    "distinct": StockReducer(
        distinct.different,
        distinct.DifferentValues.add,
        distinct.DifferentValues.count,
        check=distinct.check_countable,
        store=distinct.DifferentValues,
    ),
    "median": _percentile(Fraction(50)),
    "percentile": WithParameter(
        _percentile,
        lambda percent: 0 <= percent <= 100,
        "a number from 0 to 100, as in percentile(99) or percentile(fare, 99)",
        _note_on_percentile,
    ),
    "top": WithParameter(
        _top,
        lambda count: count.denominator == 1 and 1 <= count <= _LONGEST_TOP,
        f"a whole number from 1 to {_LONGEST_TOP:,}, as in top(3) or top(fare, 3)",
    ),
}

STOCK_COMBINERS = ["sum", "min", "max"]
"""The stock reducers that can combine for another reducer. A mean of means would be wrong."""
