"""Read the records for -preview with Spark, where Python alone cannot read the files."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from pyspark import RDD

from sparkmr.checkpoint import from_kept_step
from sparkmr.plan.job_plan import Plan
from sparkmr.sample import File, Sample, first_records
from sparkmr.shipping.bundle import Bundle
from sparkmr.spark import distribute, java_errors
from sparkmr.spark.interrupts import interruptibly
from sparkmr.spark.io.checkpoint import Checkpoint
from sparkmr.spark.start import secrets_hidden, start

T = TypeVar("T")


def spark_sample(plan: Plan, bundle: Bundle, scratch: str) -> Sample:
    """Return the first records of the input or, under -fromStep, those of the kept step."""
    with secrets_hidden(plan), start(plan, bundle, scratch) as started:
        distribute.ship_python(started.sc, started.bundle)
        job_input = started.input
        file_count = job_input.listing.file_count
        if plan.first_step.number == 1:
            inputs: list[list[File]] = []
            for files in job_input.splits_by_input_and_file():
                inputs.append([_take_lazily(partial(job_input.blocks, [file])) for file in files])
            return Sample(first_records(plan, inputs), file_count)

        checkpoint = Checkpoint(started.sc, started.file_systems, job_input, plan)
        assert checkpoint.latest
        parts: list[File] = []
        for index in range(len(checkpoint.latest.parts)):
            parts.append(from_kept_step(_take_lazily(partial(checkpoint.blocks, index))))
        return Sample(first_records(plan, [parts]), file_count, checkpoint.latest)


def _take_lazily(make_rdd: Callable[[], RDD[T]]) -> Iterator[T]:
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
