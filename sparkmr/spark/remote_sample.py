"""Read the records for -preview with Spark, where Python alone cannot read the files."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from pyspark import RDD

from sparkmr.bridge_blocks import FileBlock
from sparkmr.hadoop.splits import Split
from sparkmr.plan.job_plan import Plan
from sparkmr.sample import File, Sample, first_records
from sparkmr.shipping.bundle import Bundle
from sparkmr.spark import distribute, java_errors
from sparkmr.spark.interrupts import interruptibly
from sparkmr.spark.io.callers_pairs import CallersPairs
from sparkmr.spark.io.listed_input import ListedInput
from sparkmr.spark.io.served_input import ServedFiles
from sparkmr.spark.start import secrets_hidden, start

T = TypeVar("T")


def spark_sample(plan: Plan, bundle: Bundle, scratch: str, rdds: Sequence[RDD[Any]]) -> Sample:
    """Return the first records of the input."""
    with secrets_hidden(plan), start(plan, bundle, scratch, rdds) as started:
        distribute.ship_python(started.sc, started.bundle)
        job_input = started.input
        with contextlib.ExitStack() as stack:
            inputs = [each for source in job_input.sources for each in _inputs_of(source, stack)]
            partitions = first_records(plan.with_input_formats(job_input.formats), inputs)
        return Sample(partitions, job_input.listing.file_count, job_input.formats)


def _inputs_of(source: ListedInput | CallersPairs, stack: contextlib.ExitStack) -> list[list[File]]:
    """Return the files of each of a source's paths. A caller's RDD counts as one file."""
    if isinstance(source, CallersPairs):
        return [[take_lazily(source.read().blocks)]]
    read: Callable[[list[Split]], File] = partial(_through_tasks, source)
    if source.format.file_access().reads_at_random:
        read = partial(_in_driver, stack.enter_context(source.served_files()))
    return [list(map(read, files)) for files in source.splits_by_input_and_file()]


def _through_tasks(source: ListedInput, splits: list[Split]) -> File:
    return take_lazily(lambda: source.read([splits]).blocks())


def _in_driver(files: ServedFiles, splits: list[Split]) -> File:
    return (FileBlock(split, partial(files.open, split.uri)) for split in splits)


def take_lazily(make_rdd: Callable[[], RDD[T]]) -> Iterator[T]:
    """Yield an RDD's items, and have Spark read little more than is asked for."""
    rdd = make_rdd()
    taken = 0
    wanted = 2
    while True:
        with java_errors.translated():
            items = interruptibly(partial(rdd.take, wanted))
        yield from items[taken:]
        if len(items) < wanted:
            return
        taken = wanted
        wanted *= 4
