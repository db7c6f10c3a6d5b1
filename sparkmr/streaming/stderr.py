"""A command's standard error: its `reporter:` lines, and its log, which is all the other lines."""

import re
import sys
from collections import Counter

from sparkmr.counters import Counts
from sparkmr.errors import shorten

_MAX_HELD = 1 << 16
_COUNTER = re.compile(r"([^,]*),([^,]*),([-+]?\d+),*")


class CommandStderr:
    """Reads reports, and passes the log on. A short log waits, so a failure shows it only once."""

    def __init__(self, reporter_prefix: bytes) -> None:
        self.counts: Counts = Counter()
        """The totals of the command's `reporter:counter:` lines."""
        self._prefix = reporter_prefix
        self._unfinished_line = b""
        self._held = bytearray()
        self._last_printed = b""

    def feed(self, data: bytes) -> None:
        """Take what was read from the pipe, or b"" at its end."""
        lines = (self._unfinished_line + data).splitlines(keepends=True)
        self._unfinished_line = b""
        if data and not data.endswith(b"\n") and len(lines[-1]) < _MAX_HELD:
            self._unfinished_line = lines.pop()
        for line in lines:
            if not self._read_report(line):
                self._held += line
        if len(self._held) > _MAX_HELD:
            self.print_log()

    def print_log(self) -> None:
        """Write the lines that are held to our own standard error."""
        if self._held:
            sys.stderr.write(self._held.decode(errors="replace").removesuffix("\n") + "\n")
            self._last_printed = bytes(self._held[-2048:])
            self._held.clear()

    def last_lines(self, working_folder: str) -> str | None:
        """Return the end of the log, for an error. Files in the folder go by their short names."""
        end = (self._last_printed + self._held + self._unfinished_line)[-4096:]
        text = end.decode(errors="replace").replace(f"{working_folder}/", "")
        # A line of carets, as in Python's tracebacks, says too little to be one of these few.
        lines = [shorten(line, 300) for line in text.splitlines() if line.strip(" ^~")]
        return "\n".join(lines[-7:]) or None

    def _read_report(self, line: bytes) -> bool:
        """Tell whether a line is a well-formed report. A counter's report is added to `counts`."""
        if not line.startswith(self._prefix):
            return False
        kind, _, text = line.removeprefix(self._prefix).decode(errors="replace").partition(":")
        if kind == "counter" and (match := _COUNTER.fullmatch(text.strip())):
            group, name, amount = match.groups()
            self.counts[group, name] += int(amount)
            return True
        return kind == "status"
