"""Read a CSV or TSV file's lines as rows, each a dict keyed by the file's own header."""

import csv
import re
import shlex
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice, repeat, starmap, tee
from operator import itemgetter
from typing import NamedTuple

from sparkmr.core.blocks import PAIRS_PER_BLOCK, Unparsed
from sparkmr.errors import JobError, short_repr
from sparkmr.formats.csv.header import (
    Dialect,
    find_table,
    is_blank,
    looks_like_data,
    read_sample,
    trim,
)
from sparkmr.formats.csv.layout import Layout
from sparkmr.formats.csv.quoting import (
    BOM,
    has_room_for_mark,
    header_line,
    is_marked,
    is_written_as_data,
)
from sparkmr.formats.csv.skipped_lines import Lines, skip_first, without_last
from sparkmr.formats.csv.totals import LAST_ROWS_KEPT, Parsed, closing_total, total_error
from sparkmr.formats.tables.row_maker import row_maker
from sparkmr.job_warnings import SKIPPED_INPUT, WORTH_CHECKING, Warnings

Row = tuple[int, dict[str, str]]
"""The number of the line where a row starts, and its cells by name."""

_ROWS_TO_JUDGE = 20
_FEWEST_WIDE_ROWS = 3
# Files with these separators are often written with no quoting, so a quote may be only text.
_OFTEN_UNQUOTED = "\t|"


class Header(NamedTuple):
    names: list[str]
    line: int
    may_repeat: bool = True
    """Whether a row of these names is the header of a file that was joined on."""
    is_sparkmrs: bool = False
    """Whether the header is quoted as sparkmr quotes one. If so, the file's rows may be marked."""
    is_marked: bool = False


class Table(NamedTuple):
    """What a file's first lines say about all of its rows."""

    dialect: Dialect
    header: Header
    titles: frozenset[tuple[str, ...]]
    first_line: int
    """The number of the header's line or, with no header, of the first row's."""
    lines_judged: int
    """How many of the file's lines were read to decide all this."""


class Piece(NamedTuple):
    """Some whole rows of a file. cuts.py makes the pieces, and by default a piece is the file."""

    table: Table | None = None
    """None for the piece that starts the file."""
    first_line: int = 1
    ends_file: bool = True


