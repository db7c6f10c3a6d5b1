"""The columns that folders such as day=2024-01-31 add to the rows of the files in them."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import date
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

from sparkmr.hadoop import hive

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")  # Text with a leading zero is a code.
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


Parser = Callable[[str], Any]


def folder_columns(files: Iterable[str]) -> dict[str, Parser]:
    """Return each column's parser: for whole numbers or dates if every value is one, else text.

    >>> folder_columns(["/a/n=1/zip=01/x", "/a/n=2/y"])
    {'n': <class 'int'>, 'zip': <class 'str'>}
    """
    texts: dict[str, set[str]] = {}
    for file in files:
        for name, text in _texts(file).items():
            texts.setdefault(name, set()).add(text)
    return {name: _parser(of_column - {hive.NULL}) for name, of_column in texts.items()}


def folder_cells(file: str, columns: Mapping[str, Parser]) -> dict[str, Any]:
    """Return the cells that a file's folders give. A null is left out."""
    texts = _texts(file).items()
    return {
        name: columns[name](text) for name, text in texts if name in columns and text != hive.NULL
    }


def _texts(file: str) -> dict[str, str]:
    """Return the names and values of the NAME=VALUE folders that lie directly above a file."""
    folders_upward = reversed(file.split("/")[:-1])
    named = list(takewhile(hive.is_partition, folders_upward))
    pairs = (folder.split("=", 1) for folder in reversed(named))
    return {unquote(name): unquote(text) for name, text in pairs}


def _parser(texts: Collection[str]) -> Parser:
    if all(map(_WHOLE_NUMBER.fullmatch, texts)):
        return int
    return date.fromisoformat if all(map(_is_date, texts)) else str


def _is_date(text: str) -> bool:
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return _DATE.fullmatch(text) is not None
