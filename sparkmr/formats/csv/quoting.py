"""How sparkmr quotes the CSV that it writes, so that it reads the same rows back.

sparkmr's reader treats some rows as a spreadsheet's decoration: an empty row, a repeat of the
header, and a closing total. When such a row is data, the writer *marks* the row, by putting quotes
around the last cell that needs none. Every other reader of RFC 4180 gets the same cells with or
without that mark.

    ,,""          three empty cells
    Total,"7"     a row whose first cell is the word Total

A header such as `country,2024` looks like data. A mark on the first row below the header says that
the header is real. If that row cannot be marked, the header itself is marked.
"""

import re
from collections.abc import Sequence

from sparkmr.formats.csv.header import trim

BOM = "\ufeff"


OTHER_SEPARATOR = re.compile(r"[;|\t]")
"""In a header, or in a file of one column, these characters would be taken for the separator."""

_TOTAL = re.compile(
    r"^\W*(sub|grand )?totals?\b|\btotals?\W*(\(.*\)\W*)?$|^\s*sum\W*$", re.IGNORECASE
)
_LETTER = re.compile(r"[^\W\d_]")
_NEEDS_QUOTES = re.compile(rf'[,"\r\n]|^{BOM}')
_LIKE_COMMENT_PROSE_OR_LABEL = re.compile(r"^#|^ |:$")


def has_total_word(text: str) -> bool:
    """Tell whether a text has a word that every row of totals has."""
    folded = text.casefold()
    return "total" in folded or "sum" in folded


def total_label(cells: Sequence[str]) -> str | None:
    """Return the label of a row that looks like a row of totals, or None for any other row.

    The label is the first cell that has a letter, such as `TOTAL:`, `Grand total` or `Total sales`.

    >>> total_label(["2024", "", "Grand total", "7"]), total_label(["total", "amount"])
    ('Grand total', None)
    """
    for index, cell in enumerate(cells):
        if _LETTER.search(cell):
            has_figures = re.search(r"\d", "".join(cells[index + 1 :]))
            return cell.strip() if _TOTAL.search(cell) and has_figures else None
    return None


def needs_mark(cells: list[str], header: list[str]) -> bool:
    """Tell whether a row looks like an empty one, like the header, or like a row of totals."""
    filled = trim(cells)
    return not filled or sorted(filled) == sorted(header) or total_label(cells) is not None


def header_line(names: Sequence[str], *, marked: bool = False) -> str:
    """Return a header's text, without its line end.

    >>> print(header_line(["#", "a;b", "unit price"]))
    "#","a;b",unit price
    """
    quoted = _find(names, _NEEDS_QUOTES, OTHER_SEPARATOR, _LIKE_COMMENT_PROSE_OR_LABEL)
    return _line(names, _with_mark(quoted) if marked else quoted)


def row_line(cells: Sequence[str], *, marked: bool) -> str:
    """Return a row's text, without its line end.

    >>> print(row_line(["Total", "7", "a,b"], marked=True), row_line(["a;b"], marked=False))
    Total,"7","a,b" "a;b"
    """
    if len(cells) == 1:
        quoted = _find(cells, _NEEDS_QUOTES, OTHER_SEPARATOR)
    else:
        quoted = _find(cells, _NEEDS_QUOTES)
    return _line(cells, _with_mark(quoted) if marked else quoted)


def is_written_as_data(cells: Sequence[str], text: str) -> bool:
    """Tell whether a row's text is what sparkmr writes for a row that it marks."""
    return '"' in text and text.rstrip("\r\n") == row_line(cells, marked=True)


def has_room_for_mark(cells: Sequence[str]) -> bool:
    """Tell whether any of a row's cells needs no quotes."""
    return row_line(cells, marked=True) != row_line(cells, marked=False)


def is_marked(cells: Sequence[str], text: str) -> bool:
    """Tell whether a row's text has the mark. A row whose cells all need quotes has none."""
    return is_written_as_data(cells, text) and has_room_for_mark(cells)


def _with_mark(quoted: list[bool]) -> list[bool]:
    """Return which cells get quotes, after quoting the last cell that needs none."""
    bare = [index for index, is_quoted in enumerate(quoted) if not is_quoted]
    return [is_quoted or index in bare[-1:] for index, is_quoted in enumerate(quoted)]


def _find(cells: Sequence[str], *patterns: re.Pattern[str]) -> list[bool]:
    """Tell for each cell whether it holds any of the patterns."""
    return [any(pattern.search(cell) for pattern in patterns) for cell in cells]


def _line(cells: Sequence[str], quoted: Sequence[bool]) -> str:
    return ",".join(
        '"' + cell.replace('"', '""') + '"' if is_quoted else cell
        for cell, is_quoted in zip(cells, quoted)
    )
