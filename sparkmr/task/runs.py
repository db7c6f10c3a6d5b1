"""Sorted runs: the form in which every shuffle travels.

A map task sorts its buffer and cuts each reducer's share, a run, into blocks. Spark moves the
blocks without looking inside. A reducer merges its runs, holding one block of each at a time.
An entry of a run is (key, values), or (line, count) in a Streaming step.
"""

import pickle
import struct
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from sparkmr.task.spool import Spool
from sparkmr.task.task import Task

Entry = tuple[Any, Any]
Order = Callable[[Entry], Any]
first, second = itemgetter(0), itemgetter(1)

_HEADER = struct.Struct(">qiiiB")
_MOST_ENTRIES = 4096
_MOST_RUNS = 256
_UNPICKLED = 8  # about how many times larger a block is once it is loaded


class Header(NamedTuple):
    reducer: int
    """First and in 8 bytes, which is how Spark's Python shuffle wants it."""
    map_task: int
    spill: int
    number: int
    ordering: int
    """Which of its shuffle's orderings the run needs. The highest among a reducer's runs wins."""


def send(
    task: Task, entries: list[Entry], reducers: Iterable[int], spill: int, ordering: int
) -> None:
    """Put sorted entries in the task's outbox. `reducers` is lazy, and says where each goes."""
    runs = {0: entries}
    if task.plan.reducers > 1:
        runs = defaultdict(list)
        for reducer, entry in zip(reducers, entries):
            runs[reducer].append(entry)
    for reducer, run in runs.items():
        for number, block in enumerate(_blocks(task, run)):
            task.outbox.add(_HEADER.pack(reducer, task.index, spill, number, ordering) + block)


def send_sample(task: Task, key: Any, spill: int) -> None:
    """Show reducer 0 one key, so that it sees kinds of keys that are mixed across reducers."""
    task.outbox.add(_HEADER.pack(0, task.index, spill, -1, 0) + task.dumps(key))


def reducer_of(block: bytes) -> int:
    return Header(*_HEADER.unpack_from(block)).reducer


def _blocks(task: Task, entries: Sequence[Entry]) -> Iterator[bytes]:
    """Pickle entries in blocks of bounded size. A hot key's values span several."""
    target = min(task.plan.buffer_size // 64, 1 << 17) + 64
    start, count = 0, 64
    while piece := entries[start : start + count]:
        # Two columns pickle faster than many pairs.
        block = task.dumps((list(map(first, piece)), list(map(second, piece))))
        key, values = piece[0]
        if len(block) > 2 * target and len(piece) > 1:
            count = len(piece) * target // len(block) or 1
            continue
        if len(block) > 2 * target and isinstance(values, list) and len(values) > 1:
            step = len(values) * target // len(block) or 1
            for at in range(0, len(values), step):
                yield from _blocks(task, [(key, values[at : at + step])])
        else:
            yield block
        start += len(piece)
        if len(block) < target:
            count = min(2 * count, _MOST_ENTRIES)


class Runs:
    """What one reducer was sent. It waits on disk, unless it is small."""

    def __init__(self, task: Task, blocks: Iterable[bytes]) -> None:
        self._task = task
        self._spool = task.spool()
        self.samples: list[Any] = []
        self.ordering = 0
        found = []
        for block in blocks:
            header = Header(*_HEADER.unpack_from(block))
            body = memoryview(block)[_HEADER.size :]
            if header.number < 0:
                self.samples.append(pickle.loads(body))
            else:
                found.append((header, self._spool.add(body)))
                self.ordering = max(self.ordering, header.ordering)
        # Blocks arrive in any order. Sorted, they give a key's values in the input's order.
        runs: dict[tuple[int, int], list[Spool.Place]] = defaultdict(list)
        for header, place in sorted(found):
            runs[header.map_task, header.spill].append(place)
        self._runs = list(runs.values())

    def merged(self, order: Order) -> Iterator[list[Entry]]:
        """All the entries in order, a batch at a time."""
        runs = self._runs
        while len(groups := self._fitting(runs)) > 1:
            runs = [
                [
                    self._spool.add(block)
                    for batch in _merge(map(self._load, group), order)
                    for block in _blocks(self._task, batch)
                ]
                for group in groups
            ]
        return _merge(map(self._load, runs), order)

    def _fitting(self, runs: list[list[Spool.Place]]) -> list[list[list[Spool.Place]]]:
        """Neighbouring runs, in groups of which one block each fits in the buffer."""
        groups: list[list[list[Spool.Place]]] = [[]]
        used = 0
        for run in runs:
            need = _UNPICKLED * max(place.size for place in run)
            full = used + need > self._task.plan.buffer_size or len(groups[-1]) == _MOST_RUNS
            if full and len(groups[-1]) > 1:
                groups.append([])
                used = 0
            groups[-1].append(run)
            used += need
        return groups

    def _load(self, run: list[Spool.Place]) -> Iterator[list[Entry]]:
        for place in run:
            yield list(zip(*pickle.loads(self._spool.read(place))))


def _merge(runs: Iterable[Iterator[list[Entry]]], order: Order) -> Iterator[list[Entry]]:
    """A stable merge, by slices: list.sort joins sorted pieces far faster than heapq.merge."""
    heads = [(next(run), run) for run in runs]
    while heads:
        # Nothing still unread sorts before the smallest of the blocks' last entries.
        ends = [order(block[-1]) for block, _ in heads]
        spent = min(range(len(ends)), key=ends.__getitem__)
        batch: list[Entry] = []
        for index, (block, _) in enumerate(heads):
            find = bisect_right if index < spent else bisect_left
            cut = len(block) if index == spent else find(block, ends[spent], key=order)
            batch += block[:cut]
            del block[:cut]
        if len(heads) > 1:
            batch.sort(key=order)
        yield batch
        block, run = heads[spent]
        block += next(run, ())
        heads = [head for head in heads if head[0]]
