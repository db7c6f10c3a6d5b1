"""Run a job through spark-submit, and follow it. driver.py is the other side.

This side does not import pyspark.
"""

import contextlib
import logging
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import deque
from importlib import resources
from pathlib import Path
from typing import IO, Any

from sparkmr.conf_files import site_spark_submit
from sparkmr.errors import JobError, SparkmrError
from sparkmr.hadoop import kerberos
from sparkmr.job_warnings import WORTH_CHECKING, Warnings
from sparkmr.piped_input import save_pipes
from sparkmr.plan.job_plan import Plan
from sparkmr.shipping.bundle import Bundle
from sparkmr.spark.launch import command_line, installation, properties_file
from sparkmr.spark.launch.request import Request
from sparkmr.spark.outcome import Outcome, ShowProgress, StageProgress

log = logging.getLogger("sparkmr")

_APPLICATION = re.compile(r"application_\d+_\d+")
_APPLICATION_STATE = re.compile(r"Client: .*application_\d+_\d+ \(state: (\w+)")
_SECONDS_TO_CLEAR_UP = 120
_CANNOT_CLEAR_UP = "cannot make sure that the job has ended, and has left nothing"
_JAVA_ERROR = re.compile(r"^Caused by: (.*)", re.MULTILINE)
_STACK_FRAME_OR_BLANK = re.compile(r"\t(at|\.\.\.) |\s*$")
_USEFUL_DIAGNOSTICS = re.compile(r"diagnostics: (?!N/A|AM container is|\[)")


def submit(
    plan: Plan,
    bundle: Bundle,
    scratch: str,
    *,
    job_reference: str | None,
    stdout: IO[bytes] | None,
    show_progress: ShowProgress,
) -> Outcome:
    """Do what `run` does, but in a driver that spark-submit starts."""
    if job_reference:  # The job's functions cannot be pickled for another Python.
        plan = plan.without_code()
    request = Request(
        plan=save_pipes(plan, scratch),
        job_reference=job_reference,
        bundle=bundle,
        stdout_file=os.path.join(scratch, "stdout"),
    )
    show_progress([])
    outcome = _Submission(request, scratch, show_progress).run()
    show_progress(None)
    if stdout and os.path.exists(request.stdout_file):
        with open(request.stdout_file, "rb") as file:
            shutil.copyfileobj(file, stdout)
        stdout.flush()
    return outcome


