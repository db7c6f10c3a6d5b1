"""Say which of a job's places has filled its disk, and how to move that place."""

import os
import re

from sparkmr import masters
from sparkmr.errors import (
    SPILLS,
    JobError,
    disk_full,
    full_disk_of,
    is_temporary,
    temporary_disk_full,
)
from sparkmr.hadoop import paths
from sparkmr.plan.job_plan import Plan
from sparkmr.spark import internals
from sparkmr.spark.io.staging import OutputFolder
from sparkmr.spark.start import StartedJob

_FAILED_HOST = re.compile(r"\(TID \d+\) \((\S+) executor")


def name_place(
    error: JobError,
    started: StartedJob,
    plan: Plan,
    output: OutputFolder,
) -> None:
    """If the error is a full disk, make it name the folder that the user knows, and its setting.

    The code that fails knows at most the hidden file that it was writing.
    """
    path = full_disk_of(error)
    if path is None:
        return

    def lies_in(folder_uri: str) -> bool:
        return paths.holds(folder_uri.removeprefix("file:"), path)

    folders = plan.pipeline.folders()
    others = {started.file_systems.resolve(name): flag for name, flag in folders.items()}
    if path == SPILLS:
        named = _no_room_for_spills(started, error.detail or "")
    elif lies_in(output.staging_uri):
        named = _no_room_for_output(plan, output, started.temporary_uri)
    elif uri := next(filter(lies_in, others), None):
        named = disk_full(uri.removeprefix("file:"), f"give {others[uri]} a folder on another disk")
    elif is_temporary(path):
        named = temporary_disk_full()
    else:
        return
    error.message, error.hint = named.message, named.hint


def _no_room_for_output(plan: Plan, output: OutputFolder, temporary_uri: str) -> JobError:
    if plan.output and plan.output.path:
        return disk_full(output.destination.name, "give -output a folder on another disk")
    if paths.local_path(temporary_uri):  # Standard output passes through a temporary folder.
        return temporary_disk_full()
    return disk_full(temporary_uri, "give -output a folder on another disk")


def _no_room_for_spills(started: StartedJob, report: str) -> JobError:
    """Return the error for a full disk under Spark's local folders, with their setting."""
    if not masters.on_this_machine(started.sc.master):
        host = _FAILED_HOST.search(report)
        is_yarn = started.sc.master == "yarn"
        setting = "yarn.nodemanager.local-dirs" if is_yarn else "SPARK_LOCAL_DIRS"
        return disk_full(
            f"the folders for spills on {host[1] if host else 'an executor'} ({setting})",
            "spread the job over more executors",
        )
    system = internals.jvm().java.lang.System
    if folders := system.getenv("SPARK_LOCAL_DIRS"):
        setting = "SPARK_LOCAL_DIRS"
    else:
        setting = "spark.local.dir"
        folders = started.sc.getConf().get(setting) or system.getProperty("java.io.tmpdir")
    if is_temporary(folders):
        return temporary_disk_full()
    place = ",".join(map(os.path.abspath, folders.split(",")))
    return disk_full(place, f"point {setting} at a larger disk for the spills")
