"""Find where a CSV file's table starts, and its separator, from its first lines."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from sparkmr.errors import JobError
from sparkmr.formats.csv.layout import Layout

# A tie goes to the first of these separators, because text holds commas more often than tabs or
# semicolons.
SEPARATORS = "\t;,|"
SAMPLE_LINES = 40
_MOST_LINES_PARSED = 1000  # The sample is longer only if it has very many blank or # lines.

_BLANK = re.compile(r'(?:[\s,;|\ufeff]|""(?!"))*')
_PLAIN_COMMENT = re.compile(r"#(\s|#|$)")
_QUOTED_CELL = re.compile(r'(?<!\w)"((?:[^"]|"")*+)"')  # The quote in `5" disk` starts no cell.
_NUMBER_OR_DATE = re.compile(r"\s*[-+.]?\d[-\d.,/: ]*")
_NO_VALUE = re.compile(r"\W*(n/?a|nan|null|none|nil|unknown|missing)?\W*", re.IGNORECASE)
_YEAR_OR_DATE = re.compile(r"\s*((19|20)\d\d|\d+[-/]\d+([-/]\d+)?)\s*")
_DIGITS_OR_MONTH = re.compile(r"\d+|\b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b")


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    has_quotes: bool = True
    has_spaces: bool = False
    """Whether a space follows each separator, and is no part of the cell."""
    is_declared: bool = False
    """Whether -separator or the file itself names the separator."""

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


def read_sample(lines: Iterator[str], limit: int) -> list[str]:
    """Take the lines from which the layout is decided.

    The sample is the `#` lines at the top, up to `limit` bytes, and then a fixed number of other
    lines.
    """
    sample: list[str] = []
    wanted = SAMPLE_LINES
    while wanted and limit > 0 and (line := next(lines, None)) is not None:
        sample.append(line)
        if wanted == SAMPLE_LINES and line.startswith("#"):
            limit -= len(line)
        elif not is_blank(line):
            wanted -= 1
    return sample


def find_table(
    sample: list[str], layout: Layout, separator: str | None, first_number: int
) -> tuple[int, Dialect]:
    """Return the index of the table's first line, or len(sample) if it has none, and its dialect.

    `separator` is the one that the user or the file has named. `first_number` is the number of
    the sample's first line, for errors.
    """
    base = Dialect(separator or ",", has_quotes=not layout.is_tsv, is_declared=bool(separator))
    guess = _Guess(
        separators=separator or ("\t" if layout.is_tsv else SEPARATORS),
        base=base,
        columns=layout.columns,
    )
    top = guess.first_filled(sample)
    if layout.skip_first is None:
        top += guess.count_comments(sample[top:], first_number + top)
        top += guess.first_filled(sample[top:])
    if top == len(sample):
        return top, guess.base
    lines = sample[top : top + _MOST_LINES_PARSED]
    if layout.skip_first is None and layout.columns is None:
        titles, dialect = guess.count_titles(lines)
        return top + titles, dialect
    return top, guess.dialect(lines)


@dataclass(frozen=True)
class _Guess:
    """Guesses a file's layout, as far as the flags have left it open."""

    separators: str
    """The separators that the file may have."""
    base: Dialect
    columns: tuple[str, ...] | None
    """What -inputColumns names."""

    def first_filled(self, lines: list[str]) -> int:
        """Return the index of the first line that is not blank, or len(lines)."""
        return len(list(takewhile(self._is_blank, lines)))

    def dialect(self, table: list[str]) -> Dialect:
        """Choose the separator that cuts the most lines into as many cells as the first line."""
        wanted_width = len(self.columns) if self.columns else None
        first_row = re.split("[\r\n]", _outside_quotes("".join(table)), maxsplit=1)[0]

        def fit(dialect: Dialect) -> tuple[bool, int, int]:
            widths = [len(cells) for cells in dialect.reader(table)]
            if widths[0] == 1 or dialect.separator not in first_row:
                # This separator loses to any that cuts the row. If none does, the comma wins.
                return False, 0, 1 if dialect.separator == "," else 0
            return widths[0] == wanted_width, widths.count(widths[0]), widths[0]

        best = max((replace(self.base, separator=each) for each in self.separators), key=fit)
        has_spaces = f"{best.separator} " in table[0] and not _is_row(table[0], best.separator)
        return replace(best, has_spaces=has_spaces and best.separator != " ")

    def count_comments(self, lines: list[str], first_number: int) -> int:
        """Return how many of the first lines are a block of comments.

        A header or a row may start with `#` too, as `#id,name` and `#ff0000,red` do. So the last
        lines of the block belong to the table if they are rows of its width.
        """
        block = list(takewhile(lambda line: line.startswith("#") or self._is_blank(line), lines))
        below = lines[len(block) :]
        if not block:
            return 0
        if not below:
            return len(list(takewhile(_PLAIN_COMMENT.match, block)))
        titles, dialect = (0, self.dialect(below)) if self.columns else self.count_titles(below)
        first_row, *rows = [cells for cells in dialect.reader(below) if trim(cells)] or [[]]
        filled = [index for index, line in enumerate(block) if not self._is_blank(line)]
        like_rows = list(takewhile(lambda i: _fits(block[i], first_row, dialect), reversed(filled)))
        if titles or not like_rows or _names_numbers(first_row, rows):
            return len(block)

        top = like_rows[-1]
        is_data_below = looks_like_data(first_row, rows[0] if rows else [])
        is_only_header = len(like_rows) == 1 and (
            is_data_below or not _PLAIN_COMMENT.match(block[top])
        )
        if self.columns or is_only_header:
            return top
        raise JobError(
            "this line starts with #, and may be a comment or the header",
            position=f"line {first_number + top}",
            hint=f"if the line is the header, give -skipFirst {first_number + top - 1}.\n"
            f"If all of the # lines are comments, give -skipFirst {first_number + len(block) - 1}",
        )

    def count_titles(self, lines: list[str]) -> tuple[int, Dialect]:
        """Return how many lines stand above the header, and the table's dialect."""
        filled = [index for index, line in enumerate(lines) if not self._is_blank(line)]
        rows = [index for index in filled if _is_row(lines[index], self.separators)]
        # One stray separator in a file of one column does not start a table.
        if len(rows) < 2 or 2 * len(rows) <= len(filled) - filled.index(rows[0]):
            return 0, self.dialect(lines)
        above, table = lines[: rows[0]], lines[rows[0] :]
        dialect = self.dialect(table)
        if labels := _count_labels(table, dialect):
            return len(above) + labels, self.dialect(table[labels:])
        return (len(above) if above and _is_title(above, table, dialect) else 0), dialect

    def _is_blank(self, line: str) -> bool:
        return is_blank(line, self.base.separator)


