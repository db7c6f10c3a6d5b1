"""JSON Lines: one JSON value on each line that is not blank."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import chain, islice
from typing import Any

from sparkmr.core.blocks import PAIRS_PER_BLOCK, PairBlock, Unparsed
from sparkmr.core.output import Delivery
from sparkmr.errors import JobError, UsageError, cut_off, short_repr
from sparkmr.formats.lines.line_format import LineFormat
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
class JsonLines(LineFormat):
    """Each line's value is a record's value, and the line's byte offset is the key."""

    name: str = "jsonl"

    key_unit = "byte"
    gives_objects = True

    def parse(self, text: TextInput) -> Iterator[PairBlock]:
        blocks = text.line_blocks()
        first_blocks = []
        if text.split.start == 0:
            first_lines: list[str] = []
            while len(first_lines) < _LINES_TO_TELL and (block := next(blocks, None)) is not None:
                first_blocks.append(block)
                first_lines += [line for _, line in block.pairs() if line.strip()]
            _refuse_document(first_lines, text.split.file)
        for block in chain(first_blocks, blocks):
            if block.lacks_line_end:
                _refuse_cut_off(text, *list(block.pairs())[-1])
            lines = iter(block.pairs())
            while some := list(islice(lines, PAIRS_PER_BLOCK)):
                yield from _parse_lines(text, some)
        yield PairBlock(text.split, [])


def _parse_lines(text: TextInput, lines: list[tuple[int, str]]) -> Iterator[PairBlock]:
    """Yield the lines' values in one block, or in one more after each line that is not JSON."""
    records: list[tuple[int, Any]] = []
    texts: list[str] = []
    for offset, line in lines:
        try:
            # This is twice as quick as json.loads, but knows nothing of blanks around the value.
            value, end = _parse_start(line)
        except (ValueError, RecursionError):
            end = -1
        if end != len(line):
            bare = line.removeprefix("\ufeff")  # Joining files leaves their BOMs.
            if not bare.strip():
                continue
            try:
                value = json.loads(bare)
            except (ValueError, RecursionError) as error:
                bad = Unparsed(_not_json(error, offset), line)
                yield PairBlock(text.split, records, texts, then_unparsed=bad)
                records, texts = [], []
                continue
        records.append((offset, value))
        texts.append(line)
    yield PairBlock(text.split, records, texts)


def _refuse_cut_off(text: TextInput, offset: int, line: str) -> None:
    """Raise JobError if a last line that has no line end is not JSON."""
    for block in _parse_lines(text, [(offset, line)]):
        if bad := block.then_unparsed:
            place = {"file": text.split.file, "position": bad.error.position}
            raise cut_off(bad.error.message, record=short_repr(line), **place)


def _not_json(error: Exception, offset: int) -> JobError:
    reason = str(error)
    if isinstance(error, json.JSONDecodeError):
        reason = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    message = f"the line is not JSON: {reason:.100}"
    return JobError(message, position=f"byte {offset}", hint=_ONE_DOCUMENT)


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
