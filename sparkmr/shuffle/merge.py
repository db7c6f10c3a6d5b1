"""Merge the sorted runs that one reducer receives. Holds one block of each run in memory."""

import pickle
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from sparkmr.core.task import Task
from sparkmr.shuffle import runs
from sparkmr.shuffle.runs import RecordBatch, SortKey
from sparkmr.spool import Extent

_MAX_RUNS_IN_PASS = 256


class _Run(NamedTuple):
    blocks: list[Extent]
    grouped: bool


class ReceivedRuns:
    """All the runs that one reducer was sent. The runs wait on disk, unless they are small."""

    def __init__(
        self, task: Task, blocks: Iterable[bytes], as_groups: Callable[[RecordBatch], list[Any]]
    ) -> None:
        """Take in the blocks.

        Some runs may be grouped and others not. `as_groups` turns the values of an ungrouped run
        into groups of one record each, so that both kinds of run can be merged.
        """
        self._task = task
        self._as_groups = as_groups
        self._spool = task.new_spool()
        self.key_samples: list[Any] = []
        self.sort_order = 0
        """The order to merge in. A run that was sorted with plain `<` is valid under any."""

        received = []
        for block in blocks:
            header, body = runs.split_header(block)
            if header.block_number == runs.KEY_SAMPLE:
                self.key_samples += pickle.loads(body)
            else:
                received.append((header, self._spool.add(body)))
                self.sort_order = max(self.sort_order, header.sort_order)

        # Blocks arrive in any order. Sorted, they give a key's values in the input's order.
        by_spill: dict[tuple[int, int], _Run] = {}
        for header, extent in sorted(received):
            run = by_spill.setdefault((header.task, header.spill), _Run([], header.grouped))
            run.blocks.append(extent)
        self._runs = list(by_spill.values())
        self._grouped = any(run.grouped for run in self._runs)

    def merge(self, sort_key: SortKey) -> Iterator[RecordBatch]:
        """Return all the records in order, a batch at a time.

        If there are too many runs to hold a block of each, some are first merged on disk.
        """
        remaining = self._runs
        while len(passes := self._fit_in_buffer(remaining)) > 1:
            remaining = [self._merge_on_disk(neighbours, sort_key) for neighbours in passes]
        return _merge(map(self._read, remaining), sort_key)

    def _fit_in_buffer(self, all_runs: list[_Run]) -> list[list[_Run]]:
        """Divide runs into lists of neighbours, such that a block of each fits in the buffer."""
        passes: list[list[_Run]] = [[]]
        used = 0
        for run in all_runs:
            needed = runs.UNPICKLED_GROWTH * max(extent.size for extent in run.blocks)
            is_full = used + needed > self._task.plan.buffer_size
            # A pass takes at least two runs, however large, or the merging would never end.
            if len(passes[-1]) == _MAX_RUNS_IN_PASS or (is_full and len(passes[-1]) > 1):
                passes.append([])
                used = 0
            passes[-1].append(run)
            used += needed
        return passes

    def _merge_on_disk(self, neighbours: list[_Run], sort_key: SortKey) -> _Run:
        merged = _Run([], self._grouped)
        for batch in _merge(map(self._read, neighbours), sort_key):
            for block in runs.pickle_blocks(self._task, batch, range(len(batch.keys))):
                merged.blocks.append(self._spool.add(block))
        return merged

    def _read(self, run: _Run) -> Iterator[RecordBatch]:
        for extent in run.blocks:
            keys, values = pickle.loads(self._spool.read(extent))
            if self._grouped and not run.grouped:
                values = self._as_groups(RecordBatch(keys, values))
            yield RecordBatch(keys, values, self._grouped)


def _merge(
    sorted_runs: Iterable[Iterator[RecordBatch]], sort_key: SortKey
) -> Iterator[RecordBatch]:
    """Merge runs of blocks. Equal keys keep the order of their runs.

    The merge works on slices, because list.sort joins sorted pieces far faster than heapq.merge.
    """
    readers = list(sorted_runs)
    blocks = [next(reader) for reader in readers]
    while blocks:
        # No record that is still unread sorts before the smallest of the blocks' last keys.
        last_keys = [block.keys[-1] for block in blocks]
        if sort_key:
            last_keys = list(map(sort_key, last_keys))
        ending = min(range(len(blocks)), key=last_keys.__getitem__)
        yield _take_up_to(last_keys[ending], blocks, ending, sort_key)

        # Only that block is used up. Each of the others keeps at least its last key.
        if (following := next(readers[ending], None)) is not None:
            blocks[ending] = following
        else:
            del blocks[ending], readers[ending]


def _take_up_to(
    limit: Any, blocks: list[RecordBatch], ending: int, sort_key: SortKey
) -> RecordBatch:
    """Move the records up to `limit` out of the blocks, and return them sorted.

    blocks[ending] ends with `limit`, and its run may go on with more of that key. So later runs
    keep their records of that key for now.
    """
    keys: list[Any] = []
    values: list[Any] = []
    for index, block in enumerate(blocks):
        if index < ending:
            count = bisect_right(block.keys, limit, key=sort_key)
        elif index == ending:
            count = len(block.keys)
        else:
            count = bisect_left(block.keys, limit, key=sort_key)
        keys += block.keys[:count]
        del block.keys[:count]
        if block.values:
            values += block.values[:count]
            del block.values[:count]

    if blocks[0].values is None:
        keys.sort(key=sort_key)
        return RecordBatch(keys, None)
    batch = RecordBatch(keys, values, blocks[0].grouped)
    if len(blocks) == 1:
        return batch
    ranks = list(map(sort_key, keys)) if sort_key else keys
    return batch.select(sorted(range(len(ranks)), key=ranks.__getitem__))
