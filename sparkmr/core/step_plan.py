"""The plan of one step, which is all that its tasks are told."""

from dataclasses import dataclass
from typing import Literal

from sparkmr.core.format import Format
from sparkmr.core.output import Output
from sparkmr.core.parts import Combiner, Mapper, Reducer, Shuffle
from sparkmr.hadoop.properties import Properties
from sparkmr.record_classes import RecordClasses
from sparkmr.step import Step

ReducersFrom = Literal["user", "default", "auto"]
"""Who chose the number of reducers. Under `auto`, it is 1 until the input is listed."""


@dataclass(frozen=True)
class Input:
    """How a step's blocks become records, and what maps those records."""

    format: Format
    mapper: Mapper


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
    """What -explain says after that number."""

    input: Input
    shuffle: Shuffle | None
    """None for a step with no reducers."""
    reducer: Reducer
    output: Output

    reducers_from: ReducersFrom
    buffer_size: int
    """How many bytes of records a task holds in memory."""
    properties: Properties
    """The job's properties, for the user's code to read."""

    @property
    def reducers(self) -> int:
        return self.shuffle.reducers if self.shuffle else 0

    @property
    def combiner(self) -> Combiner | None:
        return self.shuffle.combiner if self.shuffle else None
