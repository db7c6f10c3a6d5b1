"""Execute a plan on Spark, from files to files."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import IO

from pyspark import RDD

from sparkmr import masters
from sparkmr.counters import WORTH_CHECKING, Counters, Counts, by_group
from sparkmr.errors import JobError, SparkmrError
from sparkmr.hadoop import paths
from sparkmr.piped_input import save_pipes
from sparkmr.plan.bad_records import keep_first_few
from sparkmr.plan.explain import explain
from sparkmr.plan.input import InputPlan
from sparkmr.plan.listing import complete_plan, doubts
from sparkmr.plan.make_plan import Plan
from sparkmr.shipping.bundle import Bundle
from sparkmr.shipping.gather import gather_remote
from sparkmr.simulate import Partition, first_records
from sparkmr.spark import distribute, executors, java_errors
from sparkmr.spark.context import spark_context
from sparkmr.spark.execution import Execution, Started, total_counts
from sparkmr.spark.file_systems import FileSystems
from sparkmr.spark.input import Input
from sparkmr.spark.interrupts import interruptibly
from sparkmr.spark.outcome import Outcome, ShowProgress
from sparkmr.spark.output import OutputFolder
from sparkmr.spark.pickling import pickle_steps
from sparkmr.spark.worker import ResultsByTask
from sparkmr.task.formats.blocks import Block
from sparkmr.tracebacks import as_job_error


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
            path = plan.output.path or f"{started.temporary_uri}/output"
            folder = OutputFolder(started.file_systems, plan.output, path)
            folder.check([*listing.input_uris, *{split.uri for split in listing.splits}])
            plan = complete_plan(plan, listing, folder.uri, folder.side_files_uri)
            if plan.explain:
                return Outcome(explanation=explain(plan, listing, executors.sizes(sc)))

            # A cancelled task may make the hidden folder again, until Spark has stopped.
            after_spark.callback(folder.delete_local_staging)
            execution = Execution(started, plan, pickled_steps, folder)
            counts = doubts(plan, listing)
            try:
                with java_errors.translated(), folder.staging():
                    execution.write(show_progress)
                    _deliver(folder, execution.results, stdout, scratch, counts)
            except JobError as error:
                error.counters = _add_up(execution.results, counts)
                raise
            return Outcome(_add_up(execution.results, counts))


def read_first_records(plan: Plan, bundle: Bundle, scratch: str, count: int) -> Partition:
    """Return the input's first records, for a preview of files that only Hadoop can read."""
    with _secrets_hidden(plan), _start(plan, bundle, scratch) as started:
        distribute.ship_python(started.sc, started.bundle)
        return first_records(plan.steps[0], _take_lazily(started.input.blocks()), count)


def _take_lazily(rdd: RDD[Block]) -> Iterator[Block]:
    """Yield an RDD's items, and have Spark read little more than is asked for."""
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
            temporary_uri = stack.enter_context(file_systems.shared_folder())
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
    folder: OutputFolder,
    results: ResultsByTask,
    stdout: IO[bytes] | None,
    scratch: str,
    counts: Counts,
) -> None:
    """Put the finished output in its place, or write it to `stdout`."""
    side_files = folder.side_files({result.task_id for result in results.values()})
    if stdout is None:
        folder.publish(side_files)
        return
    for _, name in side_files:
        counts[WORTH_CHECKING, f"Deleted, since there is no -output: {name}"] += 1
    try:
        folder.copy_to(stdout, scratch)
    except OSError as error:
        raise as_job_error(error, "output") from error


def _add_up(results: ResultsByTask, driver_counts: Counts) -> Counters:
    total = total_counts(results)
    total.update(driver_counts)
    keep_first_few(total)
    return by_group(total)


@contextlib.contextmanager
def _secrets_hidden(plan: Plan) -> Iterator[None]:
    """Take the values of secret properties out of any SparkmrError that the block raises."""
    try:
        yield
    except SparkmrError as error:
        for field, value in vars(error).items():
            if isinstance(value, str):
                setattr(error, field, plan.properties.hide_secrets(value))
        raise
