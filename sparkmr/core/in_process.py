"""Run a list of stages in this process, with lists and dicts in place of Spark's shuffle."""

import pickle
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from sparkmr.core.stages import CombineByKey, Gather, PartitionBy, ReduceByKey, Stage

Partitions = Sequence[Iterable[Any]]


class Call(NamedTuple):
    """One task that is to be run: `stage.function(task, *arguments)`."""

    stage: Stage
    partition: int
    arguments: tuple[Any, ...]


RunTask = Callable[[Call], list[bytes]]
"""Makes a Task for the call, runs the call to its end, and returns the blocks."""


def run_stages(stages: Iterable[Stage], partitions: Partitions, run_task: RunTask) -> Partitions:
    """Run the stages in order, and return the blocks of each task of the last stage."""
    for stage in stages:
        gathered: list[list[bytes]] = []
        match stage.exchange:
            case PartitionBy():
                partitions = partition_by(stage.exchange, chain.from_iterable(partitions))
            case ReduceByKey() | CombineByKey():
                partitions = merge_by_key(stage.exchange, chain.from_iterable(partitions))
            case Gather():
                gathered = [_gather(stage.exchange, partitions, run_task)]
        partitions = [
            run_task(Call(stage, index, (items, *gathered)))
            for index, items in enumerate(partitions)
        ]
    return partitions


def partition_by(exchange: PartitionBy, blocks: Iterable[bytes]) -> Partitions:
    """Put each block in the partition whose number starts the block."""
    partitions: list[list[bytes]] = [[] for _ in range(exchange.partitions)]
    for block in blocks:
        partitions[int.from_bytes(block[:8], "big")].append(block)
    return partitions


def merge_by_key(exchange: ReduceByKey | CombineByKey, blocks: Iterable[bytes]) -> Partitions:
    """Merge the blocks' values by their keys, in a dict for each partition."""
    partitions: list[dict[Any, Any]] = [{} for _ in range(exchange.partitions)]
    for key, value in map(pickle.loads, blocks):
        merged = partitions[key[0] % exchange.partitions]
        if isinstance(exchange, ReduceByKey):
            prepared = exchange.prepare(value)
            merged[key] = exchange.reduce(merged[key], prepared) if key in merged else prepared
        elif key in merged:
            merged[key] = exchange.merge_value(merged[key], value)
        else:
            merged[key] = exchange.create_combiner(value)
    return [merged.items() for merged in partitions]


def _gather(exchange: Gather, partitions: Partitions, run_task: RunTask) -> list[bytes]:
    collected = []
    for index, items in enumerate(partitions):
        collected += run_task(Call(exchange.collecting_stage, index, (items,)))
    return collected
