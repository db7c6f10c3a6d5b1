"""JSON Lines: one JSON value on each line that is not blank."""

import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from sparkmr.column_hints import note_columns
from sparkmr.core.blocks import PairBlock
from sparkmr.core.output import Delivery
from sparkmr.core.task import Task
from sparkmr.core.writer import Writer
from sparkmr.errors import UsageError
from sparkmr.formats.lines.record_per_line import RecordPerLine
from sparkmr.formats.lines.text_input import TextInput
from sparkmr.formats.tables.cells import fit_in_rows
from sparkmr.formats.tables.in_partitions import InPartitions
from sparkmr.formats.tables.row_writer import RowWriter
from sparkmr.formats.tables.table_output import TableOutput
from sparkmr.plain_values import Row, quick_json, to_json

_LINES_TO_TELL = 3  # Enough lines to tell a document from a cut-off record.
_ONE_DOCUMENT = (
    "jsonl has one JSON value on each line. For a file that is one JSON document,\n"
    "give -inputformat wholefile, and use json.loads(value)"
)
_NAMES = "names"  # Under this name, a task reports which cells its rows have had.
_BETWEEN_LINES = int.from_bytes(os.urandom(7))
_parse_start = json.JSONDecoder().raw_decode


@dataclass(frozen=True, kw_only=True)
class JsonLines(InPartitions, RecordPerLine):
    """Each line's value is a record's value, and the line's byte offset is the key."""

    name: str = "jsonl"

    is_table = True
    hint_for_bad_line = _ONE_DOCUMENT

    def parse_line(self, line: str) -> Any:
        try:
            return json.loads(line)
        except (ValueError, RecursionError) as error:
            reason = str(error)
            if isinstance(error, json.JSONDecodeError):
                reason = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            raise ValueError(f"the line is not JSON: {reason:.100}") from None

    def parse_lines(self, lines: Sequence[str]) -> Sequence[Any]:
        # One array is parsed twice as quickly as its items one by one. A random number stands
        # between the lines, and reveals a line that is not one whole value, such as `[1` or `1, 2`.
        try:
            items = json.loads("[" + f",\n{_BETWEEN_LINES},".join(lines) + "\n]")
        except RecursionError:
            raise ValueError from None
        if len(items) != 2 * len(lines) - 1 or items[1::2].count(_BETWEEN_LINES) != len(lines) - 1:
            raise ValueError
        values: list[Any] = items[::2]
        return values

    def parse(self, text: TextInput) -> Iterator[PairBlock]:
        blocks = text.line_blocks()
        first_blocks = []
        if text.split.start == 0:
            first_lines: list[str] = []
            while len(first_lines) < _LINES_TO_TELL and (block := next(blocks, None)) is not None:
                first_blocks.append(block)
                first_lines += [line for _, line in block.pairs() if line.strip()]
            _refuse_document(first_lines, text.split.file)
        yield from self.parse_blocks(text.split, chain(first_blocks, blocks))


def _refuse_document(lines: list[str], file: str | None) -> None:
    """Refuse a file whose first value spans lines, or whose only line is an array of objects."""
    text = "\n".join(lines).strip()
    try:
        value, end = _parse_start(text)
    except json.JSONDecodeError as error:
        # The value may go on in the next block. A record that was cut off fails much sooner.
        is_document = len(lines) >= _LINES_TO_TELL and error.pos == len(text)
    except (ValueError, RecursionError):
        is_document = False
    else:
        is_table = type(value) is list and set(map(type, value)) == {dict}
        is_document = "\n" in text[:end] or (is_table and len(lines) == 1)
    if is_document:
        raise UsageError(
            "the input is one JSON document, and not JSON Lines",
            file=file,
            hint=_ONE_DOCUMENT,
        )


@dataclass(frozen=True, kw_only=True)
class JsonLinesOutput(TableOutput):
    """Each row is a JSON object with its own names, so rows are written as they come."""

    def sink(self, task: Task) -> Writer:
        return _JsonWriter(task, self.rules)

    def deliver(self, delivery: Delivery) -> None:
        delivery.write()
        of_each_task = (result.findings.get(_NAMES, ()) for result in delivery.results.values())
        self.refuse_unused_names(dict.fromkeys(chain.from_iterable(of_each_task)))

    def describe(self) -> list[str]:
        return [self.name]


class _JsonWriter(RowWriter):
    def pack_rows(self, rows: list[Row], names: list[str]) -> bytes:
        if self._rules.columns:
            note_columns(self.task.findings.setdefault(_NAMES, {}), names, self._rules.columns)
        if any(self._rules.columns.values()):
            rows = self._with_declared_types(rows)
        # Backslashes are JSON's own escape for a surrogate.
        return _json_lines(rows).encode(errors="backslashreplace")

    def _with_declared_types(self, rows: list[Row]) -> list[Row]:
        """Give every row the typed columns. A row of only declared columns gets their order."""
        declared = self._rules.columns
        for name, kind in declared.items():
            if kind:
                fit_in_rows(name, rows, kind)
        return [
            {name: row.get(name) for name in declared} if row.keys() <= declared.keys() else row
            for row in rows
        ]


def _json_lines(rows: list[Row]) -> str:
    """Return a line for each row. Encoding all of them as one array is twice as quick."""
    with contextlib.suppress(ValueError, TypeError):
        objects = quick_json(rows)[1:-1]
        if objects.count("}, {") == len(rows) - 1:  # Then that text stands only between rows.
            return objects.replace("}, {", "}\n{") + "\n"
    return "".join([to_json(row) + "\n" for row in rows])
