"""The map task: blocks of input in, blocks for the shuffle or of output out."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any

from sparkmr.counters import FRAMEWORK
from sparkmr.errors import short_repr
from sparkmr.hadoop.line_layout import command_bytes, refuse_line_break
from sparkmr.hadoop.splits import Split
from sparkmr.step import Command
from sparkmr.stock import parts_of
from sparkmr.task.code.phases import Phase, UserCode
from sparkmr.task.command.process import run_command
from sparkmr.task.formats.blocks import Block, Records
from sparkmr.task.formats.readers import read_records
from sparkmr.task.formats.writers import output_writer
from sparkmr.task.shuffle import object_runs
from sparkmr.task.shuffle.buckets import BucketWriter
from sparkmr.task.shuffle.line_buffer import LineBuffer
from sparkmr.task.shuffle.object_buffer import ObjectBuffer
from sparkmr.task.shuffle.runs import RecordBatch
from sparkmr.task.sink import Sink
from sparkmr.task.state import Task
from sparkmr.tracebacks import as_job_error


def map_task(task: Task, blocks: Iterable[Block]) -> Iterator[bytes]:
    """Map and combine a task's input. Yield what the shuffle takes or, with none, the output."""
    with task.running():
        task.count(FRAMEWORK, "Map input records", 0)  # It is shown for an empty input too.
        splits = groupby(task.in_own_folder(blocks), attrgetter("split"))
        buckets = BucketWriter(task) if task.plan.aggregation else None
        if task.plan.setup_for_each_split:
            for split in splits:
                yield from _map_splits(task, [split], _map_sink(task, buckets))
        else:
            yield from _map_splits(task, splits, _map_sink(task, buckets))
        if buckets:
            buckets.close()
            yield from task.finished_blocks()


def _map_splits(
    task: Task, splits: Iterable[tuple[Split, Iterator[Block]]], sink: Sink
) -> Iterator[bytes]:
    """Run the user's code over some splits, from its -setup to its -cleanup."""
    plan = task.plan
    code = UserCode(task, "map", sink)
    if isinstance(sink, ObjectBuffer) and plan.combiner in ("python", "fold"):
        sink.combiner = code.combiner()
    mapper = plan.step.map if isinstance(plan.step.map, Command) else code.mapper()

    for split, blocks in splits:
        records = _counted(task, read_records(plan, split, blocks, task.counts))
        code.context.input_file = split.file
        if isinstance(mapper, Command):
            yield from _map_with_command(task, mapper, split, records, sink)
        else:
            yield from _map_with_python(task, mapper, records, sink)
        sink.end_split()

    if isinstance(mapper, Phase):
        mapper.close()
    code.cleanup()
    sink.close()
    task.count(FRAMEWORK, "Map output records", sink.records_written)
    if plan.is_last and not plan.reducers:
        task.count(FRAMEWORK, "Job output records", sink.records_written)
    yield from task.finished_blocks()


def _map_sink(task: Task, buckets: BucketWriter | None) -> Sink:
    """Return where the map's records go."""
    plan = task.plan
    if not plan.reducers:
        return output_writer(task)
    if buckets:
        return ObjectBuffer(task, buckets.send)
    if not plan.shuffles_text:
        return ObjectBuffer(task, partial(object_runs.send, task))
    if plan.combiner is None:
        return LineBuffer(task, combiner=None)
    if isinstance(plan.step.combine, Command):
        return LineBuffer(task, plan.step.combine)
    return _CombiningLineBuffer(task)


class _CombiningLineBuffer(ObjectBuffer):
    """Streaming's shuffle behind a Python combiner, whose objects become text only after it."""

    def __init__(self, task: Task) -> None:
        super().__init__(task, self._write_as_lines)
        self._lines = LineBuffer(task, combiner=None)

    def close(self) -> None:
        super().close()
        self._lines.close()

    def _write_as_lines(self, records: RecordBatch) -> None:
        write = self._lines.make_write()
        for key, value in zip(records.keys, records.values or ()):
            if self.task.plan.combiner == "stock":  # An exact sum has several parts.
                for number in parts_of(value):
                    write(key, number)
            else:
                write(key, value)


def _map_with_python(
    task: Task, mapper: Phase, blocks: Iterable[Records], sink: Sink
) -> Iterator[bytes]:
    call = mapper.call
    for block in blocks:
        pairs = block.pairs()
        try:
            for key, value in pairs:
                call(key, value)
        except (Exception, SystemExit) as error:
            location = _record_location(task, block.split, key, value)
            raise as_job_error(error, "map", **location)  # noqa: B904
        sink.end_block()
        yield from task.finished_blocks()


def _record_location(task: Task, split: Split, key: Any, value: Any) -> dict[str, str | None]:
    """Return the fields of an error that say which record the map failed on."""
    unit = task.plan.input_format.key_unit
    if unit:
        return {"file": split.file, "position": f"{unit} {key}", "record": short_repr(value)}
    return {"file": split.file, "key": short_repr(key), "record": short_repr(value)}


def _map_with_command(
    task: Task, mapper: Command, split: Split, blocks: Iterable[Records], sink: Sink
) -> Iterator[bytes]:
    commands = task.plan.commands
    if task.plan.number > 1:
        blocks = _without_line_breaks(blocks)
    command_input = (block.lines(commands.map_input) for block in blocks)
    for lines in run_command(task, "map", mapper, command_input, split):
        sink.write_lines(lines, commands.map_output)
        yield from task.finished_blocks()


def _without_line_breaks(blocks: Iterable[Records]) -> Iterator[Records]:
    """Pass on what an earlier step emitted, and refuse a record that would become two lines."""
    for block in blocks:
        for key, value in block.pairs():
            refuse_line_break(command_bytes(key) + command_bytes(value), key, value)
        yield block


def _counted(task: Task, blocks: Iterable[Records]) -> Iterator[Records]:
    """Pass the blocks on, and add their records to the counters."""
    for block in blocks:
        task.count(FRAMEWORK, "Map input records", len(block))
        if task.plan.number == 1:
            task.count(FRAMEWORK, "Job input records", len(block))
        yield block
