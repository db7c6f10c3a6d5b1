"""InputOrderRuns: the shuffle that keeps the input's order, and has no use for the keys."""

from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.shuffle.object_buffer import ObjectBuffer
from sparkmr.shuffle.object_runs import ObjectRuns, send
from sparkmr.step import Write

_MOST_RECORDS_IN_A_TASK = 1 << 40


@dataclass(frozen=True, kw_only=True)
class InputOrderRuns(ObjectRuns):
    """Replaces each key with a number that grows along the input. The map must have no state."""

    def new_sink(self, task: Task) -> Sink:
        return _NumberingBuffer(task, None, partial(send, task, self.rules))


class _NumberingBuffer(ObjectBuffer):
    def make_write(self) -> Write:
        write = super().make_write()
        numbers = count(self.task.index * _MOST_RECORDS_IN_A_TASK)

        def write_with_number(key: Any, value: Any) -> None:
            write(next(numbers), value)

        return write_with_number
