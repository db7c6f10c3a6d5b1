"""What the shuffle does with Columns. Arrow does the work if that pays, and otherwise Python does.

Both give the same records in the same order.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from sparkmr.shuffle.columns import Columns, is_for_arrow
from sparkmr.shuffle.runs import RecordBatch
from sparkmr.stock.aggregation import Aggregation
from sparkmr.stock.sums import exact_sum

AnyRecords = RecordBatch | Columns

_KEYS_AT_ONCE = 4096


def as_objects(records: AnyRecords) -> RecordBatch:
    if isinstance(records, RecordBatch):
        return records
    return RecordBatch(records.keys.unpack(), records.values.unpack())


def count_records(records: AnyRecords) -> int:
    return records.keys.count if isinstance(records, Columns) else records.count_records()


def as_one_columns(parts: Sequence[AnyRecords]) -> Columns | None:
    """Return the records of all the parts as Columns, if each part is Columns of the same kinds."""
    packed = [part for part in parts if isinstance(part, Columns)]
    fit_together = len(packed) == len(parts) and len({part.kinds for part in packed}) == 1
    return Columns.join(packed) if fit_together else None


def join(parts: Sequence[AnyRecords]) -> AnyRecords:
    """Return the records of all the parts. Either all parts are grouped, or none is."""
    if columns := as_one_columns(parts):
        return columns
    batches = list(map(as_objects, parts))
    all_keys = list(chain.from_iterable(batch.keys for batch in batches))
    values = list(chain.from_iterable(batch.values or () for batch in batches))
    return RecordBatch(all_keys, values, any(batch.grouped for batch in batches))


def summarise(columns: Columns, stock: Aggregation) -> AnyRecords | None:
    """Return each key with a partial result for its values, or None if Arrow is not to do that."""
    if not stock.in_arrow or not is_for_arrow(columns):
        return None
    from sparkmr.shuffle import in_arrow

    if columns.values.kind is str and stock.in_arrow[0] == "sum":
        if columns.values.has_empty_text():
            return None
        keys, totals = in_arrow.sum_texts(columns)
        return RecordBatch(keys, [exact_sum([total]) for total in totals])
    return in_arrow.fold(columns, stock.in_arrow[0])


def add_up(columns: Columns, stock: Aggregation) -> Columns | None:
    """Add up each key's partial results, or return None if Arrow is not to do that."""
    if not stock.in_arrow or not is_for_arrow(columns):
        return None
    from sparkmr.shuffle import in_arrow

    return in_arrow.fold(columns, stock.in_arrow[1])


def group(columns: Columns) -> Iterator[RecordBatch]:
    """Yield each key with the list of its values, a few thousand keys at a time."""
    if is_for_arrow(columns):
        from sparkmr.shuffle import in_arrow

        yield from in_arrow.group(columns, _KEYS_AT_ONCE)
        return
    groups = defaultdict(list)
    for key, value in zip(*columns):
        groups[key].append(value)
    keys, lists = iter(groups), iter(groups.values())
    while some_keys := list(islice(keys, _KEYS_AT_ONCE)):
        yield RecordBatch(some_keys, list(islice(lists, _KEYS_AT_ONCE)), grouped=True)


def divide(
    records: AnyRecords, parts: Iterable[int]
) -> dict[int, Columns] | dict[int, RecordBatch]:
    """Return the records of each part, in their order. `parts` has each record's part."""
    if isinstance(records, Columns) and is_for_arrow(records):
        from sparkmr.shuffle import in_arrow

        return in_arrow.divide(records, parts, sort=False)
    batch = as_objects(records)
    keys_of, values_of = defaultdict(list), defaultdict(list)
    for part, key, value in zip(parts, batch.keys, batch.values or ()):
        keys_of[part].append(key)
        values_of[part].append(value)
    return {part: RecordBatch(keys_of[part], values_of[part]) for part in keys_of}


def sort(columns: Columns, parts: Iterable[int] | None) -> Iterator[tuple[int, RecordBatch]]:
    """Yield each part with its records, sorted by key. Call this only if `is_for_arrow`."""
    from sparkmr.shuffle import in_arrow

    for part, run in in_arrow.divide(columns, parts, sort=True).items():
        yield part, as_objects(run)
