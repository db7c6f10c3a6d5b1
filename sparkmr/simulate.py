"""Execute a plan in this process, with no JVM. The tasks are the very ones that Spark runs."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from sparkmr.core.blocks import Block, Records, from_step
from sparkmr.core.in_process import Call, Partitions, run_stages
from sparkmr.core.pairs import PairOutput
from sparkmr.core.results import ResultsByTask, total_counters
from sparkmr.core.step_plan import StepPlan
from sparkmr.core.step_stages import stages_of
from sparkmr.core.task import Task
from sparkmr.counters import Counters
from sparkmr.hadoop.splits import Split
from sparkmr.plan.job_plan import Plan
from sparkmr.shipping.bundle import Bundle
from sparkmr.shipping.gather import gather, scratch_folder
from sparkmr.tracebacks import in_phase

Pair = tuple[Any, Any]
Partition = list[Block]


class Result(list[Pair]):
    """A job's output pairs, part after part, and its counters."""

    def __init__(self, pairs: Iterable[Pair], counters: Counters) -> None:
        super().__init__(pairs)
        self.counters = counters


def simulate(plan: Plan, records_by_source: Sequence[list[Any]]) -> Result:
    """Run every step on the caller's records."""
    partitions = as_partitions(plan, records_by_source)
    results: ResultsByTask = {}
    with scratch_folder() as scratch:
        bundle = gather(plan.manifest, scratch)
        for step_plan in plan.steps:
            partitions = run_step(step_plan, bundle, partitions, results)
            step_plan.check_limits(results, map_tasks=len(records_by_source))
    return Result(pairs_of(partitions), total_counters(results))


def as_partitions(plan: Plan, records_by_source: Sequence[list[Any]]) -> list[Partition]:
    """Return the blocks of each source's records, as one map task gets them."""
    return [
        [replace(block, split=Split(source=source)) for block in each.format.as_blocks(records)]
        for source, (each, records) in enumerate(zip(plan.steps[0].inputs, records_by_source))
    ]


def run_step(
    step_plan: StepPlan,
    bundle: Bundle,
    partitions: list[Partition],
    results: ResultsByTask | None = None,
) -> list[Partition]:
    """Run one step, with a map task for each partition. `results` gets the tasks' results."""
    outputs = _blocks_of_step(replace(step_plan, output=PairOutput()), bundle, partitions, results)
    with in_phase("output"):
        return [list(from_step(output)) for output in outputs]


def _blocks_of_step(
    step_plan: StepPlan, bundle: Bundle, partitions: list[Partition], results: ResultsByTask | None
) -> Partitions:
    side_blocks = {}
    for side in step_plan.sides:  # Each has a copy of the input, which its map may change.
        outputs = _blocks_of_step(side, bundle, copy.deepcopy(partitions), results)
        side_blocks[side.side_names[-1]] = list(chain.from_iterable(outputs))

    def run_task(call: Call) -> list[bytes]:
        task = Task(step_plan, bundle, call.partition, side_blocks=side_blocks)
        blocks = list(call.stage.function(task, *call.arguments))
        if results is not None and call.stage.has_counters:
            results[step_plan.number, call.stage.name, call.partition] = task.result()
        return blocks

    return run_stages(stages_of(step_plan), partitions, run_task)


def try_step(
    step_plan: StepPlan,
    bundle: Bundle,
    partitions: list[Partition],
    results: ResultsByTask | None = None,
) -> list[Partition]:
    """Run one step on a copy of its input, since a map may change the records that it gets."""
    return run_step(step_plan, bundle, copy.deepcopy(partitions), results)


def pairs_of(partitions: Iterable[Partition]) -> list[Pair]:
    """Return all the records in the partitions, in order."""
    pairs: list[Pair] = []
    for partition in partitions:
        for block in partition:
            assert isinstance(block, Records)
            pairs += block.pairs()
    return pairs
