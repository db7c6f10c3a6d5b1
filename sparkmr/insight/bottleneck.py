"""Name what clearly held a long job back, from the figures that every task reports anyway."""

from dataclasses import dataclass
from typing import Any

from sparkmr.errors import shorten
from sparkmr.hadoop import codecs
from sparkmr.insight.stages import FinishedStage, finished_stages
from sparkmr.plan.watcher import FinishedTasks
from sparkmr.shuffle.key_sizes import LARGEST_KEYS

ADVICE = "advice"

_LONG_JOB = 4.0  # Seconds of computing.
_LEAST_SHARE_LOST = 0.15
_LARGE_KEY = 0.25
_MOST_OF_THE_INPUT = 0.6


@dataclass(frozen=True)
class Bottleneck:
    def findings(self, run: FinishedTasks) -> dict[str, Any]:
        """Return a line of advice about the stage that lost the most time, if the loss is large."""
        if run.seconds < _LONG_JOB:
            return {}
        lost = [(_seconds_lost(stage, run.listing.cores), stage) for stage in finished_stages(run)]
        for seconds, stage in sorted(lost, key=lambda each: -each[0]):
            if seconds >= _LEAST_SHARE_LOST * run.seconds and (advice := _advice(stage, run)):
                step = f"in step {stage.step_plan.number}, " if len(run.plan.steps) > 1 else ""
                return {ADVICE: step + advice}
        return {}


def _seconds_lost(stage: FinishedStage, cores: int) -> float:
    """Return how much longer the stage's slowest task took than an even share of the work."""
    seconds = [task.seconds for task in stage.tasks.values()]
    return max(seconds, default=0) - sum(seconds) / max(cores, len(seconds))


def _advice(stage: FinishedStage, run: FinishedTasks) -> str | None:
    slowest = max(stage.tasks, key=lambda partition: stage.tasks[partition].seconds)
    if stage.phase == "reduce":
        return _on_large_key(stage, slowest) or _on_lone_reducer(stage)
    if stage.phase == "map" and stage.step_plan.number == 1:
        return _on_long_reader(stage, slowest, run)
    return None


def _on_large_key(stage: FinishedStage, slowest: int) -> str | None:
    records, key = max(stage.tasks[slowest].findings.get(LARGEST_KEYS, ()), default=(0, ""))
    share = records / max(stage.all_records_in(), 1)
    if share < _LARGE_KEY:
        return None
    remedy = "add a second part to that key, to spread its records"
    if not stage.step_plan.combiner:
        remedy = f"use a -combine or stock reducers, or {remedy}"
    if stage.step_plan.reducers == 1:
        remedy = f"give -numReduceTasks auto, and {remedy}"
    return f"the key {shorten(key, 40)!r} had {share:.0%} of the shuffle's records; {remedy}"


def _on_lone_reducer(stage: FinishedStage) -> str | None:
    if stage.step_plan.reducers > 1:
        return None
    (task,) = stage.tasks.values()
    return (
        f"one reducer worked for {task.seconds:.0f} s while the other cores were idle; "
        "give -numReduceTasks auto, and -totalOrder too if the output must be one sorted whole"
    )


def _on_long_reader(stage: FinishedStage, slowest: int, run: FinishedTasks) -> str | None:
    listing = run.listing
    records = stage.all_records_in()
    share = stage.records_in(stage.tasks[slowest]) / max(records, 1)
    splits = listing.map_tasks[slowest] if slowest < len(listing.map_tasks) else []
    if share < _MOST_OF_THE_INPUT or not listing.size or not splits:
        return None
    largest = max(splits, key=lambda split: split.length)
    if largest.uri.endswith(codecs.SUFFIXES):
        remedy = "a compressed file has one reader: decompress it, or divide it into several files"
    elif stage.step_plan.has_map_with_state:
        remedy = "if any records may share the map's state, give -setupPerTask"
    elif stage.step_plan.step.commands:
        remedy = "give -D mapreduce.job.maps=N for more splits"
    else:
        remedy = "divide the input into several files, or give -D mapreduce.job.maps=N"
    return f"one task read {share:.0%} of the input, in {largest.file}; {remedy}"
