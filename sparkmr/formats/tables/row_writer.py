"""The sink for a table. It makes each record a row: the key's cells, and then the value's."""

import pickle
from collections.abc import Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import Any, Literal

from sparkmr.core.task import Task
from sparkmr.core.writer import Writer
from sparkmr.errors import JobError, short_repr
from sparkmr.formats.tables.cells import Columns, fit, type_of
from sparkmr.formats.tables.columns import ColumnType, add_columns, check_width
from sparkmr.hadoop.writables import unbox
from sparkmr.plain_values import plain
from sparkmr.step import Write

SCHEMA = "schema"
"""The name under which a task reports the columns of the rows that it has written."""

_Shape = Literal["dict", "none", "cell"] | int
"""What a key or a value is. A number is the length of a tuple."""


class RowWriter(Writer):
    """Makes pickles of (rows, Columns), and adds their types to the task's findings."""

    def __init__(self, task: Task, columns: Mapping[str, ColumnType | None]) -> None:
        """`columns` are what -outputColumns names, each with its type if it gives one."""
        super().__init__(task)
        self._declared = columns

    def make_write(self) -> Write:
        names_for = cache(partial(_name_cells, list(self._declared)))

        def write(key: Any, value: Any) -> None:
            key, value = unbox(key), unbox(value)
            row: dict[str, Any] = {}
            size = 0
            for part, names in zip((key, value), names_for(_shape(key), _shape(value))):
                cells, part_size = plain(part if isinstance(part, tuple | Mapping) else (part,))
                size += part_size
                named = cells if type(cells) is dict else dict(zip(names, cells))
                if not row.keys().isdisjoint(named):
                    raise _named_twice(row, named)
                row |= named
            self._add(row, size)

        return write

    def _pack(self, items: list[dict[str, Any]]) -> bytes:
        schema = self.task.findings.setdefault(SCHEMA, {})
        names = dict.fromkeys(chain.from_iterable(items))
        check_width(len(names.keys() | schema.keys()))
        columns: Columns = {}
        for name in names:
            cells = [row.get(name) for row in items]
            declared = self._declared.get(name)
            columns[name] = fit(name, cells, declared) if declared else cells
            add_columns(schema, {name: declared or type_of(cells)})
        return self.task.pickle_records((len(items), columns))


def read_columns(block: bytes, names: Sequence[str]) -> Columns:
    """Return a block's cells under each of these names, in their order."""
    count, columns = pickle.loads(block)
    return {name: columns.get(name) or [None] * count for name in names}


def _shape(part: Any) -> _Shape:
    if isinstance(part, tuple):
        return len(part)
    if isinstance(part, Mapping):
        return "dict"
    return "none" if part is None else "cell"


def _name_cells(given: list[str], key: _Shape, value: _Shape) -> tuple[list[str], list[str]]:
    """Return the names of a key's cells and of a value's, where no dict names them.

    The key takes the first of the `given` names, and the value the last.
    """
    has_dict = "dict" in (key, value)
    of_key, of_value = _default_names("key", key), _default_names("value", value)
    if has_dict or 0 < len(given) < len(of_key) + len(of_value):  # Then None is no cell.
        of_key = [] if key == "none" else of_key
        of_value = [] if value == "none" else of_value
    if not given:
        return of_key, of_value

    count = len(of_key) + len(of_value)
    may_have_fewer = has_dict or "none" in (key, value)
    if count > len(given) or (count < len(given) and not may_have_fewer):
        raise JobError(
            f"-outputColumns has {len(given)} names, and the record has {count} cells to name",
            hint="it names the key's cells and then the value's, but for those of a dict",
        )
    return given[: len(of_key)], given[len(given) - len(of_value) :]


def _default_names(part: str, shape: _Shape) -> list[str]:
    if isinstance(shape, int):
        return [f"{part}{number}" for number in range(1, shape + 1)]
    return [] if shape == "dict" else [part]


def _named_twice(of_key: Mapping[str, Any], of_value: Mapping[str, Any]) -> JobError:
    name = next(name for name in of_value if name in of_key)
    return JobError(
        f"the key and the value both have a cell named {short_repr(name)}",
        hint="give the key's cells their own names first, as in -outputColumns 'id, n double'",
    )
