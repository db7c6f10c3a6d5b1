"""A reducer's input in Streaming's shuffle: lines for a command, or groups of text for Python."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, groupby, islice, repeat
from operator import itemgetter, methodcaller

from sparkmr.core.parts import Group
from sparkmr.core.task import Task
from sparkmr.counters import FRAMEWORK
from sparkmr.errors import VALUES_SHOWN
from sparkmr.hadoop.key_fields import KeyFields
from sparkmr.hadoop.record_text import decode
from sparkmr.shuffle.key_sizes import KeySizes
from sparkmr.shuffle.merge import ReceivedRuns
from sparkmr.shuffle.runs import RecordBatch
from sparkmr.shuffle.streamed_values import streamed_group
from sparkmr.streaming import line_records
from sparkmr.streaming.command_plan import CommandPlan

_PROBES = 16


def read_lines(
    task: Task, commands: CommandPlan, comparator: KeyFields | None, blocks: Iterable[bytes]
) -> Iterator[bytes]:
    """Yield the sorted records as blocks of lines, for a reducer command."""
    for batch in _merged_batches(task, comparator, blocks):
        yield from line_records.command_input(commands, batch)


def read_groups(
    task: Task, commands: CommandPlan, comparator: KeyFields | None, blocks: Iterable[bytes]
) -> Iterator[Group]:
    """Yield each key with an iterator of its values, all as text, for a Python reducer."""
    for key, records in groupby(
        _counted_records(task, commands, comparator, blocks), itemgetter(0)
    ):
        first_records = list(islice(records, VALUES_SHOWN + 1))
        for_error = (value for _, value, count in first_records for _ in range(count))
        repeated = (repeat(value, count) for _, value, count in chain(first_records, records))
        yield from streamed_group(task, decode(key), next(repeated), repeated, for_error)


def _counted_records(
    task: Task, commands: CommandPlan, comparator: KeyFields | None, blocks: Iterable[bytes]
) -> Iterator[tuple[bytes, str | None, int]]:
    """Yield each record's key, its value, and how often it was written."""
    no_values = commands.map_output.key_only
    with task.must_succeed("shuffle"):
        for batch in _merged_batches(task, comparator, blocks):
            for record, count in zip(batch.keys, batch.values or repeat(1)):
                key, value = line_records.unpack(record)
                yield key, None if no_values else decode(value), count


def _merged_batches(
    task: Task, comparator: KeyFields | None, blocks: Iterable[bytes]
) -> Iterator[RecordBatch]:
    received = ReceivedRuns(task, blocks, _counts_of_one)
    sizes = KeySizes(task)
    for batch in received.merge(line_records.sort_key(comparator, received.sort_order)):
        task.count(FRAMEWORK, "Reduce input records", line_records.count_records(batch))
        sizes.add(*_larger_keys(batch))
        yield batch
    sizes.report()


def _larger_keys(batch: RecordBatch) -> tuple[list[bytes], list[int]]:
    """Return the keys at a few even places in sorted records, each with its number of records.

    Looking at every record's key would slow the merge down.
    """
    records = batch.keys
    ends = list(accumulate(batch.values)) if batch.values else range(1, len(records) + 1)
    keys, sizes = [], []
    end = 0
    for probe in range(_PROBES + 1):
        index = bisect_right(ends, (ends[-1] - 1) * probe // _PROBES)
        if index >= end:
            prefix = records[index][: records[index].index(b"\t") + 1]
            has_key = methodcaller("startswith", prefix)
            start = bisect_left(records, True, end, index, key=has_key)
            end = bisect_left(records, True, index, key=lambda record: not has_key(record))
            keys.append(line_records.unpack(prefix)[0])
            sizes.append(ends[end - 1] - (ends[start - 1] if start else 0))
    return keys, sizes


def _counts_of_one(records: RecordBatch) -> list[int]:
    return [1] * len(records.keys)
