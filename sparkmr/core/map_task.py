"""The map task: blocks of input in, blocks for the shuffle or of output out."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby
from operator import attrgetter

from sparkmr.core.blocks import Block, Records
from sparkmr.core.code.fresh_state import class_attributes_put_back
from sparkmr.core.map_run import MapRun
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.counters import FRAMEWORK, JOB_INPUT_RECORDS, JOB_OUTPUT_RECORDS, MAP_INPUT_RECORDS
from sparkmr.hadoop.splits import Split
from sparkmr.job_warnings import Warnings

Splits = Iterable[tuple[Split, Iterator[Block]]]


def map_task(task: Task, blocks: Iterable[Block]) -> Iterator[bytes]:
    """Map and combine a task's input. Yield blocks for the shuffle, or else blocks of output."""
    with task.running():
        blocks = iter(blocks)
        if len(task.plan.inputs) > 1 and (first := next(blocks, None)) is not None:
            task.source = first.split.source
            blocks = chain([first], blocks)
        run = task.input.mapper.open(task)
        yield from run.with_side_files(_map_blocks(task, blocks, run))


def _map_blocks(task: Task, blocks: Iterable[Block], run: MapRun) -> Iterator[bytes]:
    task.count(*MAP_INPUT_RECORDS, 0)  # These counters are shown for an empty input too.
    task.count(FRAMEWORK, "Map output records", 0)
    splits = groupby(task.in_own_folder(blocks), attrgetter("split"))
    with (task.plan.shuffle or task.plan.output).map_sinks(task) as new_sink:
        if task.plan.code_rules.setup_for_each_split:
            yield from _map_each_split_afresh(task, splits, run, new_sink)
        else:
            yield from _map_splits(task, splits, run, new_sink())
    yield from task.finished_blocks()


def _map_each_split_afresh(
    task: Task, splits: Splits, run: MapRun, new_sink: Callable[[], Sink]
) -> Iterator[bytes]:
    for number, (split, blocks) in enumerate(splits):
        began = time.monotonic()
        if number > 0:
            task.renew_folder()
        if number > 0 and task.load_step_again:
            task.plan = replace(task.plan, step=task.load_step_again())
        loading_seconds = time.monotonic() - began
        with class_attributes_put_back(task.map_code):
            yield from _map_splits(task, [(split, blocks)], run, new_sink())
        task.setup_seconds[-1] += loading_seconds


def _map_splits(task: Task, splits: Splits, run: MapRun, sink: Sink) -> Iterator[bytes]:
    """Run the user's code over some splits, from its -setup to its -cleanup."""
    plan = task.plan
    began = time.monotonic()
    code = run.start(sink)
    task.setup_seconds.append(time.monotonic() - began)

    # A side step reads the input again, and must not repeat the warnings about the input.
    warnings = Warnings() if plan.side_names else task.warnings
    code.context.source = task.input.name
    for split, blocks in splits:
        records = _counted(task, task.input.format.records(split, blocks, warnings))
        code.context.input_file = split.file
        yield from run.map_split(split, records, sink)
        sink.end_split()

    run.close()
    code.cleanup()
    sink.close()
    task.count(FRAMEWORK, "Map output records", sink.records_written)
    if plan.is_last and not plan.reducers:
        task.counts[JOB_OUTPUT_RECORDS] += sink.records_written
    yield from task.finished_blocks()


def _counted(task: Task, blocks: Iterable[Records]) -> Iterator[Records]:
    """Pass the blocks on, and add their records to the counters."""
    for block in blocks:
        task.count(*MAP_INPUT_RECORDS, len(block))
        if task.plan.number == 1 and not task.plan.side_names:
            task.counts[JOB_INPUT_RECORDS] += len(block)
        yield block
