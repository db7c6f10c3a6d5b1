"""Parquet and ORC as the parts of a plan. The `name` of each is `parquet` or `orc`."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from sparkmr.core.blocks import PairBlock, Records
from sparkmr.core.format import FileAccess, Format, ListedFiles
from sparkmr.core.output import Delivery
from sparkmr.core.results import TaskResult
from sparkmr.core.task import Task
from sparkmr.core.writer import Writer
from sparkmr.errors import UsageError
from sparkmr.formats.columnar.table_logs import refuse_table_with_log
from sparkmr.formats.columnar.table_shape import TableShape
from sparkmr.formats.tables.cells import Columns
from sparkmr.formats.tables.columns import Schema
from sparkmr.formats.tables.one_schema import OneSchemaOutput
from sparkmr.hadoop.splits import Split
from sparkmr.job_warnings import Warnings
from sparkmr.shipping.packages import Package

_PYARROW = Package("pyarrow", least_version=21, not_shipped=("tests", "include", "src", "*flight*"))

_IN_BOTH = {name: name for name in ("snappy", "zstd", "lz4")}
_CODECS = {
    "parquet": {"none": "none", "uncompressed": "none", "gzip": "gzip", **_IN_BOTH}
    | {"lz4_raw": "lz4", "brotli": "brotli"},
    "orc": {"none": "uncompressed", "uncompressed": "uncompressed", "zlib": "zlib", **_IN_BOTH},
}
"""For each format, Spark's names for the codecs, with pyarrow's."""


@dataclass(frozen=True, kw_only=True)
class Columnar(Format):
    """Reads Parquet or ORC. Each row is a dict, and the key is None."""

    columns: tuple[str, ...] | None = None
    """The columns to read. None means all of them."""
    shape: TableShape = field(default=TableShape(), compare=False)

    gives_objects = True
    has_columns = True
    is_table = True

    def packages(self) -> tuple[Package, ...]:
        return (_PYARROW,)

    def file_access(self) -> FileAccess:
        return FileAccess(
            java_class="sparkmr.PartitionedFiles",
            properties={"mapreduce.input.fileinputformat.input.dir.recursive": "true"},
            needs_jvm=False,
            reads_partitions=True,
            other_folders="read",
            reads_at_random=True,
        )

    def column_names(self) -> tuple[str, ...]:
        return self.shape.columns

    def with_files(self, files: ListedFiles) -> Self:
        from sparkmr.formats.columnar.reading import find_shape

        refuse_table_with_log(files)
        return replace(self, shape=find_shape(self.name, files, self.columns))

    def records(self, split: Split, blocks: Iterator[Any], warnings: Warnings) -> Iterator[Records]:
        from sparkmr.formats.columnar.reading import read_rows

        for block in blocks:
            if isinstance(block, PairBlock):  # A preview has read its sample already.
                yield block
            else:
                yield from read_rows(self.name, self.shape, block)


@dataclass(frozen=True, kw_only=True)
class ColumnarOutput(OneSchemaOutput):
    codec: str = "snappy"
    """pyarrow's name for the codec."""
    input_types: Mapping[str, bytes] = field(default_factory=dict)
    """The input's column types. An output column of the same name keeps its type if it can."""

    is_text = False

    def packages(self) -> tuple[Package, ...]:
        return (_PYARROW,)

    def with_codec(self, sparks_name: str) -> Self:
        """Return the output with a codec, given by Spark's name, or raise UsageError."""
        codecs = _CODECS[self.name]
        if not (codec := codecs.get(sparks_name.strip().lower())):
            hint = f"give {', '.join(codecs)}"
            raise UsageError(f"{self.name} cannot be written with {sparks_name}", hint=hint)
        return replace(self, codec=codec)

    def with_input(self, input_format: Format) -> Self:
        output = super().with_input(input_format)
        if not isinstance(input_format, Columnar):
            return output
        return replace(output, input_types={**input_format.shape.types, **self.input_types})

    def sink(self, task: Task) -> Writer:
        from sparkmr.formats.columnar.kept_types import TypeKeepingWriter

        return TypeKeepingWriter(task, self.rules, self.name, self.input_types)

    def schema(self, results: Collection[TaskResult]) -> Schema:
        from sparkmr.formats.columnar.kept_types import with_kept_types
        from sparkmr.formats.columnar.writing import refuse_mixed

        schema = with_kept_types(super().schema(results), self.name, self.input_types, results)
        refuse_mixed(schema, self.name)
        return schema

    def cells_in(self, block: bytes, schema: Schema) -> Columns:
        from sparkmr.formats.columnar.writing import cells_as_written

        return cells_as_written(self.name, block, schema)

    def write(self, delivery: Delivery, schema: Schema) -> None:
        delivery.write(partial(_write_part, self.name, self.codec, schema))


def _write_part(*arguments: Any) -> Iterator[bytes]:
    """Call `write_part`. A worker unpickles this function before it may import pyarrow."""
    from sparkmr.formats.columnar.writing import write_part

    return write_part(*arguments)
