"""Every error that sparkmr raises.

SparkmrError
├── UsageError     the job cannot run as it was given; it has changed nothing (exit 2)
└── JobError       the job ran and failed (exit 1)
"""

import contextlib
import errno
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

VALUES_SHOWN = 5
"""How many of a key's values an error shows."""

STANDARD_OUTPUT = "standard output"
SPILLS = "the folder for a task's spills"
"""These two names stand for the path of a full disk, where the writer does not know the path."""

_DISK_FULL = "the disk is full"
_MARGIN = 11  # The column where the text after a label such as "hint:" starts.


@dataclass(eq=False)
class SparkmrError(Exception):
    """An error that says what happened, where, and what to do.

    A field that does not apply is None.
    """

    message: str
    hint: str | None = None
    step: int | None = None
    """The step of the job, from 1."""
    phase: str | None = None
    """input, setup, map, combine, shuffle, reduce, cleanup or output."""
    code: str | None = None
    """The user's own lines that led to the error."""
    command: str | None = None
    status: int | None = None
    """The command's exit status; negative for a signal."""
    stderr: str | None = None
    """The end of the command's standard error."""
    file: str | None = None
    position: str | None = None
    """Where in the file: 'byte 120' or 'line 7'."""
    key: str | None = None
    values: str | None = None
    """The first values of the key that a combiner or a reducer failed on."""
    record: str | None = None
    resume: str | None = None
    """How a pipeline can go on from the steps that it has finished."""
    detail: str | None = None
    """The whole traceback. The message does not show it."""
    counters: dict[str, dict[str, int]] | None = None
    """If the job failed on Spark, what the tasks that finished had counted."""
    side: str | None = None
    """The name of the side step that failed, if one did."""
    findings: dict[str, Any] | None = None
    """If the job failed on Spark, the figures of the tasks that finished, for -report."""

    def add_hint(self, hint: str | None) -> None:
        """Add a hint below the error's other hints."""
        self.hint = "\n".join(filter(None, [self.hint, hint])) or None

    def __str__(self) -> str:
        step = f"step {self.step}" if self.step else None
        facts = {
            "in": _comma_list(step, self.side and f"side step {self.side}", self.phase),
            "code": self.code,
            "command": self.command,
            "input": _comma_list(self.file, self.position),
            "key": self.key,
            "values": self.values,
            "record": self.record,
            "stderr": self.stderr,
            "hint": self.hint,
            "resume": self.resume,
        }
        lines = [self.message]
        for label, text in facts.items():
            if text:
                heading = f"  {label}:".ljust(_MARGIN)
                lines.append(heading + text.replace("\n", "\n" + " " * _MARGIN))
        return "\n".join(lines)

    def _render_traceback_(self) -> list[str]:
        """Return what IPython and Jupyter show in place of a traceback."""
        return f"{type(self).__name__}: {self}".split("\n")

    def __reduce__(self) -> tuple[Any, ...]:
        # An exception is pickled by its `args` by default, and that would lose the fields.
        return type(self), (self.message,), self.__dict__

    def hide(self, without_secrets: Callable[[str], str]) -> None:
        """Hide the secrets in each text field, with the given function."""
        for field, value in vars(self).items():
            if isinstance(value, str):
                setattr(self, field, without_secrets(value))

    def to_json(self) -> dict[str, Any]:
        """Return the fields, in a form that can travel to another process as JSON."""
        return {"usage": isinstance(self, UsageError), **asdict(self)}

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "SparkmrError":
        """Rebuild an error from what `to_json` returned."""
        kind = UsageError if fields.pop("usage") else JobError
        return kind(**fields)


class UsageError(SparkmrError):
    """The job cannot run as it was given."""


class JobError(SparkmrError):
    """The job ran and failed."""


class WrongShape(JobError):
    """The job emits something that cannot be a record or a row. This is never a bad record."""


class MissingField(JobError):
    """A value lacks a field that a stock reducer names."""


class PropertyNotSet(KeyError):
    """What `conf[name]` raises. If the error is not caught, the message says to give -D."""


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def record_too_large(limit: int, **location: Any) -> JobError:
    """Return the error for a line that is longer than the limit, with these fields set."""
    return JobError(
        f"a record is larger than {limit:,} bytes",
        hint="raise the limit with -D sparkmr.record.maxsize=SIZE",
        **location,
    )


