"""Whole files: a file's path is the key, and all of its text is the value."""

from collections.abc import Iterator
from dataclasses import dataclass

from sparkmr.core.blocks import PairBlock
from sparkmr.formats.lines.line_format import LineFormat
from sparkmr.formats.lines.text_input import TextInput


@dataclass(frozen=True, kw_only=True)
class WholeFile(LineFormat):
    name: str = "wholefile"

    gives_objects = True
    needs_file_start = True

    def parse(self, text: TextInput) -> Iterator[PairBlock]:
        yield PairBlock(text.split, [(text.split.file, text.whole_text())])

    def keeps_last_line_end(self) -> bool:
        return True
