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
from sparkmr.snapshot import snapshot


@dataclass(frozen=True)
class BatchMapper(Mapper):
    """Wraps a Python mapper, which still decides what becomes of a record that fails."""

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

    def start(self, sink: Sink) -> UserCode:
        return self._inner.start(sink)

    def map_split(self, split: Split, blocks: Iterable[Records], sink: Sink) -> Iterator[bytes]:
        for batches in _in_batches(split, blocks, self._size):
            for batch in batches:
                if self._map_together(batch):
                    batch = replace(batch, records=[], texts=None)
                self._inner.map_block(self._map_alone, batch)
            sink.end_block()
            yield from self.task.finished_blocks()

    def close(self) -> None:
        self._inner.close()

    def with_side_files(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        return self._inner.with_side_files(blocks)

    def _map_together(self, batch: PairBlock) -> bool:
        """Map a batch in one call. Return False if the call has failed, and has been undone."""
        if not batch.records:
            return True
        keys = [key for key, _ in batch.records]
        values = [value for _, value in batch.records]
        if self._inner.can_undo:  # A second try must not see what the first did to the values.
            values = [snapshot(value)[0] for value in values]
        try:
            return self._inner.try_or_undo(partial(self._inner.call, keys, values))
        except (Exception, SystemExit) as error:
            raise self._error_for(error, batch)  # noqa: B904

    def _map_alone(self, key: Any, value: Any) -> None:
        self._inner.call([key], [value])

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
