"""The parts of a step. The planner chooses each one once, and a task calls it.

A part is called for a task, a split or a block, and never for a record, so it costs no speed.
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
"""A key, its values for the reducer, and the first of those again, for an error to show."""

CombinerKind = Literal["command", "python", "fold", "stock"]
"""What combines: `step.combine` as a command or as Python, `step.fold`, or the stock reducer."""


@dataclass(frozen=True, kw_only=True)
class Combiner:
    """What shrinks the map's output before the shuffle."""

    kind: CombinerKind
    stock: Aggregation | None = None
    """For the kind `stock`, the reducers whose partial results the map tasks send."""
    first_reader: Aggregation | None = None
    """The stock reducers that get the map's values. A value that they refuse fails in the map."""
    needs_map: bool = False
    """Whether it can run only in a map task, and not on the results of them all."""
    rounds: int = 1
    """How often it runs over a full buffer. Only combiner_check.py changes that."""


@dataclass(frozen=True, kw_only=True)
class Load:
    """What a step has to do, and has to do it with. The sizes of a caller's RDD are not known."""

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
        """Whether its tasks send files for the output folder among their blocks."""
        return False

    @abstractmethod
    def open(self, task: "Task") -> "MapRun":
        """Return the map of one task."""

    def check(self, results: ResultsByTask, map_tasks: int) -> None:  # noqa: B027
        """Raise JobError if its map tasks that have finished, of so many, pass a limit together."""


class Shuffle(Protocol):
    """How the map's records reach the reducers, sorted and grouped by key."""

    @property
    def reducers(self) -> int: ...

    @property
    def combiner(self) -> Combiner | None: ...

    @property
    def partial_results_of(self) -> Aggregation | None:
        """The stock reducer whose partial results a reducer gets in place of values, if it does."""

    def map_sinks(self, task: "Task") -> AbstractContextManager[Callable[[], "Sink"]]:
        """Provide the function that makes a map task's sinks: one for each state of the map."""

    def stages(self, reduce: Stage) -> list[Stage]:
        """Return the stages after the map. The last is `reduce`, with its exchange added."""

    def groups(self, task: "Task", shuffled: Iterable[Any]) -> Iterator[Group]:
        """Yield a reduce task's keys in order, each with its values."""

    def with_reducers(self, reducers: int) -> "Shuffle":
        """Return the shuffle for another number of reducers."""

    def fitted_to(self, load: Load) -> "Shuffle":
        """Return the shuffle with its tasks and sizes chosen. Those never change the result."""

    def with_combiner(self, combiner: Combiner | None) -> "Shuffle":
        """Return the shuffle with another combiner, for a preview or a check of the combiner."""


class Reducer(Protocol):
    """The user's Python, or a command."""

    def reduce(
        self, task: "Task", shuffled: Iterable[Any], code: "UserCode", sink: "Sink"
    ) -> Iterator[bytes]:
        """Reduce a task's share of the shuffle into the sink. Yield the blocks that are ready."""
