"""Execute a plan in this process, with no JVM. The tasks are the very ones that Spark runs."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from sparkmr.core.blocks import Block, Records, from_step
from sparkmr.core.in_process import Call, run_stages
from sparkmr.core.pairs import PairOutput
from sparkmr.core.results import ResultsByTask, total_counters
from sparkmr.core.step_plan import StepPlan
from sparkmr.core.step_stages import stages_of
from sparkmr.core.task import Task
from sparkmr.counters import Counters
from sparkmr.errors import UsageError
from sparkmr.plan.job_plan import Plan, Source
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
    partitions = [plan.steps[0].input.format.as_blocks(records)]
    results: ResultsByTask = {}
    with scratch_folder() as scratch:
        bundle = gather(plan.manifest, scratch)
        for step_plan in plan.steps:
            partitions = run_step(step_plan, bundle, partitions, results)
            step_plan.input.mapper.check(results, map_tasks=1)
    return Result(pairs_of(partitions), total_counters(results))


def run_step(
    step_plan: StepPlan,
    bundle: Bundle,
    partitions: list[Partition],
    results: ResultsByTask | None = None,
) -> list[Partition]:
    """Run one step, with a map task for each partition. `results` gets the tasks' results."""
    step_plan = replace(step_plan, output=PairOutput())

    def run_task(call: Call) -> list[bytes]:
        task = Task(step_plan, bundle, call.partition)
        blocks = list(call.stage.function(task, *call.arguments))
        if results is not None and call.stage.has_counters:
            results[step_plan.number, call.stage.name, call.partition] = task.result()
        return blocks

    outputs = run_stages(stages_of(step_plan), partitions, run_task)
    with in_phase("output"):
        return [list(from_step(output)) for output in outputs]


def try_step(
    step_plan: StepPlan,
    bundle: Bundle,
    partitions: list[Partition],
    results: ResultsByTask | None = None,
) -> list[Partition]:
    """Run one step on a copy of its input, which a map may change, so that it can be run again."""
    return run_step(step_plan, bundle, copy.deepcopy(partitions), results)


def pairs_of(partitions: Iterable[Partition]) -> list[Pair]:
    """Return all the records in the partitions, in order."""
    pairs: list[Pair] = []
    for partition in partitions:
        for block in partition:
            assert isinstance(block, Records)
            pairs += block.pairs()
    return pairs
