"""An output column keeps the type of the input column of the same name, if every cell fits.

Python has fewer types than a table has. Without this rule, a map would become a struct, and an
int32 a long.
"""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

import pyarrow as pa
from pyarrow import types

from sparkmr.core.results import TaskResult
from sparkmr.core.task import Task
from sparkmr.formats.columnar.arrow_types import from_bytes, leaves, to_bytes, with_leaves
from sparkmr.formats.columnar.to_arrow import DOES_NOT_FIT, arrow_type, simple_array, to_arrow
from sparkmr.formats.columnar.to_python import to_python
from sparkmr.formats.tables.columns import NULL, ColumnType, Schema
from sparkmr.formats.tables.one_schema import ColumnWriter
from sparkmr.formats.tables.row_writer import RowRules
from sparkmr.plain_values import plain

_FITS = "fits the input's type"  # A task's finding: for each column, whether it fits.

_IN_ORC = (
    types.is_boolean,
    types.is_signed_integer,
    types.is_float32,
    types.is_float64,
    types.is_decimal128,
    types.is_string,
    types.is_binary,
    types.is_date32,
    types.is_timestamp,
)
_NEAREST_IN_ORC = {
    "null": pa.string(),
    "large_string": pa.string(),
    "string_view": pa.string(),
    "large_binary": pa.binary(),
    "binary_view": pa.binary(),
    "halffloat": pa.float32(),
    "uint8": pa.int16(),
    "uint16": pa.int32(),
    "uint32": pa.int64(),
    "uint64": pa.int64(),
}


class TypeKeepingWriter(ColumnWriter):
    """A ColumnWriter that also reports whether each column's cells fit the input's type."""

    def __init__(
        self, task: Task, rules: RowRules, format_name: str, input_types: Mapping[str, bytes]
    ) -> None:
        super().__init__(task, rules)
        self._input_types = input_types
        self._format_name = format_name

    def _type_of(self, name: str, cells: list[Any]) -> ColumnType:
        found = super()._type_of(name, cells)
        fits = self.task.findings.setdefault(_FITS, {})
        if name in self._input_types and fits.get(name, True):
            kind = _type_to_keep(self._input_types[name], self._format_name)
            fits[name] = kind is not None and (
                _is_as_found(kind, found) or _holds_exactly(kind, cells)
            )
        return found

    def _packed(self, cells: list[Any], kind: ColumnType) -> Any:
        array = simple_array(cells, kind)  # An array is pickled much sooner than its cells are.
        return cells if array is None else array


def with_kept_types(
    schema: Schema,
    format_name: str,
    input_types: Mapping[str, bytes],
    results: Collection[TaskResult],
) -> Schema:
    """Return the schema with the input's type for each column that fitted it in every task."""
    kept = dict(schema)
    for name in schema.keys() & input_types.keys():
        of_each_task = (result.findings.get(_FITS, {}).get(name) for result in results)
        verdicts = set(of_each_task)
        kind = _type_to_keep(input_types[name], format_name)
        if kind is None or False in verdicts:
            continue
        if schema[name] == NULL or (True in verdicts and not _is_as_found(kind, schema[name])):
            kept[name] = ColumnType(str(kind), as_in_input=to_bytes(kind))
    return kept


@lru_cache(4096)
def _type_to_keep(input_type: bytes, format_name: str) -> pa.DataType | None:
    """Return the nearest type that the output's format has, or None if it has none.

    The type leaves out what the cells do not show: a dictionary's order, and pandas' own types.
    """

    def of_leaf(leaf: pa.Field) -> pa.DataType:
        kind = leaf.type
        if isinstance(kind, pa.BaseExtensionType) and not kind.extension_name.startswith("arrow."):
            kind = kind.storage_type
        if types.is_dictionary(kind):
            kind = kind.value_type
        return _NEAREST_IN_ORC.get(str(kind), kind) if format_name == "orc" else kind

    kept = with_leaves(pa.field("", from_bytes(input_type)), of_leaf)
    is_in_orc = all(any(is_kind(leaf) for is_kind in _IN_ORC) for leaf in leaves(kept))
    return kept if format_name != "orc" or is_in_orc else None


def _is_as_found(kind: pa.DataType, found: ColumnType) -> bool:
    """Tell whether the cells would get this simple type anyway."""
    return found.name not in ("struct", "array", "mixed") and bool(arrow_type(found) == kind)


def _holds_exactly(kind: pa.DataType, cells: list[Any]) -> bool:
    """Tell whether the cells survive a round trip. `repr` is compared, since 1 == 1.0."""
    try:
        return repr(plain(to_python(to_arrow(cells, kind)))[0]) == repr(cells)
    except DOES_NOT_FIT:
        return False
