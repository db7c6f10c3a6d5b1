"""Blocks: the batches of records that a map task takes in.

PySpark pays for each item that crosses between the JVM and Python. So BlockReader.java sends about
a megabyte of records at a time, as a column of keys and a column of values.
"""

import copy
import pickle
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, AnyStr, NamedTuple

from sparkmr.errors import JobError, short_repr
from sparkmr.hadoop.line_layout import LineLayout, command_bytes
from sparkmr.hadoop.lines import Line
from sparkmr.hadoop.splits import Split
from sparkmr.hadoop.text import decode
from sparkmr.hadoop.writables import FROM_JAVA_TEXT

BLOCK_SIZE = 1 << 20

PAIRS_PER_BLOCK = 256
"""How many records a reader parses at once. So few stay in the processor's cache."""

_OFFSETS = "offset"
_BYTES = "BytesWritable"
_CALLERS_PAIRS_PER_BLOCK = 64


class Column(NamedTuple):
    """A block's keys, or its values."""

    kind: str
    """The items' Java class, or `offset` for LongWritable keys."""
    sizes: bytes
    """The length of each item, in four bytes. Offsets have none."""
    data: bytes
    """Each item's text followed by LF, or each offset in eight bytes."""

    def as_bytes(self) -> list[bytes]:
        """Return the text of each item."""
        if self.kind == _OFFSETS:
            return [b"%d" % offset for offset in array("q", self.data)]
        if (items := self._split_at_lf(self.data, b"\n")) is not None:
            return items
        sizes = array("i", self.sizes)
        ends = accumulate(size + 1 for size in sizes)
        return [self.data[end - size - 1 : end - 1] for size, end in zip(sizes, ends)]

    def for_command(self) -> list[bytes]:
        """Return each item as a command reads it, which for a BytesWritable is not its text."""
        return list(self.as_objects()) if self.kind == _BYTES else self.as_bytes()

    def as_objects(self) -> Iterable[Any]:
        """Return each item as the plain value that Python code gets."""
        if self.kind == _OFFSETS:
            return array("q", self.data)
        texts = self._split_at_lf(decode(self.data), "\n")
        if texts is None:
            texts = list(map(decode, self.as_bytes()))
        if self.kind in FROM_JAVA_TEXT:
            return map(FROM_JAVA_TEXT[self.kind], texts)
        return texts

    def _split_at_lf(self, text: AnyStr, lf: AnyStr) -> list[AnyStr] | None:
        """Return the items the quick way, or None if some item holds an LF of its own."""
        items = text.split(lf)
        items.pop()
        return items if len(items) == len(self.sizes) // 4 else None


@dataclass
class TextBlock:
    """Records of one split, still as the bytes that were read."""

    split: Split
    keys: Column
    values: Column
    skipped_lines: int = 0
    """How many lines were left out for being too long."""
    lacks_line_end: bool = False
    """Whether its last record is a file's last line and has no line end, as after a cut."""
    had_bom: bool = False
    """Whether Hadoop took UTF-8's BOM off the file's first line."""

    def __len__(self) -> int:
        return len(self.values.sizes) // 4

    def pairs(self) -> Iterable[tuple[Any, Any]]:
        return zip(self.keys.as_objects(), self.values.as_objects())

    def originals(self) -> Iterable[Any]:
        """Return each value in a form that the map cannot change, to keep if it proves bad."""
        return self.values.as_objects()

    def lines(self, layout: LineLayout | None) -> bytes:
        """Return the records as a mapper command reads them. With no layout, the values alone."""
        if layout is None and self.values.kind != _BYTES:
            return self.values.data
        lines: Iterable[bytes] = self.values.for_command()
        if layout is not None:
            lines = map(layout.join, self.keys.for_command(), lines)
        return b"\n".join([*lines, b""])


class BadRecord(NamedTuple):
    """A record that its reader could not parse."""

    error: JobError
    """What the job fails with, unless it may pass over the record."""
    record: Any

    @staticmethod
    def of_line(error: JobError, line: str) -> "BadRecord":
        """Return the bad record for a line with its end. Raise JobError if it has no end."""
        if not line.endswith(("\n", "\r")):
            raise cut_off(error.message, position=error.position, record=short_repr(line))
        return BadRecord(error, line.rstrip("\r\n"))


