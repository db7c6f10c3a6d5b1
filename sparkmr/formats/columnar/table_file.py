"""TableFile: what reading.py needs of one open Parquet or ORC file."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import pyarrow as pa

from sparkmr.formats.columnar.to_python import to_python


class Column(NamedTuple):
    """Some neighbouring cells of one column, still in Arrow."""

    arrays: tuple[pa.Array, ...]
    """Arrays of one length. Most columns need only one."""
    convert: Callable[..., list[Any]] = to_python

    def cells(self, start: int, count: int) -> list[Any]:
        return self.convert(*(array.slice(start, count) for array in self.arrays))


class Batch(NamedTuple):
    rows: int
    columns: dict[str, Column]


class TableFile(Protocol):
    """An open Parquet or ORC file. A piece is a row group of Parquet, or a stripe of ORC."""

    @property
    def fields(self) -> list[tuple[str, pa.DataType]]:
        """The name and the type of each column."""

    @property
    def piece_weights(self) -> list[int]:
        """For each piece, a number that grows with the piece's size."""

    def batches(self, piece: int, names: Sequence[str]) -> Iterator[Batch]:
        """Yield these columns of a piece's rows."""

    def rows_before(self, piece: int) -> int: ...
