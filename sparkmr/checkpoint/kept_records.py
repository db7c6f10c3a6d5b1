"""What a worker does differently when a step's records go to a checkpoint, or come from one."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sparkmr.checkpoint import JOB_CLASSES, job_class
from sparkmr.checkpoint.properties_read import NAMES_READ, WatchedProperties
from sparkmr.checkpoint.stored import from_kept_step
from sparkmr.core.blocks import PairBlock
from sparkmr.core.results import TaskResult
from sparkmr.core.step_stages import OUTPUT_STAGE
from sparkmr.core.task import Task
from sparkmr.shipping.bundle import Bundle
from sparkmr.spark import internals
from sparkmr.spark.worker.task_function import WorkerFunction
from sparkmr.step import Step

PROPERTIES_READ = "properties read"
"""The name under which a task reports the properties that the user's code has looked up."""


@dataclass(frozen=True, kw_only=True)
class CheckpointFunction(WorkerFunction):
    """A WorkerFunction that notes the properties read, and pickles the job's classes by name."""

    job_classes: bytes
    """The pickled contents of JOB_CLASSES."""
    broadcasts: Sequence[object]
    """The broadcast variables of all the steps, since any of the job's classes may use them."""

    def load_step(self) -> Step:
        JOB_CLASSES.clear()
        JOB_CLASSES.update(pickle.loads(self.job_classes))
        return super().load_step()

    def new_task(self, index: int, bundle: Bundle) -> Task:
        NAMES_READ.clear()
        task = super().new_task(index, bundle)
        task.conf = WatchedProperties(task.plan.properties)
        if self.stage != OUTPUT_STAGE:
            task.fallback_pickler = _pickle_with_class_names
        return task

    def as_pairs(self, pickles: Iterable[bytes]) -> Iterator[PairBlock]:
        return from_kept_step(pickles)

    def result_of(self, task: Task) -> TaskResult:
        task.findings[PROPERTIES_READ] = NAMES_READ.copy()
        return super().result_of(task)


def by_name(classes: Iterable[type]) -> dict[str, type]:
    """Return the job's classes by the names that kept records know them by."""
    named: dict[str, type] = {}
    for kind in classes:
        name = kind.__qualname__
        while named.setdefault(name, kind) is not kind:
            name += "'"  # A function that is called twice makes two classes of one name.
    return named


def _pickle_with_class_names(records: Any) -> bytes:
    """Pickle records by value, but the job's own classes by their names."""
    recipes = {id(kind): (job_class, (name,)) for name, kind in JOB_CLASSES.items()}
    return internals.pickle_by_value(records, recipes=recipes)
