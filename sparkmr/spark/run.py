"""Execute a plan on Spark, from files to files."""

import contextlib
import os
import re
from collections.abc import Sequence
from typing import IO, Any

from pyspark import RDD

from sparkmr import masters
from sparkmr.core.pairs import PairOutput
from sparkmr.errors import STANDARD_OUTPUT, JobError, disk_not_shared, writing_to
from sparkmr.explain import explain
from sparkmr.hadoop import paths
from sparkmr.job_warnings import WORTH_CHECKING
from sparkmr.plan.job_plan import Plan
from sparkmr.plan.listing import complete_plan
from sparkmr.shipping.bundle import Bundle
from sparkmr.spark import executors, full_disks
from sparkmr.spark.execution import Execution
from sparkmr.spark.io.staging import OutputFolder
from sparkmr.spark.outcome import Outcome, ShowProgress
from sparkmr.spark.start import StartedJob, secrets_hidden, start
from sparkmr.spark.worker.pickling import pickle_code
from sparkmr.tracebacks import as_job_error, in_phase


def run(
    plan: Plan,
    bundle: Bundle,
    scratch: str,
    *,
    rdds: Sequence[RDD[Any]] = (),
    stdout: IO[bytes] | None = None,
    show_progress: ShowProgress = lambda stages: None,
) -> Outcome:
    """Run the job, or under -explain only describe it.

    `stdout` gets the result if the plan has no output folder. `scratch` is a temporary folder,
    and `rdds` has the caller's pairs for each source that has no files.
    """
    assert plan.output
    with secrets_hidden(plan), bundle.importable(), contextlib.ExitStack() as after_spark:
        code = pickle_code(plan)  # This comes first, so that its error comes at once.
        with start(plan, bundle, scratch, rdds) as started:
            sc, listing = started.sc, started.input.listing
            executors.refuse_disk_encryption(sc)
            path = plan.output.path or f"{started.temporary_uri}/output"
            folder = OutputFolder(started.file_systems, plan.output, path, plan.hidden_name)
            input_files = list(dict.fromkeys(split.uri for split in listing.splits))
            folder.destination.check(listing.input_uris, input_files)
            folder.check_format()
            plan = plan.with_input_formats(started.input.formats)
            plan = complete_plan(plan, listing, folder.destination.uri)
            execution = plan.pipeline.execution_class()(started, plan, code, folder, show_progress)
            if plan.explain:
                text = explain(plan, listing, folder.destination.uri, executors.sizes(sc))
                return Outcome(explanation=text)

            # A cancelled task may make a hidden folder again, until Spark has stopped.
            after_spark.callback(execution.delete_local_staging)
            try:
                with folder.staging():
                    execution.run()
                    _deliver(plan, folder, execution, stdout, scratch)
            except JobError as error:
                full_disks.name_place(error, started, plan, folder)
                failure = _unreachable_input(error, started) or error
                failure.counters, failure.findings = execution.counters, execution.findings
                failure.resume = execution.how_to_resume(failure)
                raise failure from None
            with in_phase("output"):
                pairs = PairOutput().load(execution.collected)
            return Outcome(execution.counters, execution.findings, pairs=pairs)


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


def _deliver(
    plan: Plan,
    folder: OutputFolder,
    execution: Execution,
    stdout: IO[bytes] | None,
    scratch: str,
) -> None:
    """Put the finished output in its place, or write it to `stdout`."""
    side_files = folder.side_files(execution.task_ids)
    if plan.output and plan.output.path:
        folder.publish(side_files)
        return
    for _, name in side_files:
        execution.warnings.add(WORTH_CHECKING, f"Deleted, since there is no -output: {name}")
    if stdout is None:  # The pairs go to the caller.
        return
    try:
        # Under spark-submit, the stream is a temporary file.
        with writing_to(str(getattr(stdout, "name", STANDARD_OUTPUT))):
            folder.copy_to(stdout, scratch)
    except OSError as error:
        raise as_job_error(error, "output") from error
