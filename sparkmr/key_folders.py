"""-outputByKey: the output that sends each record to the folder that its key names."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sparkmr.bridge_blocks import for_subfolder
from sparkmr.core.format import Format
from sparkmr.core.output import Delivery, Output
from sparkmr.core.results import ResultsByTask, TaskResult
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.core.writer import Writer
from sparkmr.errors import JobError, short_repr
from sparkmr.hadoop.record_text import encode, to_text
from sparkmr.hadoop.writables import unbox
from sparkmr.shipping.packages import Package
from sparkmr.snapshot import snapshot
from sparkmr.spool import Extent
from sparkmr.step import Write

# These would leave the folder, hide it, or mean something in a path that Hadoop is given.
_UNSAFE = re.compile(r"^[._]|[%/\\:,*?\[\]{}\x00-\x1f\x7f\ud800-\udfff]")
_LONGEST_NAME = 255
_FOLDERS = "folders"  # The name under which a task reports the folders that it has written to.


def folder_name(key: Any) -> str:
    """Return the name of a key's folder. Keys with different texts never get the same.

    >>> [folder_name(key) for key in ("New York", "../a%", "_SUCCESS", 7, "", None)]
    ['New York', '%2E.%2Fa%25', '%5FSUCCESS', '7', '%empty', '%none']
    """
    if key is None:
        return "%none"
    name = _UNSAFE.sub(lambda unsafe: "%" + encode(unsafe[0]).hex("%").upper(), to_text(key))
    if len(encode(name)) > _LONGEST_NAME:
        raise JobError(f"the key {short_repr(key)} is too long to name a folder")
    return name or "%empty"


def _check_folder_count(folders: Collection[str], limit: int) -> None:
    if len(folders) > limit:
        raise JobError(
            f"-outputByKey would make more than {limit:,} folders",
            hint="emit a tuple as the key, whose first item alone names the folder,\n"
            "or raise the limit with -D sparkmr.output.folders.max=N",
        )


def _folders_of(result: TaskResult) -> set[str]:
    """Return the folders that one task has written to."""
    folders: set[str] = result.findings.get(_FOLDERS, set())
    return folders


def _folders_written(results: ResultsByTask) -> set[str]:
    """Return the folders that the tasks have written to."""
    return {folder for result in results.values() for folder in _folders_of(result)}


@dataclass(frozen=True, kw_only=True)
class KeyFolders(Output):
    """Wraps an output whose sink is a Writer, and puts its folder's name before each block."""

    inner: Output
    most_folders: int
    no_key: tuple[()] | None = None
    """What the inner output gets for a key that the folder has used up. A row gets no cell."""

    def sink(self, task: Task) -> Sink:
        blocks = _BlocksByFolder(task)
        return _FolderSink(task, self, blocks, on_close=blocks.send)

    @contextlib.contextmanager
    def map_sinks(self, task: Task) -> Iterator[Callable[[], Sink]]:
        blocks = _BlocksByFolder(task)  # The task's sinks write to the same parts.
        yield partial(_FolderSink, task, self, blocks, on_close=lambda: None)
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
                f"the key {missing[0]} got no folder of its own",
                hint="some file systems take names that differ only in letter case for the same",
            )

    def check(self, results: ResultsByTask) -> None:
        _check_folder_count(_folders_written(results), self.most_folders)

    def stage_names(self) -> list[str]:
        return self.inner.stage_names()

    def describe(self) -> list[str]:
        return [*self.inner.describe(), "in a folder for each key"]


class _BlocksByFolder:
    """Holds a task's blocks to its end. The JVM writes one part at a time, and each only once."""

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


class _FolderSink(Sink):
    """Groups the records by folder, and has the inner output pack each folder's into blocks."""

    def __init__(
        self, task: Task, output: KeyFolders, blocks: _BlocksByFolder, on_close: Callable[[], None]
    ) -> None:
        super().__init__(task)
        self._blocks = blocks
        self._on_close = on_close
        self._output = output
        writer = output.inner.sink(task)
        assert isinstance(writer, Writer)
        self._writer = writer
        self._records: dict[str, list[tuple[Any, Any]]] = defaultdict(list)
        self._free = task.plan.buffer_size // 4

    def make_write(self) -> Write:
        no_key, most_folders = self._output.no_key, self._output.most_folders
        seen = self._blocks.folders_seen

        def write(key: Any, value: Any) -> None:
            key = unbox(key)
            first, *rest = key if isinstance(key, tuple) and key else [key]
            folder = folder_name(first)
            if folder not in seen:
                seen.add(folder)
                _check_folder_count(seen, most_folders)
            if not rest:
                key = no_key
            elif len(rest) == 1:
                key = rest[0]
            else:
                key = tuple(rest)
            record, size = snapshot((key, value))
            self._records[folder].append(record)
            self._free -= size
            if self._free < 0:
                self._pack()

        return write

    def close(self) -> None:
        self._pack()
        self.records_written = self._writer.records_written
        self._on_close()

    def _pack(self) -> None:
        """Have the writer make blocks of each folder's records."""
        write = self._writer.make_write()
        with self.task.must_succeed("output"):
            for folder, records in self._records.items():
                self._writer.send = partial(self._blocks.add, folder)
                for key, value in records:
                    write(key, value)
                self._writer.flush()
        self._records.clear()
        self._free = self.task.plan.buffer_size // 4
