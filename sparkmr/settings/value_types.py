"""The types that a setting's value can have, each with the function that reads it from text."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Generic, Literal, NamedTuple, TypeVar

from sparkmr.hadoop.mapred_lib import LAST_FIELD, parse_field_spec
from sparkmr.hadoop.paths import has_scheme

T = TypeVar("T")

_LARGEST_LONG = 2**63 - 1  # Hadoop and Spark keep numbers in Java's `long`.
_UNITS = {"b": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}
_SIZE = re.compile(r"(?P<number>\d+(\.\d+)?) ?((?P<prefix>[kmgt])(i?b)?|(?P<bytes>b))?")
_MASTER = re.compile(
    r"local(\[([1-9]\d*|\*)(, *\d+)?\])?|local-cluster\[[\d, ]+\]|yarn|(spark|k8s|mesos|sc)://.+"
)


@dataclass(frozen=True)
class ValueType(Generic[T]):
    description: str
    """The end of the error message "X is 'y', not ..."."""
    parse: Callable[[str], T]
    """Raises ValueError for text that is not of this type."""
    hint: str | None = None


class Source(NamedTuple):
    """One of a job's inputs."""

    name: str | None = None
    format: str | None = None
    """What -inputformat would be given. With None, the job or the settings name the format."""
    paths: tuple[str, ...] = ()
    kind: Literal["files", "lines", "pairs"] = "files"
    """Whether the job reads its paths, or a caller brings a file's lines or Python pairs."""


def _source(text: str) -> Source:
    """Read NAME=FORMAT:PATH.

    >>> _source("logs=text:hdfs://a/day=1")[:3]
    ('logs', 'text', ('hdfs://a/day=1',))
    """
    match = re.fullmatch(r"([^=:/]+)=([\w.$]+):(?!//)(.+)", text, re.DOTALL)
    if not match or not match[1].strip():
        raise ValueError
    return Source(match[1].strip(), match[2], (match[3],))


def _boolean(text: str) -> bool:
    word = text.strip().lower()
    if word not in ("true", "false"):
        raise ValueError
    return word == "true"


def _whole_number(text: str, least: int = -_LARGEST_LONG) -> int:
    if not least <= int(text) <= _LARGEST_LONG:
        raise ValueError
    return int(text)


def _reducer_count(text: str) -> int | Literal["auto"]:
    if text.strip().lower() == "auto":
        return "auto"
    return _whole_number(text, least=0)


def _size(text: str, default_unit: str = "b") -> int:
    """Return the bytes in a size.

    >>> _size("1024"), _size("1.5k"), _size("2 MiB"), _size("2", default_unit="m")
    (1024, 1536, 2097152, 2097152)
    """
    if not (match := _SIZE.fullmatch(text.strip().lower())):
        raise ValueError
    unit = match["prefix"] or match["bytes"] or default_unit
    size = Fraction(match["number"]) * _UNITS[unit]
    if size > _LARGEST_LONG:
        raise ValueError
    return int(size)


def _name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name.strip() or not equals:
        raise ValueError
    return name.strip(), value


def _path_list(text: str) -> tuple[str, ...]:
    """Split a comma list, unless the whole text is the name of a file."""
    if os.path.exists(text):
        return (text,)
    return tuple(path for path in text.split(",") if path)


def _file_system(text: str) -> str:
    """Return the URI of a file system that is given as `local`, HOST:PORT or a URI."""
    if text == "local":
        return "file:///"
    return text if has_scheme(text) else f"hdfs://{text}"


def _master(text: str) -> str:
    if not _MASTER.fullmatch(text):
        raise ValueError
    return text


def _codec_name(text: str) -> str:
    try:
        "a".encode(text)
    except LookupError:  # There is no such codec, or it is not one for text.
        raise ValueError from None
    return text


COMPRESSION_NAMES = ("gzip", "bzip2", "zstd", "snappy", "lz4", "none")


def _compression(text: str) -> str:
    name = text.strip().lower().removeprefix(".")
    name = {"gz": "gzip", "bz2": "bzip2", "zst": "zstd"}.get(name, name)
    if name not in COMPRESSION_NAMES:
        raise ValueError
    return name


def _column_names(text: str) -> str:
    names = [name.strip() for name in text.split(",")]
    if not all(names) or len(set(names)) < len(names):
        raise ValueError
    return ",".join(names)


def _separator(text: str) -> str:
    """Return the character that `text` is or, for a tab, names."""
    if text.lower() in ("tab", r"\t"):
        return "\t"
    if len(text) != 1 or text in '"\r\n':
        raise ValueError
    return text


def _count_or_percentage(text: str) -> str:
    text = text.strip()
    if re.fullmatch(r"(\d+\.?\d*|\.\d+)%", text) and Fraction(text[:-1]) <= 100:
        return text
    return str(_whole_number(text, least=0))


def _java_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.ASCII)  # In Java, \w and \d match only ASCII.
    except (re.error, OverflowError, RecursionError):
        raise ValueError from None


_SIZE_HINT = "write 128M, 1G or bytes"

TEXT: ValueType[str] = ValueType("text", str)
CLASS_NAME = ValueType("a class", str.strip)
BOOLEAN = ValueType("true or false", _boolean)
INTEGER = ValueType("a whole number", _whole_number)
COUNT = ValueType("a whole number from 0", lambda text: _whole_number(text, least=0))
POSITIVE = ValueType("a whole number from 1", lambda text: _whole_number(text, least=1))
REDUCER_COUNT = ValueType("a whole number from 0, or auto", _reducer_count)
SIZE = ValueType("a size", _size, _SIZE_HINT)
MEGABYTES = ValueType("a size", lambda text: _size(text, default_unit="m"), _SIZE_HINT)
COUNT_OR_PERCENTAGE = ValueType("a count or a percentage, as in 10 or 0.5%", _count_or_percentage)
NAME_AND_VALUE = ValueType("NAME=VALUE", _name_and_value)
SOURCE_SPEC = ValueType(
    "NAME=FORMAT:PATH", _source, "write, for example, people=csv:people.csv or log=text:logs"
)
PATH_LIST = ValueType("a list of paths", _path_list)
FILE_SYSTEM = ValueType("a file system", _file_system)
MASTER_URL = ValueType(
    "a Spark master", _master, "use local[*], local[N], yarn or spark://HOST:PORT"
)
CODEC_NAME = ValueType("a text encoding", _codec_name, "write utf-16, cp1252, latin-1 and so on")
COMPRESSION_NAME = ValueType("gzip, bzip2, zstd, snappy, lz4 or none", _compression)
COLUMN_NAMES = ValueType("a list of different names, as in a,b,c", _column_names)
ONE_CHARACTER = ValueType(
    "one character",
    _separator,
    "write ';' or '|' in quotes, or the word tab. A quote is no separator",
)
PATTERN = ValueType("a regular expression", _java_pattern)
FIELD_SPEC = ValueType(
    "two lists of fields, as in 0,2-3:4-",
    parse_field_spec,
    f"fields are numbered from 0 to {LAST_FIELD:,}",
)