def looks_like_data(first_row: list[str], second_row: list[str]) -> bool:
    """Tell whether a first row holds numbers or dates, as a header does not.

    Several years or dates may still name columns, if the cells below them are not years or dates.
    """
    if any(map(_differ_only_in_digits, first_row, second_row)):
        return True
    numeric = [i for i, cell in enumerate(first_row) if _NUMBER_OR_DATE.fullmatch(cell)]
    if len(numeric) < 2 or not all(_YEAR_OR_DATE.fullmatch(first_row[i]) for i in numeric):
        return bool(numeric)
    cells_below = [second_row[i] for i in numeric if i < len(second_row)]
    return bool(cells_below) and all(map(_YEAR_OR_DATE.fullmatch, cells_below))


def is_blank(line: str, separator: str = ",") -> bool:
    """Tell whether a line has only empty cells, between this separator or any of the usual ones."""
    return _BLANK.fullmatch(line.replace(separator, ",")) is not None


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


def _outside_quotes(text: str) -> str:
    """Return the text with an x in place of each quoted cell that is not empty."""
    return _QUOTED_CELL.sub(lambda cell: "x" if cell[1] else "", text)


def _is_row(line: str, separators: str) -> bool:
    """Tell whether a line has several cells, and is neither prose nor a label.

    Prose puts a space after its commas, and a label ends in a colon.
    """
    text = _outside_quotes(line).rstrip(separators + " \r\n")
    if text.startswith('"'):  # A quote left open is a cell with a line break.
        return True
    return re.search(rf"(?<!:)(?=[{re.escape(separators)}])(\t|.(?! ))", text) is not None


def _fits(comment: str, row: list[str], dialect: Dialect) -> bool:
    """Tell whether a line that starts with `#` could be of the same table as this row."""
    if len(row) == 1:
        return not _PLAIN_COMMENT.match(comment) and len(dialect.cells(comment)) == 1
    is_row = dialect.has_spaces or _is_row(comment, dialect.separator)
    return is_row and len(trim(row)) <= len(dialect.cells(comment)) <= len(row)


def _names_numbers(row: list[str], below: list[list[str]]) -> bool:
    """Tell whether a row is plainly a header: it does not look like data, and numbers lie below."""
    if not below or looks_like_data(row, below[0]):
        return False
    named = [index for index, name in enumerate(row) if not _NO_VALUE.fullmatch(name)]
    columns = ([cells[index] for cells in below if index < len(cells)] for index in named)
    return any(
        2 * len(list(filter(_NUMBER_OR_DATE.fullmatch, each))) > len(below) for each in columns
    )


def _count_labels(lines: list[str], dialect: Dialect) -> int:
    """Return how many lines such as `Source,Harvest survey` stand above a wider table."""
    reader = dialect.reader(lines)
    count = 0
    for header in reader:
        if len(trim(header)) > 2 and _is_row(lines[count], dialect.separator):
            break
        count = reader.line_num
    rows = [cells for cells in reader if trim(cells)]
    if not count or not rows or looks_like_data(header, rows[0]):
        return 0
    is_wide_table = 2 * sum(len(cells) >= len(trim(header)) for cells in rows) > len(rows)
    is_joined_table = set(dialect.cells(lines[0])) <= set(trim(header))
    has_numbers = any(_NUMBER_OR_DATE.fullmatch(cell) for cells in rows for cell in cells)
    is_set_apart = is_blank(lines[count - 1], dialect.separator)
    return count if is_wide_table and not is_joined_table and (has_numbers or is_set_apart) else 0


def _is_title(above: list[str], table: list[str], dialect: Dialect) -> bool:
    """Tell whether the lines above a table are its title. If they are not, a wide row will fail."""
    header, *rows = dialect.reader(table)
    if len(header) == 1 or looks_like_data(header, rows[0] if rows else []):
        return False
    last_line = dialect.cells(above[-1])
    if len(last_line) == len(trim(header)) and not re.search(r"\d", above[-1]):
        return False  # The line may be the header, and reading it as one loses no line.
    if any(_NUMBER_OR_DATE.fullmatch(cell) for row in rows for cell in row):
        return True
    # With only words in the table, a title must look like one: several words, or set apart.
    is_padded = above[0].rstrip("\r\n").endswith(dialect.separator)
    has_phrase = any(" " in cell for cell in dialect.cells(above[0]))
    return has_phrase or is_padded or is_blank(above[-1])
