"""Cut a large CSV file into pieces that together give exactly what one reader would.

Before the job, a task surveys each split. The survey guesses where the split's first row starts,
and from there finds the end of the split's last row by counting quotes. The driver then follows the
surveys from the header down. A guess is proved if the previous survey ended at exactly that byte.

Counting quotes finds a row's end only if each quote opens or closes a cell. So a survey gives no
end after a stray quote, as in `5" disk`. A survey also gives no end after a repeated header with
the columns in another order, which changes all later rows. From the first survey with no end, the
rest of the file is one piece.
"""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

from sparkmr.core.blocks import Unparsed
from sparkmr.errors import SparkmrError
from sparkmr.formats.csv import totals
from sparkmr.formats.csv.header import Dialect, trim
from sparkmr.formats.csv.quoting import BOM
from sparkmr.formats.csv.rows import CsvFile, Piece, Table
from sparkmr.hadoop.lines import LineTooLong, whole_lines
from sparkmr.hadoop.splits import Split

_GLANCE = 32 << 10
_CHUNK = 1 << 20
_LONGEST_ROW = 16 << 20  # No cut is made after a longer row.
_QUOTE = b'"'


class Start(NamedTuple):
    """What a file's first lines say, and where they lie."""

    table: Table
    first_row: int
    """The byte at which the table starts."""
    end: int
    """The byte after the lines that decided the layout. The first piece must hold those lines."""


@dataclass(frozen=True)
class Survey:
    """The rows that start in one split."""

    file_start: Start
    split_end: int
    start: int
    """Where the split's first row is guessed to start."""
    may_start_piece: bool = False
    end: int | None = None
    """Where the split's last row ends if `start` is right, or None if that is not certain."""
    lines: int = 0


def pieces(surveys: Sequence[Survey | None]) -> dict[int, Piece]:
    """Return a file's pieces by their first bytes, from the surveys of its splits in order."""
    found = {0: Piece()}
    if first := surveys[0]:
        table, position, earliest_cut = first.file_start
        line = table.first_line
        for survey in surveys:
            if survey and survey.split_end <= position:  # An earlier row covers this split.
                continue
            if not survey or survey.start != position:
                break
            if survey.may_start_piece and position >= earliest_cut:
                found[position] = Piece(table, line)
            if survey.end is None:
                break
            position, line = survey.end, line + survey.lines
    last = max(found)
    return {start: piece._replace(ends_file=start == last) for start, piece in found.items()}


