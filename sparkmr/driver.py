"""The program that spark-submit runs, here or on a cluster. It needs only Python and Spark.

The program executes the plan that spark/launch/submit.py sent, and reports the outcome.
"""

import contextlib
import os
import signal
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from sparkmr.errors import SparkmrError, UsageError
from sparkmr.loader import load_from_bundle
from sparkmr.shipping.gather import scratch_folder
from sparkmr.spark import java_errors
from sparkmr.spark.context import running_spark_properties
from sparkmr.spark.io.file_systems import write_private_file
from sparkmr.spark.launch.request import Request
from sparkmr.spark.outcome import Outcome, StageProgress
from sparkmr.spark.run import run
from sparkmr.tracebacks import in_phase


def main(request_file: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    # Ask Spark for the deploy mode, since the site may have set it where the planner could not see.
    in_cluster_mode = running_spark_properties().get("spark.submit.deployMode") == "cluster"
    if in_cluster_mode:  # YARN deletes the container's folder, also after it has killed us.
        tempfile.tempdir = os.getcwd()

    report: dict[str, Any]
    with scratch_folder() as scratch:
        request = Request.read(request_file, scratch)
        if not in_cluster_mode:
            _tell(request, {"progress": []})
        try:
            report = {"outcome": asdict(_run_request(request, scratch, in_cluster_mode))}
        except SparkmrError as error:
            report = {"error": error.to_json()}
            if in_cluster_mode:  # This goes to the container's log.
                print(f"sparkmr: {error}", file=sys.stderr)

    if in_cluster_mode:
        try:
            with java_errors.translated():
                write_private_file(request.report_file, request.message_line(report).encode())
        except SparkmrError as error:  # The job's own result stands.
            print(f"sparkmr: cannot write the job's report: {error}", file=sys.stderr)
    else:
        _tell(request, report)
    sys.exit(1 if "error" in report else 0)


def _tell(request: Request, message: dict[str, Any]) -> None:
    print(request.message_line(message), end="", flush=True)


def _run_request(request: Request, scratch: str, in_cluster_mode: bool) -> Outcome:
    plan, bundle = request.plan, request.bundle
    assert plan.output
    uses_stdin = any(each.saved_pipes for each in plan.inputs if each)
    uses_stdout = plan.output.path is None and not plan.explain
    if in_cluster_mode and (uses_stdout or uses_stdin):
        raise UsageError("standard input and output cannot be used in cluster mode")

    def send_progress(stages: Sequence[StageProgress] | None) -> None:
        if stages is not None:
            _tell(request, {"progress": stages})

    with bundle.importable(), contextlib.ExitStack() as files:
        if request.job_reference:
            job = load_from_bundle(request.job_reference, plan.properties, bundle)
            plan = plan.with_code(job.steps)
        if in_cluster_mode:
            return run(plan, bundle, scratch)
        with in_phase(None):
            stdout = files.enter_context(open(request.stdout_file, "wb")) if uses_stdout else None
        return run(plan, bundle, scratch, stdout=stdout, show_progress=send_progress)
