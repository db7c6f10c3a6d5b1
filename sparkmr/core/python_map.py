"""A map that is the user's Python: a snippet, a function or a class."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from sparkmr.column_hints import column_hint
from sparkmr.core.blocks import PairBlock, Records, Unparsed
from sparkmr.core.code.phases import Phase, UserCode
from sparkmr.core.map_run import MapRun
from sparkmr.core.parts import Mapper
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.errors import SparkmrError, short_repr
from sparkmr.hadoop.splits import Split
from sparkmr.step import Write
from sparkmr.tracebacks import as_job_error


@dataclass(frozen=True)
class PythonMapper(Mapper):
    def open(self, task: Task) -> MapRun:
        return PythonMapRun(task)


class PythonMapRun(MapRun):
    """Calls the map for each record. The first record that fails ends the task."""

    _phase: Phase
    can_undo = False
    """Whether `try_or_undo` may return an error."""

    @property
    def call(self) -> Write:
        """The user's map, which writes its own output."""
        return self._phase.call

    def start(self, sink: Sink) -> UserCode:
        code = super().start(sink)
        self._phase = code.mapper()
        return code

    def map_split(self, split: Split, blocks: Iterable[Records], sink: Sink) -> Iterator[bytes]:
        for block in blocks:
            self.map_block(self.call, block)
            sink.end_block()
            yield from self.task.finished_blocks()

    def close(self) -> None:
        self._phase.close()

    def map_block(self, call: Write, block: Records) -> None:
        """Call the map for each of a block's records."""
        pairs = block.pairs()
        try:
            for key, value in pairs:
                call(key, value)
        except (Exception, SystemExit) as error:
            raise self.error_for(error, block.split, key, value)  # noqa: B904
        if isinstance(block, PairBlock) and block.then_unparsed:
            self.on_unparsed(block.then_unparsed, block.split)

    def try_or_undo(self, work: Callable[[], None]) -> Exception | None:
        """Do some of the map's work. A subclass may undo failed work, and return the error."""
        work()
        return None

    def error_for(self, error: BaseException, split: Split, key: Any, value: Any) -> SparkmrError:
        """Return the error for a record that the map failed on."""
        input_format = self.task.input.format
        position = input_format.position(key)
        failure = as_job_error(
            error,
            "map",
            file=split.file,
            position=position,
            key=None if position or key == split.file else short_repr(key),
            record=short_repr(value),
        )
        failure.hint = input_format.hint_for(failure.message) or failure.hint
        if failure.phase == "map":
            failure.add_hint(column_hint(error, value, is_row=input_format.has_columns))
        return failure

    def on_unparsed(self, unparsed: Unparsed, split: Split) -> None:
        """Deal with a record that the format could not parse."""
        raise unparsed.error_in(split)
