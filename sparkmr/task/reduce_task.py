"""The reduce task: sorted runs or buckets of partial results in, blocks of output out."""

from collections.abc import Iterable, Iterator
from typing import Any

from sparkmr.counters import FRAMEWORK, JOB_OUTPUT_RECORDS
from sparkmr.step import Command
from sparkmr.task.code.phases import Phase, UserCode
from sparkmr.task.command.process import run_command
from sparkmr.task.output import output_writer
from sparkmr.task.shuffle import line_reader, object_reader, object_runs
from sparkmr.task.shuffle.buckets import read_buckets
from sparkmr.task.sink import Sink
from sparkmr.task.state import Task
from sparkmr.tracebacks import group_error


def reduce_task(task: Task, shuffled: Iterable[Any]) -> Iterator[bytes]:
    """Merge what the shuffle brings, reduce it, and yield the output."""
    plan = task.plan
    with task.running():
        sink = output_writer(task)
        code = UserCode(task, "reduce", sink)

        blocks = shuffled
        if plan.reducers_get_buckets:
            # All of these buckets are this reducer's own.
            blocks = object_runs.sort_buckets(task, read_buckets(task, shuffled), reducers=1)

        task.count(FRAMEWORK, "Reduce input records", 0)  # It is shown for an empty input too.
        if isinstance(plan.step.reduce, Command):
            yield from _reduce_with_command(task, plan.step.reduce, blocks, sink)
        else:
            yield from _reduce_with_python(task, code.reducer(), blocks)

        code.cleanup()
        sink.close()
        task.count(FRAMEWORK, "Reduce output records", sink.records_written)
        if plan.is_last:
            task.counts[JOB_OUTPUT_RECORDS] += sink.records_written
        yield from task.finished_blocks()


def _reduce_with_python(task: Task, reducer: Phase, blocks: Iterable[bytes]) -> Iterator[bytes]:
    if task.plan.shuffles_text:
        groups = line_reader.read_groups(task, blocks)
    else:
        groups = object_reader.read_groups(task, blocks)
    call = reducer.call
    in_outbox = task.outbox.extents  # This live list is quicker to test than a call would be.
    group_count = 0
    for key, values, for_error in groups:
        group_count += 1
        try:
            call(key, values)
        except (Exception, SystemExit) as error:
            # A stock reducer's partial results are no values that the user would know.
            has_partial_results = task.plan.aggregation and task.plan.stock
            shown = () if has_partial_results else for_error
            raise group_error(error, "reduce", key, shown)  # noqa: B904
        if in_outbox:
            yield from task.finished_blocks()
    task.count(FRAMEWORK, "Reduce input groups", group_count)
    reducer.close()


def _reduce_with_command(
    task: Task, reducer: Command, blocks: Iterable[bytes], sink: Sink
) -> Iterator[bytes]:
    for lines in run_command(task, "reduce", reducer, line_reader.read_lines(task, blocks)):
        sink.write_lines(lines, task.plan.commands.reduce_output)
        yield from task.finished_blocks()
