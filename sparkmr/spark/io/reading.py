"""Reading: one source as an RDD, before Python has turned its items into blocks."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from pyspark import RDD


class Reading(NamedTuple):
    items: RDD[Any]
    to_blocks: Callable[[Iterable[Any]], Iterator[Any]]
    """Turns one partition's items into blocks."""

    def blocks(self) -> RDD[Any]:
        return self.items.mapPartitions(self.to_blocks)


def blocks_in_turn(readings: Sequence[Reading]) -> RDD[Any]:
    """Return the blocks of all the sources, whose partitions follow each other.

    The union is of the items, since a union of blocks would pickle each block for a second worker.
    """
    if len(readings) == 1:
        return readings[0].blocks()
    ends = list(accumulate(reading.items.getNumPartitions() for reading in readings))
    functions = [reading.to_blocks for reading in readings]
    union = readings[0].items.context.union([reading.items for reading in readings])
    return union.mapPartitionsWithIndex(
        lambda index, items: functions[bisect_right(ends, index)](items)
    )
