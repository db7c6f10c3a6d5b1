"""One split's text, ready for a reader: decoded, checked, and cut into lines.

The text arrives as TextBlocks if Hadoop has cut the lines, or else as RawBlocks of a whole file.
"""

import codecs
import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from sparkmr.bridge_blocks import RawBlock, TextBlock, from_lines, text_column
from sparkmr.errors import JobError, UsageError, record_too_large
from sparkmr.formats.lines.delimiter_hint import delimiter_hint
from sparkmr.hadoop.codecs import SUFFIXES
from sparkmr.hadoop.lines import LineTooLong, read_lines, whole_lines
from sparkmr.hadoop.record_text import decode, encode
from sparkmr.hadoop.splits import Split
from sparkmr.job_warnings import SKIPPED_INPUT, WORTH_CHECKING, Warnings

_CHECKED_FOR_NUL = 8 << 10
_COLUMNAR = {"parquet": b"PAR1", "orc": b"ORC"}  # The first bytes of each format's files.
# Each BOM, with the encodings that it fits. UTF-32's comes first, since it starts as UTF-16's does.
_BOMS = {
    codecs.BOM_UTF8: ("utf-8", "utf-8-sig"),
    codecs.BOM_UTF32_LE: ("utf-32", "utf-32-le"),
    codecs.BOM_UTF32_BE: ("utf-32", "utf-32-be"),
    codecs.BOM_UTF16_LE: ("utf-16", "utf-16-le"),
    codecs.BOM_UTF16_BE: ("utf-16", "utf-16-be"),
}


class TextRules(NamedTuple):
    """How text is read. The first four are the options of LineFormat."""

    record_limit: int
    encoding: str | None
    delimiter: str | None
    max_line_length: int | None
    checks_text: bool
    """Whether input that is binary is refused, and input that is not UTF-8 is counted."""
    takes_any_bytes: bool
    """Whether even a file that is named as Parquet or ORC is read."""


