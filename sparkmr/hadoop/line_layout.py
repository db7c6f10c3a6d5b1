"""How Streaming joins a key and a value into a line, and splits a line into them again."""

from dataclasses import dataclass
from typing import Any

from sparkmr.errors import JobError, short_repr
from sparkmr.hadoop.record_text import encode, to_text

_BYTES_ABOVE_CR = bytes(range(14, 256))


@dataclass(frozen=True)
class LineLayout:
    """Where the key and the value stand in the lines that a command reads or writes.

    >>> LineLayout(separator=b",", key_fields=2).split(b"a,b,c,d")
    (b'a,b', b'c,d')
    """

    separator: bytes = b"\t"
    key_fields: int = 1
    """How many of a line's fields make up its key."""
    key_only: bool = False
    """Whether a line is a key with no value, as under `-io keyonlytext`."""

    def split(self, line: bytes) -> tuple[bytes, bytes | None]:
        """Return a line's key and value. A line with too few fields is all key."""
        if self.key_only:
            return line, None
        fields = line.split(self.separator, self.key_fields)
        if len(fields) <= self.key_fields:
            return line, b""
        value = fields.pop()
        return self.separator.join(fields), value

    def join(self, key: bytes, value: bytes | None) -> bytes:
        """Return a record's line. A missing value prints as Hadoop's NullWritable does."""
        if self.key_only:
            return key
        return key + self.separator + (b"(null)" if value is None else value)


KEY_TAB_VALUE = LineLayout()
"""Streaming's default."""


def command_bytes(value: Any, separator: str = "\t") -> bytes:
    """Return a key or a value as a command reads it. A BytesWritable gives its bytes, not hex."""
    if isinstance(value, bytes):
        return bytes(value)
    if isinstance(value, tuple):
        return encode(separator).join([command_bytes(item, separator) for item in value])
    return encode(to_text(value))


def refuse_line_break(text: bytes, key: Any, value: Any) -> None:
    """Raise JobError if a record's text would reach a command as more than one line."""
    if b"\n" in text or b"\r" in text:
        raise JobError(
            f"{short_repr((key, value))} holds a line break, so a command would read two records",
            hint="remove the line break with rstrip(), or escape it with json.dumps",
        )


def all_tab_separated(lines: bytes) -> bool:
    """Tell whether every line holds a tab, and no other control byte.

    Such lines are the same after `split` and `join`, so a block of them can pass as it is.
    """
    control_bytes = lines.translate(None, _BYTES_ABOVE_CR)
    if control_bytes.strip(b"\t\n"):
        return False
    return control_bytes.count(b"\t\n") == control_bytes.count(b"\n")
