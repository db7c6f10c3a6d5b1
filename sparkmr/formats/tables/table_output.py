"""TableOutput: the base class of the outputs in which each record is a row."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from sparkmr.column_hints import nearest_name, refuse_unseen_columns
from sparkmr.core.output import Output
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.formats.tables.row_writer import RowForwarder, RowRules
from sparkmr.plain_values import TakeRows

log = logging.getLogger("sparkmr")


@dataclass(frozen=True, kw_only=True)
class TableOutput(Output):
    name: str
    """The format's name, which is also its parts' suffix."""
    rules: RowRules

    is_text: ClassVar[bool] = True
    """Whether the files are lines of text, in which a column may hold values of several types."""

    def rows_to(self, typed: Collection[str], task: Task, take: TakeRows) -> Sink:
        """Return a sink that only makes the rows, and gives the `typed` columns their types."""
        return RowForwarder(task, self.rules, typed, take)

    def for_rows_without(self, columns: Collection[str]) -> Self:
        """Return the output for rows that `rows_to` has made, and that have lost these columns."""
        others = {name: kind for name, kind in self.rules.columns.items() if name not in columns}
        return replace(self, rules=RowRules(others, takes_other_columns=True))

    def refuse_unused_names(self, found: Collection[str]) -> None:
        """Raise JobError for a name in -outputColumns that has no type, and is in no row.

        A name with a type becomes a column of nulls, which is worth a note.
        """
        untyped = [name for name, kind in self.rules.columns.items() if not kind]
        refuse_unseen_columns("-outputColumns", untyped, found)
        for name in self.rules.columns:
            if found and name not in found:
                similar = nearest_name(name, tuple(found))
                suggestion = f"; did you mean {similar}?" if similar else ""
                log.warning(
                    f"no row has a cell for {name}, so that column is all nulls{suggestion}"
                )
