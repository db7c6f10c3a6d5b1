"""Folders: the output that sends each record to a subfolder."""

import contextlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

from sparkmr.bridge_blocks import for_subfolder
from sparkmr.core.format import Format
from sparkmr.core.output import Delivery, Output
from sparkmr.core.results import ResultsByTask, TaskResult
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.core.writer import Writer
from sparkmr.errors import JobError
from sparkmr.shipping.packages import Package
from sparkmr.spool import Extent

LONGEST_NAME = 255
"""The most bytes that file systems allow in a folder's name."""

_FOLDERS = "folders"  # The name under which a task reports the folders that it has written to.

Record = tuple[Any, Any]


@dataclass(frozen=True, kw_only=True)
class Folders(Output, ABC):
    """Wraps an output whose sink is a Writer, and puts the folder's name before each block."""

    inner: Output
    most_folders: int

    flag: ClassVar[str]
    how_to_have_fewer: ClassVar[str]

    @abstractmethod
    def sink_for(self, task: Task, records: "RecordsByFolder") -> Sink:
        """Return the sink that chooses each record's folder. The sink must close `records`."""

    def sink(self, task: Task) -> Sink:
        blocks = _BlocksByFolder(task)
        return self.sink_for(task, RecordsByFolder(task, self, blocks, on_close=blocks.send))

    @contextlib.contextmanager
    def map_sinks(self, task: Task) -> Iterator[Callable[[], Sink]]:
        blocks = _BlocksByFolder(task)  # The task's sinks write to the same parts.
        yield lambda: self.sink_for(task, RecordsByFolder(task, self, blocks, lambda: None))
        blocks.send()

    def packages(self) -> tuple[Package, ...]:
        return self.inner.packages()

    def with_input(self, input_format: Format) -> Output:
        return replace(self, inner=self.inner.with_input(input_format))

    def deliver(self, delivery: Delivery) -> None:
        delivery.subfolders_of = _folders_of
        self.inner.deliver(delivery)
        results = delivery.results
        self.check(results)
        if missing := sorted(_folders_written(results) - delivery.subfolders()):
            raise JobError(
                f"{missing[0]} got no folder of its own",
                hint="some file systems take names that differ only in letter case for the same",
            )

    def check(self, results: ResultsByTask) -> None:
        self.check_count(_folders_written(results))

    def check_count(self, folders: Collection[str]) -> None:
        if len(folders) > self.most_folders:
            raise JobError(
                f"{self.flag} would make more than {self.most_folders:,} folders",
                hint=f"{self.how_to_have_fewer},\n"
                "or raise the limit with -D sparkmr.output.folders.max=N",
            )

    def stage_names(self) -> list[str]:
        return self.inner.stage_names()


def _folders_of(result: TaskResult) -> set[str]:
    """Return the folders that one task has written to."""
    folders: set[str] = result.findings.get(_FOLDERS, set())
    return folders


def _folders_written(results: ResultsByTask) -> set[str]:
    """Return the folders that the tasks have written to."""
    return {folder for result in results.values() for folder in _folders_of(result)}


class _BlocksByFolder:
    """Holds a task's blocks until the task ends, since the JVM writes each part in one go."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._spool = task.new_spool()
        self.folders_seen: set[str] = set()
        self._extents: dict[str, list[Extent]] = defaultdict(list)

    def add(self, folder: str, block: bytes) -> None:
        self._extents[folder].append(self._spool.add(block))

    def send(self) -> None:
        """Put the blocks in the outbox, folder by folder."""
        for folder, extents in self._extents.items():
            self._task.findings.setdefault(_FOLDERS, set()).add(folder)
            for extent in extents:
                self._task.outbox.add(for_subfolder(folder, self._spool.read(extent)))


class RecordsByFolder:
    """Groups the records by folder, and has the inner output pack each folder's into blocks."""

    def __init__(
        self, task: Task, output: Folders, blocks: _BlocksByFolder, on_close: Callable[[], None]
    ) -> None:
        self._task = task
        self._blocks = blocks
        self._on_close = on_close
        self._output = output
        writer = output.inner.sink(task)
        assert isinstance(writer, Writer)
        self._writer = writer
        self._records: dict[str, list[Record]] = defaultdict(list)
        self._free = task.plan.buffer_size // 4

    def add(self, folder: str, record: Record, size: int) -> None:
        """Take a record that is already a copy, and that has about `size` bytes."""
        if folder not in self._blocks.folders_seen:
            self._blocks.folders_seen.add(folder)
            self._output.check_count(self._blocks.folders_seen)
        self._records[folder].append(record)
        self._free -= size
        if self._free < 0:
            self._pack()

    def close(self) -> int:
        """Pack the rest, and return how many records were written."""
        self._pack()
        self._on_close()
        return self._writer.records_written

    def _pack(self) -> None:
        """Have the writer make blocks of each folder's records."""
        write = self._writer.make_write()
        with self._task.must_succeed("output"):
            for folder, records in self._records.items():
                self._writer.send = partial(self._blocks.add, folder)
                for key, value in records:
                    write(key, value)
                self._writer.flush()
        self._records.clear()
        self._free = self._task.plan.buffer_size // 4
