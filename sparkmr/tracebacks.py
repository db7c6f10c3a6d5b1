"""Turn any exception into a SparkmrError that shows the user's own lines, and none of ours."""

import contextlib
import os
import re
import sysconfig
import traceback
from bdb import BdbQuit
from collections.abc import Iterable, Iterator
from typing import Any

from sparkmr.errors import (
    SPILLS,
    JobError,
    PropertyNotSet,
    SparkmrError,
    UsageError,
    disk_full_from,
    first_values,
    is_disk_full,
    short_repr,
    shorten,
)

_PACKAGE = os.path.dirname(__file__)
_BUNDLED_JOBS = os.path.join(_PACKAGE, "jobs")
# The last two are the names of Python's frozen modules, and of code that it generates.
_ENGINE_FOLDERS = (_PACKAGE + os.sep, sysconfig.get_path("stdlib"), "<frozen ", "<string>")
_ITERATOR_USED_AS_LIST = re.compile("(iterator|chain)'( object is not subs| has no len)")
_TEXT_ADDED_TO_NUMBER = re.compile(r"operand type\(s\) for \+=?: '(int|float)' and 'str'")
_TAKES_ONE = re.compile("takes 1 positional argument but 2 were given")


@contextlib.contextmanager
def in_phase(phase: str | None, **location: str | None) -> Iterator[None]:
    """Raise whatever fails inside the block as a SparkmrError. See `as_job_error`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise as_job_error(error, phase, **location)  # noqa: B904


def as_job_error(error: BaseException, phase: str | None, **location: str | None) -> SparkmrError:
    """Return `error` as a SparkmrError with its phase, the user's lines and its cause set.

    `location` gives more of the error's fields, such as `file` and `record`. An error that has a
    phase already keeps that phase. For example, a combiner runs inside the map's call, but a
    failure of the combiner stays in the phase `combine`.
    """
    if isinstance(error, SparkmrError):
        result = error
    else:
        result = _describe(error, phase)
        result.__cause__ = error
    result.detail = result.detail or "".join(traceback.format_exception(error))
    if result.phase is None and not isinstance(result, UsageError):
        result.phase = phase
        result.code = result.code or _user_lines(error)
        for field, value in location.items():
            if not getattr(result, field):
                setattr(result, field, value)
    return result


def group_error(error: BaseException, phase: str, key: Any, values: Iterable[Any]) -> SparkmrError:
    """Return the error of a combiner or a reducer, with the key and its first values."""
    return as_job_error(error, phase, key=short_repr(key), values=first_values(values) or None)


def error_line(error: BaseException) -> str:
    """Return an exception's class and the start of its message, as one line."""
    text = traceback.format_exception_only(error)[-1].strip()
    return shorten(text.split("\n")[0], 300)


def _describe(error: BaseException, phase: str | None) -> JobError:
    """Return a one-line JobError for an exception of Python's, with a hint for common ones."""
    if isinstance(error, OSError) and is_disk_full(error):
        full = disk_full_from(error)
        if error.filename != SPILLS:  # The file may be one that the user's own code writes.
            full.code = _user_lines(error)
        full.phase = phase  # Set now, so that the record at hand is not shown as the cause.
        return full
    if isinstance(error, PropertyNotSet):
        name = error.args[0]
        return JobError(f"the property {name} is not set", hint=f"give -D {name}=VALUE")
    if isinstance(error, BdbQuit):  # On Spark the debugger has no terminal, and quits at once.
        return JobError("the debugger has quit", hint="breakpoint() works under -preview")
    text = error_line(error)
    hint = None
    if isinstance(error, TypeError) and phase != "map" and _ITERATOR_USED_AS_LIST.search(text):
        hint = "`values` is an iterator: start with `values = list(values)`"
    elif isinstance(error, TypeError) and _TEXT_ADDED_TO_NUMBER.search(text):
        hint = "one value is text, as every cell of a CSV file is: convert it with int or float"
    elif isinstance(error, TypeError) and _TAKES_ONE.search(text) and not _user_lines(error):
        hint = "a map takes (key, value), and a combiner or a reducer takes (key, values)"
    elif type(error) is NameError and _is_raised_in_snippet(error):
        hint = "-map sees `key` and `value`, and -combine and -reduce see `key` and `values`"
    elif isinstance(error, UnicodeEncodeError):
        hint = "the text holds half of a surrogate pair, which UTF-8 cannot write"
    return JobError(text, hint=hint)


def _is_raised_in_snippet(error: BaseException) -> bool:
    frames = traceback.extract_tb(error.__traceback__)
    return bool(frames) and frames[-1].filename in ("-map", "-combine", "-reduce")


def _user_lines(error: BaseException) -> str | None:
    """Return the last three lines of the user's code in the error's traceback."""
    lines = []
    for frame in traceback.extract_tb(error.__traceback__):
        if is_user_file(frame.filename):
            source = frame.line or frame.name
            lines.append(f"{os.path.basename(frame.filename)}, line {frame.lineno}: {source:.120}")
    if not lines:
        return None
    in_snippet = any(line.startswith("-") for line in lines)  # A snippet's file name is its flag.
    if isinstance(error, JobError) and not in_snippet and ": raise " in lines[-1]:
        return None  # A job that raises JobError has explained itself.
    without_repeats = list(dict.fromkeys(lines))
    return "\n".join(without_repeats[-3:])


def is_user_file(file: str) -> bool:
    """Tell whether code from this file is a job's, and not Python's, PySpark's or ours."""
    if file.startswith(_BUNDLED_JOBS):
        return True
    in_pyspark = "pyspark" in file.replace(".zip", "").split(os.sep)
    is_ours = "/sparkmr/spark/" in file  # A function that is pickled whole keeps the driver's path.
    return not (file.startswith(_ENGINE_FOLDERS) or in_pyspark or is_ours)
