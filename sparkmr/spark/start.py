"""What a run and a preview both start with: Spark, the job's jars, and the input's listing."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pyspark import RDD, SparkContext

from sparkmr import masters
from sparkmr.errors import SparkmrError, UsageError
from sparkmr.hadoop import paths
from sparkmr.piped_input import save_pipes
from sparkmr.plan.input_plan import InputPlan
from sparkmr.plan.job_plan import Plan
from sparkmr.shipping import packages
from sparkmr.shipping.bundle import Bundle
from sparkmr.shipping.gather import gather_remote
from sparkmr.shipping.packages import Package
from sparkmr.spark import distribute
from sparkmr.spark.context import spark_context
from sparkmr.spark.interrupts import interruptibly
from sparkmr.spark.io.file_systems import FileSystems
from sparkmr.spark.io.job_input import JobInput


@dataclass(frozen=True)
class StartedJob:
    """A job whose Spark is running and has its jars, and whose input is listed."""

    sc: SparkContext
    file_systems: FileSystems
    bundle: Bundle
    input: JobInput
    temporary_uri: str
    """A folder that the executors can reach."""


@contextlib.contextmanager
def start(
    plan: Plan, bundle: Bundle, scratch: str, rdds: Sequence[RDD[Any]]
) -> Iterator[StartedJob]:
    """Start the job for the block. Afterwards, stop or delete whatever was started or made.

    `rdds` has the caller's pairs for each source that has no files.
    """
    plan = save_pipes(plan, scratch)
    if not plan.manifest.tasks_are_local:  # Fail now, and not after waiting for the cluster.
        packages.require_here(plan.manifest.packages, bundle.package_archive, scratch)
    with contextlib.ExitStack() as stack:
        sc = interruptibly(
            lambda: stack.enter_context(spark_context(plan.spark, scratch)),
            while_waiting=partial(_import_early, plan.manifest.packages),
        )
        distribute.ship_jars(sc, bundle)  # A jar may bring the file system of the remote files.
        file_systems = FileSystems(sc, plan.spark.hadoop_properties)
        bundle = gather_remote(plan.manifest, bundle, partial(_download, file_systems))
        distribute.ship_jars(sc, bundle)

        temporary_uri = paths.file_uri(scratch)
        has_shared_fs = paths.local_path(file_systems.default_uri) is None
        if has_shared_fs and not masters.on_this_machine(sc.master):
            temporary_uri = stack.enter_context(file_systems.shared_folder(plan.hidden_name))
            inputs = [
                each and _upload_pipes(each, file_systems, temporary_uri) for each in plan.inputs
            ]
            plan = replace(plan, inputs=tuple(inputs))

        job_input = JobInput(sc, file_systems, plan, rdds)
        yield StartedJob(sc, file_systems, bundle, job_input, temporary_uri)


@contextlib.contextmanager
def secrets_hidden(plan: Plan) -> Iterator[None]:
    """Take the values of secret properties out of any SparkmrError that the block raises."""
    try:
        yield
    except SparkmrError as error:
        error.hide(plan.properties.hide_secrets)
        raise


def _import_early(needed: Sequence[Package]) -> None:
    """Import the job's packages while Java starts, when this process has nothing else to do."""
    packages.find_problem(needed)


def _download(file_systems: FileSystems, uri: str, path: str) -> None:
    if not file_systems.exists(uri):
        raise UsageError(f"{uri} is to be shipped, but does not exist")
    file_systems.copy(uri, paths.file_uri(path))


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
