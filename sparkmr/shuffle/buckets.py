"""Both ends of `reduceByKey` and `combineByKey`: records are sent in buckets, and read back.

PySpark holds a whole bucket in memory. PySpark checks its memory after a thousand records, whatever
their size, and then each time that their number has grown by half. So a map task may put only its
`share` of bytes in a bucket. A piece that would exceed the share *travels apart*: the piece is sent
as small fragments under keys of their own, and an empty piece keeps its position in the bucket.

    (bucket,)                            -> a Piece
    (bucket, map task, piece, fragment)  -> a Piece with part of that piece's pickle
"""

import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from sparkmr.core.task import Task
from sparkmr.shuffle import in_bulk, keys
from sparkmr.shuffle.in_bulk import AnyRecords
from sparkmr.shuffle.key_rules import KeyRules
from sparkmr.shuffle.partials import Piece, add_results
from sparkmr.shuffle.runs import UNPICKLED_GROWTH, RecordBatch
from sparkmr.snapshot import IMMUTABLE_TYPES
from sparkmr.spool import Extent
from sparkmr.stock.aggregation import Aggregation
from sparkmr.stock.numbers import TextDecimal

BucketKey = tuple[int, ...]
"""The key that Spark shuffles. The first item is the bucket, which chooses the partition."""

Buckets = Iterable[tuple[BucketKey, list[Piece]]]
"""One partition of what `reduceByKey` or `combineByKey` gives."""

_FRAGMENT_SIZE = 64 << 10
# A time is not plain, since its tzinfo may be a class of the user's.
_PLAIN_TYPES = {kind for kind in IMMUTABLE_TYPES if not hasattr(kind, "tzinfo")} | {TextDecimal}


@dataclass(frozen=True, kw_only=True)
class BucketRules:
    """How a step's partial results are divided."""

    count: int
    """How many buckets the keys are divided into: a multiple of the tasks that get the buckets."""
    share: int
    """How many bytes one map task may put in one bucket."""
    keys: KeyRules
    stock: Aggregation | None
    """The stock reducers whose partial results the buckets hold, unless user code combines."""
    go_to_reducers: bool
    """Whether the reducers get the buckets, so that a key's bucket decides its reducer."""


class BucketWriter:
    """Puts a map task's partial results in its outbox, each block a pickled (key, Piece)."""

    def __init__(self, task: Task, rules: BucketRules) -> None:
        self._task = task
        self._rules = rules
        self._pieces_sent: dict[int, int] = defaultdict(int)
        self._share_used: dict[int, int] = defaultdict(int)

    def send(self, records: AnyRecords) -> None:
        """Send one piece of a combiner's output to each bucket that has any of its keys."""
        rules = self._rules
        all_keys = list(records.keys)
        is_plain = (
            rules.stock is not None
            and isinstance(records, RecordBatch)  # Columns stay packed, for Arrow to add up.
            and keys.holds_only(_PLAIN_TYPES, all_keys)
            and keys.holds_only(_PLAIN_TYPES, records.values or ())
        )
        if rules.go_to_reducers and rules.keys.reducers > 1:
            buckets = keys.partitions(rules.keys, all_keys, rules.count)
        else:
            buckets = keys.spread(all_keys, rules.count)
        for bucket, its_records in in_bulk.divide(records, buckets).items():
            self._send_piece(bucket, its_records, is_plain)
        if sample := keys.sample_for_first_reducer(rules.keys, all_keys):
            # The bucket after the last one goes to the first partition.
            self._send_piece(rules.count, RecordBatch(sample, sample), is_plain=False)

    def close(self) -> None:
        """End each bucket with an empty piece, which reaches to the next task's first piece."""
        if not self._rules.stock:  # Only a stock reducer's pieces are joined in Spark.
            return
        index = self._task.index
        for bucket, sent in self._pieces_sent.items():
            self._put((bucket,), Piece((index, sent), (index + 1, 0), {}, size=0, is_plain=True))

    def _send_piece(self, bucket: int, records: AnyRecords, is_plain: bool) -> None:
        data = self._task.pickle_records((records.keys, records.values))
        index, number = self._task.index, self._pieces_sent[bucket]
        self._pieces_sent[bucket] += 1
        size = UNPICKLED_GROWTH * len(data)
        piece = Piece((index, number), (index, number + 1), data, size, is_plain)

        size_in_spark = size if is_plain else len(data)  # Joining unpickles a piece.
        if self._share_used[bucket] + size_in_spark <= self._rules.share:
            self._share_used[bucket] += size_in_spark
            self._put((bucket,), piece)
            return
        self._put((bucket,), piece._replace(records=None, is_plain=False))
        for offset in range(0, len(data), _FRAGMENT_SIZE):
            fragment = piece._replace(records=data[offset : offset + _FRAGMENT_SIZE])
            self._put((bucket, index, number, offset), fragment)

    def _put(self, key: BucketKey, piece: Piece) -> None:
        self._task.outbox.add(pickle.dumps((key, piece)))


class Bucket(NamedTuple):
    """The keys of one bucket, or of a part of one that is too large for the buffer."""

    records: AnyRecords
    """Each key with a stock reducer's one partial result, or with a list in the input's order."""
    size: int
    joined: int
    """How many records the bucket's pieces had before they were joined."""


def read_buckets(task: Task, rules: BucketRules, buckets: Buckets) -> Iterator[Bucket]:
    """Yield each bucket of one partition, with its pieces joined."""
    with task.must_succeed("shuffle"):
        for bucket, pieces in _whole_buckets(task, buckets):
            if bucket == rules.count:
                keys.check_kinds([key for piece in pieces for key in piece.load().keys])
                continue
            for neighbours in _fit_in_buffer(pieces, task.plan.buffer_size):
                size = sum(piece.size for piece in neighbours)
                loaded = [piece.load() for piece in neighbours if piece.records]
                joined = sum(map(in_bulk.count_records, loaded))
                yield Bucket(_join(loaded, rules.stock), size, joined)


def _whole_buckets(task: Task, buckets: Buckets) -> Iterator[tuple[int, Iterable[Piece]]]:
    """Yield each bucket's pieces. A bucket with fragments waits on disk until all have come."""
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


def _fit_in_buffer(pieces: Iterable[Piece], buffer_size: int) -> Iterator[list[Piece]]:
    """Divide pieces into lists of neighbours, each of which fits in the buffer."""
    neighbours: list[Piece] = []
    size = 0
    for piece in pieces:
        if neighbours and size + piece.size > buffer_size:
            yield neighbours
            neighbours, size = [], 0
        neighbours.append(piece)
        size += piece.size
    yield neighbours


def _join(loaded: list[AnyRecords], stock: Aggregation | None) -> AnyRecords:
    if not stock:
        groups = defaultdict(list)
        for records in loaded:
            for key, value in zip(records.keys, records.values or ()):
                groups[key].append(value)
        return RecordBatch(list(groups), list(groups.values()), grouped=True)

    columns = in_bulk.as_one_columns(loaded)
    if columns and (folded := in_bulk.add_up(columns, stock)):
        return folded
    results: dict[Any, Any] = {}
    for records in loaded:
        add_results(results, records, stock.add)
    return RecordBatch(list(results), list(results.values()))
