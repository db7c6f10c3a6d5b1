"""A task's buffer for Python objects. It groups values by key, combines them, and spills."""

from collections import Counter
from collections.abc import Callable
from itertools import islice, repeat
from typing import Any

from sparkmr.core.code.phases import Phase, combine_groups
from sparkmr.core.parts import Combiner
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.counters import FRAMEWORK
from sparkmr.shuffle import keys
from sparkmr.shuffle.runs import RecordBatch
from sparkmr.snapshot import snapshot
from sparkmr.snippets.rewrite import KEYS_COUNTED_AT_ONCE
from sparkmr.step import Write
from sparkmr.stock import StockReducer, as_number
from sparkmr.tracebacks import group_error

# Rough sizes in bytes, for keeping the buffer within its limit.
_POINTER_SIZE = 8
_NUMBER_SIZE = 40
_DECIMAL_SIZE = 130
_TEXT_SIZE = 64  # Besides its characters.
_KEY_SIZE = 32  # For sorting it, besides the key itself.
_GROUP_SIZE = 128  # A slot in the dict, and a list.

_SHRINK_FACTOR = 8  # While keys hardly repeat, the buffer is this many times smaller.


class ObjectBuffer(Sink):
    """Holds about `plan.buffer_size` bytes of records.

    When it is full, it hands them to `spill`. If the step has a combiner or a stock reducer, it
    hands over what that makes of them.
    """

    def __init__(
        self,
        task: Task,
        combiner: Combiner | None,
        spill: Callable[[RecordBatch], None],
        for_map: bool = True,
    ) -> None:
        """The buffer is `for_map`, or else for the output of a combine task's combiner."""
        super().__init__(task)
        self._combiner = combiner
        self._users_combiner: Phase | None = None
        self._spill_to = spill
        self._free = task.plan.buffer_size
        self._combining = False
        self._needs_numbers = combiner is not None and combiner.takes_numbers
        # The records are in one of three forms. While each is a word with a 1, which is the
        # commonest job there is, they are counted, a few at a time.
        self._counting = for_map
        self._counts: Counter[str] = Counter()
        # Then a key's values are a list or, while all of them are 1, still only their number.
        self._grouping = for_map
        self._groups: dict[Any, Any] = {}
        # Where keys do not repeat, grouping is wasted work, and records stay single.
        self._single_keys: list[Any] = []
        self._single_values: list[Any] = []

    def make_write(self) -> Write:
        # The common types are handled in line, because a call would double the time.
        keys_to_count = self.keys_to_count
        groups = self._groups
        needs_numbers = self._needs_numbers
        one = 1  # It is compared by identity, so that True and 1.0 keep their types.

        def write(key: Any, value: Any) -> None:
            if self._counting:
                if value is one and type(key) is str:
                    keys_to_count.append(key)
                    if len(keys_to_count) > KEYS_COUNTED_AT_ONCE:
                        self.end_block()
                    return
                self._stop_counting()

            kind = type(value)
            if kind is int or (kind is float and value == value):  # That is not NaN.
                size = _NUMBER_SIZE
            elif needs_numbers and not self._combining:
                # A value that is no number fails here, while its record is still known.
                value = as_number(value if kind is str else snapshot(value)[0])
                size = _NUMBER_SIZE if type(value) is int else _DECIMAL_SIZE
            elif kind is str:
                size = _TEXT_SIZE + len(value)
            else:
                value, size = snapshot(value)

            try:
                group = groups.get(key)
            except TypeError:  # The key has no hash. `check_key` will say so below.
                group = None
            if group is None:
                if type(key) is str:
                    size += _KEY_SIZE + _TEXT_SIZE + len(key)
                else:
                    key, key_size = snapshot(key)
                    keys.check_key(key)
                    size += _KEY_SIZE + key_size
                    group = groups.get(key)

            if not self._grouping:
                self._single_keys.append(key)
                self._single_values.append(value)
            elif group is None:
                groups[key] = 1 if value is one else [value]
                size += _GROUP_SIZE
            elif type(group) is list:
                group.append(value)
            elif value is one:
                groups[key] = group + 1
                size = _POINTER_SIZE
            else:
                groups[key] = [*repeat(1, group), value]
            self._free -= size
            if self._free < 0:
                self._empty()

        return write

    def use_combiner(self, make_combiner: Callable[[], Phase]) -> None:
        if self._combiner and not self._combiner.stock:
            self._users_combiner = make_combiner()

    def check(self, key: Any, value: Any) -> Any:
        if type(key) is not str:
            keys.check_key(key)
        return as_number(value) if self._needs_numbers else value

    def end_block(self) -> None:
        self._count_keys()
        if self._free < 0:
            self._empty()

    def close(self) -> None:
        self._empty(is_last=True)

    def _count_keys(self) -> None:
        known = len(self._counts)
        self._counts.update(self.keys_to_count)
        new_keys = list(islice(reversed(self._counts), len(self._counts) - known))
        self._free -= _POINTER_SIZE * len(self.keys_to_count) + sum(map(len, new_keys))
        self._free -= (_KEY_SIZE + _TEXT_SIZE + _GROUP_SIZE) * len(new_keys)
        self.keys_to_count.clear()

    def _stop_counting(self) -> None:
        """Turn the counts into groups."""
        self._count_keys()
        self._groups.update(self._counts)
        self._counts.clear()
        self._counting = False

    def _empty(self, is_last: bool = False) -> None:
        """Empty the buffer."""
        with self.task.must_succeed("shuffle"):
            self._stop_counting()
            if self._combining:
                self._spill(self._take_records())
                return
            records = self._take_records()
            if self._combiner and self._users_combiner:
                self._combine(self._users_combiner, self._combiner.rounds, records, is_last)
            elif self._combiner and self._combiner.stock:
                self._summarise(self._combiner.stock, records)
            else:
                self._grouping = records.keys_repeat()
                self._spill(records)

            # If keys hardly repeat, a full buffer combines little more than a small part of it
            # does, and that part fits the processor's cache.
            if self._grouping and not records.keys_repeat():
                self._free = self.task.plan.buffer_size // _SHRINK_FACTOR
            self._counting = self._grouping

    def _summarise(self, stock: StockReducer, records: RecordBatch) -> None:
        """Spill one partial result for each key of the records."""
        partial_results = []
        for key, values in zip(records.keys, records.values or ()):
            try:
                partial_results.append(stock.summarise(values))
            except Exception as error:
                raise group_error(error, "combine", key, values)  # noqa: B904
        self.task.count(FRAMEWORK, "Combine input records", records.count_records())
        self.task.count(FRAMEWORK, "Combine output records", len(partial_results))
        self._spill(RecordBatch(records.keys, partial_results))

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
            records = self._take_records()
        self._spill(records)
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
