"""The chunks in which a compressed ORC file keeps its footers.

A chunk's header is three bytes: twice the chunk's length, plus 1 if the chunk is not compressed.
"""

import zlib

import pyarrow as pa

from sparkmr.formats.columnar.protobuf import read_varint

NO_COMPRESSION, _ZLIB, _SNAPPY, _LZ4, _ZSTD, _BROTLI = 0, 1, 2, 4, 5, 6


def from_chunks(data: bytes, compression: int) -> bytes:
    if compression == NO_COMPRESSION:
        return data
    parts = []
    while data:
        length, is_plain = divmod(int.from_bytes(data[:3], "little"), 2)
        chunk, data = data[3 : 3 + length], data[3 + length :]
        parts.append(chunk if is_plain else _decompress(chunk, compression))
    return b"".join(parts)


def as_plain_chunks(data: bytes, chunk_size: int) -> bytes:
    chunks = (data[start : start + chunk_size] for start in range(0, len(data), chunk_size))
    return b"".join((2 * len(chunk) + 1).to_bytes(3, "little") + chunk for chunk in chunks)


def _decompress(chunk: bytes, compression: int) -> bytes:
    if compression == _ZLIB:
        return zlib.decompress(chunk, wbits=-15)
    if compression == _SNAPPY:
        return bytes(pa.decompress(chunk, read_varint(chunk, 0)[0], "snappy"))
    if compression == _LZ4:
        return bytes(pa.decompress(chunk, _lz4_size(chunk), "lz4_raw"))
    if compression in (_ZSTD, _BROTLI):
        codec = "zstd" if compression == _ZSTD else "brotli"
        return bytes(pa.CompressedInputStream(pa.BufferReader(chunk), codec).read())
    raise ValueError("its times are compressed with LZO; leave them out with -inputColumns")


def _lz4_size(block: bytes) -> int:
    """Return an LZ4 block's size once decompressed, which pyarrow must be told.

    Each sequence is a token with two lengths, some literal bytes, and a match of earlier bytes.
    """

    def whole_length(length: int, at: int) -> tuple[int, int]:
        goes_on = length == 15
        while goes_on:
            length, goes_on, at = length + block[at], block[at] == 255, at + 1
        return length, at

    size = at = 0
    while True:
        literals, match = divmod(block[at], 16)
        literals, at = whole_length(literals, at + 1)
        size, at = size + literals, at + literals
        if at >= len(block):
            return size
        match, at = whole_length(match, at + 2)
        size += match + 4
