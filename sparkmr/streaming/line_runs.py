"""LineRuns: Streaming's shuffle, in which keys and values are text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sparkmr.core.parts import Group
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.shuffle.in_bulk import AnyRecords
from sparkmr.shuffle.object_buffer import ObjectBuffer
from sparkmr.shuffle.run_shuffle import Rank, RunShuffle
from sparkmr.stock.sums import parts_of
from sparkmr.streaming import line_reader, line_records
from sparkmr.streaming.command_plan import CommandPlan
from sparkmr.streaming.line_buffer import LineBuffer


@dataclass(frozen=True, kw_only=True)
class LineRuns(RunShuffle):
    """Shuffles lines. An item in a run is a whole record, as line_records.py packs it."""

    commands: CommandPlan
    typed_keys: bool
    """Whether keys still sort and hash as the input's own Writables."""

    @property
    def combines_in_python(self) -> bool:
        return self.combiner is not None and self.combiner.kind != "command"

    def new_sink(self, task: Task) -> Sink:
        if self.combines_in_python:
            return _CombiningLineBuffer(task, self)
        return LineBuffer(task, self)

    def groups(self, task: Task, shuffled: Iterable[bytes]) -> Iterator[Group]:
        return line_reader.read_groups(task, self.commands, self.rules.comparator, shuffled)

    def rank(self, sort_order: int) -> Rank:
        return line_records.key_rank(self.rules.comparator, sort_order)

    def without_value(self, item: Any) -> Any:
        return item[: item.index(b"\t") + 1]


class _CombiningLineBuffer(ObjectBuffer):
    """Streaming's buffer with a Python combiner. Objects become text only after the combiner."""

    def __init__(self, task: Task, shuffle: LineRuns) -> None:
        super().__init__(task, shuffle.combiner, self._write_as_lines)
        self._lines = LineBuffer(task, shuffle)

    def close(self) -> None:
        super().close()
        self._lines.close()

    def _write_as_lines(self, records: AnyRecords) -> None:
        write = self._lines.make_write()
        stock = self._combiner.stock if self._combiner else None
        for key, value in zip(records.keys, records.values or ()):
            if stock and value is None:  # The reducer will count this among the empty values.
                self.task.warnings.add(*stock.aggregates[0].left_out, times=-1)
            for part in parts_of(value) if stock else [value]:  # An exact sum has several parts.
                write(key, part)
