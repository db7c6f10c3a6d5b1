"""Read a CSV or TSV file's lines as rows, each a dict keyed by the file's own header."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse, repeat

from sparkmr.counters import SKIPPED_INPUT, WORTH_CHECKING, Counts
from sparkmr.errors import JobError, short_repr
from sparkmr.plan.input_formats import InputFormat
from sparkmr.task.formats.blocks import BadRecord
from sparkmr.task.formats.csv_header import (
    Dialect,
    find_table,
    is_blank,
    looks_like_data,
    read_sample,
    trim,
)

Row = tuple[int, dict[str, str]]
"""The number of the line where a row starts, and its cells by name."""

_TOTAL = re.compile(r"(grand )?(totals?|sum)\W*", re.IGNORECASE)
_CLOSE_THE_QUOTE = 'close the quote, and write a quote inside a quoted cell as ""'
# Files with these separators are often written with no quoting, so a quote may be only text.
_IF_UNQUOTED = {
    "\t": "if quotes are only text in this file, give -inputformat tsv",
    "|": "if quotes are only text in this file, read it as text and use value.split('|').\n"
    "If the cell is meant, make sep=| the file's first line",
}


def read_rows(
    blocks: Iterable[list[str]], input_format: InputFormat, limit: int, counts: Counts
) -> Iterator[Row | BadRecord]:
    """Yield each row of one file. Every line that is skipped, unless blank, is noted in `counts`.

    `blocks` are lists of lines that keep their ends. One is held in memory, and the first lines.
    """
    csv.field_size_limit(min(limit, 2**31 - 1))  # Otherwise an open quote would take in the file.
    last_lines = deque[str](maxlen=1)
    lines = chain.from_iterable(_without_boms(blocks, last_lines))
    sample = read_sample(lines)
    columns = input_format.columns
    is_tsv = input_format.name == "tsv"
    start, dialect = find_table(sample, is_tsv=is_tsv, width=len(columns) if columns else None)
    if start == len(sample):
        return

    rows = _numbered_rows(chain(sample[start:], lines), dialect, first_line=start + 1)
    first_row = next(rows)
    if isinstance(first_row, BadRecord):  # Without it, the columns are not known.
        raise first_row.error
    line, first_cells = first_row
    header: list[str] | None
    skips_repeats = True
    if columns is None:
        header = _checked_header(first_cells, sample[start + 1 :], dialect, line)
    elif (header := _given_header(first_cells, list(columns), line)) is None:
        header = list(columns)
        rows = chain([(line, first_cells)], rows)
        skips_repeats = len(columns) > 1  # In a list of words, the column's name is just a word.

    above = sample[1:start] if dialect.is_declared else sample[:start]
    titles = [dialect.cells(title) for title in above if not is_blank(title)]
    for title in titles:
        _note_title(title, counts)
    last_rows = deque[tuple[int, list[str]]](maxlen=4)
    yield from _as_dicts(rows, header, titles, last_rows, counts, skips_repeats=skips_repeats)
    if last_rows:
        _check_end(last_rows, len(header), last_lines[0], counts)


def _without_boms(blocks: Iterable[list[str]], last_lines: deque[str]) -> Iterator[Iterable[str]]:
    """Take off the BOMs that joining files leaves at the start of any line. Keep the last line."""
    for lines in blocks:
        last_lines.extend(lines[-1:])
        yield map(str.removeprefix, lines, repeat("\ufeff"))


def _numbered_rows(
    lines: Iterable[str], dialect: Dialect, first_line: int
) -> Iterator[tuple[int, list[str]] | BadRecord]:
    """Yield each row's cells, with the number of the line where it starts.

    An error ends the reader's loop, so after a bad row the loop is entered again.
    """
    unquoted_hint = None if dialect.is_declared else _IF_UNQUOTED.get(dialect.separator)
    last_line = deque[str](maxlen=1)
    # `append` returns None, so every line passes. It is much quicker than a generator.
    reader = dialect.reader(filterfalse(last_line.append, lines), strict=True)
    line = first_line
    while True:
        try:
            for cells in reader:
                next_line = first_line + reader.line_num
                is_long = unquoted_hint and next_line > line + 1
                if is_long and _swallows_rows(cells, dialect.separator):
                    message = f"a quoted cell takes in whole rows, up to line {next_line - 1}"
                    raise JobError(message, position=f"line {line}", hint=unquoted_hint)
                yield line, cells
                line = next_line
            return
        except csv.Error as reason:
            error = JobError(
                f"a quote in this row is not closed where its cell ends ({reason})",
                position=f"line {line}",
                hint=unquoted_hint or _CLOSE_THE_QUOTE,
            )
        if first_line + reader.line_num > line + 1:  # It has taken in lines that may be rows.
            raise error
        yield BadRecord(error, last_line[0].rstrip("\r\n"))
        line += 1


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Tell whether a cell has a line break, and as many separators as a whole row has."""
    in_a_row = len(cells) - 1
    return any(cell.count(separator) >= in_a_row and re.search("[\r\n]", cell) for cell in cells)


