"""Read local files into blocks with no JVM, for -preview."""

import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

from sparkmr.bridge_blocks import FileBlock, RawBlock
from sparkmr.errors import JobError
from sparkmr.hadoop import codecs
from sparkmr.hadoop.paths import file_uri
from sparkmr.hadoop.splits import Split

_CHUNK_SIZE = 1 << 13


def read_file(path: str, source: int = 0) -> Iterator[RawBlock]:
    """Yield a file's blocks as one split. The file is read only as far as the caller asks."""
    split = Split(file_uri(path), source=source)
    yield RawBlock(split, b"")  # Even an empty file gives a block.
    try:
        with codecs.open_decompressed(path) as file:
            while chunk := file.read1(_CHUNK_SIZE):
                yield RawBlock(split, chunk)
    except (OSError, EOFError, zlib.error) as error:
        raise JobError(f"cannot read {path}: {error}", file=path) from None


def open_file(path: str, source: int = 0) -> Iterator[FileBlock]:
    """Yield a file as one split, for a format that reads what it needs."""
    split = Split(file_uri(path), length=os.path.getsize(path), source=source)
    yield FileBlock(split, lambda: open(path, "rb"))  # noqa: SIM115


class FilesOnDisk:
    """The ListedFiles of core/format.py, for local files."""

    def __init__(self, inputs: Iterable[str], paths: Iterable[str]) -> None:
        self.inputs = list(map(file_uri, inputs))
        self.uris = list(dict.fromkeys(map(file_uri, paths)))

    def open(self, uri: str) -> BinaryIO:
        return open(uri.removeprefix("file:"), "rb")

    def first_existing(self, uris: Sequence[str]) -> str | None:
        return next((uri for uri in uris if os.path.exists(uri.removeprefix("file:"))), None)

    def names_in(self, folder_uri: str) -> Iterable[str]:
        return os.listdir(folder_uri.removeprefix("file:"))
