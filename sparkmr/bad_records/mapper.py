"""The Python map of a job's first step. It skips bad records, or its errors say how to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from sparkmr.bad_records.blame import is_the_records_fault
from sparkmr.bad_records.limit import BadRecordLimit
from sparkmr.bad_records.passing_over import BadRecords, map_may_hold_records
from sparkmr.column_hints import nearest_column
from sparkmr.core.blocks import Records, Unparsed
from sparkmr.core.code.phases import UserCode
from sparkmr.core.format import Pairs
from sparkmr.core.map_run import MapRun
from sparkmr.core.parts import Mapper
from sparkmr.core.python_map import PythonMapRun
from sparkmr.core.results import ResultsByTask, total_warnings
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.counters import MAP_INPUT_RECORDS
from sparkmr.errors import SparkmrError
from sparkmr.hadoop.splits import Split
from sparkmr.step import Write

_PASS_OVER = "to pass over records that fail, give -maxBadRecords N"
_HOLDS_RECORDS = (
    "-maxBadRecords does not pass over this record: a map with a close or a -cleanup may hold\n"
    "other records, which would be lost with this one. To map many records at once, give\n"
    "Step(batch_size=N) and drop the close. Or else catch the exception in the map"
)
_NOT_THE_RECORDS_FAULT = (
    "-maxBadRecords does not pass over this record, since the code or the machine is at fault.\n"
    "If this does mean a bad record, catch the exception and raise ValueError"
)


@dataclass(frozen=True)
class StrictMapper(Mapper):
    """Fails on the first bad record, and names -maxBadRecords where that would help."""

    def open(self, task: Task) -> MapRun:
        return _StrictRun(task)


@dataclass(frozen=True)
class PassingOverMapper(Mapper):
    """Passes over bad records up to a limit, and keeps them in a side file."""

    limit: BadRecordLimit

    @property
    def sends_side_files(self) -> bool:
        return self.limit.keeps_records

    def open(self, task: Task) -> MapRun:
        return _PassingOverRun(task, self.limit)

    def check(self, results: ResultsByTask, map_tasks: int) -> None:
        records = sum(result.counts[MAP_INPUT_RECORDS] for result in results.values())
        self.limit.check(total_warnings(results), records if len(results) >= map_tasks else None)


class _StrictRun(PythonMapRun):
    def error_for(self, error: BaseException, split: Split, key: Any, value: Any) -> SparkmrError:
        failure = super().error_for(error, split, key, value)
        input_format = self.task.input.format
        has_better_hint = nearest_column(error, value) is not None
        if failure.phase == "map" and not has_better_hint and not isinstance(input_format, Pairs):
            is_bad_record = is_the_records_fault(error, value, is_row=input_format.has_columns)
            failure.add_hint(self._hint(is_bad_record))
        return failure

    def on_unparsed(self, unparsed: Unparsed, split: Split) -> None:
        error = unparsed.error_in(split)
        error.add_hint(_PASS_OVER)
        raise error

    def _hint(self, is_bad_record: bool) -> str | None:
        return _PASS_OVER if is_bad_record and not map_may_hold_records(self.task) else None


class _PassingOverRun(_StrictRun):
    def __init__(self, task: Task, limit: BadRecordLimit) -> None:
        super().__init__(task)
        self._bad_records = BadRecords(task, limit)
        self.can_undo = not map_may_hold_records(task)

    def start(self, sink: Sink) -> UserCode:
        return super().start(self._bad_records.holding_back(sink))

    def map_block(self, call: Write, block: Records) -> None:
        super().map_block(self._bad_records.passing_over(call, block), block)
        self._bad_records.end_block()

    def try_or_undo(self, work: Callable[[], None]) -> Exception | None:
        return self._bad_records.try_or_undo(work) if self.can_undo else super().try_or_undo(work)

    def on_unparsed(self, unparsed: Unparsed, split: Split) -> None:
        self._bad_records.add_unparsed(split, unparsed)

    def with_side_files(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        return self._bad_records.after(blocks)

    def _hint(self, is_bad_record: bool) -> str | None:
        """Say why the record was not passed over."""
        if not is_bad_record:
            return _NOT_THE_RECORDS_FAULT
        return _HOLDS_RECORDS if map_may_hold_records(self.task) else None
