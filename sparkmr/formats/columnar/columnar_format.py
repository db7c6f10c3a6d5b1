"""Parquet and ORC as the parts of a plan. The `name` of each is Spark SQL's name for the format."""

from dataclasses import dataclass
from typing import Any

from sparkmr.core.format import FileAccess, Format
from sparkmr.core.output import Delivery
from sparkmr.formats.tables.columns import Schema
from sparkmr.formats.tables.one_schema import OneSchemaOutput


@dataclass(frozen=True, kw_only=True)
class Columnar(Format):
    """Each row is a dict, and its key is None."""

    columns: tuple[str, ...] | None = None
    """The columns to read. None means all of them."""

    gives_objects = True
    has_columns = True
    is_table = True

    def file_access(self) -> FileAccess:
        properties = {"mapreduce.input.fileinputformat.input.dir.recursive": "true"}
        return FileAccess(properties=properties, subfolders="read", own_reader=self._scan)

    def _scan(self, *arguments: Any) -> Any:
        from sparkmr.formats.columnar.on_spark import Scan

        return Scan(self.name, self.columns, *arguments)


@dataclass(frozen=True, kw_only=True)
class ColumnarOutput(OneSchemaOutput):
    is_text = False

    def write(self, delivery: Delivery, schema: Schema) -> None:
        from sparkmr.formats.columnar.on_spark import write_table

        write_table(self.name, schema, delivery)
