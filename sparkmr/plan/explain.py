"""A plan as text, for -explain."""

from collections.abc import Iterator, Mapping
from typing import Any

from sparkmr.errors import shorten
from sparkmr.plan.listing import Listing
from sparkmr.plan.make_plan import Plan
from sparkmr.plan.steps import StepPlan
from sparkmr.step import Command, Snippet

_LONGEST_CODE = 42


def explain(plan: Plan, listing: Listing, executor_sizes: Mapping[str, str]) -> str:
    """Describe a completed plan: its splits, its stages, and what its settings became."""
    lines = list(_input(plan, listing))
    for step_plan in plan.steps:
        if step_plan.number < plan.first_step.number:
            lines.append(f"step {step_plan.number} has run already")
            continue
        lines += _stages(step_plan)
        if plan.checkpoint:
            lines.append(f"  checkpoint     its records, to {plan.checkpoint.path}")
    to_folder = plan.output and plan.output.path
    lines.append(f"output: {plan.steps[-1].output_uri if to_folder else 'standard output'}")
    lines += _output_form(plan.steps[-1])
    lines.append("")
    lines += _settings(plan)
    lines += [f"  {name}={value}" for name, value in executor_sizes.items()]
    return plan.properties.hide_secrets("\n".join(lines))


def _input(plan: Plan, listing: Listing) -> Iterator[str]:
    files = len({split.uri for split in listing.splits})
    yield f"input: {files} file(s) of {plan.steps[0].input_format.name}, {listing.size:,} bytes"
    task_sizes = listing.task_sizes
    yield (
        f"  {len(listing.splits)} split(s) in {len(task_sizes)} task(s); "
        f"the largest reads {max(task_sizes, default=0):,} bytes"
    )


def _stages(step_plan: StepPlan) -> Iterator[str]:
    step = step_plan.step
    yield f"step {step_plan.number}" + (", by Streaming's rules" if step_plan.streaming else "")
    yield f"  mapPartitions  map: {_name(step.map)}"
    if not step_plan.reducers:
        yield "                 no reducers, so no shuffle"
        return
    if step_plan.combiner:
        yield f"                 combine: {_name(step.combine or step.fold or step.reduce)}"
    reducers = f"{step_plan.reducers:,} reducer(s)"
    reduce = f"reduce: {_name(step.reduce or step.fold)}"
    if step_plan.aggregation:
        buckets = f"  {step_plan.aggregation:13}  partial results in {step_plan.buckets:,} buckets"
        if step_plan.reducers_get_buckets:
            yield f"{buckets}, to {reducers}"
            yield f"  mapPartitions  sort, then {reduce}"
            return
        yield f"{buckets}, to {step_plan.combine_tasks:,} tasks"
        yield "  mapPartitions  combine again, then sort"
    if step_plan.cuts_ranges:
        yield "  persist        sorted runs, then sample their keys and cut them into ranges"
    yield f"  partitionBy    sorted runs, to {reducers}"
    yield f"  mapPartitions  merge, then {reduce}"


def _output_form(last_step: StepPlan) -> Iterator[str]:
    if last_step.table:
        yield f"  {last_step.table.format}, once all the rows are there to give their schema"
    if last_step.by_key:
        yield "  in a folder for each key"


def _settings(plan: Plan) -> Iterator[str]:
    yield f"settings, on {plan.spark.master}"
    for translation in plan.spark.translations:
        yield f"  {translation.given}"
        yield f"    -> {translation.in_spark}"
    first = plan.steps[0]
    origin = "" if first.reducers_from == "user" else f" ({first.reducers_from})"
    yield f"  mapreduce.job.reduces={first.reducers}{origin}"
    yield "    -> the shuffle's partitions"


def _name(code: Any) -> str:
    if code is None:
        return "identity"
    if isinstance(code, str):
        return code
    if isinstance(code, Snippet | Command):
        return shorten(" ".join(code.text.split()), _LONGEST_CODE)
    return str(getattr(code, "__name__", type(code).__name__))
