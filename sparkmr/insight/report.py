"""-report: a JSON file about one run, for a program to read. docs/monitoring.md has the format."""

import contextlib
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from sparkmr.errors import JobError, SparkmrError, UsageError, writing_to
from sparkmr.hadoop.paths import temporary_name
from sparkmr.insight.bottleneck import ADVICE
from sparkmr.insight.stages import finished_stages
from sparkmr.plan.watcher import FinishedTasks
from sparkmr.shuffle.key_sizes import KEYS_REPORTED, LARGEST_KEYS
from sparkmr.spark.outcome import Outcome
from sparkmr.tracebacks import error_line


@dataclass(frozen=True)
class TaskFigures:
    """The Watcher that gathers the report's `stages` and `largest_keys`."""

    def findings(self, run: FinishedTasks) -> dict[str, Any]:
        stages, keys = [], []
        for stage in finished_stages(run):
            tasks = [
                {
                    "index": partition,
                    "seconds": round(task.seconds, 3),
                    "records_in": stage.records_in(task),
                    "records_out": stage.records_out(task),
                }
                for partition, task in stage.tasks.items()
            ]
            stages.append({"name": stage.name, "step": stage.step_plan.number, "tasks": tasks})
            total = stage.all_records_in()
            keys += [
                {"key": key, "records": records, "share": records / total, "stage": stage.name}
                for task in stage.tasks.values()
                for records, key in task.findings.get(LARGEST_KEYS, ())
            ]
        keys.sort(key=itemgetter("records"), reverse=True)
        return {"stages": stages, "largest_keys": keys[:KEYS_REPORTED]}


@dataclass
class Reported:
    """What the block of `reporting` fills in once its job has succeeded."""

    outcome: Outcome = field(default_factory=Outcome)


@contextlib.contextmanager
def reporting(
    file: str | None, hide_secrets: Callable[[str], str], to_stdout: Callable[[str], object] = print
) -> Iterator[Reported]:
    """Write the report of the job that the block runs, however the block ends."""
    reported = Reported()
    if file is None:
        yield reported
        return
    began = time.monotonic()
    if not _is_stream(file) and os.path.exists(file):
        if not _may_replace(file):
            raise UsageError(
                f"-report {file} would overwrite a file that is not a report",
                hint="name another file, or delete that one",
            )
        os.remove(os.path.realpath(file))  # After a kill, an earlier run's report must not remain.

    def write(error: SparkmrError | None) -> None:
        report = _report(reported.outcome, error, time.monotonic() - began)
        text = json.dumps(_without_secrets(report, hide_secrets), indent=2)
        if file in ("-", "/dev/stdout", "/dev/fd/1"):
            to_stdout(text)
        else:
            _write_whole(file, text + "\n")

    try:
        yield reported
    except BaseException as error:
        with contextlib.suppress(OSError):  # The job's own error matters more.
            write(_as_sparkmr_error(error))
        raise
    write(None)


@contextlib.contextmanager
def reporting_unread_settings(file: str | None) -> Iterator[None]:
    """Write a report if the block, which reads a job's settings, finds a mistake in them.

    The job's secrets are not known yet, so this report leaves out the error's own message.
    """
    try:
        yield
    except UsageError:
        with contextlib.suppress(UsageError), reporting(file or None, hide_secrets=str):
            raise UsageError("the flags or the properties cannot be read") from None
        raise


def _is_stream(file: str) -> bool:
    """Tell whether a name is that of a pipe, a device or one of the process's open files."""
    if re.fullmatch(r"-|/dev/std(out|err)|/(dev|proc/self)/fd/\d+", file):
        return True
    return os.path.exists(file) and not os.path.isfile(file)


def _may_replace(file: str) -> bool:
    """Tell whether a file is empty, or is an earlier report."""
    with open(file, "rb") as stream:
        start = stream.read(100)
    return not start or re.match(rb'\s*\{\s*"status":\s*"(succeeded|failed)"', start) is not None


def _as_sparkmr_error(error: BaseException) -> SparkmrError:
    if isinstance(error, SparkmrError):
        return error
    return JobError("interrupted" if isinstance(error, KeyboardInterrupt) else error_line(error))


def _report(outcome: Outcome, error: SparkmrError | None, seconds: float) -> dict[str, Any]:
    counters, findings, fields = outcome.counters, outcome.findings, None
    if error:
        counters, findings = error.counters or counters, error.findings or findings
        fields = {"kind": "usage" if isinstance(error, UsageError) else "job", **error.to_json()}
        for name in ("usage", "counters", "findings"):
            del fields[name]
    return {
        "status": "failed" if error else "succeeded",
        "seconds": round(seconds, 3),
        "error": fields,
        "advice": None if error else findings.get(ADVICE),
        "counters": counters,
        "largest_keys": findings.get("largest_keys", []),
        "stages": findings.get("stages", []),
    }


def _without_secrets(report: dict[str, Any], hide: Callable[[str], str]) -> dict[str, Any]:
    """Hide secrets in what the user's code or data has named. The report's own words stay."""

    def of_texts(fields: dict[str, Any]) -> dict[str, Any]:
        return {
            name: hide(each) if isinstance(each, str) else each for name, each in fields.items()
        }

    counters = {
        hide(group): {hide(name): amount for name, amount in amounts.items()}
        for group, amounts in report["counters"].items()
    }
    return report | {
        "error": report["error"] and of_texts(report["error"]),
        "advice": report["advice"] and hide(report["advice"]),
        "counters": counters,
        "largest_keys": [each | {"key": hide(each["key"])} for each in report["largest_keys"]],
    }


def _write_whole(file: str, text: str) -> None:
    """Write a file so that no reader sees a part of the text. A stream is appended to."""
    target = os.path.realpath(file)
    draft = file if _is_stream(file) else f"{target}{temporary_name()}"
    with writing_to(file), open(draft, "a") as stream:
        stream.write(text)
    if draft != file:
        os.replace(draft, target)
