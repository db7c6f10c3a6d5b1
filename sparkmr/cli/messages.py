"""All that the command prints on standard error: notes, progress, the summary and failures."""

import logging
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from sparkmr.bad_records.limit import FIRST_BAD_RECORDS
from sparkmr.counters import (
    FRAMEWORK,
    JOB,
    JOB_INPUT_RECORDS,
    JOB_OUTPUT_RECORDS,
    Counters,
    count_of_records,
)
from sparkmr.errors import SparkmrError
from sparkmr.job_warnings import SKIPPED_INPUT, WORTH_CHECKING
from sparkmr.spark.outcome import StageProgress

if TYPE_CHECKING:
    from sparkmr.cli.progress_bars import ProgressBars

_PREFIX = "sparkmr: "
_MOST_WARNINGS = 20


class Messages(logging.Handler):
    """Prints one command's messages. Inside a `with` block, the library's log is printed too."""

    def __init__(self) -> None:
        super().__init__()
        self.quiet = False
        self.verbose = False
        self.as_hadoop = False
        """Whether to write the log lines that Hadoop's clients parse, even on a terminal."""
        self.hide_secrets: Callable[[str], str] = lambda text: text
        self._began = time.monotonic()
        self._bars: ProgressBars | None = None
        self._tenths_shown: dict[str, int] = {}

    def __enter__(self) -> None:
        log = logging.getLogger("sparkmr")
        log.addHandler(self)
        log.setLevel(logging.INFO)
        log.propagate = False
        logging.getLogger().addFilter(_is_not_from_py4j)

    def __exit__(self, *_: object) -> None:
        log = logging.getLogger("sparkmr")
        log.removeHandler(self)
        log.propagate = True
        self.progress(None)

    def emit(self, record: logging.LogRecord) -> None:
        self._print(self.hide_secrets(record.getMessage()), level=record.levelname[:4])

    def note(self, message: str) -> None:
        self._print(self.hide_secrets(message), level="WARN")

    def progress(self, stages: Sequence[StageProgress] | None) -> None:
        """Show how far the stages have come. None ends the display."""
        if stages is None:
            if self._bars:
                self._bars.close()
            self._bars = None
        elif sys.stderr.isatty() and not (self.quiet or self.verbose or self.as_hadoop):
            from sparkmr.cli.progress_bars import ProgressBars

            self._bars = self._bars or ProgressBars()
            self._bars.update(stages)
        else:
            self._print_progress(stages)

    def summary(self, counters: Counters, output: str | None, advice: str | None) -> None:
        """Say that the job has succeeded, with its counters, and with what held it back."""
        if self.as_hadoop:
            if advice:
                self.note(advice)
            self._print_hadoop_summary(counters, output)
            return
        headline = f"done in {time.monotonic() - self._began:.1f} s"
        if FRAMEWORK in counters:
            records_in = _amount(counters, JOB_INPUT_RECORDS)
            records_out = _amount(counters, JOB_OUTPUT_RECORDS)
            headline += f": {count_of_records(records_in)} in, {records_out:,} out"
        if output:
            headline += f", in {output}"
        lines = [headline]
        for group, amounts in counters.items():
            if self.verbose or group not in (FRAMEWORK, JOB):
                lines += self._group_lines(group, amounts)
        self._print("\n".join(lines))
        if advice:
            self.note(advice)

    def failure(self, error: SparkmrError) -> None:
        """Print an error, even under -quiet."""
        if self.verbose and error.detail:
            print(self.hide_secrets(error.detail), file=sys.stderr)
        print(_wrap_first_line(self.hide_secrets(f"{_PREFIX}{error}")), file=sys.stderr)

    def _print(self, message: str, level: str = "INFO") -> None:
        if self.quiet:
            return
        if self.as_hadoop:
            text = f"{time.strftime('%y/%m/%d %H:%M:%S')} {level} mapreduce.Job: {message}"
        else:
            text = _wrap_first_line(_PREFIX + message)
        print(text, file=sys.stderr)

    def _group_lines(self, group: str, amounts: dict[str, int]) -> list[str]:
        if group == FIRST_BAD_RECORDS.name:
            return [f"  {group}", *(f"    {description}" for description in amounts)]
        lines = [f"    {name}: {amount:,}" for name, amount in amounts.items()]
        may_name_every_file = group in (SKIPPED_INPUT.name, WORTH_CHECKING.name)
        surplus = len(lines) - _MOST_WARNINGS
        if may_name_every_file and surplus > 0 and not self.verbose:
            lines[_MOST_WARNINGS:] = [f"    and {surplus:,} more, which -counters lists"]
        return [f"  {group}", *lines]

    def _print_progress(self, stages: Sequence[StageProgress]) -> None:
        """Print a line each time that a stage has come another tenth of its way."""
        for stage in stages:
            name, done, tasks, share_read = stage
            tenths = int(10 * stage.share_done)
            if (done or tenths) and tenths > self._tenths_shown.get(name, -1):
                self._tenths_shown[name] = tenths
                read = f", {stage.share_done:.0%} read" if share_read > done / tasks else ""
                self._print(f"{name}: {done} of {tasks} tasks done{read}")

    def _print_hadoop_summary(self, counters: Counters, output: str | None) -> None:
        lines = [f"Counters: {sum(map(len, counters.values()))}"]
        for group, amounts in counters.items():
            lines.append(f"\t{group}")
            lines += [f"\t\t{name}={amount}" for name, amount in amounts.items()]
        self._print("\n".join(lines))
        self._print(f"Output directory: {output}" if output else "Job completed successfully")


def _amount(counters: Counters, counter: tuple[str, str]) -> int:
    group, name = counter
    return counters[group].get(name, 0)


def _is_not_from_py4j(record: logging.LogRecord) -> bool:
    """Drop the traceback that Py4J gives the root logger when Ctrl-C interrupts a call."""
    return "py4j" not in record.pathname


def _wrap_first_line(message: str) -> str:
    """On a terminal, wrap a message's first line. The other lines are already formatted."""
    if not sys.stderr.isatty():
        return message
    first_line, newline, rest = message.partition("\n")
    wrapped = textwrap.fill(
        first_line,
        width=shutil.get_terminal_size().columns - 1,
        subsequent_indent=" " * len(_PREFIX),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return wrapped + newline + rest
