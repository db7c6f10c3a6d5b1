"""The finished tasks of a run, stage by stage."""

from collections.abc import Iterator
from typing import NamedTuple

from sparkmr.core.results import TaskResult, of_stage
from sparkmr.core.step_plan import StepPlan, all_with_sides
from sparkmr.core.step_stages import stages_of
from sparkmr.counters import FRAMEWORK
from sparkmr.plan.watcher import FinishedTasks


class FinishedStage(NamedTuple):
    name: str
    """The stage's name in the progress bars, such as `map`, or `total reduce 2`."""
    phase: str
    """map, combine or reduce."""
    step_plan: StepPlan
    tasks: dict[int, TaskResult]
    """The result of each finished task, by that task's partition."""

    def records_in(self, task: TaskResult) -> int:
        return task.counts[FRAMEWORK, f"{self.phase.capitalize()} input records"]

    def all_records_in(self) -> int:
        return sum(map(self.records_in, self.tasks.values()))

    def records_out(self, task: TaskResult) -> int:
        return task.counts[FRAMEWORK, f"{self.phase.capitalize()} output records"]


def finished_stages(run: FinishedTasks) -> Iterator[FinishedStage]:
    """Yield the stages that run the job's phases, in the order in which they run."""
    numbered = len(run.plan.steps) > 1
    for step_plan in all_with_sides(run.plan.steps_to_run):
        for stage in stages_of(step_plan):
            if stage.has_counters:
                results = of_stage(run.results, step_plan.number, stage.name)
                yield FinishedStage(
                    name=step_plan.shown_name(stage.name, numbered=numbered),
                    phase=stage.name.rpartition(" ")[2],
                    step_plan=step_plan,
                    tasks={partition: result for (_, _, partition), result in results.items()},
                )
