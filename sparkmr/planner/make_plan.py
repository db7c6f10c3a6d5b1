"""`make_plan`, which chooses every part of a job's Plan."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal

from sparkmr import masters
from sparkmr.checkpoint.checkpointed_steps import RESUME_ADVICE, CheckpointedSteps
from sparkmr.checkpoint.planning import plan_checkpoint
from sparkmr.core.format import Pairs
from sparkmr.core.output import Output
from sparkmr.core.pairs import PairOutput
from sparkmr.core.step_plan import StepPlan
from sparkmr.dotted_names import find_class
from sparkmr.errors import UsageError
from sparkmr.hadoop.properties import Properties
from sparkmr.plan.job_plan import Plan
from sparkmr.planner.conversion import asks_for_order, is_conversion
from sparkmr.planner.input_files import plan_input
from sparkmr.planner.input_formats import choose_input_formats
from sparkmr.planner.notes import notes_on
from sparkmr.planner.output_folder import plan_output
from sparkmr.planner.output_formats import choose_output
from sparkmr.planner.shipped_files import plan_shipping
from sparkmr.planner.shuffles import plan_key_rules
from sparkmr.planner.sources import JobFormat, plan_sources
from sparkmr.planner.spark_settings import plan_spark, refuse_unsupported
from sparkmr.planner.steps import NamedFormat, follows_streaming, plan_step
from sparkmr.planner.watching import with_watchers
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.shipping.gather import importable_libraries
from sparkmr.shipping.manifest import Manifest
from sparkmr.shuffle.key_rules import KeyRules
from sparkmr.spark.chained_steps import ChainedSteps
from sparkmr.step import Step
from sparkmr.tracebacks import in_phase

# On a cluster, only Spark knows for sure which file system a path with no scheme is on. With this
# as the default, such a path is not looked for on local disk.
_UNKNOWN_FILE_SYSTEM = "unknown:/"

Purpose = Literal["run", "collect", "stages"]
"""A run that writes its output, a run that returns its pairs, or only stages for a caller."""


def make_plan(
    steps: Sequence[Step],
    input_format: JobFormat,
    settings: Settings,
    *,
    purpose: Purpose = "run",
    submit_options: Sequence[str] | None = None,
    may_submit: bool = False,
) -> Plan:
    """Turn a job and its settings into a Plan, or raise UsageError. No JVM is started.

    `plan_spark` explains the last two arguments.
    """
    _check_properties(settings)
    preview = settings.get(table.PREVIEW)
    if preview and settings[table.EXPLAIN]:
        raise UsageError("give -preview or -explain, not both")
    is_run = purpose != "stages" and not preview

    spark = plan_spark(settings, submit_options, may_submit=may_submit)
    if is_run:
        refuse_unsupported(settings, spark.master)
    default_fs = spark.default_fs if masters.on_this_machine(spark.master) else _UNKNOWN_FILE_SYSTEM
    manifest = plan_shipping(
        steps,
        settings,
        default_fs=default_fs,
        tasks_are_local=masters.is_local(spark.master),
        environment=spark.environment,
    )
    key_rules = plan_key_rules(settings)
    sources = plan_sources(settings, steps, input_format)
    formats = choose_input_formats(settings, sources)
    converts = purpose == "run" and is_conversion(steps, formats, settings)
    keeps_order = converts and not asks_for_order(steps[0], settings)
    output = choose_output(
        settings,
        steps[-1],
        converts=converts,
        is_for_caller=purpose == "stages",
        collects=purpose == "collect",
    )
    packages = dict.fromkeys(chain(*(each.packages() for each in formats), output.packages()))
    manifest = replace(manifest, packages=tuple(packages))
    named_formats = [(source.name, each) for source, each in zip(sources, formats)]
    step_plans = _plan_steps(
        steps,
        settings,
        _task_properties(settings, manifest),
        key_rules,
        named_formats,
        output,
        keeps_order,
    )
    _check_record_classes(step_plans[-1], manifest)

    is_streaming = follows_streaming(steps[0], settings) and not keeps_order
    inputs = tuple(
        plan_input(settings, source.paths, each.format, step_plans, default_fs, is_streaming)
        if source.kind == "files"
        else None
        for source, each in zip(sources, step_plans[0].inputs)
    )
    output_plan = checkpoint = None
    if purpose != "stages":
        checkpoint = plan_checkpoint(settings, step_plans, inputs, manifest, default_fs)
    if is_run:
        is_streaming = follows_streaming(steps[-1], settings)
        output_plan = plan_output(settings, step_plans[-1], default_fs, is_streaming)
    plan = Plan(
        inputs=inputs,
        steps=step_plans,
        output=output_plan,
        pipeline=CheckpointedSteps(checkpoint) if checkpoint else ChainedSteps(RESUME_ADVICE),
        manifest=manifest,
        spark=spark,
        properties=settings.properties,
        notes=notes_on(step_plans, settings, key_rules),
        preview=preview,
        explain=settings[table.EXPLAIN],
    )
    return with_watchers(plan, settings) if is_run else plan


def _check_properties(settings: Settings) -> None:
    """Refuse a property that the table refuses, or whose value is not of its row's type."""
    for name, text in settings.properties.items():
        bare_name = name.removeprefix("spark.hadoop.")
        if not (row := table.find(table.NEW_NAMES.get(bare_name, bare_name))):
            continue
        row.parse(text, name)
        is_turned_off = text.strip().lower() in ("0", "false")
        if row.refused and not is_turned_off:
            message = f"{name} would change the result, and is not honoured"
            raise UsageError(message, hint=row.refused)


def _task_properties(settings: Settings, manifest: Manifest) -> Properties:
    """Return the properties that user code sees: the job's own, and some that Hadoop would set."""
    given = settings.properties
    added = {name: text for name, text in table.TRANSLATED_DEFAULTS.items() if name not in given}
    for kind in ("files", "archives"):
        uris = [file.cache_uri for file in manifest.files if file.kind == kind]
        added[f"mapreduce.job.cache.{kind}"] = ",".join(uris)
    return given.updated(added)


def _plan_steps(
    steps: Sequence[Step],
    settings: Settings,
    properties: Properties,
    key_rules: KeyRules,
    first_formats: Sequence[NamedFormat],
    last_output: Output,
    converts: bool,
) -> tuple[StepPlan, ...]:
    """Plan each step. Between two steps, records are Python pairs."""
    plans = []
    for number, step in enumerate(steps, 1):
        is_last = number == len(steps)
        step_plan = plan_step(
            step,
            settings,
            number=number,
            is_last=is_last,
            formats=first_formats if number == 1 else [(None, Pairs())],
            properties=properties,
            key_rules=key_rules,
            output=last_output if is_last else PairOutput(),
            converts=converts,
        )
        plans.append(step_plan)
    return tuple(plans)


def _check_record_classes(step_plan: StepPlan, manifest: Manifest) -> None:
    """Refuse a class flag that names no class, unless a remote library may have the class."""
    classes = [step_plan.code_rules.map_classes, step_plan.code_rules.reduce_classes]
    names = [name for each in classes for name in (each.key, each.value) if name]
    if not names or any(file.kind == "libjars" and not file.is_local for file in manifest.files):
        return
    with importable_libraries(manifest.files), in_phase("setup"):
        for name in names:
            find_class(name)
