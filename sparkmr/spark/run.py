"""Execute a plan on Spark, from files to files."""

import contextlib
import os
import pickle
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO, TypeVar

from pyspark import RDD

from sparkmr import masters
from sparkmr.counters import WORTH_CHECKING, Counters, Counts, by_group
from sparkmr.errors import JobError, SparkmrError, not_shared
from sparkmr.hadoop import paths
from sparkmr.piped_input import save_pipes
from sparkmr.plan.explain import explain
from sparkmr.plan.input import InputPlan
from sparkmr.plan.listing import complete_plan, doubts
from sparkmr.plan.make_plan import Plan
from sparkmr.sample import File, Sample, first_records
from sparkmr.shipping.bundle import Bundle
from sparkmr.shipping.gather import gather_remote
from sparkmr.simulate import Pair
from sparkmr.spark import distribute, executors, java_errors
from sparkmr.spark.checkpoint import Checkpoint
from sparkmr.spark.context import spark_context
from sparkmr.spark.execution import Execution, Started
from sparkmr.spark.file_systems import FileSystems
from sparkmr.spark.input import Input
from sparkmr.spark.interrupts import interruptibly
from sparkmr.spark.outcome import Outcome, ShowProgress
from sparkmr.spark.output import OutputFolder
from sparkmr.spark.pickling import pickle_steps
from sparkmr.task.formats.blocks import from_step
from sparkmr.tracebacks import as_job_error, in_phase

T = TypeVar("T")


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
    with _secrets_hidden(plan), bundle.importable(), contextlib.ExitStack() as after_spark:
        pickled_steps = pickle_steps(plan)  # This comes first, so that its error comes at once.
        with _start(plan, bundle, scratch) as started:
            sc, listing = started.sc, started.input.listing
            executors.refuse_disk_encryption(sc)
            path = plan.output.path or f"{started.temporary_uri}/output"
            folder = OutputFolder(started.file_systems, plan.output, path, plan.hidden_name)
            folder.check([*listing.input_uris, *{split.uri for split in listing.splits}])
            plan = complete_plan(plan, listing, folder.uri, folder.side_files_uri)
            counts = doubts(plan, listing)
            checkpoint = _open_checkpoint(started, plan, folder, counts)
            if plan.explain:
                return Outcome(explanation=explain(plan, listing, executors.sizes(sc)))

            # A cancelled task may make a hidden folder again, until Spark has stopped.
            after_spark.callback(folder.delete_local_staging)
            if checkpoint:
                after_spark.callback(checkpoint.delete_local_staging)
            execution = Execution(started, plan, pickled_steps, folder, checkpoint, show_progress)
            try:
                with java_errors.translated(), folder.staging():
                    execution.run()
                    _deliver(plan, folder, execution.task_ids, stdout, scratch, counts)
            except JobError as error:
                failure = _unreachable_input(error, started) or error
                failure.counters = _add_up(execution.counts, counts)
                failure.resume = _how_to_resume(plan, checkpoint, failure)
                raise failure from None
            return Outcome(_add_up(execution.counts, counts), pairs=_unpickle(execution.collected))


def read_sample(plan: Plan, bundle: Bundle, scratch: str) -> Sample:
    """Return the records for a preview of files that only Hadoop can read."""
    with _secrets_hidden(plan), _start(plan, bundle, scratch) as started:
        distribute.ship_python(started.sc, started.bundle)
        job_input = started.input
        inputs: list[list[File]] = []
        if plan.first_step.number == 1:
            for files in job_input.splits_by_input_and_file():
                inputs.append([_take_lazily(partial(job_input.blocks, [file])) for file in files])
            return Sample(first_records(plan, inputs), job_input.listing.file_count)

        checkpoint = Checkpoint(started.sc, started.file_systems, job_input, plan)
        assert checkpoint.latest
        indexes = range(len(checkpoint.latest.parts))
        inputs.append([from_step(_take_lazily(partial(checkpoint.blocks, i))) for i in indexes])
        return Sample(first_records(plan, inputs), job_input.listing.file_count, checkpoint.latest)


def _open_checkpoint(
    started: Started, plan: Plan, output: OutputFolder, counts: Counts
) -> Checkpoint | None:
    """Return the plan's checkpoint, if it has one, and add any doubts about it to `counts`."""
    if not plan.checkpoint:
        return None
    checkpoint = Checkpoint(started.sc, started.file_systems, started.input, plan)
    checkpoint.check_apart_from(output.uri, started.input.listing.input_uris)
    if checkpoint.latest:
        for doubt in checkpoint.latest.doubts(plan.checkpoint):
            counts[WORTH_CHECKING, doubt] = 1
    return checkpoint


