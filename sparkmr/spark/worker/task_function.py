"""The function that Spark's Python workers run for each task, which calls a stage's function."""

import contextlib
import os
import socket
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pyspark import Accumulator, Broadcast, SparkFiles, TaskContext

from sparkmr.core.blocks import PairBlock, from_step
from sparkmr.core.results import ResultsByTask, TaskResult
from sparkmr.core.stages import Stage
from sparkmr.core.step_plan import StepPlan
from sparkmr.core.task import Task
from sparkmr.errors import SparkmrError, disk_not_shared
from sparkmr.shipping.bundle import Bundle
from sparkmr.spark import internals
from sparkmr.spark.worker.failures import TaskFailed
from sparkmr.spark.worker.pickling import PickledStep
from sparkmr.spark.worker.shipped_packages import offer_shipped_packages
from sparkmr.step import Step
from sparkmr.tracebacks import in_phase

SideBlocks = Broadcast[dict[str, list[bytes]]]
"""The output of each of a step's side steps, by name."""


@dataclass(frozen=True, kw_only=True)
class WorkerFunction:
    """One stage of one step, as a function for `mapPartitionsWithIndex`."""

    stage: Stage
    plan: StepPlan
    """The plan without its Step, which can be loaded only once the bundle is on the path."""
    pickled_step: PickledStep
    bundle: Bundle
    reads_pairs: bool
    """Whether the stage's input is the pickled pairs of an earlier step."""
    in_transform: bool
    """Whether the job's input and output are a caller's own pairs, and not files."""
    accumulator: Accumulator[ResultsByTask] | None
    """Where the task's counts go, if anyone wants them."""
    side_blocks: SideBlocks | None = None
    side_files_uri: str | None = None
    shared_folder: str | None = None
    """A folder on the driver's disk. A task that cannot see the folder fails at once."""
    more_arguments: tuple[Any, ...] = ()
    """What the stage's function takes after the task and its input."""

    def __call__(self, index: int, items: Iterable[Any]) -> Iterator[bytes]:
        bundle = self._find_bundle()
        offer_shipped_packages()
        try:
            if self.shared_folder and not os.path.isdir(self.shared_folder):
                raise disk_not_shared(
                    f"the executor on {socket.gethostname()} cannot reach the output"
                )
            with _printing_to_stderr(), bundle.importable() as forget_modules:
                task = self.new_task(index, bundle)
                task.load_step_again = partial(self._load_again, forget_modules, os.getcwd())
                task_input = self.as_pairs(items) if self.reads_pairs else items
                yield from self.stage.function(task, task_input, *self.more_arguments)
        except SparkmrError as error:
            error.hide(self.plan.properties.hide_secrets)  # Spark logs the failure.
            raise TaskFailed(error) from None
        if self.accumulator is not None:
            self.accumulator.add({(self.plan.number, self.stage.name, index): self.result_of(task)})

    def load_step(self) -> Step:
        step = self.pickled_step.load()
        for name in self.plan.side_names:
            step = (step.side or {})[name]
        return step

    def new_task(self, index: int, bundle: Bundle) -> Task:
        began = time.monotonic()
        with in_phase("setup"):
            plan = replace(self.plan, step=self.load_step())
        context = TaskContext.get()
        return Task(
            plan=plan,
            bundle=bundle,
            index=index,
            attempt=context.attemptNumber() if context else 0,
            fallback_pickler=internals.pickle_by_value,
            spill_folder=_spill_folder(index),
            side_files_uri=self.side_files_uri,
            side_blocks=self.side_blocks.value if self.side_blocks else {},
            began=began,
        )

    def as_pairs(self, pickles: Iterable[bytes]) -> Iterator[PairBlock]:
        """Return the records that the step before has left."""
        return from_step(pickles)

    def result_of(self, task: Task) -> TaskResult:
        return task.result()

    def _find_bundle(self) -> Bundle:
        bundle = self.bundle
        if not os.path.isabs(bundle.root):  # The root names an archive that Spark unpacked.
            bundle = replace(bundle, root=os.path.abspath(SparkFiles.get(bundle.root)))
        if self.in_transform:
            # The caller's own stages go on to use the records, and need their classes.
            paths = map(bundle.path, bundle.module_paths)
            sys.path += [path for path in paths if path not in sys.path]
        return bundle

    def _load_again(self, forget_modules: Callable[[], None], folder: str) -> Step:
        """Return the step as a new task would load it, with the job's modules imported again."""
        forget_modules()
        with contextlib.chdir(folder), in_phase("setup"):
            return self.load_step()


def _spill_folder(index: int) -> str | None:
    """Return one of the local folders that Spark names to its workers. Tasks take them in turn."""
    folders = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")
    return folders[index % len(folders)] or None


@contextlib.contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Send what user code prints to standard error, in whole lines so that workers' do not mix."""
    with (
        open(
            2, "w", buffering=1, encoding="utf-8", errors="backslashreplace", closefd=False
        ) as log,
        contextlib.redirect_stdout(log),
        contextlib.redirect_stderr(log),
    ):
        yield
