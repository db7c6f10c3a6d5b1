"""-preview under -fromStep: the first records of the step that the checkpoint has kept."""

import logging
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sparkmr.checkpoint import JOB_CLASSES, stored
from sparkmr.checkpoint.checkpoint_plan import CheckpointPlan
from sparkmr.checkpoint.kept_records import by_name
from sparkmr.checkpoint.on_spark import CheckpointFolder
from sparkmr.checkpoint.stored import KeptStep
from sparkmr.hadoop import paths
from sparkmr.hadoop.splits import InputFile
from sparkmr.local_files import read_file
from sparkmr.plan.input_plan import LocalFiles, files_of
from sparkmr.plan.job_plan import Plan
from sparkmr.plan.listing import FILE_COUNT
from sparkmr.sample import File, Sample, first_records, local_files, local_formats
from sparkmr.shipping.bundle import Bundle
from sparkmr.spark import distribute
from sparkmr.spark.remote_sample import take_lazily
from sparkmr.spark.start import secrets_hidden, start
from sparkmr.spark.worker.pickling import pickle_code

log = logging.getLogger("sparkmr")


def kept_sample(
    checkpoint: CheckpointPlan, plan: Plan, bundle: Bundle, scratch: str, rdds: Sequence[Any]
) -> Sample:
    """Return the sample. Spark is started only if the input or the checkpoint needs a JVM."""
    JOB_CLASSES.update(by_name(pickle_code(plan).classes))
    if checkpoint.local_path and (sources := local_files(plan)) is not None:
        kept, sample = _read_here(checkpoint, checkpoint.local_path, plan, sources)
    else:
        kept, sample = _read_with_spark(checkpoint, plan, bundle, scratch, rdds)
    plan = plan.with_properties({FILE_COUNT: sample.input_files})
    for change in kept.compare_with(checkpoint, plan, bundle):
        log.warning(change)
    return sample._replace(title=f"step {kept.step}, from the checkpoint")


def _read_here(
    checkpoint: CheckpointPlan, local_path: str, plan: Plan, sources: Sequence[LocalFiles]
) -> tuple[KeptStep, Sample]:
    files = [list(map(_describe, files_of(inputs))) for inputs in sources]
    folder = Path(stored.step_folder(local_path, checkpoint.from_step - 1))
    kept = stored.open_step(
        checkpoint,
        stored.fingerprint_of_sources(plan.steps[0], files),
        _contents(folder) if folder.is_dir() else None,
        read=lambda name: (folder / name).read_bytes(),
    )
    parts: list[File] = []
    for index, name in enumerate(kept.parts):
        chunks = (block.data for block in read_file(str(folder / name)))
        parts.append(stored.from_kept_step(stored.from_frames(checkpoint, kept, index, chunks)))
    partitions = first_records(plan, [parts])
    return kept, Sample(partitions, sum(map(len, files)), local_formats(plan, sources))


def _read_with_spark(
    checkpoint: CheckpointPlan, plan: Plan, bundle: Bundle, scratch: str, rdds: Sequence[Any]
) -> tuple[KeptStep, Sample]:
    with secrets_hidden(plan), start(plan, bundle, scratch, rdds) as started:
        distribute.ship_python(started.sc, started.bundle)
        folder = CheckpointFolder(checkpoint, started, plan)
        assert folder.latest
        parts: list[File] = []
        for index in range(len(folder.latest.parts)):
            parts.append(stored.from_kept_step(take_lazily(partial(folder.blocks, index))))
        records, job_input = first_records(plan, [parts]), started.input
        return folder.latest, Sample(records, job_input.listing.file_count, job_input.formats)


def _describe(file: str) -> InputFile:
    status = os.stat(file)
    return InputFile(paths.file_uri(file), status.st_size, status.st_mtime_ns // 1_000_000)


def _contents(folder: Path) -> dict[str, int]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(file.relative_to(folder)): file.stat().st_size for file in files}
