"""A task's buffer for Python objects. It groups values by key, combines them, and spills.

A record takes one of two ways in. While all records are plain text and numbers of one kind, they
are only appended to a PlainBatch, and are folded or grouped in bulk. From the first other record
until the buffer is next emptied, each record is checked, copied and grouped as it is written.
"""

from collections.abc import Callable
from typing import Any

from sparkmr.core.code.phases import Phase, combine_groups
from sparkmr.core.parts import Combiner
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.counters import FRAMEWORK
from sparkmr.job_warnings import Warnings
from sparkmr.shuffle import in_bulk, keys
from sparkmr.shuffle.columns import Column, Columns
from sparkmr.shuffle.in_bulk import AnyRecords
from sparkmr.shuffle.plain_batch import PlainBatch
from sparkmr.shuffle.runs import RecordBatch
from sparkmr.snapshot import HEADER_SIZE, NUMBER_SIZE, POINTER_SIZE, snapshot
from sparkmr.step import Write
from sparkmr.stock.aggregation import VALUES_AT_ONCE, Aggregation
from sparkmr.tracebacks import group_error

# Rough sizes in bytes, for keeping the buffer within its limit.
_KEY_SIZE = 32  # What sorting a key needs, besides the key itself.
_GROUP_SIZE = 128  # A slot in the dict, and a list.

_KEYS_AT_ONCE = 32  # The values of so few keys stay in the processor's cache.
_SHRINK_FACTOR = 8  # While keys hardly repeat, the buffer is this many times smaller.


