"""Write a table's blocks as CSV, by RFC 4180, or as JSON Lines."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from sparkmr.hadoop.text import encode
from sparkmr.plan.columns import Schema
from sparkmr.task.formats.key_folders import split_folder
from sparkmr.task.tables.cells import Columns, as_text, fit_all, json_default
from sparkmr.task.tables.row_writer import read_columns

_WRITTEN_AS_IS = ("string", "long", "int", "double", "float", "decimal", "boolean", "null")
_to_json = json.JSONEncoder(ensure_ascii=False, default=json_default).encode
# A decimal keeps all of its digits, and the encoder is slow to start for one number.
_JSON_BY_TYPE: dict[type, Callable[[Any], str]] = {int: str, Decimal: str}


@dataclass(frozen=True, kw_only=True)
class TextTable:
    """Turns one task's blocks of columns into blocks of lines."""

    format: str
    schema: Schema
    by_key: bool
    """Whether each block starts with its folder, and each folder's part needs a header."""
    one_header: bool
    """Whether the parts will be joined, so that only the first has a header."""
    writes_empty_parts: bool

    def __call__(self, index: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
        header = b""
        if self.format == "csv" and (index == 0 or not self.one_header):
            header = _csv_lines([list(self.schema)])
        has_header = set()
        for block in blocks:
            folder, data = split_folder(block) if self.by_key else (b"", block)
            start = folder if folder in has_header else folder + header
            has_header.add(folder)
            yield start + self._lines(read_columns(data, list(self.schema)))
        if header and not has_header and (self.writes_empty_parts or self.one_header):
            yield header

    def _lines(self, columns: Columns) -> bytes:
        columns = fit_all(columns, self.schema, is_text=True)
        if self.format == "jsonl":
            return _json_lines(columns)
        for name, kind in self.schema.items():
            if kind.name not in _WRITTEN_AS_IS:
                columns[name] = [None if cell is None else as_text(cell) for cell in columns[name]]
        return _csv_lines(zip(*columns.values()))


def _csv_lines(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO(newline="")
    csv.writer(text).writerows(rows)
    return encode(text.getvalue())


def _json_lines(columns: Columns) -> bytes:
    members = []
    for name, cells in columns.items():
        label = f"{_to_json(name)}: "
        members.append([label + _JSON_BY_TYPE.get(type(cell), _to_json)(cell) for cell in cells])
    text = "".join(["{" + ", ".join(row) + "}\n" for row in zip(*members)])
    return text.encode(errors="backslashreplace")  # That is JSON's own escape for a surrogate.
