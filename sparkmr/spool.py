"""A store of byte blocks, kept in a temporary file."""

import os
from collections.abc import Iterator
from typing import IO, NamedTuple

from sparkmr.errors import SPILLS, writing_to


class Extent(NamedTuple):
    """Where a block lies in its spool."""

    start: int
    size: int


class Spool:
    """Keeps blocks in the order that they are added, and reads any of them back."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.extents: list[Extent] = []
        """Where each block lies, oldest first."""

    def add(self, block: bytes | memoryview) -> Extent:
        with writing_to(SPILLS):
            extent = Extent(self._file.seek(0, os.SEEK_END), len(block))
            self._file.write(block)
            self._file.flush()  # A full disk shows now, and not at a later read.
        self.extents.append(extent)
        return extent

    def read(self, extent: Extent) -> bytes:
        self._file.seek(extent.start)
        return self._file.read(extent.size)

    def drain(self) -> Iterator[bytes]:
        """Yield every block, oldest first, and leave the spool empty."""
        if self.extents:
            yield from map(self.read, self.extents)
            self.extents.clear()
            self._file.truncate(0)

    def close(self) -> None:
        """Close the spool's file early, for a spool that is not needed to the end of its task."""
        self._file.close()
