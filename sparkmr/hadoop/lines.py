"""Cut bytes into lines as Hadoop's LineReader does.

LF, CRLF and a lone CR each end a line, unless a delimiter is given in their place. This reads a
command's output, the input of runs that have no JVM, and what Hadoop's own reader cannot cut.
"""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sparkmr.hadoop.record_text import encode

_CR = 13  # An int is found in bytes much sooner than b"\r" is.


class LineTooLong(Exception):
    """A line is longer than the limit. `offset` is the byte at which it starts."""

    def __init__(self, offset: int) -> None:
        super().__init__(offset)
        self.offset = offset


class Line(NamedTuple):
    offset: int
    text: bytes
    """The line without its line end."""
    size: int
    """The line's size with its line end."""
    has_end: bool


def read_lines(
    chunks: Iterable[bytes], limit: int, delimiter: bytes | None = None
) -> Iterator[list[Line]]:
    """Yield the lines, about a chunk of them at a time. A leading BOM is dropped.

    >>> batches = read_lines([b"a\\r", b"\\nb", b"c\\rd"], limit=10)
    >>> [(line.offset, line.text) for lines in batches for line in lines]
    [(0, b'a'), (3, b'bc'), (6, b'd')]
    """
    end_size = len(delimiter or b"\r\n")
    offset = 0
    for data in whole_lines(chunks, limit + end_size, delimiter=delimiter):
        lines = []
        for text, size in _split(data, delimiter):
            if len(text) > limit:
                raise LineTooLong(offset)
            bare = text if offset else text.removeprefix(BOM_UTF8)
            lines.append(Line(offset, bare, size, has_end=size > len(text)))
            offset += size
        yield lines


def needs_whole_file(delimiter: str) -> bool:
    """Tell whether Hadoop's own reader can lose its place among records with this delimiter.

    Where the first byte recurs, as in `--`, a split cannot tell where a delimiter starts.
    """
    data = encode(delimiter)
    return data[0] in data[1:]


def whole_lines(
    chunks: Iterable[bytes], limit: int, *, min_size: int = 1, delimiter: bytes | None = None
) -> Iterator[bytes]:
    """Regroup chunks of bytes so that each ends where a line ends. No byte is changed.

    Every chunk but the last holds at least `min_size` bytes. LineTooLong is raised as soon as more
    than `limit` bytes have come with no line end, so memory stays bounded.
    """
    pending = bytearray()
    offset = 0  # Where `pending` starts in the whole stream.
    complete = 0  # How many bytes of `pending` are whole lines.
    for chunk in chunks:
        # A line end may begin in the chunk before.
        search_from = max(complete, len(pending) - len(delimiter or b"\r\n"))
        pending += chunk
        complete = _after_last_end(pending, search_from, delimiter) or complete
        if complete >= min_size:
            yield bytes(pending[:complete])
            del pending[:complete]
            offset += complete
            complete = 0
        if len(pending) - complete > limit:
            raise LineTooLong(offset + complete)
    if pending:
        yield bytes(pending)


def end_with_lf(lines: bytes) -> bytes:
    """Return whole lines with LF as the end of each, the last one included."""
    if _CR in lines:
        lines = lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return lines if lines.endswith(b"\n") else lines + b"\n"


def _after_last_end(data: bytearray, start: int, delimiter: bytes | None) -> int:
    """Return the index after the last line end from `start` on, or 0 if there is none."""
    if delimiter is None:
        # A CR at the very end may be the first half of a CRLF, so it does not count yet.
        return max(data.rfind(b"\n", start), data.rfind(b"\r", start, -1)) + 1
    # A delimiter such as `--` can overlap itself, so it must be looked for from the left.
    after = 0
    while (found := data.find(delimiter, max(start, after))) >= 0:
        after = found + len(delimiter)
    return after


def _split(lines: bytes, delimiter: bytes | None) -> Iterator[tuple[bytes, int]]:
    """Yield each line without its end, and its size with it."""
    if delimiter is None:
        for line in lines.splitlines(keepends=True):
            yield line.rstrip(b"\r\n"), len(line)
    else:
        *ended, rest = lines.split(delimiter)
        for line in ended:
            yield line, len(line) + len(delimiter)
        if rest:
            yield rest, len(rest)
