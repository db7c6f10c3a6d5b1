"""A map task's buffer for Streaming's records, which counts equal records, combines and spills."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, repeat
from types import NoneType
from typing import TYPE_CHECKING, Any

from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.counters import FRAMEWORK
from sparkmr.hadoop.line_layout import (
    KEY_TAB_VALUE,
    LineLayout,
    all_tab_separated,
    command_bytes,
    refuse_line_break,
)
from sparkmr.hadoop.record_text import encode, to_text
from sparkmr.hadoop.writables import unbox
from sparkmr.shuffle import in_bulk, runs
from sparkmr.shuffle.columns import Column, Columns, is_for_arrow, is_worth_arrow
from sparkmr.shuffle.runs import RecordBatch
from sparkmr.step import Command, Write
from sparkmr.streaming import line_records
from sparkmr.streaming.line_records import KEY_TYPES, pack, unpack
from sparkmr.streaming.process import run_command

if TYPE_CHECKING:
    from sparkmr.streaming.line_runs import LineRuns

# Rough sizes in bytes, besides the record's own, for holding and sorting it.
_COUNTED_RECORD_SIZE = 160
_SINGLE_RECORD_SIZE = 96
_TRIAL_RECORDS = 20_000  # This many distinct records are counted before asking whether it pays.


class LineBuffer(Sink):
    """Holds about `plan.buffer_size` bytes of records, and spills them as sorted runs."""

    def __init__(self, task: Task, shuffle: "LineRuns") -> None:
        super().__init__(task)
        self._shuffle = shuffle
        combine = task.plan.step.combine
        self._combiner = combine if shuffle.combiner and isinstance(combine, Command) else None
        self._rounds = shuffle.combiner.rounds if shuffle.combiner else 0
        self._free = task.plan.buffer_size
        # Counting equal records is quicker than sorting them all.
        self._counted: Counter[bytes] = Counter()
        # When records prove not to repeat, counting is wasted work, and they go here instead.
        self._counting = True
        self._singles: list[bytes] = []
        self._sort_order = 0
        self._combining = False

    def make_write(self) -> Write:
        counted = self._counted
        typed_keys = self._shuffle.typed_keys
        feeds_command = bool(self._combiner) or isinstance(self.task.plan.step.reduce, Command)
        to_bytes = command_bytes if feeds_command else _printed_bytes
        # Records that only pass through from the input reach a command unchanged, as on Hadoop.
        from_python = not typed_keys or self._shuffle.combines_in_python

        def write(key: Any, value: Any) -> None:
            key, value = unbox(key), unbox(value)
            is_raw = feeds_command and isinstance(key, bytes)  # Such keys sort as text does.
            if typed_keys and type(key) in KEY_TYPES and not is_raw:
                self._sort_order = KEY_TYPES.index(type(key))
            if key is None:
                key, value = value, None
            key_bytes, value_bytes = to_bytes(key), to_bytes(value)
            if feeds_command and from_python:
                refuse_line_break(key_bytes + value_bytes, key, value)
            record = pack(key_bytes, value_bytes)
            self.records_written += 1
            count = counted.get(record, 0)
            counted[record] = count + 1
            if count == 0:
                self._use_space(_COUNTED_RECORD_SIZE + len(record))

        return write

    def write_lines(self, lines: bytes, layout: LineLayout) -> None:
        records = lines.split(b"\n")
        records.pop()  # What follows the last LF is empty.
        self.records_written += len(records)
        if layout != KEY_TAB_VALUE or not all_tab_separated(lines):
            records = [pack(*layout.split(line)) for line in records]
        self._add(records)

    def end_split(self) -> None:
        # A combiner sees one split's records, as on Hadoop, however splits are packed into tasks.
        if self._combiner:
            self._spill()

    def close(self) -> None:
        self._spill()

    def _add(self, records: list[bytes]) -> None:
        if not self._counting:
            self._singles += records
            self._use_space(_SINGLE_RECORD_SIZE * len(records) + sum(map(len, records)))
            return
        before = len(self._counted)
        self._counted.update(records)
        new = len(self._counted) - before
        self._counting = before < _TRIAL_RECORDS or new < 0.95 * len(records)
        new_records = islice(reversed(self._counted), new)
        self._use_space(_COUNTED_RECORD_SIZE * new + sum(map(len, new_records)))

    def _use_space(self, size: int) -> None:
        self._free -= size
        if self._free < 0:
            self._spill()

    def _spill(self) -> None:
        """Combine the records, and send one sorted run to each reducer."""
        with self.task.must_succeed("shuffle"):
            if self._combiner and not self._combining:
                self._combining = True
                for _ in range(self._rounds):
                    self._combine(self._combiner)
                self._combining = False
            records, by_reducer = self._take_sorted()
            for block in runs.as_blocks(self.task, records, by_reducer, self._sort_order):
                self.task.outbox.add(block)

    def _take_sorted(self) -> tuple[RecordBatch, Mapping[int, Sequence[int]]]:
        """Empty the buffer. Return its records, and the sorted indexes of each reducer's."""
        rules = self._shuffle.rules
        counted, singles = self._counted, self._singles
        if counted.total() > 2 * len(counted) + len(singles):  # The counts are worth keeping.
            counts = [*counted.values(), *repeat(1, len(singles))]
            records = RecordBatch([*counted, *singles], counts, grouped=True)
        else:
            records = RecordBatch([*counted.elements(), *singles], None)
        counted.clear()
        singles.clear()
        self._free = self.task.plan.buffer_size
        self._counting = True

        sort_key = line_records.sort_key(rules.comparator, self._sort_order)
        partitions = None
        if rules.reducers > 1:
            partitions = line_records.partitions(rules, self._sort_order, records.keys)
        if not sort_key and not records.grouped and (columns := _for_arrow(records.keys)):
            del records  # Only the packed copy is needed now.
            return _sort_in_arrow(columns, partitions)
        return records, runs.partition_and_sort(records.keys, sort_key, partitions)

    def _combine(self, combiner: Command) -> None:
        """Run the combiner on each reducer's records, and keep its output in their place."""
        task, commands = self.task, self._shuffle.commands
        records, by_reducer = self._take_sorted()
        for indexes in by_reducer.values():
            partition = records.select(indexes)
            task.count(FRAMEWORK, "Combine input records", line_records.count_records(partition))
            split_line = self._combiner_line_splitter(partition.keys)
            command_input = line_records.command_input(commands, partition)
            for lines in run_command(task, commands, "combine", combiner, command_input):
                output = [pack(*split_line(line)) for line in lines.split(b"\n")[:-1]]
                task.count(FRAMEWORK, "Combine output records", len(output))
                self._add(output)

    def _combiner_line_splitter(
        self, input_records: list[bytes]
    ) -> Callable[[bytes], tuple[bytes, bytes | None]]:
        """Return the function that splits the combiner's lines into key and value.

        The lines are split by the map's separator. But a combiner's input is joined with the
        reducer's separator. So if the two separators differ, a line that the combiner passes on
        unchanged lacks the map's separator. A line is therefore split by the reducer's separator if
        only that gives one of the combiner's input keys.
        """
        map_layout = self._shuffle.commands.map_output
        reduce_layout = self._shuffle.commands.reduce_output
        if map_layout == reduce_layout:
            return map_layout.split
        input_keys = {unpack(record)[0] for record in input_records}

        def split_line(line: bytes) -> tuple[bytes, bytes | None]:
            as_map, as_reduce = map_layout.split(line), reduce_layout.split(line)
            if as_map[0] not in input_keys and as_reduce[0] in input_keys:
                return as_reduce
            return as_map

        return split_line


def _for_arrow(records: list[bytes]) -> Columns | None:
    """Return the records packed as keys, if Arrow is to sort them."""
    if is_worth_arrow(len(records)):
        with contextlib.suppress(ValueError):  # A record may hold a NUL.
            columns = Columns(Column.pack(bytes, records), Column(NoneType, len(records), b""))
            return columns if is_for_arrow(columns) else None
    return None


def _sort_in_arrow(
    columns: Columns, partitions: Iterable[int] | None
) -> tuple[RecordBatch, dict[int, range]]:
    in_order: list[bytes] = []
    by_reducer = {}
    for reducer, run in in_bulk.sort(columns, partitions):
        by_reducer[reducer] = range(len(in_order), len(in_order) + len(run.keys))
        in_order += run.keys
    return RecordBatch(in_order, None), by_reducer


def _printed_bytes(value: Any) -> bytes:
    return encode(to_text(value))
