"""The lines of a CSV file that are not its table: a `sep=` line, -skipFirst and -skipLast.

Lines come in blocks, which are lists of lines that keep their ends.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from sparkmr.formats.csv.header import is_blank
from sparkmr.formats.csv.layout import Layout
from sparkmr.formats.csv.quoting import BOM
from sparkmr.job_warnings import SKIPPED_INPUT, Warnings

_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[\s,;]*', re.IGNORECASE)


class Lines(NamedTuple):
    """The lines that are left to read."""

    lines: Iterator[str]
    first_number: int
    """The number in the file of the first of them, from 1."""
    separator: str | None
    """What -separator says, or else a first line such as Excel's `sep=;`."""


def lines_to_read(blocks: Iterable[list[str]], layout: Layout, warnings: Warnings) -> Lines:
    """Return a file's lines, without those that the flags or the file itself say to skip."""
    if layout.skip_last:
        blocks = _without_last(blocks, layout.skip_last, warnings)
    lines = chain.from_iterable(blocks)
    first_line = next(lines, None)
    if first_line is None:
        return Lines(lines, 1, layout.separator)

    first_line = first_line.removeprefix(BOM)
    declared = None if layout.is_tsv else _SEP_LINE.fullmatch(first_line)
    lines = chain([first_line], lines)
    to_skip = layout.skip_first or (1 if declared else 0)
    skipped = sum(1 for _ in zip(range(to_skip), lines))
    if layout.skip_first:
        warnings.add(SKIPPED_INPUT, "Lines under -skipFirst", skipped)
    return Lines(lines, skipped + 1, layout.separator or (declared[1] if declared else None))


def _without_last(
    blocks: Iterable[list[str]], count: int, warnings: Warnings
) -> Iterator[list[str]]:
    """Pass the blocks on, but for the last lines. Blank lines at the very end do not count."""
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
