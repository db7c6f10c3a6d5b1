"""Run Hadoop's file shell in the kept JVM. What the shell prints comes through two named pipes."""

import contextlib
import os
import threading
from collections.abc import Iterator, Sequence

from py4j.protocol import Py4JError

from sparkmr.errors import JobError
from sparkmr.hadoop.paths import local_path
from sparkmr.spark.launch.kept import lending


def run(arguments: Sequence[str], scratch: str, *, extended: bool) -> int | None:
    """Return the shell's exit status, or None if the command must start a JVM of its own."""
    if os.environ.get("HADOOP_CLASSPATH") or any(map(_is_of_this_process, arguments)):
        return None
    with lending.borrow(for_job=False) as loan:
        if loan is None:
            return None
        with (
            _pipe_to(1, os.path.join(scratch, "out")) as out,
            _pipe_to(2, os.path.join(scratch, "err")) as err,
            loan.jvm.connection() as gateway,
        ):
            words = "".join(f"{word}\0" for word in arguments)
            shell = gateway.jvm.sparkmr.FileShell
            try:
                status: int = shell.runKept(words, extended, os.getcwd(), out, err)
            except Py4JError as error:
                raise JobError("the JVM stopped in the middle of the command") from error
        loan.is_fit_to_keep = True
        return status & 0xFF  # As a process would give it: the shell's -1 is 255.


def _is_of_this_process(word: str) -> bool:
    """Tell whether a word names one of this process's streams, or may make the shell read one."""
    is_stream = (local_path(word) or "").startswith(("/dev/", "/proc/"))
    return is_stream or word in ("-", "-safely") or not word.isprintable()


@contextlib.contextmanager
def _pipe_to(descriptor: int, path: str) -> Iterator[str]:
    """Make a named pipe, and copy what comes through it to one of this process's streams."""
    os.mkfifo(path, 0o600)
    read_end = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    write_end = os.open(path, os.O_WRONLY)  # Without a writer, the first read would find the end.
    os.set_blocking(read_end, True)

    def copy() -> None:
        # If the stream fails, closing the pipe makes the shell fail as it would on the stream.
        with (
            open(read_end, "rb", buffering=0) as pipe,
            contextlib.suppress(OSError),
            open(descriptor, "wb", closefd=False) as stream,
        ):
            while data := pipe.read(1 << 16):
                stream.write(data)
                stream.flush()

    copying = threading.Thread(target=copy, daemon=True)
    copying.start()
    try:
        yield path
    finally:
        os.close(write_end)
    copying.join()
