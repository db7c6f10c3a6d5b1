"""Blocks: the batches of records that a map task takes in.

A block holds either Python objects, or the bytes that the JVM sent (see bridge_blocks.py).
"""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sparkmr.bridge_blocks import FileBlock, RawBlock, TextBlock
from sparkmr.errors import JobError, cut_off, short_repr
from sparkmr.hadoop.splits import Split

BLOCK_SIZE = 1 << 20

PAIRS_PER_BLOCK = 256
"""How many records a reader parses at once. The number is small, to fit the processor's cache."""


class Unparsed(NamedTuple):
    """A record that its reader could not parse."""

    error: JobError
    """The error that fails the job, unless the mapper sets the record aside."""
    record: Any

    def error_in(self, split: Split) -> JobError:
        """Return the error, with the record and its file."""
        return replace(self.error, phase="input", file=split.file, record=short_repr(self.record))

    @staticmethod
    def of_line(error: JobError, line: str) -> "Unparsed":
        """Return a bad line as a record. Raise JobError if the line has no line end."""
        if not line.endswith(("\n", "\r")):
            raise cut_off(error.message, position=error.position, record=short_repr(line))
        return Unparsed(error, line.rstrip("\r\n"))


@dataclass
class PairBlock:
    """Records as Python objects."""

    split: Split
    records: Sequence[tuple[Any, Any]]
    texts: Sequence[str] | None = None
    """The line that each record was parsed from, for a mapper that keeps failed records."""
    then_unparsed: Unparsed | None = None
    """The next record in the file, if that record could not be parsed."""
    lacks_line_end: bool = False
    """Whether the last record has no line end. If the map fails on it, the file was cut off."""

    def __len__(self) -> int:
        return len(self.records) + (1 if self.then_unparsed else 0)

    def pairs(self) -> Iterable[tuple[Any, Any]]:
        return self.records


Records = TextBlock | PairBlock
Block = Records | RawBlock | FileBlock


def from_step(
    pickles: Iterable[bytes], load: Callable[[bytes], Any] = pickle.loads
) -> Iterator[PairBlock]:
    """Yield the blocks of pairs that one task of the previous step pickled with PairWriter."""
    yield PairBlock(Split(), [])  # An empty block, so that an empty part is a split too.
    for pickled in pickles:
        yield PairBlock(Split(), load(pickled))
