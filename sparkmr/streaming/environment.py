"""The environment variables that Hadoop Streaming gives a command."""

import os
import re

from sparkmr.core.task import Task
from sparkmr.hadoop.properties import property_text
from sparkmr.hadoop.splits import Split
from sparkmr.streaming.command_plan import CommandPlan

# Spark sets these for its own worker. Unbuffered, a Python mapper is several times slower.
_SPARK_VARIABLES = re.compile(r"PYTHON(UNBUFFERED|PATH|_WORKER_FACTORY_.*)|SPARK_REUSE_WORKER")


def environment(
    task: Task,
    commands: CommandPlan,
    split: Split | None,
    side_uri: str,
    temporary: str,
    *,
    is_map: bool,
) -> dict[str, str]:
    """Return the inherited variables, then one for each of the job's and the task's properties.

    As on Hadoop, a job's property has only its new name, however it was given. A property that the
    task itself sets has its old name too. The caller adds -cmdenv, after it has found the program.
    """
    if task.bundle.environment is not None:
        variables = dict(task.bundle.environment)
    else:
        variables = {
            name: text for name, text in os.environ.items() if not _SPARK_VARIABLES.fullmatch(name)
        }

    properties = {"mapreduce.job.name": "sparkmr", **task.plan.properties}
    properties["mapreduce.task.output.dir"] = properties["mapred.work.output.dir"] = side_uri
    properties["mapreduce.cluster.local.dir"] = properties["mapred.local.dir"] = temporary
    properties["mapreduce.job.local.dir"] = properties["job.local.dir"] = temporary
    for new_name, old_name, value in _task_properties(task, split, is_map):
        properties[new_name] = properties[old_name] = property_text(value)
    if split and task.input.name:
        properties["sparkmr.source"] = task.input.name
    if not is_map and "mapreduce.job.maps" in properties:  # Hadoop's local runner sets it again.
        properties["mapred.map.tasks"] = properties["mapreduce.job.maps"]
    for name, text in properties.items():
        variable = re.sub("[^A-Za-z0-9]", "_", name)
        variables[variable] = text[: commands.max_variable_length]
    variables["HADOOP_ROOT_LOGGER"] = ""
    # Python's `hash` then gives the same in every split, on every master, and in a preview.
    variables.setdefault("PYTHONHASHSEED", "0")
    return variables


def _task_properties(
    task: Task, split: Split | None, is_map: bool
) -> list[tuple[str, str, object]]:
    """Return the new name, the old name and the value of each property that describes the task."""
    # On Hadoop each split is a map task, so it is the split's number that a mapper sees.
    number = split.number if split and split.uri else task.index
    job_id = task.plan.properties.get("mapreduce.job.id", "job_local_0001")
    name = f"{job_id.removeprefix('job_')}_{'m' if is_map else 'r'}_{number:06}"
    attempt_id = f"attempt_{name}_{task.attempt}"
    properties: list[tuple[str, str, object]] = [
        ("mapreduce.task.partition", "mapred.task.partition", number),
        ("mapreduce.task.ismap", "mapred.task.is.map", is_map),
        ("mapreduce.job.id", "mapred.job.id", job_id),
        ("mapreduce.job.skiprecords", "mapred.skip.on", False),
        ("mapreduce.task.id", "mapred.tip.id", f"task_{name}"),
        ("mapreduce.task.attempt.id", "mapred.task.id", attempt_id),
    ]
    if split and split.uri:
        properties += [
            ("mapreduce.map.input.file", "map.input.file", split.uri),
            ("mapreduce.map.input.start", "map.input.start", split.start),
            ("mapreduce.map.input.length", "map.input.length", split.length),
        ]
    return properties
