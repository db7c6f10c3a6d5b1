"""The records that -preview runs on: the first few of each input, so a join has both its sides."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from sparkmr.core.blocks import Block, PairBlock, Unparsed
from sparkmr.core.format import Format
from sparkmr.core.step_plan import StepPlan
from sparkmr.hadoop.splits import Split
from sparkmr.job_warnings import WORTH_CHECKING, Warnings
from sparkmr.local_files import FilesOnDisk, open_file, read_file
from sparkmr.plan.input_plan import LocalFiles, files_of
from sparkmr.plan.job_plan import Plan
from sparkmr.simulate import Partition
from sparkmr.tracebacks import in_phase

log = logging.getLogger("sparkmr")

T = TypeVar("T")

File = Iterator[Block]
"""A file's blocks. The file is opened only when its first block is asked for."""

_MOST_OPEN_FILES = 100


class Sample(NamedTuple):
    partitions: list[Partition]
    """The records of each source."""
    input_files: int
    """How many files the whole input has."""
    formats: Sequence[Format]
    """Each source's format, after `with_files`."""
    title: str = "input"
    """Where the records come from."""


class _Record(NamedTuple):
    place: tuple[int, int]
    """The index of the record's input path, and the index of its file within that path."""
    split: Split
    pair: tuple[Any, Any] | Unparsed
    lacks_line_end: bool = False


def local_files(plan: Plan) -> list[LocalFiles] | None:
    """Return each source's files, if Python can read all of them with no JVM."""
    found = [each.local_files for each in plan.inputs if each and each.local_files is not None]
    return found if len(found) == len(plan.inputs) else None


def local_sample(plan: Plan, sources: Sequence[LocalFiles]) -> Sample:
    """Read the sample with no JVM."""
    formats = local_formats(plan, sources)
    inputs: list[list[File]] = []
    for source, of_source in enumerate(sources):
        read = open_file if formats[source].file_access().reads_at_random else read_file
        inputs += [[read(path, source) for path in each.files] for each in of_source]
    partitions = first_records(plan.with_input_formats(formats), inputs)
    return Sample(partitions, sum(map(len, inputs)), formats)


def local_formats(plan: Plan, sources: Sequence[LocalFiles]) -> list[Format]:
    """Return each source's format, completed by `with_files`."""
    return [
        each.format.with_files(FilesOnDisk([path for path, _ in inputs], files_of(inputs)))
        for each, inputs in zip(plan.steps[0].inputs, sources)
    ]


def first_records(plan: Plan, inputs: Sequence[Sequence[File]]) -> list[Partition]:
    """Take records from the inputs in turn, and from their files in turn, up to -preview's count.

    The records are returned in the input's order, as a partition for each source.
    """
    assert plan.preview
    inputs_at_once = min(len(inputs), plan.preview, _MOST_OPEN_FILES) or 1
    files_at_once = min(plan.preview, _MOST_OPEN_FILES) // inputs_at_once
    warnings = Warnings()
    of_each_input = []
    for input_number, files in enumerate(inputs):
        of_each_file = [
            _records(plan.first_step, file, (input_number, file_number), warnings)
            for file_number, file in enumerate(files)
        ]
        of_each_input.append(_in_turn(of_each_file, files_at_once))
    with in_phase("input"):
        taken = list(islice(_in_turn(of_each_input, inputs_at_once), plan.preview))

    for text in warnings.texts(WORTH_CHECKING):
        log.warning(f"{WORTH_CHECKING.name}: {text}")

    taken.sort(key=attrgetter("place"))
    partitions: list[Partition] = [[] for _ in plan.first_step.inputs]
    for number, (_, records) in enumerate(groupby(taken, attrgetter("place", "split"))):
        for record in records:
            split = record.split._replace(number=number)
            blocks = partitions[split.source]
            if isinstance(record.pair, Unparsed):
                blocks.append(PairBlock(split, [], then_unparsed=record.pair))
            else:
                blocks.append(PairBlock(split, [record.pair], lacks_line_end=record.lacks_line_end))
    return partitions


def _records(
    step_plan: StepPlan, file: File, place: tuple[int, int], warnings: Warnings
) -> Iterator[_Record]:
    for split, blocks in groupby(file, attrgetter("split")):
        for block in step_plan.inputs[split.source].format.records(split, blocks, warnings):
            for number, pair in enumerate(block.pairs(), 1):
                yield _Record(place, split, pair, block.lacks_line_end and number == len(block))
            if isinstance(block, PairBlock) and block.then_unparsed:
                yield _Record(place, split, block.then_unparsed)


def _in_turn(sources: Sequence[Iterator[T]], at_once: int) -> Iterator[T]:
    """Yield an item from each of `at_once` iterators in turn. A waiting one replaces one that ends.

    The first iterators to be used are spread evenly from the first of the list to the last.

    >>> "".join(_in_turn([iter("aaa"), iter("b"), iter("c"), iter("dd")], at_once=2))
    'adadabc'
    """
    at_once = min(at_once, len(sources))
    chosen = {turn * (len(sources) - 1) // max(at_once - 1, 1) for turn in range(at_once)}
    active = deque(sources[index] for index in sorted(chosen))
    waiting = deque(source for index, source in enumerate(sources) if index not in chosen)
    while active:
        source = active.popleft()
        if (item := next(source, None)) is not None:
            yield item
            active.append(source)
        elif waiting:
            active.appendleft(waiting.popleft())
