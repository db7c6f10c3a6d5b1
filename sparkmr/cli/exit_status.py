"""What every command does as a process: stop on signals, print its error, and give a status."""

import gc
import os
import re
import signal
import sys
from collections.abc import Callable
from types import FrameType
from typing import NoReturn

from sparkmr.cli import streams
from sparkmr.cli.messages import Messages
from sparkmr.errors import JobError, SparkmrError, UsageError, disk_full_from, is_disk_full

Action = Callable[[Messages], int]
"""Carries out a command line, and returns the exit status."""

_WORKERS_HASH_SEED = {"PYTHONHASHSEED": "0"}


class _Signalled(KeyboardInterrupt):
    """Ctrl-C, SIGTERM or SIGHUP. All three stop a job in the same way."""

    def __init__(self, number: int) -> None:
        self.number = number


def run_and_exit(action: Action) -> NoReturn:
    """Run an action as the whole process."""
    _give_preview_the_workers_hash_seed()
    _stop_on_signals()
    streams.replace_standard_streams()
    status = exit_status(action)
    gc.freeze()  # Otherwise Python spends 50 ms on collecting garbage as it exits.
    sys.exit(status)


def exit_status(action: Action) -> int:
    """Run an action, print any error, and return the exit status."""
    messages = Messages()
    try:
        with messages:
            return action(messages)
    except SparkmrError as error:
        streams.discard_stdout()
        messages.failure(error)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt as interrupt:
        print("sparkmr: interrupted", file=sys.stderr)
        return 128 + (interrupt.number if isinstance(interrupt, _Signalled) else signal.SIGINT)
    except OSError as error:
        streams.discard_stdout()
        messages.failure(disk_full_from(error) if is_disk_full(error) else JobError(str(error)))
        return 1


def _give_preview_the_workers_hash_seed() -> None:
    """Start the process again with a fixed seed for `hash`, if it is to preview a job.

    Spark's workers have a fixed seed, and Python reads its seed only as it starts.
    """
    is_preview = any(re.match("--?preview(=|$)", word) for word in sys.argv)
    if is_preview and not os.environ.get("PYTHONHASHSEED", "").isdigit():
        os.execve(
            sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | _WORKERS_HASH_SEED
        )


def _stop_on_signals() -> None:
    signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Under nohup, SIGHUP stays ignored.
        signals.append(signal.SIGHUP)

    def stop(number: int, frame: FrameType | None) -> None:
        for each in signals:  # A second signal must not cut the cleaning up short.
            signal.signal(each, lambda *_: None)
        raise _Signalled(number)

    for number in signals:
        signal.signal(number, stop)