class TextInput:
    """Gives a split's text as UTF-8. With no -encoding, bytes that are not UTF-8 are kept."""

    def __init__(
        self,
        rules: TextRules,
        split: Split,
        source: Iterator[TextBlock | RawBlock],
        warnings: Warnings,
    ) -> None:
        self.split = split
        self.warnings = warnings
        self._rules = rules
        self._source = source
        self._left_to_check = _CHECKED_FOR_NUL if split.start == 0 else 0
        # Check the suffix too. Only a file's first split has the bytes that identify the format,
        # and another split may reach the map sooner.
        suffix = split.uri.rpartition(".")[2]
        if suffix in _COLUMNAR and not rules.takes_any_bytes:
            raise self._not_lines(suffix)

    def line_blocks(self) -> Iterator[TextBlock]:
        """Yield the lines without their ends, each with its byte offset as its key."""
        first = next(self._source)
        self._source = chain([first], self._source)
        lines_read = 0
        for block in self._cut_into_lines() if isinstance(first, RawBlock) else self._from_hadoop():
            lines_read += len(block)
            if block.lacks_line_end and lines_read == 1 and self.split.start == 0:
                self._count_file_without_delimiter()
            yield block

    def lines_with_ends(self) -> Iterator[list[str]]:
        """Yield the lines as they stand in the file, about a block of them at a time."""
        try:
            for data in whole_lines(self._chunks(), self._rules.record_limit):
                self._count_undecodable(data)
                if skip_from := self._rules.max_line_length:
                    lines = data.splitlines(keepends=True)
                    kept = [decode(line) for line in lines if len(line) < skip_from]
                    self._count_skipped(len(lines) - len(kept))
                    yield kept
                else:  # `str.splitlines` would also cut at a form feed, among others.
                    yield io.StringIO(decode(data), newline="").readlines()
        except LineTooLong as error:
            raise self._too_long(error) from None

    def whole_text(self) -> str:
        """Return a whole file's text, without a BOM."""
        data = bytearray()
        for chunk in self._chunks():
            data += chunk
            if len(data) > self._rules.record_limit:
                raise record_too_large(self._rules.record_limit, file=self.split.file)
        self._count_undecodable(data)
        return decode(data).removeprefix("\ufeff")

    def _from_hadoop(self) -> Iterator[TextBlock]:
        is_file_start = self.split.start == 0
        for block in self._source:
            assert isinstance(block, TextBlock)
            self._count_skipped(block.skipped_lines)
            if self._rules.encoding:
                if is_file_start:  # Hadoop has taken UTF-8's BOM off, and leaves any other.
                    self._refuse_other_bom(codecs.BOM_UTF8 if block.had_bom else block.values.data)
                    is_file_start = False
                lines = [self._to_utf8(line) for line in block.values.as_bytes()]
                block = replace(block, values=text_column(lines))
            self._refuse_binary(block.values.data)
            self._count_undecodable(block.values.data)
            yield block

    def _cut_into_lines(self) -> Iterator[TextBlock]:
        delimiter = encode(self._rules.delimiter) if self._rules.delimiter else None
        skip_from = self._rules.max_line_length
        try:
            for lines in read_lines(self._chunks(), self._rules.record_limit, delimiter):
                kept = [line for line in lines if not skip_from or line.size < skip_from]
                self._count_skipped(len(lines) - len(kept))
                block = from_lines(self.split, kept)
                self._count_undecodable(block.values.data)
                yield block
        except LineTooLong as error:
            raise self._too_long(error) from None

    def _chunks(self) -> Iterator[bytes]:
        """Yield a whole file's bytes, turned into UTF-8 if it has another encoding."""
        chunks = (block.data for block in self._source if isinstance(block, RawBlock))
        if not self._rules.encoding:
            for chunk in chunks:
                self._refuse_binary(chunk)
                yield chunk
            return
        start = b""
        for chunk in chunks:
            start += chunk
            if len(start) >= len(codecs.BOM_UTF32):
                break
        if self.split.start == 0:
            self._refuse_other_bom(start)
        try:
            yield from map(encode, codecs.iterdecode(chain([start], chunks), self._rules.encoding))
        except UnicodeError as error:
            raise self._wrong_encoding(error) from None

    def _to_utf8(self, line: bytes) -> bytes:
        try:
            return encode(line.decode(self._rules.encoding or "utf-8"))
        except UnicodeError as error:
            raise self._wrong_encoding(error) from None

    def _refuse_other_bom(self, start: bytes) -> None:
        """Refuse a file whose first bytes say that it has another encoding than -encoding."""
        given = codecs.lookup(self._rules.encoding or "utf-8").name
        marked = next((names for bom, names in _BOMS.items() if start.startswith(bom)), None)
        if marked and given not in marked:
            raise UsageError(
                f"-encoding is {self._rules.encoding}, and this file's BOM says {marked[0]}",
                file=self.split.file,
                hint=f"give -encoding {marked[0]}. If the files differ, convert some of them",
            )

    def _count_file_without_delimiter(self) -> None:
        if hint := delimiter_hint(self._rules.delimiter):
            self.warnings.add(WORTH_CHECKING, f"Files that the delimiter is not in ({hint})")

    def _refuse_binary(self, data: bytes) -> None:
        """Refuse to feed Python code a file that has a NUL byte near its start."""
        if not self._rules.checks_text or self._left_to_check <= 0:
            return
        start = data[: self._left_to_check]
        self._left_to_check -= len(data)
        if b"\0" in start and "\0" not in (self._rules.delimiter or ""):
            for name, magic_number in _COLUMNAR.items():
                if data.startswith(magic_number):
                    raise self._not_lines(name)
            raise UsageError(
                "the input is not text: it holds a NUL byte",
                file=self.split.file,
                hint="for UTF-16, give -encoding utf-16, and for a SequenceFile, -inputformat.\n"
                f"Unpack an archive, or give it its codec's suffix: {' '.join(SUFFIXES)}\n"
                "A spreadsheet must be saved as CSV.\n"
                "If the NUL is data, -encoding utf-8 lifts this check.",
            )

    def _count_undecodable(self, data: bytes | bytearray) -> None:
        if not self._rules.checks_text or _is_utf8(data):
            return
        lines = sum(1 for line in data.splitlines() if not _is_utf8(line))
        self.warnings.add(WORTH_CHECKING, "Input lines that are not UTF-8 (see -encoding)", lines)

    def _count_skipped(self, lines: int) -> None:
        if lines:
            self.warnings.add(SKIPPED_INPUT, "Lines of line.maxlength or more", lines)

    def _not_lines(self, name: str) -> UsageError:
        title = "ORC" if name == "orc" else name.title()
        message = f"the input is {title}, and not text"
        return UsageError(message, file=self.split.file, hint=f"give -inputformat {name}")

    def _too_long(self, error: LineTooLong) -> JobError:
        position = f"byte {self.split.start + error.offset}"
        return record_too_large(self._rules.record_limit, file=self.split.file, position=position)

    def _wrong_encoding(self, error: UnicodeError) -> JobError:
        reason = error.reason if isinstance(error, UnicodeDecodeError) else error
        return JobError(
            f"the input is not {self._rules.encoding} text: {reason}",
            file=self.split.file,
            hint="give its true encoding with -encoding",
        )


def _is_utf8(data: bytes | bytearray) -> bool:
    if data.isascii():
        return True
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
