"""What Spark and pyarrow need in order to read pyarrow's ORC back as it was written."""

from collections.abc import Iterator
from datetime import date, datetime

import pyarrow as pa
from pyarrow import types

from sparkmr.errors import JobError
from sparkmr.formats.columnar.arrow_types import is_any_list, with_leaf_fields
from sparkmr.formats.columnar.to_python import to_python
from sparkmr.nano_datetime import nanosecond_of

_FIRST_DAY = date(1582, 10, 15)  # Spark takes earlier days for the Julian calendar's.
_FIRST_YEAR = 1900  # Spark shifts earlier times by the local mean time of its own zone.
_LAST_YEAR = 2261  # pyarrow, and so pandas, reads nanoseconds, which end soon after.


def marked_for_spark(table: pa.Table) -> pa.Table:
    """Return the table with Spark's attribute on each instant, which Spark 3.5 needs."""

    def mark(leaf: pa.Field) -> pa.Field:
        is_instant = types.is_timestamp(leaf.type) and leaf.type.tz
        return leaf.with_metadata({"spark.sql.catalyst.type": "timestamp"}) if is_instant else leaf

    fields = [with_leaf_fields(field, mark) for field in table.schema]
    return pa.Table.from_arrays(table.columns, schema=pa.schema(fields))


def refuse_what_readers_misread(table: pa.Table) -> None:
    """Raise JobError for a date or a time that Spark or pyarrow would misread from ORC."""
    for name, column in zip(table.column_names, table.columns):
        for chunk in column.chunks:
            for times in _times_in(chunk):
                for value in filter(None, to_python(times)):
                    if reason := _reason_against(value):
                        raise JobError(
                            f"the column {name} holds {value}, and readers of ORC misread {reason}",
                            hint="write Parquet, or make the column a string in -outputColumns",
                        )


def _reason_against(value: date) -> str | None:
    if not isinstance(value, datetime):
        return f"a date before {_FIRST_DAY}" if value < _FIRST_DAY else None
    if not _FIRST_YEAR <= value.year <= _LAST_YEAR:
        return f"a time outside the years {_FIRST_YEAR} to {_LAST_YEAR}"
    has_fraction = value.microsecond or nanosecond_of(value)
    return "a fraction of a second before 1970" if value.year < 1970 and has_fraction else None


def _times_in(array: pa.Array) -> Iterator[pa.Array]:
    """Yield the arrays of dates and of timestamps that an array is, or holds."""
    kind = array.type
    if types.is_timestamp(kind) or types.is_date(kind):
        yield array
    elif types.is_struct(kind):
        for inner in array.flatten():
            yield from _times_in(inner)
    elif types.is_map(kind) or is_any_list(kind):
        yield from _times_in(array.values)
