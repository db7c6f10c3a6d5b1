"""Hadoop's KeyValueTextInputFormat: each line is a key, a separator and a value."""

from collections.abc import Iterator
from dataclasses import dataclass

from sparkmr.core.blocks import PairBlock
from sparkmr.formats.lines.line_format import LineFormat
from sparkmr.formats.lines.text_input import TextInput


@dataclass(frozen=True, kw_only=True)
class KeyValue(LineFormat):
    name: str = "keyvalue"
    key_separator: str = "\t"

    def parse(self, text: TextInput) -> Iterator[PairBlock]:
        """Split each line at its first separator."""
        for block in text.line_blocks():
            parts = (line.partition(self.key_separator) for _, line in block.pairs())
            pairs = [(key, value) for key, _, value in parts]
            yield PairBlock(text.split, pairs, lacks_line_end=block.lacks_line_end)