def cut_off(reason: str, **location: Any) -> JobError:
    """Return the error for a file whose last line is bad and has no line end, as after a cut."""
    return JobError(
        f"the file seems cut off: its last line has no line end, and is bad: {reason}",
        phase="input",
        hint="fetch the file again. If the file is whole, end it with a line break or a delimiter",
        **location,
    )


@dataclass
class PairBlock:
    """Records as Python objects. It has the same methods as TextBlock."""

    split: Split
    records: Sequence[tuple[Any, Any]]
    texts: Sequence[str] | None = None
    """The line that each record was parsed from, if its reader keeps those."""
    then_bad: BadRecord | None = None
    """What follows these records in the file, if that is a bad one."""
    lacks_line_end: bool = False

    def __len__(self) -> int:
        return len(self.records) + (1 if self.then_bad else 0)

    def pairs(self) -> Iterable[tuple[Any, Any]]:
        return self.records

    def originals(self) -> Iterable[Any]:
        return self.texts or (copy.copy(value) for _, value in self.records)

    def lines(self, layout: LineLayout | None) -> bytes:
        separator = decode(layout.separator) if layout else "\t"
        lines = []
        for key, value in self.records:
            if layout is None:
                parts = [value]
            elif layout.key_only:
                parts = [key]
            else:
                parts = [part for part in (key, value) if part is not None]
            if parts:
                lines.append(command_bytes(tuple(parts), separator))
        return b"\n".join([*lines, b""])


@dataclass
class RawBlock:
    """Some of a file's bytes, decompressed, but not yet cut into lines."""

    split: Split
    data: bytes


Records = TextBlock | PairBlock
Block = Records | RawBlock


def from_jvm(messages: Iterable[bytes]) -> Iterator[TextBlock | RawBlock]:
    """Yield the blocks that BlockReader.java sent. Each is a header, then two for each column."""
    messages = iter(messages)
    for header in messages:
        *numbers, key_kind, value_kind, uri = decode(header).split(" ", 8)
        rank, start, length, skipped, lacks_line_end, had_bom = map(int, numbers)
        keys = Column(key_kind, sizes=next(messages), data=next(messages))
        values = Column(value_kind, sizes=next(messages), data=next(messages))
        split = Split(uri, start, length, rank)
        if value_kind == "raw":  # The block has at most one item.
            yield RawBlock(split, values.data[:-1])
        else:
            yield TextBlock(split, keys, values, skipped, bool(lacks_line_end), bool(had_bom))


def from_lines(split: Split, lines: Sequence[Line]) -> TextBlock:
    """Return the block that the JVM would have made of these lines."""
    offsets = array("q", [line.offset for line in lines])
    keys = Column(_OFFSETS, b"", offsets.tobytes())
    values = text_column([line.text for line in lines])
    return TextBlock(split, keys, values, lacks_line_end=bool(lines) and not lines[-1].has_end)


def text_column(items: Sequence[bytes]) -> Column:
    return Column("Text", array("i", map(len, items)).tobytes(), b"\n".join([*items, b""]))


def from_pairs(pairs: Iterable[Any]) -> Iterator[PairBlock]:
    """Yield a caller's RDD as blocks. They are small, since the records' sizes are unknown."""
    batch = []
    for pair in pairs:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise JobError(
                f"the input holds {short_repr(pair)}, which is not a (key, value) pair",
                hint="make pairs first, as with rdd.map(lambda value: (None, value))",
            )
        batch.append(pair)
        if len(batch) == _CALLERS_PAIRS_PER_BLOCK:
            yield PairBlock(Split(), batch)
            batch = []
    yield PairBlock(Split(), batch)


def from_step(pickles: Iterable[bytes]) -> Iterator[PairBlock]:
    """Yield one task's output from the step before, which PairWriter pickled, as blocks."""
    yield PairBlock(Split(), [])  # With this, a mapper command runs for an empty part too.
    for pickled in pickles:
        yield PairBlock(Split(), pickle.loads(pickled))
