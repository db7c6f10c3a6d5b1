"""Turn one part's blocks of columns into the bytes of a Parquet or ORC file."""

import io
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import orc

from sparkmr.core.blocks import BLOCK_SIZE
from sparkmr.errors import JobError
from sparkmr.formats.columnar.orc_readers import marked_for_spark, refuse_what_readers_misread
from sparkmr.formats.columnar.to_arrow import arrow_type, column_to_arrow
from sparkmr.formats.columnar.to_python import to_python
from sparkmr.formats.tables.cells import Columns
from sparkmr.formats.tables.columns import MOST_COLUMNS, ColumnType, Schema
from sparkmr.formats.tables.one_schema import read_columns

# A row group is held in memory while it is written, and is the smallest unit that a reader's task
# can take.
_BYTES_IN_A_ROW_GROUP = 64 << 20
_ROWS_IN_A_ROW_GROUP = 1 << 19


def write_part(
    name: str, codec: str, schema: Schema, index: int, blocks: Iterable[bytes]
) -> Iterator[bytes]:
    """Yield a part's bytes. With no rows, only the first part is written, to give the schema."""
    arrow_schema = pa.schema([(column, arrow_type(kind)) for column, kind in schema.items()])
    tables = _row_groups(_batch(name, block, schema) for block in blocks)
    table = next(tables, None)
    if table is None and index > 0:
        return

    written = _Outbox()
    if name == "parquet":
        writer = pq.ParquetWriter(written, arrow_schema, compression=codec)
    else:
        writer = orc.ORCWriter(written, compression=codec)
    with writer:
        table = arrow_schema.empty_table() if table is None else table
        while table is not None:
            writer.write(marked_for_spark(table) if name == "orc" else table)
            yield from written.take()
            table = next(tables, None)
    yield from written.take()


def cells_as_written(name: str, block: bytes, schema: Schema) -> Columns:
    """Return what a reader would get for a block's rows."""
    batch = _batch(name, block, schema)
    return {column: to_python(batch.column(column).combine_chunks()) for column in schema}


def _batch(name: str, block: bytes, schema: Schema) -> pa.Table:
    columns = read_columns(block, list(schema))
    batch = pa.table(
        {column: column_to_arrow(column, columns[column], schema[column]) for column in schema}
    )
    if name == "orc":
        refuse_what_readers_misread(batch)
    return batch


def _row_groups(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    held: list[pa.Table] = []
    size = rows = 0
    for batch in batches:
        held.append(batch)
        size, rows = size + batch.nbytes, rows + batch.num_rows
        if size >= _BYTES_IN_A_ROW_GROUP or rows >= _ROWS_IN_A_ROW_GROUP:
            yield pa.concat_tables(held)
            held, size, rows = [], 0, 0
    if held:
        yield pa.concat_tables(held)


class _Outbox(io.RawIOBase):
    """The file that pyarrow writes to. `take` removes the bytes that have been written so far."""

    def __init__(self) -> None:
        self._waiting = bytearray()
        self._size = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._waiting += data
        self._size += len(data)
        return len(data)

    def tell(self) -> int:
        return self._size

    def take(self) -> Iterator[bytes]:
        waiting, self._waiting = self._waiting, bytearray()
        for start in range(0, len(waiting), BLOCK_SIZE):
            yield bytes(waiting[start : start + BLOCK_SIZE])


def refuse_mixed(columns: Mapping[str, ColumnType], format_name: str, path: str = "") -> None:
    """Raise JobError for a column, or a nested field, whose cells fit no single type."""
    for name, kind in columns.items():
        if kind.name == "mixed":
            first, second = kind.parts.values()
            holds = f"both {first} and {second}"
            if first.name == second.name:
                holds = f"dicts with more than {MOST_COLUMNS:,} different names"
            raise JobError(
                f"the column {path}{name} holds {holds}, and {format_name} needs one type",
                hint="emit one kind of value, or give the column a type with -outputColumns.\n"
                "The type string keeps a list or a dict as JSON",
            )
        refuse_mixed(kind.parts, format_name, f"{path}{name}.")