def _checked_header(cells: list[str], below: list[str], dialect: Dialect, line: int) -> list[str]:
    header = trim(cells)
    second_row = next((dialect.cells(text) for text in below if not is_blank(text)), [])
    if looks_like_data(header, second_row):
        raise JobError(
            f"the header looks like data: {short_repr(header)}",
            position=f"line {line}",
            hint="name the columns with -inputColumns a,b,c. If this is the header, give its names",
        )
    for name, times in Counter(filter(None, header)).items():
        if times > 1:
            raise JobError(
                f"the header has {times} columns named {name!r}",
                position=f"line {line}",
                hint="name each column differently, or give -inputColumns if there is no header",
            )
    return header


def _given_header(cells: list[str], columns: list[str], line: int) -> list[str] | None:
    """Return the -inputColumns in a first row's order if it names them, or None if it is data."""
    found = [cell.casefold() for cell in trim(cells)]
    by_folded_name = {name.casefold(): name for name in columns}
    if sorted(found) == sorted(name.casefold() for name in columns):
        return columns if trim(cells) == columns else [by_folded_name[name] for name in found]
    if by_folded_name.keys() <= set(found):
        problem = "the first row holds the names in -inputColumns among others"
    elif not len(found) <= len(columns) <= len(cells):
        problem = f"-inputColumns has {len(columns)} names, and the first row {len(cells)} cells"
    else:
        return None
    raise JobError(
        f"{problem}: {short_repr(cells)}",
        position=f"line {line}",
        hint="-inputColumns names every column, in order, of files that have no header or title",
    )


def _as_dicts(
    rows: Iterable[tuple[int, list[str]] | BadRecord],
    header: list[str],
    titles: list[list[str]],
    last_rows: deque[tuple[int, list[str]]],
    counts: Counts,
    *,
    skips_repeats: bool,
) -> Iterator[Row | BadRecord]:
    """Yield the rows that are data, and keep the last few of them in `last_rows`."""
    names = _column_names(header)
    width = len(names)
    empty_row = dict.fromkeys(names, "")
    # Blank rows, titles and headers all start with one of these, so other rows pay one lookup.
    suspects = {"", *header, *(title[0] for title in titles if title)}
    for numbered in rows:
        if isinstance(numbered, BadRecord):
            yield numbered
            continue
        line, cells = numbered
        if len(cells) != width or cells[0].strip() in suspects:
            filled = trim(cells)
            if not filled:
                continue
            # Files may have been joined, with their columns in any order.
            if skips_repeats and sorted(filled) == sorted(header):
                names = _column_names(filled)
                counts[SKIPPED_INPUT, "Repeats of a CSV header"] += 1
                continue
            if filled in titles:
                _note_title(filled, counts)
                continue
            if len(filled) > width:
                error = JobError(
                    f"the row has more cells than the header: {len(filled)} against {width}",
                    position=f"line {line}",
                    hint=f"quote any cell that holds the separator. {short_repr(header)} was read "
                    "as the header; if that is a title, delete it",
                )
                yield BadRecord(error, cells)
                continue
        # Filling a copy is quicker than growing a new dict, and pads a short row.
        row = empty_row.copy()
        row.update(zip(names, cells))
        last_rows.append(numbered)
        yield line, row


def _column_names(header: list[str]) -> list[str]:
    """Name a column that has no name by its position, as Spark's own reader does."""
    return [name or f"_c{index}" for index, name in enumerate(header)]


def _note_title(cells: list[str], counts: Counts) -> None:
    counts[SKIPPED_INPUT, f"A title, {short_repr(', '.join(cells))}"] += 1


def _check_end(
    last_rows: deque[tuple[int, list[str]]], width: int, last_line: str, counts: Counts
) -> None:
    """Refuse a last row that is cut off, and note a closing row of totals."""
    line, cells = last_rows[-1]
    if len(cells) < width and not last_line.endswith(("\n", "\r")) and not is_blank(last_line):
        raise JobError(
            f"the last row is cut off: it has {len(cells)} of {width} cells, and no line end",
            position=f"line {line}",
            hint="fetch the file again or, if the row is whole, end it with a line break",
        )
    # Notes of one cell may stand below the totals.
    filled_rows = [[cell for cell in trim(cells) if cell] for _, cells in last_rows]
    closing = [filled for filled in filled_rows if len(filled) > 1][-1:]
    if closing and _TOTAL.fullmatch(closing[0][0]):
        counts[WORTH_CHECKING, f"A closing {closing[0][0]!r} row, read as data"] += 1
