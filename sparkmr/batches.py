"""`Step(batch_size=N)`: call the map with a list of keys and a list of values."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sparkmr.core.blocks import PairBlock, Records
from sparkmr.core.code.phases import UserCode
from sparkmr.core.map_run import MapRun
from sparkmr.core.parts import Mapper
from sparkmr.core.python_map import PythonMapRun
from sparkmr.core.results import ResultsByTask
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.errors import SparkmrError
from sparkmr.hadoop.splits import Split
from sparkmr.job_warnings import WORTH_CHECKING
from sparkmr.snapshot import snapshot
from sparkmr.step import is_class_or_object

_TRIED_AGAIN = "Batches that the map's class got twice (its own attributes are not taken back)"
_HAS_STATE = (
    "the batch failed, but each of its records then succeeded alone. The map may remember\n"
    "the first try, so records could be lost. If the map keeps no records, give setup_per_task=True"
)


@dataclass(frozen=True)
class BatchMapper(Mapper):
    """Calls a Python mapper with batches. The inner mapper still handles a record that fails."""

    inner: Mapper
    size: int

    @property
    def sends_side_files(self) -> bool:
        return self.inner.sends_side_files

    def open(self, task: Task) -> MapRun:
        inner = self.inner.open(task)
        assert isinstance(inner, PythonMapRun)
        return _BatchRun(inner, self.size)

    def check(self, results: ResultsByTask, map_tasks: int) -> None:
        self.inner.check(results, map_tasks)


class _BatchRun(MapRun):
    def __init__(self, inner: PythonMapRun, size: int) -> None:
        super().__init__(inner.task)
        self._inner = inner
        self._size = size
        self._has_failed_alone = False

    def start(self, sink: Sink) -> UserCode:
        return self._inner.start(sink)

    def map_split(self, split: Split, blocks: Iterable[Records], sink: Sink) -> Iterator[bytes]:
        for batches in _in_batches(split, blocks, self._size):
            for batch in batches:
                self._map_batch(batch)
            sink.end_block()
            yield from self.task.finished_blocks()

    def close(self) -> None:
        self._inner.close()

    def with_side_files(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        return self._inner.with_side_files(blocks)

    def _map_batch(self, batch: PairBlock) -> None:
        """Map a batch in one call. If the call fails and is undone, map a record at a time."""
        failure = self._try_together(batch) if batch.records else None
        if failure is None:  # Only the record that could not be parsed is left, if there is one.
            self._inner.map_block(self._map_alone, replace(batch, records=[], texts=None))
            return
        self._has_failed_alone = False
        self._inner.map_block(self._map_alone, batch)
        if is_class_or_object(self.task.map_code) and not self.task.plan.step.setup_per_task:
            self.task.warnings.add(WORTH_CHECKING, _TRIED_AGAIN)
            if not self._has_failed_alone:
                error = self._error_for(failure, batch)
                error.hint = _HAS_STATE
                raise error

    def _try_together(self, batch: PairBlock) -> Exception | None:
        keys = [key for key, _ in batch.records]
        values = [value for _, value in batch.records]
        if self._inner.can_undo:  # A second try must not see what the first try did to the values.
            values = [snapshot(value)[0] for value in values]
        try:
            return self._inner.try_or_undo(partial(self._inner.call, keys, values))
        except (Exception, SystemExit) as error:
            raise self._error_for(error, batch)  # noqa: B904

    def _map_alone(self, key: Any, value: Any) -> None:
        try:
            self._inner.call([key], [value])
            self.task.raise_if_failed()
        except Exception:
            self._has_failed_alone = True
            raise

    def _error_for(self, error: BaseException, batch: PairBlock) -> SparkmrError:
        failure = self._inner.error_for(error, batch.split, *batch.records[0])
        if failure.phase == "map" and len(batch.records) > 1:
            last = self.task.input.format.position(batch.records[-1][0])
            span = f"{failure.position} to {last}, " if last else ""
            failure.position = f"{span}a batch of {len(batch.records):,} records"
            failure.key = failure.record = None
            failure.add_hint("with batch_size=1, the error names the record")
        return failure


def _in_batches(split: Split, blocks: Iterable[Records], size: int) -> Iterator[list[PairBlock]]:
    """Yield the batches that each block completes. A record that cannot be parsed ends a batch."""
    records: list[tuple[Any, Any]] = []
    texts: list[str] = []

    def take(count: int) -> list[PairBlock]:
        batches = [
            PairBlock(split, records[start : start + size], texts[start : start + size] or None)
            for start in range(0, count, size)
        ]
        del records[:count], texts[:count]
        return batches

    for block in blocks:
        records += block.pairs()
        unparsed = None
        if isinstance(block, PairBlock):
            texts += block.texts or ()
            unparsed = block.then_unparsed
        if unparsed or block.lacks_line_end:
            batches = take(len(records)) or [PairBlock(split, [])]
            batches[-1].then_unparsed = unparsed
            batches[-1].lacks_line_end = block.lacks_line_end
            yield batches
        else:
            yield take(len(records) - len(records) % size)
    yield take(len(records))
