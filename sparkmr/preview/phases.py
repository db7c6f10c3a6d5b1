"""-preview: simulate a job on its first records, and print what each phase emitted."""

import contextlib
import io
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sparkmr.bad_records.limit import BAD_RECORDS, FIRST_BAD_RECORDS
from sparkmr.bridge_blocks import split_subfolder
from sparkmr.checkpoint.checkpointed_steps import CheckpointedSteps
from sparkmr.combiner_check import find_combiner_fault
from sparkmr.core.blocks import PairBlock
from sparkmr.core.output_task import output_task
from sparkmr.core.reduce_task import PythonReducer
from sparkmr.core.results import ResultsByTask, total_warnings
from sparkmr.core.step_plan import StepPlan
from sparkmr.core.task import Task
from sparkmr.counters import count_of_records
from sparkmr.errors import SparkmrError, shorten
from sparkmr.formats.java import FrameOutput
from sparkmr.formats.tables.columns import Schema
from sparkmr.formats.tables.one_schema import OneSchemaOutput
from sparkmr.formats.tables.table_output import TableOutput
from sparkmr.formats.text import TextOutput
from sparkmr.hadoop.record_text import decode
from sparkmr.hadoop.splits import Split
from sparkmr.partitions.folders import Folders
from sparkmr.plan.input_plan import pipe_path
from sparkmr.plan.job_plan import Plan
from sparkmr.plan.listing import FILE_COUNT
from sparkmr.preview import breakpoints
from sparkmr.sample import Sample, local_files, local_sample
from sparkmr.shipping.bundle import Bundle
from sparkmr.simulate import Partition, pairs_of, try_step
from sparkmr.stock.reducers import STOCK_COMBINERS
from sparkmr.tracebacks import in_phase

_LEAST_ROWS = 20
_NARROWEST_COLUMN = 16
_WIDTH_WITHOUT_TERMINAL = 400


def preview(plan: Plan, bundle: Bundle, scratch: str, rdds: Sequence[Any] = ()) -> None:
    """Print a table of the first input records, and one of each phase's output for them.

    `rdds` has the caller's pairs for each source that has no files.
    """
    assert plan.preview
    max_rows = max(plan.preview, _LEAST_ROWS)
    reads_stdin = "/dev/stdin" in map(pipe_path, plan.pipes)
    with bundle.importable(), breakpoints.stopping(reads_stdin):
        with contextlib.redirect_stdout(sys.stderr):  # Unpickling a checkpoint runs user code.
            sample = _read_sample(plan, bundle, scratch, rdds)
        plan = plan.with_properties({FILE_COUNT: sample.input_files})
        plan = plan.with_input_formats(sample.formats)
        partitions = sample.partitions
        for each, partition in zip(plan.first_step.inputs, partitions):
            _print_table(" ".join(filter(None, [sample.title, each.name])), [partition], max_rows)
        for step_plan in plan.steps_to_run:
            label = f"step {step_plan.number}, " if len(plan.steps) > 1 else ""
            for side in step_plan.with_sides()[:-1]:
                side_label = f"{label}side step {side.side_name}, "
                _preview_step(side, bundle, partitions, side_label, max_rows)
            partitions = _preview_step(step_plan, bundle, partitions, label, max_rows)
        _preview_output(plan.steps[-1], bundle, partitions, max_rows)


def _preview_output(
    step_plan: StepPlan, bundle: Bundle, partitions: list[Partition], max_rows: int
) -> None:
    """Print the rows or the lines that the last step's records become, with their folders."""
    output = step_plan.output
    inner = output.inner if isinstance(output, Folders) else output
    table = inner if isinstance(inner, OneSchemaOutput) else None
    in_folders = inner is not output
    if not isinstance(inner, TableOutput) and not in_folders:  # The last table showed the output.
        return
    if isinstance(output, Folders) and isinstance(inner, FrameOutput):
        output = replace(output, inner=TextOutput())
    task = Task(replace(step_plan, output=output), bundle, index=0)
    with _silenced():
        blocks = list(output_task(task, [PairBlock(Split(), pairs_of(partitions))]))
    with in_phase("output"):
        schema = table.schema([task.result()]) if table else {}
        rows = [row for block in blocks for row in _rows(block, table, schema, in_folders)]
    heading = [f"{name} {kind}" for name, kind in schema.items()] or ["line"]
    if in_folders:
        heading.insert(0, "folder")
    _print_rows("output", heading, rows[:max_rows], total=len(rows))


