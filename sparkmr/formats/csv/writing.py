"""Write a table's blocks as CSV, by RFC 4180."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sparkmr.core.output import Delivery
from sparkmr.formats.csv.header import looks_like_data, trim
from sparkmr.formats.csv.quoting import (
    BOM,
    OTHER_SEPARATOR,
    has_room_for_mark,
    has_total_word,
    header_line,
    needs_mark,
    row_line,
)
from sparkmr.formats.tables.cells import Columns
from sparkmr.formats.tables.columns import Schema
from sparkmr.formats.tables.one_schema import OneSchemaOutput, read_columns
from sparkmr.hadoop.record_text import encode
from sparkmr.plain_values import as_text

_WRITTEN_AS_IS = ("string", "long", "int", "double", "float", "decimal", "boolean", "null")


@dataclass(frozen=True, kw_only=True)
class CsvOutput(OneSchemaOutput):
    def write(self, delivery: Delivery, schema: Schema) -> None:
        delivery.write(CsvPart(schema, delivery.joins_parts, delivery.writes_empty_parts))


@dataclass(frozen=True)
class CsvPart:
    """Turns one part's blocks of columns into blocks of lines."""

    schema: Schema
    one_header: bool
    """Whether the parts will be joined, so that only the first has a header."""
    writes_empty_parts: bool

    def __call__(self, index: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
        wants_header = index == 0 or not self.one_header
        is_first = True
        for block in blocks:
            columns = read_columns(block, list(self.schema))
            yield encode(self._csv(columns, is_first, wants_header))
            is_first = False
        if wants_header and is_first:
            if self.one_header:  # The first row of a later part will follow.
                yield encode(header_line(list(self.schema)) + "\r\n")
            elif self.writes_empty_parts:
                yield encode(_header(list(self.schema), first_row=[]))

    def _csv(self, columns: Columns, is_first: bool, wants_header: bool) -> str:
        names = list(self.schema)
        for name, kind in self.schema.items():
            if kind.name not in _WRITTEN_AS_IS:
                columns[name] = [None if cell is None else as_text(cell) for cell in columns[name]]
        rows = zip(*columns.values())
        start = ""
        if is_first:
            cells = _as_texts(next(rows))
            marked = needs_mark(cells, trim(names)) or looks_like_data(trim(names), trim(cells))
            start = _header(names, cells) if wants_header else ""
            start += row_line(cells, marked=marked) + "\r\n"
        return start + _csv_lines(columns, rows)


def _header(names: list[str], first_row: list[str]) -> str:
    """Return the header's line, marked if it looks like data and the first row cannot be marked."""
    marked = looks_like_data(trim(names), trim(first_row)) and not has_room_for_mark(first_row)
    return header_line(names, marked=marked) + "\r\n"


def _csv_lines(columns: Columns, rows: Iterable[Sequence[Any]]) -> str:
    """Return some of a block's rows as CSV. A row that a reader could mistake gets more quotes."""
    header = trim(list(columns))
    suspects = {"", *header}
    text = io.StringIO(newline="")
    writer = csv.writer(text)

    # A few searches of whole columns spare most blocks a look at each row.
    all_text = "".join([cell for cells in columns.values() for cell in cells if type(cell) is str])
    may_have_total = has_total_word(all_text)
    first_column = next(iter(columns.values()))
    has_suspect = None in first_column or not suspects.isdisjoint(
        map(str.strip, map(str, first_column))
    )
    if not (may_have_total or has_suspect or BOM in all_text or len(columns) == 1):
        writer.writerows(rows)
        return text.getvalue()

    for row in rows:
        first = "" if row[0] is None else str(row[0])
        needs_quotes = first.startswith(BOM) or (len(row) == 1 and OTHER_SEPARATOR.search(first))
        may_be_total = may_have_total and has_total_word(str(row))
        if needs_quotes or may_be_total or first.strip() in suspects:
            cells = _as_texts(row)
            text.write(row_line(cells, marked=needs_mark(cells, header)) + "\r\n")
        else:
            writer.writerow(row)
    return text.getvalue()


def _as_texts(row: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in row]
