"""Hadoop's InputFormats in Java, and those from -libjars. BlockReader.java runs them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

from sparkmr.bridge_blocks import TextBlock
from sparkmr.core.format import Consumer, FileAccess, Format
from sparkmr.formats.lines.format import LineFormat
from sparkmr.formats.lines.text_input import TextInput

_N_LINE = "org.apache.hadoop.mapred.lib.NLineInputFormat"


@dataclass(frozen=True, kw_only=True)
class JavaFormat(Format):
    """Any InputFormat, of either of Hadoop's APIs."""

    java_class: str = field(compare=False)

    def file_access(self) -> FileAccess:
        # The class may take a folder for one file, as that of a MapFile does.
        return FileAccess(java_class=self.java_class, subfolders="ignore", has_own_splits=True)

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
            subfolders="ignore",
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
