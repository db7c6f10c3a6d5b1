"""Read a list of stock reducers, such as `count, sum(fare), top("unit price", 3)`.

The list is written as Python would write calls, but nothing in it is evaluated.
"""

import ast
import builtins
import difflib
import re
import textwrap
import warnings
from collections.abc import Collection
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, NamedTuple

from sparkmr.errors import UsageError, shorten
from sparkmr.stock.aggregation import Aggregate, Aggregation
from sparkmr.stock.fields import Field
from sparkmr.stock.reducers import COUNT_OF_RECORDS, STOCK_REDUCERS, StockReducer

_NAMES_OF_A_SNIPPET = {"key", "values", "context"}
_STARTS_AS_A_LIST = re.compile(rf"\s*({'|'.join(STOCK_REDUCERS)})\s*[(,]", re.IGNORECASE)
_NAMES_IN_SQL = {"avg": "mean", "average": "mean", "stddev": "stdev", "std": "stdev"}
_HOW_TO_WRITE = (
    'write a list such as: count, sum(fare), max("unit price"), top(0, 3)\n'
    "A field that is not a Python name needs quotes"
)


class _Name(str):
    """A field that was written with no quotes."""


class _Call(NamedTuple):
    text: str
    name: str
    arguments: list[Any] | None
    """Names, texts and numbers, or None if the call has no brackets."""


@lru_cache(64)
def parse_aggregation(text: str) -> Aggregation:
    """Return the stock reducers that the text lists, or raise UsageError.

    >>> parse_aggregation("count, sum(fare), top(fare, 3), max(0)").column_names
    ('count', 'sum_fare', 'top_fare_3', 'max_0')
    """
    if not (calls := _calls_in(text)):
        raise UsageError(
            f"{shorten(repr(text), 80)} is not a list of stock reducers", _HOW_TO_WRITE
        )
    aggregates = list(map(_aggregate, calls))
    columns = [each.column for each in aggregates]
    for aggregate in aggregates:
        if columns.count(aggregate.column) > 1:
            raise UsageError(f"the list of stock reducers has {aggregate.column} twice")
    return Aggregation(aggregates, rebuild=partial(parse_aggregation, text))


def is_meant_as_list(text: str, names_from_setup: Collection[str] | None) -> bool:
    """Tell whether a -reduce is a list of stock reducers, since as a snippet it could do nothing.

    `names_from_setup` are the names that -setup defines, or None if there is no -setup.

    >>> [is_meant_as_list(text, {"last"}) for text in ("sum(n)", "sum(values)", "last(n)", "last")]
    [True, False, False, True]
    """
    calls = _calls_in(text)
    if calls is None:
        if not _STARTS_AS_A_LIST.match(text) or re.search("yield|values|context", text):
            return False
        return "(value[" in text or _syntax_tree(text, "exec") is None  # A list with a mistake.
    if names_from_setup is not None and all(call.name not in STOCK_REDUCERS for call in calls):
        return False  # An `import *` in -setup may have brought any name.
    return not any(_means_something_in_python(call, names_from_setup or ()) for call in calls)


def _means_something_in_python(call: _Call, names_from_setup: Collection[str]) -> bool:
    if call.name not in STOCK_REDUCERS:  # A mistyped stock reducer, unless Python knows the name.
        is_known = hasattr(builtins, call.name) or call.name in _NAMES_OF_A_SNIPPET
        return is_known or call.name in names_from_setup or _takes_snippets_names(call)
    calls_setup = call.arguments is not None and call.name in names_from_setup
    return calls_setup or _takes_snippets_names(call)


def _takes_snippets_names(call: _Call) -> bool:
    return any(type(each) is _Name and each in _NAMES_OF_A_SNIPPET for each in call.arguments or ())


def _syntax_tree(source: str, mode: str) -> ast.AST | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree: ast.AST = ast.parse(source, mode=mode)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return tree


def _calls_in(text: str) -> list[_Call] | None:
    """Return the items of a list of names and simple calls, or None if the text is no such list."""
    source = f"[{text}\n]"  # In brackets, the list may have several lines.
    tree = _syntax_tree(source, "eval")
    if not isinstance(tree, ast.Expression) or not isinstance(tree.body, ast.List):
        return None
    items = tree.body.elts
    if len(items) == 1 and isinstance(items[0], ast.Tuple):
        items = items[0].elts
    calls = []
    for item in items:
        written = " ".join(str(ast.get_source_segment(source, item)).split())
        match item:
            case ast.Name(name):
                calls.append(_Call(written, name, None))
            case ast.Call(ast.Name(name), nodes, keywords=[]):
                arguments = [_argument(node, source) for node in nodes]
                if None in arguments:
                    return None
                calls.append(_Call(written, name, arguments))
            case _:
                return None
    return calls or None


def _argument(node: ast.expr, source: str) -> str | int | float | None:
    match node:
        case ast.Name():  # Python's own spelling of a name is normalised, and a column's is not.
            return _Name(ast.get_source_segment(source, node))
        case ast.Constant(str() | int() | float() as value) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
            return -value
    return None


def _aggregate(call: _Call) -> Aggregate:
    if (row := STOCK_REDUCERS.get(call.name)) is None:
        raise _no_such_reducer(call.name)
    arguments = list(call.arguments or ())
    column = "_".join(map(str, [call.name, *arguments]))
    note = None
    if isinstance(row, StockReducer):
        reducer = row
    else:
        parameter = _as_fraction(arguments.pop()) if arguments else None
        if parameter is None or not row.allows(parameter):
            raise UsageError(f"{call.text:.80}: {call.name} needs {row.description}")
        reducer, note = row.make(parameter), row.note_on(parameter)

    field: Field
    match arguments:
        case []:
            field = None
        case [int(index)]:
            field = index
        case [str(name)]:
            field = str(name)
        case _:
            raise UsageError(f"{call.text:.80}: {call.name} takes one field at most", _HOW_TO_WRITE)
    if call.name == "count" and field is None:
        reducer = COUNT_OF_RECORDS
    return Aggregate(call.text, column, field, reducer, note)


def _as_fraction(argument: str | int | float) -> Fraction | None:
    """Return a number as it was written, so that 99.9 is exact."""
    if isinstance(argument, str) or abs(argument) == float("inf"):
        return None
    return Fraction(repr(argument)) if isinstance(argument, float) else Fraction(argument)


def _no_such_reducer(name: str) -> UsageError:
    similar = difflib.get_close_matches(name.lower(), STOCK_REDUCERS, 1, cutoff=0.7)
    hint = textwrap.fill(f"the stock reducers are {', '.join(STOCK_REDUCERS)}", 80)
    if meant := _NAMES_IN_SQL.get(name.lower()) or next(iter(similar), None):
        hint = f"did you mean {meant}?"
    return UsageError(f"there is no stock reducer {name:.80}", hint=hint)
