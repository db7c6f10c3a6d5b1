"""CheckpointedSteps: the Pipeline in which each step is a Spark job of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from sparkmr.checkpoint.checkpoint_plan import CheckpointPlan

if TYPE_CHECKING:
    from sparkmr.spark.execution import Execution

RESUME_ADVICE = "with -checkpoint DIR, a run can go on from the step that failed"
"""For the error of a job that has no checkpoint."""


@dataclass(frozen=True)
class CheckpointedSteps:
    """Each step reads the folder of the step before, and writes its own."""

    checkpoint: CheckpointPlan

    @property
    def from_step(self) -> int:
        return self.checkpoint.from_step

    def describe(self) -> list[str]:
        return [f"checkpoint     its records, to {self.checkpoint.path}"]

    def folders(self) -> dict[str, str]:
        return {self.checkpoint.path: "-checkpoint"}

    def execution_class(self) -> Callable[..., "Execution"]:
        from sparkmr.checkpoint.step_by_step import CheckpointedExecution

        return partial(CheckpointedExecution, self.checkpoint)
