"""The output of a step whose records stay Python pairs: for the next step, or for the caller."""

import pickle
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sparkmr.core.output import Delivery, Output
from sparkmr.core.task import Task
from sparkmr.core.writer import Writer
from sparkmr.snapshot import HEADER_SIZE, NUMBER_SIZE, snapshot
from sparkmr.step import Write

_SIZE_OF_A_COUNT = 2 * HEADER_SIZE + NUMBER_SIZE  # A tuple of a text and a number.


@dataclass(frozen=True, kw_only=True)
class PairOutput(Output):
    writes_files = False

    def sink(self, task: Task) -> Writer:
        return PairWriter(task)

    def deliver(self, delivery: Delivery) -> None:
        delivery.collect()

    def load(self, blocks: Iterable[bytes]) -> Any:
        return [pair for block in blocks for pair in pickle.loads(block)]


class PairWriter(Writer):
    """Makes pickled lists of (key, value) pairs."""

    def make_write(self) -> Write:
        def write(key: Any, value: Any) -> None:
            kind = type(value)
            if type(key) is str and (kind is int or kind is float):  # The commonest needs no copy.
                self._add((key, value), _SIZE_OF_A_COUNT + len(key))
            else:
                self._add(*snapshot((key, value)))

        return write

    def _pack(self, items: list[Any]) -> bytes:
        return self.task.pickle_records(items)
