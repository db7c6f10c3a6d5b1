"""Plan what looks into a run: the files for -counters and -report, and the watchers."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path

from sparkmr.errors import UsageError
from sparkmr.hadoop import paths
from sparkmr.insight.bottleneck import Bottleneck
from sparkmr.insight.profile import Profiler
from sparkmr.insight.report import TaskFigures
from sparkmr.plan.job_plan import Plan
from sparkmr.plan.watcher import Watcher
from sparkmr.planner.sources import input_paths
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.settings.setting import Setting


def with_watchers(plan: Plan, settings: Settings) -> Plan:
    """Return the plan of a run, with what the settings ask to see of that run."""
    watchers: list[Watcher] = [Bottleneck()]
    steps = plan.steps
    if settings.is_given(table.REPORT):
        watchers.append(TaskFigures())
    if settings[table.PROFILE]:
        profiler = Profiler()
        watchers.append(profiler)
        steps = tuple(
            step.change_each(lambda each: replace(each, around_tasks=(profiler.around_task,)))
            for step in steps
        )
    counters_file = _file_to_write(table.COUNTERS, settings)
    return replace(plan, steps=steps, watchers=tuple(watchers), counters_file=counters_file)


def report_file(settings: Settings) -> str | None:
    """Return the file for -report. A job that cannot be planned needs its report too."""
    if settings.is_given(table.PREVIEW) or settings[table.EXPLAIN]:
        return None
    return _file_to_write(table.REPORT, settings)


def _file_to_write(setting: Setting[str], settings: Settings) -> str | None:
    file = settings.get(setting)
    if not file:
        return None
    given = f"-{setting.flag} {file}"
    is_device = os.path.exists(file) and not os.path.isfile(file)
    if not is_device and not os.access(os.path.dirname(file) or ".", os.W_OK):
        raise UsageError(f"{given} cannot be written: its folder is missing or read-only")
    if os.path.isdir(file):
        raise UsageError(f"{given} is a folder")
    if os.path.isfile(file) and _is_input(file, settings):
        raise UsageError(
            f"{given} would overwrite an input", hint="name a file outside the input folders"
        )
    return file


def _is_input(file: str, settings: Settings) -> bool:
    """Tell whether the job's inputs name this local file, or a folder that has it."""
    places = [Path(file).resolve()]
    if not paths.is_hidden(file):
        places += places[0].parents
    matches = []
    for given in input_paths(settings):
        with contextlib.suppress(UsageError):  # Planning the input reports a missing one.
            matches += paths.expand_inputs([given], default_fs=None)
    local = filter(os.path.exists, filter(None, map(paths.local_path, matches)))
    return any(place.samefile(match) for match in local for place in places)
