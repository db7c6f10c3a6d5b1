"""`distinct`, which needs all of a key's different values. The values may wait on disk."""

import copy
import pickle
from collections import defaultdict
from collections.abc import Callable, Sequence
from operator import length_hint
from typing import Any, Self

from sparkmr.errors import JobError, short_repr
from sparkmr.spool import Extent, Spool

_MOST_BYTES_IN_MEMORY = 64 << 20
_SIZE_OF_A_VALUE = 128  # With its place in a set, and besides its text.
_SHARES = 256
_DEEPEST = 4  # Values that still share a share at this depth have equal hashes.


def check_countable(value: Any) -> None:
    """Raise JobError unless a set can tell whether it has this value already."""
    if isinstance(value, tuple):
        for item in value:
            check_countable(item)
        return
    try:
        equals_its_copy = copy.deepcopy(value) in {value} and value == value
    except TypeError:
        equals_its_copy = False
    if not equals_its_copy:
        raise JobError(
            f"distinct cannot tell {short_repr(value, 60)} from other values",
            hint="emit text, numbers, dates or tuples, or name a field, as in distinct(driver)",
        )


def different(values: Sequence[Any]) -> list[Any]:
    return list(set(values))


class DifferentValues:
    """One key's different values. If they are many, they go to a spool in shares by hash.

    Equal values are in the same share, so each share can be counted by itself.
    """

    def __init__(self, new_spool: Callable[[], Spool], depth: int = 0) -> None:
        self._new_spool = new_spool
        self._depth = depth
        self._latest: set[Any] = set()
        self._size = 0
        self._spool: Spool | None = None
        self._shares: dict[int, list[Extent]] = defaultdict(list)

    def add(self, values: list[Any]) -> Self:
        known = len(self._latest)
        self._latest.update(values)
        size_of_each = _SIZE_OF_A_VALUE + sum(map(length_hint, values)) // len(values)
        self._size += (len(self._latest) - known) * size_of_each
        if self._size > _MOST_BYTES_IN_MEMORY and self._depth < _DEEPEST:
            self._move_to_spool()
        return self

    def count(self) -> int:
        if self._spool is None:
            return len(self._latest)
        self._move_to_spool()
        total = 0
        for extents in self._shares.values():
            share = DifferentValues(self._new_spool, self._depth + 1)
            for extent in extents:
                share.add(pickle.loads(self._spool.read(extent)))
            total += share.count()
        self._spool.close()
        return total

    def _move_to_spool(self) -> None:
        self._spool = self._spool or self._new_spool()
        depth = self._depth
        by_share = defaultdict(list)
        for value in self._latest:
            by_share[hash((depth, value)) % _SHARES].append(value)
        for share, values in by_share.items():
            self._shares[share].append(self._spool.add(pickle.dumps(values)))
        self._latest.clear()
        self._size = 0
