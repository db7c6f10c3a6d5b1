"""Split, a range of an input file, and the order of a job's splits."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

HADOOP_SPLIT_SIZE = 128 << 20


class Split(NamedTuple):
    """A range of one input file's bytes. Records that come from no file have the empty Split()."""

    uri: str = ""
    start: int = 0
    length: int = 0
    number: int = 0
    """The split's number, which is unique in the job even if a file is given twice."""
    hosts: tuple[str, ...] = ()
    """The hosts that have the split's block. Only the driver knows the hosts."""
    piece: Any = None
    """If the format has cut the file itself, what the format must know to read this range."""
    source: int = 0
    """The index of the split's source. A task reads only one source."""

    @property
    def file(self) -> str | None:
        """The file as users see it: a plain path on local disk, or else its URI."""
        return self.uri.removeprefix("file:") or None


def in_input_order(splits: Iterable[Split], inputs: Sequence[str]) -> list[Split]:
    """Sort splits by the input that they come from, then by file name, then by their start.

    `inputs` are the URIs of files and folders, as they were given. A file that several of them
    hold has its splits that many times.
    """
    ranks_of: dict[str, list[int]] = defaultdict(list)
    for rank, uri in enumerate(inputs):
        ranks_of[uri.rstrip("/")].append(rank)
    times_seen: Counter[tuple[str, int]] = Counter()

    def place(split: Split) -> tuple[int, str, int]:
        ranks = sorted(rank for holder in _holders(split) for rank in ranks_of.get(holder, ()))
        if not ranks:  # The split is not a file's, so it keeps the order that its format gave.
            return len(inputs), "", 0
        repeat = times_seen[split.uri, split.start]
        times_seen[split.uri, split.start] += 1
        return ranks[min(repeat, len(ranks) - 1)], split.uri, split.start

    return sorted(splits, key=place)


def by_input_and_file(splits: Iterable[Split], inputs: Sequence[str]) -> list[list[list[Split]]]:
    """Group splits that are in the input's order: by input, and within that by file."""
    given = {uri.rstrip("/") for uri in inputs}

    def input_of(split: Split) -> str | None:
        return next((holder for holder in _holders(split) if holder in given), None)

    return [
        [list(of_file) for _, of_file in groupby(of_input, attrgetter("uri"))]
        for _, of_input in groupby(splits, input_of)
    ]


def _holders(split: Split) -> list[str]:
    """Return the URI of each folder that a split's file lies in, and then the file's own."""
    parts = split.uri.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]


class InputFile(NamedTuple):
    """A whole file, as its file system describes it."""

    uri: str
    size: int
    modified: int
    """In milliseconds since 1970."""