class CsvFile:
    """One file's rows. Every line that is skipped below the header is noted in `warnings`."""

    def __init__(self, layout: Layout, limit: int, warnings: Warnings) -> None:
        self._layout = layout
        self._limit = limit
        self._warnings = warnings
        self._dialect = Dialect()
        self._titles: set[tuple[str, ...]] = set()
        self._names: list[str] = []
        """The columns, in the order of the latest header."""
        self._last_rows: deque[Parsed] = deque(maxlen=LAST_ROWS_KEPT)
        self.last_row_lacks_line_end = False
        """This is set once all of the rows have been read."""
        # Without a limit, an open quote would take in the whole file.
        csv.field_size_limit(min(limit, 2**31 - 1))

    def find_table(self, blocks: Iterable[list[str]]) -> Table | None:
        """Return what the file's first lines say, or None if the file has no table."""
        start = self._read_start(Lines(blocks))
        return start[0] if start else None

    def rows(
        self, blocks: Iterable[list[str]], piece: Piece | None = None
    ) -> Iterator[list[Row] | Unparsed]:
        """Yield the rows, a few at a time. `blocks` are lists of lines that keep their ends.

        One block is held in memory, and the lines above the table.
        """
        table, first_line, ends_file = piece or Piece()
        if ends_file and self._layout.skip_last:
            blocks = without_last(blocks, self._layout.skip_last, self._warnings)
        lines = Lines(blocks, first_line)
        first_rows: list[Parsed | Unparsed] = []
        if table is None:
            if not (start := self._read_start(lines)):
                return
            table, first_rows = start
        self._dialect, header, self._titles = table.dialect, table.header, set(table.titles)
        self._names = _column_names(header.names)

        yield from self._as_dicts(first_rows, header)
        yield from self._later_rows(lines, header)
        if ends_file:
            self._check_end(header)

    def _read_start(self, lines: Lines) -> tuple[Table, list[Parsed | Unparsed]] | None:
        """Read the lines that decide the layout. Return the table, and its first rows."""
        separator = skip_first(lines, self._layout, self._warnings)
        first_number = lines.number
        sample = read_sample(lines, self._limit)
        after_sample = lines.number
        start, self._dialect = find_table(sample, self._layout, separator, first_number)
        for line in sample[:start]:
            if not is_blank(line, self._dialect.separator):
                self._skip_title(self._dialect.cells(line))
        if start == len(sample):
            return None

        lines.put_back(sample[start:])
        first_rows = list(islice(self._parse(lines, lines.number), _ROWS_TO_JUDGE))
        header = self._take_header(first_rows)
        self._refuse_wide_table(first_rows, header)
        judged = max(after_sample, lines.number) - 1
        table = Table(self._dialect, header, frozenset(self._titles), first_number + start, judged)
        return table, first_rows

    def _later_rows(self, lines: Lines, header: Header) -> Iterator[list[Row] | Unparsed]:
        """Yield the rows below the first few. A batch of ordinary lines is converted in bulk."""
        names = _column_names(header.names)
        suspects = self._suspects(header)
        while texts := lines.take(PAIRS_PER_BLOCK):
            numbers = range(lines.number - len(texts), lines.number)
            rows = self._parse_if_single_lines(texts)
            if rows is None:
                yield from self._as_dicts(self._parse_again(lines, texts), header)
            elif (
                self._names == names
                and set(map(len, rows)) == {len(names)} != {0}
                and suspects.isdisjoint(map(str.strip, map(itemgetter(0), rows)))
            ):
                last = slice(-LAST_ROWS_KEPT, None)
                self._last_rows.extend(zip(numbers[last], rows[last], texts[last]))
                yield list(zip(numbers, starmap(row_maker(tuple(names)), rows)))
            else:
                yield from self._as_dicts(zip(numbers, rows, texts), header)

    def _parse_if_single_lines(self, texts: list[str]) -> list[list[str]] | None:
        """Return each line's cells, or None unless each line is one row and has no BOM."""
        try:
            rows = list(self._dialect.reader(texts, strict=True))
        except csv.Error:
            return None
        return rows if len(rows) == len(texts) and BOM not in "".join(texts) else None

    def _parse_again(self, lines: Lines, texts: list[str]) -> Iterator[Parsed | Unparsed]:
        """Yield the rows that start in the lines just taken. The last row may go on below them."""
        end = lines.number
        lines.put_back(texts)
        for parsed in self._parse(lines, lines.number):
            yield parsed
            if lines.number >= end:
                return

    def _parse(self, lines: Iterable[str], first_line: int) -> Iterator[Parsed | Unparsed]:
        """Yield each row's cells. After an error, the loop over the reader starts again."""
        dialect = self._dialect
        lines, texts = tee(lines)
        # Joining files leaves their BOMs at the start of a line.
        reader = dialect.reader(map(str.removeprefix, lines, repeat(BOM)), strict=True)
        line = first_line
        while True:
            try:
                for cells in reader:
                    next_line = first_line + reader.line_num
                    if next_line == line + 1:
                        yield line, cells, next(texts)
                    else:
                        yield self._long_row(line, list(islice(texts, next_line - line)))
                    line = next_line
                return
            except csv.Error as reason:
                is_open_at_end = "unexpected end of data" in str(reason)
                error = JobError(
                    f"a quote in this row is not closed where its cell ends ({reason})",
                    position=f"line {line}",
                    hint='close the quote, and write a quote inside a quoted cell as "".\n'
                    + self._if_quotes_are_text(),
                )
            if first_line + reader.line_num > line + 1:  # The row swallowed lines that may be rows.
                raise error
            bad = Unparsed.of_line(error, next(texts))
            if is_open_at_end:  # The file may be cut off after a line break inside the cell.
                raise error
            yield bad
            line += 1

    def _long_row(self, line: int, lines: list[str]) -> Parsed:
        """Return a row of several lines, parsed again because a BOM inside a cell is text."""
        separator = self._dialect.separator
        (cells,) = self._dialect.reader([lines[0].removeprefix(BOM), *lines[1:]])
        is_doubtful = separator in _OFTEN_UNQUOTED and not self._dialect.is_declared
        if is_doubtful and _swallows_rows(cells, separator):
            raise JobError(
                f"a quoted cell takes in whole rows, up to line {line + len(lines) - 1}",
                position=f"line {line}",
                hint=f"if the cell is meant, give {_separator_flag(separator)}.\n"
                + self._if_quotes_are_text(),
            )
        return line, cells, "".join(lines)

    def _if_quotes_are_text(self) -> str:
        separator = self._dialect.separator
        flags = "" if separator == "\t" else f" {_separator_flag(separator)}"
        return f"If quotes are only text in this file, give -inputformat tsv{flags}"

    def _take_header(self, first_rows: list[Parsed | Unparsed]) -> Header:
        """Return the header, and take its row off the list if the file has one."""
        first = first_rows[0]
        if isinstance(first, Unparsed):  # Without this row, the columns are not known.
            first.error.hint = f"{first.error.hint}.\nIf the line is a title, give -skipFirst N"
            raise first.error
        line, cells, text = first
        plain_text = header_line(cells)
        has_mark = plain_text != text.rstrip("\r\n") == header_line(cells, marked=True)
        is_sparkmrs = has_mark or text.rstrip("\r\n") == plain_text
        if self._layout.columns is None:
            del first_rows[0]
            header = Header(trim(cells), line, is_sparkmrs=is_sparkmrs, is_marked=has_mark)
            self._check_header(header, first_rows)
            return header
        columns = list(self._layout.columns)
        if names := _given_header(cells, columns, line):
            del first_rows[0]
            return Header(names, line, is_sparkmrs=is_sparkmrs)
        # In a list of words, the column's name is just a word.
        return Header(columns, line, may_repeat=len(columns) > 1)

    def _check_header(self, header: Header, below: list[Parsed | Unparsed]) -> None:
        rows = [row for row in below if not isinstance(row, Unparsed)]
        data = (cells for _, cells, text in rows if trim(cells) or is_written_as_data(cells, text))
        next_cells = trim(next(data, []))
        if rows and has_room_for_mark(rows[0][1]):
            # With both marked, the file is from a program that quotes one column in every row.
            is_vouched_for = header.is_sparkmrs and not header.is_marked and is_marked(*rows[0][1:])
        else:
            is_vouched_for = header.is_marked
        if not is_vouched_for and looks_like_data(header.names, next_cells):
            if self._layout.skip_first is None:
                raise JobError(
                    f"the header looks like data: {short_repr(header.names)}",
                    position=f"line {header.line}",
                    hint="if the file has no header, name its columns with -inputColumns a,b,c.\n"
                    f"If this line is the header, give -skipFirst {header.line - 1}",
                )
            self._warnings.add(WORTH_CHECKING, "Headers that look like data (see -inputColumns)")
        for name, times in Counter(filter(None, header.names)).items():
            if times > 1:
                raise JobError(
                    f"the header has {times} columns named {name!r}",
                    position=f"line {header.line}",
                    hint="name the columns with -inputColumns a,b,c. "
                    f"If this line is no data, add -skipFirst {header.line}",
                )

    def _refuse_wide_table(self, first_rows: list[Parsed | Unparsed], header: Header) -> None:
        """Raise JobError if most rows are too wide. Then the header is at fault, and no row is."""
        rows = [row for row in first_rows if not isinstance(row, Unparsed) and trim(row[1])]
        wide = [row for row in rows if len(trim(row[1])) > len(header.names)]
        if len(wide) >= _FEWEST_WIDE_ROWS and 2 * len(wide) > len(rows):
            raise self._too_wide(wide[0], header)

    def _too_wide(self, row: Parsed, header: Header) -> JobError:
        line, cells, _ = row
        return JobError(
            "the row has more cells than the header: "
            f"{len(trim(cells))} against {len(header.names)}",
            position=f"line {line}",
            hint=f"the header was read as {short_repr(header.names)}, "
            f"with the separator {self._dialect.separator!r}.\n"
            "For another separator give -separator X, and for lines above or below the table\n"
            "-skipFirst N or -skipLast N. A cell that holds the separator needs quotes",
        )

    def _suspects(self, header: Header) -> set[str]:
        """Return the first cells of empty rows, titles and headers, to test each row quickly."""
        return {"", *header.names, *(title[0] for title in self._titles if title)}

    def _as_dicts(
        self, parsed_rows: Iterable[Parsed | Unparsed], header: Header
    ) -> Iterator[list[Row] | Unparsed]:
        """Yield the data rows as lists. A bad row ends a list, and is yielded by itself."""
        empty_row = dict.fromkeys(_column_names(header.names), "")
        width = len(header.names)
        suspects = self._suspects(header)
        rows: list[Row] = []
        for parsed in parsed_rows:
            if not isinstance(parsed, Unparsed):
                line, cells, _ = parsed
                is_usual = len(cells) == width > 0 and cells[0].strip() not in suspects
                if not is_usual and self._is_left_out(parsed, header):
                    continue
                self._last_rows.append(parsed)
                if is_usual or not (bad := self._if_too_wide(parsed, header)):
                    # Filling a copy is quicker than growing a new dict, and pads a short row.
                    row = empty_row.copy()
                    row.update(zip(self._names, cells))
                    rows.append((line, row))
                    continue
                parsed = bad
            yield rows
            yield parsed
            rows = []
        yield rows

    def _is_left_out(self, row: Parsed, header: Header) -> bool:
        """Tell whether a row is empty, a header or a title, and if so add a warning."""
        _, cells, text = row
        if header.is_sparkmrs and is_marked(cells, text):
            return False
        filled = trim(cells)
        if not filled and not (header.is_sparkmrs and is_written_as_data(cells, text)):
            self._warnings.add(SKIPPED_INPUT, "Empty rows")
        elif header.may_repeat and sorted(filled) == sorted(header.names):
            self._names = _column_names(filled)  # Files were joined, with columns in any order.
            self._warnings.add(SKIPPED_INPUT, "Repeats of a CSV header")
        elif tuple(filled) in self._titles:
            self._skip_title(filled)
        else:
            return False
        return True

    def _if_too_wide(self, row: Parsed, header: Header) -> Unparsed | None:
        _, cells, text = row
        if len(trim(cells)) <= len(header.names):
            return None
        error = self._too_wide(row, header)
        if total := self._closing_total(header):
            error.hint = f"{error.hint}.\nLine {total[0]} may be a row of totals, too"
        return Unparsed.of_line(error, text)._replace(record=cells)

    def _check_end(self, header: Header) -> None:
        """Raise JobError if the file ends in a total, or in a row that is cut off."""
        last_rows = self._last_rows
        if total := self._closing_total(header):
            if self._layout.skip_last is None:
                raise total_error(total, last_rows[-1])
            if self._layout.skip_last:
                note = "Files that still end in a total (see -skipLast)"
                self._warnings.add(WORTH_CHECKING, note)
        if last_rows:
            self._check_last_row(last_rows[-1], len(header.names))

    def _closing_total(self, header: Header) -> Parsed | None:
        return closing_total(self._last_rows, header.names if header.is_sparkmrs else None)

    def _skip_title(self, cells: list[str]) -> None:
        """Count a line above the table. In files that were joined, the line may come again."""
        self._titles.add(tuple(cells))
        if cells and cells[0].startswith("#"):
            self._warnings.add(SKIPPED_INPUT, "Comment lines above a CSV header")
        else:
            self._warnings.add(SKIPPED_INPUT, f"A title, {short_repr(', '.join(cells))}")

    def _check_last_row(self, row: Parsed, width: int) -> None:
        line, cells, text = row
        self.last_row_lacks_line_end = not text.endswith(("\n", "\r"))
        if len(cells) < width and self.last_row_lacks_line_end:
            raise JobError(
                f"the last row is cut off: it has {len(cells)} of {width} cells, and no line end",
                position=f"line {line}",
                hint="fetch the file again or, if the row is whole, end it with a line break.\n"
                "If the line is a note below the table, give -skipLast 1",
            )
        if len(cells) == 1 < width and self._layout.skip_last is None:
            note = "Files whose last row has one cell, read as data (for a note, give -skipLast 1)"
            self._warnings.add(WORTH_CHECKING, note)


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Tell whether a cell has a line break, and as many separators as a whole row has."""
    in_a_row = len(cells) - 1
    return any(cell.count(separator) >= in_a_row and re.search("[\r\n]", cell) for cell in cells)


def _separator_flag(separator: str) -> str:
    return "-separator " + ("tab" if separator == "\t" else shlex.quote(separator))


def _given_header(cells: list[str], columns: list[str], line: int) -> list[str] | None:
    """Return the -inputColumns in the first row's order, or None if that row is data."""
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
        hint="-inputColumns names every column, in order. Give -skipFirst N for a title or\n"
        "another header above the rows, and -separator X if the cells are cut wrongly.\n"
        "To keep only some columns, emit those from the map",
    )


def _column_names(header: list[str]) -> list[str]:
    """Name a column that has no name by its position, as Spark's own reader does."""
    return [name or f"_c{index}" for index, name in enumerate(header)]
