"""The state of one running task: its plan, its counters, and the output that it has ready."""

import contextlib
import gc
import operator
import os
import pickle
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from sparkmr.core.results import TaskResult
from sparkmr.core.step_plan import Input, StepPlan
from sparkmr.counters import Counts
from sparkmr.errors import JobError, SparkmrError
from sparkmr.job_warnings import Warnings
from sparkmr.shipping.bundle import Bundle
from sparkmr.shipping.working_folder import SHIPPING_HINT, WorkingFolder, working_folder
from sparkmr.spool import Spool
from sparkmr.step import Code, Step
from sparkmr.tracebacks import as_job_error, in_phase

T = TypeVar("T")


@dataclass
class Task:
    """One attempt at one partition of a step's map or reduce."""

    plan: StepPlan
    bundle: Bundle
    index: int
    """The task's partition, from 0."""
    attempt: int = 0
    fallback_pickler: Callable[[Any], bytes] = pickle.dumps
    """Pickles the records that the standard pickle refuses. On Spark this is cloudpickle."""
    spill_folder: str | None = None
    """The folder for temporary files. On Spark, this is one of Spark's own local folders."""
    load_step_again: Callable[[], Step] | None = None
    """Loads the step's code with new globals. None if the code is the caller's own object."""
    side_files_uri: str | None = None
    """The folder for files that are committed with the parts. None in a simulation."""
    side_blocks: Mapping[str, list[bytes]] = field(default_factory=dict)
    """The output of each side step, by name."""
    source: int = 0
    """The index of the input that a map task reads, which its first block gives."""
    counts: Counts = field(default_factory=Counter)
    warnings: Warnings = field(default_factory=Warnings)
    findings: dict[str, Any] = field(default_factory=dict)
    """What the step's parts report to the driver. Each part uses a name of its own."""
    setup_seconds: list[float] = field(default_factory=list)
    """How long the map's setup took, for each time that the map started afresh."""
    began: float = field(default_factory=time.monotonic)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Unique among all attempts, even if Spark runs a whole stage again."""

    _resources: contextlib.ExitStack = field(default_factory=contextlib.ExitStack, init=False)
    _fatal_error: Exception | None = field(default=None, init=False)
    _python_folder: str | None = field(default=None, init=False)
    _private_folder: WorkingFolder | None = field(default=None, init=False)
    _spills: int = field(default=0, init=False)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Enter the task's working folder, give any error its step, and clean up at the end."""
        # A buffer is millions of live lists, which the default thresholds would scan very often.
        usual_thresholds = gc.get_threshold()
        gc.set_threshold(200_000, 50, 50)
        try:
            with self._resources, in_phase(None):
                for around in self.plan.around_tasks:
                    self._resources.enter_context(around(self))
                if self.plan.step.has_python:
                    self._enter_working_folder()
                yield
        except SparkmrError as error:
            if not error.step:
                error.step, error.side = self.plan.number, self.plan.side_name or None
            if self._private_folder and isinstance(error.__cause__, FileNotFoundError):
                error.hint = SHIPPING_HINT
            raise
        finally:
            gc.set_threshold(*usual_thresholds)

    @contextlib.contextmanager
    def must_succeed(self, phase: str) -> Iterator[None]:
        """Make an error inside the block fail the task, even if user code catches it.

        The shuffle and the output do their work inside the user's code, when that code writes a
        record or asks for a value. The user's `except` must not turn such a failure into lost
        records.
        """
        try:
            yield
        except Exception as error:
            self.fail(as_job_error(error, phase))
            self.raise_if_failed()

    def fail(self, error: Exception) -> None:
        """Remember an error that ends the task, even if it is caught. The first error counts."""
        self._fatal_error = self._fatal_error or error

    def forget_failure(self) -> None:
        """Undo `fail`, for a mapper that has taken the failed record's output back."""
        self._fatal_error = None

    def raise_if_failed(self) -> None:
        if self._fatal_error:
            raise self._fatal_error

    def in_own_folder(self, items: Iterable[T]) -> Iterator[T]:
        """Pass items on, and return to the task's folder whenever another task may have run.

        One step's reduce and the next step's map take turns in one process.
        """
        for item in items:
            self._return_to_folder()
            yield item
            self._return_to_folder()
        self._return_to_folder()

    def renew_folder(self) -> None:
        """Restore the working folder to how it was at the start, for the map's next state."""
        if self._private_folder:
            self._return_to_folder()
            self._private_folder.renew()

    def next_spill(self) -> int:
        """Return the number of the task's next spill."""
        self._spills += 1
        return self._spills

    def count(self, group: object, name: object, amount: int = 1) -> None:
        """Add to a counter. This is `context.counter`."""
        self.counts[str(group), str(name)] += operator.index(amount)

    def result(self) -> TaskResult:
        """Return what the driver is told once the task has finished."""
        seconds = time.monotonic() - self.began
        return TaskResult(
            self.id, self.counts, self.warnings, self.findings, self.setup_seconds, seconds
        )

    @property
    def input(self) -> Input:
        return self.plan.inputs[self.source]

    @property
    def map_code(self) -> Code | None:
        """The user's map for this task's input."""
        return self.plan.step.map_for(self.input.name)

    @cached_property
    def side(self) -> Mapping[str, Any]:
        """The result of each side step. This is `context.side`."""
        outputs = {side.side_names[-1]: side.output for side in self.plan.sides}
        return {name: outputs[name].load(blocks) for name, blocks in self.side_blocks.items()}

    @cached_property
    def conf(self) -> Mapping[str, str]:
        """The job's properties. This is `context.conf`."""
        return self.plan.properties

    @cached_property
    def outbox(self) -> Spool:
        """Finished blocks of output. User code pushes records, while Spark pulls blocks."""
        return self.new_spool()

    def finished_blocks(self) -> Iterator[bytes]:
        """Empty the outbox, unless the task has failed."""
        self.raise_if_failed()
        return self.in_own_folder(self.outbox.drain())

    def new_spool(self) -> Spool:
        """Return a spool that ends with the task. A spool moves from memory to disk as it grows."""
        in_memory = self.plan.buffer_size // 4 + 1
        file = tempfile.SpooledTemporaryFile(in_memory, dir=self.spill_folder)  # noqa: SIM115
        return Spool(self._resources.enter_context(file))

    def pickle_records(self, records: Any) -> bytes:
        """Pickle records for another task, or raise JobError."""
        with contextlib.suppress(pickle.PicklingError, AttributeError, TypeError):
            return pickle.dumps(records, pickle.HIGHEST_PROTOCOL)
        try:
            return self.fallback_pickler(records)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise JobError(
                f"a record cannot be sent to another task: {error}",
                hint="define its class at the top level of a module",
                phase="shuffle",
            ) from error

    def _enter_working_folder(self) -> None:
        folder = self.bundle.launch_folder
        if folder is None:
            private = working_folder(self.bundle, self.spill_folder, self.warnings)
            self._private_folder = self._resources.enter_context(private)
            folder = self._private_folder.path
        self._resources.enter_context(contextlib.chdir(folder))
        self._python_folder = folder

    def _return_to_folder(self) -> None:
        if self._python_folder:
            os.chdir(self._python_folder)
