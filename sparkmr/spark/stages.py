"""A plan's steps as RDD stages, and those stages' progress."""

import pickle
from contextlib import ExitStack
from dataclasses import replace
from operator import itemgetter
from typing import Any

from pyspark import RDD, Accumulator, SparkContext, StorageLevel

from sparkmr.plan.make_plan import Plan
from sparkmr.plan.steps import StepPlan
from sparkmr.shipping.bundle import Bundle
from sparkmr.spark import internals
from sparkmr.spark.file_systems import FileSystems
from sparkmr.spark.outcome import StageProgress
from sparkmr.spark.pickling import PickledStep
from sparkmr.spark.worker import ResultsByTask, TaskFunction, merge_failing_the_job
from sparkmr.step import Step
from sparkmr.task.shuffle import partials
from sparkmr.task.shuffle.buckets import BucketKey
from sparkmr.task.shuffle.partials import Piece


def add_stages(
    rdd: RDD[Any],
    plan: Plan,
    pickled_steps: list[PickledStep],
    bundle: Bundle,
    at_end: ExitStack,
    accumulator: Accumulator[ResultsByTask] | None = None,
    file_systems: FileSystems | None = None,
) -> RDD[bytes]:
    """Return the last step's blocks, for an RDD of the input's.

    Under -totalOrder, all but the last stages run now. What they keep is released by `at_end`.
    """
    for step_plan, pickled_step in zip(plan.steps, pickled_steps):
        map_function = TaskFunction(
            side="map",
            plan=replace(step_plan, step=Step()),
            pickled_step=pickled_step,
            bundle=bundle,
            in_transform=plan.input is None,
            accumulator=accumulator,
        )
        # Blocks of records become partial results, sorted runs or, with no reducers, output.
        rdd = rdd.mapPartitionsWithIndex(map_function)
        if step_plan.bad_record_limit:
            assert file_systems
            rdd = file_systems.take_out_side_files(rdd)
        if not step_plan.reducers:
            continue
        if step_plan.aggregation:
            rdd = _aggregate(rdd.map(pickle.loads), step_plan)
        if step_plan.combine_tasks:
            # Buckets of partial results become sorted runs.
            rdd = rdd.mapPartitionsWithIndex(replace(map_function, side="combine"))
        if step_plan.cuts_ranges:
            rdd = _cut_into_ranges(keep_on_disk(rdd, at_end), map_function)
        if not step_plan.reducers_get_buckets:
            rdd = internals.partition_bytes(rdd.flatMap(_with_reducer), step_plan.reducers)
        # Each reducer's runs, or buckets, become blocks of output.
        rdd = rdd.mapPartitionsWithIndex(replace(map_function, side="reduce"))
    return rdd


def keep_on_disk(blocks: RDD[bytes], at_end: ExitStack) -> RDD[bytes]:
    """Have Spark keep the blocks once they are computed, so that the user's code runs only once."""
    kept = internals.from_java_bytes(internals.to_java_bytes(blocks), blocks.context)
    kept.persist(StorageLevel.DISK_ONLY)
    at_end.callback(kept.unpersist)
    return kept


def _cut_into_ranges(runs: RDD[bytes], map_function: TaskFunction) -> RDD[bytes]:
    """Compute and sample the runs, and return them cut into a range for each reducer."""
    function = replace(map_function, accumulator=None)
    samples = runs.mapPartitionsWithIndex(replace(function, side="sample")).collect()
    return runs.mapPartitionsWithIndex(replace(function, side="route", key_samples=samples))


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


def progress(sc: SparkContext, job_group: str, plan: Plan) -> list[StageProgress]:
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
    for name, stage_id in zip(_stage_names(plan), stage_ids):
        if stage := tracker.getStageInfo(stage_id):
            stages.append(StageProgress(name, stage.numCompletedTasks, stage.numTasks))
    return stages


def _stage_names(plan: Plan) -> list[str]:
    """Return a name for each of Spark's stages. A reduce and the next step's map share one."""
    stages: list[list[str]] = [[]]
    for step_plan in plan.steps:
        number = f" {step_plan.number}" if len(plan.steps) > 1 else ""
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
