"""Hadoop's formats in Java, and those from -libjars. The bridge in spark/java/ runs them."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from sparkmr.bridge_blocks import TextBlock
from sparkmr.core.format import Consumer, FileAccess, Format
from sparkmr.core.output import Output
from sparkmr.core.task import Task
from sparkmr.core.writer import Writer
from sparkmr.formats.lines.line_format import LineFormat
from sparkmr.formats.lines.text_input import TextInput
from sparkmr.hadoop.record_text import encode, to_text
from sparkmr.hadoop.writables import unbox
from sparkmr.step import Write

_N_LINE = "org.apache.hadoop.mapred.lib.NLineInputFormat"


@dataclass(frozen=True, kw_only=True)
class JavaFormat(Format):
    """Any InputFormat, of either of Hadoop's APIs."""

    java_class: str = field(compare=False)

    def file_access(self) -> FileAccess:
        # The class may read a folder as one file, as with a MapFile.
        return FileAccess(java_class=self.java_class, other_folders="ignore", has_own_splits=True)

    def identity(self) -> dict[str, object]:
        return {"name": self.java_class}


@dataclass(frozen=True, kw_only=True)
class NLine(LineFormat):
    """NLineInputFormat, which users choose in order to get a task for every few lines."""

    name: str = "NLineInputFormat"

    def file_access(self) -> FileAccess:
        return FileAccess(
            java_class=_N_LINE,
            properties=self.long_line_properties(),
            other_folders="ignore",
            has_own_splits=True,
            task_for_each_split=True,
        )

    def parse(self, text: TextInput) -> Iterator[TextBlock]:
        return text.line_blocks()

    def read_by(self, consumer: Consumer) -> Self:
        """Leave the text unchecked, since no -encoding could lift the check."""
        return super().read_by("hadoop" if consumer == "python" else consumer)

    def identity(self) -> dict[str, object]:
        return super().identity() | {"name": _N_LINE}


@dataclass(frozen=True, kw_only=True)
class FrameOutput(Output):
    """Any OutputFormat other than text, such as SequenceFileOutputFormat."""

    def sink(self, task: Task) -> Writer:
        return _FrameWriter(task)


class _FrameWriter(Writer):
    """Makes frames, which BlockWriter.java turns into Writables for any other OutputFormat.

    A frame is the size of a key's or a value's text in four bytes, or -1 for None, then the text.
    """

    def make_write(self) -> Write:
        def frame(value: Any) -> bytes:
            data = encode(to_text(value))
            return struct.pack(">i", -1 if value is None else len(data)) + data

        def write(key: Any, value: Any) -> None:
            record = frame(unbox(key)) + frame(unbox(value))
            self._add(record, len(record))

        return write

    def _pack(self, items: list[bytes]) -> bytes:
        return b"".join(items)
