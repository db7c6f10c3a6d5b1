"""A step as a list of stages, which Spark, `simulate`, -explain and the progress bars all walk.

A stage is one kind of task. A stage's exchange says how the previous stage's blocks reach the
stage's tasks. Each exchange is named after the RDD method that Spark uses for it. For example, a
step with no combiner is:

    [Stage("map", map_task), Stage("reduce", reduce_task, PartitionBy(reducers))]
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

TaskFunction = Callable[..., Iterator[bytes]]
"""Takes a Task and an iterator of that task's input, and yields blocks."""


@dataclass(frozen=True)
class PartitionBy:
    """Sends each block to the partition whose number is in the block's first eight bytes."""

    method: ClassVar[str] = "partitionBy"
    partitions: int
    description: str = ""


@dataclass(frozen=True)
class ReduceByKey:
    """Merges the values of each key with one function.

    Each block is a pickled (key, value). The key is a tuple, whose first item chooses the
    partition. The stage's tasks get (key, merged value) pairs.
    """

    method: ClassVar[str] = "reduceByKey"
    partitions: int
    prepare: Callable[[Any], Any]
    """Turns a value into what `reduce` takes."""
    reduce: Callable[[Any, Any], Any]
    description: str = ""


@dataclass(frozen=True)
class CombineByKey:
    """Merges the values of each key with Spark's three functions. Blocks are as for ReduceByKey."""

    method: ClassVar[str] = "combineByKey"
    partitions: int
    create_combiner: Callable[[Any], Any]
    merge_value: Callable[[Any, Any], Any]
    merge_combiners: Callable[[Any, Any], Any]
    description: str = ""


@dataclass(frozen=True)
class Gather:
    """Collects something from every partition, and gives the whole list to every task.

    The blocks stay in their partitions, and are kept so that they are computed only once. Each
    task gets the list of what `collect` yielded as a third argument.
    """

    method: ClassVar[str] = "persist"
    collect: TaskFunction
    description: str = ""

    @property
    def collecting_stage(self) -> "Stage":
        return Stage("collect", self.collect, has_counters=False)


Exchange = PartitionBy | ReduceByKey | CombineByKey | Gather


@dataclass(frozen=True)
class Stage:
    """One kind of task, which runs once for each partition."""

    name: str
    """The stage's name in the progress bars and the counters, such as `map`."""
    function: TaskFunction
    exchange: Exchange | None = None
    """With None, each task continues one task of the previous stage, in the same process."""
    description: str = ""
    """The stage's lines for -explain."""
    has_counters: bool = True
    """Whether the tasks' counters are added to the job's. False if a stage only moves blocks."""
    sends_side_files: bool = False
    """Whether the tasks send files for the output folder among their blocks."""
