"""Streaming's StreamXmlRecordReader: the text from one mark through another is a key."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sparkmr.bridge_blocks import TextBlock
from sparkmr.core.format import FileAccess
from sparkmr.formats.lines.line_format import LineFormat
from sparkmr.formats.lines.text_input import TextInput


@dataclass(frozen=True, kw_only=True)
class Xml(LineFormat):
    """BlockReader.java finds the records. The mark that ends a record is the `delimiter`."""

    name: str = "xml"
    xml_begin: str

    def file_access(self) -> FileAccess:
        access = super().file_access()
        in_jvm = {"sparkmr.input.raw": "false", "sparkmr.xml.begin": self.xml_begin}
        return replace(access, properties={**access.properties, **in_jvm}, needs_jvm=True)

    def parse(self, text: TextInput) -> Iterator[TextBlock]:
        return text.line_blocks()
