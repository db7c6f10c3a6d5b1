"""Walk Arrow's nested types, and turn a type into bytes that need no pyarrow to unpickle."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import pyarrow as pa
from pyarrow import types


def is_any_list(kind: pa.DataType) -> bool:
    """Tell whether a type is one of Arrow's kinds of list. A map is not."""
    return hasattr(kind, "value_field") and not types.is_map(kind)


def leaves(kind: pa.DataType) -> Iterator[pa.DataType]:
    """Yield the leaf types of a nested type, in the order of Parquet's columns."""
    if isinstance(kind, pa.BaseExtensionType) and types.is_nested(kind.storage_type):
        kind = kind.storage_type
    if not types.is_nested(kind):
        yield kind
    for index in range(kind.num_fields):
        yield from leaves(kind.field(index).type)


def with_leaves(field: pa.Field, change: Callable[[pa.Field], pa.DataType]) -> pa.DataType:
    """Return a field's type with each leaf changed, and with nulls allowed wherever they can be."""
    return with_leaf_fields(field, lambda leaf: pa.field(leaf.name, change(leaf))).type


def with_leaf_fields(field: pa.Field, change: Callable[[pa.Field], pa.Field]) -> pa.Field:
    """Return a field with each leaf field changed. Unlike `with_leaves`, this can set metadata."""
    kind = field.type
    if isinstance(kind, pa.BaseExtensionType) and types.is_nested(kind.storage_type):
        kind = kind.storage_type
    if types.is_struct(kind):
        kind = pa.struct([with_leaf_fields(each, change) for each in kind])
    elif types.is_map(kind):
        key = with_leaf_fields(kind.key_field, change).with_nullable(False)
        kind = pa.map_(key, with_leaf_fields(kind.item_field, change))
    elif types.is_fixed_size_list(kind):
        kind = pa.list_(with_leaf_fields(kind.value_field, change), kind.list_size)
    elif is_any_list(kind):
        make_list = pa.list_ if types.is_list(kind) else pa.large_list
        kind = make_list(with_leaf_fields(kind.value_field, change))
    else:
        return change(field)
    return pa.field(field.name, kind)


def to_bytes(kind: pa.DataType) -> bytes:
    return bytes(pa.schema([("", kind)]).serialize())


@lru_cache(4096)
def from_bytes(data: bytes) -> pa.DataType:
    return pa.ipc.read_schema(pa.py_buffer(data)).field(0).type
