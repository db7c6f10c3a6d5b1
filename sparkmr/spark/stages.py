"""A plan's steps as RDD stages."""

import pickle
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

from pyspark import RDD, Accumulator, StorageLevel

from sparkmr.plan.steps import StepPlan
from sparkmr.shipping.bundle import Bundle
from sparkmr.spark import internals
from sparkmr.spark.io.file_systems import FileSystems
from sparkmr.spark.worker.failures import merge_reporting_errors
from sparkmr.spark.worker.pickling import PickledStep
from sparkmr.spark.worker.results import ResultsByTask, TaskKind
from sparkmr.spark.worker.task_function import TaskFunction
from sparkmr.step import Step
from sparkmr.task.shuffle import partials
from sparkmr.task.shuffle.buckets import BucketKey
from sparkmr.task.shuffle.partials import Piece


@dataclass(frozen=True, kw_only=True)
class Stages:
    """Adds a job's stages to an RDD."""

    pickled_steps: list[PickledStep]
    bundle: Bundle
    at_end: ExitStack
    """Releases what the stages keep on disk."""
    accumulator: Accumulator[ResultsByTask] | None = None
    file_systems: FileSystems | None = None
    """It is None under `transform`, which has no files."""
    shared_folder: str | None = None
    """A folder on the driver's disk that every task must be able to see."""

    def add_steps(self, blocks: RDD[Any], steps: Sequence[StepPlan]) -> RDD[bytes]:
        """Append these steps' stages to the blocks of their input, and return those of the output.

        It is lazy, except that -totalOrder runs the stages before its sample now.
        """
        for step_plan in steps:
            blocks = self._add_step(blocks, step_plan)
        return blocks

    def add_output(self, pairs: RDD[bytes], last_step: StepPlan) -> RDD[bytes]:
        """Return the blocks of output, for the last step's blocks of pairs."""
        return pairs.mapPartitionsWithIndex(self._function("output", last_step))

    def _add_step(self, rdd: RDD[Any], step_plan: StepPlan) -> RDD[bytes]:
        # Blocks of records become partial results, sorted runs or, with no reducers, output.
        rdd = rdd.mapPartitionsWithIndex(self._function("map", step_plan))
        if step_plan.bad_record_limit:
            assert self.file_systems
            rdd = self.file_systems.take_out_side_files(rdd)
        if not step_plan.reducers:
            return rdd
        if step_plan.aggregation:
            rdd = _aggregate(rdd.map(pickle.loads), step_plan)
        if step_plan.combine_tasks:
            # Buckets of partial results become sorted runs.
            rdd = rdd.mapPartitionsWithIndex(self._function("combine", step_plan))
        if step_plan.cuts_ranges:
            rdd = self._cut_into_ranges(keep_on_disk(rdd, self.at_end), step_plan)
        if not step_plan.reducers_get_buckets:
            rdd = internals.partition_bytes(rdd.flatMap(_keyed_by_reducer), step_plan.reducers)
        # Each reducer's runs, or buckets, become blocks of output.
        return rdd.mapPartitionsWithIndex(self._function("reduce", step_plan))

    def _cut_into_ranges(self, runs: RDD[bytes], step_plan: StepPlan) -> RDD[bytes]:
        """Compute and sample the runs, and return them cut into a range for each reducer."""
        sample = replace(self._function("sample", step_plan), accumulator=None)
        samples = runs.mapPartitionsWithIndex(sample).collect()
        return runs.mapPartitionsWithIndex(replace(sample, kind="route", key_samples=samples))

    def _function(self, kind: TaskKind, step_plan: StepPlan) -> TaskFunction:
        return TaskFunction(
            kind=kind,
            plan=replace(step_plan, step=Step()),
            pickled_step=self.pickled_steps[step_plan.number - 1],
            bundle=self.bundle,
            in_transform=self.file_systems is None,
            accumulator=self.accumulator,
            shared_folder=self.shared_folder,
        )


def keep_on_disk(blocks: RDD[bytes], at_end: ExitStack) -> RDD[bytes]:
    """Have Spark keep the blocks once they are computed, so that the user's code runs only once."""
    kept = internals.from_java_bytes(internals.to_java_bytes(blocks), blocks.context)
    kept.persist(StorageLevel.DISK_ONLY)
    at_end.callback(kept.unpersist)
    return kept


def _keyed_by_reducer(block: bytes) -> tuple[bytes, bytes]:
    """Return the eight bytes of a block's header that name its reducer, and then the block."""
    return block[:8], block


def _aggregate(pieces: RDD[tuple[BucketKey, Piece]], step_plan: StepPlan) -> RDD[Any]:
    """Bring each bucket's pieces from all the map tasks together, in the input's order."""
    partitions = step_plan.bucket_partitions
    bucket_of = itemgetter(0)
    if step_plan.aggregation == "reduceByKey":
        reduce = merge_reporting_errors(partials.reduce_function(step_plan), step_plan.number)
        return pieces.mapValues(partials.create_combiner).reduceByKey(reduce, partitions, bucket_of)
    return pieces.combineByKey(
        partials.create_combiner,
        partials.merge_value,
        partials.merge_combiners,
        partitions,
        bucket_of,
    )
