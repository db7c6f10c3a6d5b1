"""Records in Streaming's shuffle: how they are packed, partitioned, sorted and fed to a command.

A record is one string of bytes, `key TAB value`. Sorting such strings sorts by key and then by
value, provided that no key holds a byte up to LF, so those bytes are escaped. Most commands write
lines that are in this form already.

Equal records travel once, with their count in the `values` column.
"""

import math
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from sparkmr.core.blocks import BLOCK_SIZE
from sparkmr.hadoop.java_values import Boolean, Bytes, Double, Float, hash_code
from sparkmr.hadoop.key_fields import KeyFields, hadoop_hash
from sparkmr.hadoop.line_layout import KEY_TAB_VALUE
from sparkmr.hadoop.record_text import decode
from sparkmr.hadoop.writables import FROM_JAVA_TEXT
from sparkmr.shuffle.key_rules import KeyRules
from sparkmr.shuffle.runs import RecordBatch, SortKey
from sparkmr.streaming.command_plan import CommandPlan

_LF = 10  # An int is found in bytes much sooner than b"\n" is.
_LOW_BYTE = re.compile(rb"[\0-\n]")
_ESCAPE = re.compile(rb"\n(.)")  # LF, then the low byte plus _SHIFT.
_SHIFT = ord("0")

# A command's keys are text. Hadoop's own mapper classes pass on the input's types, which sort and
# hash in their own ways. A run's `sort_order` is the index of its keys' type in this table.
_KEY_PARSERS: dict[type, Callable[[str], Any]] = {
    str: str,
    int: int,
    Double: Double,
    Float: FROM_JAVA_TEXT["FloatWritable"],
    Boolean: FROM_JAVA_TEXT["BooleanWritable"],
    Bytes: Bytes.fromhex,
}
KEY_TYPES = list(_KEY_PARSERS)


def pack(key: bytes, value: bytes | None) -> bytes:
    """Return a key and a value as one record."""
    if _LOW_BYTE.search(key):
        key = _LOW_BYTE.sub(lambda low: b"\n%c" % (low[0][0] + _SHIFT), key)
    return key + b"\t" + (value or b"")


def unpack(record: bytes) -> tuple[bytes, bytes]:
    """Return a record's key and value."""
    key, _, value = record.partition(b"\t")
    if _LF in key:
        key = _ESCAPE.sub(lambda escape: b"%c" % (escape[1][0] - _SHIFT), key)
    return key, value


def count_records(records: RecordBatch) -> int:
    return sum(records.values) if records.values else len(records.keys)


def partitions(rules: KeyRules, sort_order: int, records: list[bytes]) -> Iterator[int]:
    """Return the reducer that Hadoop's partitioner gives each record."""
    parse = _KEY_PARSERS[KEY_TYPES[sort_order]]
    partitioner = rules.partitioner

    @lru_cache(1 << 14)
    def partition(key: bytes) -> int:
        if sort_order and not partitioner:
            return (hash_code(parse(decode(key))) & 0x7FFFFFFF) % rules.reducers
        return hadoop_hash(partitioner, key) % rules.reducers

    return (partition(unpack(record)[0]) for record in records)


def sort_key(comparator: KeyFields | None, sort_order: int) -> SortKey:
    """Return what sorts records as Hadoop's comparator sorts their keys, and then as bytes."""
    if not comparator and not sort_order:
        return None
    rank = key_rank(comparator, sort_order)
    return lambda record: (rank(record), record)


def key_rank(comparator: KeyFields | None, sort_order: int) -> Callable[[bytes], Any]:
    """Return what sorts records as Hadoop's comparator sorts their keys."""
    if not comparator and not sort_order:
        return lambda record: unpack(record)[0]
    parse = _KEY_PARSERS[KEY_TYPES[sort_order]]

    @lru_cache(256)
    def rank(key: bytes) -> Any:
        if comparator:
            return comparator.sort_key(key)
        typed = parse(decode(key))
        if isinstance(typed, float):  # Java puts -0.0 before 0.0, and NaN last.
            return (1,) if math.isnan(typed) else (0, typed, math.copysign(1, typed))
        return typed

    return lambda record: rank(unpack(record)[0])


def command_input(commands: CommandPlan, records: RecordBatch) -> Iterator[bytes]:
    """Yield sorted records as the lines that a reducer or combiner command reads."""
    layout = commands.reduce_input
    no_values = commands.map_output.key_only
    lines = records.keys
    joined = b"\n".join(lines)
    has_escapes = joined.count(b"\n") >= len(lines)  # Any LF but those just added is an escape.
    if layout != KEY_TAB_VALUE or no_values or has_escapes:
        lines = [
            layout.join(key, None if no_values else value) for key, value in map(unpack, lines)
        ]
        joined = b"\n".join(lines)
    if count_records(records) == len(lines):
        yield joined + b"\n"
    else:
        yield from _repeat_lines(lines, records.values or [])


def _repeat_lines(lines: list[bytes], counts: list[int]) -> Iterator[bytes]:
    """Yield each line as often as its count says, in blocks of bounded size."""
    block = bytearray()
    for line, count in zip(lines, counts):
        line += b"\n"
        while count:
            times = min(count, BLOCK_SIZE // len(line) + 1)
            block += line * times
            count -= times
            if len(block) >= BLOCK_SIZE:
                yield bytes(block)
                block.clear()
    yield bytes(block)
