"""PlainBatch: the lists that a map fills, for as long as its records are all of one plain kind."""

from collections.abc import Callable
from typing import Any

from sparkmr.shuffle.columns import KEY_KINDS, PLAIN_NUMBER, VALUE_KINDS, Column, Columns

# A longer text gains nothing from a batch, and must be weighed as soon as it is written.
_LONGEST_TEXT = 1024
_MOST_IN_LISTS = 256  # Few enough to stay in the processor's cache.
_LARGEST_BATCH = 64 << 20
_SHARE_OF_BUFFER = 4  # Arrow needs a few times the batch's size to work on it.
_OFFSET_SIZE = 4


def _is_plain(item: Any) -> bool:
    """Tell whether an item is neither a long text nor NaN."""
    return len(item) < _LONGEST_TEXT if type(item) is str else item == item


class PlainBatch:
    """Lists of plain keys and values, for the caller to append to. One record sets the kinds."""

    def __init__(self, buffer_size: int) -> None:
        self.fits: Callable[[Any], object] = _is_plain
        """Tells whether a value of the right kind may be appended. Any int may."""
        self.key_kind: type | None = None
        self.value_kind: type | None = None
        self.keys: list[Any] = []
        self.values: list[Any] = []
        self.most_in_lists = min(_MOST_IN_LISTS, buffer_size // _LONGEST_TEXT + 1)
        """When the lists are this long, the caller must call `pack`."""
        self._capacity = min(buffer_size // _SHARE_OF_BUFFER, _LARGEST_BATCH)
        self._packed: list[Columns] = []
        self._size = 0

    @property
    def is_full(self) -> bool:
        return self._size >= self._capacity

    def open_for(self, key: Any, value: Any, needs_numbers: bool) -> bool:
        """Take records of this record's kinds from now on. Return False for a record not plain."""
        if type(key) not in KEY_KINDS or type(value) not in VALUE_KINDS or not _is_plain(key):
            return False
        self.fits = PLAIN_NUMBER.fullmatch if needs_numbers and type(value) is str else _is_plain
        if not self.fits(value) or (needs_numbers and value is None):
            return False
        self.key_kind, self.value_kind = type(key), type(value)
        return True

    def close(self) -> None:
        """Take no more records."""
        self.key_kind = self.value_kind = None

    def pack(self) -> bool:
        """Pack the lists into Columns. If an item does not fit, leave them and return False."""
        if not self.keys:
            return True
        try:
            columns = Columns(
                Column.pack(type(self.keys[0]), self.keys),
                Column.pack(type(self.values[0]), self.values),
            )
        except ValueError:
            return False
        self._packed.append(columns)
        self._size += columns.size + _OFFSET_SIZE * len(self.keys)
        self.keys.clear()
        self.values.clear()
        return True

    def take_packed(self) -> Columns | None:
        """Return the records that have been packed, if there are any, and forget them."""
        packed, self._packed, self._size = self._packed, [], 0
        return Columns.join(packed) if packed else None

    def take_unpacked(self) -> list[tuple[Any, Any]]:
        """Return the records in the lists, and forget them."""
        records = list(zip(self.keys, self.values))
        self.keys.clear()
        self.values.clear()
        return records
