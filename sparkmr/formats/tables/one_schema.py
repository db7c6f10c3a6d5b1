"""The outputs in which every row has the same columns. No row is written until all are known."""

import pickle
from abc import abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, Self

from sparkmr.core.format import Format
from sparkmr.core.output import Delivery
from sparkmr.core.results import TaskResult
from sparkmr.core.task import Task
from sparkmr.core.writer import Writer
from sparkmr.formats.tables.cells import Columns, fit, type_of
from sparkmr.formats.tables.columns import (
    NULL,
    ColumnType,
    Schema,
    add_columns,
    check_width,
)
from sparkmr.formats.tables.row_writer import RowWriter
from sparkmr.formats.tables.table_output import TableOutput
from sparkmr.plain_values import Row

_SCHEMA = "schema"  # The name under which a task reports the columns of its rows.


@dataclass(frozen=True, kw_only=True)
class OneSchemaOutput(TableOutput):
    """Tasks pack their rows as columns. A second stage writes those under the job's schema."""

    columns_if_empty: tuple[str, ...] = ("key", "value")
    """The schema of a job that writes no row, unless -outputColumns gives one."""

    @abstractmethod
    def write(self, delivery: Delivery, schema: Schema) -> None:
        """Write the blocks of columns, which Spark has kept, as rows of this schema."""

    def with_input(self, input_format: Format) -> Self:
        if self.rules.drops_key and (names := input_format.column_names()):
            return replace(self, columns_if_empty=names)
        return self

    def sink(self, task: Task) -> Writer:
        return ColumnWriter(task, self.rules)

    def deliver(self, delivery: Delivery) -> None:
        delivery.compute()
        self.write(delivery, self.schema(delivery.results.values()))

    def cells_in(self, block: bytes, schema: Schema) -> Columns:
        """Return a block's cells as they will be written, for -preview."""
        return read_columns(block, list(schema))

    def stage_names(self) -> list[str]:
        return ["write"]

    def describe(self) -> list[str]:
        return [f"{self.name}, once all the rows are there to give their schema"]

    def schema(self, results: Collection[TaskResult]) -> Schema:
        """Return the job's one schema, or raise JobError if its rows have none."""
        found: Schema = {}
        for result in results:
            add_columns(found, result.findings.get(_SCHEMA, {}))
            check_width(len(found))
        self.refuse_unused_names(found)

        declared = self.rules.columns
        schema = dict(found)
        for name, kind in declared.items():
            schema[name] = kind or found.get(name, NULL)
        if schema.keys() == declared.keys():
            schema = {name: schema[name] for name in declared}
        return schema or dict.fromkeys(self.columns_if_empty, NULL)


class ColumnWriter(RowWriter):
    """Makes pickles of (number of rows, Columns), and adds their types to the task's findings."""

    def pack_rows(self, rows: list[Row], names: list[str]) -> bytes:
        schema = self.task.findings.setdefault(_SCHEMA, {})
        check_width(len(schema.keys() | names))
        columns: Columns = {}
        for name in names:
            cells = list(map(dict.get, rows, repeat(name)))
            kind = self._rules.columns.get(name)
            if kind:
                cells = fit(name, cells, kind)
            else:
                kind = self._type_of(name, cells)
            add_columns(schema, {name: kind})
            columns[name] = self._packed(cells, kind)
        return self.task.pickle_records((len(rows), columns))

    def _type_of(self, name: str, cells: list[Any]) -> ColumnType:
        """Return the type of some cells, for a column that -outputColumns gives no type."""
        return type_of(cells)

    def _packed(self, cells: list[Any], kind: ColumnType) -> Any:
        """Return the cells in the form in which they wait for the job's schema."""
        return cells


def read_columns(block: bytes, names: Sequence[str]) -> Columns:
    """Return a block's cells under each of these names, in their order."""
    count, columns = pickle.loads(block)
    return {name: columns[name] if name in columns else [None] * count for name in names}
