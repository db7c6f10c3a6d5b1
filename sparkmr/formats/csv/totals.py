"""Find the row of totals that a spreadsheet has at its end, above any notes."""

import re
from collections.abc import Sequence

from sparkmr.errors import JobError, short_repr
from sparkmr.formats.csv.header import looks_like_data, trim
from sparkmr.formats.csv.quoting import is_marked, needs_mark, total_label

Parsed = tuple[int, list[str], str]
"""The number of the line where a row starts, its cells, and its text in the file."""

LAST_ROWS_KEPT = 100
"""How many of a file's last rows are looked at."""

_NOTE_OR_STATISTIC = re.compile(
    r"\s*([^\W\d][^:]*:(\s|$)|[*†(]|(average|avg|mean|median|count|min|max|minimum|maximum)\W*$)",
    re.IGNORECASE,
)


def closing_total(last_rows: Sequence[Parsed], sparkmrs_header: list[str] | None) -> Parsed | None:
    """Return the first row of totals that no row of data follows, if there is one.

    `sparkmrs_header` is given if the header is quoted as sparkmr quotes one. A total that has
    sparkmr's mark is then data.
    """
    has_marks = sparkmrs_header is not None and _only_marks_as_sparkmr(last_rows, sparkmrs_header)
    total = None
    for row in reversed(last_rows):
        _, cells, text = row
        if total_label(cells):
            if has_marks and is_marked(cells, text):
                break
            total = row
        elif not _is_note(cells):
            break
    return total


def total_error(total: Parsed, last_row: Parsed) -> JobError:
    """Return the error for a closing total, with the -skipLast that leaves it out."""
    line, cells, _ = total
    last_line, _, last_text = last_row
    line_count = last_line + len(last_text.encode(errors="replace").splitlines()) - line
    return JobError(
        f"the table ends in a row named {short_repr(total_label(cells))}, "
        "which may be the sum of the others",
        position=f"line {line}",
        hint=f"to leave the row out, give -skipLast {line_count}.\n"
        "If the row is data, give -skipLast 0",
    )


def _is_note(cells: list[str]) -> bool:
    """Tell whether a row below a total is a note, such as `Source: ONS, 2024` or `Average,1.5`."""
    first, *others = [cell for cell in cells if cell.strip()] or [""]
    return bool(_NOTE_OR_STATISTIC.match(first)) or not re.search(r"\d", "".join(others))


def _only_marks_as_sparkmr(rows: Sequence[Parsed], header: list[str]) -> bool:
    """Tell whether the marks are sparkmr's, and not from a program that always quotes a column."""
    return all(
        needs_mark(cells, header) or looks_like_data(header, trim(cells))
        for _, cells, text in rows
        if is_marked(cells, text)
    )
