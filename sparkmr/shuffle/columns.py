"""Columns: plain records packed into bytes, so that Arrow can work on them in bulk.

Packing and unpacking need no pyarrow. So a node that lacks pyarrow reads what the others send.
"""

import functools
import re
import struct
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from types import NoneType
from typing import Any, NamedTuple

KEY_KINDS = (str, int)
VALUE_KINDS = (str, int, float, NoneType)
TEXT_KINDS = (str, bytes)
PLAIN_NUMBER = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]{1,9})?|")
"""A number or an empty text. Arrow's 38 digits hold the sum of any batch of such numbers."""

# For fewer records than these, Python takes less time than a call of Arrow, and than its import.
FEWEST_FOR_ARROW = 2_000
FEWEST_TO_IMPORT_ARROW = 300_000
_MOST_BYTES_FOR_ARROW = 1 << 30  # Arrow's offsets have 32 bits.
_OLDEST_ARROW = 21
_ITEMS_TO_JUDGE = 50_000
_NUMBER_FORMATS: dict[type, Any] = {int: "q", float: "d"}


@dataclass(frozen=True)
class Column:
    """Items of one type. A number takes eight bytes. A text is a NUL byte and then its UTF-8."""

    kind: type
    count: int
    data: bytes
    is_constant: bool = False
    """Whether all items are the same int, as in a word count. `data` then has the int once."""

    @staticmethod
    def pack(kind: type, items: Sequence[Any]) -> "Column":
        """Return the items as a Column. Raise ValueError if an item does not fit.

        >>> Column.pack(str, ["a", "é"]).data
        b'\\x00a\\x00\\xc3\\xa9'
        """
        if kind is int and len(items) > 1 and _are_all_equal(items):
            return Column(kind, len(items), Column.pack(kind, items[:1]).data, is_constant=True)
        data = b""
        if kind in TEXT_KINDS:
            data = b"\0" + ("\0".join(items).encode() if kind is str else b"\0".join(items))
            if data.count(0) != len(items):
                raise ValueError("a text holds a NUL")
        elif kind is not NoneType:
            try:
                data = struct.pack(f"{len(items)}{_NUMBER_FORMATS[kind]}", *items)
            except struct.error as error:
                raise ValueError(error) from None
        return Column(kind, len(items), data)

    @staticmethod
    def join(columns: Sequence["Column"]) -> "Column":
        count = sum(column.count for column in columns)
        first = columns[0]
        if first.is_constant and all(each.has_only(first.data) for each in columns):
            return replace(first, count=count)
        return Column(first.kind, count, b"".join(column.in_full() for column in columns))

    def has_only(self, number: bytes) -> bool:
        return self.data == number and (self.is_constant or self.count == 1)

    def has_empty_text(self) -> bool:
        return b"\0\0" in self.data or self.data.endswith(b"\0")

    def in_full(self) -> bytes:
        """Return the bytes of every item."""
        return self.data * self.count if self.is_constant else self.data

    def unpack(self) -> list[Any]:
        if self.kind is str:
            return self.data.decode().split("\0")[1:]
        if self.kind is bytes:
            return self.data.split(b"\0")[1:]
        if self.kind is NoneType:
            return [None] * self.count
        return memoryview(self.in_full()).cast(_NUMBER_FORMATS[self.kind]).tolist()

    def repeats(self) -> bool:
        """Tell whether the first items come more than twice each, so that grouping them pays."""
        count = min(self.count, _ITEMS_TO_JUDGE)
        if self.kind is str:
            items: Sequence[Any] = self.data.split(b"\0", count + 1)[1 : count + 1]
        else:
            items = memoryview(self.in_full()).cast("q")[:count]
        return count > 2 * len(set(items))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.unpack())


def _are_all_equal(items: Sequence[Any]) -> bool:
    return items[0] == items[-1] and items.count(items[0]) == len(items)


class Columns(NamedTuple):
    """Some records' keys, and their values."""

    keys: Column
    values: Column

    @property
    def size(self) -> int:
        return len(self.keys.data) + len(self.values.data)

    @property
    def kinds(self) -> tuple[type, type]:
        return self.keys.kind, self.values.kind

    @staticmethod
    def join(parts: Sequence["Columns"]) -> "Columns":
        """Return the records of several Columns that have the same kinds."""
        all_keys, all_values = zip(*parts)
        return Columns(Column.join(all_keys), Column.join(all_values))


def is_for_arrow(columns: Columns) -> bool:
    """Tell whether Arrow is to work on these records."""
    return columns.size < _MOST_BYTES_FOR_ARROW and is_worth_arrow(columns.keys.count)


def is_worth_arrow(count: int) -> bool:
    """Tell whether Arrow is quicker for this many records, and pyarrow is installed."""
    fewest = FEWEST_FOR_ARROW if "pyarrow._acero" in sys.modules else FEWEST_TO_IMPORT_ARROW
    return count >= fewest and _has_arrow()


@functools.cache
def _has_arrow() -> bool:
    try:
        import pyarrow
        import pyarrow._acero
    except ImportError:
        return False
    return int(pyarrow.__version__.partition(".")[0]) >= _OLDEST_ARROW
