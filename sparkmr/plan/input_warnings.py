"""What the user should know about how the input was cut, and about the map's state."""

from collections import Counter
from collections.abc import Collection
from math import ceil

from sparkmr.core.results import TaskResult
from sparkmr.hadoop import codecs
from sparkmr.hadoop.paths import is_job_marker
from sparkmr.hadoop.splits import Split
from sparkmr.job_warnings import SKIPPED_INPUT, WORTH_CHECKING, Warnings
from sparkmr.plan import packing
from sparkmr.plan.input_plan import InputPlan
from sparkmr.plan.job_plan import Plan
from sparkmr.plan.listing import Listing

_PER_TASK_HINT = "if any records may share the state, give -setupPerTask"


# Repeated setup gets a line in the summary once it takes this long, and this share of the maps'
# time.
_SLOW_SECONDS = 0.5
_SLOW_SHARE = 0.25
_UNEVEN = 1.5  # A split of this many even shares holds the job back.


def input_warnings(plan: Plan, listing: Listing) -> Warnings:
    """Return what the summary must say about how the input was listed and cut."""
    first = plan.steps[0]
    all_splits = listing.splits
    warnings = Warnings()
    for uri in listing.hidden_uris:
        if not is_job_marker(uri):
            warnings.add(SKIPPED_INPUT, f"A hidden name, {Split(uri).file}")
    has_own_splits = [each.format.file_access().has_own_splits for each in first.inputs]
    file_starts = [split for split in all_splits if split.start == 0 and split.file]
    names = [each.name for each in first.inputs]
    times_read = Counter(
        (names[split.source], split.file)
        for split in file_starts
        if not has_own_splits[split.source]
    )
    for (_, file), times in times_read.items():
        if times > 1:
            warnings.add(WORTH_CHECKING, f"Times that {file} was given, and read", times)

    if first.code_rules.setup_for_each_split:
        hint = "key == 0 finds a file's first line"
        for file, cuts in Counter(split.file for split in all_splits if split.start > 0).items():
            note = f"Splits of {file}, each with a new state for the map ({hint})"
            warnings.add(WORTH_CHECKING, note, cuts + 1)
    if idle_cores := _cores_idle_for_state(plan, listing):
        note = f"Cores left idle, so that the map has one state for each file ({_PER_TASK_HINT})"
        warnings.add(WORTH_CHECKING, note, idle_cores)
    cleanups = len(all_splits if first.code_rules.setup_for_each_split else listing.map_tasks)
    if (
        first.step.cleanup
        and first.code_rules.cleanup_in_map
        and not first.step.reduce
        and cleanups > 1
    ):
        note = "Times that -cleanup ran, each on part of the input (for one result, add -reduce)"
        warnings.add(WORTH_CHECKING, note, cleanups)
    if first.step.cleanup and not first.code_rules.cleanup_in_map and first.reducers > 1:
        note = "Times that -cleanup ran, each on one reducer's keys (for one result, use 1 reducer)"
        warnings.add(WORTH_CHECKING, note, first.reducers)
    return warnings


def _cores_idle_for_state(plan: Plan, listing: Listing) -> int:
    """Return how many cores wait for the largest split, which -setupPerTask would cut up."""
    if plan.steps[0] is not plan.first_step:
        return 0
    would_be_cut = {
        source: each.splits_per_task
        for source, each in enumerate(plan.inputs)
        if each and _is_whole_for_state(each)
    }
    if not would_be_cut:
        return 0
    rules = next(iter(would_be_cut.values()))
    cuttable = [
        split
        for split in listing.splits
        if split.source in would_be_cut and not split.uri.endswith(codecs.SUFFIXES)
    ]
    largest = max((split.length for split in cuttable), default=0)
    even_share = packing.task_size(rules, listing.size, listing.cores)
    if largest < _UNEVEN * even_share:
        return 0
    cores_needed = min(listing.cores, ceil(listing.size / even_share))
    return max(cores_needed - round(listing.size / largest), 0)


def _is_whole_for_state(plan: InputPlan) -> bool:
    """Tell whether -setupPerTask would have a source's files cut for the cores."""
    stays_whole = plan.access.whole_files and not plan.access.is_cut_by_survey
    rules = plan.splits_per_task
    return not (stays_whole or rules.hadoop_split_size or rules == plan.splits)


def slow_setup_warnings(maps: Collection[TaskResult]) -> Warnings:
    """Return a warning if these map tasks spent much of their time on setting up again."""
    repeats = [seconds for result in maps for seconds in result.setup_seconds[1:]]
    map_seconds = sum(result.seconds for result in maps)
    warnings = Warnings()
    if sum(repeats) >= max(_SLOW_SECONDS, _SLOW_SHARE * map_seconds):
        note = f"Slow set-ups, each of a new state for the map ({_PER_TASK_HINT})"
        warnings.add(WORTH_CHECKING, note, len(repeats))
    return warnings
