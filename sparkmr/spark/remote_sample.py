"""Read the records for -preview with Spark, where Python alone cannot read the files."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from pyspark import RDD

from sparkmr.plan.job_plan import Plan
from sparkmr.sample import File, Sample, first_records
from sparkmr.shipping.bundle import Bundle
from sparkmr.spark import distribute, java_errors
from sparkmr.spark.interrupts import interruptibly
from sparkmr.spark.start import secrets_hidden, start

T = TypeVar("T")


def spark_sample(plan: Plan, bundle: Bundle, scratch: str) -> Sample:
    """Return the first records of the input."""
    with secrets_hidden(plan), start(plan, bundle, scratch) as started:
        distribute.ship_python(started.sc, started.bundle)
        job_input = started.input
        inputs: list[list[File]] = []
        for files in job_input.splits_by_input_and_file():
            inputs.append([take_lazily(partial(job_input.blocks, [file])) for file in files])
        return Sample(first_records(plan, inputs), job_input.listing.file_count)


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
