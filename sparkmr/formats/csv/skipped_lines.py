"""The lines of a CSV file that are not its table: a `sep=` line, -skipFirst and -skipLast.

Lines come in blocks, which are lists of lines that keep their ends.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Self

from sparkmr.formats.csv.header import is_blank
from sparkmr.formats.csv.layout import Layout
from sparkmr.formats.csv.quoting import BOM
from sparkmr.job_warnings import SKIPPED_INPUT, Warnings

_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[\s,;]*', re.IGNORECASE)


class Lines:
    """The lines of a file that are left to read, one by one or many at a time."""

    def __init__(self, blocks: Iterable[list[str]], number: int = 1) -> None:
        self._blocks = iter(blocks)
        self._block: list[str] = []
        self._index = 0
        self.number = number
        """The number in the file of the next line, from 1."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        for line in self.take(1):
            return line
        raise StopIteration

    def take(self, most: int) -> list[str]:
        """Return the next lines, all from one block. The list is empty only at the end."""
        while self._index == len(self._block):
            if (block := next(self._blocks, None)) is None:
                return []
            self._block, self._index = block, 0
        lines = self._block[self._index : self._index + most]
        self._index += len(lines)
        self.number += len(lines)
        return lines

    def put_back(self, lines: list[str]) -> None:
        """Undo the taking of the latest lines."""
        start = max(self._index - len(lines), 0)  # Some may have come from an earlier block.
        self._block[start : self._index] = lines
        self._index = start
        self.number -= len(lines)


def skip_first(lines: Lines, layout: Layout, warnings: Warnings) -> str | None:
    """Take off the first lines that the flags or the file itself say to skip.

    Return the separator that -separator names, or else a first line such as Excel's `sep=;`.
    """
    first_line = next(lines, None)
    if first_line is None:
        return layout.separator
    first_line = first_line.removeprefix(BOM)
    lines.put_back([first_line])
    declared = None if layout.is_tsv else _SEP_LINE.fullmatch(first_line)
    to_skip = layout.skip_first or (1 if declared else 0)
    skipped = sum(1 for _ in zip(range(to_skip), lines))
    if layout.skip_first:
        warnings.add(SKIPPED_INPUT, "Lines under -skipFirst", skipped)
    return layout.separator or (declared[1] if declared else None)


def without_last(
    blocks: Iterable[list[str]], count: int, warnings: Warnings
) -> Iterator[list[str]]:
    """Yield the blocks without the last `count` lines. Blank lines at the end do not count."""
    held: list[str] = []
    end = 0  # The index after the last line that is not blank.
    for block in blocks:
        filled = (index for index in reversed(range(len(block))) if not is_blank(block[index]))
        if (last_filled := next(filled, None)) is not None:
            end = len(held) + last_filled + 1
        held += block
        if end > count:
            yield held[: end - count]
            del held[: end - count]
            end = count
    warnings.add(SKIPPED_INPUT, "Lines under -skipLast", end)
