"""LineFormat: the base class of the formats that are made from text.

A subclass gives a name, and a `parse` method that turns one split's text into records. Where each
line is one record, the subclass in record_per_line.py does most of that.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, ClassVar, Self

from sparkmr.bridge_blocks import RawBlock
from sparkmr.core.blocks import Block, PairBlock, Records
from sparkmr.core.format import Consumer, FileAccess, Format
from sparkmr.formats.lines.delimiter_hint import delimiter_hint
from sparkmr.formats.lines.text_input import TextInput, TextRules
from sparkmr.hadoop.lines import needs_whole_file
from sparkmr.hadoop.properties import property_text
from sparkmr.hadoop.record_text import decode, encode
from sparkmr.hadoop.splits import Split
from sparkmr.job_warnings import Warnings


@dataclass(frozen=True, kw_only=True)
class LineFormat(Format, ABC):
    """A format whose files are decompressed, decoded and cut into lines as text files are."""

    encoding: str | None = None
    delimiter: str | None = None
    """What ends a line. With None, LF, CRLF and CR each end a line."""
    max_line_length: int | None = None
    """A line of this many bytes or more, with its end, is skipped."""
    consumer: Consumer = field(default="python", compare=False)

    needs_file_start: ClassVar[bool] = False
    """Whether a file can be parsed only from its start, so that Hadoop cannot split it."""

    @abstractmethod
    def parse(self, text: TextInput) -> Iterator[Records]:
        """Yield the records of one split's text, in blocks.

        A record that cannot be parsed ends its block, as the block's `then_unparsed`. Whatever
        is left out belongs in `text.warnings`.
        """

    def file_access(self) -> FileAccess:
        whole_files = self.needs_file_start or not self._hadoop_finds_line_ends()
        properties = {
            "sparkmr.input.raw": property_text(whole_files),  # Python then cuts the lines.
            "textinputformat.record.delimiter": self.delimiter,
            "sparkmr.xml.begin": None,
            **self.long_line_properties(),
        }
        return FileAccess(properties=properties, whole_files=whole_files, needs_jvm=False)

    def long_line_properties(self) -> dict[str, str | None]:
        """Have BlockReader.java skip and count long lines, which Hadoop would skip in silence."""
        return {
            "mapreduce.input.linerecordreader.line.maxlength": None,
            "sparkmr.line.maxlength": property_text(self.max_line_length) or None,
        }

    def records(self, split: Split, blocks: Iterator[Any], warnings: Warnings) -> Iterator[Records]:
        first = next(blocks)
        blocks = chain([first], blocks)
        if isinstance(first, PairBlock):  # A preview has parsed its sample already.
            return blocks
        return self.parse(self.text_input(split, blocks, warnings))

    def text_input(self, split: Split, blocks: Iterator[Any], warnings: Warnings) -> TextInput:
        rules = TextRules(
            record_limit=self.record_limit,
            encoding=self.encoding,
            delimiter=self.delimiter,
            max_line_length=self.max_line_length,
            checks_text=self.consumer == "python" and not self.encoding,
            takes_any_bytes=self.consumer == "command" or self.encoding is not None,
        )
        return TextInput(rules, split, blocks, warnings)

    def read_by(self, consumer: Consumer) -> Self:
        return replace(self, consumer=consumer)

    def as_blocks(self, given: list[Any]) -> list[Block]:
        if self.file_access().needs_jvm:
            return super().as_blocks(given)
        if self.encoding and all(isinstance(line, bytes) for line in given):
            return [RawBlock(Split(), b"".join(given))]
        lines = [decode(line) if isinstance(line, bytes) else line for line in given]
        ended = [line if line.endswith(("\n", "\r")) else line + "\n" for line in lines]
        if self.keeps_last_line_end():
            ended[-1:] = lines[-1:]
        text = "".join(ended)
        data = text.encode(self.encoding, "surrogateescape") if self.encoding else encode(text)
        return [RawBlock(Split(), data)]

    def keeps_last_line_end(self) -> bool:
        """Tell whether a line end at the end of a file is part of the last record."""
        return bool(self.delimiter)

    def hint_for_first_record(self) -> str | None:
        return delimiter_hint(self.delimiter)

    def _hadoop_finds_line_ends(self) -> bool:
        """Tell whether line ends can be found among a file's bytes, from any place in it."""
        delimiter, encoding = self.delimiter, self.encoding
        if encoding and (delimiter or "a\r\n".encode(encoding) != b"a\r\n"):  # As in UTF-16.
            return False
        return delimiter is None or not needs_whole_file(delimiter)
