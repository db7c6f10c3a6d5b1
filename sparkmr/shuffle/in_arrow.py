"""Fold, group, partition and sort Columns with Arrow. Import this only if `is_for_arrow` says so.

Arrow's handier functions, such as `pa.array` and `Table.group_by`, import pandas if it is
installed. That takes longer than the work, so arrays are made from buffers here.
"""

import struct
import sys
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from types import NoneType
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow._acero import AggregateNodeOptions, Declaration, TableSourceNodeOptions

from sparkmr.shuffle.columns import TEXT_KINDS, Column, Columns
from sparkmr.shuffle.runs import RecordBatch

_NUMBER_TYPES = {int: pa.int64(), float: pa.float64()}
_LONGEST_NUMBER = 32
_MINUS_ZERO = struct.pack("d", -0.0)


def fold(columns: Columns, function: str) -> Columns | None:
    """Return each key with the `sum`, `count`, `min` or `max` of its values.

    Return None if Arrow's result could differ from Python's.
    """
    keys, values = _table(columns).columns
    kind = int if function == "count" else columns.values.kind
    if function == "count":
        values = keys  # Arrow would leave out a None.
    elif not _is_exact(function, columns.values, values):
        return None
    keys, results = _aggregate(keys, **{function: values})
    return Columns(_column(keys, columns.keys.kind), _column(results, kind))


def sum_texts(columns: Columns) -> tuple[list[Any], list[str]]:
    """Return the distinct keys, and each one's sum as text. The values must be PLAIN_NUMBERs.

    A sum has as many decimal places as the longest of its numbers: "1.50" and "2" give "3.50".
    """
    texts = pc.binary_slice(_array(columns.values), 1, _LONGEST_NUMBER).view(pa.string())
    fraction_sizes = pc.binary_length(pc.ascii_ltrim(texts, "-0123456789"))  # With the point.
    numbers = texts.cast(pa.decimal128(38, max(pc.max(fraction_sizes).as_py() - 1, 0)))
    keys, sums, sizes = _aggregate(_array(columns.keys), sum=numbers, max=fraction_sizes)
    totals = [
        f"{total:.{max(size - 1, 0)}f}" for total, size in zip(sums.to_pylist(), sizes.to_pylist())
    ]
    return _column(keys, columns.keys.kind).unpack(), totals


def group(columns: Columns, keys_at_once: int) -> Iterator[RecordBatch]:
    """Yield each key with the list of its values. Keys and values keep the order that they had."""
    if columns.values.is_constant:
        yield from _group_by_counting(columns, keys_at_once)
        return
    keys, values = _table(columns).columns
    encoded = pc.dictionary_encode(keys.chunk(0))  # Keys are numbered as they first appear.
    numbers, groups = _aggregate(encoded.indices, list=values)
    in_order = pc.sort_indices(numbers)
    for start in range(0, len(groups), keys_at_once):
        some_keys = _column(encoded.dictionary.slice(start, keys_at_once), columns.keys.kind)
        some_groups = groups.take(in_order.slice(start, keys_at_once))
        cells = _column(some_groups.flatten(), columns.values.kind).unpack()
        ends = _column(some_groups.offsets.cast(pa.int64()), int)
        lists = [cells[begin:end] for begin, end in pairwise(ends)]
        yield RecordBatch(some_keys.unpack(), lists, grouped=True)


def divide(columns: Columns, parts: Iterable[int] | None, sort: bool) -> dict[int, Columns]:
    """Return the records of each part. `parts` has each record's part, or is None for one part.

    Within a part, records are sorted by key if `sort` says so, and otherwise keep their order.
    """
    table = _table(columns)
    counts = {0: len(table)}
    sort_by = ["key"] if sort else []
    if sort and columns.keys.kind in TEXT_KINDS:
        table = table.append_column("start", _starts_as_numbers(table["key"].chunk(0)))
        sort_by.insert(0, "start")
    if parts is not None:
        numbers = _array(Column(int, len(table), array("q", parts).tobytes()))
        table = table.append_column("part", numbers)
        distinct, times = pc.value_counts(numbers).flatten()
        counts = dict(sorted(zip(_column(distinct, int), _column(times, int))))
        sort_by.insert(0, "part")
    in_order = pc.sort_indices(table, [(name, "ascending") for name in sort_by])  # It is stable.
    keys, values = (table[name].chunk(0).take(in_order) for name in ("key", "value"))

    divided = {}
    start = 0
    for part, count in counts.items():
        divided[part] = Columns(
            _column(keys.slice(start, count), columns.keys.kind),
            _column(values.slice(start, count), columns.values.kind),
        )
        start += count
    return divided


