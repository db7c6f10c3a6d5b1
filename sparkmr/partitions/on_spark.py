"""Put a run's folders into a table that has other folders, on any Hadoop file system.

Nothing here lists the whole table, so the time does not grow with the folders that are there.
"""

import contextlib
import json
import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from functools import cached_property

from py4j.protocol import Py4JError

from sparkmr import job_files
from sparkmr.errors import JobError, UsageError
from sparkmr.hadoop import hive, paths
from sparkmr.partitions.journal import Entry, Journal, digest_of
from sparkmr.partitions.swap import CannotUndo, Swap
from sparkmr.partitions.table_kind import TableKind, table_format_of
from sparkmr.spark import internals
from sparkmr.spark.io import overlap, protection
from sparkmr.spark.io.destination import Destination, SideFiles
from sparkmr.spark.io.file_systems import FAILURES, FileSystems

log = logging.getLogger("sparkmr")

_FLAG = "-overwritePartitions"
_BAD_RECORDS, _OTHER_SIDE_FILES = job_files.SIDE_FOLDERS
_LONGEST_LABEL = 200


class FlatFolder(Destination):
    """An output that -overwrite replaces only if it has no subfolders."""

    def check(self, inputs: Sequence[str] = (), input_files: Sequence[str] = ()) -> None:
        if self._file_systems.is_folder(self.uri):
            for name, is_folder in self._file_systems.entries(self.uri):
                if is_folder and not paths.has_hidden_name(name):
                    setting = "spark.sql.sources.partitionOverwriteMode"
                    raise UsageError(
                        f"-overwrite would delete {self.name}/{name}, and {setting}=dynamic "
                        "asks to keep other partitions",
                        hint="to replace only the folders that the job writes, give -partitionBy.\n"
                        f"To replace the whole output, give -D {setting}=static",
                    )
        super().check(inputs, input_files)


