"""The sink for a table. Each record becomes a row: the key's cells, and then the value's."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from functools import cache, partial
from itertools import chain
from operator import length_hint
from typing import Any, Literal, NamedTuple

from sparkmr.core.blocks import BLOCK_SIZE
from sparkmr.core.task import Task
from sparkmr.core.writer import Writer
from sparkmr.errors import JobError, WrongShape, short_repr
from sparkmr.formats.tables.cells import fit_in_rows
from sparkmr.formats.tables.columns import ColumnType
from sparkmr.hadoop.writables import unbox
from sparkmr.plain_values import SIMPLE_TYPES, Row, TakeRows, plain, plain_row
from sparkmr.step import Write

_Shape = Literal["dict", "none", "cell"] | int
"""What a key or a value is. A number is the length of a tuple."""


_SIZE_OF_A_CELL = 64  # Besides its text, whose length `length_hint` gives.


class RowRules(NamedTuple):
    """How records become rows."""

    columns: Mapping[str, ColumnType | None]
    """What -outputColumns names, each with its type if it gives one."""
    takes_other_columns: bool = False
    """Whether -outputColumns ends in `*`."""
    drops_key: bool = False
    """Whether a row is the value alone, as in a conversion."""
    value_names: tuple[str, ...] = ()
    """What the reducer calls the value's cells, such as `count` and `sum_fare`."""


class RowWriter(Writer):
    """Collects each record as a dict of plain cells. A subclass packs those rows."""

    def __init__(self, task: Task, rules: RowRules) -> None:
        super().__init__(task)
        self._rules = rules

    def make_write(self) -> Write:
        write = self._make_write_row()
        names = self._rules.value_names
        if not names:
            return write
        keeps_names = cache(partial(_keeps_names, self._rules, names))

        def write_named(key: Any, value: Any) -> None:
            cells = value if len(names) > 1 else (value,)
            # A -cleanup may write a record of another shape.
            if type(cells) is tuple and len(cells) == len(names) and keeps_names(_shape(key)):
                value = dict(zip(names, cells))
            write(key, value)

        return write_named

    def _make_write_row(self) -> Write:
        rules = self._rules
        names_for = cache(partial(_name_cells, list(rules.columns)))
        drops_key = rules.drops_key
        rows, are_simple = self._items, SIMPLE_TYPES.issuperset
        checks_names = bool(rules.columns) and not rules.takes_other_columns

        def write(key: Any, value: Any) -> None:
            # The commonest row is a dict of simple cells. It is written out here to spare calls.
            if type(value) is dict and (key is None or drops_key) and not checks_names:
                cells = value.values()
                if are_simple(map(type, cells)):
                    rows.append(value.copy())
                    self._free -= _SIZE_OF_A_CELL * (len(cells) + 1) + sum(map(length_hint, cells))
                    if self._free < 0:
                        self.flush()
                    return

            if drops_key:
                key = ()
            key, value = unbox(key), unbox(value)
            is_sparks_row = isinstance(value, tuple) and hasattr(value, "__fields__")
            if is_sparks_row and _keeps_names(rules, tuple(value.__fields__), _shape(key)):
                value = _row_as_dict(value)
            names = names_for(_shape(key), _shape(value))
            row: Row = {}
            size = 0
            for part, part_names in ((key, names.of_key), (value, names.of_value)):
                if isinstance(part, Mapping):
                    named, part_size = plain_row(part)
                else:
                    items, part_size = plain(part if isinstance(part, tuple) else (part,))
                    named = dict(zip(part_names, items))
                size += part_size
                if not row.keys().isdisjoint(named):
                    raise _named_twice(row, named)
                row |= named
            if names.some_are_for_dicts:
                _refuse_unnamed_cells(row, rules)
            self._add(row, size)

        return write

    @abstractmethod
    def pack_rows(self, rows: list[Row], names: list[str]) -> bytes:
        """Return the rows as one block. `names` are those that any of the rows has, in order."""

    def _pack(self, items: list[Any]) -> bytes:
        names = _names_in(items)
        if not all(type(name) is str for name in names):  # `write` has not looked at every key.
            items = [plain_row(row)[0] for row in items]
            names = _names_in(items)
        return self.pack_rows(items, names)


