"""Tell which files in an output folder a job wrote, and whether any of them is missing."""

import contextlib
import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from sparkmr.errors import JobError
from sparkmr.hadoop.codecs import SUFFIXES
from sparkmr.hadoop.paths import MARKER, is_litter

FILE_LIST = ".sparkmr-files"
"""A JSON list of all that a job wrote under unusual names. Absent if there is nothing to list."""

FOLDER_LIST = ".sparkmr-folder"
"""The list of one folder that -overwritePartitions wrote: {"folder": PATH, "files": [...]}."""

JOURNAL = ".sparkmr-publishing"
"""The folder in which -overwritePartitions notes what it is replacing."""

SIDE_FOLDERS = ("_bad", "_files")
"""Where -overwritePartitions keeps each run's bad records, and its other side files."""

TABLE_LOGS = {
    "_delta_log": "a Delta table",
    ".hoodie": "a Hudi table",
    "_spark_metadata": "the folder of a streaming sink",
}
"""The folders that show a table in which only a log says which files count."""

_LOST = (
    "the committer has lost the file, or the folder is not on a file system that every node shares"
)
_TASK_NUMBER = re.compile(r"(?:-[mr]|part)-(\d{5,})")
_CODECS = "|".join(map(re.escape, SUFFIXES))
_USUAL_NAME = re.compile(rf"{MARKER}|part-([mr]-)?\d{{5,}}({_CODECS})?")


def in_part_order(names: Iterable[str]) -> list[str]:
    """Sort the names of parts by their numbers.

    >>> in_part_order(["part-100000", "part-99999"])
    ['part-99999', 'part-100000']
    """
    return sorted(names, key=lambda name: (len(name), name))


def unusual(entries: Iterable[str]) -> list[str]:
    """Return the entries that are not part files or _SUCCESS, and so must be listed."""
    return sorted(entry for entry in entries if not _USUAL_NAME.fullmatch(entry))


def listed(entries: Collection[str], read: Callable[[str], bytes]) -> set[str]:
    """Return the paths that the file lists among `entries` name, and the journal's entries."""
    known = {entry for entry in entries if entry.startswith(f"{JOURNAL}/")}
    if known:  # A rerun may have left these empty.
        known.update(f"{folder}/" for folder in SIDE_FOLDERS)
    for entry in entries:
        folder, slash, name = entry.rpartition("/")
        with contextlib.suppress(ValueError, TypeError, KeyError):  # A list may be damaged.
            if entry == FILE_LIST:
                known.update(json.loads(read(entry)))
            elif name == FOLDER_LIST:
                of_folder = json.loads(read(entry))
                # A list that names another folder belongs to a nested table.
                if folder in ("", of_folder["folder"]):
                    known.update(folder + slash + file for file in [name, *of_folder["files"]])
                    known.update(entry[: each.end()] for each in re.finditer("/", entry))
    return known


def foreign(entries: Iterable[str], listed: Collection[str]) -> list[str]:
    """Return the entries that no job is known to have written, except litter like .DS_Store."""
    known = {FILE_LIST, *listed}
    # Hadoop's local file system keeps a file's checksum beside it, as .NAME.crc.
    names = (re.sub(r"(^|/)\.([^/]+)\.crc$", r"\1\2", entry) for entry in entries)
    return [name for name in unusual(names) if name not in known and not is_litter(name)]


def check_committed(written: Sequence[str], committed: Mapping[str, int]) -> None:
    """Raise JobError unless every file that a task wrote was committed, with the same size.

    `written` has "SIZE PATH" for each file. A task whose Java OutputFormat chooses the file names
    gives "? NUMBER" instead. Such a task needs a file with the task's number in its name, or else a
    file with no number.
    """
    sizes: dict[str, int] = {}
    tasks = set()
    for entry in written:
        size, _, name = entry.partition(" ")
        if size == "?":
            tasks.add(int(name))
        elif name in sizes:
            raise JobError(f"the output would have two files named {name}, from two tasks")
        elif not name.endswith("/"):
            sizes[name] = int(size)
    for name in sizes:
        if committed.get(name) != sizes[name]:
            raise part_missing(name)

    others = [
        _TASK_NUMBER.search(name)
        for name, size in committed.items()
        if size and name not in sizes and name[0] not in "._" and not name.endswith("/")
    ]
    without_a_file = sorted(tasks - {int(number[1]) for number in others if number})
    if len(without_a_file) > others.count(None):
        raise part_missing(f"the file of task {without_a_file[0]}")


def part_missing(name: str) -> JobError:
    return JobError(f"{name} is not in the output as it was written", hint=_LOST)
