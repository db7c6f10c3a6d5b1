"""How the Python workers of a local run are started."""

import contextlib
import importlib.util
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from sparkmr.plan.spark_plan import SparkPlan
from sparkmr.spark.launch import command_line
from sparkmr.spark.worker import daemon

QUICK_DAEMON = "sparkmr.spark.worker.daemon"
RELAY = "sparkmr.spark.worker.relay"


def variables() -> dict[str, str]:
    """Return the variables with which workers import packages from where this process does."""
    path = os.pathsep.join(_worker_path())
    # Without PYTHONSAFEPATH, a csv.py in the launch folder would hide the standard library's.
    return {"PYTHONPATH": path, daemon.PATH_VARIABLE: path, "PYTHONSAFEPATH": "1"}


@contextlib.contextmanager
def daemon_of_our_own(plan: SparkPlan, scratch: str, stderr: int) -> Iterator[None]:
    """Run the workers' daemon as a child of this process, for Spark to reach through relay.py.

    A daemon that the kept JVM started would inherit from that JVM. A child of this process has the
    run's folder, environment and limits, and does its imports while the SparkContext starts.
    """
    seed = os.environ.get("PYTHONHASHSEED", "")
    environment = os.environ | command_line.local_variables(plan) | variables()
    environment |= {"PYTHONHASHSEED": seed if seed.isdigit() else "0", "PYTHONUNBUFFERED": "YES"}
    with subprocess.Popen(
        [sys.executable, "-m", QUICK_DAEMON, "--await-relay", scratch],
        stdin=subprocess.PIPE,  # The daemon ends when this pipe closes, as after a kill.
        stdout=stderr,
        stderr=stderr,
        env=environment,
        start_new_session=True,
    ) as process:
        try:
            yield
        finally:
            process.terminate()  # A fork of this process may be holding the pipe open.


def _worker_path() -> list[str]:
    """Return PYTHONPATH's entries and the packages' folders, in the order that the driver has them.

    A worker then imports the same copy of a package as the driver, where there are several.
    """
    own = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    wanted = [*map(os.path.abspath, own), *map(_installed_in, ("pyspark", "py4j", "sparkmr"))]
    in_order = [entry for entry in map(os.path.abspath, sys.path) if entry in wanted]
    return list(dict.fromkeys([*in_order, *wanted]))


def _installed_in(package: str) -> str:
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin
    return str(Path(spec.origin).parent.parent)
