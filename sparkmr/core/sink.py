"""The interface of whatever takes a phase's records: a shuffle buffer, or an output writer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from sparkmr.core.task import Task
from sparkmr.hadoop.line_layout import LineLayout
from sparkmr.hadoop.record_text import decode
from sparkmr.step import Write


class Sink(ABC):
    """Takes records, holds a bounded number of bytes, and puts blocks in the task's outbox."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.records_written = 0
        """How many records the sink was given. The count is exact once the sink is closed."""

    @abstractmethod
    def make_write(self) -> Write:
        """Return the function that takes one record, which becomes `context.write`.

        The function runs for every record, so it is a closure that looks up as little as possible.
        """

    @abstractmethod
    def close(self) -> None:
        """Put the remaining records in the outbox."""

    def use_combiner(self, make_combiner: Callable[[], Any]) -> None:  # noqa: B027
        """Build the user's Python combiner, if this sink runs one. A combiner calls `write`."""

    def check(self, key: Any, value: Any) -> None:  # noqa: B027
        """Raise what `write` would raise for this record.

        A mapper that holds records back calls this method, to fail on the right input record.
        """

    def write_lines(self, lines: bytes, layout: LineLayout) -> None:
        """Take many records at once, as whole lines that each end in LF."""
        write = self.make_write()
        for line in lines.split(b"\n")[:-1]:
            key, value = layout.split(line)
            write(decode(key), None if value is None else decode(value))

    def end_block(self) -> None:  # noqa: B027
        """Estimate the size of any records not yet measured, since a block's keys may be large."""

    def end_split(self) -> None:  # noqa: B027
        """Mark where one of Hadoop's map tasks would have ended. Most sinks do not care."""
