"""How many tasks each step's stages have, which depends on the cores and on the input's size."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import ceil

from sparkmr.core.parts import Load
from sparkmr.core.step_plan import StepPlan
from sparkmr.hadoop.splits import HADOOP_SPLIT_SIZE
from sparkmr.plan.job_plan import Plan


def with_task_counts(plan: Plan, load: Load) -> Plan:
    """Return the plan with `auto` reducers counted, and with each shuffle fitted to its load."""
    steps = []
    input_size = load.size
    for step_plan in plan.steps:
        auto_reducers = load.auto_reducers
        if input_size and _feeds_map_with_state(plan.steps[step_plan.number :]):
            auto_reducers = ceil(input_size / HADOOP_SPLIT_SIZE)
        step_plan = step_plan.change_each(partial(_fitted, load, auto_reducers))
        if step_plan.reducers:  # The next step has a map task for each reducer.
            load = replace(load, map_tasks=step_plan.reducers, size=0, task_size=None)
        steps.append(step_plan)
    return replace(plan, steps=tuple(steps))


def _fitted(load: Load, auto_reducers: int, step_plan: StepPlan) -> StepPlan:
    if not (shuffle := step_plan.shuffle):
        return step_plan
    properties = step_plan.properties
    if step_plan.reducers_from == "auto":
        shuffle = shuffle.with_reducers(auto_reducers)
        properties = properties.updated({"mapreduce.job.reduces": auto_reducers})
    return replace(step_plan, shuffle=shuffle.fitted_to(load), properties=properties)


def _feeds_map_with_state(later_steps: Sequence[StepPlan]) -> bool:
    """Tell whether a step's parts become the splits of a map with state.

    The number of parts then affects the result, and so must not depend on the cores.
    """
    for step_plan in later_steps:
        if step_plan.has_map_with_state or step_plan.reducers:
            return step_plan.has_map_with_state
    return False
