"""Blocks as the Java bridge sends and takes them.

PySpark pays for each item that crosses between the JVM and Python. So BlockReader.java sends about
a megabyte of records at a time, as a column of keys and a column of values.
"""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, AnyStr, BinaryIO, NamedTuple, cast

from sparkmr.hadoop.lines import Line
from sparkmr.hadoop.record_text import decode, encode
from sparkmr.hadoop.splits import Split
from sparkmr.hadoop.writables import FROM_JAVA_TEXT
from sparkmr.served_files import Address, ServedFile

_OFFSETS = "offset"
_BYTES = "BytesWritable"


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

    def raw_items(self) -> list[bytes]:
        """Return the bytes of each item. A BytesWritable gives its content, and not its text."""
        return list(self.as_objects()) if self.kind == _BYTES else self.as_bytes()

    def as_lines(self) -> bytes:
        """Return the raw items, each followed by LF."""
        return b"\n".join([*self.raw_items(), b""]) if self.kind == _BYTES else self.data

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
    """Whether the last record is a file's last line and has no line end, as in a cut-off file."""
    had_bom: bool = False
    """Whether Hadoop took UTF-8's BOM off the file's first line."""

    def __len__(self) -> int:
        return len(self.values.sizes) // 4

    def pairs(self) -> Iterable[tuple[Any, Any]]:
        return zip(self.keys.as_objects(), self.values.as_objects())


@dataclass
class RawBlock:
    """Some of a file's bytes, decompressed, but not yet cut into lines."""

    split: Split
    data: bytes


@dataclass
class FileBlock:
    """A split that its format reads directly, from any position in the split's file."""

    split: Split
    open: Callable[[], BinaryIO]


def served(split: Split, address: Address) -> FileBlock:
    """Return the block for a file that the JVM offers."""
    return FileBlock(split, lambda: cast(BinaryIO, ServedFile(address)))


def from_jvm(
    messages: Iterable[bytes], pieces: Mapping[int, object], source: int, first_rank: int
) -> Iterator[TextBlock | RawBlock | FileBlock]:
    """Yield the blocks that BlockReader.java sent.

    A block is five messages: a header, and then the sizes and the data of each column.

    `pieces` maps a split's rank to its `Split.piece`. `source` is the index of the splits' source.
    Java counts ranks within one source, so `first_rank` is added to each rank.
    """
    messages = iter(messages)
    for header in messages:
        *numbers, key_kind, value_kind, uri = decode(header).split(" ", 8)
        rank, start, length, skipped, lacks_line_end, had_bom = map(int, numbers)
        keys = Column(key_kind, sizes=next(messages), data=next(messages))
        values = Column(value_kind, sizes=next(messages), data=next(messages))
        split = Split(uri, start, length, first_rank + rank, piece=pieces.get(rank), source=source)
        if value_kind == "raw":  # The block has at most one item.
            yield RawBlock(split, values.data[:-1])
        elif value_kind == "served":
            yield served(split, Address.parse(decode(values.data)))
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


def for_subfolder(name: str, block: bytes) -> bytes:
    """Return a block of output that BlockWriter.java writes to a subfolder of the output."""
    return encode(name) + b"\0" + block


def split_subfolder(block: bytes) -> tuple[str, bytes]:
    """Return the subfolder's name and the data of a block that `for_subfolder` made."""
    name, _, data = block.partition(b"\0")
    return decode(name), data
