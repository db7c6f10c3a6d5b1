"""`sparkmr fs`: Hadoop's own file shell, with a guard against deleting local files by mistake."""

import os
import subprocess
import sys
from collections.abc import Sequence
from urllib.parse import quote, unquote

from sparkmr.cli.flags import parse_flags
from sparkmr.cli.messages import Messages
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
from sparkmr.spark.launch.kept import shell as kept_shell

# Hadoop takes these before the verb, each with one value.
_GENERIC_FLAGS = ("-D", "-fs", "-conf", "-jt", "-files", "-libjars", "-archives", "-tokenCacheFile")

_CHANGES_EVERY_PATH = ("-rm", "-rmr", "-rmdir", "-mv", "-concat", "-moveToLocal")
_CHANGES_LAST_PATH = ("-moveFromLocal", "-appendToFile")
_CHANGES_LAST_PATH_IF_FORCED = ("-put", "-copyFromLocal", "-cp")
_READS_LOCAL_FILES = ("-put", "-copyFromLocal", "-moveFromLocal", "-appendToFile")
_DOWNLOADS = ("-get", "-copyToLocal")
_COPIES_IN_THREADS = ("-put", "-copyFromLocal", "-cp", *_DOWNLOADS)

_IDLE_IN_SANDBOX = ("-chown", "-chgrp", "-setrep")
_LACKING_IN_SANDBOX = {
    "-setfacl": "ACLs",
    "-getfattr": "extended attributes",
    "-setfattr": "extended attributes",
    "-createSnapshot": "snapshots",
    "-deleteSnapshot": "snapshots",
    "-renameSnapshot": "snapshots",
    "-count -e": "erasure coding",
    "-ls -e": "erasure coding",
}


def file_shell(arguments: Sequence[str], messages: Messages) -> int:
    """Run the shell, and return its exit status."""
    verb_index = _find_verb(arguments)
    generic_flags = arguments[:verb_index]
    verb, *words = arguments[verb_index:] or [""]
    options, operands = _split_options(verb, words)
    # Hadoop's shell reads its own site's files, and none of Spark's.
    settings = Settings(parse_flags(generic_flags), site=hadoop_site_defaults())
    default_fs = settings.get(table.DEFAULT_FS)
    if default_fs is None:
        _refuse_local_changes(verb, options, operands)

    is_local = bool(operands) and local_path(operands[-1], default_fs) is not None
    in_sandbox = sandbox_jar() is not None
    if in_sandbox:
        _refuse_what_sandbox_lacks(verb, options)
    is_idle = in_sandbox and verb in _IDLE_IN_SANDBOX and not is_local
    if is_idle:  # The shell still checks the arguments, but must not wait for more copies.
        options = [option for option in options if option != "-w"]
    if verb:
        arguments = [*generic_flags, verb, *options, *_with_local_uris(verb, operands)]

    # Hadoop's own -get already writes a checksum file only if it is given -crc.
    extended = verb in ("-text", "-getmerge") or (is_local and verb not in _DOWNLOADS)
    with scratch_folder() as scratch:
        status = None
        if in_sandbox and not generic_flags:  # Those flags can change the JVM for good.
            status = kept_shell.run(arguments, scratch, extended=extended)
        if status is None:
            status = _run(file_shell_command(arguments, scratch, extended=extended))
    if is_idle and status == 0:
        messages.note(f"nothing to do for {verb}: the sandbox's files have one owner and one copy")
    return status


def _run(command: list[str]) -> int:
    """Run the shell and pass its errors on, but say in our own words that a ticket is missing."""
    # An argument may name one of the caller's descriptors, as `<(command)` does.
    environment = os.environ | utf8_locale()
    with subprocess.Popen(
        command, env=environment, stderr=subprocess.PIPE, close_fds=False
    ) as shell:
        assert shell.stderr
        lacks_ticket = False
        # A prompt has no line end, so do not wait for whole lines.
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


def _split_options(verb: str, words: list[str]) -> tuple[list[str], list[str]]:
    """Return a verb's options, and its operands.

    As in Hadoop, the options end after `--`, or at the first word that has no dash.

    >>> _split_options("-put", ["-f", "-t", "2", "-", "-b"])
    (['-f', '-t', '2'], ['-', '-b'])
    """
    index = 0
    while index < len(words) and words[index].startswith("-") and words[index] != "-":
        option = words[index]
        takes_value = option in ("-t", "-q") and verb in _COPIES_IN_THREADS
        index += 2 if takes_value else 1
        if option == "--":
            break
    return words[:index], words[index:]


def _with_local_uris(verb: str, operands: list[str]) -> list[str]:
    """Return the operands, with each local path escaped, since Hadoop reads those as URIs."""
    if verb in _READS_LOCAL_FILES:
        sources = operands[:-1] or operands  # With one operand, the target is the home folder.
        return [*map(_local_uri, sources), *operands[len(sources) :]]
    if verb in (*_DOWNLOADS, "-getmerge") and len(operands) > 1:
        return [*operands[:-1], _local_uri(operands[-1])]
    return operands


def _local_uri(word: str) -> str:
    """Return the URI for a local path. A name that does not exist may be escaped already.

    >>> _local_uri("my notes #1.txt"), _local_uri("my%20notes.txt")
    ('my%20notes%20%231.txt', 'my%20notes.txt')
    """
    path = local_path(word)
    if path is None:
        return word
    parts: list[str] = []
    for part in path.split("/"):
        exists = os.path.lexists("/".join([*parts, part]))
        parts.append(part if exists else unquote(part))
    return quote("/".join(parts), errors="surrogateescape")


def _refuse_what_sandbox_lacks(verb: str, options: list[str]) -> None:
    for command in [verb, *(f"{verb} {option}" for option in options)]:
        if feature := _LACKING_IN_SANDBOX.get(command):
            raise UsageError(f"the sandbox has no {feature}, which `fs {command}` needs")


def _refuse_local_changes(verb: str, options: list[str], operands: list[str]) -> None:
    """Refuse to change a local path that has no scheme, since the script may have meant HDFS."""
    for path in _changed_paths(verb, options, operands):
        if not has_scheme(path):
            raise UsageError(
                f"no file system is configured, so `fs {verb}` would change the local {path}",
                hint=f"if you mean that, write file:{os.path.abspath(path)}\n"
                "or put -fs local before the verb. For a script that expects HDFS,\n"
                "make a local HDFS with `sparkmr sandbox DIR`.",
            )


def _changed_paths(verb: str, options: list[str], operands: list[str]) -> list[str]:
    """Return the paths on the default file system that a verb deletes, moves or overwrites."""
    if verb in _CHANGES_EVERY_PATH:
        return operands
    if verb == "-truncate":
        return operands[1:]  # The first operand is the length.
    if verb in _CHANGES_LAST_PATH or (verb in _CHANGES_LAST_PATH_IF_FORCED and "-f" in options):
        return operands[-1:] or ["."]
    if verb == "-getmerge" and operands and os.path.exists(operands[-1]):
        # The target is local on a cluster too, so the target is at risk only if it is also a
        # source.
        target = os.path.abspath(operands[-1])
        return [source for source in operands[:-1] if holds(os.path.abspath(source), target)]
    return []
