"""A plan's steps as RDD stages, and those stages' progress."""

import pickle
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

from pyspark import RDD, Accumulator, SparkContext, StorageLevel

from sparkmr.plan.steps import StepPlan
from sparkmr.shipping.bundle import Bundle
from sparkmr.spark import internals
from sparkmr.spark.file_systems import FileSystems
from sparkmr.spark.outcome import StageProgress
from sparkmr.spark.pickling import PickledStep
from sparkmr.spark.worker import ResultsByTask, Side, TaskFunction, merge_failing_the_job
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
    must_reach: str | None = None
    """A folder on the driver's disk that every task must be able to see."""

    def add_steps(self, blocks: RDD[Any], steps: Sequence[StepPlan]) -> RDD[bytes]:
        """Return the last step's blocks, for an RDD of those that the first takes.

        Under -totalOrder, all but the last stages run now.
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
            rdd = internals.partition_bytes(rdd.flatMap(_with_reducer), step_plan.reducers)
        # Each reducer's runs, or buckets, become blocks of output.
        return rdd.mapPartitionsWithIndex(self._function("reduce", step_plan))

    def _cut_into_ranges(self, runs: RDD[bytes], step_plan: StepPlan) -> RDD[bytes]:
        """Compute and sample the runs, and return them cut into a range for each reducer."""
        sample = replace(self._function("sample", step_plan), accumulator=None)
        samples = runs.mapPartitionsWithIndex(sample).collect()
        return runs.mapPartitionsWithIndex(replace(sample, side="route", key_samples=samples))

    def _function(self, side: Side, step_plan: StepPlan) -> TaskFunction:
        return TaskFunction(
            side=side,
            plan=replace(step_plan, step=Step()),
            pickled_step=self.pickled_steps[step_plan.number - 1],
            bundle=self.bundle,
            in_transform=self.file_systems is None,
            accumulator=self.accumulator,
            must_reach=self.must_reach,
        )


def keep_on_disk(blocks: RDD[bytes], at_end: ExitStack) -> RDD[bytes]:
    """Have Spark keep the blocks once they are computed, so that the user's code runs only once."""
    kept = internals.from_java_bytes(internals.to_java_bytes(blocks), blocks.context)
    kept.persist(StorageLevel.DISK_ONLY)
    at_end.callback(kept.unpersist)
    return kept


def _with_reducer(block: bytes) -> tuple[bytes, bytes]:
    """Return the eight bytes of a block's header that name its reducer, and then the block."""
    return block[:8], block


def _aggregate(pieces: RDD[tuple[BucketKey, Piece]], step_plan: StepPlan) -> RDD[Any]:
    """Bring each bucket's pieces from all the map tasks together, in the input's order."""
    partitions = step_plan.bucket_partitions
    bucket_of = itemgetter(0)
    if step_plan.aggregation == "reduceByKey":
        reduce = merge_failing_the_job(partials.reduce_function(step_plan), step_plan.number)
        return pieces.mapValues(partials.create_combiner).reduceByKey(reduce, partitions, bucket_of)
    return pieces.combineByKey(
        partials.create_combiner,
        partials.merge_value,
        partials.merge_combiners,
        partitions,
        bucket_of,
    )


def progress(sc: SparkContext, job_group: str, names: list[str]) -> list[StageProgress]:
    """Return how far each stage of a running job has come."""
    tracker = sc.statusTracker()
    stage_ids: list[int] = []
    finished = 0
    for job_id in sorted(tracker.getJobIdsForGroup(job_group)):
        if job := tracker.getJobInfo(job_id):
            # Each of Spark's jobs lists the shuffles of the one before again, and skips them.
            stage_ids += sorted(job.stageIds)[finished:]
            finished = len(job.stageIds) - 1
    stages = []
    for name, stage_id in zip(names, stage_ids):
        if stage := tracker.getStageInfo(stage_id):
            stages.append(StageProgress(name, stage.numCompletedTasks, stage.numTasks))
    return stages


def stage_names(steps: Sequence[StepPlan], numbered: bool) -> list[str]:
    """Return a name for each of Spark's stages. A reduce and the next step's map share one."""
    stages: list[list[str]] = [[]]
    for step_plan in steps:
        number = f" {step_plan.number}" if numbered else ""
        stages[-1].append(f"map{number}")
        if step_plan.combine_tasks:
            stages.append([f"combine{number}"])
        if step_plan.cuts_ranges:
            stages.append(["ranges"])
        if step_plan.reducers:
            stages.append([f"reduce{number}"])
        if step_plan.writer == "rows":
            stages.append(["write"])
    return [", ".join(stage) for stage in stages]