def _unreachable_input(error: JobError, started: Started) -> JobError | None:
    """Return the true error, if other hosts have not found an input on the driver's disk."""
    if masters.on_this_machine(started.sc.master):
        return None
    missing = re.findall(r"FileNotFoundException: .*", error.detail or "")
    for split in started.input.listing.splits if missing else ():
        if (path := paths.local_path(split.uri)) and path in missing[0] and os.path.exists(path):
            return not_shared("an executor cannot reach the input", file=path, detail=error.detail)
    return None


def _how_to_resume(plan: Plan, checkpoint: Checkpoint | None, error: JobError) -> str | None:
    if checkpoint is None:
        is_late = error.step is not None and error.step > 1
        return (
            "with -checkpoint DIR, a run can go on from the step that failed" if is_late else None
        )
    if checkpoint.latest is None or len(plan.steps) == 1:
        return None
    step = min(checkpoint.latest.step + 1, len(plan.steps))
    return f"run again with {checkpoint.plan.flags_from(step)}"


def _unpickle(blocks: list[bytes]) -> list[Pair]:
    with in_phase("output"):
        return [pair for block in blocks for pair in pickle.loads(block)]


def _take_lazily(make_rdd: Callable[[], RDD[T]]) -> Iterator[T]:
    """Yield an RDD's items, and have Spark read little more than is asked for."""
    rdd = make_rdd()
    taken = 0
    wanted = 2
    while True:
        with java_errors.translated():
            items = interruptibly(partial(rdd.take, wanted))
        yield from items[taken:]
        if len(items) < wanted:
            return
        taken = wanted
        wanted *= 4


@contextlib.contextmanager
def _start(plan: Plan, bundle: Bundle, scratch: str) -> Iterator[Started]:
    plan = save_pipes(plan, scratch)
    assert plan.input
    with contextlib.ExitStack() as stack:
        sc = interruptibly(lambda: stack.enter_context(spark_context(plan.spark, scratch)))
        distribute.ship_jars(sc, bundle)  # A jar may bring the file system of the remote files.
        file_systems = FileSystems(sc, plan.spark.hadoop_properties)
        bundle = gather_remote(
            plan.manifest, bundle, lambda uri, path: file_systems.copy(uri, paths.file_uri(path))
        )
        distribute.ship_jars(sc, bundle)

        input_plan = plan.input
        temporary_uri = paths.file_uri(scratch)
        has_shared_fs = paths.local_path(file_systems.default_uri) is None
        if has_shared_fs and not masters.on_this_machine(sc.master):
            temporary_uri = stack.enter_context(file_systems.shared_folder(plan.hidden_name))
            input_plan = _upload_pipes(input_plan, file_systems, temporary_uri)

        job_input = Input(sc, file_systems, input_plan, plan.steps[0])
        yield Started(sc, file_systems, bundle, job_input, temporary_uri)


def _upload_pipes(plan: InputPlan, file_systems: FileSystems, folder_uri: str) -> InputPlan:
    """Copy the saved pipes to where executors can read them, and return the plan that does."""
    copies = {uri: f"{folder_uri}/{uri.rpartition('/')[2]}" for uri in plan.saved_pipes}
    for uri, copy in copies.items():
        file_systems.copy(uri, copy)
    return replace(
        plan,
        paths=tuple(copies.get(path, path) for path in plan.paths),
        saved_pipes={copies[uri]: name for uri, name in plan.saved_pipes.items()},
    )


def _deliver(
    plan: Plan,
    folder: OutputFolder,
    task_ids: set[str],
    stdout: IO[bytes] | None,
    scratch: str,
    counts: Counts,
) -> None:
    """Put the finished output in its place, or write it to `stdout`."""
    side_files = folder.side_files(task_ids)
    if plan.output and plan.output.path:
        folder.publish(side_files)
        return
    for _, name in side_files:
        counts[WORTH_CHECKING, f"Deleted, since there is no -output: {name}"] += 1
    if stdout is None:  # The pairs go to the caller.
        return
    try:
        folder.copy_to(stdout, scratch)
    except OSError as error:
        raise as_job_error(error, "output") from error


def _add_up(task_counts: Counts, driver_counts: Counts) -> Counters:
    total = task_counts.copy()
    total.update(driver_counts)  # Unlike `+`, this keeps a count of 0.
    return by_group(total)


@contextlib.contextmanager
def _secrets_hidden(plan: Plan) -> Iterator[None]:
    """Take the values of secret properties out of any SparkmrError that the block raises."""
    try:
        yield
    except SparkmrError as error:
        error.hide(plan.properties.hide_secrets)
        raise
