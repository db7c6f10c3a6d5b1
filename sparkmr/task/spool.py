"""Blocks of bytes that wait in memory while they are few, and on disk when they are many."""

from collections.abc import Iterator
from typing import IO, NamedTuple


class Spool:
    class Place(NamedTuple):
        start: int
        size: int

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.waiting: list[Spool.Place] = []

    def add(self, block: bytes | memoryview) -> Place:
        place = self.Place(self._file.seek(0, 2), len(block))
        self._file.write(block)
        self.waiting.append(place)
        return place

    def read(self, place: Place) -> bytes:
        self._file.seek(place.start)
        return self._file.read(place.size)

    def drain(self) -> Iterator[bytes]:
        """Give up every block, in the order added."""
        if self.waiting:
            yield from map(self.read, self.waiting)
            self.waiting.clear()
            self._file.truncate(0)
