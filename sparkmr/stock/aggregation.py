"""Aggregation: the stock reducers that one `-reduce` lists, as the map and the reducer run them.

The map calls `pick` and `keep` for each value, and `summarise` for each key's kept values. The
shuffle may `add` those partial results. The reducer calls `reduce_partial_results`.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import attrgetter
from typing import Any

from sparkmr.job_warnings import SKIPPED_INPUT, JobWarning, Warnings
from sparkmr.snapshot import HEADER_SIZE, NUMBER_SIZE, POINTER_SIZE, snapshot
from sparkmr.spool import Spool
from sparkmr.stock.fields import Field, is_empty, picker
from sparkmr.stock.numbers import is_plain_number
from sparkmr.stock.reducers import COUNT_OF_RECORDS, StockReducer

VALUES_AT_ONCE = 4096
"""How many values one partial result stands for, where partial results must stay small."""

NewSpool = Callable[[], Spool]
Groups = Sequence[Sequence[Any]]
"""The values of each of some keys."""


@dataclass(frozen=True)
class Aggregate:
    """One item of the list, such as `top(fare, 3)`. A partial result for no values is None."""

    text: str
    column: str
    """The result's column name in a table, such as `top_fare_3`."""
    field: Field
    reducer: StockReducer
    note: str | None = None
    """What to tell the user before the run, if the item is probably a mistake."""

    @property
    def left_out(self) -> JobWarning:
        return JobWarning(SKIPPED_INPUT, f"Empty values, left out of {self.text}")

    def summarise(self, groups: Groups, warnings: Warnings) -> list[Any]:
        """Return a partial result for each group of values."""
        summarise, usable = self.reducer.summarise, self.reducer.usable
        all_values = list(chain.from_iterable(groups))
        if not (left_out := len(all_values) - len(usable(all_values))):
            return list(map(summarise, groups))
        warnings.add(*self.left_out, times=left_out)
        return [summarise(values) if values else None for values in map(usable, groups)]

    def start(self, new_spool: NewSpool) -> Any:
        """Return what the reducer adds a key's first partial result to."""
        return self.reducer.store(new_spool) if self.reducer.store else None

    def add(self, one: Any, other: Any) -> Any:
        if other is None:
            return one
        return other if one is None else self.reducer.add(one, other)

    def finish(self, total: Any) -> Any:
        return self.reducer.if_empty if total is None else self.reducer.finish(total)


class _Several:
    """Several Aggregates that act as one. A partial result is a tuple, with an item for each."""

    def __init__(self, aggregates: Sequence[Aggregate], fields: list[Field]) -> None:
        self._aggregates = aggregates
        self._has_tuples = len(fields) > 1
        # Plain `count` has no field, and can count the cells of any.
        self._places = [
            (each, fields.index(each.field) if each.field in fields else 0) for each in aggregates
        ]

    def summarise(self, groups: Groups, warnings: Warnings) -> list[Any]:
        of_each_field: Sequence[Groups] = [groups]
        if self._has_tuples:
            of_each_field = list(zip(*[zip(*group) for group in groups]))
        of_each_aggregate = [
            each.summarise(of_each_field[place], warnings) for each, place in self._places
        ]
        return list(zip(*of_each_aggregate))

    def start(self, new_spool: NewSpool) -> tuple[Any, ...]:
        return tuple([each.start(new_spool) for each in self._aggregates])

    def add(self, one: tuple[Any, ...], other: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(map(Aggregate.add, self._aggregates, one, other))

    def finish(self, total: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(map(Aggregate.finish, self._aggregates, total))


class Aggregation:
    """One stock reducer, whose result is a value, or several, whose result is a tuple."""

    def __init__(self, aggregates: Sequence[Aggregate], rebuild: Callable[[], Any]) -> None:
        """`rebuild` makes the same Aggregation in another process."""
        self.aggregates = aggregates
        self._rebuild = rebuild
        readers = [each for each in aggregates if each.reducer is not COUNT_OF_RECORDS]
        self._fields = list(dict.fromkeys(map(attrgetter("field"), readers)))
        self._reducers_of = [
            [each.reducer for each in readers if each.field == field] for field in self._fields
        ]
        self._needs_number = [
            any(reducer.reads_text_as_number for reducer in each) for each in self._reducers_of
        ]
        is_alone = len(aggregates) == 1
        self._all = aggregates[0] if is_alone else _Several(aggregates, self._fields)

        self.pick = picker(self._fields) if self._fields not in ([], [None]) else None
        """The function that takes the named fields out of a value, or None if no field is named."""
        self.picks_tuples = len(self._fields) > 1
        self.keep = self._keep_cells if self.picks_tuples else self._keep_value
        """Checks what was picked, and returns a copy to hold, with about its size in bytes."""
        self.summarise = self._all.summarise
        self.add = self._all.add

        self.in_arrow = aggregates[0].reducer.in_arrow if is_alone else None
        self.reads_text_as_number = any(self._needs_number)
        self.shrinks = not any(each.reducer.store for each in aggregates)
        """Whether a partial result stays small, however many values it stands for."""

    def __reduce__(self) -> tuple[Any, ...]:
        return self._rebuild, ()

    @property
    def column_names(self) -> tuple[str, ...]:
        """The results' names in a table. A lone stock reducer with no field has the usual name."""
        if len(self.aggregates) == 1 and self.aggregates[0].field is None:
            return ()
        return tuple(each.column for each in self.aggregates)

    def select(self, value: Any) -> Any:
        """Return what is kept of a value, or raise JobError."""
        return self.keep(self.pick(value) if self.pick else value)[0]

    def reduce_partial_results(self, partial_results: Iterator[Any], new_spool: NewSpool) -> Any:
        """Return the result for all of a key's partial results."""
        total = next(partial_results) if self.shrinks else self._all.start(new_spool)
        return self._all.finish(functools.reduce(self.add, partial_results, total))

    def reduce(self, values: Iterator[Any], warnings: Warnings, new_spool: NewSpool) -> Any:
        """Return the result for all of a key's values, as the map emitted them."""
        total = self._all.start(new_spool)
        while selected := list(map(self.select, islice(values, VALUES_AT_ONCE))):
            total = self.add(total, *self.summarise([selected], warnings))
        return self._all.finish(total)

    def _keep_value(self, value: Any) -> tuple[Any, int]:
        if not self._fields:  # The records are only counted.
            return None, POINTER_SIZE
        if type(value) is str and (not self.reads_text_as_number or is_plain_number(value)):
            return value, HEADER_SIZE + len(value)
        value, size = snapshot(value)
        _check(value, self._reducers_of[0])
        return value, size

    def _keep_cells(self, cells: tuple[Any, ...]) -> tuple[Any, int]:
        size = HEADER_SIZE
        for cell, needs_number in zip(cells, self._needs_number):
            kind = type(cell)
            if kind is str and (not needs_number or is_plain_number(cell)):
                size += HEADER_SIZE + len(cell)
            elif kind is int or cell is None or (kind is float and cell == cell):
                size += NUMBER_SIZE
            else:
                return self._keep_any_cells(cells)
        return cells, size

    def _keep_any_cells(self, cells: tuple[Any, ...]) -> tuple[Any, int]:
        cells, size = snapshot(cells)
        for cell, reducers in zip(cells, self._reducers_of):
            _check(cell, reducers)
        return cells, size


def _check(value: Any, reducers: list[StockReducer]) -> None:
    if not is_empty(value):
        for reducer in reducers:
            if reducer.check:
                reducer.check(value)
