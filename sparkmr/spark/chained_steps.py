"""ChainedSteps: the usual Pipeline, in which all of the steps are stages of one Spark job."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sparkmr.spark.execution import Execution


@dataclass(frozen=True)
class ChainedSteps:
    """A step's reduce and the next step's map share their tasks."""

    resume_advice: str
    """What an error says if a step after the first fails."""
    from_step: int = 1

    def describe(self) -> list[str]:
        return []

    def folders(self) -> dict[str, str]:
        return {}

    def execution_class(self) -> Callable[..., "Execution"]:
        from sparkmr.spark.execution import Execution

        return partial(Execution, resume_advice=self.resume_advice)