class PartitionedTable(Destination):
    """An output in which only the folders that the run has written are replaced."""

    def __init__(self, kind: TableKind, file_systems: FileSystems, path: str) -> None:
        super().__init__(file_systems, path, overwrite=True)
        self._kind = kind
        self._journal = Journal(file_systems, self.uri)
        self._run = paths.temporary_name()
        self._inputs: tuple[Sequence[str], Sequence[str]] = (), ()

    def check(self, inputs: Sequence[str] = (), input_files: Sequence[str] = ()) -> None:
        """Raise UsageError unless the table is absent, or is of this job's kind."""
        self._inputs = inputs, input_files
        self._check_kind(new_folders=[])

    def put_in_place(
        self, new_uri: str, work_folders: tuple[str, ...], side_files: SideFiles
    ) -> None:
        """Put each new folder in its place. If one fails, all the changes are undone."""
        file_systems = self._file_systems
        marker = self._take_marker(new_uri)
        folders = sorted(
            entry.removesuffix("/")
            for entry in file_systems.contents(new_uri)
            if entry.endswith("/")
            and entry.count("/") == self._kind.depth
            and not paths.has_hidden_name(entry)
        )
        side_folders = self._add_side_files(new_uri, side_files, folders)
        written = self._write_file_lists(new_uri, [*folders, *side_folders])
        self._check_kind(folders)
        old = [name for name in (*folders, *side_folders) if self._has(name)]
        self._check_replaceable(old, new_uri, written)

        digests = set(map(digest_of, folders))
        own_entries = {Entry(digest, self._run) for digest in digests}
        made_good = {entry for entry in self._journal.entries() if entry.digest in digests}
        with ExitStack() as undo:
            self._begin(folders, own_entries, undo)
            for name in (*folders, *side_folders):
                self._replace(name, new_uri, written.get(name), undo)
            undo.pop_all()

        try:
            self._end(own_entries | made_good, marker)
        except FAILURES as error:
            raise JobError(
                f"every new folder is in place in {self.name}, but _SUCCESS could not be written",
                hint="run the job again",
                detail=str(error),
            ) from None

    def _end(self, finished: set[Entry], marker: bytes | None) -> None:
        """Delete the old folders and the journal's entries for them, and write _SUCCESS."""
        still_open = {entry.run for entry in self._journal.entries() - finished}
        for run in {self._run, *(entry.run for entry in finished)} - still_open:
            self._file_systems.delete(self._aside_uri(run))
        self._warn_of(self._journal.end(finished, marker))

    def _has(self, name: str) -> bool:
        return self._file_systems.exists(f"{self.uri}/{name}")

    def _aside_uri(self, run: str) -> str:
        """Return where a run keeps the old folders. The clean-up after a kill leaves them there."""
        return self.sibling(f"{run}-old")

    def _check_kind(self, new_folders: Collection[str]) -> None:
        if not self._exists():
            return
        difference = None
        if not self._file_systems.is_folder(self.uri):
            difference = "it is a file"
        elif table_log := next(filter(self._has, job_files.TABLE_LOGS), None):
            difference = f"it is {job_files.TABLE_LOGS[table_log]}"
        elif file := self._first_file(""):
            difference = self._kind.difference(file, self._format_of(file), new_folders)
        if difference:
            raise UsageError(
                f"{_FLAG} will not change {self.name}: {difference}",
                hint="write to another folder, or replace the whole table with -overwrite",
            )

    def _first_file(self, folder: str) -> str | None:
        """Return the path of one of the table's files: a part in a partition, if there is one."""
        other = None
        # Another run may be replacing the folder at this moment.
        with contextlib.suppress(FileNotFoundError):
            for name, is_folder in self._file_systems.entries(f"{self.uri}/{folder}"):
                if paths.has_hidden_name(name):
                    continue
                if name.startswith("part-") and (folder or not is_folder):
                    return folder + name
                found = self._first_file(f"{folder}{name}/") if is_folder else folder + name
                if found and is_folder and (hive.is_partition(name) or not self._kind.columns):
                    return found
                other = other or found
        return other

    def _format_of(self, file: str) -> str:
        if table_format := table_format_of(file):
            return table_format
        uri, file_systems = f"{self.uri}/{file}", self._file_systems
        is_sequence_file = internals.jvm().sparkmr.FileEnds.isSequenceFile
        # A MapFile is a folder, and another run may have just deleted a file.
        with contextlib.suppress(Py4JError):
            if not is_sequence_file(file_systems.file_system_of(uri), file_systems.path(uri)):
                return "text"
            return "SequenceFile"
        return self._kind.format_name

    def _add_side_files(self, new_uri: str, side_files: SideFiles, folders: list[str]) -> list[str]:
        """Move the side files to folders that a rerun replaces, and return those folders.

        The new folders are named after the run's partitions, as in _bad/day=2024-05-01.
        """
        label = ",".join(folders).replace("/", ",") or "nothing"
        if len(label.encode()) > _LONGEST_LABEL:
            label = f"{label[:40]}...{digest_of(label)}"
        renamed = []
        for uri, name in side_files:
            top = _BAD_RECORDS if name.startswith(f"{_BAD_RECORDS}/") else _OTHER_SIDE_FILES
            renamed.append((uri, f"{top}/{label}/{name.removeprefix(f'{top}/')}"))
        self._move_in(new_uri, renamed)
        return [f"{_BAD_RECORDS}/{label}", f"{_OTHER_SIDE_FILES}/{label}"]

    def _write_file_lists(self, new_uri: str, folders: list[str]) -> dict[str, dict[str, int]]:
        """Give each new folder the list of its files. Return those files, with their sizes."""
        wanted = set(folders)
        written: dict[str, dict[str, int]] = defaultdict(dict)
        for entry, size in self._file_systems.contents(new_uri).items():
            steps = entry.split("/")
            for depth in range(1, len(steps)):
                if (folder := "/".join(steps[:depth])) in wanted and steps[depth]:
                    written[folder]["/".join(steps[depth:])] = size
        for folder, files in written.items():
            file_list = json.dumps({"folder": folder, "files": sorted(files)}).encode()
            self._file_systems.write(f"{new_uri}/{folder}/{job_files.FOLDER_LIST}", file_list)
        return written

    def _check_replaceable(self, folders: list[str], new_uri: str, new: Collection[str]) -> None:
        """Raise UsageError unless the old folders may be deleted. Copy their permissions."""
        if not folders:
            return
        file_systems = self._file_systems
        uris = [f"{self.uri}/{folder}" for folder in folders]
        if uri := overlap.first_inside(file_systems, uris, *self._inputs):
            raise UsageError(f"{_FLAG} would delete the input {uri.removeprefix('file:')}")
        unfinished = {entry.digest for entry in self._journal.entries()}
        for folder, uri in zip(folders, uris):
            name = uri.removeprefix("file:")
            if not file_systems.is_folder(uri) or file_systems.resolve(uri) != uri:
                raise UsageError(f"{_FLAG} will not replace {name}, which is a file or a link")
            for entry in self._foreign_files(uri):
                # On an object store, a kill can leave parts that the folder's list does not have.
                is_left_by_kill = digest_of(folder) in unfinished and self._kind.is_part(entry)
                if not is_left_by_kill and f"{folder}/{entry}" not in self._listed_by_whole_table:
                    raise self.holds_foreign_file(_FLAG, name, entry)
            protection.check_inside(file_systems, uri)
            if folder in new:
                protection.copy(file_systems, uri, f"{new_uri}/{folder}")

    @cached_property
    def _listed_by_whole_table(self) -> set[str]:
        """The files of the job that wrote the whole table at once, if there was such a job.

        This list grows with the table, so it is read only for a file that its folder's own list
        lacks.
        """
        if not self._has(job_files.FILE_LIST):
            return set()
        read = self._file_systems.read
        return job_files.listed([job_files.FILE_LIST], lambda name: read(f"{self.uri}/{name}"))

    def _begin(self, folders: list[str], own_entries: set[Entry], undo: ExitStack) -> None:
        """Make the table if it is absent, add the journal's entries, and delete _SUCCESS."""
        file_systems = self._file_systems
        marker_uri = f"{self.uri}/{paths.MARKER}"
        old_marker = None
        with contextlib.suppress(*FAILURES):  # Another run may have deleted the marker.
            old_marker = file_systems.read(marker_uri)
        self._make_folder(self._journal.uri, undo)

        def end_if_undone(failure: type[BaseException] | None, *_: object) -> None:
            if failure is not CannotUndo:  # Otherwise the entries stay, as they do after a kill.
                file_systems.delete(self._aside_uri(self._run))
                self._journal.end(own_entries, old_marker)

        undo.push(end_if_undone)
        self._journal.begin(folders, self._run)

    def _replace(
        self, folder: str, new_root: str, files: dict[str, int] | None, undo: ExitStack
    ) -> None:
        """Replace one folder with the new folder. With no `files`, only remove the old folder."""
        target, aside = f"{self.uri}/{folder}", f"{self._aside_uri(self._run)}/{folder}"
        if files:
            self._make_folder(target.rpartition("/")[0], undo)
        swap = Swap(self._file_systems, target=target, new=f"{new_root}/{folder}", aside=aside)
        undo.callback(swap.undo)
        swap.run(files)

    def _make_folder(self, uri: str, undo: ExitStack) -> None:
        """Make a folder and its parents. Undoing deletes those new folders that are still empty."""
        absent = []
        for folder in (uri, *paths.parents(uri)):
            if self._file_systems.exists(folder):
                break
            absent.append(folder)
        for folder in reversed(absent):
            self._file_systems.make_folder(folder)
            undo.callback(self._delete_if_empty, folder)

    def _delete_if_empty(self, uri: str) -> None:
        with contextlib.suppress(*FAILURES):  # Another run may have filled it.
            self._file_systems.delete_if_empty(uri)

    def _warn_of(self, unfinished: Collection[Entry]) -> None:
        if not unfinished:
            return
        with contextlib.suppress(*FAILURES):  # The other run has just finished.
            folder = self._journal.folder_of(min(unfinished))
            log.warning(
                f"_SUCCESS waits for another run, which is writing {folder} or was killed while "
                "it did. If that run was killed, run it again"
            )
