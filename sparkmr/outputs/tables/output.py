"""The output that is a table, in which each record is a row."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sparkmr.core.output import Delivery, Output
from sparkmr.core.results import TaskResult
from sparkmr.core.task import Task
from sparkmr.core.writer import Writer
from sparkmr.errors import JobError
from sparkmr.outputs.tables.columns import (
    MOST_COLUMNS,
    NULL,
    ColumnType,
    Schema,
    add_columns,
    check_width,
)
from sparkmr.outputs.tables.row_writer import SCHEMA, RowWriter
from sparkmr.outputs.tables.text import TextTable

TEXT_FORMATS = ("jsonl", "csv")
COLUMNAR_FORMATS = ("parquet", "orc")


@dataclass(frozen=True, kw_only=True)
class TableOutput(Output):
    """What the last step's records become rows of."""

    format: str
    """csv, jsonl, parquet or orc."""
    columns: Mapping[str, ColumnType | None]
    """What -outputColumns names, each with its type if it gives one."""
    in_folders: bool = False
    """Whether a folder for each key wraps it, so that each block starts with its folder."""

    def sink(self, task: Task) -> Writer:
        return RowWriter(task, self.columns)

    def deliver(self, delivery: Delivery) -> None:
        """Write the rows once all of them are there to give their one schema."""
        delivery.compute()
        schema = self.schema(delivery.results.values())
        if self.is_columnar:
            delivery.write_columnar(self.format, schema, self.in_folders)
            return
        as_lines = TextTable(
            format=self.format,
            schema=schema,
            by_key=self.in_folders,
            one_header=delivery.joins_parts,
            writes_empty_parts=delivery.writes_empty_parts,
        )
        delivery.write(as_lines)

    def describe(self) -> list[str]:
        return [f"{self.format}, once all the rows are there to give their schema"]

    @property
    def is_columnar(self) -> bool:
        """Whether Spark SQL writes it. Otherwise it is lines of text."""
        return self.format in COLUMNAR_FORMATS

    def schema(self, results: Iterable[TaskResult]) -> Schema:
        """Return the job's one schema, or raise JobError if its rows have none."""
        found: Schema = {}
        for result in results:
            add_columns(found, result.findings.get(SCHEMA, {}))
            check_width(len(found))
        for name, declared in self.columns.items():
            if found and name not in found and not declared:
                raise JobError(
                    f"-outputColumns names {name}, which no row has a cell for",
                    hint=f"the rows' columns are {', '.join(found):.300}",
                )

        schema = dict(found)
        for name, declared in self.columns.items():
            schema[name] = declared or found.get(name, NULL)
        if schema.keys() == self.columns.keys():
            schema = {name: schema[name] for name in self.columns}
        if self.is_columnar:
            _refuse_mixed(schema, self.format)
        return schema or {"key": NULL, "value": NULL}


def _refuse_mixed(columns: Mapping[str, ColumnType], format_name: str, path: str = "") -> None:
    for name, kind in columns.items():
        if kind.name == "mixed":
            first, second = kind.parts.values()
            holds = f"both {first} and {second}"
            if first.name == second.name:
                holds = f"dicts with more than {MOST_COLUMNS:,} different names"
            raise JobError(
                f"the column {path}{name} holds {holds}, and {format_name} needs one type",
                hint="emit one kind of value there, or give the column a type with -outputColumns",
            )
        _refuse_mixed(kind.parts, format_name, f"{path}{name}.")
