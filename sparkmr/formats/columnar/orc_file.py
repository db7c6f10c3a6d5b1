"""One ORC file, as a TableFile."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import BinaryIO

import pyarrow as pa
from pyarrow import orc

from sparkmr.formats.columnar import orc_times
from sparkmr.formats.columnar.orc_footer import OrcFooter
from sparkmr.formats.columnar.table_file import Batch, Column


class OrcFile:
    """An open ORC file. The wanted columns of one stripe are held in memory."""

    def __init__(self, file: BinaryIO) -> None:
        self._bytes = file
        self._file = orc.ORCFile(file)
        self._schema = self._file.schema
        self._is_from_spark = b"org.apache.spark.version" in self._file.metadata
        self.fields = [(field.name, orc_times.type_in_python(field)) for field in self._schema]
        self.piece_weights = [1] * self._file.nstripes

    def batches(self, piece: int, names: Sequence[str]) -> Iterator[Batch]:
        names = names or self._schema.names[:1]  # With no column, pyarrow would count no rows.
        fields = [self._schema.field(name) for name in names]
        times = [field for field in fields if orc_times.holds_times(field, self._is_from_spark)]
        if not times:
            batch = self._read(self._file, piece, fields)
            yield Batch(batch.num_rows, {name: Column((batch.column(name),)) for name in names})
            return

        footer = self._footer
        with_seconds = self._read(
            orc.ORCFile(footer.stripe_with_numbers(piece, self._is_from_spark)), 0, fields
        )
        with_fractions = self._read(orc.ORCFile(footer.stripe_with_fractions(piece)), 0, times)
        columns = {name: Column((with_seconds.column(name),)) for name in names}
        for field in times:
            join = orc_times.joiner(field, footer.writer_zone(piece), self._is_from_spark)
            arrays = with_seconds.column(field.name), with_fractions.column(field.name)
            columns[field.name] = Column(arrays, partial(orc_times.to_times, join))
        yield Batch(with_seconds.num_rows, columns)

    def rows_before(self, piece: int) -> int:
        return sum(batch.rows for earlier in range(piece) for batch in self.batches(earlier, []))

    @cached_property
    def _footer(self) -> OrcFooter:
        return OrcFooter(self._bytes)

    def _read(self, file: orc.ORCFile, stripe: int, fields: Sequence[pa.Field]) -> pa.RecordBatch:
        """Read some columns by their numbers, since a dot in a name would mean a struct's field."""
        numbers = [self._schema.get_field_index(field.name) for field in fields]
        return file.read_stripe(stripe, numbers)
