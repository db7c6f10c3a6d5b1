"""`sparkmr fs`: Hadoop's own file shell, with a guard against deleting local files by mistake."""

import os
import subprocess
import sys
from collections.abc import Sequence
from itertools import takewhile

from sparkmr.cli.flags import parse_flags
from sparkmr.cli.report import Report
from sparkmr.conf_files import sandbox_jar
from sparkmr.errors import UsageError
from sparkmr.hadoop import kerberos
from sparkmr.hadoop.paths import has_scheme, holds, local_path
from sparkmr.settings import table
from sparkmr.settings.defaults import hadoop_site_defaults
from sparkmr.settings.precedence import Settings
from sparkmr.shipping.gather import scratch_folder
from sparkmr.spark.launch.command_line import utf8_locale
from sparkmr.spark.launch.hadoop_tools import file_shell_command

# Hadoop takes these before the verb, each with one value.
_GENERIC_FLAGS = ("-D", "-fs", "-conf", "-jt", "-files", "-libjars", "-archives", "-tokenCacheFile")

_CHANGES_EVERY_PATH = ("-rm", "-rmr", "-rmdir", "-mv", "-concat", "-moveToLocal")
_CHANGES_LAST_PATH = ("-moveFromLocal", "-appendToFile")
_CHANGES_LAST_PATH_IF_FORCED = ("-put", "-copyFromLocal", "-cp")
_IDLE_IN_SANDBOX = ("-chown", "-chgrp", "-setrep")


def file_shell(arguments: Sequence[str], report: Report) -> int:
    """Run the shell, and return its exit status."""
    verb_index = _find_verb(arguments)
    verb, *words = arguments[verb_index:] or [""]
    # Hadoop's shell reads its own site's files, and none of Spark's.
    settings = Settings(parse_flags(arguments[:verb_index]), site=hadoop_site_defaults())
    default_fs = settings.get(table.DEFAULT_FS)
    if default_fs is None:
        _refuse_local_changes(verb, words)
    is_on_hdfs = not any(local_path(word, default_fs) for word in words)
    if verb in _IDLE_IN_SANDBOX and is_on_hdfs and sandbox_jar():
        report.note(f"nothing to do for {verb}: the sandbox's files have one owner and one copy")
        return 0
    with scratch_folder() as scratch:
        return _run(file_shell_command(arguments, scratch))


def _run(command: list[str]) -> int:
    """Run the shell and pass its errors on, but say in our own words that a ticket is missing."""
    with subprocess.Popen(command, env=os.environ | utf8_locale(), stderr=subprocess.PIPE) as shell:
        assert shell.stderr
        lacks_ticket = False
        # A prompt has no line end, so this does not wait for one.
        while said := os.read(shell.stderr.fileno(), 1 << 16):
            lacks_ticket |= kerberos.lacks_ticket(said.decode(errors="replace"))
            if not lacks_ticket:
                sys.stderr.buffer.write(said)
                sys.stderr.buffer.flush()
    if lacks_ticket:
        raise kerberos.no_ticket()
    return shell.returncode


def _find_verb(arguments: Sequence[str]) -> int:
    """Return the index of the first word after the generic flags."""
    index = 0
    while index < len(arguments):
        if arguments[index] in _GENERIC_FLAGS:
            index += 2
        elif arguments[index].startswith("-D"):
            index += 1
        else:
            break
    return index


def _refuse_local_changes(verb: str, words: Sequence[str]) -> None:
    """Refuse to change a path with no scheme, which a script written for HDFS means there."""
    for path in _changed_paths(verb, list(words)):
        if not has_scheme(path):
            raise UsageError(
                f"no file system is configured, so `fs {verb}` would change the local {path}",
                hint=f"if you mean that, write file:{os.path.abspath(path)}\n"
                "or put -fs local before the verb. For a script that expects HDFS,\n"
                "make one in a folder with `sparkmr sandbox DIR`.",
            )


def _changed_paths(verb: str, words: list[str]) -> list[str]:
    """Return the paths on the default file system that a verb deletes, moves or overwrites."""
    # As in Hadoop, the options end at `--`, or at the first word that has no dash.
    options = list(takewhile(lambda word: word.startswith("-") and word != "--", words))
    operands = words[len(options) :]
    if operands[:1] == ["--"]:
        del operands[0]

    if verb in _CHANGES_EVERY_PATH:
        return operands
    if verb == "-truncate":
        return operands[1:]  # The first is the length.
    if verb in _CHANGES_LAST_PATH or (verb in _CHANGES_LAST_PATH_IF_FORCED and "-f" in options):
        return operands[-1:] or ["."]
    if verb == "-getmerge" and operands and os.path.exists(operands[-1]):
        # Its target is local on a cluster too, so it is at risk only where it is also a source.
        target = os.path.abspath(operands[-1])
        return [source for source in operands[:-1] if holds(os.path.abspath(source), target)]
    return []
