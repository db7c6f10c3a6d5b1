"""Execute a plan on Spark, from files to files."""

import contextlib
import logging
import os
import pickle
import re
from typing import IO

from sparkmr import masters
from sparkmr.counters import add_up
from sparkmr.errors import STANDARD_OUTPUT, JobError, disk_not_shared, writing_to
from sparkmr.explain import explain
from sparkmr.hadoop import paths
from sparkmr.job_warnings import WORTH_CHECKING, Warnings
from sparkmr.plan.advice import input_warnings, log_advice
from sparkmr.plan.job_plan import Plan
from sparkmr.plan.listing import complete_plan
from sparkmr.shipping.bundle import Bundle
from sparkmr.simulate import Pair
from sparkmr.spark import executors, full_disks
from sparkmr.spark.execution import Execution
from sparkmr.spark.io.checkpoint import Checkpoint
from sparkmr.spark.io.output import OutputFolder
from sparkmr.spark.outcome import Outcome, ShowProgress
from sparkmr.spark.start import StartedJob, secrets_hidden, start
from sparkmr.spark.worker.pickling import pickle_steps
from sparkmr.tracebacks import as_job_error, in_phase

log = logging.getLogger("sparkmr")


def run(
    plan: Plan,
    bundle: Bundle,
    scratch: str,
    *,
    stdout: IO[bytes] | None = None,
    show_progress: ShowProgress = lambda stages: None,
) -> Outcome:
    """Run the job, or under -explain only describe it.

    `stdout` gets the result if the plan has no output folder. `scratch` is a temporary folder.
    """
    assert plan.output
    with secrets_hidden(plan), bundle.importable(), contextlib.ExitStack() as after_spark:
        pickled_steps = pickle_steps(plan)  # This comes first, so that its error comes at once.
        with start(plan, bundle, scratch) as started:
            sc, listing = started.sc, started.input.listing
            executors.refuse_disk_encryption(sc)
            path = plan.output.path or f"{started.temporary_uri}/output"
            folder = OutputFolder(started.file_systems, plan.output, path, plan.hidden_name)
            input_files = list(dict.fromkeys(split.uri for split in listing.splits))
            folder.destination.check(listing.input_uris, input_files)
            folder.check_format()
            plan = complete_plan(plan, listing, folder.destination.uri)
            log_advice(plan, listing)
            warnings = input_warnings(plan, listing)
            checkpoint = _open_checkpoint(started, plan, folder, warnings)
            if plan.explain:
                return Outcome(explanation=explain(plan, listing, executors.sizes(sc)))

            # A cancelled task may make a hidden folder again, until Spark has stopped.
            after_spark.callback(folder.delete_local_staging)
            if checkpoint:
                after_spark.callback(checkpoint.delete_local_staging)
            execution = Execution(started, plan, pickled_steps, folder, checkpoint, show_progress)
            try:
                with folder.staging():
                    execution.run()
                    _deliver(plan, folder, execution.task_ids, stdout, scratch, warnings)
            except JobError as error:
                full_disks.name_place(error, started, plan, folder)
                failure = _unreachable_input(error, started) or error
                failure.counters = add_up(execution.counters, warnings.by_heading())
                failure.resume = _how_to_resume(plan, checkpoint, failure)
                raise failure from None
            return Outcome(
                add_up(execution.counters, warnings.by_heading()),
                pairs=_unpickle(execution.collected),
            )


def _open_checkpoint(
    started: StartedJob, plan: Plan, output: OutputFolder, warnings: Warnings
) -> Checkpoint | None:
    """Return the plan's checkpoint, if it has one, and add what has changed to `warnings`."""
    if not plan.checkpoint:
        return None
    checkpoint = Checkpoint(started.sc, started.file_systems, started.input, plan)
    checkpoint.check_apart_from(output.destination.uri, started.input.listing.input_uris)
    if kept := checkpoint.latest:
        for note in kept.compare_with(plan, started.bundle):
            warnings.add(WORTH_CHECKING, note)
        log.info(f"starting from what step {kept.step} left at {kept.written}")
    return checkpoint


def _unreachable_input(error: JobError, started: StartedJob) -> JobError | None:
    """Return the true error, if other hosts have not found an input on the driver's disk."""
    if masters.on_this_machine(started.sc.master):
        return None
    if not (missing := re.search(r"FileNotFoundException: .*", error.detail or "")):
        return None
    for split in started.input.listing.splits:
        if (path := paths.local_path(split.uri)) and path in missing[0] and os.path.exists(path):
            return disk_not_shared(
                "an executor cannot reach the input", file=path, detail=error.detail
            )
    return None


def _how_to_resume(plan: Plan, checkpoint: Checkpoint | None, error: JobError) -> str | None:
    """Return what a failed pipeline's error says about going on from the steps that finished."""
    if checkpoint is None:
        if error.step is None or error.step == 1:
            return None
        return "with -checkpoint DIR, a run can go on from the step that failed"
    if checkpoint.latest is None or len(plan.steps) == 1:
        return None
    step = min(checkpoint.latest.step + 1, len(plan.steps))
    return f"run again with {checkpoint.plan.flags_from(step)}"


def _unpickle(blocks: list[bytes]) -> list[Pair]:
    with in_phase("output"):
        return [pair for block in blocks for pair in pickle.loads(block)]


def _deliver(
    plan: Plan,
    folder: OutputFolder,
    task_ids: set[str],
    stdout: IO[bytes] | None,
    scratch: str,
    warnings: Warnings,
) -> None:
    """Put the finished output in its place, or write it to `stdout`."""
    side_files = folder.side_files(task_ids)
    if plan.output and plan.output.path:
        folder.publish(side_files)
        return
    for _, name in side_files:
        warnings.add(WORTH_CHECKING, f"Deleted, since there is no -output: {name}")
    if stdout is None:  # The pairs go to the caller.
        return
    try:
        # Under spark-submit, the stream is a temporary file.
        with writing_to(str(getattr(stdout, "name", STANDARD_OUTPUT))):
            folder.copy_to(stdout, scratch)
    except OSError as error:
        raise as_job_error(error, "output") from error
