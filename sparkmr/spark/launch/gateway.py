"""The JVM of a run in which this process is the driver: the kept JVM, or one of its own."""

import contextlib
import logging
import os
import shlex
import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sparkmr import masters
from sparkmr.errors import SparkmrError, disk_full
from sparkmr.plan.spark_plan import SparkPlan
from sparkmr.spark import internals, jvm_internals
from sparkmr.spark.launch import cache, command_line, installation, properties_file, workers
from sparkmr.spark.launch.kept.lending import Loan
from sparkmr.spark.launch.kept.process import Jvm

logging.getLogger("py4j").addHandler(logging.NullHandler())


@contextlib.contextmanager
def own_jvm(plan: SparkPlan, scratch: str) -> Iterator[None]:
    """Start a JVM and connect PySpark to it. At the end, stop its SparkContext and end it."""
    installation.check_java_for_spark()
    archive = cache.class_archive() if command_line.starts_quickly(plan) else None
    with contextlib.closing(_JvmOutput(plan)) as output:
        gateway = _launch(plan, scratch, cache.options_to_read(archive), output)
        try:
            with _connected(gateway, scratch):
                yield
        finally:
            gateway.proc.kill()
            gateway.proc.communicate()


@contextlib.contextmanager
def kept_jvm(loan: Loan, plan: SparkPlan, scratch: str) -> Iterator[None]:
    """Connect PySpark to the kept JVM. At the end, stop the run's SparkContext and its workers."""
    with (
        contextlib.closing(_JvmOutput(plan, has_started=True)) as output,
        workers.daemon_of_our_own(plan, scratch, stderr=output.write_end),
        _connected(_attach(loan.jvm), scratch),
    ):
        # Hadoop's local disk takes its working folder from this.
        internals.jvm().java.lang.System.setProperty("user.dir", os.getcwd())
        try:
            yield
        except SparkmrError as error:
            loan.is_fit_to_keep = not _may_have_harmed_jvm(error)
            raise
        loan.is_fit_to_keep = True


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
    """A pipe from the JVM to standard error. The JVM's output is mostly what tasks print."""

    def __init__(self, plan: SparkPlan, has_started: bool = False) -> None:
        self.has_started = has_started
        self.start_up_lines: deque[str] = deque(maxlen=12)
        """The JVM's last lines before it started, which are shown only if it fails to start."""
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
                if self._verbose or not self.has_started:  # Otherwise only tasks print.
                    line = self._secrets.hide(line)
                if self.has_started or self._verbose:
                    with contextlib.suppress(OSError, ValueError):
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
        [word for word in given if word != command_line.GATEWAY_ONLY],
        properties_file.SparkSubmit(program, environment),
        scratch,
    )
    variables["PYSPARK_SUBMIT_ARGS"] = shlex.join(
        [*words, "--deploy-mode", "client", command_line.GATEWAY_ONLY]
    )

    # In a session of its own, the JVM does not get Ctrl-C. This process does, and stops the JVM in
    # good order.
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


def _may_have_harmed_jvm(error: SparkmrError) -> bool:
    """Tell whether memory or a disk ran out. On a full disk, Hadoop leaves the failed part open."""
    is_full_disk = error.message.startswith(disk_full(None).message)
    return is_full_disk or "OutOfMemoryError" in (error.detail or "")


def _attach(jvm: Jvm) -> Any:
    address = {"PYSPARK_GATEWAY_PORT": str(jvm.port), "PYSPARK_GATEWAY_SECRET": jvm.secret}
    with with_environment(address):
        return internals.launch_gateway({})


@contextlib.contextmanager
def _connected(gateway: Any, scratch: str) -> Iterator[None]:
    """Have PySpark use a gateway for the block. At the end, stop any SparkContext on it."""
    try:
        internals.connect(gateway)
        jvm_internals.delete_at_exit(internals.jvm(), scratch)
        yield
    finally:
        # On a thread of its own, the call is not cut short by Ctrl-C.
        stopping = threading.Thread(target=_stop_context, daemon=True)
        stopping.start()
        stopping.join()
        internals.disconnect()


def _stop_context() -> None:
    if sc := internals.active_context():
        with contextlib.suppress(OSError):  # The JVM may be gone already.
            internals.stop_without_waiting(sc)
