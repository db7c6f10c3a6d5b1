"""A checkpoint's folder on any Hadoop file system: write a step there, or read a step back."""

import contextlib
import uuid
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial

from py4j.protocol import Py4JJavaError
from pyspark import RDD

from sparkmr.bridge_blocks import RawBlock
from sparkmr.checkpoint import stored
from sparkmr.checkpoint.changes import Provenance
from sparkmr.checkpoint.checkpoint_plan import CheckpointPlan
from sparkmr.checkpoint.stored import DESCRIPTION, SIDE_FILES, STEP_FOLDER, KeptStep
from sparkmr.counters import Counters
from sparkmr.errors import UsageError
from sparkmr.hadoop.splits import InputFile
from sparkmr.plan.job_plan import Plan
from sparkmr.plan.output_plan import OutputPlan
from sparkmr.spark.io.callers_pairs import CallersPairs
from sparkmr.spark.io.destination import Destination
from sparkmr.spark.io.listed_input import ListedInput, read_whole_files
from sparkmr.spark.io.overlap import first_overlap
from sparkmr.spark.io.staging import OutputFolder
from sparkmr.spark.java_errors import root_cause
from sparkmr.spark.start import StartedJob
from sparkmr.spark.worker.failures import reporting_errors

_RAW_PARTS = OutputPlan(
    path=None,
    overwrite=False,
    is_lazy=False,
    part_prefix="part-",
    java_classes={},
    hadoop_properties={
        "mapreduce.output.fileoutputformat.compress": "false",
        "sparkmr.output.format": "org.apache.hadoop.mapred.TextOutputFormat",
        "sparkmr.output.subfolders": "false",
        "sparkmr.output.prefix": "part-",
    },
)
"""Writes a part for each task, with exactly the bytes of its blocks. Each block must end in LF."""