class _Submission:
    """One run of spark-submit, followed through its output."""

    def __init__(self, request: Request, scratch: str, show_progress: ShowProgress) -> None:
        self._request = request
        self._plan = request.plan
        self._scratch = scratch
        self._show_progress = show_progress
        self._env = os.environ | command_line.environment(self._plan.spark, scratch)
        spark_submit = self._find_spark_submit()
        self._program = spark_submit.program
        self._tag = self._plan.hidden_name.lstrip(".")
        self._options = properties_file.options_with(
            self._properties(), self._plan.spark.submit_options or (), spark_submit, scratch
        )
        # The other fields hold what spark-submit's output has said so far.
        self._application: str | None = None
        self._state: str | None = None
        self._driver_is_here = False
        self._report: dict[str, Any] | None = None
        self._lacks_ticket = False
        self._has_succeeded = False
        self._in_log_record = False
        self._last_lines: deque[str] = deque(maxlen=6)

    def run(self) -> Outcome:
        words = [self._program, *self._options, self._request.write(self._scratch)]
        with subprocess.Popen(
            words,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=self._env,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                for line in process.stdout or ():
                    self._read(line)
            except KeyboardInterrupt:
                self._stop(process)
                raise

        may_have_started = self._application or process.returncode == 0
        if self._report is None and may_have_started:
            self._clear_up()
        if self._report and "error" in self._report:
            raise SparkmrError.from_json(self._report["error"])
        if process.returncode != 0 or (self._report is None and not self._status_is_enough()):
            raise self._early_end(process.returncode)
        if self._report is None:
            warnings = Warnings()
            warnings.add(WORTH_CHECKING, "Reports that the driver could not send back")
            return Outcome(warnings.by_heading())
        return Outcome(**self._report["outcome"])

    def _status_is_enough(self) -> bool:
        """Tell whether YARN says that the application succeeded, and nothing more is needed."""
        needs_report = self._driver_is_here or self._plan.explain or self._plan.counters_file
        return self._has_succeeded and not needs_report

    def _find_spark_submit(self) -> properties_file.SparkSubmit:
        """Return the site's spark-submit, or else PySpark's."""
        if program := site_spark_submit():
            return properties_file.SparkSubmit(program, self._env, may_be_wrapper=True)
        installation.check_java_for_spark()
        self._env["SPARK_HOME"] = str(installation.spark_home())
        program = os.path.join(self._env["SPARK_HOME"], "bin", "spark-submit")
        return properties_file.SparkSubmit(program, self._env)

    def _properties(self) -> dict[str, str]:
        """Return the job's Spark properties, with those that following it on YARN needs."""
        spark = self._plan.spark
        properties = dict(spark.properties)
        if spark.master == "yarn":
            properties["spark.yarn.tags"] = ",".join(filter(None, [spark.yarn_tags, self._tag]))
            # The exit status can only tell the truth if spark-submit waits for the job.
            properties["spark.yarn.submit.waitAppCompletion"] = "true"
        return properties

    def _read(self, line: str) -> None:
        """Take in one line of spark-submit's output: a message of the driver's, or its log."""
        if (message := self._request.parse_message(line)) is not None:
            self._read_message(message)
            return
        line = self._plan.spark.secrets.hide(line)
        self._lacks_ticket |= kerberos.lacks_ticket(line)
        if match := _APPLICATION.search(line):
            self._application = match[0]
        if (match := _APPLICATION_STATE.search(line)) and match[1] != self._state:
            self._state = match[1]
            log.info(f"{self._application} is {self._state.lower()}")
        self._pass_on(line)

    def _pass_on(self, line: str) -> None:
        """Print a line of the log, keep it for an error, or drop it."""
        # A log record of the YARN client goes on in lines that start with a tab.
        continues_record = self._in_log_record and line.startswith("\t")
        self._in_log_record = command_line.is_noise(line) or continues_record
        is_noise = self._in_log_record or _STACK_FRAME_OR_BLANK.match(line)
        if self._plan.spark.verbose or (self._driver_is_here and not is_noise):
            # After an error, spark-submit only repeats it. After a success may come a profile.
            if not (self._report and "error" in self._report):
                sys.stderr.write(line)
        elif not is_noise or _USEFUL_DIAGNOSTICS.search(line):
            self._last_lines.append(line.strip()[:200])

    def _read_message(self, message: dict[str, Any]) -> None:
        self._driver_is_here = True
        if "progress" in message:
            self._show_progress([StageProgress(*stage) for stage in message["progress"]])
        else:
            self._report = message

    def _early_end(self, status: int) -> SparkmrError:
        if self._lacks_ticket:
            return kerberos.no_ticket()
        if any(installation.REFUSES_GET_SUBJECT in line for line in self._last_lines):
            return installation.java_too_new()
        hint = "-verbose shows its log"
        if self._application:
            hint = f"the driver's log has the cause:\nyarn logs -applicationId {self._application}"
        return JobError(
            f"spark-submit ended with status {status}, before the job did",
            stderr="\n".join(self._last_lines),
            hint=hint,
        )

    def _stop(self, process: subprocess.Popen[str]) -> None:
        """Stop spark-submit, and then whatever it has left on the cluster."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=15)
            os.killpg(process.pid, signal.SIGKILL)
        self._clear_up()

    def _clear_up(self) -> None:
        """Run AfterJob.java, and read the report of a driver in cluster mode if there is one."""
        plan = self._plan
        if plan.spark.master != "yarn":
            return
        source = Path(self._scratch, "AfterJob.java")
        source.write_text(
            resources.files("sparkmr.spark").joinpath("java", source.name).read_text()
        )
        words = [self._program, *command_line.options_for_same_cluster(self._options)]
        words += ["--class", "org.codehaus.janino.SimpleCompiler", "spark-internal"]
        words += [str(source), source.stem, self._tag, plan.hidden_name]
        folders = []  # A URL may hold a password, so these stay off the command line.
        if plan.output and plan.output.path:
            folders.append(f"{plan.output.path}/..")
        folders += plan.pipeline.folders()
        try:
            done = subprocess.run(
                words,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=self._env | {"SPARKMR_FOLDERS": "\n".join(folders)},
                errors="replace",
                start_new_session=True,
                timeout=_SECONDS_TO_CLEAR_UP,
            )
        except subprocess.TimeoutExpired:
            log.warning(f"{_CANNOT_CLEAR_UP}: the cluster does not answer")
            return
        for line in done.stdout.splitlines():
            self._report = self._request.parse_message(line) or self._report
            self._has_succeeded |= line == "application SUCCEEDED"
        if done.returncode:
            reason = next(iter(_JAVA_ERROR.findall(done.stderr)), f"status {done.returncode}")
            log.warning(f"{_CANNOT_CLEAR_UP}: {reason:.300}")
