"""A JVM of our own, for a run in which this process is the driver."""

import contextlib
import io
import logging
import os
import shlex
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError

from sparkmr import masters
from sparkmr.plan.spark_plan import SparkPlan
from sparkmr.spark import internals
from sparkmr.spark.launch import cache, command_line, installation, properties_file

logging.getLogger("py4j").addHandler(logging.NullHandler())

_SHELL = "pyspark-shell"  # With this as its program, spark-submit only serves a gateway.


@contextlib.contextmanager
def own_jvm(plan: SparkPlan, scratch: str) -> Iterator[None]:
    """Start a JVM and connect PySpark to it. At the end, stop its SparkContext and end it."""
    installation.check_java_for_spark()
    archive = cache.class_archive() if command_line.starts_quickly(plan) else None
    new_archive = None
    java_options = []
    if archive and archive.exists():  # The JVM ignores a damaged one, by its checksum.
        java_options = [f"-XX:SharedArchiveFile={archive}", "-XX:+VerifySharedSpaces"]
    elif archive and cache.is_archive_maker():
        new_archive = Path(scratch, "classes.jsa")
        java_options = [f"-XX:ArchiveClassesAtExit={new_archive}"]

    with contextlib.closing(_JvmOutput(plan)) as output:
        gateway = _launch(plan, scratch, java_options, output)
        try:
            internals.connect(gateway)
            internals.delete_at_jvm_exit(scratch)
            yield
            if archive and new_archive:
                _save_archive(gateway, new_archive, archive)
        finally:
            _shut_down(gateway, output)
    if archive and not archive.exists() and not cache.is_archive_maker():
        cache.make_archive_in_background(archive)


@contextlib.contextmanager
def with_environment(changes: Mapping[str, str]) -> Iterator[None]:
    """Change environment variables for the block. PySpark takes some settings in no other way."""
    before = {name: os.environ[name] for name in changes if name in os.environ}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            del os.environ[name]
        os.environ.update(before)


class _JvmOutput:
    """A pipe for the JVM's output, which is mostly what tasks print. It goes to standard error."""

    def __init__(self, plan: SparkPlan) -> None:
        self.has_started = False
        self.start_up_lines: deque[str] = deque(maxlen=12)
        """The last that it printed before it had started. They matter only if it never does."""
        self.printing = threading.Lock()
        self._verbose = plan.verbose
        self._secrets = plan.secrets
        self._read_end, self.write_end = os.pipe()
        self._thread = threading.Thread(target=self._forward, daemon=True)
        self._thread.start()

    def close(self) -> None:
        os.close(self.write_end)
        self._thread.join(timeout=2)

    def _forward(self) -> None:
        with open(self._read_end, encoding="utf-8", errors="replace") as lines:
            for line in lines:
                if command_line.is_noise(line) and not self._verbose:
                    continue
                if self._verbose or not self.has_started:  # Otherwise it is only what tasks print.
                    line = self._secrets.hide(line)
                if self.has_started or self._verbose:
                    with self.printing, contextlib.suppress(OSError, ValueError):
                        sys.stderr.write(line)
                elif not line.startswith("\t"):  # Java's stack frames start with a tab.
                    self.start_up_lines.append(line.rstrip())


def _launch(plan: SparkPlan, scratch: str, java_options: Sequence[str], output: _JvmOutput) -> Any:
    variables = command_line.environment(plan, scratch, java_options)
    if masters.on_this_machine(plan.master) or "SPARK_HOME" not in os.environ:
        variables["SPARK_HOME"] = str(installation.spark_home())
    environment = os.environ | variables
    program = os.path.join(environment["SPARK_HOME"], "bin", "spark-submit")

    given = shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", ""))
    words = properties_file.options_with(
        plan.properties,
        [word for word in given if word != _SHELL],
        properties_file.SparkSubmit(program, environment),
        scratch,
    )
    variables["PYSPARK_SUBMIT_ARGS"] = shlex.join([*words, "--deploy-mode", "client", _SHELL])

    # In a session of its own, the JVM does not get Ctrl-C. We do, and stop it in good order.
    popen = {"stdout": output.write_end, "stderr": output.write_end, "start_new_session": True}
    try:
        with with_environment(variables):
            gateway = internals.launch_gateway(popen)
    except RuntimeError:
        installation.check_java_version()
        last_words = "\n".join(output.start_up_lines)
        raise installation.start_error("Spark did not start", last_words) from None
    output.has_started = True
    return gateway


def _save_archive(gateway: Any, new_archive: Path, archive: Path) -> None:
    """End the JVM, which writes its archive as it exits, and put that in the cache."""
    _stop_context()
    with contextlib.suppress(Py4JError, OSError):
        # `halt` skips the shutdown hooks, one of which would delete the archive's folder.
        gateway.jvm.java.lang.Runtime.getRuntime().halt(0)
    with contextlib.suppress(subprocess.TimeoutExpired):
        if gateway.proc.wait(timeout=120) == 0:
            cache.store(new_archive, archive)
    # If the archive could not be made or stored, as over a quota, this leaves an empty file. That
    # is ignored as damaged, and keeps every later run from trying again.
    with contextlib.suppress(OSError):
        archive.touch()


def _shut_down(gateway: Any, output: _JvmOutput) -> None:
    """Stop the SparkContext, and kill the JVM.

    After Spark has stopped, `SparkContext.stop` waits up to a second for a thread that listens to
    the JVM. Killing the JVM at that point ends the wait, though the thread then prints a traceback.
    """
    sc = internals.active_context()
    stopping = threading.Thread(target=_stop_context, daemon=True)
    stopping.start()
    while sc and stopping.is_alive() and internals.java_context(sc) is not None:
        stopping.join(timeout=0.005)
    with output.printing, contextlib.redirect_stderr(io.StringIO()):
        gateway.close()
        gateway.proc.kill()
        stopping.join()
    gateway.proc.communicate()
    internals.disconnect()


def _stop_context() -> None:
    if sc := internals.active_context():
        with contextlib.suppress(OSError):  # The JVM may be gone already.
            sc.stop()
