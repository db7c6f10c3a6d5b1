"""The parts of a step. The planner chooses each part once, and a task calls the part.

A part is called for a task, a split or a block, and never for a record, so parts cost no speed.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol

from sparkmr.core.results import ResultsByTask
from sparkmr.core.stages import Stage
from sparkmr.stock.aggregation import Aggregation

if TYPE_CHECKING:
    from sparkmr.core.code.phases import UserCode
    from sparkmr.core.map_run import MapRun
    from sparkmr.core.sink import Sink
    from sparkmr.core.task import Task

Group = tuple[Any, Iterator[Any], Iterable[Any]]
"""A key, an iterator of its values for the reducer, and its first values for an error message."""

CombinerKind = Literal["command", "python", "fold", "stock"]
"""What combines: `step.combine` as a command or as Python, `step.fold`, or the stock reducer."""


@dataclass(frozen=True, kw_only=True)
class Combiner:
    """What shrinks the map's output before the shuffle."""

    kind: CombinerKind
    stock: Aggregation | None = None
    """For the kind `stock`, the reducers whose partial results the map tasks send."""
    first_reader: Aggregation | None = None
    """The stock reducers that get the map's values, so that a bad value fails in the map."""
    needs_map: bool = False
    """Whether the combiner can run only in a map task, and not in a combine task."""
    rounds: int = 1
    """How often the combiner runs over a full buffer. Only combiner_check.py changes this."""


@dataclass(frozen=True, kw_only=True)
class Load:
    """The size of a step's work, and the cores for it. A caller's RDD has no known size."""

    cores: int
    map_tasks: int
    auto_reducers: int
    """How many reducers `auto` means."""
    size: int = 0
    """The input's bytes."""
    task_size: int | None = None
    """The most bytes that one map task reads."""


class Mapper(ABC):
    """The user's Python, or a command."""

    @property
    def sends_side_files(self) -> bool:
        """Whether the map tasks send files for the output folder among their blocks."""
        return False

    @abstractmethod
    def open(self, task: "Task") -> "MapRun":
        """Return the map of one task."""

    def check(self, results: ResultsByTask, map_tasks: int) -> None:  # noqa: B027
        """Raise JobError if the map tasks that have finished pass a limit together.

        `map_tasks` is the number of all the step's map tasks.
        """


class Shuffle(Protocol):
    """How the map's records reach the reducers, sorted and grouped by key."""

    @property
    def reducers(self) -> int: ...

    @property
    def combiner(self) -> Combiner | None: ...

    @property
    def partial_results_of(self) -> Aggregation | None:
        """The stock reducers, if the reduce tasks get their partial results and not values."""

    def map_sinks(self, task: "Task") -> AbstractContextManager[Callable[[], "Sink"]]:
        """Provide the function that makes a map task's sinks: one for each state of the map."""

    def stages(self, reduce: Stage) -> list[Stage]:
        """Return the stages after the map. The last is `reduce`, with its exchange added."""

    def groups(self, task: "Task", shuffled: Iterable[Any]) -> Iterator[Group]:
        """Yield a reduce task's keys in order, each with its values."""

    def with_reducers(self, reducers: int) -> "Shuffle":
        """Return the shuffle for another number of reducers."""

    def fitted_to(self, load: Load) -> "Shuffle":
        """Return the shuffle with task counts and sizes chosen, which never change the result."""

    def with_combiner(self, combiner: Combiner | None) -> "Shuffle":
        """Return the shuffle with another combiner, for a preview or a check of the combiner."""


class Reducer(Protocol):
    """The user's Python, or a command."""

    def reduce(
        self, task: "Task", shuffled: Iterable[Any], code: "UserCode", sink: "Sink"
    ) -> Iterator[bytes]:
        """Reduce a task's share of the shuffle into the sink. Yield the blocks that are ready."""
