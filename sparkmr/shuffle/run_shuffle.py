"""RunShuffle: the base class of the shuffles that send sorted runs through `partitionBy`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from sparkmr.core.parts import Combiner, Group, Load
from sparkmr.core.sink import Sink
from sparkmr.core.stages import PartitionBy, Stage
from sparkmr.core.task import Task
from sparkmr.shuffle.key_rules import KeyRules
from sparkmr.stock.aggregation import Aggregation

Rank = Callable[[Any], Any]
"""Gives what a record in a run is sorted by, without its value. Equal ranks share a reducer."""


@dataclass(frozen=True, kw_only=True)
class RunShuffle(ABC):
    """Each map task sends each reducer a run for each spill, and the reducer merges the runs."""

    rules: KeyRules
    combiner: Combiner | None = None

    @abstractmethod
    def new_sink(self, task: Task) -> Sink:
        """Return a map task's buffer."""

    @abstractmethod
    def groups(self, task: Task, shuffled: Iterable[bytes]) -> Iterator[Group]:
        """Merge a reducer's runs, and yield each key with its values."""

    @abstractmethod
    def rank(self, sort_order: int) -> Rank:
        """Return the rank of the items in runs whose headers have this `sort_order`."""

    @abstractmethod
    def without_value(self, item: Any) -> Any:
        """Return a run's item with the same rank, but with no value, which may be large."""

    @property
    def reducers(self) -> int:
        return self.rules.reducers

    @property
    def partial_results_of(self) -> Aggregation | None:
        return None

    def map_sinks(self, task: Task) -> AbstractContextManager[Callable[[], Sink]]:
        return nullcontext(partial(self.new_sink, task))

    def stages(self, reduce: Stage) -> list[Stage]:
        runs = PartitionBy(self.reducers, f"sorted runs, to {self.reducers:,} reducer(s)")
        return [replace(reduce, exchange=runs, description=f"merge, then {reduce.description}")]

    def with_reducers(self, reducers: int) -> Self:
        return replace(self, rules=replace(self.rules, reducers=reducers))

    def fitted_to(self, load: Load) -> Self:
        return self

    def with_combiner(self, combiner: Combiner | None) -> Self:
        return replace(self, combiner=combiner)
