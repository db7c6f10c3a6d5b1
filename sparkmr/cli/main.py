"""The `sparkmr` command. PySpark is imported only once there is work for it."""

import contextlib
import json
import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib import resources

from sparkmr import __version__, loader
from sparkmr.cli import streams
from sparkmr.cli.code_flags import job_from_flags, refuse_code_flags
from sparkmr.cli.file_shell import file_shell
from sparkmr.cli.flags import parse_flags, parse_submit_options
from sparkmr.cli.java_programs import OUR_MAIN_CLASSES, is_java_program, run_jar
from sparkmr.cli.preview import preview
from sparkmr.cli.process import exit_status, run_and_exit
from sparkmr.cli.report import Report
from sparkmr.counters import Counters
from sparkmr.errors import JobError, UsageError
from sparkmr.plan.make_plan import Plan, make_plan
from sparkmr.plan.shipping import libraries
from sparkmr.settings import table
from sparkmr.settings.defaults import site_defaults
from sparkmr.settings.precedence import Flags, Settings
from sparkmr.shipping.bundle import Bundle
from sparkmr.shipping.gather import gather, importable_libraries, scratch_folder
from sparkmr.spark.launch.hadoop_tools import hadoop_version
from sparkmr.spark.outcome import Outcome


def main(arguments: Sequence[str] | None = None, submit_words: Sequence[str] | None = None) -> None:
    """Run a command line as a whole process, and exit."""
    words = sys.argv[1:] if arguments is None else list(arguments)
    run_and_exit(partial(dispatch, words, submit_words))


def run_command_line(arguments: Sequence[str], submit_words: Sequence[str] | None = None) -> int:
    """Carry out a command line, print any error, and return the exit status."""
    return exit_status(partial(dispatch, list(arguments), submit_words))


def dispatch(words: list[str], submit_words: Sequence[str] | None, report: Report) -> int:
    """Carry out the command that the first word names, and return the exit status.

    `submit_words` are the options for spark-submit, if spark-submit.sh is the caller.
    """
    job_reference = None
    match words:
        case ["version" | "-version" | "--version", *_]:
            streams.require_stdout()
            print(f"Hadoop {hadoop_version()}\nsparkmr {__version__}")
            return 0
        case ["fs" | "dfs", *arguments]:
            return file_shell(arguments, report)
        case ["sandbox", *arguments]:
            _make_sandbox(arguments, report)
            return 0
        case ["run" | "jar" as command, *rest] if not rest or rest[0].startswith("-"):
            if not _page_asked_for(parse_flags(rest)):
                missing = "job" if command == "run" else "jar"
                raise UsageError(f"sparkmr {command} needs a {missing}")
            flag_words = rest
        case ["run", reference, *rest]:
            job_reference = reference
            flag_words = rest
        case ["jar", jar, *rest] if is_java_program(jar, rest):
            return run_jar(jar, rest, report)
        case ["jar", _, *rest] | ["streaming", *rest]:
            report.as_hadoop = True
            flag_words = rest[1:] if rest and rest[0] in OUR_MAIN_CLASSES else rest
        case _:
            flag_words = words

    flags = parse_flags(flag_words)
    page = _page_asked_for(flags)
    if page or not (flags or job_reference):
        streams.require_stdout()
        print(resources.files("sparkmr.cli").joinpath(page or "help.txt").read_text(), end="")
        return 0 if page else 2
    _run_job(flags, job_reference, submit_words, report)
    return 0


def _page_asked_for(flags: Flags) -> str | None:
    """Return the file of the help that the flags ask for. As on Hadoop, -info is the long one."""
    if table.INFO in flags:
        return "info.txt"
    return "help.txt" if table.HELP in flags else None


def _make_sandbox(words: list[str], report: Report) -> None:
    from sparkmr.sandbox.create import create_sandbox

    if len(words) != 1 or not words[0] or words[0].startswith("-"):
        raise UsageError(
            "sparkmr sandbox needs one folder, which it makes look like a Hadoop installation",
            hint="sparkmr sandbox ~/hadoop",
        )
    activate = shlex.quote(str(create_sandbox(words[0]) / "activate"))
    report.note(f"the sandbox is ready. To use it in a terminal, run\n  . {activate}")


def _run_job(
    flags: Flags, job_reference: str | None, submit_words: Sequence[str] | None, report: Report
) -> None:
    """Make the job and its plan, execute that, and print the outcome."""
    report.quiet = table.QUIET in flags
    report.verbose = table.VERBOSE in flags
    submit_options = parse_submit_options(submit_words or ())
    settings = Settings(
        flags,
        spark_submit=submit_options.properties,
        site=site_defaults(submit_options.properties_file),
    )
    report.hide_secrets = settings.properties.hide_secrets

    with contextlib.ExitStack() as stack:
        if job_reference is None:
            job, made_in = job_from_flags(settings), None
        else:
            refuse_code_flags(settings)
            stack.enter_context(importable_libraries(libraries(settings)))
            job, made_in = loader.load_job(job_reference, settings.properties)
        plan = make_plan(
            job.steps, job.input_format, settings, submit_options=submit_words, may_submit=True
        )
        plan = replace(plan, module_sent_whole=made_in)
        if plan.preview or plan.explain:
            streams.require_stdout()
        for note in plan.notes:
            report.note(note)

        scratch = stack.enter_context(scratch_folder())
        bundle = gather(plan.manifest, scratch)
        if plan.preview:
            preview(plan, bundle, scratch)
            return
        try:
            outcome = _execute(plan, bundle, scratch, job_reference, report)
        except JobError as error:
            _write_counters(plan, error.counters or {})  # An earlier run's must not stay.
            raise
        _print_outcome(plan, outcome, report)


def _execute(
    plan: Plan, bundle: Bundle, scratch: str, job_reference: str | None, report: Report
) -> Outcome:
    """Run the plan on Spark, in this process or through spark-submit."""
    assert plan.input and plan.output
    stdout = streams.require_stdout() if plan.output.path is None else None
    if not plan.input.pipes:  # Otherwise someone may be typing, and a spinner would be in the way.
        report.progress([])

    if plan.spark.submit_options is None:
        from sparkmr.spark.run import run

        return run(plan, bundle, scratch, stdout=stdout, show_progress=report.progress)

    from sparkmr.spark.launch.submit import submit

    if job_reference:
        job_reference = loader.add_to_bundle(job_reference, bundle)
    return submit(
        plan,
        bundle,
        scratch,
        job_reference=job_reference,
        stdout=stdout,
        show_progress=report.progress,
    )


def _print_outcome(plan: Plan, outcome: Outcome, report: Report) -> None:
    report.progress(None)
    if outcome.explanation is not None:
        print(outcome.explanation)
        return
    _write_counters(plan, outcome.counters)
    report.summary(outcome.counters, plan.output.path if plan.output else None)


def _write_counters(plan: Plan, counters: Counters) -> None:
    if plan.counters_file:
        with open(plan.counters_file, "w") as file:
            print(json.dumps(counters, indent=2), file=file)
