"""Run a job's steps one by one, each from the checkpoint into the checkpoint."""

import logging
from dataclasses import replace
from functools import partial

from sparkmr.checkpoint.changes import describe
from sparkmr.checkpoint.checkpoint_plan import CheckpointPlan
from sparkmr.checkpoint.kept_records import PROPERTIES_READ, CheckpointFunction, by_name
from sparkmr.checkpoint.on_spark import CheckpointFolder
from sparkmr.core.pairs import PairOutput
from sparkmr.core.step_plan import StepPlan
from sparkmr.core.step_stages import OUTPUT_STAGE
from sparkmr.counters import Counters, add_up
from sparkmr.errors import JobError
from sparkmr.job_warnings import WORTH_CHECKING
from sparkmr.plan.job_plan import Plan
from sparkmr.spark.execution import Execution
from sparkmr.spark.io.staging import OutputFolder
from sparkmr.spark.outcome import ShowProgress
from sparkmr.spark.progress import stage_names
from sparkmr.spark.rdds import RddBuilder
from sparkmr.spark.start import StartedJob
from sparkmr.spark.worker.pickling import PickledCode, pickle_as_code

log = logging.getLogger("sparkmr")


class CheckpointedExecution(Execution):
    """Runs the steps. The constructor refuses a checkpoint that is unusable or out of date."""

    def __init__(
        self,
        checkpoint: CheckpointPlan,
        started: StartedJob,
        plan: Plan,
        code: PickledCode,
        folder: OutputFolder,
        show_progress: ShowProgress,
    ) -> None:
        super().__init__(started, plan, code, folder, show_progress)
        self._checkpoint = CheckpointFolder(checkpoint, started, plan)
        self._checkpoint.check_apart_from(folder.destination.uri, started.input.listing.input_uris)
        # The counters and the task IDs of the steps before -fromStep.
        self._earlier_counters: Counters = {}
        self._earlier_task_ids: set[str] = set()
        if kept := self._checkpoint.latest:
            self._earlier_counters = kept.counters
            for change in kept.compare_with(checkpoint, plan, started.bundle):
                self.warnings.add(WORTH_CHECKING, change)
            log.info(f"starting from what step {kept.step} left at {kept.written}")

    @property
    def task_counters(self) -> Counters:
        return add_up(self._earlier_counters, super().task_counters)

    @property
    def task_ids(self) -> set[str]:
        return self._earlier_task_ids | super().task_ids

    def how_to_resume(self, error: JobError) -> str | None:
        latest, step_count = self._checkpoint.latest, len(self._plan.steps)
        if latest is None or step_count == 1:
            return None
        step = min(latest.step + 1, step_count)
        return f"run again with {self._checkpoint.plan.flags_from(step)}"

    def delete_local_staging(self) -> None:
        self._checkpoint.delete_local_staging()
        super().delete_local_staging()

    def _run_steps(self, builder: RddBuilder) -> None:
        """Keep each step that is to run, and then turn the last step's pairs into the output."""
        function_class = partial(
            CheckpointFunction,
            job_classes=pickle_as_code(self._plan, by_name(self._code.classes)),
            broadcasts=[broadcast for step in self._code.steps for broadcast in step.broadcasts],
        )
        builder = replace(builder, function_class=function_class)
        self._earlier_task_ids = self._checkpoint.restore_side_files(self._folder)
        for step_plan in self._plan.steps_to_run:
            self._keep(replace(step_plan, is_last=False, output=PairOutput()), builder)

        last_step = self._plan.steps[-1]

        def write_output() -> None:
            self._write(builder.add_output(self._checkpoint.blocks(), last_step), builder.at_end)

        self._watch(write_output, [OUTPUT_STAGE.name, *last_step.output.stage_names()])

    def _keep(self, step_plan: StepPlan, builder: RddBuilder) -> None:
        """Run one step into the checkpoint."""
        checkpoint, started = self._checkpoint, self._started
        blocks = self._input_blocks() if step_plan.number == 1 else checkpoint.blocks()
        with checkpoint.new_step(step_plan.number) as new_step:
            self._watch(
                lambda: new_step.write(builder.add_steps(blocks, [step_plan])),
                stage_names([step_plan], numbered=True),
            )
            read: set[str] = set()
            for (step, _, _), result in self.results.items():
                if step == step_plan.number:
                    read |= result.findings[PROPERTIES_READ]
            provenance = describe(checkpoint.plan, self._plan, step_plan, started.bundle, read)
            checkpoint.keep(new_step, provenance, self.task_counters, self._folder, self.task_ids)
