"""The process's standard streams, made safe: every byte is written, or the command says why not."""

import contextlib
import io
import os
import select
import sys
from collections.abc import Iterator
from typing import Any, TextIO

from sparkmr.errors import STANDARD_OUTPUT, UsageError, writing_to


class _Output(io.FileIO):
    """A stream whose bytes are dropped after one kind of error, as if they had been written."""

    def __init__(self, descriptor: int, ignored: type[OSError]) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self.ignored = ignored

    def write(self, data: Any) -> int:
        try:
            with writing_to(STANDARD_OUTPUT):  # Standard error's failures are all ignored.
                # The parent process may have made the stream non-blocking.
                while (written := super().write(data)) is None:
                    select.select([], [self], [])
        except self.ignored:
            return len(data)
        return written


def replace_standard_streams() -> None:
    """Buffer both outputs, since an unbuffered stream loses the rest of a short write.

    A reader of standard output may leave early, as `head` does. Standard error may fail in any way.
    """
    for descriptor in (0, 1, 2):
        try:
            os.fstat(descriptor)
        except OSError:  # The descriptor is closed, so the next open file would get its number.
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)
    if sys.stdout is not None:
        sys.stdout = _text_stream(_Output(1, ignored=BrokenPipeError))
    sys.stderr = _text_stream(_Output(2, ignored=OSError))


def require_open(stdout: TextIO | None) -> TextIO:
    """Return standard output, or raise UsageError if it is closed."""
    if stdout is None:
        raise UsageError("standard output is closed", hint="a job can write to -output instead")
    return stdout


@contextlib.contextmanager
def reserve_stdout() -> Iterator[TextIO | None]:
    """Provide standard output for a job's results, and send all other printing to standard error.

    Many things print in the driver: a job's file, PySpark's profiler, a C library, a child process.
    All of them write to descriptor 1 in the end. So the results get a copy of descriptor 1, and
    descriptor 1 leads to standard error until the process ends. If a Python program has called the
    command in its own process, the descriptors belong to that program, so only `sys.stdout`
    changes.
    """
    stdout = sys.stdout
    if _our_raw_stdout() is None:
        with contextlib.redirect_stdout(sys.stderr):
            yield stdout
        return

    raw = _Output(os.dup(1), ignored=BrokenPipeError)  # No child process inherits this copy.
    stream = _text_stream(raw)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    try:
        yield stream
        stream.flush()
    finally:
        raw.ignored = OSError  # What could not be written is not tried again as Python exits.


def discard_stdout() -> None:
    """Drop what standard output failed to take, so that Python does not try again as it exits."""
    if raw := _our_raw_stdout():
        raw.ignored = OSError


def _our_raw_stdout() -> _Output | None:
    """Return what `replace_standard_streams` has put under standard output, if it was called."""
    raw = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    return raw if isinstance(raw, _Output) else None


def _text_stream(raw: _Output) -> io.TextIOWrapper:
    # With `backslashreplace`, a preview prints in an ASCII locale too.
    return io.TextIOWrapper(io.BufferedWriter(raw), errors="backslashreplace", line_buffering=True)
