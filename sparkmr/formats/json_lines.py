"""JSON Lines: one JSON value on each line that is not blank."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import chain
from typing import Any

from sparkmr.core.blocks import PairBlock
from sparkmr.core.output import Delivery
from sparkmr.errors import UsageError
from sparkmr.formats.lines.record_per_line import RecordPerLine
from sparkmr.formats.lines.text_input import TextInput
from sparkmr.formats.tables.cells import Columns, fit_all
from sparkmr.formats.tables.columns import Schema
from sparkmr.formats.tables.row_writer import read_columns
from sparkmr.formats.tables.table_output import TableOutput
from sparkmr.plain_values import json_default

_LINES_TO_TELL = 3  # With so many, a document cannot be taken for a record that was cut off.
_ONE_DOCUMENT = (
    "jsonl has one JSON value on each line. For a file that is one JSON document,\n"
    "give -inputformat wholefile, and use json.loads(value)"
)
_parse_start = json.JSONDecoder().raw_decode
_to_json = json.JSONEncoder(ensure_ascii=False, default=json_default).encode
# A decimal keeps all of its digits, and the encoder is slow to start for one number.
_JSON_BY_TYPE: dict[type, Callable[[Any], str]] = {int: str, Decimal: str}


@dataclass(frozen=True, kw_only=True)
class JsonLines(RecordPerLine):
    """Each line's value is a record's value, and the line's byte offset is the key."""

    name: str = "jsonl"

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
        # This is twice as quick as json.loads, but knows nothing of blanks around a value.
        try:
            values, ends = zip(*map(_parse_start, lines))
        except RecursionError:
            raise ValueError from None
        if sum(ends) != sum(map(len, lines)):
            raise ValueError
        return list(values)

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
    """Each row is a JSON object."""

    def write(self, delivery: Delivery, schema: Schema) -> None:
        delivery.write(partial(_as_json_lines, schema))


def _as_json_lines(schema: Schema, index: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
    for block in blocks:
        yield _json_lines(fit_all(read_columns(block, list(schema)), schema, is_text=True))


def _json_lines(columns: Columns) -> bytes:
    members = []
    for name, cells in columns.items():
        label = f"{_to_json(name)}: "
        members.append([label + _JSON_BY_TYPE.get(type(cell), _to_json)(cell) for cell in cells])
    text = "".join(["{" + ", ".join(row) + "}\n" for row in zip(*members)])
    return text.encode(errors="backslashreplace")  # That is JSON's own escape for a surrogate.
