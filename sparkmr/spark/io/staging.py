"""The hidden folder that a job's tasks write to, until it becomes the output."""

import contextlib
import os
import shutil
from collections.abc import Container, Iterator
from typing import IO

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark import RDD

from sparkmr import job_files
from sparkmr.errors import UsageError
from sparkmr.hadoop import paths
from sparkmr.plan.output_plan import OutputPlan
from sparkmr.spark import internals, java_errors, jvm_internals
from sparkmr.spark.io.destination import Destination
from sparkmr.spark.io.file_systems import FileSystems

_SIDE_FILES = "_side_files"
# Tasks write in these folders. Spark ends a job without waiting for the attempts that it no longer
# needs, so such an attempt may make its folder again at any time. `__magic` is the start of the
# name of S3A's folder.
_WORK_FOLDERS = ("_temporary/", f"{_SIDE_FILES}/", "__magic")
# These formats check only that the folder is new, and would ask Kerberos for a token to do so.
_FORMATS_WITH_NOTHING_TO_CHECK = (
    "org.apache.hadoop.mapred.TextOutputFormat",
    "org.apache.hadoop.mapred.SequenceFileOutputFormat",
    "sparkmr.BytesOutputFormat",
)
# The hidden folder is this run's own, and holds its side files before the committer starts.
_FOR_S3A = {
    "fs.s3a.committer.staging.conflict-mode": "append",
    "fs.s3a.committer.staging.unique-filenames": "false",
}


class OutputFolder:
    """A job's output while it is being written, in a hidden folder beside its destination."""

    def __init__(
        self, file_systems: FileSystems, plan: OutputPlan, path: str, hidden_name: str
    ) -> None:
        """`hidden_name` is the run's own name, with which the hidden folder's name starts."""
        for java_class, flag in plan.java_classes.items():
            file_systems.require_class(java_class, flag)
        self._plan = plan
        self._file_systems = file_systems
        if plan.replacing:
            self.destination = plan.replacing.destination(file_systems, path)
        else:
            self.destination = Destination(
                file_systems, path, overwrite=plan.overwrite, has_subfolders=plan.has_subfolders
            )
        self.staging_uri = self.destination.sibling(f"{hidden_name}-new")
        self.side_files_uri = f"{self.staging_uri}/{_SIDE_FILES}"
        """Where tasks put other files, under TASK ID/RUN ID/."""
        target = {"mapreduce.output.fileoutputformat.outputdir": self.staging_uri}
        self._conf = file_systems.job_conf({**plan.hadoop_properties, **_FOR_S3A, **target})

    def check_format(self) -> None:
        """Raise UsageError if the OutputFormat's own `checkOutputSpecs` refuses the job.

        Call this before `staging`, since file formats refuse a folder that exists.
        """
        format_class = self._plan.hadoop_properties["sparkmr.output.format"]
        if format_class in _FORMATS_WITH_NOTHING_TO_CHECK:
            return
        try:
            internals.jvm().sparkmr.Commit.checkSpecs(self._conf)
        except Py4JJavaError as error:
            kind, message = java_errors.root_cause(error)
            raise UsageError(
                f"the output format {format_class} refuses the job: {message or kind}",
                detail=str(error),
            ) from None

    @contextlib.contextmanager
    def staging(self) -> Iterator[None]:
        """Make the hidden folder, and delete it after the block, whatever happens."""
        local = paths.local_path(self.staging_uri)
        try:
            with java_errors.translated(writing_to=self.staging_uri):
                if local:
                    self._make_local_folder(local)
                else:
                    self._file_systems.make_folder(self.staging_uri)
                    self._file_systems.delete_at_exit(self.staging_uri)
                self.destination.prepare_replacement(self.staging_uri)
                self._file_systems.make_folder(self.side_files_uri)
                yield
        finally:
            if local:
                self.delete_local_staging()
            else:
                with contextlib.suppress(Py4JError):
                    self._file_systems.delete(self.staging_uri)

    def delete_local_staging(self) -> None:
        """Delete the hidden folder if it is on local disk. This needs no JVM."""
        if local := paths.local_path(self.staging_uri):
            shutil.rmtree(local, ignore_errors=True)

    def write(self, blocks: RDD[bytes]) -> None:
        """Run the job into the hidden folder. Raise JobError if a written file is missing."""
        report = internals.jvm().sparkmr.Commit.write(
            internals.java_context(blocks.context), internals.to_java_bytes(blocks), self._conf
        )
        job_files.check_committed(report.split("\0")[:-1], self._committed())

    def subfolders(self) -> set[str]:
        """Return the path of each folder in the hidden folder, at any depth."""
        return {entry.removesuffix("/") for entry in self._committed() if entry.endswith("/")}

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
        """Put these side files among the parts, and rename the hidden folder to the output."""
        self.destination.put_in_place(self.staging_uri, _WORK_FOLDERS, side_files)

    def copy_to(self, stream: IO[bytes], scratch: str) -> None:
        """Write the parts to a stream in order, in place of publishing them."""
        entries = self._file_systems.contents(self.staging_uri, deep=False)
        parts = [name for name in entries if not name.startswith((paths.MARKER, *_WORK_FOLDERS))]
        for name in job_files.in_part_order(parts):
            part = f"{self.staging_uri}/{name}"
            local = paths.local_path(part)
            if local is None:
                local = os.path.join(scratch, "part")
                with java_errors.translated(writing_to=local):
                    self._file_systems.copy(part, paths.file_uri(local))
            with open(local, "rb") as file:
                shutil.copyfileobj(file, stream, 1 << 20)
            os.remove(local)
        stream.flush()

    def _committed(self) -> dict[str, int]:
        """Return what the committer has put in the hidden folder, with the sizes."""
        contents = self._file_systems.contents(self.staging_uri)
        return {name: size for name, size in contents.items() if not name.startswith(_WORK_FOLDERS)}

    def _make_local_folder(self, folder: str) -> None:
        try:
            os.makedirs(folder)
        except OSError as error:
            raise UsageError(f"cannot create {self.destination.name}: {error.strerror}") from None
        jvm_internals.delete_at_exit(internals.jvm(), folder)
