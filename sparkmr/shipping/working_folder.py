"""A task's private folder, which holds the job's files and ends with the task."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator

from sparkmr.job_warnings import WORTH_CHECKING, Warnings
from sparkmr.shipping.bundle import Bundle

OUR_PREFIX = ".sparkmr-"
"""A file whose name starts with this is sparkmr's, and is not reported as the task's."""
SHIPPING_HINT = "a task sees only its own folder: ship what it needs with -files"

# Of what is shipped, a task gets copies up to these sizes, and links to the job's copy of the rest.
_MAX_COPY = 1 << 20
_MAX_ALL_COPIES = 16 << 20
_MAX_NAMES_REPORTED = 10


class WorkingFolder:
    """Holds the job's files. Files that a task makes or changes there are named in `warnings`."""

    def __init__(self, path: str, bundle: Bundle, warnings: Warnings) -> None:
        self.path = path
        self._bundle = bundle
        self._warnings = warnings
        self._fill()

    def renew(self) -> None:
        """Undo whatever has been done in the folder."""
        self.warn_of_changes()
        for entry in os.scandir(self.path):
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry.path)
            else:
                os.remove(entry.path)
        self._fill()

    def warn_of_changes(self) -> None:
        versions = _versions(self.path)
        changed = [name for name, now in versions.items() if self._before.get(name) != now]
        for name in sorted(changed)[:_MAX_NAMES_REPORTED]:
            self._warnings.add(WORTH_CHECKING, f"Deleted with a task's folder: {name}")
        if len(changed) > _MAX_NAMES_REPORTED:
            others = len(changed) - _MAX_NAMES_REPORTED
            self._warnings.add(WORTH_CHECKING, "Other files deleted with a task's folder", others)

    def _fill(self) -> None:
        _copy_or_link(self.path, self._bundle)
        self._before = _versions(self.path)


@contextlib.contextmanager
def working_folder(
    bundle: Bundle, parent: str | None, warnings: Warnings
) -> Iterator[WorkingFolder]:
    """Make the folder under `parent`, and delete it at the end of the block.

    The folder has a sibling named `tmp`, for files that are meant to be temporary.
    """
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as top:
        path = os.path.join(top, "work")
        os.mkdir(path)
        os.mkdir(temporary_folder(path))
        folder = WorkingFolder(path, bundle, warnings)
        yield folder
        folder.warn_of_changes()


def temporary_folder(folder: str) -> str:
    """Return the `tmp` that belongs to a working folder."""
    return os.path.join(os.path.dirname(folder), "tmp")


def _copy_or_link(folder: str, bundle: Bundle) -> None:
    budget = _MAX_ALL_COPIES
    for name, path in bundle.files.items():
        source = bundle.path(path)
        target = os.path.join(folder, name)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        is_small = os.path.isfile(source) and os.path.getsize(source) <= min(budget, _MAX_COPY)
        # A file that was not shipped may only share its name with one that the task writes.
        if is_small or name in bundle.unshipped:
            shutil.copyfile(source, target)
            os.chmod(target, 0o700)
            os.utime(target, (0, 0))  # Any change then shows, however coarse the disk's clock.
            budget -= os.path.getsize(target)
        else:
            os.symlink(source, target)


def _versions(folder: str) -> dict[str, tuple[int, int]]:
    """Return the size and the time of change of each file in a folder, by its relative path."""
    versions = {}
    for parent, subfolders, names in os.walk(folder):
        if "__pycache__" in subfolders:
            subfolders.remove("__pycache__")
        for name in names:
            if name.startswith(OUR_PREFIX):
                continue
            path = os.path.join(parent, name)
            status = os.lstat(path)
            versions[path.removeprefix(f"{folder}/")] = status.st_size, status.st_mtime_ns
    return versions
