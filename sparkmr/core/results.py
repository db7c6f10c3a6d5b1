"""What finished tasks report to the driver, and the totals over all tasks."""

from collections import Counter
from typing import Any, NamedTuple

from sparkmr.counters import Counters, Counts, add_up, by_group
from sparkmr.job_warnings import Warnings


class TaskResult(NamedTuple):
    """What a finished task reports to the driver. Task describes the fields of the same names."""

    task_id: str
    counts: Counts
    warnings: Warnings
    findings: dict[str, Any]
    setup_seconds: list[float]
    seconds: float
    """How long the whole task took."""


ResultsByTask = dict[tuple[int, str, int], TaskResult]
"""The result of each task, by step number, stage name and partition."""


def of_stage(results: ResultsByTask, step: int, stage: str) -> ResultsByTask:
    """Return the results of one stage's tasks."""
    return {task: result for task, result in results.items() if task[:2] == (step, stage)}


def total_warnings(results: ResultsByTask) -> Warnings:
    """Add up the tasks' warnings, in the order of the tasks."""
    warnings = Warnings()
    for task in sorted(results):
        warnings.update(results[task].warnings)
    return warnings


def total_counters(results: ResultsByTask) -> Counters:
    """Add up the tasks' counts and warnings, as users get them."""
    counts: Counts = Counter()
    for result in results.values():
        counts.update(result.counts)
    return add_up(by_group(counts), total_warnings(results).by_heading())
