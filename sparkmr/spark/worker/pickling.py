"""Pickle a job's code for the workers, and name the part of it that cannot be pickled."""

import contextlib
import linecache
import pickle
import sys
from types import CodeType
from typing import Any, NamedTuple

from pyspark import Broadcast

from sparkmr.core.step_plan import StepPlan
from sparkmr.errors import UsageError
from sparkmr.plan.job_plan import Plan
from sparkmr.spark import internals
from sparkmr.step import Step
from sparkmr.tracebacks import is_user_file

_PICKLING_ERRORS = (pickle.PickleError, TypeError, RuntimeError)


class PickledStep(NamedTuple):
    """A step's code on its way to the workers."""

    data: bytes
    broadcasts: list[Broadcast[Any]]
    """The code's broadcast variables. Spark sends a task only those that Spark pickles itself."""
    sources: dict[str, list[str]]
    """The source lines of the scripts and notebook cells that the code is from, for errors."""

    def load(self) -> Step:
        """Return the step, in a worker."""
        for file, lines in self.sources.items():
            linecache.cache[file] = (0, None, lines, file)  # With no time, never reloaded.
        step: Step = pickle.loads(self.data)
        return step


class PickledCode(NamedTuple):
    """A job's code."""

    steps: list[PickledStep]
    classes: list[type]
    """The classes that travel whole with the code, since no worker could import them."""


def pickle_code(plan: Plan) -> PickledCode:
    """Return the code of each step, pickled, or raise UsageError."""
    classes: list[type] = []
    with _pickling_by_value(plan.module_pickled_by_value):
        steps = [_pickle_step(step_plan, classes) for step_plan in plan.steps]
    return PickledCode(steps, classes)


def pickle_as_code(plan: Plan, value: Any) -> bytes:
    """Pickle a value that holds some of the job's functions or classes."""
    with _pickling_by_value(plan.module_pickled_by_value):
        return internals.pickle_by_value(value)


def _pickling_by_value(module_name: str | None) -> contextlib.AbstractContextManager[None]:
    module = sys.modules.get(module_name or "")
    return internals.pickling_by_value(module) if module else contextlib.nullcontext()


def _pickle_step(step_plan: StepPlan, classes: list[type]) -> PickledStep:
    """Pickle a step, and add the classes that travel whole with it to `classes`."""
    broadcasts: list[Broadcast[Any]] = []
    sources: dict[str, list[str]] = {}

    def note(value: Any) -> None:
        if isinstance(value, Broadcast):
            broadcasts.append(value)
        elif isinstance(value, CodeType) and is_user_file(value.co_filename):
            sources[value.co_filename] = linecache.getlines(value.co_filename)
        elif isinstance(value, type) and internals.is_pickled_by_value(value):
            classes.append(value)

    try:
        return PickledStep(internals.pickle_by_value(step_plan.step, note), broadcasts, sources)
    except _PICKLING_ERRORS as error:
        all_code = [code for step in step_plan.step.with_side_steps for code in step.all_code]
        culprits = [_find_culprit(code, _name(code), set()) for code in all_code]
        culprit = next(filter(None, culprits), "the job")
        reason = str(error).splitlines()[0][:200]
        raise UsageError(
            f"{culprit} cannot be sent to a worker: {reason}",
            hint="open files, locks and connections in the task, as in a class's __init__",
            step=step_plan.number,
        ) from None


def _find_culprit(value: Any, description: str, seen: set[int]) -> str | None:
    """Describe the innermost thing in `value` that cannot be pickled, or return None."""
    if id(value) in seen or _can_pickle(value):
        return None
    seen.add(id(value))
    if callable(value):
        for name, part in _uses(value).items():
            if culprit := _find_culprit(part, f"`{name}`, which {_name(value)} uses,", seen):
                return culprit
    return description


def _can_pickle(value: Any) -> bool:
    try:
        internals.pickle_by_value(value)
    except _PICKLING_ERRORS:
        return False
    return True


def _uses(code: Any) -> dict[str, Any]:
    """Return a callable's attributes and, for a function, its globals and closure, by name."""
    parts = dict(getattr(code, "__dict__", {}))
    if bytecode := getattr(code, "__code__", None):
        for name in bytecode.co_names:
            if name in code.__globals__:
                parts[name] = code.__globals__[name]
        for name, cell in zip(bytecode.co_freevars, code.__closure__ or ()):
            parts[name] = cell.cell_contents
    return parts


def _name(code: Any) -> str:
    return str(getattr(code, "__qualname__", type(code).__name__)).replace(".<locals>", "")
