"""A small Streaming job, with its input."""

import bz2
import gzip
import shlex
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

COMPRESS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".deflate": zlib.compress,
}

# Flags and their values. Those that only make sense together share a tuple.
Option = tuple[str, ...]


@dataclass(frozen=True)
class Job:
    # Each file's lines, with their endings.
    files: dict[str, list[bytes]]
    # The mapper, the reducer and what they cannot do without.
    core: Option
    shuffle: list[Option]
    output: list[Option]
    # The reducer writes a record for each one that it reads, so Hadoop's open order shows.
    record_for_record: bool = False
    # The files are first turned into SequenceFiles.
    sequence_input: bool = False

    def arguments(self, *overrides: str, with_output: bool = True) -> list[str]:
        """Generic options come first. Of a repeated flag Hadoop takes the first: the override."""
        options = [overrides, self.core, *self.shuffle, *(self.output if with_output else [])]
        pairs = [pair for option in options for pair in zip(option[::2], option[1::2])]
        pairs.sort(key=lambda pair: pair[0] != "-D")
        # A flag that takes no value is paired with an empty one.
        return [word for pair in pairs for word in pair if word]

    def contents(self) -> dict[str, bytes]:
        return {
            name: COMPRESS.get(Path(name).suffix, bytes)(b"".join(lines))
            for name, lines in self.files.items()
        }

    def has_tied_splits(self) -> bool:
        """Hadoop numbers splits of one size in the order in which the folder lists them."""
        return len(set(map(len, self.contents().values()))) < len(self.files)

    def __str__(self) -> str:
        note = " (as SequenceFiles)" if self.sequence_input else ""
        files = (f"  input/{name}{note}: {b''.join(lines)!r}" for name, lines in self.files.items())
        return "\n".join([f"  {shlex.join(self.arguments())}", *files])
