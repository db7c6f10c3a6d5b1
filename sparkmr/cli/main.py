"""The `sparkmr` command, which chooses what to do by its first word.

Most commands import their modules only when chosen, so that the other commands start sooner.
"""

import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import resources

from sparkmr import __version__
from sparkmr.cli import streams
from sparkmr.cli.exit_status import exit_status, run_and_exit
from sparkmr.cli.flags import find_value, parse_flags
from sparkmr.cli.java_programs import OUR_MAIN_CLASSES, is_java_program, run_jar
from sparkmr.cli.messages import Messages
from sparkmr.conf_files import sandbox_home
from sparkmr.errors import UsageError
from sparkmr.settings import table
from sparkmr.settings.precedence import Flags
from sparkmr.spark.launch.installation import hadoop_version

_COMPLETE = "_SPARKMR_COMPLETE"  # click's name for the variable by which a shell asks for words.


def main(
    arguments: Sequence[str] | None = None, submit_arguments: Sequence[str] | None = None
) -> None:
    """Run a command line as a whole process, and exit."""
    words = sys.argv[1:] if arguments is None else list(arguments)
    run_and_exit(partial(dispatch, words, submit_arguments))


def run_command_line(
    arguments: Sequence[str], submit_arguments: Sequence[str] | None = None
) -> int:
    """Carry out a command line, print any error, and return the exit status."""
    return exit_status(partial(dispatch, list(arguments), submit_arguments))


def dispatch(words: list[str], submit_arguments: Sequence[str] | None, messages: Messages) -> int:
    """Carry out the command that the first word names, and return the exit status.

    `submit_arguments` are the options for spark-submit, if spark-submit.sh is the caller.
    """
    if instruction := os.environ.get(_COMPLETE):
        from sparkmr.cli.completion import complete

        return complete(_COMPLETE, instruction)

    job_reference = None
    match words:
        case ["version" | "-version" | "--version", *_]:
            streams.require_open(sys.stdout)
            print(f"Hadoop {hadoop_version()}\nsparkmr {__version__}")
            return 0
        case ["fs" | "dfs", *arguments]:
            from sparkmr.cli.file_shell import file_shell

            return file_shell(arguments, messages)
        case ["sandbox", *arguments]:
            _make_sandbox(arguments, messages)
            return 0
        case ["stop", *arguments]:
            _stop_kept_jvm(arguments, messages)
            return 0
        case ["browse", *arguments]:
            _browse(arguments, messages)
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
            return run_jar(jar, rest, messages)
        case ["jar", _, *rest] | ["streaming", *rest]:
            messages.as_hadoop = True
            flag_words = rest[1:] if rest and rest[0] in OUR_MAIN_CLASSES else rest
        case ["help"]:
            flag_words = ["-help"]
        case _:
            flag_words = words

    flags = _parse_or_report(flag_words)
    page = _page_asked_for(flags)
    if page or not (flags or job_reference):
        streams.require_open(sys.stdout)
        print(resources.files("sparkmr.cli").joinpath(page or "help.txt").read_text(), end="")
        return 0 if page else 2

    from sparkmr.cli.run_job import run_job

    run_job(flags, job_reference, submit_arguments, messages)
    return 0


def _parse_or_report(words: list[str]) -> Flags:
    """Return the flags. If they cannot be read, a -report among them still gets its file."""
    try:
        return parse_flags(words)
    except UsageError:
        from sparkmr.insight.report import reporting_unread_settings

        with reporting_unread_settings(find_value(table.REPORT, words)):
            raise


def _page_asked_for(flags: Flags) -> str | None:
    """Return the help file that the flags ask for. As on Hadoop, -info is the long help."""
    if table.INFO in flags:
        return "info.txt"
    return "help.txt" if table.HELP in flags else None


def _make_sandbox(words: list[str], messages: Messages) -> None:
    from sparkmr.sandbox.create import create_sandbox

    if len(words) != 1 or not words[0] or words[0].startswith("-"):
        raise UsageError(
            "sparkmr sandbox needs one folder, which it makes look like a Hadoop installation",
            hint="sparkmr sandbox ~/hadoop",
        )
    activate = shlex.quote(str(create_sandbox(words[0]) / "activate"))
    messages.note(f"the sandbox is ready. To use it in a terminal, run\n  . {activate}")


def _stop_kept_jvm(words: list[str], messages: Messages) -> None:
    from sparkmr.spark.launch.kept import lending

    if words:
        raise UsageError("sparkmr stop ends the JVM that runs keep, and takes no arguments")
    outcomes = {
        "none": "no JVM was running",
        "ended": "the JVM has ended",
        "busy": "the JVM is busy, and will end when its job does",
    }
    messages.note(outcomes[lending.stop()])


def _browse(words: list[str], messages: Messages) -> None:
    from sparkmr.sandbox.browse import NAMENODE_PORT, Browser

    match words:
        case []:
            port = NAMENODE_PORT
        case ["-port", number] if number.isdecimal() and int(number) < 1 << 16:
            port = int(number)
        case _:
            raise UsageError(
                "sparkmr browse shows the active sandbox's HDFS, and takes only -port NUMBER",
                hint=f"a port is from 0 to 65535. The default is {NAMENODE_PORT}.",
            )
    if not (home := sandbox_home()):
        raise UsageError(
            "no sandbox is active in this terminal",
            hint="activate yours, as in: . ~/hadoop/activate\n"
            "or first make one: sparkmr sandbox ~/hadoop",
        )
    with Browser(home / "hdfs", port) as server, suppress(KeyboardInterrupt):
        messages.note(f"the sandbox's HDFS is at {server.url} until you press Ctrl-C")
        server.serve_forever()
