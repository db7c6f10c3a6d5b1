"""The output folder. It is written under a hidden name, then put in place whole or not at all."""

import contextlib
import errno
import json
import os
import shutil
from collections.abc import Container, Iterable, Iterator
from typing import IO, TYPE_CHECKING, Any

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark import RDD

from sparkmr.errors import JobError, UsageError
from sparkmr.hadoop import job_files, paths
from sparkmr.plan.output import OutputPlan
from sparkmr.spark import internals
from sparkmr.spark.file_systems import FileSystems

if TYPE_CHECKING:
    from sparkmr.spark.sql.output import ColumnarTable

_SIDE_FILES = "_side_files"
_FROM_SPARK_SQL = "_spark_sql"


class OutputFolder:
    """A job's output folder, on any Hadoop file system."""

    def __init__(
        self, file_systems: FileSystems, plan: OutputPlan, path: str, hidden_name: str
    ) -> None:
        """`hidden_name` is the run's own. The hidden folder's name starts with it."""
        for java_class, flag in plan.java_classes.items():
            file_systems.require_class(java_class, flag)
        self.uri = file_systems.resolve(path)  # A link to a folder stays a link.
        self._plan = plan
        self._file_systems = file_systems
        self._fs = file_systems.holding(self.uri)
        self._path = file_systems.path(self.uri)
        self._name = self.uri.removeprefix("file:")
        self.staging_uri = self._sibling(f"{hidden_name}-new")
        self._staging = file_systems.path(self.staging_uri)
        self.side_files_uri = f"{self.staging_uri}/{_SIDE_FILES}"
        """Where tasks put other files, under TASK ID/RUN ID/."""

    def check(self, inputs: Iterable[str] = ()) -> None:
        """Raise UsageError if the folder exists and must not be replaced."""
        if not self._fs.exists(self._path):
            return
        if not self._plan.overwrite:
            raise paths.output_exists_error(self._name)
        for uri in inputs:
            if self._holds(uri):
                raise UsageError(f"-overwrite would delete the input {uri.removeprefix('file:')}")
        if not self._fs.getFileStatus(self._path).isDirectory():
            raise UsageError(
                f"-overwrite replaces a job's output folder, and {self._name} is a file"
            )
        entries = self._file_systems.contents(self.uri)
        if foreign := job_files.foreign(entries, self._listed_files(entries)):
            raise UsageError(
                f"-overwrite will not replace {self._name}: it holds {foreign[0]}, "
                "which is not known as a job's own",
                hint="move that away, or delete the folder yourself",
            )

    @contextlib.contextmanager
    def staging(self) -> Iterator[None]:
        """Make the hidden folder. Whatever happens in the block, it is gone afterwards."""
        local = paths.local_path(self.staging_uri)
        try:
            if local:
                self._make_local_folder(local)
            else:
                self._fs.mkdirs(self._staging)
                self._fs.deleteOnExit(self._staging)  # In case this process is killed.
                self._copy_remote_permissions()
            self._fs.mkdirs(self._file_systems.path(self.side_files_uri))
            yield
        finally:
            if local:
                self.delete_local_staging()
            else:
                with contextlib.suppress(Py4JError):
                    self._fs.delete(self._staging, True)

    def delete_local_staging(self) -> None:
        """Delete the hidden folder if it is on local disk. This needs no JVM."""
        if local := paths.local_path(self.staging_uri):
            shutil.rmtree(local, ignore_errors=True)

    def write(self, blocks: RDD[bytes]) -> None:
        """Run the job into the hidden folder. Raise JobError unless all that it wrote is there."""
        target = {"mapreduce.output.fileoutputformat.outputdir": self.staging_uri}
        conf = self._file_systems.job_conf({**self._plan.hadoop_properties, **target})
        report = internals.jvm().sparkmr.Commit.write(
            internals.java_context(blocks.context), internals.to_java_bytes(blocks), conf
        )
        job_files.check_committed(report.split("\0")[:-1], self._committed())

    def write_columnar(
        self, blocks: RDD[bytes], table: "ColumnarTable", expected: Iterable[str]
    ) -> None:
        """Have Spark SQL write into the hidden folder, and give its parts the usual names.

        Raise JobError unless the `expected` ones are among them.
        """
        written_uri = f"{self.staging_uri}/{_FROM_SPARK_SQL}"
        table.write(blocks, written_uri, self._file_systems.properties)
        for written in self._file_systems.contents(written_uri):
            if name := table.final_name(written, self._plan.part_prefix):
                self._move_in(f"{written_uri}/{written}", name)
        self._fs.delete(self._file_systems.path(written_uri), True)
        committed = self._committed()
        for name in expected:
            if name not in committed:
                raise job_files.part_missing(name)

    def check_key_folders(self, names: Iterable[str]) -> None:
        """Raise JobError unless each of the folders that the tasks wrote to is there."""
        entries = set(self._file_systems.contents(self.staging_uri))
        if missing := sorted(name for name in names if f"{name}/" not in entries):
            raise JobError(
                f"the key {missing[0]} got no folder of its own",
                hint="some file systems take names that differ only in letter case for the same",
            )

    def side_files(self, task_ids: Container[str]) -> list[tuple[str, str]]:
        """Return the URI and the name of each file that these tasks put beside their parts."""
        if not self._file_systems.exists(self.side_files_uri):  # A committer may clear the folder.
            return []
        files = []
        for entry in sorted(self._file_systems.contents(self.side_files_uri)):
            if not entry.endswith("/"):
                task_id, _, name = entry.split("/", 2)
                if task_id in task_ids:
                    files.append((f"{self.side_files_uri}/{entry}", name))
        return files

    def publish(self, side_files: list[tuple[str, str]]) -> None:
        """Complete the hidden folder, and rename it to the output's name."""
        self._commit_side_files(side_files)
        if unusual := job_files.unusual(self._file_systems.contents(self.staging_uri)):
            file_list = f"{self.staging_uri}/{job_files.FILE_LIST}"
            self._file_systems.write(file_list, json.dumps(unusual).encode())
        if not self._plan.overwrite or not self._fs.exists(self._path):
            self._rename_into_place()
            return
        self.check()  # The folder may have gained other files while the job ran.
        old_output, old_marker = self._move_aside()
        try:
            self._rename_into_place()
        except BaseException:
            if not self._fs.exists(self._path) and self._fs.rename(old_output, self._path):
                self._put_marker(old_marker)
            raise
        self._fs.delete(old_output, True)

    def delete(self) -> None:
        """Delete the folder. It gets a hidden name first, so that it is never seen in part."""
        hidden, _ = self._move_aside()
        self._fs.delete(hidden, True)

    def copy_to(self, stream: IO[bytes], scratch: str) -> None:
        """Write the parts to a stream in order, in place of publishing them."""
        names = {status.getPath().getName() for status in self._fs.listStatus(self._staging)}
        # By length first, since part 100000 has one more digit than part 99999.
        for name in sorted(
            names - {job_files.MARKER, _SIDE_FILES}, key=lambda name: (len(name), name)
        ):
            part = f"{self.staging_uri}/{name}"
            local = paths.local_path(part)
            if local is None:
                local = os.path.join(scratch, "part")
                self._file_systems.copy(part, paths.file_uri(local))
            with open(local, "rb") as file:
                shutil.copyfileobj(file, stream, 1 << 20)
            os.remove(local)
        stream.flush()

    def _listed_files(self, entries: Container[str]) -> list[str]:
        """Return the names that the job which wrote the folder listed as its own."""
        if job_files.FILE_LIST not in entries:
            return []
        try:
            return list(json.loads(self._file_systems.read(f"{self.uri}/{job_files.FILE_LIST}")))
        except (ValueError, TypeError):
            return []

    def _commit_side_files(self, side_files: list[tuple[str, str]]) -> None:
        for uri, name in side_files:
            hint = "put $mapreduce_task_id in each file name in mapreduce_task_output_dir"
            self._move_in(uri, name, hint)
        self._fs.delete(self._file_systems.path(self.side_files_uri), True)

    def _move_in(self, uri: str, name: str, hint: str | None = None) -> None:
        target = self._file_systems.path(f"{self.staging_uri}/{name}")
        self._fs.mkdirs(target.getParent())
        if self._fs.exists(target) or not self._fs.rename(self._file_systems.path(uri), target):
            raise JobError(f"the output would have two files named {name}", hint=hint)

    def _copy_remote_permissions(self) -> None:
        if self._fs.exists(self._path):
            status = self._fs.getFileStatus(self._path)
            self._fs.setPermission(self._staging, status.getPermission())
            with contextlib.suppress(Py4JError):  # Only a member of the group may choose it.
                self._fs.setOwner(self._staging, None, status.getGroup())

    def _sibling(self, name: str) -> str:
        return f"{self.uri.rpartition('/')[0]}/{name}"

    def _committed(self) -> dict[str, int]:
        contents = self._file_systems.contents(self.staging_uri)
        return {name: size for name, size in contents.items() if not name.startswith(_SIDE_FILES)}

    def _holds(self, uri: str) -> bool:
        """Tell whether a URI is the folder or lies in it, either as it stands or through a link."""
        candidates = [uri]
        if uri.startswith("file:"):
            candidates.append(paths.file_uri(os.path.realpath(uri.removeprefix("file:"))))
        return any(paths.holds(self.uri, candidate) for candidate in candidates)

    def _make_local_folder(self, folder: str) -> None:
        try:
            os.makedirs(folder)
        except OSError as error:
            raise UsageError(f"cannot create {self._name}: {error.strerror}") from None
        internals.delete_at_jvm_exit(folder)
        if os.path.isdir(self._name):
            _check_replaceable(self._name, folder)
            _copy_local_permissions(self._name, folder)

    def _rename_into_place(self) -> None:
        lost_race = JobError(
            f"another run, or a task, made {self._name} first, so the result was dropped"
        )
        marker = self._take_marker(self.staging_uri)
        files = self._files_in(self.staging_uri)
        if self._fs.exists(self._path):
            raise lost_race
        try:
            is_renamed = self._fs.rename(self._staging, self._path)
        except Py4JJavaError:
            if not self._file_systems.exists(f"{self.uri}/{job_files.MARKER}"):
                self._fs.delete(self._path, True)  # An object store may have copied some parts.
            raise
        # On HDFS, a rename onto a folder that has just appeared moves ours inside that one.
        inside = self._file_systems.path(f"{self.uri}/{self._staging.getName()}")
        if not is_renamed or self._fs.delete(inside, True):
            raise lost_race
        if missing := files - self._files_in(self.uri):
            raise job_files.part_missing(min(missing)[0])
        self._put_marker(marker)

    def _move_aside(self) -> tuple[Any, bytes | None]:
        """Give the folder a hidden name. Return that path, and the marker that the folder had."""
        # This name is not the run's own, so that no clearing up after a kill deletes the folder.
        hidden = self._file_systems.path(self._sibling(f"{paths.temporary_name()}-old"))
        marker = self._take_marker(self.uri)
        files = self._files_in(self.uri)
        try:
            if not self._fs.rename(self._path, hidden):
                raise JobError(f"cannot move the old {self._name} aside, so it was left as it is")
        except BaseException:
            if self._fs.exists(self._path) and self._files_in(self.uri) == files:
                self._put_marker(marker)
                self._fs.delete(hidden, True)
            raise
        return hidden, marker

    def _files_in(self, folder_uri: str) -> set[tuple[str, int]]:
        """Return the name and the size of each file in a folder, if that exists."""
        if not self._file_systems.exists(folder_uri):
            return set()
        contents = self._file_systems.contents(folder_uri)
        return {(name, size) for name, size in contents.items() if not name.endswith("/")}

    def _take_marker(self, folder_uri: str) -> bytes | None:
        """Delete a folder's _SUCCESS and return its bytes, or None if it has none.

        An object store renames a folder by copying its files one by one, and _SUCCESS sorts first.
        """
        uri = f"{folder_uri}/{job_files.MARKER}"
        if not self._file_systems.exists(uri):
            return None
        marker = self._file_systems.read(uri)
        self._fs.delete(self._file_systems.path(uri), False)
        return marker

    def _put_marker(self, marker: bytes | None) -> None:
        if marker is not None:
            self._file_systems.write(f"{self.uri}/{job_files.MARKER}", marker)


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


def _copy_local_permissions(source: str, target: str) -> None:
    status = os.stat(source)
    for owner in (status.st_uid, -1):  # Only root can give a folder away, but the group may do.
        with contextlib.suppress(OSError):
            os.chown(target, owner, status.st_gid)
            break
    shutil.copystat(source, target)
