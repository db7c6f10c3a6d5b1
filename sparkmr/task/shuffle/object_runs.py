"""Sort Python objects into runs: the records of a buffer, or buckets of partial results."""

from collections.abc import Iterable, Iterator
from typing import Any

from sparkmr.task.shuffle import keys, runs
from sparkmr.task.shuffle.buckets import Bucket
from sparkmr.task.shuffle.runs import RecordBatch
from sparkmr.task.state import Task


def send(task: Task, records: RecordBatch) -> None:
    """Put one sorted run for each reducer in the task's outbox."""
    plan = task.plan
    for block in _sorted_runs(task, records, plan.reducers_to_sort_for):
        task.outbox.add(block)
    if sample := keys.sample_for_first_reducer(plan, records.keys):
        runs.send_key_sample(task, sample)


def sort_buckets(task: Task, buckets: Iterable[Bucket], reducers: int) -> Iterator[bytes]:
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
            yield from _sorted_runs(task, RecordBatch(all_keys, values, grouped), reducers)
            all_keys, values, size = [], [], 0
    yield from _sorted_runs(task, RecordBatch(all_keys, values, grouped), reducers)


def _sorted_runs(task: Task, records: RecordBatch, reducers: int) -> Iterator[bytes]:
    plan = task.plan
    # Groups are worth sending as such if they are large, and can stay whole.
    if plan.sort_values or not records.keys_repeat():
        records = records.ungrouped()
    needs_sort_key = keys.needs_sort_key(records.keys)
    partitions = keys.partitions(plan, records.keys, reducers) if reducers > 1 else None
    if plan.sort_values:  # The (key, value) pair is what gets sorted.
        values = records.values or []
        needs_sort_key = needs_sort_key or keys.needs_sort_key(values)
        records = RecordBatch(list(zip(records.keys, values)), None)

    with keys.sorting(plan.sort_values):
        sort_key = keys.choose_sort_key(plan, needs_sort_key)
        by_reducer = runs.partition_and_sort(records.keys, sort_key, partitions)
    return runs.as_blocks(task, records, by_reducer, sort_order=int(needs_sort_key))
