"""The plan of one step, which is all that its tasks are told."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from sparkmr.core.format import Format
from sparkmr.core.output import Output
from sparkmr.core.parts import Combiner, Mapper, Reducer, Shuffle
from sparkmr.core.results import ResultsByTask, of_stage
from sparkmr.hadoop.properties import Properties
from sparkmr.record_classes import RecordClasses
from sparkmr.step import Step

if TYPE_CHECKING:
    from sparkmr.core.task import Task

ReducersFrom = Literal["user", "default", "auto"]
"""Who chose the number of reducers. Under `auto`, the number is 1 until the input is listed."""


@dataclass(frozen=True)
class Input:
    """How a step's blocks become records, and what maps those records."""

    format: Format
    mapper: Mapper
    name: str | None = None
    """The name of the source, if the job's sources have names."""


@dataclass(frozen=True, kw_only=True)
class CodeRules:
    """How the user's Python is called."""

    setup_for_each_split: bool
    """Whether the map starts afresh, from -setup or `__init__`, for each of Hadoop's splits."""
    cleanup_in_map: bool
    """Whether -cleanup runs in the map tasks. Otherwise it runs in the reduce tasks."""
    may_catch_errors: bool
    """Whether the user's code could catch an error that `context.write` raises."""
    map_classes: RecordClasses
    reduce_classes: RecordClasses


@dataclass(frozen=True, kw_only=True)
class StepPlan:
    """A step is an input, a shuffle, a reducer and an output."""

    step: Step
    """The code to run."""
    code_rules: CodeRules
    number: int
    """The step's place in the job, from 1."""
    is_last: bool
    description: str
    """What -explain says after the step's number."""

    inputs: tuple[Input, ...]
    """One for each source. Only the job's first step can have several."""
    shuffle: Shuffle | None
    """None for a step with no reducers."""
    reducer: Reducer
    output: Output

    reducers_from: ReducersFrom
    buffer_size: int
    """How many bytes of records a task holds in memory."""
    properties: Properties
    """The job's properties, for the user's code to read."""

    around_tasks: tuple[Callable[["Task"], AbstractContextManager[None]], ...] = ()
    """Each task runs inside the blocks that these functions return."""
    sides: tuple["StepPlan", ...] = ()
    """The steps that run first, on the same input. Each of this step's tasks gets their output."""
    side_names: tuple[str, ...] = ()
    """For a side step, the path of names from the job's own step, such as ("total",)."""

    @property
    def reducers(self) -> int:
        return self.shuffle.reducers if self.shuffle else 0

    @property
    def combiner(self) -> Combiner | None:
        return self.shuffle.combiner if self.shuffle else None

    @property
    def has_map_with_state(self) -> bool:
        """Whether any map that reads this step's input starts afresh for each split."""
        return any(plan.code_rules.setup_for_each_split for plan in self.with_sides())

    @property
    def side_name(self) -> str:
        """The side step's name in messages, or empty text for one of the job's own steps."""
        return ".".join(self.side_names)

    def stage_name(self, name: str) -> str:
        """Return a stage's full name. The stages of a side step start with the side step's name."""
        return f"{self.side_name} {name}" if self.side_names else name

    def shown_name(self, stage_name: str, *, numbered: bool) -> str:
        """Return a stage's name as users see it, such as `map` or, if `numbered`, `map 2`."""
        return f"{stage_name} {self.number}" if numbered else stage_name

    def with_sides(self) -> list["StepPlan"]:
        """Return the plans that read this step's input, in the order in which they run."""
        return [*all_with_sides(self.sides), self]

    def change_each(self, change: Callable[["StepPlan"], "StepPlan"]) -> "StepPlan":
        """Apply `change` to the plan and to each of its side steps, and return the new plan."""
        return change(replace(self, sides=tuple(side.change_each(change) for side in self.sides)))

    def with_code(self, step: Step) -> "StepPlan":
        """Return the plan with the given step's code, in the side steps too."""
        side_steps = step.side or {}
        sides = [side.with_code(side_steps.get(side.side_names[-1], Step())) for side in self.sides]
        return replace(self, step=step, sides=tuple(sides))

    def check_limits(self, results: ResultsByTask, map_tasks: int) -> None:
        """Raise JobError if the tasks that have finished so far pass a limit together."""
        for plan in self.with_sides():
            maps = of_stage(results, plan.number, plan.stage_name("map"))
            for each in plan.inputs:
                each.mapper.check(maps, map_tasks)
            plan.output.check(results)


def all_with_sides(steps: Iterable[StepPlan]) -> list[StepPlan]:
    """Return the steps and all their side steps, in the order in which they run."""
    return [each for step in steps for each in step.with_sides()]
