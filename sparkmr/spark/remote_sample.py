"""Read the records for -preview with Spark, where Python alone cannot read the files."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from pyspark import RDD

from sparkmr.bridge_blocks import FileBlock
from sparkmr.hadoop.splits import Split
from sparkmr.plan.job_plan import Plan
from sparkmr.sample import File, Sample, first_records
from sparkmr.shipping.bundle import Bundle
from sparkmr.spark import distribute, java_errors
from sparkmr.spark.interrupts import interruptibly
from sparkmr.spark.io.listed_input import ListedInput
from sparkmr.spark.io.served_input import ServedFiles
from sparkmr.spark.start import secrets_hidden, start

T = TypeVar("T")


def spark_sample(plan: Plan, bundle: Bundle, scratch: str) -> Sample:
    """Return the first records of the input."""
    with secrets_hidden(plan), start(plan, bundle, scratch) as started:
        distribute.ship_python(started.sc, started.bundle)
        job_input = started.input
        plan = plan.with_input_format(job_input.format)
        with contextlib.ExitStack() as stack:
            read: Callable[[list[Split]], File] = partial(_through_tasks, job_input)
            if job_input.format.file_access().reads_at_random:
                read = partial(_in_driver, stack.enter_context(job_input.served_files()))
            inputs = [list(map(read, files)) for files in job_input.splits_by_input_and_file()]
            records = first_records(plan, inputs)
        return Sample(records, job_input.listing.file_count, job_input.format)


def _through_tasks(job_input: ListedInput, splits: list[Split]) -> File:
    return take_lazily(partial(job_input.blocks, [splits]))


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
