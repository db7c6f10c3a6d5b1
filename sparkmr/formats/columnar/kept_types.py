"""A column that has the name of one of the input's keeps that column's type, if every cell fits.

Python has fewer types than a table has. Without this rule, a map would become a struct, and an
int32 a long.
"""

from collections.abc import Collection, Mapping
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

_FITS = "fits the input's type"  # Under this name, a task reports whether each column did.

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


class TypeKeepingWriter(ColumnWriter):
    """Also reports whether each column's cells fit the type that the column had in the input."""

    def __init__(
        self, task: Task, rules: RowRules, format_name: str, input_types: Mapping[str, bytes]
    ) -> None:
        super().__init__(task, rules)
        self._input_types = input_types
        self._is_orc = format_name == "orc"

    def _type_of(self, name: str, cells: list[Any]) -> ColumnType:
        found = super()._type_of(name, cells)
        fits = self.task.findings.setdefault(_FITS, {})
        if name in self._input_types and fits.get(name, True):
            kind = _type_to_keep(self._input_types[name])
            is_possible = not self._is_orc or all(map(_is_in_orc, leaves(kind)))
            fits[name] = is_possible and (_is_as_found(kind, found) or _holds_exactly(kind, cells))
        return found

    def _packed(self, cells: list[Any], kind: ColumnType) -> Any:
        array = simple_array(cells, kind)  # An array is pickled much sooner than its cells are.
        return cells if array is None else array


def with_kept_types(
    schema: Schema, input_types: Mapping[str, bytes], results: Collection[TaskResult]
) -> Schema:
    """Return the schema with the input's type for each column that fitted it in every task."""
    kept = dict(schema)
    for name in schema.keys() & input_types.keys():
        of_each_task = (result.findings.get(_FITS, {}).get(name) for result in results)
        verdicts = set(of_each_task) - {None}
        kind = _type_to_keep(input_types[name])
        if verdicts == {True} and (schema[name] == NULL or not _is_as_found(kind, schema[name])):
            kept[name] = ColumnType(str(kind), as_in_input=to_bytes(kind))
    return kept


def _type_to_keep(input_type: bytes) -> pa.DataType:
    """Return the type without what cells cannot tell: a dictionary's order, or pandas' types."""

    def of_leaf(leaf: pa.Field) -> pa.DataType:
        kind = leaf.type
        if isinstance(kind, pa.BaseExtensionType) and not kind.extension_name.startswith("arrow."):
            return kind.storage_type
        return kind.value_type if types.is_dictionary(kind) else kind

    return with_leaves(pa.field("", from_bytes(input_type)), of_leaf)


def _is_in_orc(kind: pa.DataType) -> bool:
    return any(is_kind(kind) for is_kind in _IN_ORC)


def _is_as_found(kind: pa.DataType, found: ColumnType) -> bool:
    """Tell whether the cells would get this simple type anyway."""
    return found.name not in ("struct", "array", "mixed") and bool(arrow_type(found) == kind)


def _holds_exactly(kind: pa.DataType, cells: list[Any]) -> bool:
    """Tell whether the cells come back the same. Unlike `==`, their texts tell 1 from 1.0."""
    try:
        return repr(plain(to_python(to_arrow(cells, kind)))[0]) == repr(cells)
    except DOES_NOT_FIT:
        return False
