"""The names of a job's stages, and how far each has come."""

from collections.abc import Mapping, Sequence
from itertools import dropwhile

from pyspark import SparkContext, SparkStageInfo

from sparkmr.core.step_plan import StepPlan, all_with_sides
from sparkmr.core.step_stages import stages_of
from sparkmr.spark import internals
from sparkmr.spark.outcome import StageProgress


def progress(
    sc: SparkContext, job_group: str, names: list[str], sizes: Mapping[str, int]
) -> list[StageProgress]:
    """Return how far each stage of a running job has come.

    `sizes` has the input's bytes, by each name that a stage which reads the input starts with.
    """
    tracker = sc.statusTracker()
    infos: list[SparkStageInfo] = []
    for job_id in sorted(tracker.getJobIdsForGroup(job_group)):
        job = tracker.getJobInfo(job_id)
        stage_ids = sorted(job.stageIds) if job else []
        of_job = [info for info in map(tracker.getStageInfo, stage_ids) if info]
        # Each of Spark's jobs lists the shuffles of the earlier jobs again, and skips them.
        infos += dropwhile(_has_not_run, of_job) if infos else of_job
    stages = []
    for name, info in zip(names, infos):
        size = sizes.get(name.partition(",")[0])
        share_read = 0.0
        if size and info.numActiveTasks:
            share_read = internals.bytes_read_by_stage(sc, info.stageId) / size
        stages.append(StageProgress(name, info.numCompletedTasks, info.numTasks, share_read))
    return stages


def stages_that_read(steps: Sequence[StepPlan]) -> list[str]:
    """Return the names that the stages which read the job's input may have."""
    return [
        plan.shown_name(plan.stage_name("map"), numbered=numbered)
        for plan in steps[0].with_sides()
        for numbered in (False, True)
    ]


def _has_not_run(info: SparkStageInfo) -> bool:
    return not (info.numActiveTasks or info.numCompletedTasks)


def stage_names(steps: Sequence[StepPlan], numbered: bool) -> list[str]:
    """Return a name for each of Spark's stages. A reduce and the next step's map share one."""
    in_spark: list[list[str]] = [[]]
    for step_plan in all_with_sides(steps):
        for stage in stages_of(step_plan):
            if stage.exchange:
                in_spark.append([])
            in_spark[-1].append(step_plan.shown_name(stage.name, numbered=numbered))
        if step_plan.side_names:  # A side step's pairs go to the driver, which ends a Spark job.
            in_spark.append([])
    return [", ".join(names) for names in in_spark]
