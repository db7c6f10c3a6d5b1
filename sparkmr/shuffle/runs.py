"""Sorted runs: the form in which records leave a map task.

Each time that a map task spills its buffer, the task sorts the records for each reducer. One
reducer's sorted records are a run, which is cut into blocks. A block is a Header and then pickled
records.

With millions of records the cost is in Python's own loops and in cache misses. So records are
kept as columns, which built-in functions work on whole, and it is their indexes that are sorted.
"""

import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

from sparkmr.core.task import Task

SortKey = Callable[[Any], Any] | None
"""The `key` argument for sorting, or None if the keys compare as they are."""

KEY_SAMPLE = -1
"""The block number of a block that holds a few keys to look at, and no records."""

UNPICKLED_GROWTH = 8
"""Records take about this many times the size of their pickle once they are loaded."""

_HEADER = struct.Struct(">qiiiB?")
_MAX_KEYS_IN_BLOCK = 4096


class RecordBatch(NamedTuple):
    """Records, as a list of keys and a list of values."""

    keys: list[Any]
    values: list[Any] | None
    """None where the key is the whole record."""
    grouped: bool = False
    """Whether each of `values` stands for all the records of its key: a list, or a count."""

    def select(self, indexes: Sequence[int]) -> "RecordBatch":
        """Return the records at these indexes, in their order."""
        keys, values = self.keys, self.values
        if isinstance(indexes, range):
            span = slice(indexes.start, indexes.stop)
            return RecordBatch(keys[span], None if values is None else values[span], self.grouped)
        selected_keys = [keys[index] for index in indexes]
        selected_values = None if values is None else [values[index] for index in indexes]
        return RecordBatch(selected_keys, selected_values, self.grouped)

    # The rest is for Python objects, whose groups are lists.

    def count_records(self) -> int:
        return sum(map(len, self.values or ())) if self.grouped else len(self.keys)

    def keys_repeat(self) -> bool:
        """Tell whether the records are in groups that are large enough to be worth keeping."""
        return self.count_records() > 2 * len(self.keys)

    def in_groups_of(self, size: int) -> "RecordBatch":
        """Return grouped records with each larger group cut up, and its key repeated."""
        if max(map(len, self.values or ()), default=0) <= size:
            return self
        keys, groups = [], []
        for key, group in zip(self.keys, self.values or ()):
            for start in range(0, len(group), size):
                keys.append(key)
                groups.append(group[start : start + size])
        return RecordBatch(keys, groups, grouped=True)

    def ungrouped(self) -> "RecordBatch":
        """Return the records one by one, each key as often as it has values."""
        if not self.grouped:
            return self
        groups = self.values or []
        keys = chain.from_iterable(map(repeat, self.keys, map(len, groups)))
        return RecordBatch(list(keys), list(chain.from_iterable(groups)))


class Header(NamedTuple):
    """The start of each block. Sorting headers puts blocks in the order of the input."""

    reducer: int
    """The first 8 bytes, which is where Spark's Python shuffle reads a block's partition."""
    task: int
    """The index of the task that made the block."""
    spill: int
    block_number: int
    sort_order: int
    """How the keys were sorted, where 0 is by plain `<`.

    For objects, 1 is by `keys.sort_key`. For lines, it is an index into `line_records.KEY_TYPES`.
    """
    grouped: bool

    def pack(self) -> bytes:
        return _HEADER.pack(*self)


def split_header(block: bytes) -> tuple[Header, memoryview]:
    """Return a block's header, and the pickle that follows it."""
    return Header(*_HEADER.unpack_from(block)), memoryview(block)[_HEADER.size :]


def partition_and_sort(
    keys: list[Any], sort_key: SortKey, partitions: Iterable[int] | None
) -> dict[int, list[int]]:
    """Return the indexes of each reducer's keys, in sorted order.

    `partitions` gives the reducer of each key, and is None if there is only one reducer.
    """
    by_reducer: dict[int, list[int]] = defaultdict(list)
    if partitions is not None:
        for index, reducer in enumerate(partitions):
            by_reducer[reducer].append(index)
    elif keys:
        by_reducer[0] = list(range(len(keys)))
    ranks = list(map(sort_key, keys)) if sort_key else keys
    for indexes in by_reducer.values():
        indexes.sort(key=ranks.__getitem__)
    return by_reducer


def as_blocks(
    task: Task, records: RecordBatch, by_reducer: Mapping[int, Sequence[int]], sort_order: int
) -> Iterator[bytes]:
    """Yield the blocks of one spill, which is one run for each reducer."""
    spill = task.next_spill()
    for reducer, indexes in by_reducer.items():
        for number, block in enumerate(pickle_blocks(task, records, indexes)):
            header = Header(reducer, task.index, spill, number, sort_order, records.grouped)
            yield header.pack() + block


def send_key_sample(task: Task, keys: list[Any]) -> None:
    """Send a few keys to the first reducer, apart from the records."""
    header = Header(0, task.index, 0, KEY_SAMPLE, sort_order=0, grouped=False)
    task.outbox.add(header.pack() + task.pickle_records(keys))


def pickle_blocks(task: Task, records: RecordBatch, indexes: Sequence[int]) -> Iterator[bytes]:
    """Pickle the records at these indexes, in blocks of bounded size.

    A pickle's size is only known once it is made, so the number of keys in a block adapts.
    """
    target_size = min(task.plan.buffer_size // 64, 1 << 17) + 64
    start = 0
    count = 64
    while start < len(indexes):
        keys, values, grouped = records.select(indexes[start : start + count])
        block = task.pickle_records((keys, values))
        too_large = len(block) > 2 * target_size
        if too_large and len(keys) > 1:
            count = max(len(keys) * target_size // len(block), 1)
            continue
        if too_large and grouped and values and isinstance(values[0], list) and len(values[0]) > 1:
            # One key has too many values, so it goes on through several blocks.
            group = values[0]
            per_block = max(len(group) * target_size // len(block), 1)
            for first in range(0, len(group), per_block):
                piece = RecordBatch(keys, [group[first : first + per_block]], grouped=True)
                yield from pickle_blocks(task, piece, [0])
        else:
            yield block
        start += len(keys)
        if len(block) < target_size:
            count = min(2 * count, _MAX_KEYS_IN_BLOCK)
