"""Choose the input's Format, and give it its options.

To add a format, write its file in formats/, and give it a line in INPUT_FORMATS here. A Java
InputFormat needs nothing: users give its full name.
"""

import textwrap
from collections.abc import Sequence
from dataclasses import replace

from sparkmr.core.format import Format, Pairs
from sparkmr.errors import UsageError
from sparkmr.formats.columnar.columnar_format import Columnar
from sparkmr.formats.csv.layout import Layout
from sparkmr.formats.csv.reading import Csv
from sparkmr.formats.java import JavaFormat, NLine
from sparkmr.formats.json_lines import JsonLines
from sparkmr.formats.key_value import KeyValue
from sparkmr.formats.lines.line_format import LineFormat
from sparkmr.formats.text import Text
from sparkmr.formats.whole_file import WholeFile
from sparkmr.formats.xml import Xml
from sparkmr.hadoop.mapred_lib import short_name
from sparkmr.planner.shipped_files import has_jars
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.settings.value_types import Source


def _java_format(java_class: str) -> JavaFormat:
    return JavaFormat(name=short_name(java_class), java_class=java_class)


INPUT_FORMATS: dict[str, Format] = {
    "text": Text(),
    "csv": Csv(),
    "tsv": Csv(name="tsv", layout=Layout(is_tsv=True)),
    "jsonl": JsonLines(),
    "parquet": Columnar(name="parquet"),
    "orc": Columnar(name="orc"),
    "wholefile": WholeFile(),
    "KeyValueTextInputFormat": KeyValue(),
    "NLineInputFormat": NLine(),
    "SequenceFileInputFormat": _java_format("org.apache.hadoop.mapred.SequenceFileInputFormat"),
}
"""The formats that the error for an unknown name lists. Letter case does not matter."""

_BY_OTHER_NAME: dict[str, Format] = {
    "TextInputFormat": Text(),
    "CombineTextInputFormat": Text(),
    "keyvalue": KeyValue(),
    "SequenceFileAsTextInputFormat": _java_format(
        "org.apache.hadoop.mapred.SequenceFileAsTextInputFormat"
    ),
}


def choose_input_formats(settings: Settings, sources: Sequence[Source]) -> list[Format]:
    """Return each source's format. A format's flags apply to every source that can take them."""
    formats = [_format_of(source, settings) for source in sources]
    if of_files := [each for each in formats if not isinstance(each, Pairs)]:
        _refuse_other_formats_flags(of_files, settings)
    return formats


def _format_of(source: Source, settings: Settings) -> Format:
    if source.kind == "pairs":
        return Pairs()
    if reader := settings.get(table.RECORD_READER):
        input_format: Format = _xml_format(reader, settings)
    else:
        input_format = _named_format(source.format, settings)
    input_format = replace(input_format, record_limit=settings[table.MAX_RECORD_SIZE])
    if isinstance(input_format, LineFormat):
        input_format = replace(
            input_format,
            encoding=settings.get(table.ENCODING),
            max_line_length=settings.get(table.MAX_LINE_LENGTH),
        )
    return _with_own_options(input_format, settings)


def _with_own_options(input_format: Format, settings: Settings) -> Format:
    column_list = settings.get(table.INPUT_COLUMNS)
    columns = tuple(column_list.split(",")) if column_list else None
    match input_format:
        case Text():
            return replace(input_format, delimiter=settings.get(table.DELIMITER))
        case KeyValue():  # As in Hadoop, only the separator's first character counts.
            return replace(input_format, key_separator=settings[table.KEY_VALUE_SEPARATOR][0])
        case Columnar():
            return replace(input_format, columns=columns)
        case Csv():
            layout = input_format.layout._replace(
                columns=columns,
                separator=settings.get(table.SEPARATOR),
                skip_first=settings.get(table.SKIP_FIRST),
                skip_last=settings.get(table.SKIP_LAST),
            )
            return replace(input_format, layout=layout)
    return input_format


def _refuse_other_formats_flags(formats: Sequence[Format], settings: Settings) -> None:
    has_csv = any(isinstance(each, Csv) for each in formats)
    has_columnar = any(isinstance(each, Columnar) for each in formats)
    if settings.get(table.INPUT_COLUMNS) and not (has_csv or has_columnar):
        raise UsageError("-inputColumns needs -inputformat csv, tsv, parquet or orc")
    for setting in (table.SEPARATOR, table.SKIP_FIRST, table.SKIP_LAST):
        if settings.is_given(setting) and not has_csv:
            raise UsageError(f"-{setting.flag} needs -inputformat csv or tsv")
    if settings.get(table.ENCODING) and not any(map(_is_decoded_here, formats)):
        raise UsageError(f"-encoding decodes text and CSV, not {formats[0].name}")


def _is_decoded_here(input_format: Format) -> bool:
    return isinstance(input_format, LineFormat) and not input_format.file_access().needs_jvm


def _named_format(name: str | None, settings: Settings) -> Format:
    name = name or "text"
    for known_name, known in (INPUT_FORMATS | _BY_OTHER_NAME).items():
        if known_name.lower() == short_name(name).lower():
            return known
    if name.startswith("org.apache.hadoop.streaming."):
        raise UsageError(
            f"{short_name(name)} is one of Streaming's own classes, and is not supported",
            hint="name the files' format: text, SequenceFileInputFormat, or -inputreader for XML",
        )
    if "." not in name and not has_jars(settings):
        hint = f"give {', '.join(INPUT_FORMATS)}, or the full name of a Java class"
        raise UsageError(f"there is no input format {name}", hint=textwrap.fill(hint, 80))
    return _java_format(name.strip())


def _xml_format(reader: str, settings: Settings) -> Xml:
    if short_name(reader) != "StreamXmlRecordReader":
        raise UsageError(
            f"the record reader {reader} cannot run here",
            hint="StreamXmlRecordReader is built in, and -inputformat takes any InputFormat",
        )
    begin, end = settings.get(table.XML_BEGIN), settings.get(table.XML_END)
    if not begin or not end:
        raise UsageError("StreamXmlRecordReader needs begin=MARK and end=MARK")
    return Xml(xml_begin=begin, delimiter=end)
