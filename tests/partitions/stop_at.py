"""Run the command, and stop it just before the Nth change that it makes while it publishes.

    python stop_at.py N kill|wait FLAGS...

With `wait`, it makes the file `waiting`, and goes on once that file has been deleted.
"""

import contextlib
import os
import signal
import sys
import time
from pathlib import Path
from unittest.mock import patch

from sparkmr.cli.main import main
from sparkmr.partitions import swap
from sparkmr.partitions.journal import Journal
from sparkmr.spark.io.file_systems import FileSystems


@contextlib.contextmanager
def before_each_change(action, exchanges):
    """Call `action` with the number of each change, from the journal's first entry on."""
    changes = []

    def watched(function, starts=False):
        def call(*arguments):
            if changes or starts:
                changes.append(function.__name__)
                action(len(changes))
            return function(*arguments)

        return call

    exchange = watched(swap.exchange) if exchanges else lambda *_: False
    methods = {name: watched(getattr(FileSystems, name)) for name in ("write", "rename", "delete")}
    with (
        patch.multiple(FileSystems, **methods),
        patch.object(Journal, "begin", watched(Journal.begin, starts=True)),
        patch.object(swap, "exchange", exchange),
    ):
        yield changes


def stop(number):
    if number != int(sys.argv[1]):
        return
    if sys.argv[2] == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    Path("waiting").touch()
    while Path("waiting").exists():
        time.sleep(0.05)


if __name__ == "__main__":
    with before_each_change(stop, exchanges=False):
        main(sys.argv[3:])
