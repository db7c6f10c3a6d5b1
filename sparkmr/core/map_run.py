"""MapRun: the map of one task, which map_task.py drives from split to split."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from sparkmr.core.blocks import Records
from sparkmr.core.code.phases import UserCode
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.hadoop.splits import Split


class MapRun(ABC):
    """A task calls `start`, then `map_split` for each split, and then `close`.

    The map's *state* is all that the user's code remembers from `start` to `close`, such as the
    variables of -setup. Under `setup_for_each_split`, all three calls are made for each split.
    """

    def __init__(self, task: Task) -> None:
        self.task = task

    def start(self, sink: Sink) -> UserCode:
        """Run -setup, and make the map ready to write to this sink."""
        code = UserCode(self.task, "map", sink)
        sink.use_combiner(code.combiner)
        return code

    @abstractmethod
    def map_split(self, split: Split, blocks: Iterable[Records], sink: Sink) -> Iterator[bytes]:
        """Map one split's records into the sink. Yield the blocks that are ready."""

    def close(self) -> None:  # noqa: B027
        """Let the map write its last records."""

    def with_side_files(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Return all of the task's blocks, with any file for the output folder among them."""
        return blocks
