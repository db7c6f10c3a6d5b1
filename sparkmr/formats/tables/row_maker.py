"""The quickest way to make a dict of each row's cells."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any


@lru_cache(8)
def row_maker(names: tuple[str, ...]) -> Callable[..., dict[str, Any]]:
    """Return the function that takes a cell for each name, and returns the row.

    The function is compiled, since a dict display is twice as quick as `dict(zip(names, cells))`.
    The compiled source holds none of the user's text.

    >>> row_maker(("town", "n"))("Ayr", 2)
    {'town': 'Ayr', 'n': 2}
    """
    numbers = range(len(names))
    parameters = ", ".join(f"cell{n}" for n in numbers)
    items = ", ".join(f"name{n}: cell{n}" for n in numbers)
    variables = {f"name{n}": name for n, name in enumerate(names)}
    make_row: Callable[..., dict[str, Any]] = eval(f"lambda {parameters}: {{{items}}}", variables)
    return make_row
