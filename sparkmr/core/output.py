"""Output: the part that ends a step. Some methods run in each task, and some in the driver."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from sparkmr.core.results import ResultsByTask, TaskResult
from sparkmr.shipping.packages import Package

if TYPE_CHECKING:
    from sparkmr.core.format import Format
    from sparkmr.core.sink import Sink
    from sparkmr.core.task import Task

Convert = Callable[[int, Iterable[bytes]], Iterator[bytes]]
"""Takes a part's number and its blocks, and yields other blocks."""


class Delivery(Protocol):
    """The blocks of a job's last stage, not yet computed, and what Spark can do with them."""

    subfolders_of: Callable[[TaskResult], set[str]] | None
    """Returns one task's subfolders. An output sets this if its blocks name subfolders."""

    @property
    def results(self) -> ResultsByTask:
        """The results of the tasks that have finished, in the order of the tasks."""

    @property
    def joins_parts(self) -> bool:
        """Whether the parts become one stream, as on standard output."""

    @property
    def writes_empty_parts(self) -> bool: ...

    def collect(self) -> None:
        """Compute the blocks, and bring them to the driver."""

    def compute(self) -> None:
        """Compute and keep the blocks, so that all `results` are known before any is written."""

    def write(self, convert: Convert | None = None) -> None:
        """Write each partition's blocks as a part, through Hadoop's OutputFormat."""

    def subfolders(self) -> set[str]:
        """Return the paths of the subfolders that the written output has."""


@dataclass(frozen=True, kw_only=True)
class Output(ABC):
    """What a step's records become."""

    writes_files: ClassVar[bool] = True

    @abstractmethod
    def sink(self, task: "Task") -> "Sink":
        """Return the sink that takes one task's records, and packs them into blocks."""

    def map_sinks(self, task: "Task") -> AbstractContextManager[Callable[[], "Sink"]]:
        """Provide the function that makes a map task's sinks: one for each state of the map."""
        return nullcontext(partial(self.sink, task))

    def packages(self) -> tuple[Package, ...]:
        """Return the packages that the output imports, which a cluster's nodes may lack."""
        return ()

    def with_input(self, input_format: "Format") -> "Output":
        """Return the output, completed with facts about the input, such as column types."""
        return self

    def deliver(self, delivery: Delivery) -> None:
        """Have Spark compute the blocks, and send them where they belong."""
        delivery.write()

    def load(self, blocks: Iterable[bytes]) -> Any:
        """Return the blocks that were collected as Python objects."""
        raise NotImplementedError

    def check(self, results: ResultsByTask) -> None:  # noqa: B027
        """Raise JobError if the tasks that have finished so far pass a limit together."""

    def stage_names(self) -> list[str]:
        """Return a name for each stage that `deliver` runs after the job's own."""
        return []

    def describe(self) -> list[str]:
        """Return the output's lines for -explain."""
        return []
