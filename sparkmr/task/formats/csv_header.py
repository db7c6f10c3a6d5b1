"""Find where a CSV file's table starts, and its separator, from its first lines."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

# A tie goes to the first of these. Text holds commas more often than tabs or semicolons.
SEPARATORS = "\t;,|"
SAMPLE_LINES = 40

_BLANK = re.compile(r'(?:[\s,;|]|"")*')
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[\s,;]*', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_NUMBER_OR_DATE = re.compile(r"\s*[-+.]?\d[-\d.,/: ]*")
_YEAR_OR_DATE = re.compile(r"\s*((19|20)\d\d|\d+[-/]\d+([-/]\d+)?)\s*")
_DIGITS_OR_MONTH = re.compile(r"\d+|\b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b")


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    has_quotes: bool = True
    has_spaces: bool = False
    """Whether a space follows each separator, and is no part of the cell."""
    is_declared: bool = False
    """Whether the file names its separator, in a first line such as Excel's `sep=;`."""

    def reader(self, lines: Iterable[str], *, strict: bool = False) -> Any:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.has_quotes else csv.QUOTE_NONE,
            skipinitialspace=self.has_spaces,
            strict=strict,
        )

    def cells(self, line: str) -> list[str]:
        """Return the trimmed cells of one line."""
        return trim(next(self.reader([line])))


def read_sample(lines: Iterator[str]) -> list[str]:
    """Take the lines from which the layout is decided: a fixed number that are not blank."""
    sample: list[str] = []
    wanted = SAMPLE_LINES
    while wanted and (line := next(lines, None)) is not None:
        sample.append(line)
        if not is_blank(line):
            wanted -= 1
    return sample


def find_table(sample: list[str], *, is_tsv: bool, width: int | None) -> tuple[int, Dialect]:
    """Return the index of the table's first line, or len(sample) if it has none, and its dialect.

    `width` is the number of columns, if the user named them. The file then has no title.
    """
    declared = _SEP_LINE.fullmatch(sample[0]) if sample and not is_tsv else None
    separators = "\t" if is_tsv else SEPARATORS
    if declared:
        separators = declared[1]
    dialect = Dialect(has_quotes=not is_tsv, is_declared=declared is not None)
    filled = [i for i in range(1 if declared else 0, len(sample)) if not is_blank(sample[i])]
    if not filled:
        return len(sample), dialect

    top = filled[0]
    rows = [i for i in filled if _is_row(sample[i], separators)]
    # One stray separator in a file of one column does not start a table.
    if width is None and len(rows) > 1 and 2 * len(rows) > len(filled) - filled.index(rows[0]):
        below = _best_dialect(sample[rows[0] :], separators, dialect, None)
        has_title = rows[0] > top and _is_title(sample[top : rows[0]], sample[rows[0] :], below)
        start = rows[0] if has_title else top
        return start, below
    return top, _best_dialect(sample[top:], separators, dialect, width)


def looks_like_data(first_row: list[str], second_row: list[str]) -> bool:
    """Tell whether a first row holds numbers or dates, as a header does not.

    Columns may be named by years or dates, though, if there are several and other things follow.
    """
    if any(map(_differ_only_in_digits, first_row, second_row)):
        return True
    numeric = [i for i, cell in enumerate(first_row) if _NUMBER_OR_DATE.fullmatch(cell)]
    if len(numeric) < 2 or not all(_YEAR_OR_DATE.fullmatch(first_row[i]) for i in numeric):
        return bool(numeric)
    cells_below = [second_row[i] for i in numeric if i < len(second_row)]
    return bool(cells_below) and all(map(_YEAR_OR_DATE.fullmatch, cells_below))


def is_blank(line: str) -> bool:
    return _BLANK.fullmatch(line) is not None


def trim(cells: list[str]) -> list[str]:
    """Return the cells without the space around them, and without the empty ones at the end."""
    trimmed = [cell.strip() for cell in cells]
    while trimmed and not trimmed[-1]:
        trimmed.pop()
    return trimmed


def _differ_only_in_digits(cell: str, below: str) -> bool:
    """Tell whether two cells are written in one pattern, as timestamps or prices are."""
    if _NUMBER_OR_DATE.fullmatch(cell) or not re.search(r"\d", cell):
        return False
    return _DIGITS_OR_MONTH.sub("0", cell.strip()) == _DIGITS_OR_MONTH.sub("0", below.strip())


def _is_row(line: str, separators: str) -> bool:
    """Tell whether a line has several cells, and is neither prose nor a label.

    Prose puts a space after its commas, and a label ends in a colon.
    """
    text = _QUOTED.sub("x", line.replace('""', "")).rstrip(separators + " \r\n")
    if text.startswith('"'):  # A quote left open is a cell with a line break.
        return True
    return re.search(rf"(?<!:)(?=[{re.escape(separators)}])(\t|.(?! ))", text) is not None


def _is_title(above: list[str], table: list[str], dialect: Dialect) -> bool:
    """Tell whether the lines above a table are its title. If they are not, a wide row will fail."""
    header, *rows = dialect.reader(table)
    if looks_like_data(header, rows[0] if rows else []):
        return False
    last_line = dialect.cells(above[-1])
    if len(last_line) == len(trim(header)) and not re.search(r"\d", above[-1]):
        return False  # It may as well be the header, and taking it for that loses no line.
    if any(_NUMBER_OR_DATE.fullmatch(cell) for row in rows for cell in row):
        return True
    # With only words in the table, a title must look like one: several words, or set apart.
    is_padded = above[0].rstrip("\r\n").endswith(dialect.separator)
    has_phrase = any(" " in cell for cell in dialect.cells(above[0]))
    return has_phrase or is_padded or is_blank(above[-1])


def _best_dialect(table: list[str], separators: str, base: Dialect, width: int | None) -> Dialect:
    """Choose the separator that cuts the first line, and most others into as many cells."""

    def fit(dialect: Dialect) -> tuple[bool, int, int]:
        widths = [len(cells) for cells in dialect.reader(table)]
        if widths[0] == 1:  # This loses to any that cuts the line. If none does, the comma wins.
            return False, 0, 1 if dialect.separator == "," else 0
        return widths[0] == width, widths.count(widths[0]), widths[0]

    best = max((replace(base, separator=separator) for separator in separators), key=fit)
    has_spaces = f"{best.separator} " in table[0] and not _is_row(table[0], best.separator)
    return replace(best, has_spaces=has_spaces)
