"""-partitionBy: each row goes to nested folders that some of its cells name, by Hive's rules."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import Any
from uuid import UUID

from sparkmr.column_hints import note_columns, refuse_unseen_columns
from sparkmr.core.output import Delivery
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.errors import JobError, WrongShape, short_repr
from sparkmr.hadoop import hive
from sparkmr.partitions.folders import LONGEST_NAME, Folders, RecordsByFolder
from sparkmr.plain_values import Row, TakeRows
from sparkmr.step import Write

_NAMES = "names of cells"  # Under this name, a task reports some names that its rows have had.


@dataclass(frozen=True, kw_only=True)
class ColumnFolders(Folders):
    """The output of -partitionBy. The inner output is the table without the partition columns."""

    columns: tuple[str, ...]
    rows_to: Callable[[Task, TakeRows], Sink]
    """Returns a sink that turns records into rows with every column, and passes the rows on."""

    flag = "-partitionBy"
    how_to_have_fewer = "name columns that have fewer different values"

    def sink_for(self, task: Task, records: RecordsByFolder) -> Sink:
        return _RowSink(task, self, records)

    def deliver(self, delivery: Delivery) -> None:
        super().deliver(delivery)
        results = delivery.results.values()
        found = {name: None for result in results for name in result.findings.get(_NAMES, ())}
        refuse_unseen_columns(self.flag, self.columns, found)

    def describe(self) -> list[str]:
        return [*self.inner.describe(), f"in folders by {', '.join(self.columns)}"]


class _RowSink(Sink):
    def __init__(self, task: Task, output: ColumnFolders, records: RecordsByFolder) -> None:
        super().__init__(task)
        self._columns = output.columns
        self._records = records
        self._rows = output.rows_to(task, self._take)

    def make_write(self) -> Write:
        return self._rows.make_write()

    def close(self) -> None:
        self._rows.close()
        self.records_written = self._records.close()

    def _take(self, rows: list[Row], names: list[str], size: int) -> None:
        note_columns(self.task.findings.setdefault(_NAMES, {}), names, self._columns)
        of_each_column = [
            [_folder_for(column, row.pop(column, None)) for row in rows] for column in self._columns
        ]
        if not all(rows):
            raise WrongShape(
                "-partitionBy names every column of a row, so nothing is left to write",
                hint="give the row another cell",
            )
        size_of_each = size // len(rows)
        for folder, row in zip(map("/".join, zip(*of_each_column)), rows):
            self._records.add(folder, (None, row), size_of_each)


def _folder_for(column: str, cell: Any) -> str:
    if type(cell) is str or type(cell) is int or type(cell) is date:  # Equal values, equal texts.
        return _remembered_folder_name(column, cell)
    return folder_name(column, cell)


def folder_name(column: str, cell: Any) -> str:
    """Return the name of the folder for one cell, or raise JobError.

    >>> [folder_name("a", cell) for cell in (5, "x/y", True, datetime(2024, 5, 1, 9), "")]
    ['a=5', 'a=x%2Fy', 'a=true', 'a=2024-05-01 09%3A00%3A00', 'a=__HIVE_DEFAULT_PARTITION__']
    """
    if cell is None or cell == "":
        return f"{hive.escape(column)}={hive.NULL}"
    if not isinstance(cell, str | int | float | Decimal | date | time | UUID) or cell == hive.NULL:
        raise _cannot_name(column, cell, "use text, numbers, dates or times")
    name = f"{hive.escape(column)}={hive.escape(_as_text(cell))}"
    try:
        size = len(name.encode())
    except UnicodeEncodeError:
        raise _cannot_name(column, cell, "the text is not UTF-8: see -encoding") from None
    if size > LONGEST_NAME:
        raise _cannot_name(column, cell, f"a folder's name can have {LONGEST_NAME} bytes at most")
    return name


_remembered_folder_name = lru_cache(1 << 14)(folder_name)


def _as_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, datetime) and cell.tzinfo:
        return str(cell.astimezone(UTC))
    return str(cell)


def _cannot_name(column: str, cell: Any, hint: str) -> JobError:
    message = f"{short_repr(cell, 60)} in the column {column} cannot name a folder"
    return JobError(message, hint=hint, phase="output")
