"""Read local files into blocks with no JVM, for -preview."""

import zlib
from collections.abc import Iterator

from sparkmr.bridge_blocks import RawBlock
from sparkmr.errors import JobError
from sparkmr.hadoop import codecs
from sparkmr.hadoop.paths import file_uri
from sparkmr.hadoop.splits import Split

_CHUNK_SIZE = 1 << 13


def read_file(path: str) -> Iterator[RawBlock]:
    """Yield a file as one split. It reads only as far as is asked."""
    split = Split(file_uri(path))
    yield RawBlock(split, b"")  # Even an empty file gives a block.
    try:
        with codecs.open_decompressed(path) as file:
            while chunk := file.read1(_CHUNK_SIZE):
                yield RawBlock(split, chunk)
    except (OSError, EOFError, zlib.error) as error:
        raise JobError(f"cannot read {path}: {error}", file=path) from None
