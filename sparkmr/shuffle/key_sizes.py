"""Find the keys that have the most records, as a reducer merges its input."""

import contextlib
import heapq
from collections.abc import Sequence
from itertools import compress, count
from typing import Any

from sparkmr.core.task import Task
from sparkmr.errors import shorten
from sparkmr.hadoop.record_text import to_text

LARGEST_KEYS = "largest keys"
"""Under this name, a task reports (records, key as text) for its largest keys."""

KEYS_REPORTED = 10
_LONGEST_TEXT = 200


class KeySizes:
    """Finds the largest keys, from sorted batches of keys. A key may go on in the next batch."""

    def __init__(self, task: Task) -> None:
        self._task = task
        # A heap. Of equal sizes, the first key stays.
        self._largest: list[tuple[int, int, Any]] = []
        self._order = count(0, -1)
        self._last_key: Any = None
        self._last_size = 0

    def add(self, keys: Sequence[Any], sizes: list[int]) -> None:
        """Take some different keys, each with its number of records."""
        if self._last_size and keys[0] == self._last_key:
            sizes[0] += self._last_size
        else:
            self._offer(self._last_key, self._last_size)
        self._last_key, self._last_size = keys[-1], sizes.pop()
        least = self._largest[0][0] if len(self._largest) == KEYS_REPORTED else 0
        if max(sizes, default=0) > least:
            for key, size in compress(zip(keys, sizes), map(least.__lt__, sizes)):
                self._offer(key, size)

    def report(self) -> None:
        self._offer(self._last_key, self._last_size)
        found = self._task.findings[LARGEST_KEYS] = []
        for size, _, key in sorted(self._largest, reverse=True):
            with contextlib.suppress(Exception):  # A class of the user's may have no text.
                found.append((size, shorten(to_text(key), _LONGEST_TEXT)))

    def _offer(self, key: Any, size: int) -> None:
        if size:
            keep = heapq.heappush if len(self._largest) < KEYS_REPORTED else heapq.heappushpop
            keep(self._largest, (size, next(self._order), key))
