"""CSV and TSV: each row is a dict by the file's header, and the number of its line is the key."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sparkmr.core.blocks import PAIRS_PER_BLOCK, PairBlock, Unparsed
from sparkmr.formats.csv.layout import Layout
from sparkmr.formats.csv.rows import CsvFile, Row
from sparkmr.formats.lines.line_format import LineFormat
from sparkmr.formats.lines.text_input import TextInput
from sparkmr.hadoop.record_text import decode
from sparkmr.tracebacks import in_phase


@dataclass(frozen=True, kw_only=True)
class Csv(LineFormat):
    name: str = "csv"
    layout: Layout = field(default_factory=Layout)

    key_unit = "line"
    gives_objects = True
    has_columns = True
    is_table = True
    needs_file_start = True  # Only the start has the header, and a cell may hold line breaks.

    def parse(self, text: TextInput) -> Iterator[PairBlock]:
        blocks_read = 0

        def blocks_of_lines() -> Iterator[list[str]]:
            nonlocal blocks_read
            for block in text.lines_with_ends():
                blocks_read += 1
                yield list(map(decode, block))

        rows: list[Row] = []
        blocks_passed_on = 0
        file = CsvFile(self.layout, self.record_limit, text.warnings)
        with in_phase("input", file=text.split.file):
            for row in file.rows(blocks_of_lines()):
                if isinstance(row, Unparsed):
                    yield PairBlock(text.split, rows, then_unparsed=row)
                    rows = []
                    continue
                # Rows may be large, so no more of them are held than came in about one block.
                if len(rows) == PAIRS_PER_BLOCK or blocks_passed_on < blocks_read:
                    yield PairBlock(text.split, rows)
                    rows = []
                    blocks_passed_on = blocks_read
                rows.append(row)
        yield PairBlock(text.split, rows, lacks_line_end=file.last_row_lacks_line_end)

    def identity(self) -> dict[str, object]:
        options = super().identity() | self.layout._asdict()
        del options["layout"], options["is_tsv"]  # The name tells TSV from CSV.
        return options
