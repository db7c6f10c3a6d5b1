"""Run the job of a command line. PySpark is imported only once there is work for it."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TextIO

from sparkmr import loader
from sparkmr.cli.code_flags import job_from_flags, refuse_code_flags
from sparkmr.cli.flags import parse_submit_options
from sparkmr.cli.format_hints import hinting_at_format
from sparkmr.cli.messages import Messages
from sparkmr.cli.streams import require_open, reserve_stdout
from sparkmr.counters import Counters
from sparkmr.errors import JobError, writing_to
from sparkmr.insight.bottleneck import ADVICE
from sparkmr.insight.profile import print_profile
from sparkmr.insight.report import STANDARD_OUTPUT_NAMES, reporting, reporting_unread_settings
from sparkmr.plan.job_plan import Plan
from sparkmr.planner.make_plan import make_plan
from sparkmr.planner.shipped_files import libraries
from sparkmr.planner.watching import report_file
from sparkmr.preview.phases import preview
from sparkmr.settings import table
from sparkmr.settings.defaults import site_defaults
from sparkmr.settings.precedence import Flags, Settings
from sparkmr.shipping.bundle import Bundle
from sparkmr.shipping.gather import gather, importable_libraries, scratch_folder
from sparkmr.spark.outcome import Outcome


def run_job(
    flags: Flags,
    job_reference: str | None,
    submit_arguments: Sequence[str] | None,
    messages: Messages,
) -> None:
    """Make the job and its plan, execute that, and print the outcome."""
    messages.quiet = table.QUIET in flags
    messages.verbose = table.VERBOSE in flags
    with reporting_unread_settings(flags.get(table.REPORT)):
        from_submit = parse_submit_options(submit_arguments or ())
        settings = Settings(
            flags,
            spark_submit=from_submit.properties,
            site=site_defaults(from_submit.properties_file),
        )
    messages.hide_secrets = settings.secrets.hide

    with contextlib.ExitStack() as stack:
        results = stack.enter_context(reserve_stdout())
        to_stdout = partial(print, file=results, flush=True)
        reported = stack.enter_context(
            reporting(report_file(settings), messages.hide_secrets, to_stdout)
        )
        if job_reference is None:
            job, function_module = job_from_flags(settings), None
        else:
            refuse_code_flags(settings)
            stack.enter_context(importable_libraries(libraries(settings)))
            job, function_module = loader.load_job(job_reference, settings.properties)
        plan = make_plan(
            job.steps, job.input_format, settings, submit_options=submit_arguments, may_submit=True
        )
        plan = replace(plan, module_pickled_by_value=function_module)
        if plan.preview or plan.explain:
            require_open(results)
        for note in plan.notes:
            messages.note(note)

        stack.enter_context(hinting_at_format(plan))
        scratch = stack.enter_context(scratch_folder())
        bundle = gather(plan.manifest, scratch)
        if plan.preview:
            with contextlib.redirect_stdout(require_open(results)):
                preview(plan, bundle, scratch)
            return
        try:
            outcome = _execute(plan, bundle, scratch, job_reference, results, messages)
        except JobError as error:
            # An earlier run's counters must not stay.
            _write_counters(plan, error.counters or {}, results)
            raise
        reported.outcome = outcome
        _print_outcome(plan, outcome, results, messages)


def _execute(
    plan: Plan,
    bundle: Bundle,
    scratch: str,
    job_reference: str | None,
    results: TextIO | None,
    messages: Messages,
) -> Outcome:
    """Run the plan on Spark, in this process or through spark-submit."""
    assert plan.output
    stdout = require_open(results).buffer if plan.output.path is None else None
    if not plan.pipes:  # Otherwise someone may be typing, and a spinner would be in the way.
        messages.progress([])

    if plan.spark.submit_options is None:
        from sparkmr.spark.run import run

        return run(plan, bundle, scratch, stdout=stdout, show_progress=messages.progress)

    from sparkmr.spark.launch.submit import submit

    if job_reference:
        job_reference = loader.add_to_bundle(job_reference, bundle)
    return submit(
        plan,
        bundle,
        scratch,
        job_reference=job_reference,
        stdout=stdout,
        show_progress=messages.progress,
    )


def _print_outcome(
    plan: Plan, outcome: Outcome, results: TextIO | None, messages: Messages
) -> None:
    messages.progress(None)
    if outcome.explanation is not None:
        print(outcome.explanation, file=require_open(results))
        return
    _write_counters(plan, outcome.counters, results)
    output = plan.output.path if plan.output else None
    messages.summary(outcome.counters, output, outcome.findings.get(ADVICE))
    print_profile(outcome.findings)


def _write_counters(plan: Plan, counters: Counters, results: TextIO | None) -> None:
    if plan.counters_file in STANDARD_OUTPUT_NAMES:
        print(json.dumps(counters, indent=2), file=require_open(results))
    elif plan.counters_file:
        with writing_to(plan.counters_file), open(plan.counters_file, "w") as file:
            print(json.dumps(counters, indent=2), file=file)
