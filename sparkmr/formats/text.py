"""Text, the default format for input and output.

Each line that is read is a value, and its byte offset is the key. Each record that is written is a
line, as TextOutputFormat writes it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sparkmr.bridge_blocks import TextBlock
from sparkmr.core.output import Output
from sparkmr.core.task import Task
from sparkmr.core.writer import Writer
from sparkmr.formats.lines.line_format import LineFormat
from sparkmr.formats.lines.text_input import TextInput
from sparkmr.hadoop.line_layout import KEY_TAB_VALUE, LineLayout, all_tab_separated
from sparkmr.hadoop.record_text import encode, record_line
from sparkmr.hadoop.writables import unbox
from sparkmr.job_warnings import WORTH_CHECKING
from sparkmr.step import Write

_TAB = 9  # An int is found in bytes much sooner than b"\t" is.


@dataclass(frozen=True, kw_only=True)
class Text(LineFormat):
    name: str = "text"

    key_unit = "byte"
    is_plain_text = True

    def parse(self, text: TextInput) -> Iterator[TextBlock]:
        return text.line_blocks()

    def hint_for(self, message: str) -> str | None:
        if "string indices must be integers" in message:
            return "`value` is a line of text: for a dict, give -inputformat csv or jsonl"
        return None


@dataclass(frozen=True, kw_only=True)
class TextOutput(Output):
    separator: str = "\t"

    def sink(self, task: Task) -> Writer:
        return _TextWriter(task, self.separator)


class _TextWriter(Writer):
    def __init__(self, task: Task, separator: str) -> None:
        super().__init__(task)
        self._separator = separator

    def make_write(self) -> Write:
        separator = self._separator
        lines = self._items

        def write(key: Any, value: Any) -> None:
            # The common types, and `_add`, are written out here to spare two calls.
            kind = type(value)
            line: str | None
            if type(key) is str and (kind is str or kind is int or kind is float):
                line = f"{key}{separator}{value}"
            elif value is None and type(key) is str:
                line = key
            else:
                line = record_line(unbox(key), unbox(value), separator)
                if line is None:
                    return
            lines.append(line)
            self._free -= len(line) + 8
            if self._free < 0:
                self.flush()

        return write

    def write_lines(self, lines: bytes, layout: LineLayout) -> None:
        if layout != KEY_TAB_VALUE or self._separator != "\t":
            super().write_lines(lines, layout)
            return
        # Splitting and joining at a tab changes nothing, but that a line with no tab gains one.
        if not all_tab_separated(lines):
            tabbed = [line if _TAB in line else line + b"\t" for line in lines.split(b"\n")[:-1]]
            lines = b"\n".join(tabbed) + b"\n"
        self.flush()
        self.send(lines)
        self.records_written += lines.count(b"\n")

    def _pack(self, items: list[str]) -> bytes:
        block = encode("\n".join([*items, ""]))
        if block.count(b"\n") > len(items) or b"\r" in block:
            broken = sum(1 for line in items if "\n" in line or "\r" in line)
            self.task.warnings.add(WORTH_CHECKING, "Output records that hold a line break", broken)
        return block
