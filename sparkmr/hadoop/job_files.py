"""The files that a job wrote in its output folder: whether any is missing, and which are others."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from sparkmr.errors import JobError
from sparkmr.hadoop.codecs import SUFFIXES

MARKER = "_SUCCESS"

FILE_LIST = ".sparkmr-files"
"""A JSON list of the files and folders that a job wrote, if any lacks one of the usual names."""

_LOST = "the committer has lost it, or the folder is not on a file system that every node shares"
_CODECS = "|".join(map(re.escape, SUFFIXES))
_USUAL_NAME = re.compile(rf"{MARKER}|part-([mr]-)?\d{{5,}}({_CODECS})?")


def unusual(entries: Iterable[str]) -> list[str]:
    """Return the entries that are not part files or _SUCCESS, and so must be listed."""
    return sorted(entry for entry in entries if not _USUAL_NAME.fullmatch(entry))


def foreign(entries: Iterable[str], listed: Collection[str]) -> list[str]:
    """Return the entries that the job is not known to have written."""
    known = {FILE_LIST, *listed}
    # Hadoop's local file system keeps a file's checksum beside it, as .NAME.crc.
    names = (re.sub(r"(^|/)\.([^/]+)\.crc$", r"\1\2", entry) for entry in entries)
    return [name for name in unusual(names) if name not in known]


def check_committed(written: Sequence[str], committed: Mapping[str, int]) -> None:
    """Raise JobError unless all that the tasks wrote is among the committed files and their sizes.

    `written` has "SIZE PATH" for each file, and "?" for each task whose files have no known names.
    """
    names = set()
    for entry in written:
        size, _, name = entry.partition(" ")
        if entry == "?" or name.endswith("/"):
            continue
        if name in names:
            raise JobError(f"the output would have two files named {name}, from two tasks")
        if committed.get(name) != int(size):
            raise part_missing(name)
        names.add(name)

    others = [name for name in committed if name not in names and name[0] not in "._"]
    files, tasks = sum(1 for name in others if not name.endswith("/")), written.count("?")
    if files < tasks:
        raise JobError(
            f"{tasks:,} task(s) wrote files, and only {files:,} of those are in the output",
            hint=_LOST,
        )


def part_missing(name: str) -> JobError:
    return JobError(f"{name} is not in the output as its task wrote it", hint=_LOST)
