"""Partial results, and the functions that `reduceByKey` and `combineByKey` merge them with.

PySpark makes several Python calls for each key that it handles. So Spark's key is a bucket of the
job's keys, and Spark's value is a list of Pieces, each with many partial results.

A key's values must stay in the input's order, but Spark merges in any order. So each piece knows
its place in the input, and only neighbours are ever joined.
"""

import pickle
from bisect import bisect
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from sparkmr.errors import short_repr
from sparkmr.shuffle.columns import Column, Columns
from sparkmr.shuffle.in_bulk import AnyRecords
from sparkmr.shuffle.runs import RecordBatch
from sparkmr.stock.aggregation import Aggregation
from sparkmr.tracebacks import as_job_error

Add = Callable[[Any, Any], Any]
"""Turns two partial results of one key into one."""

Position = tuple[int, int]
"""A task's index, and how many pieces it had sent to the bucket by then."""


class Piece(NamedTuple):
    """What one spill, or several neighbouring spills, gave for one bucket."""

    start: Position
    end: Position
    """The `start` of the next piece."""
    records: bytes | dict[Any, Any] | None
    """Pickled keys and values, a dict of those once joined, or None if they travel apart."""
    size: int
    """About how many bytes the records take when they are not pickled."""
    is_plain: bool
    """Whether the piece is a stock reducer's, and holds none of the user's classes.

    Only such pieces are joined while Spark merges, which is before -setup has run. Packed Columns
    do not count as plain, since Arrow adds them up far sooner once the bucket is whole.
    """

    def load(self) -> AnyRecords:
        """Return the piece's keys, and their partial results."""
        if isinstance(self.records, dict):
            return RecordBatch(list(self.records), list(self.records.values()))
        assert self.records is not None
        keys, values = pickle.loads(self.records)
        return Columns(keys, values) if isinstance(keys, Column) else RecordBatch(keys, values)


Merge = Callable[[list[Piece], list[Piece]], list[Piece]]


def create_combiner(piece: Piece) -> list[Piece]:
    """Return a bucket that holds one piece."""
    return [piece]


def merge_value(pieces: list[Piece], piece: Piece) -> list[Piece]:
    """Put one more piece in its place in a bucket."""
    pieces.insert(_index_for(piece, pieces), piece)
    return pieces


def merge_combiners(pieces: list[Piece], others: list[Piece]) -> list[Piece]:
    """Put the pieces of two parts of a bucket in one list, in the input's order."""
    for piece in others:
        merge_value(pieces, piece)
    return pieces


def reduce_function(stock: Aggregation | None) -> Merge:
    """Return the function for `reduceByKey`.

    For a stock reducer, the function adds up partial results. A `fold` is the user's code, so its
    pieces are only put in order here, and are folded by the task that reads them.
    """
    if stock:
        return partial(_merge_and_join, stock.add)
    return merge_combiners


def add_results(results: dict[Any, Any], later: AnyRecords, add: Add) -> None:
    """Add later partial results to the results of the earlier input."""
    for key, partial_result in zip(later.keys, later.values or ()):
        try:
            results[key] = add(results[key], partial_result) if key in results else partial_result
        except Exception as error:
            raise as_job_error(error, "combine", key=short_repr(key))  # noqa: B904


def _merge_and_join(add: Add, pieces: list[Piece], others: list[Piece]) -> list[Piece]:
    """Merge two parts of a bucket, and join the plain pieces that have become neighbours."""
    for piece in others:
        index = _index_for(piece, pieces)
        if index < len(pieces) and _can_join(piece, pieces[index]):
            piece = _join(piece, pieces.pop(index), add)
        if index > 0 and _can_join(pieces[index - 1], piece):
            pieces[index - 1] = _join(pieces[index - 1], piece, add)
        else:
            pieces.insert(index, piece)
    return pieces


def _index_for(piece: Piece, pieces: list[Piece]) -> int:
    return bisect(pieces, piece.start, key=attrgetter("start"))


def _can_join(first: Piece, second: Piece) -> bool:
    return first.end == second.start and first.is_plain and second.is_plain


def _join(first: Piece, second: Piece, add: Add) -> Piece:
    """Return one piece with a single partial result for each key of the two."""
    if not second.records:
        return first._replace(end=second.end)
    if not first.records:
        return second._replace(start=first.start)

    results = first.records
    if not isinstance(results, dict):
        results = dict(zip(*pickle.loads(results)))
    size_of_each = first.size / len(results)
    add_results(results, second.load(), add)
    size = min(round(size_of_each * len(results)), first.size + second.size)
    return Piece(first.start, second.end, results, size, is_plain=True)
