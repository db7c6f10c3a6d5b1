"""The combine task: buckets of partial results in, blocks of sorted runs out.

These tasks stand between many map tasks and few reducers, so that all cores share that work.
"""

from collections.abc import Iterator
from functools import partial

from sparkmr.counters import FRAMEWORK
from sparkmr.task.code.phases import UserCode, combine_groups
from sparkmr.task.shuffle import object_runs
from sparkmr.task.shuffle.buckets import Buckets, read_buckets
from sparkmr.task.shuffle.object_buffer import ObjectBuffer
from sparkmr.task.state import Task


def combine_task(task: Task, buckets: Buckets) -> Iterator[bytes]:
    """Combine what all the map tasks have for each key, and yield the results as sorted runs."""
    with task.running():
        buffer = ObjectBuffer(task, partial(object_runs.send, task), keys_repeat=False)
        combiner = UserCode(task, "map", buffer).combiner_of_partial_results()
        records_in = 0
        for groups in read_buckets(task, buckets):
            combine_groups(combiner, groups.by_key, groups.by_key.values())
            records_in += sum(map(len, groups.by_key.values()))
            yield from task.finished_blocks()
        combiner.close()
        buffer.close()

        # How much Spark has left for a stock reducer to join differs from run to run.
        if task.plan.combiner != "stock":
            task.count(FRAMEWORK, "Combine input records", records_in)
            task.count(FRAMEWORK, "Combine output records", buffer.records_written)
        yield from task.finished_blocks()
