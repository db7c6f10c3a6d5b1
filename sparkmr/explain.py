"""A plan as text, for -explain."""

from collections.abc import Iterator, Mapping

from sparkmr.core.step_plan import StepPlan
from sparkmr.core.step_stages import stages_of
from sparkmr.plan.job_plan import Plan
from sparkmr.plan.listing import Listing


def explain(
    plan: Plan, listing: Listing, output_uri: str, executor_sizes: Mapping[str, str]
) -> str:
    """Describe a completed plan: its splits, its stages, and what its settings became."""
    lines = list(_input(plan, listing))
    for step_plan in plan.steps:
        if step_plan.number < plan.first_step.number:
            lines.append(f"step {step_plan.number} has run already")
            continue
        for each in step_plan.with_sides():
            lines += _stages(each)
        lines += [f"  {line}" for line in plan.pipeline.describe()]
    to_folder = plan.output and plan.output.path
    lines.append(f"output: {output_uri if to_folder else 'standard output'}")
    lines += [f"  {line}" for line in plan.steps[-1].output.describe()]
    lines.append("")
    lines += _settings(plan)
    lines += [f"  {name}={value}" for name, value in executor_sizes.items()]
    return plan.properties.hide_secrets("\n".join(lines))


def _input(plan: Plan, listing: Listing) -> Iterator[str]:
    for source, each in enumerate(plan.steps[0].inputs):
        splits = [split for split in listing.splits if split.source == source]
        files, size = len({split.uri for split in splits}), sum(split.length for split in splits)
        title = f"input {each.name}" if each.name else "input"
        yield f"{title}: {files} file(s) of {each.format.name}, {size:,} bytes"
    task_sizes = listing.task_sizes
    yield (
        f"  {len(listing.splits)} split(s) in {len(task_sizes)} task(s); "
        f"the largest reads {max(task_sizes, default=0):,} bytes"
    )


def _stages(step_plan: StepPlan) -> Iterator[str]:
    side = step_plan.side_name and f"side step {step_plan.side_name}"
    yield ", ".join(filter(None, [f"step {step_plan.number}", side, step_plan.description]))
    for stage in stages_of(step_plan):
        if stage.exchange:
            yield from _beside(stage.exchange.method, stage.exchange.description)
        yield from _beside("mapPartitions", stage.description)


def _beside(method: str, description: str) -> Iterator[str]:
    """Yield a description's lines, with the name of Spark's method in front of the first."""
    for number, line in enumerate(description.splitlines()):
        yield f"  {method if number == 0 else '':13}  {line}"


def _settings(plan: Plan) -> Iterator[str]:
    yield f"settings, on {plan.spark.master}"
    for translation in plan.spark.translations:
        yield f"  {translation.given}"
        yield f"    -> {translation.in_spark}"
    first = plan.steps[0]
    origin = "" if first.reducers_from == "user" else f" ({first.reducers_from})"
    yield f"  mapreduce.job.reduces={first.reducers}{origin}"
    yield "    -> the shuffle's partitions"
