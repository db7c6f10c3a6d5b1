"""The columns that folders such as day=2024-01-31 add to the rows of the files in them.

Spark finds these too, but only under one root, and it leaves out files that lie elsewhere.
"""

import re
from collections.abc import Callable, Collection, Iterable
from datetime import date
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

_NULL = "__HIVE_DEFAULT_PARTITION__"
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")  # With a leading zero, it is a code.
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def folder_cells(files: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Return each file's cells. A column holds whole numbers or dates if all its values are such.

    >>> folder_cells(["/a/n=1/zip=01/x", "/a/n=2/y"])
    {'/a/n=1/zip=01/x': {'n': 1, 'zip': '01'}, '/a/n=2/y': {'n': 2, 'zip': None}}
    """
    texts = {file: _texts(file) for file in files}
    cells: dict[str, dict[str, Any]] = {file: {} for file in texts}
    for name in dict.fromkeys(name for each in texts.values() for name in each):
        column = {file: each.get(name, _NULL) for file, each in texts.items()}
        parse = _parser(set(column.values()) - {_NULL})
        for file, text in column.items():
            cells[file][name] = None if text == _NULL else parse(text)
    return cells


def _texts(file: str) -> dict[str, str]:
    """Return the names and values of the NAME=VALUE folders that lie directly above a file."""
    folders_upward = reversed(file.split("/")[:-1])
    named = list(takewhile(lambda folder: "=" in folder[1:], folders_upward))
    pairs = (folder.split("=", 1) for folder in reversed(named))
    return {unquote(name): unquote(text) for name, text in pairs}


def _parser(texts: Collection[str]) -> Callable[[str], Any]:
    if all(map(_WHOLE_NUMBER.fullmatch, texts)):
        return int
    return date.fromisoformat if all(map(_is_date, texts)) else str


def _is_date(text: str) -> bool:
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return _DATE.fullmatch(text) is not None
