"""The driver's handle on InputSplits.java."""

from functools import partial
from itertools import chain
from typing import Any

from pyspark import SparkContext

from sparkmr.bridge_blocks import from_jvm
from sparkmr.hadoop.splits import Split
from sparkmr.spark import internals
from sparkmr.spark.io.reading import Reading
from sparkmr.spark.io.split_text import describe_tasks, parse_split


class JavaSplits:
    """The splits that an InputFormat makes. The JVM keeps them, by their numbers."""

    def __init__(self, sc: SparkContext, conf: Any, patterns: list[str], source: int = 0) -> None:
        self._source = source
        self._sc = sc
        self._in_jvm = internals.jvm().sparkmr.InputSplits(conf, "\0".join(patterns))

    def cut(self, size: int, count: int) -> list[Split]:
        """Have the InputFormat make splits of this size."""
        descriptions = self._in_jvm.cut(size, count).split("\0")[:-1]
        return [parse_split(text)._replace(source=self._source) for text in descriptions]

    def piece(self, of_file: Split, start: int, end: int, piece: object) -> Split:
        """Return a new split, for a range of the same file as `of_file`."""
        number = self._in_jvm.addPiece(of_file.number, start, end - start)
        return of_file._replace(start=start, length=end - start, number=number, piece=piece)

    def read(self, tasks: list[list[Split]], served: bool = False, first_rank: int = 0) -> Reading:
        """Return the reading of some of the splits, with a partition for each task.

        If they are `served`, each split is one FileBlock.
        """
        context = internals.java_context(self._sc)
        if tasks:
            messages = self._in_jvm.read(context, describe_tasks(tasks), served)
        else:
            messages = context.emptyRDD()
        pieces = {rank: split.piece for rank, split in enumerate(chain(*tasks)) if split.piece}
        to_blocks = partial(from_jvm, pieces=pieces, source=self._source, first_rank=first_rank)
        return Reading(internals.from_java_bytes(messages, self._sc), to_blocks)
