"""Work out how large the input's splits are, and which map task reads which splits."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import ceil

from sparkmr.hadoop.splits import HADOOP_SPLIT_SIZE, Split

_SMALLEST_TASK = 1 << 20  # Less than this is not worth starting another worker for.
_COST_OF_OPENING = 16 << 10  # Opening a file takes about as long as reading this much.
_SMALLEST_SURVEYED = 8 << 20  # A smaller file is read in the time that its survey takes.
_UNEVEN_SHARE = 1.2
_SPLITS_PER_TASK = 8  # Splits well below a task's size pack evenly, whatever the files' sizes.


@dataclass(frozen=True, kw_only=True)
class SplitRules:
    """How a job's input is to be cut."""

    max_task_size: int
    """The most bytes that a task reads. 0 turns packing off."""
    min_size: int | None = None
    map_tasks: int | None = None
    """The number of map tasks that the user asked for."""
    hadoop_split_size: int | None = None
    """Set if the splits can affect the result, as they do for a mapper command.

    Files are then cut as Hadoop cuts them, at this size, whatever the master and its cores.
    """
    largest_first: bool = False
    """Whether splits are numbered as Hadoop numbers them, and not in the input's order."""
    one_split_per_task: bool = False


def task_size(rules: SplitRules, total_size: int, cores: int) -> int:
    """Return an even share of the input for each core, in as many rounds as the maximum needs."""
    maximum = rules.max_task_size or HADOOP_SPLIT_SIZE
    rounds = max(ceil(total_size / maximum / cores), 1)
    tasks = rules.map_tasks or rounds * cores
    minimum = rules.min_size
    if minimum is None:
        minimum = 1 if rules.map_tasks else _SMALLEST_TASK
    return min(maximum, max(ceil(total_size / tasks), minimum, 1))


def split_size(rules: SplitRules, total_size: int, cores: int) -> int:
    """Return the size at which files are cut into splits."""
    if rules.hadoop_split_size is not None:
        size = min(rules.hadoop_split_size, total_size // (rules.map_tasks or 1))
        return max(size, rules.min_size or 1)
    size = task_size(rules, total_size, cores)
    return ceil(size / _SPLITS_PER_TASK) if rules.max_task_size else size


def size_to_survey(rules: SplitRules, total_size: int, cores: int) -> int:
    """Return the size above which a file is worth the survey that some formats need to cut it."""
    if rules.min_size is None and not rules.map_tasks:
        rules = replace(rules, min_size=_SMALLEST_SURVEYED)
    return ceil(task_size(rules, total_size, cores) * _UNEVEN_SHARE)


def pack(rules: SplitRules, splits: Iterable[Split], cores: int) -> list[list[Split]]:
    """Return the splits of each map task. Neighbours stay together, to keep the input's order."""
    ordered = list(splits)
    if rules.largest_first:
        ordered.sort(key=lambda split: split.length, reverse=True)
    if rules.one_split_per_task or not rules.max_task_size:
        return [[split] for split in ordered]

    costs = _costs(rules, ordered)
    total_size = sum(split.length for split in ordered)
    tasks_for_size = ceil(total_size / task_size(rules, total_size, cores))
    tasks_for_cost = min(cores, sum(costs) // _SMALLEST_TASK)
    cost_per_task = sum(costs) / max(tasks_for_size, tasks_for_cost, 1)

    tasks: list[list[Split]] = []
    cost_so_far = 0
    size_so_far = 0
    for split, cost in zip(ordered, costs):
        belongs_to_next = cost_so_far + cost / 2 > cost_per_task * len(tasks)
        if not tasks or belongs_to_next or size_so_far + split.length > rules.max_task_size:
            tasks.append([])
            size_so_far = 0
        tasks[-1].append(split)
        cost_so_far += cost
        size_so_far += split.length
    return tasks


def auto_reducers(total_size: int, cores: int) -> int:
    """Return how many reducers `auto` means.

    There is one reducer for each 4 MB until every core has a reducer. After that there is one for
    each 256 MB, rounded up to a multiple of the cores.
    """
    rounds = ceil(total_size / (256 << 20) / cores)
    return max(min(ceil(total_size / (4 << 20)), rounds * cores), 1)


def _costs(rules: SplitRules, splits: list[Split]) -> list[int]:
    """Return the cost of each split, in bytes. A small file costs more than its size."""
    # With Hadoop's splits, a command is started for each split.
    least = _COST_OF_OPENING if rules.hadoop_split_size is None else _SMALLEST_TASK
    splits_in_file = Counter(split.uri for split in splits)
    return [
        max(split.length, least) if splits_in_file[split.uri] == 1 else split.length
        for split in splits
    ]
