"""Plan the input's files: check those on local disk, and choose the rules for their splits."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from sparkmr.core.format import FileAccess, Format
from sparkmr.core.step_plan import StepPlan
from sparkmr.errors import UsageError
from sparkmr.hadoop import codecs, paths
from sparkmr.hadoop.properties import property_text
from sparkmr.hadoop.splits import HADOOP_SPLIT_SIZE
from sparkmr.plan.input_plan import InputPlan, LocalFiles, LocalInput, files_of, pipe_path
from sparkmr.plan.packing import SplitRules
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.snippets import analysis
from sparkmr.step import Command, Snippet

_KERNEL_FILES = ("/dev/stdin", "/dev/fd/", "/proc/", "/sys/")


def plan_input(
    settings: Settings,
    given: tuple[str, ...],
    input_format: Format,
    steps: Sequence[StepPlan],
    default_fs: str | None,
    is_streaming: bool,
) -> InputPlan:
    """Plan one source's paths, and refuse what is wrong with those that are on local disk."""
    if not given:
        raise UsageError("there is no input", hint="give -input PATH, or -input - to read a pipe")
    if "-" in given and sys.stdin is None:
        raise UsageError("standard input is closed, so there is nothing for -input - to read")
    access = input_format.file_access()
    if settings.is_given(table.PREVIEW):  # A preview reads only each file's start.
        access = replace(access, is_cut_by_survey=False)
    subfolders = _subfolders(settings, access)
    access = replace(access, reads_partitions=subfolders.reads_partitions)
    files = _local_files(paths.without_success_markers(given), subfolders, default_fs)

    is_readable_here = files is not None and not any(map(codecs.needs_jvm, files_of(files)))
    is_readable_here &= not (access.reads_at_random and any(map(is_pipe, given)))
    if access.needs_jvm or not is_readable_here or not settings.is_given(table.PREVIEW):
        files = None
    hadoop_properties = {
        "sparkmr.input.format": access.java_class,
        "sparkmr.input.raw": "false",
        "sparkmr.record.maxsize": str(input_format.record_limit),
        "sparkmr.input.partitions": property_text(subfolders.reads_partitions),
        **access.properties,
    }
    return InputPlan(
        paths=given,
        pipes=tuple(filter(is_pipe, given)),
        local_files=files,
        splits=_split_rules(settings, access, steps, is_streaming),
        splits_per_task=_split_rules(
            settings, access, list(map(_with_setup_per_task, steps)), is_streaming
        ),
        splits_bz2=input_format.key_unit != "byte"
        or not any(map(_may_use_keys, steps[0].with_sides())),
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
    files: list[LocalInput] = []
    all_local = True
    for path in inputs:
        if is_pipe(path):
            files.append(LocalInput(pipe_path(path), (pipe_path(path),)))
            continue
        for uri in paths.expand_inputs([path], default_fs, None, subfolders.reads_partitions):
            if uri.startswith("file:"):
                match = uri.removeprefix("file:")
                files.append(
                    LocalInput(match, tuple(sorted(paths.list_files([match], subfolders))))
                )
            else:
                all_local = False
    return tuple(files) if all_local else None


def _subfolders(settings: Settings, access: FileAccess) -> paths.Subfolders:
    if access.other_folders:
        return paths.Subfolders(access.reads_partitions, access.other_folders)
    if settings[table.RECURSIVE]:
        return paths.Subfolders(access.reads_partitions, others="read")
    if settings[table.IGNORE_SUBFOLDERS]:
        return paths.Subfolders(others="ignore")
    return paths.Subfolders(access.reads_partitions)


def _split_rules(
    settings: Settings, access: FileAccess, steps: Sequence[StepPlan], is_streaming: bool
) -> SplitRules:
    step_plan = steps[0]
    max_size = settings[table.MAX_SPLIT_SIZE]
    map_tasks = settings.get(table.MAP_TASKS)

    # A command is started for each split, and Streaming's map-only job writes a part for each.
    part_for_each_split = is_streaming and not step_plan.reducers
    has_command = any(
        isinstance(code, Command)
        for step in step_plan.step.with_side_steps
        for code in (*step.maps, step.combine)
    )
    later_map_sees_tasks = _later_map_sees_tasks(steps)
    hadoop_split_size = None
    if has_command or part_for_each_split or step_plan.has_map_with_state or later_map_sees_tasks:
        hadoop_split_size = HADOOP_SPLIT_SIZE
        if max_size and settings.is_given(table.MAX_SPLIT_SIZE):
            hadoop_split_size = max_size

    # A command gets its own process for each split anyway.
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
    return step_plan.change_each(
        lambda plan: replace(plan, code_rules=replace(plan.code_rules, setup_for_each_split=False))
    )


def _later_map_sees_tasks(steps: Sequence[StepPlan]) -> bool:
    """Tell whether a map with state follows the first step, with no shuffle between them.

    That map starts afresh for the output of each of the first step's tasks. If the first map
    itself has state, any later map counts, since the two share the job's modules in one process.
    """
    for earlier, later in pairwise(steps):
        if earlier.reducers:
            return False
        has_state = earlier.has_map_with_state or later.has_map_with_state
        if has_state or any(isinstance(step.map, Command) for step in later.step.with_side_steps):
            return True
    return False


def _may_use_keys(step_plan: StepPlan) -> bool:
    """Tell whether Python code might look at the keys of the step's input."""
    step = step_plan.step
    if isinstance(step.map, Command):
        return False
    keeps_bad_records = any(each.mapper.sends_side_files for each in step_plan.inputs)
    if keeps_bad_records or not isinstance(step.map, Snippet):
        return True
    return "key" in analysis.names_used(step.map)
