"""Compute a job's output into its hidden folder, and watch the limits on the whole job."""

import uuid
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from pyspark import SparkContext

from sparkmr.counters import JOB, Counts
from sparkmr.plan.make_plan import Plan
from sparkmr.shipping.bundle import Bundle
from sparkmr.spark import distribute, internals, stages
from sparkmr.spark.file_systems import FileSystems
from sparkmr.spark.input import Input
from sparkmr.spark.interrupts import interruptibly
from sparkmr.spark.outcome import ShowProgress
from sparkmr.spark.output import OutputFolder
from sparkmr.spark.pickling import PickledStep
from sparkmr.spark.tables import key_folders, write_table
from sparkmr.spark.worker import LastAttemptWins, ResultsByTask
from sparkmr.task.formats.key_folders import check_folder_count


@dataclass(frozen=True)
class Started:
    """A running Spark that has a job's jars, and has listed its input."""

    sc: SparkContext
    file_systems: FileSystems
    bundle: Bundle
    input: Input
    temporary_uri: str
    """A folder that the executors can reach."""


class Execution:
    """One run of a completed plan's stages."""

    def __init__(
        self, started: Started, plan: Plan, pickled_steps: list[PickledStep], folder: OutputFolder
    ) -> None:
        self._started = started
        self._plan = plan
        self._pickled_steps = pickled_steps
        self._folder = folder
        self._accumulator = started.sc.accumulator({}, LastAttemptWins())
        self._job_group = uuid.uuid4().hex

    @property
    def results(self) -> ResultsByTask:
        """The results of the tasks that have finished, in the order of the tasks."""
        so_far = dict(self._accumulator.value)  # Another thread adds to it.
        return {task: so_far[task] for task in sorted(so_far)}

    def write(self, show_progress: ShowProgress) -> None:
        """Run the job into the folder, and show its progress meanwhile."""
        sc = self._started.sc

        def watch() -> None:
            show_progress(stages.progress(sc, self._job_group, self._plan))
            self._check_limits()

        interruptibly(
            self._compute, while_waiting=watch, cancel=partial(sc.cancelJobGroup, self._job_group)
        )
        watch()
        show_progress(None)
        if self._plan.steps[-1].by_key:
            self._folder.check_key_folders(key_folders(self.results.values()))

    def _compute(self) -> None:
        started, plan = self._started, self._plan
        started.sc.setJobGroup(self._job_group, "sparkmr", interruptOnCancel=True)
        bundle = distribute.ship_python(started.sc, started.bundle)
        with ExitStack() as at_end:
            blocks = stages.add_stages(
                started.input.blocks(),
                plan,
                self._pickled_steps,
                bundle,
                at_end,
                self._accumulator,
                started.file_systems,
            )
            if not plan.steps[-1].table:
                self._folder.write(blocks)
                return
            blocks = stages.keep_on_disk(blocks, at_end)
            internals.to_java_bytes(blocks).count()
            self._check_limits()
            write_table(blocks, self._folder, plan, list(self.results.values()))

    def _check_limits(self) -> None:
        """Raise JobError if the tasks that have finished pass a limit together."""
        first_step, last_step = self._plan.steps[0], self._plan.steps[-1]
        if first_step.bad_record_limit:
            maps = {task: result for task, result in self.results.items() if task[:2] == (1, "map")}
            is_all_input = len(maps) >= len(self._started.input.listing.map_tasks)
            first_step.bad_record_limit.check(total_counts(maps), is_all_input=is_all_input)
        if last_step.by_key:
            check_folder_count(key_folders(self.results.values()), last_step.most_folders)


def total_counts(results: ResultsByTask) -> Counts:
    """Add up the tasks' counts, and count the tasks."""
    total: Counts = Counter()
    for (_, side, _), result in results.items():
        total.update(result.counts)
        total[JOB, f"Launched {side} tasks"] += 1
    return total