class RowForwarder(RowWriter):
    """Makes rows as any RowWriter does, and hands them to a function in place of packing them."""

    def __init__(self, task: Task, rules: RowRules, typed: Collection[str], take: TakeRows) -> None:
        """The cells of the `typed` columns get the types that -outputColumns declares."""
        super().__init__(task, rules)
        self._types = {name: kind for name, kind in rules.columns.items() if kind and name in typed}
        self._take = take
        self.send = lambda block: None

    def pack_rows(self, rows: list[Row], names: list[str]) -> bytes:
        for name, kind in self._types.items():
            fit_in_rows(name, rows, kind)
        self._take(rows, names, BLOCK_SIZE - self._free)
        return b""


def _names_in(rows: list[Row]) -> list[str]:
    first = rows[0]
    if len(set().union(*rows)) == len(first):  # This is the quickest way to see no other name.
        return list(first)
    return list(dict.fromkeys(chain.from_iterable(rows)))


class _Names(NamedTuple):
    """The names of a key's cells and of a value's, where no dict names them."""

    of_key: list[str]
    of_value: list[str]
    some_are_for_dicts: bool = False
    """Whether -outputColumns has further names, which must then be keys of a dict."""


def _refuse_unnamed_cells(row: Row, rules: RowRules) -> None:
    """Raise JobError for a cell that the user may think -outputColumns has left out."""
    if rules.takes_other_columns or row.keys() <= rules.columns.keys():
        return
    others = ", ".join(name for name in row if name not in rules.columns)
    raise WrongShape(
        f"-outputColumns names some of a dict's cells, but not {others:.300}",
        hint="to write those too, name them, or end -outputColumns with ,*\n"
        "To leave them out, emit a dict without them, or give -inputColumns",
    )


def _keeps_names(rules: RowRules, names: tuple[str, ...], key: _Shape) -> bool:
    """Tell whether -outputColumns leaves the names of the value's cells as they are."""
    key_cells = 0 if key == "none" else len(_default_names("key", key))
    return set(list(rules.columns)[key_cells:]) <= set(names)


def _row_as_dict(row: Any) -> dict[str, Any]:
    cells: dict[str, Any] = row.asDict(recursive=True)
    if len(cells) < len(row):
        raise WrongShape(
            f"a row has two columns of one name: {', '.join(row.__fields__):.300}",
            hint="rename a column of the DataFrame, or give every column a name in -outputColumns",
        )
    return cells


def _shape(part: Any) -> _Shape:
    if isinstance(part, tuple):
        return len(part)
    if isinstance(part, Mapping):
        return "dict"
    return "none" if part is None else "cell"


def _name_cells(given: list[str], key: _Shape, value: _Shape) -> _Names:
    """Name a record's cells. The key takes the first of the `given` names, the value the last."""
    has_dict = "dict" in (key, value)
    of_key, of_value = _default_names("key", key), _default_names("value", value)
    if has_dict or 0 < len(given) < len(of_key) + len(of_value):  # Then None is no cell.
        of_key = [] if key == "none" else of_key
        of_value = [] if value == "none" else of_value
    if not given:
        return _Names(of_key, of_value)

    count = len(of_key) + len(of_value)
    may_have_fewer = has_dict or "none" in (key, value)
    if count > len(given) or (count < len(given) and not may_have_fewer):
        raise WrongShape(
            f"the record has {count} cells to name, and -outputColumns names {len(given)}",
            hint="name the key's cells, and then the value's. A dict names its own cells",
        )
    return _Names(
        of_key=given[: len(of_key)],
        of_value=given[len(given) - len(of_value) :],
        some_are_for_dicts=has_dict and count < len(given),
    )


def _default_names(part: str, shape: _Shape) -> list[str]:
    if isinstance(shape, int):
        return [f"{part}{number}" for number in range(1, shape + 1)]
    return [] if shape == "dict" else [part]


def _named_twice(of_key: Mapping[str, Any], of_value: Mapping[str, Any]) -> JobError:
    name = next(name for name in of_value if name in of_key)
    return WrongShape(
        f"the key and the value both have a cell named {short_repr(name)}",
        hint="give the key's cells their own names first, as in -outputColumns 'id, n double'",
    )