def _rows(
    block: bytes, table: OneSchemaOutput | None, schema: Schema, in_folders: bool
) -> Iterator[list[str]]:
    folder_cell = []
    if in_folders:
        folder, block = split_subfolder(block)
        folder_cell = [f"{folder}/"]
    if table is None:
        yield from ([*folder_cell, repr(line)] for line in decode(block).split("\n")[:-1])
        return
    for cells in zip(*table.cells_in(block, schema).values()):
        yield [*folder_cell, *map(repr, cells)]


def _read_sample(plan: Plan, bundle: Bundle, scratch: str, rdds: Sequence[Any]) -> Sample:
    if isinstance(plan.pipeline, CheckpointedSteps) and plan.pipeline.from_step > 1:
        from sparkmr.checkpoint.kept_sample import kept_sample

        return kept_sample(plan.pipeline.checkpoint, plan, bundle, scratch, rdds)
    if (files := local_files(plan)) is not None:
        return local_sample(plan, files)
    from sparkmr.spark.remote_sample import spark_sample

    return spark_sample(plan, bundle, scratch, rdds)


def _preview_step(
    step_plan: StepPlan, bundle: Bundle, partitions: list[Partition], label: str, max_rows: int
) -> list[Partition]:
    """Print one step's tables, and return its output."""
    results: ResultsByTask = {}
    try:
        with contextlib.redirect_stdout(sys.stderr):
            output = try_step(step_plan, bundle, partitions, results)
    finally:  # If the step fails, what its earlier phases emitted is the best clue.
        for phase, partial_plan in _plans_that_stop_early(step_plan):
            with contextlib.suppress(SparkmrError):
                with _silenced():
                    emitted = try_step(partial_plan, bundle, partitions)
                _print_table(label + phase, emitted, max_rows)
    _print_table(label + ("reduce" if step_plan.reducers else "map"), output, max_rows)
    warnings = total_warnings(results)
    if bad_records := warnings.times(*BAD_RECORDS):
        print(f"bad: {count_of_records(bad_records)}")
        for description in warnings.texts(FIRST_BAD_RECORDS):
            print(f"  {description}")
        print()

    with _silenced():
        fault = find_combiner_fault(step_plan, bundle, partitions)
    if fault:
        print(f"{label}{fault.message}\n")
    return output


def _plans_that_stop_early(step_plan: StepPlan) -> Iterator[tuple[str, StepPlan]]:
    """Yield a plan that stops after the map, and one that stops after the user's combiner."""
    if step_plan.shuffle is None:
        return
    cleanup = step_plan.step.cleanup if step_plan.code_rules.cleanup_in_map else None
    map_alone = replace(step_plan.step, combine=None, reduce=None, fold=None, cleanup=cleanup)
    yield "map", replace(step_plan, step=map_alone, shuffle=None)

    combine = step_plan.step.combine
    if combine is None or (isinstance(combine, str) and combine not in STOCK_COMBINERS):
        return
    combiner = step_plan.combiner
    if combiner and combiner.stock:  # Show results, and not partial results.
        combiner = replace(combiner, kind="python", stock=None)
    combine_alone = replace(
        step_plan,
        step=replace(map_alone, combine=combine),
        shuffle=step_plan.shuffle.with_combiner(combiner),
        reducer=PythonReducer(),
        code_rules=replace(step_plan.code_rules, reduce_classes=step_plan.code_rules.map_classes),
    )
    yield "combine", combine_alone


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """Discard what the block prints, and pass its breakpoints.

    The user's code runs several times, and should print and stop in only one of those runs.
    """
    with (
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
        breakpoints.ignored(),
    ):
        yield


def _print_table(title: str, partitions: list[Partition], max_rows: int) -> None:
    pairs = pairs_of(partitions)
    # A custom class's __repr__ may fail, or print.
    with in_phase("output"), contextlib.redirect_stdout(sys.stderr):
        rows = [[repr(key), repr(value)] for key, value in pairs[:max_rows]]
    _print_rows(title, ["key", "value"], rows, total=len(pairs))


def _print_rows(title: str, heading: list[str], rows: list[list[str]], total: int) -> None:
    """Print the first rows of a table that has `total` in all."""
    print(f"{title}: {count_of_records(total)}")
    if rows:
        shown = [heading, *rows]
        width = _WIDTH_WITHOUT_TERMINAL
        if sys.stdout.isatty():
            width = shutil.get_terminal_size().columns
        widest = max(width // len(heading), _NARROWEST_COLUMN)
        widths = [min(max(map(len, column)), widest) for column in zip(*shown)][:-1]
        for *cells, last in shown:
            padded = [f"{shorten(cell, size):{size}}" for cell, size in zip(cells, widths)]
            print(shorten("  ".join(["", *padded, last]), width - 1))
    if total > len(rows):
        print(f"  ... and {total - len(rows):,} more")
    print()
