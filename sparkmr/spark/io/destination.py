"""Put a finished folder in its place, whole or not at all, and replace only what a job wrote."""

import errno
import json
import os
from collections.abc import Iterable, Mapping, Sequence

from py4j.protocol import Py4JJavaError

from sparkmr import job_files
from sparkmr.errors import JobError, UsageError
from sparkmr.hadoop import paths
from sparkmr.spark.io import overlap, protection
from sparkmr.spark.io.file_systems import FileSystems

SideFiles = Sequence[tuple[str, str]]
"""The URI of each file that tasks have put beside their parts, and its name in the output."""


class LostRace(JobError):
    """Something else has taken the name that a finished folder was to get."""


class Destination:
    """The place where a job's output is to appear, on any Hadoop file system."""

    def __init__(
        self, file_systems: FileSystems, path: str, *, overwrite: bool, has_subfolders: bool = False
    ) -> None:
        self.uri = file_systems.resolve(path)  # A link to a folder stays a link.
        self.name = self.uri.removeprefix("file:")
        """The place as messages name it."""
        if not next(paths.parents(self.uri), None):
            raise UsageError(
                f"{self.name} is a root, and a job needs a hidden folder beside its output",
                hint=f"write to a folder in it, such as {self.name.rstrip('/')}/result",
            )
        self._file_systems = file_systems
        self._overwrite = overwrite
        self._has_subfolders = has_subfolders

    def sibling(self, name: str) -> str:
        """Return the URI of this name in the same parent folder, from where a rename is quick."""
        return f"{self.uri.rpartition('/')[0]}/{name}"

    def check(self, inputs: Sequence[str] = (), input_files: Sequence[str] = ()) -> None:
        """Raise UsageError if the folder exists and must not be replaced.

        `inputs` are the folders, files and patterns given, and `input_files` the files to be read.
        """
        if not self._exists():
            return
        if not self._overwrite:
            raise paths.output_exists_error(self.name, self._has_subfolders)
        if uri := overlap.first_inside(self._file_systems, [self.uri], inputs, input_files):
            raise UsageError(f"-overwrite would delete the input {uri.removeprefix('file:')}")
        if not self._file_systems.is_folder(self.uri):
            raise UsageError(
                f"-overwrite replaces a job's output folder, and {self.name} is a file"
            )
        protection.check_inside(self._file_systems, self.uri)
        if foreign := self._foreign_files(self.uri):
            raise self.holds_foreign_file("-overwrite", self.name, foreign[0])

    @staticmethod
    def holds_foreign_file(flag: str, folder: str, file: str) -> UsageError:
        return UsageError(
            f"{flag} will not replace {folder}: it holds {file}, which is not known as a job's own",
            hint="move that file or folder away, or delete the folder yourself",
        )

    def prepare_replacement(self, new_uri: str) -> None:
        """Give a new folder the protection of the output that it is to replace, if any."""
        if not self._file_systems.is_folder(self.uri):
            return
        if local := paths.local_path(new_uri):
            _check_replaceable(self.name, local)
        protection.copy(self._file_systems, self.uri, new_uri)

    def put_in_place(
        self, new_uri: str, work_folders: tuple[str, ...], side_files: SideFiles
    ) -> None:
        """Rename a finished folder to this name. If that fails, an older output is put back.

        Every path that starts with one of the `work_folders` is left out, even if a task makes it
        again.
        """
        self._move_in(new_uri, side_files)
        self._delete_all(new_uri, work_folders)
        contents = self._file_systems.contents(new_uri)
        entries = {name: contents[name] for name in contents if not name.startswith(work_folders)}
        # This can fail, so it precedes any move.
        entries |= self._write_file_list(new_uri, entries)
        if not self._overwrite or not self._exists():
            self.rename_into_place(new_uri, entries, work_folders)
            return
        self.check()  # The folder may have gained other files while the job ran.
        old_uri, old_marker = self._move_aside()
        try:
            self.rename_into_place(new_uri, entries, work_folders)
        except BaseException:
            if not self._exists() and self._file_systems.rename(old_uri, self.uri):
                self._put_marker(old_marker)
            raise
        self._file_systems.delete(old_uri)

    def delete(self) -> None:
        """Delete the folder. The folder is renamed first, so that a part of it is never seen."""
        old_uri, _ = self._move_aside()
        self._file_systems.delete(old_uri)

    def _exists(self) -> bool:
        return self._file_systems.exists(self.uri)

    def _foreign_files(self, uri: str) -> list[str]:
        """Return what a folder holds that no job is known to have written."""
        entries = self._file_systems.contents(uri)
        listed = job_files.listed(entries, lambda name: self._file_systems.read(f"{uri}/{name}"))
        return job_files.foreign(entries, listed)

    def _move_in(self, new_uri: str, side_files: SideFiles) -> None:
        for uri, name in side_files:
            target = f"{new_uri}/{name}"
            self._file_systems.make_folder(target.rpartition("/")[0])
            if self._file_systems.exists(target) or not self._file_systems.rename(uri, target):
                raise JobError(
                    f"the output would have two files named {name}",
                    hint="put $mapreduce_task_id in each file name in mapreduce_task_output_dir",
                )

    def _write_file_list(self, folder_uri: str, entries: Iterable[str]) -> dict[str, int]:
        """List any unusual names in the folder, for a later -overwrite. Return the list's entry."""
        if not (unusual := job_files.unusual(entries)):
            return {}
        file_list = json.dumps(unusual).encode()
        self._file_systems.write(f"{folder_uri}/{job_files.FILE_LIST}", file_list)
        return {job_files.FILE_LIST: len(file_list)}

    def _delete_all(self, folder_uri: str, names: Iterable[str]) -> None:
        for name in names:
            self._file_systems.delete(f"{folder_uri}/{name}")

    def rename_into_place(
        self, new_uri: str, entries: Mapping[str, int], work_folders: Iterable[str] = ()
    ) -> None:
        """Rename the folder, check that all of its files have arrived, and write _SUCCESS last."""
        file_systems = self._file_systems
        lost_race = LostRace(
            f"another run, or a task, made {self.name} first, so the result was dropped"
        )
        marker = self._take_marker(new_uri)
        if self._exists():
            raise lost_race
        try:
            is_renamed = file_systems.rename(new_uri, self.uri)
        except Py4JJavaError:
            if not file_systems.exists(f"{self.uri}/{paths.MARKER}"):
                file_systems.delete(self.uri)  # An object store may have copied some parts.
            raise
        # On HDFS, a rename onto a folder that has just appeared moves ours inside that one.
        if not is_renamed or file_systems.delete(f"{self.uri}/{new_uri.rpartition('/')[2]}"):
            raise lost_race
        self._delete_all(self.uri, work_folders)  # No task knows the folder by this name.
        if missing := self._missing(entries):
            raise job_files.part_missing(missing[0])
        self._put_marker(marker)

    def _move_aside(self) -> tuple[str, bytes | None]:
        """Give the folder a hidden name. Return that URI, and the marker that the folder had."""
        # This name is not the run's own, so that no clearing up after a kill deletes the folder.
        old_uri = self.sibling(f"{paths.temporary_name()}-old")
        marker = self._take_marker(self.uri)
        entries = self._file_systems.contents(self.uri)
        try:
            if not self._file_systems.rename(self.uri, old_uri):
                raise JobError(f"cannot move the old {self.name} aside, so it was left as it is")
        except BaseException:
            if self._exists() and not self._missing(entries):
                self._put_marker(marker)
                self._file_systems.delete(old_uri)
            raise
        return old_uri, marker

    def _missing(self, entries: Mapping[str, int]) -> list[str]:
        """Return the files, _SUCCESS apart, that the folder lacks or has with another size."""
        found = self._file_systems.contents(self.uri) if self._exists() else {}
        files = [name for name in entries if not name.endswith("/") and name != paths.MARKER]
        return sorted(name for name in files if found.get(name) != entries[name])

    def _take_marker(self, folder_uri: str) -> bytes | None:
        """Delete a folder's _SUCCESS and return its bytes, or None if it has none.

        An object store renames a folder by copying its files one by one, and _SUCCESS sorts first.
        """
        uri = f"{folder_uri}/{paths.MARKER}"
        if not self._file_systems.exists(uri):
            return None
        marker = self._file_systems.read(uri)
        self._file_systems.delete(uri)
        return marker

    def _put_marker(self, marker: bytes | None) -> None:
        if marker is not None:
            self._file_systems.write(f"{self.uri}/{paths.MARKER}", marker)


def _check_replaceable(folder: str, staging: str) -> None:
    """Raise UsageError if a local folder cannot be replaced, by moving a file into it."""
    name = paths.temporary_name()
    probe, moved = os.path.join(staging, name), os.path.join(folder, name)
    try:
        open(probe, "x").close()
        os.rename(probe, moved)
        os.remove(moved)
    except OSError as error:
        if error.errno == errno.EXDEV:
            raise UsageError(
                f"-overwrite cannot replace {folder}, which is a mount point",
                hint=f"write to a folder inside it, such as {folder}/result",
            ) from None
        raise UsageError(f"-overwrite cannot replace {folder}: {error.strerror}") from None
