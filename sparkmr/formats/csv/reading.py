"""CSV and TSV: each row is a dict by the file's header, and the number of its line is the key."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

from sparkmr.bridge_blocks import RawBlock
from sparkmr.core.blocks import PairBlock, Unparsed
from sparkmr.core.format import FileAccess
from sparkmr.formats.csv import cuts
from sparkmr.formats.csv.layout import Layout
from sparkmr.formats.csv.rows import CsvFile, Row
from sparkmr.formats.csv.totals import LAST_ROWS_KEPT
from sparkmr.formats.lines.line_format import LineFormat
from sparkmr.formats.lines.text_input import TextInput
from sparkmr.formats.tables.in_partitions import InPartitions
from sparkmr.hadoop.splits import Split
from sparkmr.job_warnings import Warnings
from sparkmr.tracebacks import in_phase

_MOST_LISTS_WAITING = 3  # A list holds up to a block's worth of rows.


@dataclass(frozen=True, kw_only=True)
class Csv(InPartitions, LineFormat):
    name: str = "csv"
    layout: Layout = field(default_factory=Layout)

    key_unit = "line"
    gives_objects = True
    has_columns = True
    is_table = True
    needs_file_start = True  # Hadoop cannot tell a row's end from a line break in a cell.

    def file_access(self) -> FileAccess:
        # In some encodings, a byte that looks like a quote or a line end is part of a character.
        encoding = codecs.lookup(self.encoding or "utf-8").name
        has_ascii = re.fullmatch(r"utf-8|ascii|iso8859-\d+|cp125\d", encoding) is not None
        may_cut = has_ascii and not self.max_line_length  # Skipped lines have no numbers.
        return replace(super().file_access(), is_cut_by_survey=may_cut)

    def survey(self, split: Split, file: BinaryIO) -> cuts.Survey | None:
        def lines_of(chunks: Iterable[bytes], start: int) -> Iterator[list[str]]:
            part = split._replace(start=start)
            blocks = (RawBlock(part, chunk) for chunk in chunks)
            return self.text_input(part, blocks, Warnings()).lines_with_ends()

        new_reader = partial(CsvFile, self.layout, self.record_limit, Warnings())
        return cuts.Surveyor(file, new_reader, lines_of, self.encoding or "utf-8").survey(split)

    def pieces(self, surveys: Sequence[Any]) -> dict[int, object]:
        return dict(cuts.pieces(surveys))

    def parse(self, text: TextInput) -> Iterator[PairBlock]:
        # The latest rows wait, so that a closing total is refused before the map fails on it.
        waiting: list[list[Row]] = [[]]
        file = CsvFile(self.layout, self.record_limit, text.warnings)
        with in_phase("input", file=text.split.file):
            for rows in file.rows(text.lines_with_ends(), text.split.piece):
                if isinstance(rows, Unparsed):
                    yield PairBlock(text.split, list(chain(*waiting)), then_unparsed=rows)
                    waiting = [[]]
                elif rows:
                    waiting.append(rows)
                    while _is_enough_to_wait(waiting[1:]):
                        yield PairBlock(text.split, waiting.pop(0))
        last_rows = list(chain(*waiting))
        yield PairBlock(text.split, last_rows, lacks_line_end=file.last_row_lacks_line_end)

    def identity(self) -> dict[str, object]:
        options = super().identity() | self.layout._asdict()
        del options["layout"], options["is_tsv"]  # The name tells TSV from CSV.
        return options


def _is_enough_to_wait(lists: list[list[Row]]) -> bool:
    """Tell whether these rows cover the search for a total, or may be too large to hold more."""
    return sum(map(len, lists)) >= LAST_ROWS_KEPT or len(lists) >= _MOST_LISTS_WAITING
