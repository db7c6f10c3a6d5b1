"""A reducer's input when the shuffle carries Python objects: keys in order, with their values."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, compress, count, islice
from operator import ne
from typing import Any, NamedTuple

from sparkmr.core.parts import Group
from sparkmr.core.task import Task
from sparkmr.counters import FRAMEWORK
from sparkmr.errors import VALUES_SHOWN, JobError, short_repr
from sparkmr.shuffle import keys
from sparkmr.shuffle.key_rules import KeyRules
from sparkmr.shuffle.key_sizes import KeySizes
from sparkmr.shuffle.merge import ReceivedRuns
from sparkmr.shuffle.runs import RecordBatch
from sparkmr.shuffle.streamed_values import streamed_group
from sparkmr.snapshot import IMMUTABLE_TYPES

_REMEMBERED_KEY_SIZE = 256


class _Batch(NamedTuple):
    """Some distinct keys in order, and a list of values for each."""

    keys: list[Any]
    groups: list[list[Any]]


def read_groups(task: Task, rules: KeyRules, blocks: Iterable[bytes]) -> Iterator[Group]:
    """Yield each key with an iterator of its values, which need not fit in memory."""
    batches = _merged_batches(task, rules, blocks)
    batch = next(batches, None)

    def later_values(key: Any) -> Iterator[list[Any]]:
        """Yield the key's values from the next batches, and stop at the first with another key."""
        nonlocal batch
        while batch := next(batches, None):
            if batch.keys[0] == key:
                del batch.keys[0]
                yield batch.groups.pop(0)
            if batch.keys:
                return

    while batch:
        # Every key but the batch's last is complete. The last key may go on in the next batches.
        last_key = batch.keys.pop()
        last_group = batch.groups.pop()
        yield from zip(batch.keys, map(iter, batch.groups), batch.groups)
        rest = later_values(last_key)
        while len(last_group) <= VALUES_SHOWN and (more := next(rest, None)):
            last_group += more
        yield from streamed_group(task, last_key, last_group, rest, for_error=last_group)


def _merged_batches(task: Task, rules: KeyRules, blocks: Iterable[bytes]) -> Iterator[_Batch]:
    with task.must_succeed("shuffle"), keys.sorting(rules.sort_values):
        received = ReceivedRuns(task, blocks, _as_groups_of_one)
        keys.check_kinds(received.key_samples)
        repeats = _RepeatCheck(task.plan.buffer_size // _REMEMBERED_KEY_SIZE)
        sizes = KeySizes(task)
        for records in received.merge(keys.choose_sort_key(rules, received.sort_order > 0)):
            batch = _group_by_key(task, records)
            if not keys.holds_only(IMMUTABLE_TYPES, batch.keys):  # A class has its own `<`.
                repeats.check(batch.keys)
            sizes.add(batch.keys, list(map(len, batch.groups)))
            yield batch
        sizes.report()


class _RepeatCheck:
    """Fails the job if equal keys are not sorted together, as when `<` and `==` disagree.

    The check remembers up to `capacity` keys, and then starts afresh.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = max(capacity, 100_000)
        self._seen: set[Any] = set()
        self._current: Any = None

    def check(self, distinct_keys: list[Any]) -> None:
        if len(self._seen) > self._capacity:
            self._seen.clear()
        for key in distinct_keys:
            if key in self._seen and key != self._current:
                raise JobError(
                    f"the key {short_repr(key)} would be two groups, as its `<` and `==` disagree",
                    hint="make __lt__ compare the same fields as __eq__, or use a tuple",
                )
            self._seen.add(key)
            self._current = key


def _as_groups_of_one(records: RecordBatch) -> list[Any]:
    return [(value,) for value in records.values or ()]


def _group_by_key(task: Task, records: RecordBatch) -> _Batch:
    """Join the values of equal keys in sorted records, with no loop in Python over the records."""
    all_keys, values = records.keys, records.values
    if values is None:  # Under sort_values, each "key" is a (key, value) pair.
        all_keys, values = map(list, zip(*all_keys))

    differs_from_previous = map(ne, all_keys, islice(all_keys, 1, None))
    starts = [0, *compress(count(1), differs_from_previous)]
    distinct_keys = [all_keys[start] for start in starts]

    if records.grouped:
        offsets = [0, *accumulate(map(len, values))]
        starts = [offsets[start] for start in starts]
        values = list(chain.from_iterable(values))
    task.count(FRAMEWORK, "Reduce input records", len(values))
    ends = [*starts[1:], len(values)]
    return _Batch(distinct_keys, [values[start:end] for start, end in zip(starts, ends)])
