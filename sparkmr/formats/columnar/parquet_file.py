"""One Parquet file, as a TableFile."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from sparkmr.formats.columnar.arrow_types import leaves, with_leaves
from sparkmr.formats.columnar.table_file import Batch, Column

_BYTES_FOR_A_BATCH = 4 << 20
# Dictionary encoding hides how large the rows are, so the number of rows is limited too.
_MOST_ROWS_IN_A_BATCH = 1024


class ParquetFile:
    """An open Parquet file. One batch, and one page of each column, are held in memory."""

    def __init__(self, file: BinaryIO) -> None:
        # In nanoseconds, INT96 would wrap around for a year such as 9999.
        self._file = pq.ParquetFile(
            file, buffer_size=1 << 18, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        metadata = self._file.metadata
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        self.piece_weights: list[int] = [group.num_rows for group in groups]
        self.fields = list(self._fields())
        self._types = dict(self.fields)

    def batches(self, piece: int, names: Sequence[str]) -> Iterator[Batch]:
        group = self._file.metadata.row_group(piece)
        if not names or not group.num_rows:
            yield Batch(group.num_rows, {})
            return
        rows_that_fit = _BYTES_FOR_A_BATCH * group.num_rows // max(group.total_byte_size, 1)
        size = min(max(rows_that_fit, 1), _MOST_ROWS_IN_A_BATCH)
        for batch in self._file.iter_batches(size, [piece], names, use_threads=False):
            yield Batch(batch.num_rows, {name: self._column(batch, name) for name in names})

    def rows_before(self, piece: int) -> int:
        return sum(self.piece_weights[:piece])

    def _column(self, batch: pa.RecordBatch, name: str) -> Column:
        array, kind = batch.column(name), self._types[name]
        return Column((array if array.type == kind else array.view(kind),))

    def _fields(self) -> Iterator[tuple[str, pa.DataType]]:
        """Yield the columns. INT96, which Spark and Hive write, is an instant, and so gets UTC."""
        stored_as = (column.physical_type for column in self._file.schema)
        for field in self._file.schema_arrow:
            is_int96 = [next(stored_as) == "INT96" for _ in leaves(field.type)]
            yield field.name, _with_instants(field, iter(is_int96)) if any(is_int96) else field.type


def _with_instants(field: pa.Field, is_int96: Iterator[bool]) -> pa.DataType:
    return with_leaves(
        field, lambda leaf: pa.timestamp("us", "UTC") if next(is_int96) else leaf.type
    )
