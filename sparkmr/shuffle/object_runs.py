"""ObjectRuns: the shuffle of Python objects as sorted runs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sparkmr.core.parts import Group
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.shuffle import keys, object_reader, runs
from sparkmr.shuffle.buckets import Bucket
from sparkmr.shuffle.key_rules import KeyRules
from sparkmr.shuffle.object_buffer import ObjectBuffer
from sparkmr.shuffle.run_shuffle import Rank, RunShuffle
from sparkmr.shuffle.runs import RecordBatch


@dataclass(frozen=True, kw_only=True)
class ObjectRuns(RunShuffle):
    """An item in its runs is a key or, under `sort_values`, a (key, value) pair."""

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


def send(task: Task, rules: KeyRules, records: RecordBatch) -> None:
    """Put one sorted run for each reducer in the task's outbox."""
    for block in _sorted_runs(task, rules, records, rules.reducers):
        task.outbox.add(block)
    if sample := keys.sample_for_first_reducer(rules, records.keys):
        runs.send_key_sample(task, sample)


def sort_buckets(
    task: Task, rules: KeyRules, buckets: Iterable[Bucket], reducers: int
) -> Iterator[bytes]:
    """Yield the blocks of a sorted run for each reducer, from each buffer's worth of buckets."""
    all_keys: list[Any] = []
    values: list[Any] = []
    grouped = False
    size = 0
    for bucket in buckets:
        all_keys += bucket.records.keys
        values += bucket.records.values or ()
        grouped = bucket.records.grouped
        size += bucket.size
        if size > task.plan.buffer_size:
            yield from _sorted_runs(task, rules, RecordBatch(all_keys, values, grouped), reducers)
            all_keys, values, size = [], [], 0
    yield from _sorted_runs(task, rules, RecordBatch(all_keys, values, grouped), reducers)


def _sorted_runs(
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