class ObjectBuffer(Sink):
    """Holds about `plan.buffer_size` bytes of records.

    A full buffer hands its records to `spill`. If the step has a combiner or a stock reducer, the
    buffer hands over the combined records instead.
    """

    def __init__(
        self,
        task: Task,
        combiner: Combiner | None,
        spill: Callable[[AnyRecords], None],
        for_map: bool = True,
    ) -> None:
        """With `for_map` false, the buffer takes the output of a combine task's combiner."""
        super().__init__(task)
        self._combiner = combiner
        self._users_combiner: Phase | None = None
        self._spill_to = spill
        self._free = task.plan.buffer_size
        self._combining = False
        self._reader = combiner.first_reader if combiner else None
        self._batch = PlainBatch(task.plan.buffer_size)
        self._may_open_batch = True
        self._grouping = for_map
        self._groups: dict[Any, list[Any]] = {}
        # Where keys do not repeat, grouping is wasted work, and records stay single.
        self._single_keys: list[Any] = []
        self._single_values: list[Any] = []

    def make_write(self) -> Write:
        write = self._make_write_value()
        if self._reader is None or (pick := self._reader.pick) is None:
            return write
        if self._reader.picks_tuples:  # The batch takes no tuples.
            write = self._make_write_other(write)

        def write_fields(key: Any, value: Any) -> None:
            write(key, pick(value))

        return write_fields

    def _make_write_value(self) -> Write:
        """Return the function for a record whose value is to be held whole."""
        batch = self._batch
        batch_keys, batch_values = batch.keys, batch.values

        def write(key: Any, value: Any) -> None:
            kind = type(value)
            if (
                kind is batch.value_kind
                and type(key) is batch.key_kind
                and (kind is int or batch.fits(value))
            ):
                batch_keys.append(key)
                batch_values.append(value)
                if len(batch_keys) >= batch.most_in_lists:
                    self.end_block()
            else:
                write_other(key, value)

        write_other = self._make_write_other(write)
        return write

    def _make_write_other(self, write: Write) -> Write:
        """Return the function for a record that the batch does not take as it is."""
        # The common types are handled in line, because a call would double the time.
        groups = self._groups
        keep = self._reader.keep if self._reader else None

        def write_other(key: Any, value: Any) -> None:
            if self._may_open_batch and self._open_or_end_batch(key, value):
                write(key, value)
                return

            kind = type(value)
            if kind is int or (kind is float and value == value):
                size = NUMBER_SIZE
            elif keep and not self._combining:
                # A value that the stock reducer refuses fails here, while its record is known.
                value, size = keep(value)
            elif kind is str:
                size = HEADER_SIZE + len(value)
            else:
                value, size = snapshot(value)

            try:
                group = groups.get(key)
            except TypeError:  # The key has no hash. `check_key` will say so below.
                group = None
            if group is None:
                if type(key) is str:
                    size += _KEY_SIZE + HEADER_SIZE + len(key)
                elif type(key) is int:
                    size += _KEY_SIZE + NUMBER_SIZE
                else:
                    key, key_size = snapshot(key)
                    keys.check_key(key)
                    size += _KEY_SIZE + key_size
                    group = groups.get(key)

            if not self._grouping:
                self._single_keys.append(key)
                self._single_values.append(value)
            elif group is None:
                groups[key] = [value]
                size += _GROUP_SIZE
            else:
                group.append(value)
            self._free -= size
            if self._free < 0:
                self._empty()

        return write_other

    def use_combiner(self, make_combiner: Callable[[], Phase]) -> None:
        if self._combiner and not self._combiner.stock:
            self._users_combiner = make_combiner()

    def check(self, key: Any, value: Any) -> None:
        if type(key) is not str:
            keys.check_key(key)
        if self._reader:
            self._reader.select(value)

    def end_block(self) -> None:
        if not self._batch.pack():
            self._end_batch()
        elif self._batch.is_full:
            self._empty_batch()

    def close(self) -> None:
        self._end_batch()
        self._empty(is_last=True)

    def _open_or_end_batch(self, key: Any, value: Any) -> bool:
        """Open the batch for a first record and return True, or else end the batch."""
        batch = self._batch
        needs_numbers = self._reader is not None and self._reader.reads_text_as_number
        if not batch.key_kind and batch.open_for(key, value, needs_numbers):
            return True
        self._end_batch()
        self._may_open_batch = False
        return False

    def _end_batch(self) -> None:
        """Move all of the batch's records on, so that later records come after them."""
        unpackable = [] if self._batch.pack() else self._batch.take_unpacked()
        self._empty_batch()
        self._batch.close()
        if not unpackable:
            return
        write = self._make_write_value()
        for key, value in unpackable:
            self._may_open_batch = False
            write(key, value)

    def _empty_batch(self) -> None:
        """Empty the batch: spill its records or Arrow's partial results, or group the records."""
        if not (columns := self._batch.take_packed()):
            return
        stock = self._combiner.stock if self._combiner else None
        with self.task.must_succeed("shuffle"):
            if self._groups:  # The groups hold earlier records, which must stay first.
                self._group(columns)
            elif not self._grouping or not (self._combiner or columns.keys.repeats()):
                self._spill(self._counted(columns))
            elif stock and (results := in_bulk.summarise(columns, stock)):
                self._spill_results(self._counted(columns), results)
            else:
                self._group(columns)

    def _group(self, columns: Columns) -> None:
        """Add the records to the groups."""
        groups = self._groups
        key_size = _KEY_SIZE + _GROUP_SIZE + _size_of_each(columns.keys)
        value_size = _size_of_each(columns.values)
        for records in in_bulk.group(columns):
            if not self._grouping:  # Emptying the buffer has shown that keys hardly repeat.
                self._spill(self._counted(records))
                continue
            known = len(groups)
            for key, values in zip(records.keys, records.values or ()):
                if (group := groups.setdefault(key, values)) is not values:
                    group += values
            self._free -= key_size * (len(groups) - known) + value_size * records.count_records()
            if self._free < 0:
                self._empty()

    def _empty(self, is_last: bool = False) -> None:
        """Empty the buffer. The batch is empty already."""
        self._batch.close()
        self._may_open_batch = True
        with self.task.must_succeed("shuffle"):
            records = self._take_records()
            if self._combining:
                self._spill(records)
                return
            if self._combiner and self._users_combiner:
                self._combine(self._users_combiner, self._combiner.rounds, records, is_last)
            elif self._combiner and self._combiner.stock:
                self._spill_results(records, _summarise(self.task, self._combiner.stock, records))
            else:
                self._grouping = records.keys_repeat()
                self._spill(records)

            # If keys hardly repeat, a full buffer combines little more than a small part of it
            # does, and that part fits the processor's cache.
            if self._grouping and not records.keys_repeat():
                self._free = self.task.plan.buffer_size // _SHRINK_FACTOR

    def _combine(self, combiner: Phase, rounds: int, records: RecordBatch, is_last: bool) -> None:
        """Spill the combiner's output for the records.

        That output goes through `write` like any record, so a combiner may change or drop keys.
        """
        self._combining = True
        for rounds_left in reversed(range(rounds)):
            self.task.count(FRAMEWORK, "Combine input records", records.count_records())
            self._grouping = rounds_left > 0
            combine_groups(combiner, records.keys, records.values or ())
            if is_last and not rounds_left:
                combiner.close()
            self._end_batch()
            self._may_open_batch = True
            records = self._take_records()
        self._spill(records)
        self._combining = False
        self._grouping = True

    def _take_records(self) -> RecordBatch:
        """Return the records that are not in the batch, count them, and forget them."""
        if self._grouping:
            records = RecordBatch(list(self._groups), list(self._groups.values()), grouped=True)
            self._groups.clear()
        else:
            records = RecordBatch(self._single_keys, self._single_values)
            self._single_keys, self._single_values = [], []
        self._free = self.task.plan.buffer_size
        self._counted(records)
        return records

    def _counted(self, records: AnyRecords) -> AnyRecords:
        """Count records that leave the buffer, and return them."""
        if self._combining:
            self.task.count(FRAMEWORK, "Combine output records", in_bulk.count_records(records))
        else:
            self.records_written += in_bulk.count_records(records)
        return records

    def _spill_results(self, records: AnyRecords, partial_results: AnyRecords) -> None:
        """Spill what a stock reducer has made of some records."""
        self.task.count(FRAMEWORK, "Combine input records", in_bulk.count_records(records))
        self.task.count(FRAMEWORK, "Combine output records", in_bulk.count_records(partial_results))
        self._spill(partial_results)

    def _spill(self, records: AnyRecords) -> None:
        if in_bulk.count_records(records):
            self._spill_to(records)


