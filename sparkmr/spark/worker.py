"""The function that Spark's Python workers run for one side of a step. It calls into task/."""

import base64
import contextlib
import json
import os
import re
import socket
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from pyspark import Accumulator, AccumulatorParam, SparkFiles, TaskContext

from sparkmr.counters import Counts
from sparkmr.errors import SparkmrError, not_shared
from sparkmr.plan.columns import Schema
from sparkmr.plan.steps import StepPlan
from sparkmr.shipping.bundle import Bundle
from sparkmr.spark import internals
from sparkmr.spark.pickling import PickledStep, pickle_for_checkpoint
from sparkmr.task.combine_task import combine_task
from sparkmr.task.formats.blocks import from_step
from sparkmr.task.map_task import map_task
from sparkmr.task.output_task import output_task
from sparkmr.task.reduce_task import reduce_task
from sparkmr.task.shuffle.partials import Merge, Piece
from sparkmr.task.state import Task
from sparkmr.task.total_order import route_task, sample_task
from sparkmr.tracebacks import as_job_error, in_phase

Side = Literal["map", "combine", "sample", "route", "reduce", "output"]


class TaskResult(NamedTuple):
    task_id: str
    counts: Counts
    schema: Schema
    folders: set[str]


ResultsByTask = dict[tuple[int, Side, int], TaskResult]
"""The result of each task, by its step, its side and its partition."""

PartitionFunction = Callable[[int, Iterable[Any]], Iterator[Any]]

_FAILURE_MARK = "sparkmr-failure:"


class LastAttemptWins(AccumulatorParam[ResultsByTask]):
    """Collects counters exactly: a task that runs again replaces its counts, and does not add."""

    def zero(self, value: ResultsByTask) -> ResultsByTask:
        return {}

    def addInPlace(self, value1: ResultsByTask, value2: ResultsByTask) -> ResultsByTask:
        value1.update(value2)
        return value1


class TaskFailed(BaseException):
    """Carries a SparkmrError to the driver, inside its text, which is all that Spark passes on.

    It is not an Exception, so that a later step in the same Spark task does not catch it.
    """

    def __init__(self, error: SparkmrError) -> None:
        fields = base64.b64encode(json.dumps(error.to_json()).encode()).decode()
        readable = str(error).replace(_FAILURE_MARK, "sparkmr-failure :")  # It may quote a record.
        super().__init__(f"{readable}\n{_FAILURE_MARK}{fields}")

    @staticmethod
    def find_in(text: str) -> SparkmrError | None:
        """Return the error that a TaskFailed carries somewhere in Spark's report, if one does."""
        if match := re.search(rf"^ *{_FAILURE_MARK}([\w+/=]+)$", text, re.MULTILINE):
            return SparkmrError.from_json(json.loads(base64.b64decode(match[1])))
        return None


def failing_the_job(function: PartitionFunction, phase: str) -> PartitionFunction:
    """Return a function for `mapPartitionsWithIndex` whose errors reach the driver whole."""

    def run_or_fail(index: int, blocks: Iterable[Any]) -> Iterator[Any]:
        try:
            yield from function(index, blocks)
        except Exception as error:
            raise TaskFailed(as_job_error(error, phase)) from None

    return run_or_fail


def merge_failing_the_job(merge: Merge, step_number: int) -> Merge:
    """Return `merge`, changed so that its errors reach the driver as a task's own do."""

    def merge_or_fail(pieces: list[Piece], others: list[Piece]) -> list[Piece]:
        try:
            return merge(pieces, others)
        except Exception as error:
            failure = as_job_error(error, "combine")
            failure.step = step_number
            raise TaskFailed(failure) from None

    return merge_or_fail


@dataclass(frozen=True, kw_only=True)
class TaskFunction:
    """One side of one step, as a function for `mapPartitionsWithIndex`."""

    side: Side
    plan: StepPlan
    """It comes without its Step, which can only be loaded once the bundle is on the path."""
    pickled_step: PickledStep
    bundle: Bundle
    in_transform: bool
    """Whether the job's input and output are a caller's own pairs, and not files."""
    accumulator: Accumulator[ResultsByTask] | None
    """Where the task's counts go, if anyone wants them."""
    must_reach: str | None = None
    key_samples: Sequence[bytes] = ()
    """For the side `route`, what the side `sample` gave."""

    def __call__(self, index: int, items: Iterable[Any]) -> Iterator[bytes]:
        bundle = self._find_bundle()
        try:
            if self.must_reach and not os.path.isdir(self.must_reach):
                raise not_shared(f"the executor on {socket.gethostname()} cannot reach the output")
            with _printing_to_stderr(), bundle.importable():
                task = self._new_task(index, bundle)
                yield from self._run(task, items)
        except SparkmrError as error:
            error.hide(self.plan.properties.hide_secrets)  # Spark logs the failure.
            raise TaskFailed(error) from None
        if self.accumulator is not None:
            result = TaskResult(task.id, task.counts, task.schema, task.folders)
            self.accumulator.add({(self.plan.number, self.side, index): result})

    def _find_bundle(self) -> Bundle:
        bundle = self.bundle
        if not os.path.isabs(bundle.root):  # It is the name of an archive that Spark unpacked.
            bundle = replace(bundle, root=os.path.abspath(SparkFiles.get(bundle.root)))
        if self.in_transform:
            # The caller's own stages go on to use the records, and need their classes.
            paths = map(bundle.path, bundle.module_paths)
            sys.path += [path for path in paths if path not in sys.path]
        return bundle

    def _new_task(self, index: int, bundle: Bundle) -> Task:
        with in_phase("setup"):
            plan = replace(self.plan, step=self.pickled_step.load())
        context = TaskContext.get()
        attempt = context.attemptNumber() if context else 0
        is_kept = self.pickled_step.job_classes and self.side != "output"
        pickler = pickle_for_checkpoint if is_kept else internals.pickle_by_value
        return Task(plan, bundle, index, attempt, pickler, _spill_folder(index))

    def _run(self, task: Task, items: Iterable[Any]) -> Iterator[bytes]:
        match self.side:
            case "map":
                return map_task(task, from_step(items) if self.plan.number > 1 else items)
            case "combine":
                return combine_task(task, items)
            case "sample":
                return sample_task(task, items)
            case "route":
                return route_task(task, items, self.key_samples)
            case "reduce":
                return reduce_task(task, items)
            case "output":
                return output_task(task, from_step(items))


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
