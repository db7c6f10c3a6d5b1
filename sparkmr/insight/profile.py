"""-profile: time the user's own functions in every task, with cProfile, and add the times up."""

import contextlib
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from sparkmr.core.task import Task
from sparkmr.dotted_names import is_installed
from sparkmr.plan.watcher import FinishedTasks
from sparkmr.snippets.compiler import FUNCTION_NAME
from sparkmr.tracebacks import is_user_file

PROFILE = "profile"

_FUNCTIONS_SHOWN = 15


class _Time(NamedTuple):
    function: str
    calls: int
    seconds: float
    """The time in the function, and in everything that it called."""
    own_seconds: float


@dataclass(frozen=True)
class Profiler:
    @contextlib.contextmanager
    def around_task(self, task: Task) -> Iterator[None]:
        if _RUNNING:  # The next step's map shares this process, and is profiling both tasks.
            yield
            return
        import cProfile

        _RUNNING.append(task)
        try:
            with cProfile.Profile() as profile:
                yield
        finally:
            _RUNNING.clear()
        task.findings[PROFILE] = [
            _Time(_name_of(entry.code), entry.callcount, entry.totaltime, entry.inlinetime)
            for entry in profile.getstats()
            if _is_users_own(entry.code)
        ]

    def findings(self, run: FinishedTasks) -> dict[str, Any]:
        """Return the table of the slowest functions, as text."""
        by_function = defaultdict(list)
        for result in run.results.values():
            for each in result.findings.get(PROFILE, ()):
                by_function[each.function].append(each[1:])
        totals = [_Time(name, *map(sum, zip(*times))) for name, times in by_function.items()]
        if not totals:
            return {PROFILE: "profile: no Python function of yours has run"}
        lines = ["profile of your functions, summed over all tasks"]
        lines.append(f"{'seconds':>10}{'own':>9}{'calls':>14}  function")
        for each in sorted(totals, key=lambda each: -each.seconds)[:_FUNCTIONS_SHOWN]:
            lines.append(
                f"{each.seconds:10.2f}{each.own_seconds:9.2f}{each.calls:14,}  {each.function}"
            )
        return {PROFILE: "\n".join(lines)}


_RUNNING: list[Task] = []
"""The task that this process is profiling. Python allows one profiler at a time."""


def print_profile(findings: dict[str, Any]) -> None:
    if PROFILE in findings:
        print(findings[PROFILE], file=sys.stderr)


def _is_users_own(code: Any) -> bool:
    if isinstance(code, str) or not is_user_file(code.co_filename):  # A built-in has only a name.
        return False
    if code.co_name == "<module>":
        return False
    is_bundled_job = "/sparkmr/jobs/" in code.co_filename
    return is_bundled_job or not (
        os.path.isabs(code.co_filename) and is_installed(code.co_filename)
    )


def _name_of(code: Any) -> str:
    if code.co_name == FUNCTION_NAME:
        return str(code.co_filename)  # That is the snippet's flag.
    name = code.co_qualname.replace(".<locals>", "").removeprefix(f"{FUNCTION_NAME}.")
    return f"{name} ({os.path.basename(code.co_filename)}, line {code.co_firstlineno})"
