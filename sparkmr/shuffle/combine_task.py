"""The combine task: buckets of partial results in, blocks of sorted runs out.

Combine tasks stand between many map tasks and few reducers, so that all cores share the combining
and the sorting.
"""

from collections.abc import Iterator
from functools import partial

from sparkmr.core.code.phases import UserCode, combine_groups
from sparkmr.core.task import Task
from sparkmr.counters import FRAMEWORK
from sparkmr.shuffle import in_bulk, object_runs
from sparkmr.shuffle.buckets import Bucket, BucketRules, Buckets, read_buckets
from sparkmr.shuffle.object_buffer import ObjectBuffer


def combine_task(rules: BucketRules, task: Task, buckets: Buckets) -> Iterator[bytes]:
    """Combine what all the map tasks have for each key, and yield the results as sorted runs."""
    with task.running():
        buffer = ObjectBuffer(
            task, None, partial(object_runs.send, task, rules.keys), for_map=False
        )
        code = UserCode(task, "map", buffer)  # This runs -setup, whose classes the keys may have.
        joined = read_buckets(task, rules, buckets)
        if rules.stock:  # Joining has added the partial results up.
            yield from object_runs.sort_buckets(
                task, rules.keys, _counted(task, joined), rules.keys.reducers
            )
            return

        combiner = code.combiner()
        for bucket in joined:
            records = in_bulk.as_objects(bucket.records)
            task.count(FRAMEWORK, "Combine input records", records.count_records())
            combine_groups(combiner, records.keys, records.values or ())
            yield from task.finished_blocks()
        combiner.close()
        buffer.close()
        task.count(FRAMEWORK, "Combine output records", buffer.records_written)
        yield from task.finished_blocks()


def _counted(task: Task, buckets: Iterator[Bucket]) -> Iterator[Bucket]:
    for bucket in buckets:
        task.count(FRAMEWORK, "Combine input records", bucket.joined)
        task.count(FRAMEWORK, "Combine output records", in_bulk.count_records(bucket.records))
        yield bucket
