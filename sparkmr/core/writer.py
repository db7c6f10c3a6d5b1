"""Writer: the base class of the sinks that end a step, and pack its records into blocks."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from sparkmr.core.blocks import BLOCK_SIZE
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task


class Writer(Sink):
    """Collects one item for each record, and packs about a megabyte of them into a block."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.send: Callable[[bytes], object] = task.outbox.add
        """Takes each block."""
        self._items: list[Any] = []
        self._free = BLOCK_SIZE

    @abstractmethod
    def _pack(self, items: list[Any]) -> bytes:
        """Return the items as one block."""

    def close(self) -> None:
        self.flush()

    def _add(self, item: Any, size: int) -> None:
        self._items.append(item)
        self._free -= size
        if self._free < 0:
            self.flush()

    def flush(self) -> None:
        """Send the collected items as a block."""
        if not self._items:
            return
        with self.task.must_succeed("output"):
            self.send(self._pack(self._items))
        self.records_written += len(self._items)
        self._items.clear()
        self._free = BLOCK_SIZE
