"""The outputs in which every row has the same columns. Rows are kept until all are there."""

import pickle
from abc import abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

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
from sparkmr.formats.tables.row_writer import Row, RowWriter
from sparkmr.formats.tables.table_output import TableOutput

_SCHEMA = "schema"  # The name under which a task reports the columns of its rows.


@dataclass(frozen=True, kw_only=True)
class OneSchemaOutput(TableOutput):
    """Tasks pack their rows as columns. A second stage writes those under the job's schema."""

    @abstractmethod
    def write(self, delivery: Delivery, schema: Schema) -> None:
        """Write the blocks of columns, which Spark has kept, as rows of this schema."""

    def sink(self, task: Task) -> Writer:
        return ColumnWriter(task, self.rules)

    def deliver(self, delivery: Delivery) -> None:
        delivery.compute()
        self.write(delivery, self.schema(delivery.results.values()))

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
        return schema or {"key": NULL, "value": NULL}


class ColumnWriter(RowWriter):
    """Makes pickles of (number of rows, Columns), and adds their types to the task's findings."""

    def _pack(self, items: list[Row]) -> bytes:
        schema = self.task.findings.setdefault(_SCHEMA, {})
        names = dict.fromkeys(chain.from_iterable(items))
        check_width(len(names.keys() | schema.keys()))
        columns: Columns = {}
        for name in names:
            cells = [row.get(name) for row in items]
            declared = self._rules.columns.get(name)
            columns[name] = fit(name, cells, declared) if declared else cells
            add_columns(schema, {name: declared or self._type_of(name, cells)})
        return self.task.pickle_records((len(items), columns))

    def _type_of(self, name: str, cells: list[Any]) -> ColumnType:
        """Return the type of some cells of a column that -outputColumns gives none."""
        return type_of(cells)


def read_columns(block: bytes, names: Sequence[str]) -> Columns:
    """Return a block's cells under each of these names, in their order."""
    count, columns = pickle.loads(block)
    return {name: columns.get(name) or [None] * count for name in names}
