"""Compute a job's output into its hidden folder, and watch the limits on the whole job."""

import time
import uuid
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from pyspark import RDD

from sparkmr import masters
from sparkmr.core.results import ResultsByTask, of_stage, total_counters
from sparkmr.core.step_stages import OUTPUT_STAGE
from sparkmr.counters import JOB, Counters, add_up, by_group
from sparkmr.errors import JobError
from sparkmr.hadoop import paths
from sparkmr.plan.input_warnings import input_warnings, slow_setup_warnings
from sparkmr.plan.job_plan import Plan
from sparkmr.plan.watcher import FinishedTasks
from sparkmr.spark import distribute
from sparkmr.spark.interrupts import interruptibly
from sparkmr.spark.io.delivery import SparkDelivery
from sparkmr.spark.io.staging import OutputFolder
from sparkmr.spark.outcome import ShowProgress, StageProgress
from sparkmr.spark.progress import progress, stage_names, stages_that_read
from sparkmr.spark.rdds import RddBuilder, keep_on_disk
from sparkmr.spark.start import StartedJob
from sparkmr.spark.worker.accumulator import LastAttemptWins
from sparkmr.spark.worker.pickling import PickledCode


class Execution:
    """One run of a completed plan's steps. A Pipeline may choose a subclass."""

    def __init__(
        self,
        started: StartedJob,
        plan: Plan,
        code: PickledCode,
        folder: OutputFolder,
        show_progress: ShowProgress,
        resume_advice: str | None = None,
    ) -> None:
        self._started = started
        self._plan = plan
        self._code = code
        self._folder = folder
        self._show_progress = show_progress
        self._resume_advice = resume_advice
        self._accumulator = started.sc.accumulator({}, LastAttemptWins())
        self._began = time.monotonic()
        self._finished_stages: list[StageProgress] = []
        self.warnings = input_warnings(plan, started.input.listing)
        """The driver's own warnings."""
        self.collected: list[bytes] = []
        """The blocks of the last step, if its pairs go to the caller."""

    @property
    def results(self) -> ResultsByTask:
        """The results of the tasks that have finished, in the order of the tasks."""
        so_far = dict(self._accumulator.value)  # Another thread adds to the original.
        return {task: so_far[task] for task in sorted(so_far)}

    @property
    def task_counters(self) -> Counters:
        """What the job's finished tasks have counted and warned of."""
        results = self.results
        launched = Counter(
            (JOB, f"Launched {stage} tasks")
            for _, stage, _ in results
            if stage != OUTPUT_STAGE.name  # That stage runs none of the job's phases.
        )
        slow_setups = slow_setup_warnings(of_stage(results, 1, "map").values()).by_heading()
        return add_up(total_counters(results), by_group(launched), slow_setups)

    @property
    def counters(self) -> Counters:
        """The job's counters and warnings, as users get them."""
        return add_up(self.task_counters, self.warnings.by_heading())

    @property
    def findings(self) -> dict[str, Any]:
        """What the plan's watchers make of the tasks that have finished."""
        seconds = time.monotonic() - self._began
        tasks = FinishedTasks(self._plan, self._started.input.listing, self.results, seconds)
        found: dict[str, Any] = {}
        for watcher in self._plan.watchers:
            found |= watcher.findings(tasks)
        return found

    @property
    def task_ids(self) -> set[str]:
        """The attempts whose side files belong to the output."""
        return {result.task_id for result in self.results.values()}

    def run(self) -> None:
        """Compute the output, and show the progress meanwhile."""
        started = self._started
        bundle = interruptibly(lambda: distribute.ship_python(started.sc, started.bundle))
        needed = self._plan.manifest.packages
        interruptibly(lambda: distribute.ship_packages(started.sc, needed, bundle.package_archive))
        with ExitStack() as at_end:
            builder = RddBuilder(
                pickled_steps=self._code.steps,
                bundle=bundle,
                at_end=at_end,
                accumulator=self._accumulator,
                file_systems=started.file_systems,
                side_files_uri=self._folder.side_files_uri,
                shared_folder=self._drivers_own_folder(),
            )
            self._run_steps(builder)
        self._show_progress(None)

    def how_to_resume(self, error: JobError) -> str | None:
        """Return what a failed job's error says about going on from the steps that finished."""
        return self._resume_advice if error.step and error.step > 1 else None

    def delete_local_staging(self) -> None:
        """Delete the run's hidden folders on local disk. This needs no JVM."""
        self._folder.delete_local_staging()

    def _run_steps(self, builder: RddBuilder) -> None:
        steps, blocks = self._plan.steps, self._input_blocks()
        self._watch(
            lambda: self._write(builder.add_steps(blocks, steps), builder.at_end),
            [*stage_names(steps, numbered=len(steps) > 1), *steps[-1].output.stage_names()],
        )

    def _input_blocks(self) -> RDD[Any]:
        job_input = self._started.input
        if sources := job_input.to_survey():

            def survey() -> None:
                for source in sources:
                    source.survey()

            names = ["survey", *(f"survey {number}" for number in range(2, len(sources) + 1))]
            self._watch(survey, names)
        return interruptibly(job_input.blocks)

    def _drivers_own_folder(self) -> str | None:
        """Return a folder that tasks must see, if other hosts are to write on the driver's disk."""
        writes_files = self._plan.steps[-1].output.writes_files
        if not writes_files or masters.on_this_machine(self._started.sc.master):
            return None
        return paths.local_path(self._folder.side_files_uri)

    def _write(self, blocks: RDD[bytes], at_end: ExitStack) -> None:
        """Compute the last blocks, and send them where the plan says."""
        assert self._plan.output
        delivery = SparkDelivery(
            blocks=blocks,
            folder=self._folder,
            plan=self._plan.output,
            keep_on_disk=partial(keep_on_disk, at_end=at_end),
            results_so_far=lambda: self.results,
            check_limits=self._check_limits,
        )
        self._plan.steps[-1].output.deliver(delivery)
        self.collected = delivery.collected

    def _watch(self, work: Callable[[], None], names: list[str]) -> None:
        """Call `work`, and show the progress of its stages by these names. Ctrl-C cancels them."""
        sc = self._started.sc
        job_group = uuid.uuid4().hex
        sizes = dict.fromkeys(stages_that_read(self._plan.steps), self._started.input.listing.size)

        def work_in_group() -> None:
            sc.setJobGroup(job_group, "sparkmr", interruptOnCancel=True)
            work()

        def watch() -> None:
            self._show_progress(self._finished_stages + progress(sc, job_group, names, sizes))
            self._check_limits()

        interruptibly(
            work_in_group, while_waiting=watch, cancel=partial(sc.cancelJobGroup, job_group)
        )
        watch()
        self._finished_stages += progress(sc, job_group, names, sizes)

    def _check_limits(self) -> None:
        """Raise JobError if the tasks that have finished pass a limit together."""
        results = dict(self._accumulator.value)  # This runs often, so the results are not sorted.
        map_tasks = len(self._started.input.listing.map_tasks)
        for step_plan in self._plan.steps:
            step_plan.check_limits(results, map_tasks)
