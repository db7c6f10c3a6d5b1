"""The reduce task: sorted runs or buckets of partial results in, blocks of output out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sparkmr.core.code.phases import UserCode
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.counters import FRAMEWORK, JOB_OUTPUT_RECORDS
from sparkmr.tracebacks import group_error


def reduce_task(task: Task, shuffled: Iterable[Any]) -> Iterator[bytes]:
    """Merge what the shuffle brings, reduce it, and yield the output."""
    plan = task.plan
    with task.running():
        sink = plan.output.sink(task)
        code = UserCode(task, "reduce", sink)

        task.count(FRAMEWORK, "Reduce input records", 0)  # Shown for an empty input too.
        yield from plan.reducer.reduce(task, shuffled, code, sink)
        code.cleanup()
        sink.close()
        task.count(FRAMEWORK, "Reduce output records", sink.records_written)
        if plan.is_last:
            task.counts[JOB_OUTPUT_RECORDS] += sink.records_written
        yield from task.finished_blocks()


@dataclass(frozen=True)
class PythonReducer:
    """A reduce that is the user's Python, a stock reducer, or the identity."""

    def reduce(
        self, task: Task, shuffled: Iterable[Any], code: UserCode, sink: Sink
    ) -> Iterator[bytes]:
        shuffle = task.plan.shuffle
        assert shuffle
        reducer = code.reducer()
        call = reducer.call
        in_outbox = task.outbox.extents  # This live list is quicker to test than a call would be.
        group_count = 0
        for key, values, for_error in shuffle.groups(task, shuffled):
            group_count += 1
            try:
                call(key, values)
            except (Exception, SystemExit) as error:
                # A stock reducer's partial results would mean nothing to the user.
                shown = () if shuffle.partial_results_of else for_error
                raise group_error(error, "reduce", key, shown)  # noqa: B904
            if in_outbox:
                yield from task.finished_blocks()
        task.count(FRAMEWORK, "Reduce input groups", group_count)
        reducer.close()
