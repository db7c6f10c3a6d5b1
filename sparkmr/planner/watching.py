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
    if counters_file and counters_file != "-" and os.path.isfile(counters_file):
        _refuse_input(table.COUNTERS, counters_file, settings)
    return replace(plan, steps=steps, watchers=tuple(watchers), counters_file=counters_file)


def report_file(settings: Settings) -> str | None:
    """Return the file for -report. This runs before planning, whose errors are reported too."""
    if not settings.is_given(table.REPORT):
        return None
    if settings.is_given(table.PREVIEW) or settings[table.EXPLAIN]:
        return None
    file = _file_to_write(table.REPORT, settings)
    if not file:
        raise UsageError("-report needs the name of a file")
    if file != "-":
        _check_place_of_report(file, settings)
    return file


def _check_place_of_report(file: str, settings: Settings) -> None:
    """Raise UsageError if the report would be in the way, or would later be read as data."""
    place = Path(file).resolve()
    output = paths.local_path(settings.get(table.OUTPUT) or "")
    counters = settings.get(table.COUNTERS)
    _refuse_input(table.REPORT, file, settings)
    problem = None
    if output and Path(output).resolve() in _places_that_show(file):
        problem = "is the output, or lies in it"
    elif counters and Path(counters).resolve() == place and not file.startswith("/dev/"):
        problem = "is also the file for -counters"
    if problem:
        raise UsageError(f"-report {file} {problem}", hint="write the report somewhere else")


def _file_to_write(setting: Setting[str], settings: Settings) -> str | None:
    file = settings.get(setting)
    if not file or file == "-":
        return file or None
    given = f"-{setting.flag} {file}"
    is_device = os.path.exists(file) and not os.path.isfile(file)
    if not is_device and not os.access(os.path.dirname(file) or ".", os.W_OK):
        raise UsageError(f"{given} cannot be written: its folder is missing or read-only")
    if os.path.isdir(file):
        raise UsageError(f"{given} is a folder")
    return file


def _refuse_input(setting: Setting[str], file: str, settings: Settings) -> None:
    if _is_input(file, settings):
        problem = "would overwrite an input" if os.path.isfile(file) else "lies in an input folder"
        raise UsageError(
            f"-{setting.flag} {file} {problem}", hint="name a file outside the input folders"
        )


def _places_that_show(file: str) -> list[Path]:
    """Return a file and the folders above it. A reader of a folder skips a hidden file."""
    place = Path(file).resolve()
    return [place] if paths.is_hidden(file) else [place, *place.parents]


def _is_input(file: str, settings: Settings) -> bool:
    """Tell whether the job's inputs name this local file, or a folder that has it."""
    places = list(filter(Path.exists, _places_that_show(file)))
    matches = []
    for given in input_paths(settings):
        with contextlib.suppress(UsageError):  # Planning the input reports a missing one.
            matches += paths.expand_inputs([given], default_fs=None)
    local = filter(os.path.exists, filter(None, map(paths.local_path, matches)))
    return any(place.samefile(match) for match in local for place in places)
