"""Show pyarrow one ORC stripe under a changed footer, so that it gives timestamps as numbers.

pyarrow reads a timestamp as nanoseconds on the wall clock of the writer's zone. So pyarrow fails
for a year such as 9999, and cannot tell the two passes of a repeated hour apart. The ORC file holds
more: the seconds since 2015, their fractions, and the zone's name. This module reads those three,
and orc_times.py joins them. The field numbers are those of orc_proto.proto, in the ORC
specification.
"""

import io
import os
from math import ceil
from typing import Any, BinaryIO, cast

from sparkmr.formats.columnar.orc_chunks import NO_COMPRESSION, as_plain_chunks, from_chunks
from sparkmr.formats.columnar.protobuf import Message

# Kinds of type, of stream, and of encoding.
_INT, _LONG, _TIMESTAMP, _DATE, _INSTANT = 3, 4, 9, 15, 18
_DATA, _UNUSED_STREAM = 1, 4
_DIRECT_V2 = 2

# The fields of the postscript, of the footer, of a stripe's entry, and of a stripe's footer.
_FOOTER_LENGTH, _COMPRESSION, _CHUNK_SIZE, _METADATA_LENGTH = 1, 2, 3, 5
_STRIPES, _TYPES, _ROWS, _STATISTICS = 3, 4, 6, 7
_OFFSET, _INDEX_LENGTH, _DATA_LENGTH, _STRIPE_FOOTER_LENGTH, _STRIPE_ROWS = 1, 2, 3, 4, 5
_STREAMS, _ENCODINGS, _WRITER_ZONE = 1, 2, 3
# The fields of a stream. A type and an encoding have their kind in the same place.
_KIND, _COLUMN, _LENGTH = 1, 2, 3
_VALUE_COUNT = 1  # In a column's statistics.


class OrcFooter:
    """The end of an ORC file, which describes its types and its stripes."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        size = file.seek(0, os.SEEK_END)
        postscript_start = size - 1 - self._read(size - 1, 1)[0]
        self._postscript = Message(self._read(postscript_start, size - 1 - postscript_start))
        length = self._postscript.number(_FOOTER_LENGTH)
        self._footer = self._read_message(postscript_start - length, length)
        self._kinds = [kind.number(_KIND) for kind in self._footer.messages(_TYPES)]

    def writer_zone(self, stripe: int) -> str:
        zone = self._stripe_footer(self._entry(stripe)).values(_WRITER_ZONE)
        return str(zone[0].decode()) if zone else "UTC"

    def stripe_with_numbers(self, stripe: int, dates_too: bool) -> BinaryIO:
        """Return a file of one stripe, in which a timestamp is its whole seconds since 2015."""
        new_kinds = {_TIMESTAMP: _LONG, _INSTANT: _LONG} | ({_DATE: _INT} if dates_too else {})
        entry = self._entry(stripe)
        return self._one_stripe(entry, self._stripe_footer(entry), b"", new_kinds)

    def stripe_with_fractions(self, stripe: int) -> BinaryIO:
        """Return a file of one stripe, in which every timestamp has 0 seconds, and its fraction."""
        entry = self._entry(stripe)
        stripe_footer = self._stripe_footer(entry)
        encodings = stripe_footer.messages(_ENCODINGS)
        streams = stripe_footer.messages(_STREAMS)
        more_data = b""
        for stream in list(streams):
            column = stream.number(_COLUMN)
            if stream.number(_KIND) == _DATA and self._kinds[column] in (_TIMESTAMP, _INSTANT):
                count = max(entry.number(_STRIPE_ROWS), self._values_in_file(column))
                zeros = self._in_chunks(_zeros(count, encodings[column]))
                new_stream = Message().set(_KIND, _DATA).set(_COLUMN, column)
                streams.append(new_stream.set(_LENGTH, len(zeros)))
                stream.set(_KIND, _UNUSED_STREAM)
                more_data += zeros
        stripe_footer.set(_STREAMS, *streams)
        new_kinds = {_TIMESTAMP: _INSTANT, _DATE: _INT}
        return self._one_stripe(entry, stripe_footer, more_data, new_kinds)

    def _one_stripe(
        self, entry: Message, stripe_footer: Message, more_data: bytes, new_kinds: dict[int, int]
    ) -> BinaryIO:
        """Return the file up to the end of a stripe's data, with a new end that has that stripe."""
        data_end = _data_end(entry)
        new_stripe_footer = self._in_chunks(bytes(stripe_footer.set(_WRITER_ZONE, b"GMT")))
        entry.set(_DATA_LENGTH, entry.number(_DATA_LENGTH) + len(more_data))
        entry.set(_STRIPE_FOOTER_LENGTH, len(new_stripe_footer))

        all_types = self._footer.messages(_TYPES)
        for each, kind in zip(all_types, self._kinds):
            each.set(_KIND, new_kinds.get(kind, kind))
        footer = self._footer.copy().set(_STRIPES, entry).set(_TYPES, *all_types).set(_STATISTICS)
        new_footer = self._in_chunks(bytes(footer.set(_ROWS, entry.number(_STRIPE_ROWS))))
        postscript = self._postscript.copy().set(_FOOTER_LENGTH, len(new_footer))
        new_postscript = bytes(postscript.set(_METADATA_LENGTH, 0))
        parts = [more_data, new_stripe_footer, new_footer, new_postscript]
        new_end = b"".join(parts) + bytes([len(new_postscript)])
        return cast(BinaryIO, _WithNewEnd(self._file, data_end, new_end))

    def _entry(self, stripe: int) -> Message:
        return Message(self._footer.values(_STRIPES)[stripe])

    def _stripe_footer(self, entry: Message) -> Message:
        return self._read_message(_data_end(entry), entry.number(_STRIPE_FOOTER_LENGTH))

    def _values_in_file(self, column: int) -> int:
        """Return a column's number of values. A column inside a list has more values than rows."""
        statistics = self._footer.values(_STATISTICS)
        return Message(statistics[column]).number(_VALUE_COUNT) if statistics else 0

    def _read(self, start: int, length: int) -> bytes:
        self._file.seek(start)
        return self._file.read(length)

    def _read_message(self, start: int, length: int) -> Message:
        return Message(
            from_chunks(self._read(start, length), self._postscript.number(_COMPRESSION))
        )

    def _in_chunks(self, data: bytes) -> bytes:
        if self._postscript.number(_COMPRESSION) == NO_COMPRESSION:
            return data
        return as_plain_chunks(data, self._postscript.number(_CHUNK_SIZE))


def _data_end(entry: Message) -> int:
    return sum(map(entry.number, (_OFFSET, _INDEX_LENGTH, _DATA_LENGTH)))


def _zeros(count: int, encoding: Message) -> bytes:
    """Return at least this many zeros, in the version of run-length encoding that a column has."""
    if encoding.number(_KIND) == _DIRECT_V2:
        return b"\xc1\xff\0\0" * ceil(count / 512)
    return b"\x7f\0\0" * ceil(count / 130)


class _WithNewEnd(io.RawIOBase):
    """The first `kept` bytes of a file, followed by other bytes."""

    def __init__(self, file: BinaryIO, kept: int, new_end: bytes) -> None:
        self._file, self._kept, self._new_end = file, kept, new_end
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        size = self._kept + len(self._new_end)
        self._position = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: size}[whence]
        self._position += offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        start, end = self._position, self._position + len(buffer)
        self._file.seek(min(start, self._kept))
        data = self._file.read(max(min(end, self._kept) - start, 0))
        data += self._new_end[max(start - self._kept, 0) : max(end - self._kept, 0)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
