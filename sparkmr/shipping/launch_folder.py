"""What a local task's working folder gets from the folder where sparkmr was launched.

Hadoop's local runner runs commands in the launch folder itself, so local jobs often ship nothing.
sparkmr gives such jobs copies of small files, up to the limits below. The other files are absent,
as every unshipped file is on a cluster.
"""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

_MAX_FILE_SIZE = 1 << 20
_MAX_TOTAL_SIZE = 16 << 20
_COST_OF_A_FILE = 32 << 10
_MAX_FILES_IN_SUBFOLDER = 100
_MAX_INPUT_FILES = 16


def launch_folder_files(inputs: Iterable[str]) -> dict[str, str]:
    """Return the files to copy, from their relative paths to their absolute ones."""
    input_names = {os.path.relpath(path) for pattern in inputs for path in glob.glob(pattern)}
    candidates = []
    input_files = []
    for name in sorted(os.listdir(), key=_importance):
        if name in input_names:
            input_files += _files_in(name)
        elif not (name.startswith(".") and os.path.isdir(name)):
            candidates += _files_in(name)
    if len(input_files) <= _MAX_INPUT_FILES:  # Each task would copy all of many input files.
        candidates += input_files

    chosen = {}
    budget = _MAX_TOTAL_SIZE
    for path in candidates:
        with suppress(FileNotFoundError):  # Another program may be at work in the folder.
            size = os.path.getsize(path)
            if size <= min(budget, _MAX_FILE_SIZE):
                chosen[path] = os.path.abspath(path)
                budget -= size + _COST_OF_A_FILE
    return chosen


def _importance(name: str) -> tuple[bool, bool, str]:
    """Sort scripts first, then other files, then folders, since only so much is copied."""
    is_script = name.endswith((".py", ".sh"))
    return not is_script, os.path.isdir(name), name


def _files_in(path: str) -> list[str]:
    """Return the readable files at or under a path, or none of them if the folder is large."""
    entries = list(islice(_walk(path), _MAX_FILES_IN_SUBFOLDER + 1))
    if len(entries) > _MAX_FILES_IN_SUBFOLDER:
        return []
    return [entry for entry in entries if os.path.isfile(entry) and os.access(entry, os.R_OK)]


def _walk(path: str) -> Iterator[str]:
    yield path
    if os.path.isdir(path) and os.access(path, os.R_OK | os.X_OK):
        with suppress(FileNotFoundError):
            for name in os.listdir(path):
                yield from _walk(os.path.join(path, name))
