"""-report: a JSON file about one run, for a program to read. docs/monitoring.md has the format."""

import contextlib
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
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

STANDARD_OUTPUT_NAMES = ("-", "/dev/stdout", "/dev/fd/1")
"""What users give for standard output. During a job, the last two lead to standard error."""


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
                hint="name another file, or delete that file first",
            )
        os.remove(os.path.realpath(file))  # After a kill, an earlier run's report must not remain.

    def write(error: SparkmrError | None) -> None:
        report = _report(reported.outcome, error, time.monotonic() - began, hide_secrets)
        text = json.dumps(report, indent=2)
        if file in STANDARD_OUTPUT_NAMES:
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


def _report(
    outcome: Outcome, error: SparkmrError | None, seconds: float, hide: Callable[[str], str]
) -> dict[str, Any]:
    """Return the report. `hide` gets each text that the user's code or data has supplied."""
    counters, findings = outcome.counters, outcome.findings
    if error:
        counters, findings = error.counters or counters, error.findings or findings
    advice = None if error else findings.get(ADVICE)
    largest_keys = findings.get("largest_keys", [])
    return {
        "status": "failed" if error else "succeeded",
        "seconds": round(seconds, 3),
        "error": _error_fields(error, hide) if error else None,
        "advice": advice and hide(advice),
        "counters": {
            hide(group): {hide(name): amount for name, amount in amounts.items()}
            for group, amounts in counters.items()
        },
        "largest_keys": [each | {"key": hide(each["key"])} for each in largest_keys],
        "stages": findings.get("stages", []),
    }


def _error_fields(error: SparkmrError, hide: Callable[[str], str]) -> dict[str, Any]:
    shown = SparkmrError(**asdict(error))  # A copy, since the caller gets the original.
    shown.hide(hide)
    fields = asdict(shown)
    del fields["counters"], fields["findings"]
    return {"kind": "usage" if isinstance(error, UsageError) else "job", **fields}


def _write_whole(file: str, text: str) -> None:
    """Write a file so that no reader sees a part of the text. A stream is appended to."""
    target = os.path.realpath(file)
    draft = file if _is_stream(file) else f"{target}{temporary_name()}"
    with writing_to(file), open(draft, "a") as stream:
        stream.write(text)
    if draft != file:
        os.replace(draft, target)
