"""Plan the input's files: check those on local disk, and choose the rules for their splits."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise

from sparkmr.bad_records.mapper import PassingOverMapper
from sparkmr.core.step_plan import StepPlan
from sparkmr.errors import UsageError
from sparkmr.hadoop import codecs, paths
from sparkmr.hadoop.splits import HADOOP_SPLIT_SIZE
from sparkmr.plan.input_plan import InputPlan, LocalFiles, pipe_path
from sparkmr.plan.packing import SplitRules
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.snippets import analysis
from sparkmr.step import Command, Snippet

_KERNEL_FILES = ("/dev/stdin", "/dev/fd/", "/proc/", "/sys/")


def plan_input(
    settings: Settings, steps: Sequence[StepPlan], default_fs: str | None, is_streaming: bool
) -> InputPlan:
    """Plan the input, and refuse what is wrong with the part of it that is on local disk."""
    first_step = steps[0]
    given = settings.all(table.INPUT)
    if not given:
        raise UsageError("there is no input", hint="give -input PATH, or -input - to read a pipe")
    if "-" in given and sys.stdin is None:
        raise UsageError("standard input is closed, so there is nothing for -input - to read")
    input_format = first_step.input.format
    access = input_format.file_access()
    if settings.is_given(table.PREVIEW):  # It reads only each file's start.
        access = replace(access, is_cut_by_survey=False)
    subfolders = access.subfolders or _subfolders(settings)
    files = _local_files(paths.without_success_markers(given), subfolders, default_fs)

    is_readable_here = files is not None and not any(map(codecs.needs_jvm, chain(*files)))
    is_readable_here &= not (access.reads_at_random and any(map(is_pipe, given)))
    if access.needs_jvm or not is_readable_here or not settings.is_given(table.PREVIEW):
        files = None
    hadoop_properties = {
        "sparkmr.input.format": access.java_class,
        "sparkmr.input.raw": "false",
        "sparkmr.record.maxsize": str(input_format.record_limit),
        **access.properties,
    }
    return InputPlan(
        paths=given,
        pipes=tuple(filter(is_pipe, given)),
        local_files=files,
        splits=_split_rules(settings, steps, is_streaming),
        splits_per_task=_split_rules(
            settings, list(map(_with_setup_per_task, steps)), is_streaming
        ),
        splits_bz2=not _may_use_offsets(first_step),
        access=access,
        hadoop_properties=hadoop_properties,
    )


def is_pipe(path: str) -> bool:
    """Tell whether a path is something that only this process can read, or that has no size."""
    if path == "-":
        return True
    if not os.path.exists(path) or os.path.isdir(path):
        return False
    return not os.path.isfile(path) or path.startswith(_KERNEL_FILES)


def _local_files(
    inputs: Sequence[str], subfolders: paths.Subfolders, default_fs: str | None
) -> LocalFiles | None:
    """Check and list the files and pipes in order. Return None if some are not on local disk."""
    files: list[tuple[str, ...]] = []
    all_local = True
    for path in inputs:
        if is_pipe(path):
            files.append((pipe_path(path),))
            continue
        for uri in paths.expand_inputs([path], default_fs, subfolders=subfolders):
            if uri.startswith("file:"):
                listed = paths.list_files([uri.removeprefix("file:")], subfolders)
                files.append(tuple(sorted(listed)))
            else:
                all_local = False
    return tuple(files) if all_local else None


def _subfolders(settings: Settings) -> paths.Subfolders:
    if settings[table.RECURSIVE]:
        return "read"
    return "ignore" if settings[table.IGNORE_SUBFOLDERS] else "refuse"


def _split_rules(settings: Settings, steps: Sequence[StepPlan], is_streaming: bool) -> SplitRules:
    step_plan = steps[0]
    max_size = settings[table.MAX_SPLIT_SIZE]
    map_tasks = settings.get(table.MAP_TASKS)

    # A command is started for each split, and Streaming's map-only job writes a part for each.
    part_for_each_split = is_streaming and not step_plan.reducers
    step = step_plan.step
    has_command = isinstance(step.map, Command) or isinstance(step.combine, Command)
    later_map_sees_tasks = _later_map_sees_tasks(steps)
    hadoop_split_size = None
    if (
        has_command
        or part_for_each_split
        or step_plan.code_rules.setup_for_each_split
        or later_map_sees_tasks
    ):
        hadoop_split_size = HADOOP_SPLIT_SIZE
        if max_size and settings.is_given(table.MAX_SPLIT_SIZE):
            hadoop_split_size = max_size

    # A command gets its own process for each split anyway.
    access = step_plan.input.format.file_access()
    task_for_each_split = access.task_for_each_split and not has_command
    return SplitRules(
        max_task_size=max_size,
        min_size=settings.get(table.MIN_SPLIT_SIZE),
        map_tasks=None if map_tasks is None else max(map_tasks, 1),
        hadoop_split_size=hadoop_split_size,
        largest_first=has_command or part_for_each_split,
        one_split_per_task=part_for_each_split or task_for_each_split or later_map_sees_tasks,
    )


def _with_setup_per_task(step_plan: StepPlan) -> StepPlan:
    code_rules = replace(step_plan.code_rules, setup_for_each_split=False)
    return replace(step_plan, code_rules=code_rules)


def _later_map_sees_tasks(steps: Sequence[StepPlan]) -> bool:
    """Tell whether a map with state follows the first step, with no shuffle between them.

    That map starts afresh for the output of each of the first step's tasks. If the first map
    itself has state, any later map counts, since the two share the job's modules in one process.
    """
    for earlier, later in pairwise(steps):
        if earlier.reducers:
            return False
        has_state = earlier.code_rules.setup_for_each_split or later.code_rules.setup_for_each_split
        if has_state or isinstance(later.step.map, Command):
            return True
    return False


def _may_use_offsets(step_plan: StepPlan) -> bool:
    """Tell whether the map's keys are byte offsets, and Python code might look at them."""
    step = step_plan.step
    if step_plan.input.format.key_unit != "byte" or isinstance(step.map, Command):
        return False
    if isinstance(
        step_plan.input.mapper, PassingOverMapper
    ):  # A bad record is kept with its offset.
        return True
    return not isinstance(step.map, Snippet) or "key" in analysis.names_used(step.map)