class Surveyor:
    """Surveys the splits of one file."""

    def __init__(
        self,
        file: Any,
        new_reader: Callable[[], CsvFile],
        lines_of: Callable[[Iterable[bytes], int], Iterator[list[str]]],
        encoding: str,
    ) -> None:
        """`lines_of` turns the chunks from some byte on into blocks of lines, as for the job."""
        self._file: BinaryIO = io.BufferedReader(file, _GLANCE)
        self._new_reader = new_reader
        self._lines_of = lines_of
        self._encoding = encoding

    def survey(self, split: Split) -> Survey | None:
        """Return the split's survey, or None if the file is not to be cut."""
        try:
            file_start = self._read_file_start()
        except (SparkmrError, LineTooLong):  # The file's single reader will report the error.
            return None
        if not file_start or not file_start.table.dialect.separator.isascii():
            return None
        table = file_start.table
        split_end = split.start + split.length
        start = file_start.first_row
        if split.start > file_start.first_row:
            start = self._guess_row_start(split.start, table.dialect)
        if start >= split_end:
            return Survey(file_start, split_end, start)

        may_start_piece = self._starts_with_good_rows(start, table)
        end, lines = start, 0
        self._file.seek(start)
        while end < split_end:
            rows = self._read_rows(min(split_end - end, _CHUNK), table.dialect)
            are_whole = rows.endswith(b"\n") and _has_only_cell_quotes(rows, table.dialect)
            if not are_whole or self._may_reorder_columns(rows, table):
                return Survey(file_start, split_end, start, may_start_piece)
            end += len(rows)
            lines += _count_lines(rows)
        return Survey(file_start, split_end, start, may_start_piece, end, lines)

    def _chunks(self, start: int) -> Iterator[bytes]:
        self._file.seek(start)
        return iter(partial(self._file.read, _GLANCE), b"")

    def _read_file_start(self) -> Start | None:
        table = self._new_reader().find_table(self._lines_of(self._chunks(0), 0))
        if table is None:
            return None
        chunks = whole_lines(self._chunks(0), _LONGEST_ROW)
        all_lines = chain.from_iterable(chunk.splitlines(keepends=True) for chunk in chunks)
        lines = list(islice(all_lines, table.lines_judged))
        first_row = sum(map(len, lines[: table.first_line - 1]))
        if first_row == 0 and lines[0].startswith(BOM_UTF8):
            first_row = len(BOM_UTF8)
        return Start(table, first_row, sum(map(len, lines)))

    def _guess_row_start(self, position: int, dialect: Dialect) -> int:
        """Return the next line's start, or the next row's if that line seems to be in a cell."""
        self._file.seek(position - 1)
        line_start = position - 1 + len(self._file.readline(_LONGEST_ROW))
        if _has_only_cell_quotes(self._read_rows(_GLANCE, dialect), dialect):
            return line_start
        self._file.seek(line_start)
        rest_of_row = self._finish_row(_QUOTE, dialect)
        if _has_only_cell_quotes(rest_of_row + self._read_rows(_GLANCE, dialect), dialect):
            return line_start + len(rest_of_row) - len(_QUOTE)
        return line_start  # A stray quote lies ahead, and this may be the last place to cut.

    def _read_rows(self, size: int, dialect: Dialect) -> bytes:
        """Read this many bytes, and then on to the end of a row."""
        return self._finish_row(self._file.read(size), dialect)

    def _finish_row(self, data: bytes, dialect: Dialect) -> bytes:
        """Add lines to the data until it ends with a line end outside quotes."""
        rows = bytearray(data)
        quotes = data.count(_QUOTE)
        while not rows.endswith(b"\n") or (dialect.has_quotes and quotes % 2):
            line = self._file.readline(_LONGEST_ROW)
            if not line or len(rows) > len(data) + _LONGEST_ROW:
                break
            rows += line
            quotes += line.count(_QUOTE)
        return bytes(rows)

    def _starts_with_good_rows(self, start: int, table: Table) -> bool:
        """Tell whether enough good rows follow this byte.

        The error for a bad row, or for the file's end, depends on the rows just above. So a piece
        must not start close to either.
        """
        blocks = self._lines_of(self._chunks(start), start)
        good_rows = 0
        try:
            for rows in self._new_reader().rows(blocks, Piece(table)):
                if isinstance(rows, Unparsed):
                    return False
                good_rows += len(rows)
                if good_rows >= totals.LAST_ROWS_KEPT:
                    return True
        except SparkmrError:
            return False
        return False

    def _may_reorder_columns(self, rows: bytes, table: Table) -> bool:
        """Tell whether some whole rows hold the header's names in another order."""
        names = table.header.names
        text = rows.decode(self._encoding, "surrogateescape")
        # A long name is the likeliest to be absent, and the quickest to look for.
        unquoted = sorted((name for name in names if '"' not in name), key=len, reverse=True)
        if not table.header.may_repeat or not all(name in text for name in unquoted):
            return False
        lines = (line.removeprefix(BOM) for line in io.StringIO(text, newline=""))
        first_cells = set(names)
        try:
            for cells in table.dialect.reader(lines):
                if cells and cells[0].strip() in first_cells:
                    filled = trim(cells)
                    if filled != names and sorted(filled) == sorted(names):
                        return True
        except csv.Error:
            return True
        return False


def _has_only_cell_quotes(rows: bytes, dialect: Dialect) -> bool:
    """Tell whether each quote opens a cell, closes one, or is one of two that stand for a quote.

    >>> [_has_only_cell_quotes(row, Dialect()) for row in (b'"a""b",c\\n', b'5" by 3",c\\n')]
    [True, False]
    """
    if not dialect.has_quotes or _QUOTE not in rows:
        return True
    beside = re.escape(dialect.separator.encode()) + rb'"\r\n'
    quoted = rb'(?<![^%s])"[^"]*+"(?![^%s])' % (beside, beside)
    match = re.match(rb'(?:[^"]*+%s)*[^"]*+' % quoted, rows)
    return match is not None and match.end() == len(rows)


def _count_lines(data: bytes) -> int:
    lone_crs = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    return data.count(b"\n") + lone_crs