def _group_by_counting(columns: Columns, keys_at_once: int) -> Iterator[RecordBatch]:
    keys, counts = pc.value_counts(_array(columns.keys)).flatten()  # As the keys first appear.
    one_value = replace(columns.values, count=1).unpack()
    for start in range(0, len(keys), keys_at_once):
        some_keys = _column(keys.slice(start, keys_at_once), columns.keys.kind).unpack()
        lists = [one_value * count for count in _column(counts.slice(start, keys_at_once), int)]
        yield RecordBatch(some_keys, lists, grouped=True)


def _starts_as_numbers(texts: pa.Array) -> pa.Array:
    """Return each text's first eight bytes as a number. Numbers are sorted twice as quickly."""
    starts = pc.binary_slice(texts, 1, 9).view(pa.string())
    padded = pc.ascii_rpad(starts, 8, "\0").view(pa.binary())
    in_machines_order = pc.binary_reverse(padded) if sys.byteorder == "little" else padded
    return pa.Array.from_buffers(pa.uint64(), len(texts), [None, in_machines_order.buffers()[2]])


def _is_exact(function: str, column: Column, values: pa.ChunkedArray) -> bool:
    if column.kind is str:  # Arrow would compare numbers as text.
        return False
    if column.kind is float:  # Arrow rounds a sum, and may tell -0.0 from 0.0.
        return function != "sum" and _MINUS_ZERO not in column.data
    if function == "sum":  # Arrow's sum would wrap around.
        extremes = pc.min_max(values).as_py()
        return bool(max(extremes["max"], -extremes["min"]) * column.count < 1 << 63)
    return True


def _aggregate(keys: pa.Array, **values_by_function: pa.Array) -> list[pa.Array]:
    """Return the distinct keys, and then each function's result for the values of each key."""
    names = ["key", *values_by_function]
    table = pa.Table.from_arrays([keys, *values_by_function.values()], names)
    aggregates = [(name, f"hash_{name}", None, name) for name in values_by_function]
    options = AggregateNodeOptions(aggregates, keys=["key"])
    plan = Declaration.from_sequence(
        [
            Declaration("table_source", TableSourceNodeOptions(table)),
            Declaration("aggregate", options),
        ]
    )
    result = plan.to_table(use_threads=False)  # One thread keeps the values in order.
    return [pa.concat_arrays(result[name].chunks) for name in names]


def _table(columns: Columns) -> pa.Table:
    return pa.Table.from_arrays([_array(columns.keys), _array(columns.values)], ["key", "value"])


def _array(column: Column) -> pa.Array:
    """Return a Column as an array. Each text keeps its leading NUL, which changes no order."""
    if column.kind is NoneType:
        return pa.nulls(column.count)
    if column.kind not in TEXT_KINDS:
        buffers = [None, pa.py_buffer(column.in_full())]
        return pa.Array.from_buffers(_NUMBER_TYPES[column.kind], column.count, buffers)
    data = pa.py_buffer(column.data + b"\0")
    is_nul = pc.invert(pa.Array.from_buffers(pa.uint8(), len(data), [None, data]).cast(pa.bool_()))
    offsets = pc.indices_nonzero(is_nul).cast(pa.int32())
    return pa.Array.from_buffers(pa.binary(), column.count, [None, offsets.buffers()[1], data])


def _column(items: pa.Array, kind: type) -> Column:
    """Return an array, or a slice of one, as a Column."""
    first, count = items.offset, len(items)
    if kind is NoneType:
        return Column(kind, count, b"")
    if kind not in TEXT_KINDS:
        return Column(kind, count, items.buffers()[1][8 * first : 8 * (first + count)].to_pybytes())
    _, offsets, data = items.buffers()
    (start,), (end,) = (struct.unpack_from("i", offsets, 4 * at) for at in (first, first + count))
    return Column(kind, count, data[start:end].to_pybytes())
