"""RecordPerLine: the base class of the formats in which each line that is not blank is a record."""

import contextlib
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from sparkmr.bridge_blocks import TextBlock
from sparkmr.core.blocks import PAIRS_PER_BLOCK, PairBlock, Unparsed
from sparkmr.errors import JobError, cut_off, short_repr
from sparkmr.formats.lines.line_format import LineFormat
from sparkmr.formats.lines.text_input import TextInput
from sparkmr.hadoop.splits import Split

_BOM = "\ufeff"  # Joining files leaves their BOMs at the start of lines.

Line = tuple[int, str]
"""A line's byte offset, and its text without its end."""


@dataclass(frozen=True, kw_only=True)
class RecordPerLine(LineFormat):
    """A subclass gives a name and `parse_line`. The key of each record is its line's byte offset.

    This class deals with blank lines, with lines that cannot be parsed, and with cut-off files.
    """

    key_unit = "byte"
    gives_objects = True

    hint_for_bad_line: ClassVar[str | None] = None

    @abstractmethod
    def parse_line(self, line: str) -> Any:
        """Return a line's value, or raise ValueError with a message for the user."""

    def parse_lines(self, lines: Sequence[str]) -> Sequence[Any]:
        """Return the lines' values. A subclass may have a quicker way to do that.

        After a ValueError, `parse_line` gets these lines one by one.
        """
        return list(map(self.parse_line, lines))

    def parse(self, text: TextInput) -> Iterator[PairBlock]:
        return self.parse_blocks(text.split, text.line_blocks())

    def parse_blocks(self, split: Split, blocks: Iterable[TextBlock]) -> Iterator[PairBlock]:
        """Yield the records of these blocks of lines."""
        for block in blocks:
            if block.lacks_line_end:
                self._refuse_cut_off(split, last_line=list(block.pairs())[-1])
            offsets, texts = list(block.keys.as_objects()), list(block.values.as_objects())
            for start in range(0, len(texts), PAIRS_PER_BLOCK):
                some = slice(start, start + PAIRS_PER_BLOCK)
                yield from self._parse_together(split, offsets[some], texts[some])

    def _parse_together(
        self, split: Split, offsets: list[int], texts: list[str]
    ) -> Iterable[PairBlock]:
        if all(map(str.strip, texts)) and _BOM not in "".join(texts):
            with contextlib.suppress(ValueError):
                return [PairBlock(split, list(zip(offsets, self.parse_lines(texts))), texts)]
        return self._parse_one_by_one(split, list(zip(offsets, texts)))

    def _parse_one_by_one(self, split: Split, lines: list[Line]) -> Iterator[PairBlock]:
        """Yield the lines' values as blocks. A bad line ends a block."""
        records: list[tuple[int, Any]] = []
        texts: list[str] = []
        for offset, line in lines:
            bare = line.removeprefix(_BOM)
            if not bare.strip():
                continue
            try:
                records.append((offset, self.parse_line(bare)))
                texts.append(line)
            except ValueError as reason:
                error = JobError(str(reason), self.hint_for_bad_line, position=f"byte {offset}")
                yield PairBlock(split, records, texts, then_unparsed=Unparsed(error, line))
                records, texts = [], []
        yield PairBlock(split, records, texts)

    def _refuse_cut_off(self, split: Split, last_line: Line) -> None:
        """Raise JobError if a file's last line, which has no line end, cannot be parsed."""
        for block in self._parse_one_by_one(split, [last_line]):
            if unparsed := block.then_unparsed:
                raise cut_off(
                    unparsed.error.message,
                    file=split.file,
                    position=unparsed.error.position,
                    record=short_repr(unparsed.record),
                )
