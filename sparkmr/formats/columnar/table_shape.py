"""TableShape: what the driver finds out about all of an input's files, and tells every task."""

from collections.abc import Mapping
from typing import NamedTuple

from sparkmr.formats.tables.folder_columns import Parser


class TableShape(NamedTuple):
    columns: tuple[str, ...] = ()
    """The names in every row, in order."""
    folder_columns: Mapping[str, Parser] = {}
    """The columns that NAME=VALUE folders give, each with the function that parses its values."""
    types: Mapping[str, bytes] = {}
    """The type of each column on which the files agree, in Arrow's own form."""
