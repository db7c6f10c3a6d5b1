"""Pass over the records that cannot be parsed or that the map fails on, and keep them."""

import json
from bdb import BdbQuit
from collections.abc import Iterator
from typing import Any

from sparkmr.counters import FIRST_BAD_RECORDS
from sparkmr.errors import SparkmrError, UsageError, is_disk_full, shorten
from sparkmr.hadoop.splits import Split
from sparkmr.hadoop.text import encode
from sparkmr.plan.bad_records import (
    BAD_RECORDS,
    BAD_RECORDS_SHOWN,
    BadRecordLimit,
    too_many_bad_records,
)
from sparkmr.step import Write
from sparkmr.task.formats.blocks import BadRecord, Records
from sparkmr.task.shuffle.keys import check_key
from sparkmr.task.sink import Sink
from sparkmr.task.snapshot import snapshot
from sparkmr.task.state import Task
from sparkmr.task.tables.cells import json_default, plain
from sparkmr.tracebacks import error_line

_MOST_BAD_AT_THE_START = (
    10_000  # If the input starts with this many bad records, the job is what is wrong.
)


def could_be_the_records_fault(error: BaseException) -> bool:
    """Tell whether -maxBadRecords would pass over the record that the map raised this on."""
    ends_the_job = isinstance(error, MemoryError | UsageError | BdbQuit) or is_disk_full(error)
    return isinstance(error, Exception) and not ends_the_job


class _HeldBack(Sink):
    """Stands before a sink, and holds what the map writes until it has finished its record."""

    def __init__(self, sink: Sink) -> None:
        super().__init__(sink.task)
        self._write = sink.make_write()
        self._held: list[tuple[Any, Any]] | None = None

    def make_write(self) -> Write:
        checks_keys = self.task.plan.reducers and not self.task.plan.shuffles_text

        def write(key: Any, value: Any) -> None:
            if self._held is None:  # This is from the combiner, or from -cleanup.
                self._write(key, value)
                return
            record, _ = snapshot((key, value))
            if checks_keys and type(record[0]) is not str:
                check_key(record[0])
            self._held.append(record)

        return write

    def hold(self) -> None:
        self._held = []

    def take_back(self) -> None:
        self._held = None

    def pass_on(self) -> None:
        held, self._held = self._held, None
        for key, value in held or ():
            self._write(key, value)

    def close(self) -> None:
        """Do nothing, since it holds nothing between two records."""


class BadRecords:
    """One map task's bad records. They wait in a spool, as JSON Lines."""

    def __init__(self, task: Task, limit: BadRecordLimit) -> None:
        self._task = task
        self._limit = limit
        self._spool = task.new_spool()
        self._lines: list[str] = []
        self._seen_good = False
        self._sink: _HeldBack | None = None

    def holding_back(self, sink: Sink) -> Sink:
        """Return what the map must write to, so that what a bad record emits can be taken back."""
        self._sink = _HeldBack(sink)
        return self._sink

    def passing_over(self, call: Write, block: Records) -> Write:
        """Return the map for a block's pairs, changed to pass over those that it fails on."""
        task, sink = self._task, self._sink
        assert sink
        originals = iter(block.originals())

        def call_or_pass_over(key: Any, value: Any) -> None:
            original = next(originals)
            sink.hold()
            try:
                call(key, value)
                task.raise_if_failed()
            except Exception as error:
                if not could_be_the_records_fault(error):
                    raise
                sink.take_back()
                task.forget_failure()  # Nothing has run since `hold` but this record's map.
                self._add_failed(block.split, key, original, error)
            else:
                self._seen_good = True
                sink.pass_on()

        return call_or_pass_over

    def add_unparsed(self, split: Split, bad: BadRecord) -> None:
        self._add(split.file, bad.error.position, bad.error.message, bad.record)

    def end_block(self) -> None:
        if self._lines:
            self._spool.add(encode("".join(self._lines)))
            self._lines.clear()

    def after(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """Yield the task's blocks, and then its bad records, as SideFile.java takes them apart."""
        task = self._task
        if task.plan.side_files_uri is None:  # This is a simulation, which writes no files.
            yield from blocks
            return
        uri = encode(f"{task.plan.side_files_uri}/{task.id}/0/_bad/part-m-{task.index:05}.jsonl")
        yield uri
        yield from blocks
        yield uri
        yield from self._spool.drain()

    def _add_failed(self, split: Split, key: Any, value: Any, error: Exception) -> None:
        position = self._task.plan.input_format.position(key)
        key_is_data = position is None and key is not None and key != split.file
        text = error.message if isinstance(error, SparkmrError) else error_line(error)
        self._add(split.file, position, text, [key, value] if key_is_data else value)

    def _add(self, file: str | None, position: str | None, error: str, record: Any) -> None:
        """Keep and count a bad record. Raise JobError if this task alone passes the limit."""
        counts = self._task.counts
        error = self._task.plan.properties.hide_secrets(error)
        fields = {"file": file, "position": position, "error": error, "record": plain(record)[0]}
        self._lines.append(json.dumps(fields, default=json_default) + "\n")
        counts[BAD_RECORDS] += 1
        if counts[BAD_RECORDS] <= BAD_RECORDS_SHOWN:
            place = ", ".join(filter(None, [file, position])) or f"{record!r:.40}"
            counts[FIRST_BAD_RECORDS, f"{place}: {shorten(error, 120)}"] += 1
        self._limit.check(counts, is_all_input=False)
        if (
            counts[BAD_RECORDS] == _MOST_BAD_AT_THE_START
            and self._task.index == 0
            and not self._seen_good
        ):
            raise too_many_bad_records(
                f"the first {_MOST_BAD_AT_THE_START:,} records are all bad", counts
            )
