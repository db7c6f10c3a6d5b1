"""-totalOrder: give each reducer a range of the keys, with about as many records as the others.

The map tasks sort as if there were one reducer, and Spark keeps their runs. `sample_task` picks
evenly spaced keys from the runs. `route_task` then chooses the ranges from those keys, and cuts the
runs at the ranges' limits.
"""

import pickle
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, groupby
from operator import itemgetter
from random import Random
from typing import Any, NamedTuple, Self

from sparkmr.core.code.phases import run_setup
from sparkmr.core.parts import Combiner, Group, Load
from sparkmr.core.sink import Sink
from sparkmr.core.stages import Gather, Stage
from sparkmr.core.task import Task
from sparkmr.shuffle import keys, runs
from sparkmr.shuffle.bucket_shuffle import BucketShuffle
from sparkmr.shuffle.run_shuffle import Rank, RunShuffle
from sparkmr.stock.aggregation import Aggregation

# Each task takes enough samples alone, since one task may have nearly all of the records. The total
# is limited, since every task sorts the samples of all tasks.
_KEY_SAMPLES_FOR_EACH_REDUCER = 200
_MOST_KEY_SAMPLES = 100_000


@dataclass(frozen=True)
class TotalOrder:
    """Wraps a shuffle for one reducer, and adds the stage that cuts its runs for several."""

    inner: RunShuffle | BucketShuffle
    reducers: int = 1
    key_samples: int = 1000
    """How many keys each task samples at least, if the task has that many."""

    @property
    def combiner(self) -> Combiner | None:
        return self.inner.combiner

    @property
    def partial_results_of(self) -> Aggregation | None:
        return self.inner.partial_results_of

    def map_sinks(self, task: Task) -> AbstractContextManager[Callable[[], Sink]]:
        return self.inner.map_sinks(task)

    def stages(self, reduce: Stage) -> list[Stage]:
        if self.reducers == 1:
            return self.inner.stages(reduce)
        *before, _ = self.inner.stages(reduce)
        sorted_by = self.inner.runs if isinstance(self.inner, BucketShuffle) else self.inner
        sorted_by = sorted_by.with_reducers(self.reducers)
        samples = Gather(
            partial(sample_task, sorted_by, self.key_samples),
            "sorted runs, then sample their keys and cut them into ranges",
        )
        ranges = Stage("ranges", partial(route_task, sorted_by), samples, has_counters=False)
        return [*before, ranges, *sorted_by.stages(reduce)]

    def groups(self, task: Task, shuffled: Iterable[Any]) -> Iterator[Group]:
        return self.inner.groups(task, shuffled)

    def with_reducers(self, reducers: int) -> Self:
        inner = self.inner
        if reducers > 1 and isinstance(inner, BucketShuffle):
            inner = inner.ending_in_runs()  # Ranges can be cut only from runs.
        return replace(self, inner=inner, reducers=reducers)

    def fitted_to(self, load: Load) -> Self:
        inner = self.inner.fitted_to(load)
        tasks = inner.combine_tasks if isinstance(inner, BucketShuffle) else load.map_tasks
        wanted = _KEY_SAMPLES_FOR_EACH_REDUCER * self.reducers
        samples = min(wanted, _MOST_KEY_SAMPLES // max(tasks, 1))
        return replace(self, inner=inner, key_samples=max(samples, 1))

    def with_combiner(self, combiner: Combiner | None) -> Self:
        return replace(self, inner=self.inner.with_combiner(combiner))


class _Sample(NamedTuple):
    keys: list[Any]
    spacing: int
    """How many records each key stands for."""
    sort_order: int


def sample_task(
    shuffle: RunShuffle, key_samples: int, task: Task, blocks: Iterable[bytes]
) -> Iterator[bytes]:
    """Yield one pickled sample of the keys in a task's runs."""
    with task.running():
        run_setup(task)
        random = Random(task.index)
        picked: list[Any] = []
        spacing, sort_order = 1, 0
        wanted = 0  # The next record to pick, counted from the start of the current block.
        for block in blocks:
            header, body = runs.split_header(block)
            sort_order = max(sort_order, header.sort_order)
            items, values = pickle.loads(body)
            ends = _group_ends(values) if header.grouped else range(1, len(items) + 1)
            while wanted < ends[-1]:
                picked.append(shuffle.without_value(items[bisect_right(ends, wanted)]))
                if len(picked) == 2 * key_samples:
                    # Keep every second sample. If the same half were always kept, tasks with
                    # similar inputs would all pick the same keys.
                    dropped_last = random.randrange(2)
                    picked = picked[1 - dropped_last :: 2]
                    wanted -= dropped_last * spacing
                    spacing *= 2
                wanted += spacing
            wanted -= ends[-1]
        yield task.pickle_records(_Sample(picked, spacing, sort_order))


def route_task(
    shuffle: RunShuffle, task: Task, blocks: Iterable[bytes], samples: Sequence[bytes]
) -> Iterator[bytes]:
    """Yield a task's runs again, cut up and addressed to the reducers whose ranges they are in."""
    with task.running(), keys.sorting(values_too=False):
        run_setup(task)
        loaded: list[_Sample] = list(map(pickle.loads, samples))
        rank = shuffle.rank(max(sample.sort_order for sample in loaded))
        limits = _upper_limits(loaded, rank, shuffle.reducers)
        for block in blocks:
            yield from task.in_own_folder(_route(task, block, rank, limits))


def _route(task: Task, block: bytes, rank: Rank, limits: list[Any]) -> Iterator[bytes]:
    header, body = runs.split_header(block)
    items, values = pickle.loads(body)
    start = 0
    while start < len(items):
        reducer = bisect_left(limits, rank(items[start]))
        end = len(items)
        if reducer < len(limits):
            end = bisect_right(items, limits[reducer], lo=start + 1, key=rank)
        data: bytes | memoryview = body
        if end - start < len(items):
            its_values = None if values is None else values[start:end]
            data = task.pickle_records((items[start:end], its_values))
        yield header._replace(reducer=reducer).pack() + data
        start = end


def _upper_limits(samples: list[_Sample], rank: Rank, reducers: int) -> list[Any]:
    """Return the highest rank of each reducer but the last. Hot keys may leave fewer limits."""
    weighted = [(rank(key), sample.spacing) for sample in samples for key in sample.keys]
    weighted.sort(key=itemgetter(0))
    records_left = sum(weight for _, weight in weighted)
    limits: list[Any] = []
    in_part, previous = 0, None
    for key_rank, equals in groupby(weighted, itemgetter(0)):
        records = sum(weight for _, weight in equals)
        reducers_left = reducers - len(limits)
        # A part ends at whichever edge of a key is nearer to an even share of what is left.
        if in_part and reducers_left > 1 and in_part + records / 2 > records_left / reducers_left:
            limits.append(previous)
            records_left -= in_part
            in_part = 0
        in_part += records
        previous = key_rank
    return limits


def _group_ends(groups: list[Any]) -> Sequence[int]:
    """Return the running total of records. Each group is a count, or a list of values."""
    return list(accumulate(group if isinstance(group, int) else len(group) for group in groups))