def _summarise(task: Task, stock: Aggregation, records: RecordBatch) -> RecordBatch:
    """Return a partial result for each key of the records, or several that stay small."""
    if not stock.shrinks:
        records = records.in_groups_of(VALUES_AT_ONCE)
    groups = records.values or []
    partial_results: list[Any] = []
    for start in range(0, len(groups), _KEYS_AT_ONCE):
        some = slice(start, start + _KEYS_AT_ONCE)
        try:
            partial_results += stock.summarise(groups[some], task.warnings)
        except Exception:
            _raise_with_key(stock, records.keys[some], groups[some])
            raise
    return RecordBatch(records.keys, partial_results)


def _raise_with_key(stock: Aggregation, some_keys: list[Any], groups: list[Any]) -> None:
    """Summarise the groups one by one, to raise the error of the first that fails."""
    for key, values in zip(some_keys, groups):
        try:
            stock.summarise([values], Warnings())
        except Exception as error:
            raise group_error(error, "combine", key, values)  # noqa: B904


def _size_of_each(column: Column) -> int:
    """Return about how many bytes an item of a Column takes as a Python object."""
    if column.kind is str:
        return HEADER_SIZE + len(column.data) // column.count
    # Python has one object for None, and one for each int that fits in a byte.
    are_small = column.kind is not float and column.data.count(0) >= len(column.data) * 7 // 8
    return POINTER_SIZE if are_small else NUMBER_SIZE
