"""Keys and values as text: how bytes are decoded, and how TextOutputFormat writes a record."""

import re
import sys
from typing import Any

from sparkmr.errors import JobError

_ENCODED_SURROGATE = re.compile(rb"\xed[\xa0-\xbf][\x80-\xbf]?")


def decode(data: bytes | bytearray) -> str:
    """Decode UTF-8. Other bytes become lone surrogates, which `encode` turns back."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    """Encode as UTF-8, restoring the bytes that `decode` could not read."""
    return text.encode("utf-8", "surrogateescape")


def decode_as_java(data: bytes) -> str:
    """Decode as Java does: bytes that are not UTF-8 become U+FFFD."""
    # Java replaces an encoded surrogate once, where Python would replace each of its bytes.
    return _ENCODED_SURROGATE.sub(b"\xff", data).decode("utf-8", "replace")


def to_text(value: Any, separator: str = "\t") -> str:
    """Return one key or value as it is written. A tuple's items stand between separators.

    >>> to_text(("a", 1, None, b"z"), ",")
    'a,1,,z'
    """
    if isinstance(value, tuple):
        return separator.join([to_text(item, separator) for item in value])
    if type(value) in (bytes, bytearray):
        return decode(value)
    if type(value) is not str and type(value) is not int:
        refuse_iterator(value)
        if "numpy" in sys.modules:
            value = _arrays_as_lists(value)
    return "" if value is None else str(value)


def record_line(key: Any, value: Any, separator: str = "\t") -> str | None:
    """Return the line that TextOutputFormat writes for a record, or None if it writes none.

    >>> record_line("a", 1, ","), record_line(None, 1), record_line(None, None)
    ('a,1', '1', None)
    """
    if key is None:
        return None if value is None else to_text(value, separator)
    if value is None:
        return to_text(key, separator)
    return to_text(key, separator) + separator + to_text(value, separator)


def refuse_iterator(value: Any) -> None:
    """Raise JobError for an iterator, whose text would be only its address."""
    if hasattr(value, "__next__"):
        raise JobError("an iterator cannot be written", hint="wrap it in list(...) or tuple(...)")


def _arrays_as_lists(value: Any) -> Any:
    """Replace numpy's arrays and pandas' tables, which print abridged and on several lines."""
    if type(value) in (list, tuple):
        return type(value)(map(_arrays_as_lists, value))
    if type(value) is dict:
        return {key: _arrays_as_lists(item) for key, item in value.items()}
    if getattr(value, "ndim", 0):
        convert = getattr(value, "to_dict", None) or getattr(value, "tolist", None)
        return convert() if convert else value
    return value
