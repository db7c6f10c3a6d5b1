"""BucketShuffle: partial results meet in buckets, through `reduceByKey` or `combineByKey`."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import Any, Self

from sparkmr.core.parts import Combiner, Group, Load
from sparkmr.core.sink import Sink
from sparkmr.core.stages import CombineByKey, ReduceByKey, Stage
from sparkmr.core.task import Task
from sparkmr.shuffle import object_runs, partials
from sparkmr.shuffle.buckets import BucketRules, BucketWriter, read_buckets
from sparkmr.shuffle.combine_task import combine_task
from sparkmr.shuffle.object_buffer import ObjectBuffer
from sparkmr.shuffle.object_runs import ObjectRuns
from sparkmr.stock.aggregation import Aggregation

# Combine tasks cost a second shuffle, about half a second. Below these limits, they save less than
# that.
_MANY_MAP_TASKS = 16
_LARGE_INPUT = 32 << 20

# A bucket costs each map task about 30 microseconds, so a task should have a few dozen keys for
# each bucket.
_INPUT_FOR_EACH_BUCKET = 8 << 10
_FEWEST_BUCKETS = 16
_MOST_BUCKETS = 256


@dataclass(frozen=True, kw_only=True)
class BucketShuffle:
    """The shuffle of a step whose combiner is Python, a `fold` or a stock reducer."""

    combiner: Combiner
    runs: ObjectRuns
    """How the partial results are sorted and reach the reducers, once they have met."""
    capacity: int
    """How many bytes all of the map tasks together may put in one bucket."""
    needs_combine_tasks: bool = False
    """Whether there must be combine tasks, however little they have to do."""

    # `fitted_to` chooses these three. The defaults suit one map task.
    buckets_for_each_task: int = 1
    shares: int = 1
    """The number of shares in a bucket's capacity. Each map task has one share."""
    combine_tasks: int = 0
    """How many combine tasks there are. With none, the buckets go straight to the reducers."""

    @property
    def reducers(self) -> int:
        return self.runs.reducers

    @property
    def partial_results_of(self) -> Aggregation | None:
        return self.combiner.stock

    @contextlib.contextmanager
    def map_sinks(self, task: Task) -> Iterator[Callable[[], Sink]]:
        writer = BucketWriter(task, self._rules)
        yield partial(ObjectBuffer, task, self.combiner, writer.send)
        writer.close()

    def stages(self, reduce: Stage) -> list[Stage]:
        if self._rules.go_to_reducers:
            buckets = self._exchange(to=f"{self.reducers:,} reducer(s)")
            description = f"sort, then {reduce.description}"
            return [replace(reduce, exchange=buckets, description=description)]
        buckets = self._exchange(to=f"{self._partitions:,} tasks")
        function = partial(combine_task, self._rules)
        combine = Stage("combine", function, buckets, "combine again, then sort")
        return [combine, *self.runs.stages(reduce)]

    def groups(self, task: Task, shuffled: Iterable[Any]) -> Iterator[Group]:
        if self._rules.go_to_reducers:  # All of these buckets are this reducer's own.
            buckets = read_buckets(task, self._rules, shuffled)
            shuffled = object_runs.sort_buckets(task, self.runs.rules, buckets, reducers=1)
        return self.runs.groups(task, shuffled)

    def with_reducers(self, reducers: int) -> Self:
        return replace(self, runs=self.runs.with_reducers(reducers))

    def fitted_to(self, load: Load) -> Self:
        combine_tasks = self._count_combine_tasks(load)
        buckets = _MOST_BUCKETS
        if load.task_size is not None:
            wanted = load.task_size // _INPUT_FOR_EACH_BUCKET
            buckets = min(max(wanted, _FEWEST_BUCKETS), _MOST_BUCKETS)
        return replace(
            self,
            combine_tasks=combine_tasks,
            buckets_for_each_task=ceil(buckets / (combine_tasks or self.reducers)),
            # With this many shares, one buffer can hold all that a task sends to the buckets, and
            # all that a bucket receives.
            shares=max(load.map_tasks, _MOST_BUCKETS),
        )

    def with_combiner(self, combiner: Combiner | None) -> Self | ObjectRuns:
        return replace(self, combiner=combiner) if combiner else self.runs

    def ending_in_runs(self) -> Self | ObjectRuns:
        """Return a shuffle with the same result, whose last exchange carries sorted runs."""
        if self.combiner.needs_map:
            return self.runs.with_combiner(self.combiner)
        return replace(self, needs_combine_tasks=True, combine_tasks=1)

    @property
    def _partitions(self) -> int:
        """How many tasks get the buckets."""
        return self.combine_tasks or self.reducers

    @property
    def _rules(self) -> BucketRules:
        return BucketRules(
            count=self.buckets_for_each_task * self._partitions,
            share=self.capacity // self.shares,
            keys=self.runs.rules,
            stock=self.combiner.stock,
            go_to_reducers=not self.combine_tasks,
        )

    def _exchange(self, to: str) -> ReduceByKey | CombineByKey:
        """Return the exchange that brings each bucket's pieces together, in the input's order."""
        description = f"partial results in {self._rules.count:,} buckets, to {to}"
        if self.combiner.kind != "python":
            reduce = partials.reduce_function(self.combiner.stock)
            return ReduceByKey(self._partitions, partials.create_combiner, reduce, description)
        return CombineByKey(
            self._partitions,
            partials.create_combiner,
            partials.merge_value,
            partials.merge_combiners,
            description,
        )

    def _count_combine_tasks(self, load: Load) -> int:
        """Return a combine task for each core, if the job is large and has too few reducers."""
        tasks = min(load.cores, load.map_tasks)
        if self.needs_combine_tasks:
            return max(tasks, 1)
        much_to_do = load.map_tasks >= _MANY_MAP_TASKS or load.size >= _LARGE_INPUT
        if much_to_do and tasks > self.reducers and not self.combiner.needs_map:
            return tasks
        return 0
