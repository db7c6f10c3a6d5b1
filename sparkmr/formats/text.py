"""Text, the default format: each line is a value, and its byte offset is the key."""

from collections.abc import Iterator
from dataclasses import dataclass

from sparkmr.bridge_blocks import TextBlock
from sparkmr.formats.lines.format import LineFormat
from sparkmr.formats.lines.text_input import TextInput


@dataclass(frozen=True, kw_only=True)
class Text(LineFormat):
    name: str = "text"

    key_unit = "byte"
    is_plain_text = True

    def parse(self, text: TextInput) -> Iterator[TextBlock]:
        return text.line_blocks()
