"""Put a new folder in an old one's place, in a way that can be undone."""

import ctypes
import os
from typing import Literal

from sparkmr.errors import JobError
from sparkmr.hadoop import paths
from sparkmr.spark.io.destination import Destination, LostRace
from sparkmr.spark.io.file_systems import FAILURES, FileSystems

_CURRENT_FOLDER = -100  # AT_FDCWD
_EXCHANGE = 2  # RENAME_EXCHANGE


class CannotUndo(JobError):
    """The old folder could not be put back."""


def exchange(one_uri: str, other_uri: str) -> bool:
    """Give two folders each other's names in one step, if they are on Linux's local disk."""
    one, other = paths.local_path(one_uri), paths.local_path(other_uri)
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    if one is None or other is None or rename is None:
        return False
    names = _CURRENT_FOLDER, os.fsencode(one), _CURRENT_FOLDER, os.fsencode(other)
    return bool(rename(*names, _EXCHANGE) == 0)


class Swap:
    """Replaces one folder: by `exchange` if that is possible, and otherwise by two renames.

    On an object store, each rename may stop halfway.
    """

    def __init__(self, file_systems: FileSystems, *, target: str, new: str, aside: str) -> None:
        self._file_systems = file_systems
        self._target = target
        self._new = new
        self._aside = aside
        self._target_is: Literal["old", "exchanged", "new", "another run's"] = "old"

    def run(self, files: dict[str, int] | None) -> None:
        """Replace the folder with the new folder of these files. With None, only remove it."""
        if files and exchange(self._target, self._new):
            self._target_is = "exchanged"
            return
        if self._file_systems.exists(self._target):
            self._file_systems.make_folder(self._aside.rpartition("/")[0])
            if not self._file_systems.rename(self._target, self._aside):
                raise JobError(f"cannot move the old {self._target.removeprefix('file:')} aside")
        if not files:
            return
        self._target_is = "new"
        try:
            place = Destination(self._file_systems, self._target, overwrite=False)
            place.rename_into_place(self._new, files)
        except LostRace:
            self._target_is = "another run's"
            raise

    def undo(self) -> None:
        try:
            if self._target_is == "exchanged" and not exchange(self._target, self._new):
                raise OSError("the folders cannot be exchanged")
            if self._target_is == "new":
                self._file_systems.delete(self._target)
            if self._target_is in ("old", "new"):
                self._file_systems.move_missing(self._aside, self._target)
        except FAILURES as error:
            raise CannotUndo(
                f"the job has failed, and cannot put the old {self._target} back",
                hint=f"run the job again. Until then, look for the old files in {self._aside}",
                detail=str(error),
            ) from None
