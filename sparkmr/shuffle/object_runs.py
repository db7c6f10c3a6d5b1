"""ObjectRuns: the shuffle of Python objects as sorted runs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sparkmr.core.parts import Group
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.shuffle import in_bulk, keys, object_reader, runs
from sparkmr.shuffle.buckets import Bucket
from sparkmr.shuffle.columns import Columns, is_for_arrow
from sparkmr.shuffle.in_bulk import AnyRecords
from sparkmr.shuffle.key_rules import KeyRules
from sparkmr.shuffle.object_buffer import ObjectBuffer
from sparkmr.shuffle.run_shuffle import Rank, RunShuffle
from sparkmr.shuffle.runs import RecordBatch
from sparkmr.stock.aggregation import Aggregation


@dataclass(frozen=True, kw_only=True)
class ObjectRuns(RunShuffle):
    """Shuffles Python objects. A run's item is a key or, under `sort_values`, a (key, value)."""

    @property
    def partial_results_of(self) -> Aggregation | None:
        return self.combiner.stock if self.combiner else None

    def new_sink(self, task: Task) -> Sink:
        return ObjectBuffer(task, self.combiner, partial(send, task, self.rules))

    def groups(self, task: Task, shuffled: Iterable[bytes]) -> Iterator[Group]:
        return object_reader.read_groups(task, self.rules, shuffled)

    def rank(self, sort_order: int) -> Rank:
        key_rank = keys.choose_sort_key(replace(self.rules, sort_values=False), needed=True)
        assert key_rank
        return (lambda pair: key_rank(pair[0])) if self.rules.sort_values else key_rank

    def without_value(self, item: Any) -> Any:
        return (item[0], None) if self.rules.sort_values else item


def send(task: Task, rules: KeyRules, records: AnyRecords) -> None:
    """Put one sorted run for each reducer in the task's outbox."""
    for block in _sorted_runs(task, rules, records, rules.reducers):
        task.outbox.add(block)
    if rules.reducers > 1 and (sample := keys.sample_for_first_reducer(rules, list(records.keys))):
        runs.send_key_sample(task, sample)


def sort_buckets(
    task: Task, rules: KeyRules, buckets: Iterable[Bucket], reducers: int
) -> Iterator[bytes]:
    """Yield the blocks of a sorted run for each reducer, from each buffer's worth of buckets."""
    parts: list[AnyRecords] = []
    size = 0
    for bucket in buckets:
        parts.append(bucket.records)
        size += bucket.size
        if size > task.plan.buffer_size:
            yield from _sorted_runs(task, rules, in_bulk.join(parts), reducers)
            parts, size = [], 0
    yield from _sorted_runs(task, rules, in_bulk.join(parts), reducers)


def _sorted_runs(
    task: Task, rules: KeyRules, records: AnyRecords, reducers: int
) -> Iterator[bytes]:
    is_plain_order = not rules.sort_values and not rules.comparator
    if isinstance(records, Columns) and is_plain_order and is_for_arrow(records):
        return _sorted_by_arrow(task, rules, records, reducers)
    return _sorted_by_python(task, rules, in_bulk.as_objects(records), reducers)


def _sorted_by_arrow(
    task: Task, rules: KeyRules, columns: Columns, reducers: int
) -> Iterator[bytes]:
    partitions = keys.partitions(rules, columns.keys.unpack(), reducers) if reducers > 1 else None
    for reducer, run in in_bulk.sort(columns, partitions):
        yield from runs.as_blocks(task, run, {reducer: range(len(run.keys))}, sort_order=0)


def _sorted_by_python(
    task: Task, rules: KeyRules, records: RecordBatch, reducers: int
) -> Iterator[bytes]:
    # Groups are worth sending as such if they are large, and can stay whole.
    if rules.sort_values or not records.keys_repeat():
        records = records.ungrouped()
    needs_sort_key = keys.needs_sort_key(records.keys)
    partitions = keys.partitions(rules, records.keys, reducers) if reducers > 1 else None
    if rules.sort_values:  # The (key, value) pair is what gets sorted.
        values = records.values or []
        needs_sort_key = needs_sort_key or keys.needs_sort_key(values)
        records = RecordBatch(list(zip(records.keys, values)), None)

    with keys.sorting(rules.sort_values):
        sort_key = keys.choose_sort_key(rules, needs_sort_key)
        by_reducer = runs.partition_and_sort(records.keys, sort_key, partitions)
    return runs.as_blocks(task, records, by_reducer, sort_order=int(needs_sort_key))
