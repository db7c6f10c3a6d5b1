"""Carry an error from a worker to the driver, with all of its fields."""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from sparkmr.errors import SparkmrError
from sparkmr.spark.worker.shipped_packages import offer_shipped_packages
from sparkmr.tracebacks import as_job_error

PartitionFunction = Callable[[int, Iterable[Any]], Iterator[Any]]
Merge = Callable[[Any, Any], Any]

_FAILURE_MARK = "sparkmr-failure:"


class TaskFailed(BaseException):
    """Carries a SparkmrError to the driver, inside its text, which is all that Spark passes on.

    The class is not an Exception, so that a later step in the same Spark task does not catch it.
    """

    def __init__(self, error: SparkmrError) -> None:
        fields = base64.b64encode(json.dumps(error.to_json()).encode()).decode()
        # The text may quote a record.
        readable = str(error).replace(_FAILURE_MARK, "sparkmr-failure :")
        super().__init__(f"{readable}\n{_FAILURE_MARK}{fields}")

    @staticmethod
    def find_in(text: str) -> SparkmrError | None:
        """Return the error that a TaskFailed carries somewhere in Spark's report, if one does."""
        if match := re.search(rf"^ *{_FAILURE_MARK}([\w+/=]+)$", text, re.MULTILINE):
            return SparkmrError.from_json(json.loads(base64.b64decode(match[1])))
        return None


def reporting_errors(function: PartitionFunction, phase: str) -> PartitionFunction:
    """Return a function for `mapPartitionsWithIndex` whose errors reach the driver whole."""

    def run_or_fail(index: int, blocks: Iterable[Any]) -> Iterator[Any]:
        offer_shipped_packages()
        try:
            yield from function(index, blocks)
        except Exception as error:
            raise TaskFailed(as_job_error(error, phase)) from None

    return run_or_fail


def merge_reporting_errors(merge: Merge, step_number: int) -> Merge:
    """Return `merge`, changed so that its errors reach the driver as a task's own do."""

    def merge_or_fail(one: Any, other: Any) -> Any:
        try:
            return merge(one, other)
        except Exception as error:
            failure = as_job_error(error, "combine")
            failure.step = step_number
            raise TaskFailed(failure) from None

    return merge_or_fail
