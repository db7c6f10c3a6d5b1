"""Execute a plan in this process, with no JVM. The tasks are the very ones that Spark runs."""

import copy
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

from sparkmr.counters import Counters, Counts, by_group
from sparkmr.errors import UsageError
from sparkmr.hadoop.splits import Split
from sparkmr.hadoop.text import decode, encode
from sparkmr.plan.input_formats import PAIRS, WHOLE_FILE
from sparkmr.plan.make_plan import Plan, Source
from sparkmr.plan.steps import StepPlan
from sparkmr.shipping.bundle import Bundle
from sparkmr.shipping.gather import gather, scratch_folder
from sparkmr.task.combine_task import combine_task
from sparkmr.task.formats.blocks import Block, PairBlock, RawBlock, from_step
from sparkmr.task.map_task import map_task
from sparkmr.task.reduce_task import reduce_task
from sparkmr.task.shuffle import partials
from sparkmr.task.shuffle.buckets import BucketKey, Buckets
from sparkmr.task.shuffle.partials import Piece
from sparkmr.task.shuffle.runs import split_header
from sparkmr.task.state import Task
from sparkmr.task.total_order import route_task, sample_task
from sparkmr.tracebacks import in_phase

Pair = tuple[Any, Any]
Partition = list[Block]


class Result(list[Pair]):
    """A job's output pairs, part after part, and its counters."""

    def __init__(self, pairs: Iterable[Pair], counters: Counters) -> None:
        super().__init__(pairs)
        self.counters = counters


def as_list(records: Any) -> list[Any]:
    """Return a caller's records as a list. Refuse what iterates over something else."""
    if isinstance(records, str | bytes):
        return [records]
    # A DataFrame gives the names of its columns, and a dict its keys.
    if (
        hasattr(records, "columns")
        or isinstance(records, Mapping)
        or not isinstance(records, Iterable)
    ):
        raise UsageError(
            f"simulate takes lines or (key, value) tuples, not a {type(records).__name__}",
            hint="give a list, such as [(None, row) for row in rows] or list(a_dict.items())",
        )
    return list(records)


def source_of(records: list[Any]) -> Source:
    """Tell whether a caller's records are a file's lines or pairs. Refuse anything else."""
    if all(isinstance(record, str | bytes) for record in records):
        return "lines"
    if all(type(record) is tuple and len(record) == 2 for record in records):
        return "pairs"
    raise UsageError("the records must be all lines, or all (key, value) tuples")


def simulate(plan: Plan, records: list[Any]) -> Result:
    """Run every step on the caller's records."""
    partitions = [as_partition(plan.steps[0], records)]
    counts: Counts = Counter()
    with scratch_folder() as scratch:
        bundle = gather(plan.manifest, scratch)
        for step_plan in plan.steps:
            partitions = run_step(step_plan, bundle, partitions, counts)
            if step_plan.bad_record_limit:
                step_plan.bad_record_limit.check(counts, is_all_input=True)
    return Result(pairs_of(partitions), by_group(counts))


def as_partition(step_plan: StepPlan, records: list[Any]) -> Partition:
    """Return a caller's records as the input of one map task. Lines are read as one file."""
    input_format = step_plan.input_format
    if input_format == PAIRS:
        return [PairBlock(Split(), records)]
    lines = [decode(line) if isinstance(line, bytes) else line for line in records]
    ended = [line if line.endswith(("\n", "\r")) else line + "\n" for line in lines]
    # In these, a line end that we add would become part of the last record.
    if input_format.delimiter or input_format.name == WHOLE_FILE.name:
        ended[-1:] = lines[-1:]
    if not input_format.encoding:
        data = encode("".join(ended))
    elif all(isinstance(record, bytes) for record in records):
        data = b"".join(records)
    else:
        data = "".join(ended).encode(input_format.encoding, "surrogateescape")
    return [RawBlock(Split(), data)]


def run_step(
    step_plan: StepPlan, bundle: Bundle, partitions: list[Partition], counts: Counts | None = None
) -> list[Partition]:
    """Run one step, with a map task for each partition. Its counters are added to `counts`."""

    def run_stage(function: Callable[..., Iterator[bytes]], inputs: list[Any]) -> list[list[bytes]]:
        outputs = []
        for index, task_input in enumerate(inputs):
            task = Task(step_plan, bundle, index)
            outputs.append(list(function(task, task_input)))
            if counts is not None:
                counts.update(task.counts)
        return outputs

    outputs = run_stage(map_task, partitions)
    if step_plan.reducers_get_buckets:
        outputs = run_stage(reduce_task, aggregate(step_plan, outputs))
    elif step_plan.reducers:
        if step_plan.aggregation:
            outputs = run_stage(combine_task, aggregate(step_plan, outputs))
        if step_plan.cuts_ranges:
            samples = list(chain.from_iterable(run_stage(sample_task, outputs)))
            outputs = run_stage(partial(route_task, samples=samples), outputs)
        outputs = run_stage(reduce_task, _partition_runs(outputs, step_plan.reducers))
    with in_phase("output"):
        return [list(from_step(output)) for output in outputs]


def try_step(
    step_plan: StepPlan, bundle: Bundle, partitions: list[Partition], counts: Counts | None = None
) -> list[Partition]:
    """Run one step on a copy of its input, which a map may change, so that it can be run again."""
    return run_step(step_plan, bundle, copy.deepcopy(partitions), counts)


def pairs_of(partitions: Iterable[Partition]) -> list[Pair]:
    """Return all the records in the partitions, in order."""
    pairs: list[Pair] = []
    for partition in partitions:
        for block in partition:
            assert not isinstance(block, RawBlock)
            pairs += block.pairs()
    return pairs


def aggregate(step_plan: StepPlan, map_outputs: list[list[bytes]]) -> list[Buckets]:
    """Merge the map tasks' pieces in a dict for each partition, with the functions Spark uses."""
    reduce = partials.reduce_function(step_plan)
    count = step_plan.bucket_partitions
    partitions: list[dict[BucketKey, list[Piece]]] = [{} for _ in range(count)]
    for key, piece in map(pickle.loads, chain.from_iterable(map_outputs)):
        buckets = partitions[key[0] % count]
        if key not in buckets:
            buckets[key] = partials.create_combiner(piece)
        elif step_plan.aggregation == "combineByKey":
            buckets[key] = partials.merge_value(buckets[key], piece)
        else:
            buckets[key] = reduce(buckets[key], partials.create_combiner(piece))
    return [buckets.items() for buckets in partitions]


def _partition_runs(map_outputs: list[list[bytes]], reducers: int) -> list[list[bytes]]:
    """Hand each block to its reducer, as `partitionBy` does."""
    by_reducer: list[list[bytes]] = [[] for _ in range(reducers)]
    for blocks in map_outputs:
        for block in blocks:
            header, _ = split_header(block)
            by_reducer[header.reducer].append(block)
    return by_reducer
