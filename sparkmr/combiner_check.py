"""Find a combiner that changes a job's result, by simulating several ways to run it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, groupby, zip_longest
from operator import attrgetter
from typing import Any

from sparkmr.core.parts import Load
from sparkmr.core.step_plan import StepPlan
from sparkmr.errors import JobError, short_repr
from sparkmr.hadoop.record_text import to_text
from sparkmr.job_warnings import Warnings
from sparkmr.plan.job_plan import Plan
from sparkmr.shipping.bundle import Bundle
from sparkmr.shipping.gather import gather, scratch_folder
from sparkmr.simulate import Partition, as_partitions, pairs_of, run_step, try_step

_HINT = "a combiner may run any number of times, so it must emit what it takes in"


def check_combiners(plan: Plan, records_by_source: Sequence[list[Any]]) -> None:
    """Raise JobError if the combiner of any step changes its result for these records."""
    partitions = as_partitions(plan, records_by_source)
    with scratch_folder() as scratch:
        bundle = gather(plan.manifest, scratch)
        for step_plan in plan.steps:
            for each in step_plan.with_sides():
                if error := find_combiner_fault(each, bundle, partitions):
                    raise error
            partitions = run_step(step_plan, bundle, partitions)


def find_combiner_fault(
    step_plan: StepPlan, bundle: Bundle, partitions: list[Partition]
) -> JobError | None:
    """Return an error that says how the step's combiner changes its result, if it does."""
    if step_plan.combiner is None or step_plan.combiner.stock:
        return None
    expected = None
    for how, trial in _trials(step_plan, record_count=_count_records(step_plan, partitions)):
        try:
            result = pairs_of(try_step(trial, bundle, partitions))
        except JobError as error:
            if trial.combiner is None and error.phase != "reduce":
                raise  # With no combiner in the way, this failure is the job's own.
            message = f"with the combiner run {how}: {error.message}"
            return replace(error, message=message, hint=_HINT)
        if expected is None:
            expected = result
        for wanted, got in zip_longest(expected, result):
            if not _nearly_equal(wanted, got):
                return JobError(
                    f"the combiner changes the result: run {how}, it gives {short_repr(got)} "
                    f"in place of {short_repr(wanted)}",
                    hint=_HINT,
                    step=step_plan.number,
                    side=step_plan.side_name or None,
                )
    return None


def _count_records(step_plan: StepPlan, partitions: list[Partition]) -> int:
    count = 0
    for split, blocks in groupby(chain.from_iterable(partitions), attrgetter("split")):
        count += sum(
            map(len, step_plan.inputs[split.source].format.records(split, blocks, Warnings()))
        )
    return count


def _trials(step_plan: StepPlan, record_count: int) -> list[tuple[str, StepPlan]]:
    """Return each way to run the combiner, with a description. The first way is the reference."""
    shuffle, combiner = step_plan.shuffle, step_plan.combiner
    assert shuffle and combiner
    # A small buffer makes the combiner see a key's values a few at a time. A command needs a larger
    # buffer, because the command is started once for each full buffer.
    small = max(400, 50 * record_count) if combiner.kind == "command" else 400
    three_times = shuffle.with_combiner(replace(combiner, rounds=3))
    # On a cluster, a combine task may give the combiner all of its own outputs for a key.
    cores = shuffle.reducers + 1
    load = Load(cores=cores, map_tasks=cores, auto_reducers=cores, size=1 << 40, task_size=0)
    on_a_cluster = shuffle.fitted_to(load)
    return [
        ("never", replace(step_plan, shuffle=shuffle.with_combiner(None))),
        ("once", step_plan),
        ("three times", replace(step_plan, shuffle=three_times)),
        # There are two sizes, because parts of equal size would hide a mean of means.
        ("on a few records at a time", replace(step_plan, buffer_size=small)),
        ("on a few records at a time", replace(step_plan, buffer_size=small + small // 3)),
        ("on its own outputs", replace(step_plan, buffer_size=4 * small, shuffle=on_a_cluster)),
    ]


def _nearly_equal(one: Any, other: Any) -> bool:
    """Tell whether two results are equal, but for the rounding of floats added in another order."""
    if isinstance(one, tuple | list) and isinstance(other, tuple | list):
        return len(one) == len(other) and all(map(_nearly_equal, one, other))
    if isinstance(one, float) and isinstance(other, float):
        both_nan = math.isnan(one) and math.isnan(other)
        return both_nan or math.isclose(one, other, abs_tol=1e-12)
    if one is not None and one.__class__.__eq__ is object.__eq__:  # The class compares by identity.
        return to_text(one) == to_text(other)
    return bool(one == other)
