"""What the flags say about the layout of CSV and TSV files."""

from typing import NamedTuple


class Layout(NamedTuple):
    """The layout that the flags give. A field that is None is guessed for each file."""

    is_tsv: bool = False
    """Whether the separator is a tab unless another is given, and quotes are only text."""
    columns: tuple[str, ...] | None = None
    """The names of the columns, for files with no header."""
    separator: str | None = None
    skip_first: int | None = None
    skip_last: int | None = None
