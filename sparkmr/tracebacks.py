"""Turn any exception into a SparkmrError that shows the user's own lines, and none of ours."""

import contextlib
import os
import re
import sysconfig
import traceback
from collections.abc import Iterator

from sparkmr.errors import JobError, SparkmrError, UsageError, disk_full, is_disk_full

_PACKAGE = os.path.dirname(__file__)
_BUNDLED_JOBS = os.path.join(_PACKAGE, "jobs")
# Python's frozen modules have file names such as <frozen importlib._bootstrap>.
_ENGINE_FOLDERS = (_PACKAGE + os.sep, sysconfig.get_path("stdlib"), "<")
_ITERATOR_USED_AS_LIST = re.compile("(iterator|chain)'( object is not subs| has no len)")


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
    phase already keeps it: a combiner runs inside the map's call, but its failure is its own.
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


def error_line(error: BaseException) -> str:
    """Return an exception's class and the start of its message, as one line."""
    text = traceback.format_exception_only(error)[-1].strip()
    return text.split("\n")[0][:300]


def _describe(error: BaseException, phase: str | None) -> JobError:
    """Return a one-line JobError for an exception of Python's, with a hint for common ones."""
    if is_disk_full(error):
        full = disk_full()
        full.phase = phase  # Set now, so that the record at hand is not shown as the cause.
        return full
    text = error_line(error)
    hint = None
    if isinstance(error, TypeError) and phase != "map" and _ITERATOR_USED_AS_LIST.search(text):
        hint = "`values` is an iterator: start with `values = list(values)`"
    elif isinstance(error, UnicodeEncodeError):
        hint = "the text holds half of a surrogate pair, which UTF-8 cannot write"
    return JobError(text, hint=hint)


def _user_lines(error: BaseException) -> str | None:
    """Return the last three lines of the user's code in the error's traceback."""
    lines = []
    for frame in traceback.extract_tb(error.__traceback__):
        if _is_user_file(frame.filename):
            source = frame.line or frame.name
            lines.append(f"{os.path.basename(frame.filename)}, line {frame.lineno}: {source:.120}")
    if not lines:
        return None
    in_snippet = any(line.startswith("-") for line in lines)  # A snippet's file name is its flag.
    if isinstance(error, JobError) and not in_snippet and ": raise " in lines[-1]:
        return None  # A job that raises JobError has explained itself.
    without_repeats = list(dict.fromkeys(lines))
    return "\n".join(without_repeats[-3:])


def _is_user_file(file: str) -> bool:
    if file.startswith(_BUNDLED_JOBS):
        return True
    in_pyspark = "pyspark" in file.replace(".zip", "").split(os.sep)
    return not (file.startswith(_ENGINE_FOLDERS) or in_pyspark)