class CheckpointFolder:
    """One run's checkpoint. The constructor refuses a folder or a step that cannot be used."""

    def __init__(self, checkpoint: CheckpointPlan, started: StartedJob, plan: Plan) -> None:
        self.plan = checkpoint
        self._sc = started.sc
        self._hidden_name = plan.hidden_name
        self._file_systems = started.file_systems
        self._uri = started.file_systems.resolve(checkpoint.path)
        files = [_files_of(source, started) for source in started.input.sources]
        self._input = stored.fingerprint_of_sources(plan.steps[0], files)
        self._folder_in_work: OutputFolder | None = None
        self.latest: KeptStep | None = None
        """The step that this run kept last, or else the step that the run starts from."""

        if self.plan.from_step > 1:
            self.latest = self._open_step()
        self._steps_in_folder()  # This refuses a folder that holds anything but steps.

    def check_apart_from(self, output_uri: str, input_uris: Sequence[str]) -> None:
        """Raise UsageError if the checkpoint overlaps the output or an input."""
        if other := first_overlap(self._file_systems, self._uri, [output_uri, *input_uris]):
            role = "output" if other == output_uri else "input"
            raise UsageError(
                f"the checkpoint {self.plan.path} and the {role} "
                f"{other.removeprefix('file:')} must lie apart"
            )

    def blocks(self, part: int | None = None) -> RDD[bytes]:
        """Return the blocks of the latest step: of all its parts, or of one part."""
        plan, kept = self.plan, self.latest
        assert kept
        indexes = range(len(kept.parts)) if part is None else [part]

        def read_part(task: int, raw_blocks: Iterable[RawBlock]) -> Iterator[bytes]:
            chunks = (block.data for block in raw_blocks)
            return stored.from_frames(plan, kept, indexes[task], chunks)

        uris = [f"{self._step_uri(kept.step)}/{kept.parts[index]}" for index in indexes]
        parts = read_whole_files(self._sc, self._file_systems, uris)
        return parts.mapPartitionsWithIndex(reporting_errors(read_part, "input"))

    def restore_side_files(self, output: OutputFolder) -> set[str]:
        """Give the output the side files of the steps that do not run. Return their tasks' IDs."""
        if self.latest is None:
            return set()
        task_ids = set()
        for name in self.latest.files:
            folder, _, path = name.partition("/")
            if folder == SIDE_FILES:
                source = f"{self._step_uri(self.latest.step)}/{name}"
                self._file_systems.copy(source, f"{output.side_files_uri}/{path}")
                task_ids.add(path.partition("/")[0])
        return task_ids

    @contextlib.contextmanager
    def new_step(self, step: int) -> Iterator["NewStep"]:
        """Provide a step's hidden folder. The folder is deleted afterwards, unless it was kept."""
        # Every step's hidden folder has the same name, so only the last can be left over.
        folder = OutputFolder(
            self._file_systems, _RAW_PARTS, self._step_uri(step), self._hidden_name
        )
        self._folder_in_work = folder
        with folder.staging():
            yield NewStep(step, folder)

    def keep(
        self,
        new: "NewStep",
        provenance: Provenance,
        counters: Counters,
        output: OutputFolder,
        task_ids: set[str],
    ) -> None:
        """Put a written step in place, with the counters and the side files of the job so far."""
        staging_uri = new.folder.staging_uri
        for uri, _ in output.side_files(task_ids):
            path = uri.removeprefix(output.side_files_uri)
            self._file_systems.copy(uri, f"{staging_uri}/{SIDE_FILES}{path}")
        kept = KeptStep(
            step=new.step,
            id=new.id,
            written=datetime.now().astimezone().isoformat(" ", "seconds"),
            input_digest=self._input.digest,
            input_summary=self._input.summary,
            given=[*(self.latest.given if self.latest else ()), self.plan.given],
            provenance=[*(self.latest.provenance if self.latest else ()), provenance],
            counters=counters,
            files=stored.data_files(self._file_systems.contents(staging_uri)),
        )
        self._file_systems.write(f"{staging_uri}/{DESCRIPTION}", kept.to_bytes())

        # The later steps were made from the step that is replaced, so they are deleted first.
        for step in sorted(self._steps_in_folder(), reverse=True):
            if step >= new.step:
                Destination(self._file_systems, self._step_uri(step), overwrite=True).delete()
        new.folder.publish(side_files=[])
        self.latest = kept

    def delete_local_staging(self) -> None:
        if self._folder_in_work:
            self._folder_in_work.delete_local_staging()

    def _step_uri(self, step: int) -> str:
        return stored.step_folder(self._uri, step)

    def _open_step(self) -> KeptStep:
        uri = self._step_uri(self.plan.from_step - 1)
        file_systems = self._file_systems
        contents = file_systems.contents(uri) if file_systems.is_folder(uri) else None
        return stored.open_step(
            self.plan, self._input, contents, lambda name: file_systems.read(f"{uri}/{name}")
        )

    def _steps_in_folder(self) -> list[int]:
        """Return the numbers of the folder's steps. Raise UsageError for any other entry."""
        if not self._file_systems.exists(self._uri):
            return []
        if not self._file_systems.is_folder(self._uri):
            raise self._not_a_checkpoint("it is a file")
        steps = []
        for entry in sorted(self._file_systems.contents(self._uri, deep=False)):
            if entry.startswith("."):
                continue
            if not (match := STEP_FOLDER.fullmatch(entry)):
                raise self._not_a_checkpoint(f"it holds {entry}")
            step = int(match[1])
            if self._file_systems.resolve(self._step_uri(step)) != self._step_uri(step):
                raise self._not_a_checkpoint(f"its {entry} is a link")
            contents = self._file_systems.contents(self._step_uri(step))
            if DESCRIPTION not in contents:
                raise self._not_a_checkpoint(f"its {entry} has no {DESCRIPTION}")
            if foreign := stored.foreign_files(contents):
                raise self._not_a_checkpoint(f"it holds {entry}{foreign[0]}")
            steps.append(step)
        return steps

    def _not_a_checkpoint(self, reason: str) -> UsageError:
        return UsageError(
            f"{self.plan.path} is not a checkpoint, and is left as it is: {reason}",
            hint="move that entry away, or give -checkpoint a new folder",
        )


class NewStep:
    """A step that is on its way into the checkpoint."""

    def __init__(self, step: int, folder: OutputFolder) -> None:
        self.step = step
        self.folder = folder
        self.id = uuid.uuid4().hex

    def write(self, blocks: RDD[bytes]) -> None:
        """Compute the step's blocks into its hidden folder."""
        self.folder.write(blocks.mapPartitionsWithIndex(partial(stored.to_frames, self.id)))


def _files_of(source: ListedInput | CallersPairs, started: StartedJob) -> list[InputFile]:
    """Return a source's files. Raise UsageError if the format's splits are not files."""
    if isinstance(source, CallersPairs):
        return []
    try:
        return started.file_systems.describe(source.file_uris())
    except Py4JJavaError as error:
        raise UsageError(
            "-checkpoint knows an input by its files, and cannot find those of "
            f"{source.format.name}: {root_cause(error)[1]}"
        ) from None
