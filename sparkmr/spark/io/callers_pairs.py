"""A source whose records are a caller's RDD or DataFrame."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from pyspark import RDD, StorageLevel

from sparkmr.core.blocks import PairBlock
from sparkmr.core.format import Format, Pairs
from sparkmr.errors import JobError, short_repr, spark_connect_refused
from sparkmr.hadoop.splits import Split
from sparkmr.plan.listing import Listing
from sparkmr.spark import executors
from sparkmr.spark.io.reading import Reading
from sparkmr.spark.worker.failures import reporting_errors

_PAIRS_PER_BLOCK = 64  # Few, since the records' sizes are unknown.


def as_pairs(source: Any) -> RDD[Any]:
    """Return an RDD as it is, and a DataFrame's rows as values with None as their key."""
    if isinstance(source, RDD):
        return source
    if type(source).__module__.startswith("pyspark.sql.connect."):
        raise spark_connect_refused("this DataFrame is from")
    pairs: RDD[Any] = source.rdd.map(lambda row: (None, row))
    return pairs


class CallersPairs:
    """Each of the RDD's partitions is one map task, and one split."""

    format: Format = Pairs()

    def __init__(self, pairs: RDD[Any], source: int, is_read_twice: bool) -> None:
        self._pairs = pairs
        self._split = Split(source=source)
        self._is_read_twice = is_read_twice
        self.listing = Listing(
            input_uris=[],
            map_tasks=[[] for _ in range(pairs.getNumPartitions())],
            cores=executors.total_cores(pairs.context),
            user=pairs.context.sparkUser(),
            is_size_known=False,
        )

    def read(self) -> Reading:
        """Return the reading of the pairs. The workers must have been sent sparkmr."""
        to_blocks = reporting_errors(partial(_as_blocks, self._split), "input")
        blocks = self._pairs.mapPartitionsWithIndex(to_blocks)
        if self._is_read_twice:  # Spark releases the blocks once nothing refers to them.
            blocks.persist(StorageLevel.DISK_ONLY)
        return Reading(blocks, iter)


def _as_blocks(split: Split, _: int, pairs: Iterable[Any]) -> Iterator[PairBlock]:
    records = []
    for pair in pairs:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise JobError(
                f"the input holds {short_repr(pair)}, which is not a (key, value) pair",
                hint="make pairs first, as with rdd.map(lambda value: (None, value))",
            )
        records.append(pair)
        if len(records) == _PAIRS_PER_BLOCK:
            yield PairBlock(split, records)
            records = []
    yield PairBlock(split, records)
