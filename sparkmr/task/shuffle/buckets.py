"""Both ends of `reduceByKey` and `combineByKey`: records are sent in buckets, and read back.

Spark holds a bucket in memory whole, and looks at its memory only every thousand records or so,
whatever their size. So a map task has a limited share of each bucket. What a combiner fails to
shrink to that travels apart, in fragments under keys of their own, and leaves its place behind.

    (bucket,)                            -> a Piece
    (bucket, map task, piece, fragment)  -> a Piece with part of that piece's pickle
"""

import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sparkmr.task.shuffle import keys, runs
from sparkmr.task.shuffle.partials import Piece
from sparkmr.task.shuffle.runs import UNPICKLED_GROWTH, RecordBatch
from sparkmr.task.spool import Extent
from sparkmr.task.state import Task

BucketKey = tuple[int, ...]
"""A key of Spark's. Its first item is the bucket, which chooses the partition."""

Buckets = Iterable[tuple[BucketKey, list[Piece]]]
"""One partition of what `reduceByKey` or `combineByKey` gives."""

_FRAGMENT_SIZE = 256 << 10


class BucketWriter:
    """Puts a map task's partial results in its outbox, each block a pickled (key, Piece)."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._plan = task.plan
        self._pieces_sent: dict[int, int] = defaultdict(int)
        self._share_used: dict[int, int] = defaultdict(int)

    def send(self, records: RecordBatch) -> None:
        """Send one piece to each bucket that has any of these records."""
        plan = self._plan
        records = records.ungrouped()
        is_plain = (
            plan.combiner == "stock"
            and not keys.has_custom_class(records.keys)
            and not keys.has_custom_class(records.values or ())
        )
        by_bucket = runs.partition(keys.partitions(plan, records.keys, plan.buckets))
        for bucket, indexes in by_bucket.items():
            self._send_piece(bucket, records.select(indexes), is_plain)
        if sample := keys.sample_for_first_reducer(plan, records.keys):
            # The bucket after the last one goes to the first partition.
            self._send_piece(plan.buckets, RecordBatch(sample, sample), is_plain=False)

    def close(self) -> None:
        """Send each bucket an empty piece that reaches to where the next task starts."""
        if self._plan.combiner != "stock":  # No other pieces are joined while Spark merges.
            return
        index = self._task.index
        for bucket in range(self._plan.buckets):
            start = index, self._pieces_sent[bucket]
            self._put((bucket,), Piece(start, (index + 1, 0), {}, size=0, is_plain=True))

    def _send_piece(self, bucket: int, records: RecordBatch, is_plain: bool) -> None:
        data = self._task.pickle_records((records.keys, records.values))
        index, number = self._task.index, self._pieces_sent[bucket]
        self._pieces_sent[bucket] += 1
        size = UNPICKLED_GROWTH * len(data)
        piece = Piece((index, number), (index, number + 1), data, size, is_plain)

        size_in_spark = size if is_plain else len(data)  # Joining unpickles a piece.
        if self._share_used[bucket] + size_in_spark <= self._plan.bucket_share:
            self._share_used[bucket] += size_in_spark
            self._put((bucket,), piece)
            return
        self._put((bucket,), piece._replace(records=None, is_plain=False))
        for offset in range(0, len(data), _FRAGMENT_SIZE):
            fragment = piece._replace(records=data[offset : offset + _FRAGMENT_SIZE])
            self._put((bucket, index, number, offset), fragment)

    def _put(self, key: BucketKey, piece: Piece) -> None:
        self._task.outbox.add(pickle.dumps((key, piece)))


class Groups(NamedTuple):
    """Some keys, each with its partial results in the input's order."""

    by_key: dict[Any, list[Any]]
    size: int


def read_buckets(task: Task, buckets: Buckets) -> Iterator[Groups]:
    """Yield the keys of each bucket. One that does not fit in the buffer comes in several parts."""
    with task.must_succeed("shuffle"):
        for bucket, pieces in _whole_buckets(task, buckets):
            if bucket == task.plan.buckets:
                keys.check_kinds([key for piece in pieces for key, _ in piece.pairs()])
            else:
                yield from _group_by_key(pieces, task.plan.buffer_size)


def _whole_buckets(task: Task, buckets: Buckets) -> Iterator[tuple[int, Iterable[Piece]]]:
    """Yield each bucket's pieces. Those of which some travel apart wait on disk until the end."""
    spool = task.new_spool()
    waiting: dict[int, Extent] = {}
    fragments: dict[BucketKey, dict[int, Extent]] = defaultdict(dict)
    for key, pieces in buckets:
        if len(key) > 1:
            (fragment,) = pieces
            assert isinstance(fragment.records, bytes)
            *whose, offset = key
            fragments[tuple(whose)][offset] = spool.add(fragment.records)
        elif any(piece.records is None for piece in pieces):
            waiting[key[0]] = spool.add(pickle.dumps(pieces))
        else:
            yield key[0], pieces

    def made_whole(bucket: int, pieces: list[Piece]) -> Iterator[Piece]:
        for piece in pieces:
            if piece.records is None:
                by_offset = fragments[bucket, *piece.start]
                data = b"".join(spool.read(by_offset[offset]) for offset in sorted(by_offset))
                piece = piece._replace(records=data)
            yield piece

    for bucket, extent in waiting.items():
        yield bucket, made_whole(bucket, pickle.loads(spool.read(extent)))


def _group_by_key(pieces: Iterable[Piece], limit: int) -> Iterator[Groups]:
    by_key: dict[Any, list[Any]] = defaultdict(list)
    size = 0
    for piece in pieces:
        if by_key and size + piece.size > limit:
            yield Groups(by_key, size)
            by_key, size = defaultdict(list), 0
        for key, value in piece.pairs():
            by_key[key].append(value)
        size += piece.size
    if by_key:
        yield Groups(by_key, size)
