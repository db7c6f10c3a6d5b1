"""Start a command in a working folder of its own, judge how it ends, and leave nothing running."""

import contextlib
import os
import re
import signal
import subprocess
import uuid
from collections.abc import Iterable, Iterator
from itertools import chain

from sparkmr.core.blocks import BLOCK_SIZE
from sparkmr.core.task import Task
from sparkmr.errors import JobError, record_too_large
from sparkmr.hadoop.lines import LineTooLong, end_with_lf, whole_lines
from sparkmr.hadoop.paths import file_uri, local_path
from sparkmr.hadoop.splits import Split
from sparkmr.shipping.working_folder import (
    OUR_PREFIX,
    SHIPPING_HINT,
    temporary_folder,
    working_folder,
)
from sparkmr.step import Command
from sparkmr.streaming.command_plan import CommandPlan
from sparkmr.streaming.environment import environment
from sparkmr.streaming.interpreter import command_line
from sparkmr.streaming.pipes import CommandTimeout, Pipes
from sparkmr.streaming.stderr import CommandStderr
from sparkmr.tracebacks import in_phase


def run_command(
    task: Task,
    commands: CommandPlan,
    phase: str,
    command: Command,
    input: Iterable[bytes],
    split: Split | None = None,
) -> Iterator[bytes]:
    """Run a command on `input`, and yield its output as blocks of lines that each end in LF."""
    log = CommandStderr(commands.reporter_prefix)
    input = iter(input)
    first_block = next(input, None)
    # Hadoop runs a reducer that has no input, but throws its output and its counters away.
    is_discarded = phase == "reduce" and first_block is None
    input = chain([first_block or b""], input)

    with in_phase(phase, command=command.text, file=split.file if split else None):
        for lines in _run(task, commands, phase, command, input, split, log):
            if not is_discarded:
                yield lines
    for _ in input:  # What the command left unread must still be counted and checked.
        pass
    log.print_log()
    if not is_discarded:
        task.counts.update(log.counts)


def _run(
    task: Task,
    commands: CommandPlan,
    phase: str,
    command: Command,
    input: Iterator[bytes],
    split: Split | None,
    log: CommandStderr,
) -> Iterator[bytes]:
    timeout = commands.timeout_seconds
    max_line_size = commands.max_line_size
    with (
        working_folder(task.bundle, task.spill_folder, task.warnings) as private,
        _side_folder(task, private.path) as side_uri,
    ):
        folder = private.path
        env = environment(
            task, commands, split, side_uri, temporary_folder(folder), is_map=phase != "reduce"
        )
        # As on Hadoop, a PATH from -cmdenv is for the command's use, and not for finding it.
        words = command_line(command.words, folder, task.bundle, env.get("PATH"))
        env |= {**commands.cmdenv, "TMPDIR": temporary_folder(folder)}
        try:
            with _started(words, folder, env) as process:
                output = Pipes(process, input, log).output(timeout)
                for lines in whole_lines(output, max_line_size, min_size=BLOCK_SIZE // 4):
                    yield end_with_lf(lines)
        except CommandTimeout:
            raise JobError(
                f"the command read, wrote and reported nothing for {timeout:g} s",
                stderr=log.last_lines(folder),
                hint="print a line on standard error now and then, "
                "or raise mapreduce.task.timeout (in ms)",
            ) from None
        except LineTooLong:
            raise record_too_large(max_line_size) from None
        if process.returncode and commands.exit_is_failure:
            raise _exit_error(command, process.returncode, log.last_lines(folder))


@contextlib.contextmanager
def _side_folder(task: Task, folder: str) -> Iterator[str]:
    """Provide the URI of the folder whose files are committed with the job's parts.

    Each run of a command has its own folder, and the driver keeps the folders of the attempts that
    count. Without Spark there is no output folder, so such files are reported as left in the
    working folder.
    """
    if task.side_files_uri is None:
        uri = file_uri(os.path.join(folder, OUR_PREFIX + "output"))
    else:
        uri = f"{task.side_files_uri}/{task.id}/{uuid.uuid4().hex}"
    local = local_path(uri)
    if local:
        os.makedirs(local, exist_ok=True)
    yield uri
    if local:
        with contextlib.suppress(OSError):
            os.rmdir(local)  # This succeeds only if the folder is empty.


@contextlib.contextmanager
def _started(
    words: list[str], folder: str, env: dict[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a process, and at the end of the block kill it and all that it started.

    Spark stops a worker with SIGKILL, so no `finally` can be relied on. The process therefore
    shares a group with a shell, which kills the group as soon as we let go of the shell's pipe.
    """
    watchdog_command = ["/bin/sh", "-c", "read _; kill -9 0"]
    with subprocess.Popen(watchdog_command, stdin=subprocess.PIPE, process_group=0) as watchdog:
        try:
            process = subprocess.Popen(
                words,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env=env,
                process_group=watchdog.pid,
            )
        except OSError as error:
            raise JobError(f"cannot start {words[0]}: {error.strerror}") from None
        with process:
            try:
                yield process
            finally:
                os.killpg(watchdog.pid, signal.SIGKILL)


def _exit_error(command: Command, status: int, stderr: str | None) -> JobError:
    if status < 0:
        message = f"the command was killed by signal {-status} ({signal.strsignal(-status)})"
    else:
        message = f"the command exited with status {status}"
    hint = _likely_cause(command, status, stderr or "")
    return JobError(message, status=status, stderr=stderr, hint=hint)


def _likely_cause(command: Command, status: int, stderr: str) -> str | None:
    if status == -signal.SIGKILL:
        return "the system kills a process this way when memory runs out"
    if status == 1 and not stderr and re.search(r"\b[ef]?grep\b", command.text):
        return (
            "grep exits with 1 when nothing matches; allow that with\n"
            "-D stream.non.zero.exit.is.failure=false"
        )
    if {"|", ">", "<", "&&"} & set(command.words):
        return "no shell reads a command; for a pipeline write sh -c '...'"
    if re.search(r"\bfile:/", stderr):
        return "Hadoop's variables hold URIs: drop the file: in front to get a local path"
    if re.search("No such file|can't open|cannot open|No module named", stderr):
        return SHIPPING_HINT
    if status == 127:
        return "a program that the command calls is not installed, or not on the PATH"
    if "Missing parentheses in call to 'print'" in stderr:
        return "this is a Python 2 script, and it ran with Python 3"
    return None
