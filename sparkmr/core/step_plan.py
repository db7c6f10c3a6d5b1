"""The plan of one step, which is all that its tasks are told."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from sparkmr.core.format import Format
from sparkmr.core.output import Output
from sparkmr.core.parts import Combiner, Mapper, Reducer, Shuffle
from sparkmr.hadoop.properties import Properties
from sparkmr.step import Step

ReducersFrom = Literal["user", "default", "auto"]
"""Who chose the number of reducers. Under `auto`, it is 1 until the input is listed."""


class RecordClasses(NamedTuple):
    """The names of the classes that keys and values are converted to. None converts nothing."""

    key: str | None = None
    value: str | None = None
    converts_values: bool = True
    """If it is false, `value` is only the class of `outValue`."""


@dataclass(frozen=True, kw_only=True)
class StepPlan:
    step: Step
    """The code to run."""
    number: int
    """Its place in the job, from 1."""
    is_last: bool

    input_format: Format
    mapper: Mapper
    map_classes: RecordClasses
    setup_for_each_split: bool
    """Whether the map starts afresh, from -setup or `__init__`, for each of Hadoop's splits."""
    may_catch_errors: bool
    """Whether the user's code could catch an error that `context.write` raises."""
    cleanup_in_map: bool

    shuffle: Shuffle | None
    """None for a step with no reducers."""
    reducers_from: ReducersFrom
    streaming: bool
    """Whether its parts are named and numbered as Streaming's are."""
    buffer_size: int

    reducer: Reducer
    reduce_classes: RecordClasses
    output: Output

    properties: Properties
    """For user code to read, as `context.conf` and in a command's environment."""
    job_id: str = "job_local_0001"
    output_uri: str = ""

    @property
    def reducers(self) -> int:
        return self.shuffle.reducers if self.shuffle else 0

    @property
    def combiner(self) -> Combiner | None:
        return self.shuffle.combiner if self.shuffle else None

    @property
    def map_may_hold_records(self) -> bool:
        """Whether the map has a `close` or a -cleanup, and so may emit a record's output later."""
        has_cleanup = self.step.cleanup is not None and self.cleanup_in_map
        return has_cleanup or hasattr(self.step.map, "close")
