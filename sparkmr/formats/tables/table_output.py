"""The output that is a table, in which each record is a row."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar

from sparkmr.core.output import Delivery, Output
from sparkmr.core.results import TaskResult
from sparkmr.core.task import Task
from sparkmr.core.writer import Writer
from sparkmr.errors import JobError
from sparkmr.formats.tables.columns import (
    MOST_COLUMNS,
    NULL,
    ColumnType,
    Schema,
    add_columns,
    check_width,
)
from sparkmr.formats.tables.row_writer import SCHEMA, RowWriter


@dataclass(frozen=True, kw_only=True)
class TableOutput(Output):
    """What the last step's records become rows of."""

    name: str
    """The format's name, which is also its parts' suffix."""
    columns: Mapping[str, ColumnType | None]
    """What -outputColumns names, each with its type if it gives one."""

    is_text: ClassVar[bool] = True
    """Whether its files are lines of text, in which a column may hold values of several types."""

    @abstractmethod
    def write(self, delivery: Delivery, schema: Schema) -> None:
        """Write the blocks of columns, which Spark has kept, as rows of this schema."""

    def sink(self, task: Task) -> Writer:
        return RowWriter(task, self.columns)

    def deliver(self, delivery: Delivery) -> None:
        """Write the rows once all of them are there to give their one schema."""
        delivery.compute()
        self.write(delivery, self.schema(delivery.results.values()))

    def stage_names(self) -> list[str]:
        return ["write"]

    def describe(self) -> list[str]:
        return [f"{self.name}, once all the rows are there to give their schema"]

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
        if not self.is_text:
            _refuse_mixed(schema, self.name)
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
