"""The names of a job's stages, and how far each has come."""

from collections.abc import Sequence
from itertools import dropwhile

from pyspark import SparkContext, SparkStageInfo

from sparkmr.core.step_plan import StepPlan
from sparkmr.core.step_stages import stages_of
from sparkmr.spark.outcome import StageProgress


def progress(sc: SparkContext, job_group: str, names: list[str]) -> list[StageProgress]:
    """Return how far each stage of a running job has come."""
    tracker = sc.statusTracker()
    infos: list[SparkStageInfo] = []
    for job_id in sorted(tracker.getJobIdsForGroup(job_group)):
        job = tracker.getJobInfo(job_id)
        stage_ids = sorted(job.stageIds) if job else []
        of_job = [info for info in map(tracker.getStageInfo, stage_ids) if info]
        # Each of Spark's jobs lists the shuffles of the earlier jobs again, and skips them.
        infos += dropwhile(_has_not_run, of_job) if infos else of_job
    return [
        StageProgress(name, info.numCompletedTasks, info.numTasks)
        for name, info in zip(names, infos)
    ]


def _has_not_run(info: SparkStageInfo) -> bool:
    return not (info.numActiveTasks or info.numCompletedTasks)


def stage_names(steps: Sequence[StepPlan], numbered: bool) -> list[str]:
    """Return a name for each of Spark's stages. A reduce and the next step's map share one."""
    in_spark: list[list[str]] = [[]]
    for step_plan in (each for step in steps for each in step.with_sides()):
        for stage in stages_of(step_plan):
            if stage.exchange:
                in_spark.append([])
            in_spark[-1].append(f"{stage.name} {step_plan.number}" if numbered else stage.name)
        if step_plan.side_names:  # Its pairs go to the driver, which ends one of Spark's jobs.
            in_spark.append([])
    return [", ".join(names) for names in in_spark]
