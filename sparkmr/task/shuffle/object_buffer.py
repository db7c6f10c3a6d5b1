"""A task's buffer for Python objects. It groups values by key, combines them, and spills."""

from collections.abc import Callable
from itertools import repeat
from typing import Any

from sparkmr.counters import FRAMEWORK
from sparkmr.step import Write
from sparkmr.task.code.phases import Phase, combine_groups
from sparkmr.task.shuffle import keys
from sparkmr.task.shuffle.runs import RecordBatch
from sparkmr.task.sink import Sink
from sparkmr.task.snapshot import snapshot
from sparkmr.task.state import Task

# Rough sizes in bytes, for keeping the buffer within its limit.
_POINTER_SIZE = 8
_NUMBER_SIZE = 40
_TEXT_SIZE = 64  # Besides its characters.
_KEY_SIZE = 32  # For sorting it, besides the key itself.
_GROUP_SIZE = 128  # A slot in the dict, and a list.


class ObjectBuffer(Sink):
    """Holds about `plan.buffer_size` bytes of records.

    When it is full, it hands them to `spill`. If it has a combiner, it hands over what that makes
    of them.
    """

    def __init__(
        self, task: Task, spill: Callable[[RecordBatch], None], keys_repeat: bool = True
    ) -> None:
        super().__init__(task)
        self.combiner: Phase | None = None
        """Set it after the buffer is built, since a combiner writes back into the buffer."""
        self._spill_to = spill
        self._free = task.plan.buffer_size
        # A key's values are a list or, while all of them are 1, only their number. Counting is
        # the commonest job there is, and a list costs it two more cache misses for each record.
        self._groups: dict[Any, Any] = {}
        # When keys prove not to repeat, grouping is wasted work, and records go here instead.
        # That changes only around a spill, so the buffer never holds both groups and singles.
        self._grouping = keys_repeat
        self._single_keys: list[Any] = []
        self._single_values: list[Any] = []
        self._combining = False

    def make_write(self) -> Write:
        # The common types are handled in line, because a call would double the time.
        groups = self._groups
        find_group = groups.get
        one = 1  # It is compared by identity, so that True and 1.0 keep their types.

        def write(key: Any, value: Any) -> None:
            try:
                group = find_group(key)
            except TypeError:  # The key has no hash. `check_key` will say so below.
                group = None
            if value is one and type(group) is int:
                groups[key] = group + 1
                self._free -= _POINTER_SIZE
            else:
                kind = type(value)
                if kind is int or kind is float:
                    size = _NUMBER_SIZE
                elif kind is str:
                    size = _TEXT_SIZE + len(value)
                else:
                    value, size = snapshot(value)

                if group is None:
                    if type(key) is str:
                        size += _KEY_SIZE + _TEXT_SIZE + len(key)
                    else:
                        key, key_size = snapshot(key)
                        keys.check_key(key)
                        size += _KEY_SIZE + key_size
                        group = find_group(key)

                if type(group) is list:
                    group.append(value)
                elif group is not None:
                    groups[key] = [*repeat(1, group), value]
                elif self._grouping:
                    groups[key] = 1 if value is one else [value]
                    size += _GROUP_SIZE
                else:
                    self._single_keys.append(key)
                    self._single_values.append(value)
                self._free -= size
            if self._free < 0:
                self._make_room()

        return write

    def close(self) -> None:
        self._make_room(is_last=True)

    def _make_room(self, is_last: bool = False) -> None:
        """Empty the buffer."""
        with self.task.must_succeed("shuffle"):
            if self._combining:
                self._spill(self._take_records())
            elif self.combiner:
                self._combine(self.combiner, is_last)
            else:
                records = self._take_records()
                self._grouping = records.keys_repeat()
                self._spill(records)

    def _combine(self, combiner: Phase, is_last: bool) -> None:
        """Spill the combiner's output for the buffered records.

        That output goes through `write` like any record, so a combiner may change or drop keys.
        """
        for rounds_left in reversed(range(self.task.plan.combine_rounds)):
            records = self._take_records()
            self.task.count(FRAMEWORK, "Combine input records", records.count_records())
            self._combining = True
            self._grouping = rounds_left > 0
            combine_groups(combiner, records.keys, records.values or ())
        if is_last:
            combiner.close()
        self._spill(self._take_records())
        self._combining = False
        self._grouping = True

    def _take_records(self) -> RecordBatch:
        """Return the buffered records, count them, and forget them."""
        if self._grouping:
            groups = [[1] * each if type(each) is int else each for each in self._groups.values()]
            records = RecordBatch(list(self._groups), groups, grouped=True)
            self._groups.clear()
        else:
            records = RecordBatch(self._single_keys, self._single_values)
            self._single_keys, self._single_values = [], []
        self._free = self.task.plan.buffer_size

        if self._combining:
            self.task.count(FRAMEWORK, "Combine output records", records.count_records())
        else:
            self.records_written += records.count_records()
        return records

    def _spill(self, records: RecordBatch) -> None:
        if records.keys:
            self._spill_to(records)