@contextlib.contextmanager
def writing_to(place: str) -> Iterator[None]:
    """Add `place` to a full-disk error from the block, since a failed `write` names no file."""
    try:
        yield
    except OSError as error:
        if is_disk_full(error) and error.filename is None:
            error.filename = place
        raise


def disk_full(place: str | None, remedy: str | None = None) -> JobError:
    """Return the error for a full disk. `remedy` is what to do other than freeing space."""
    return JobError(
        f"{_DISK_FULL}: {place}" if place else _DISK_FULL,
        hint=f"free some space, or {remedy}" if remedy else "free some space",
    )


def full_disk_of(error: SparkmrError) -> str | None:
    """Return the place that an error from `disk_full` names, or None for any other error."""
    start, _, place = error.message.partition(": ")
    return place if start == _DISK_FULL and place else None


def disk_full_from(error: OSError) -> JobError:
    """Return the error for a full disk that Python has met."""
    path = error.filename2 or error.filename  # Of a copy's two files, the second is written.
    if path is None or isinstance(path, int):
        return disk_full(None)
    place = os.fsdecode(path)
    if place == STANDARD_OUTPUT:
        return disk_full(place, "send the output to another disk")
    if place == SPILLS:
        return disk_full(place, "point spark.local.dir, or with no Spark TMPDIR, at a larger disk")
    if is_temporary(place):
        return temporary_disk_full()
    return disk_full(place)


def is_temporary(path: str) -> bool:
    """Tell whether a path is in one of the folders that sparkmr makes under TMPDIR."""
    ours = os.path.join(os.path.realpath(tempfile.gettempdir()), "sparkmr-")
    return os.path.realpath(path).startswith(ours)


def temporary_disk_full() -> JobError:
    return disk_full(tempfile.gettempdir(), "point TMPDIR at a larger disk for the temporary files")


def disk_not_shared(message: str, **location: Any) -> JobError:
    """Return the error for executors that were to use the driver's own disk."""
    return JobError(
        f"{message}, which is on the driver's own disk",
        hint="use a file system that every node shares, such as HDFS.\n"
        "Standard input and output pass through the default file system, which -fs names.",
        **location,
    )


def spark_connect_refused(what_uses: str) -> UsageError:
    """Return the error for Spark Connect. `what_uses` starts the sentence."""
    return UsageError(
        f"{what_uses} Spark Connect, which has no RDDs for sparkmr to run on",
        hint="use a classic master, such as local[*] or yarn",
    )


def disk_encryption_refused() -> UsageError:
    """Return the error for a job that must encrypt what it writes to local disk."""
    return UsageError(
        "spark.io.encryption.enabled cannot be honoured: Python spills records in the clear",
        hint="if the nodes' own disks are encrypted, give -D spark.io.encryption.enabled=false",
    )


def short_repr(value: Any, width: int = 135) -> str:
    """Return the `repr` of a key or a record, cut to fit in a message."""
    if isinstance(value, str | bytes):
        value = value[:300]  # A record may be hundreds of megabytes.
    # A numpy array's repr has several lines.
    return shorten(re.sub(r"\n\s*", " ", repr(value)), width)


def first_values(values: Iterable[Any]) -> str:
    """Return the start of a key's values, for a message.

    >>> first_values(["a", None]), first_values(range(100))
    ("'a', None", '0, 1, 2, 3, 4, ...')
    """
    first = list(islice(values, VALUES_SHOWN + 1))
    shown = [shorten(short_repr(value), 60) for value in first[:VALUES_SHOWN]]
    if len(first) > VALUES_SHOWN:
        shown.append("...")
    fits_a_line = sum(map(len, shown)) <= 60
    return (", " if fits_a_line else "\n").join(shown)


def shorten(text: str, width: int) -> str:
    """Return `text`, cut with an ellipsis if it is longer than `width`."""
    return text if len(text) <= width else text[: width - 3] + "..."


def _comma_list(*parts: str | None) -> str:
    return ", ".join(part for part in parts if part)


def cut_off(reason: str, **location: Any) -> JobError:
    """Return the error for a file that seems cut off: its last line is bad, and has no line end."""
    return JobError(
        f"the file seems cut off: its last line has no line end, and is bad: {reason}",
        phase="input",
        hint="fetch the file again. If the file is whole, end it with a line break or a delimiter",
        **location,
    )
