"""Pass over the records that cannot be parsed or that the map fails on, and keep them."""

import copy
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from sparkmr.bad_records.blame import is_the_records_fault
from sparkmr.bad_records.limit import (
    FIRST_BAD_RECORDS,
    BadRecordLimit,
    too_many_bad_records,
)
from sparkmr.bridge_blocks import TextBlock
from sparkmr.core.blocks import Records, Unparsed
from sparkmr.core.sink import Sink
from sparkmr.core.task import Task
from sparkmr.errors import SparkmrError, cut_off, short_repr, shorten
from sparkmr.hadoop.record_text import encode
from sparkmr.hadoop.splits import Split
from sparkmr.plain_values import plain, to_json
from sparkmr.snapshot import snapshot
from sparkmr.step import Write
from sparkmr.tracebacks import error_line

# If the input starts with this many bad records, the job is what is wrong.
_MOST_BAD_AT_THE_START = 10_000


def map_may_hold_records(task: Task) -> bool:
    """Tell whether the map has a `close` or a -cleanup, and so may emit a record's output later."""
    has_cleanup = task.plan.step.cleanup is not None and task.plan.code_rules.cleanup_in_map
    return has_cleanup or hasattr(task.map_code, "close")


class _HeldBack(Sink):
    """Wraps a sink, and holds the map's output until the map has finished its input record."""

    def __init__(self, sink: Sink) -> None:
        super().__init__(sink.task)
        self._write = sink.make_write()
        self._sink = sink
        self._held: list[tuple[Any, Any]] | None = None

    def make_write(self) -> Write:
        check = self._sink.check

        def write(key: Any, value: Any) -> None:
            if self._held is None:  # This is from the combiner, or from -cleanup.
                self._write(key, value)
                return
            # What the sink would refuse must fail now, while the record can still be taken back.
            (key, value), _ = snapshot((key, value))
            check(key, value)
            self._held.append((key, value))

        return write

    def use_combiner(self, make_combiner: Callable[[], Any]) -> None:
        self._sink.use_combiner(make_combiner)

    def hold(self) -> None:
        self._held = []

    def take_back(self) -> None:
        self._held = None

    def pass_on(self) -> None:
        held, self._held = self._held, None
        for key, value in held or ():
            self._write(key, value)

    def close(self) -> None:
        """Do nothing, since no output is held between two input records."""


class BadRecords:
    """One map task's bad records, which wait in a spool as JSON Lines."""

    def __init__(self, task: Task, limit: BadRecordLimit) -> None:
        self._task = task
        self._limit = limit
        self._spool = task.new_spool()
        self._lines: list[str] = []
        self._seen_good = False
        self._sink: _HeldBack | None = None

    def holding_back(self, sink: Sink) -> Sink:
        """Return a sink for the map, from which a bad record's output can be taken back."""
        if map_may_hold_records(self._task):
            return sink
        self._sink = _HeldBack(sink)
        return self._sink

    def passing_over(self, call: Write, block: Records) -> Write:
        """Wrap the map for one block, to skip each record that the map fails on."""
        task, sink = self._task, self._sink
        if sink is None:  # The map may hold other records, which a failure would lose.
            self._seen_good |= any(True for _ in block.pairs())
            return call
        originals = enumerate(_original_values(block), 1)
        is_row = task.input.format.has_columns

        def call_or_pass_over(key: Any, value: Any) -> None:
            number, original = next(originals)
            sink.hold()
            try:
                call(key, value)
                task.raise_if_failed()
            except Exception as error:
                if not is_the_records_fault(error, original, is_row=is_row):
                    raise
                if block.lacks_line_end and number == len(block):
                    raise self._cut_off(block.split, key, original, error) from None
                sink.take_back()
                task.forget_failure()  # Nothing has run since `hold` but this record's map.
                self._add_failed(block.split, key, original, error)
            else:
                self._seen_good = True
                sink.pass_on()

        return call_or_pass_over

    def try_or_undo(self, work: Callable[[], None]) -> Exception | None:
        """Do work that maps several records. On failure, undo the work's output and counters."""
        task, sink = self._task, self._sink
        assert sink
        counts = task.counts.copy()
        sink.hold()
        try:
            work()
            task.raise_if_failed()
        except Exception as error:
            sink.take_back()
            task.forget_failure()
            task.counts = counts
            return error
        self._seen_good = True
        sink.pass_on()
        return None

    def add_unparsed(self, split: Split, bad: Unparsed) -> None:
        self._add(split.file, bad.error.position, bad.error.message, bad.record)

    def end_block(self) -> None:
        if self._lines:
            self._spool.add("".join(self._lines).encode(errors="backslashreplace"))
            self._lines.clear()

    def after(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Yield a URI, the task's blocks, the URI again and the bad records, for SideFile.java."""
        task = self._task
        if task.side_files_uri is None or not self._limit.keeps_records:
            yield from blocks
            return
        uri = encode(f"{task.side_files_uri}/{task.id}/0/_bad/part-m-{task.index:05}.jsonl")
        yield uri
        yield from blocks
        yield uri
        yield from self._spool.drain()

    def _add_failed(self, split: Split, key: Any, value: Any, error: Exception) -> None:
        position = self._task.input.format.position(key)
        key_is_data = position is None and key is not None and key != split.file
        self._add(split.file, position, _reason(error), [key, value] if key_is_data else value)

    def _cut_off(self, split: Split, key: Any, value: Any, error: Exception) -> SparkmrError:
        position = self._task.input.format.position(key)
        return cut_off(_reason(error), file=split.file, position=position, record=short_repr(value))

    def _add(self, file: str | None, position: str | None, error: str, record: Any) -> None:
        """Keep and count a bad record. Raise JobError if this task alone passes the limit."""
        warnings = self._task.warnings
        error = self._task.plan.properties.hide_secrets(error)
        fields = {"file": file, "position": position, "error": error, "record": plain(record)[0]}
        if self._limit.keeps_records:
            self._lines.append(to_json(fields) + "\n")
        # The result now depends on the limit. Reading the property tells a checkpoint so.
        self._task.conf.get(self._limit.property_name)
        warnings.add(*self._limit.warning)
        bad = warnings.times(*self._limit.warning)
        if bad <= (FIRST_BAD_RECORDS.most_examples or 0):
            place = ", ".join(filter(None, [file, position])) or f"{record!r:.40}"
            warnings.add(FIRST_BAD_RECORDS, f"{place}: {shorten(error, 120)}")
        self._limit.check(warnings)
        if bad == _MOST_BAD_AT_THE_START and self._task.index == 0 and not self._seen_good:
            raise too_many_bad_records(
                f"the first {_MOST_BAD_AT_THE_START:,} records are all bad", warnings
            )


def _reason(error: Exception) -> str:
    return error.message if isinstance(error, SparkmrError) else error_line(error)


def _original_values(block: Records) -> Iterable[Any]:
    """Return each value in a form that the map cannot change, to keep if the record proves bad."""
    if isinstance(block, TextBlock):
        return block.values.as_objects()
    return block.texts or (copy.copy(value) for _, value in block.records)
