"""Pipeline: the part of a plan that joins its steps."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from sparkmr.spark.execution import Execution


class Pipeline(Protocol):
    """How a step's records reach the next step."""

    @property
    def from_step(self) -> int:
        """The number of the first step to run."""

    def describe(self) -> list[str]:
        """Return the lines that -explain shows after each step's stages."""

    def folders(self) -> dict[str, str]:
        """Return each folder that the pipeline writes to, with the flag that names the folder."""

    def execution_class(self) -> Callable[..., "Execution"]:
        """Return the class that runs the steps on Spark. Only this method may import PySpark."""
