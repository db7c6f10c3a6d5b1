"""Work out the stages of a step. Everything that runs or describes a step walks this one list."""

from dataclasses import replace
from typing import Any

from sparkmr.core.map_task import map_task
from sparkmr.core.output_task import output_task
from sparkmr.core.reduce_task import reduce_task
from sparkmr.core.stages import Stage
from sparkmr.core.step_plan import StepPlan
from sparkmr.errors import shorten
from sparkmr.step import Command, Snippet

_LONGEST_CODE = 42

OUTPUT_STAGE = Stage("output", output_task)
"""Turns the last step's pairs into the output, if the pairs were stored first."""


def stages_of(plan: StepPlan) -> list[Stage]:
    """Return the stages that turn a step's blocks of input into its blocks of output."""
    stages = [_map_stage(plan)]
    if plan.shuffle:
        description = f"reduce: {_name(plan.step.reduce or plan.step.fold)}"
        stages += plan.shuffle.stages(Stage("reduce", reduce_task, description=description))
    return [replace(stage, name=plan.stage_name(stage.name)) for stage in stages]


def _map_stage(plan: StepPlan) -> Stage:
    step = plan.step
    description = f"map: {', '.join(map(_name, step.maps))}"
    if not plan.reducers:
        description += "\nno reducers, so no shuffle"
    elif plan.combiner:
        description += f"\ncombine: {_name(step.combine or step.fold or step.reduce)}"
    has_side_files = any(each.mapper.sends_side_files for each in plan.inputs)
    return Stage("map", map_task, description=description, sends_side_files=has_side_files)


def _name(code: Any) -> str:
    """Return what -explain calls a phase's code."""
    if code is None:
        return "identity"
    if isinstance(code, str):
        return code
    if isinstance(code, Snippet | Command):
        return shorten(" ".join(code.text.split()), _LONGEST_CODE)
    return str(getattr(code, "__name__", type(code).__name__))
