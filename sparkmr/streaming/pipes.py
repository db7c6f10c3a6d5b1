"""Feed a command and read its output in one loop, so that the two can never deadlock."""

import contextlib
import fcntl
import os
import selectors
import subprocess
import time
from collections.abc import Iterator
from typing import IO, Any

from sparkmr.core.blocks import BLOCK_SIZE
from sparkmr.streaming.stderr import CommandStderr

_POLL_SECONDS = 0.5
# Once a command and its output have ended, its children may go on with its log for this long.
_GRACE_SECONDS = 3


class CommandTimeout(Exception):
    """The command read, wrote and reported nothing for too long."""


class Pipes:
    """The standard input, output and error of a running command."""

    def __init__(
        self, process: subprocess.Popen[bytes], input: Iterator[bytes], log: CommandStderr
    ) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._stdin = process.stdin
        self._stdout = process.stdout
        self._stderr = process.stderr
        self._input = input
        self._unwritten = memoryview(b"")
        self._log = log
        self._open_pipes = selectors.PollSelector()  # This selector needs no closing.
        self._watch(self._stdin, selectors.EVENT_WRITE)
        self._watch(self._stdout, selectors.EVENT_READ)
        self._watch(self._stderr, selectors.EVENT_READ)

    def output(self, timeout: float) -> Iterator[bytes]:
        """Yield the output as it comes, until the command has ended and the pipe is closed.

        A `timeout` of 0 means none.
        """
        # Only time spent waiting is counted, not the time that our own code takes in between.
        since_progress = 0.0
        while self._is_open(self._stdout) or self._process.poll() is None:
            ready, waited = self._wait()
            since_progress = 0 if ready else since_progress + waited
            if 0 < timeout < since_progress:
                raise CommandTimeout
            if self._stdin in ready:
                self._write_some()
            if self._stderr in ready:
                self._log.feed(self._read_some(self._stderr))
            if self._stdout in ready and (data := self._read_some(self._stdout)):
                yield data
        self._read_rest_of_log()

    def _read_rest_of_log(self) -> None:
        if self._is_open(self._stdin):
            self._open_pipes.unregister(self._stdin)
        deadline = time.monotonic() + _GRACE_SECONDS
        while self._is_open(self._stderr) and time.monotonic() < deadline:
            ready, _ = self._wait()
            if ready:
                self._log.feed(self._read_some(self._stderr))

    def _is_open(self, pipe: IO[bytes]) -> bool:
        return not pipe.closed and pipe in self._open_pipes.get_map()

    def _watch(self, pipe: IO[bytes], event: int) -> None:
        os.set_blocking(pipe.fileno(), False)
        # A large pipe lets the command work on while we are busy with a block. Only Linux can
        # enlarge one, and only within a quota.
        with contextlib.suppress(AttributeError, OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, BLOCK_SIZE)
        self._open_pipes.register(pipe, event)

    def _wait(self) -> tuple[list[Any], float]:
        """Wait a moment for something to do. Return the pipes that are ready, and the seconds."""
        began = time.monotonic()
        ready = []
        if self._open_pipes.get_map():
            ready = [key.fileobj for key, _ in self._open_pipes.select(_POLL_SECONDS)]
        else:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_POLL_SECONDS)
        return ready, time.monotonic() - began

    def _write_some(self) -> None:
        """Write as much input as the pipe takes. Close the pipe at the end, or if it is broken."""
        try:
            if not self._unwritten:
                self._unwritten = memoryview(next(self._input))
            written = self._stdin.write(self._unwritten) or 0
            self._unwritten = self._unwritten[written:]
        except (StopIteration, BrokenPipeError):
            self._open_pipes.unregister(self._stdin)
            self._stdin.close()

    def _read_some(self, pipe: IO[bytes]) -> bytes:
        data = os.read(pipe.fileno(), BLOCK_SIZE)
        if not data:
            self._open_pipes.unregister(pipe)
        return data
