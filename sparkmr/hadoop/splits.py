"""How large the input's splits are, and which map task reads which. It is all arithmetic."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil
from operator import attrgetter
from typing import NamedTuple

HADOOP_SPLIT_SIZE = 128 << 20

_SMALLEST_TASK = 1 << 20  # Less than this is not worth starting another worker for.
_COST_OF_OPENING = 16 << 10  # Opening a file takes about as long as reading this much.
_SPLITS_PER_TASK = 8  # Splits well below a task's size pack evenly, whatever the files' sizes.


class Split(NamedTuple):
    """A range of one input file's bytes. Records that come from no file have the empty Split()."""

    uri: str = ""
    start: int = 0
    length: int = 0
    number: int = 0
    """What tells it from the job's other splits, even if a file is given twice."""
    hosts: tuple[str, ...] = ()
    """Those that have its block. Only the driver knows them."""

    @property
    def file(self) -> str | None:
        """The file as users see it: a plain path on local disk, or else its URI."""
        return self.uri.removeprefix("file:") or None


@dataclass(frozen=True, kw_only=True)
class SplitRules:
    """How a job's input is to be cut."""

    max_task_size: int
    """The most that a task reads. 0 turns packing off."""
    min_size: int | None = None
    map_tasks: int | None = None
    """The number of map tasks that the user asked for."""
    hadoop_split_size: int | None = None
    """Set where the splits show in the result, as they do to a mapper command.

    They are then cut as Hadoop cuts them, at this size, whatever the master and its cores.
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


def in_input_order(splits: Iterable[Split], inputs: Sequence[str]) -> list[Split]:
    """Sort splits by the input that they come from, then by file name, then by their start.

    `inputs` are the URIs of files and folders, as they were given. A file that several of them
    hold has its splits that many times.
    """
    ranks_of: dict[str, list[int]] = defaultdict(list)
    for rank, uri in enumerate(inputs):
        ranks_of[uri.rstrip("/")].append(rank)
    times_seen: Counter[tuple[str, int]] = Counter()

    def place(split: Split) -> tuple[int, str, int]:
        ranks = sorted(rank for holder in _holders(split) for rank in ranks_of.get(holder, ()))
        if not ranks:  # It is not a file's split, so it keeps the order that its format gave.
            return len(inputs), "", 0
        repeat = times_seen[split.uri, split.start]
        times_seen[split.uri, split.start] += 1
        return ranks[min(repeat, len(ranks) - 1)], split.uri, split.start

    return sorted(splits, key=place)


def by_input_and_file(splits: Iterable[Split], inputs: Sequence[str]) -> list[list[list[Split]]]:
    """Group splits that are in the input's order: by input, and within that by file."""
    given = {uri.rstrip("/") for uri in inputs}

    def input_of(split: Split) -> str | None:
        return next((holder for holder in _holders(split) if holder in given), None)

    return [
        [list(of_file) for _, of_file in groupby(of_input, attrgetter("uri"))]
        for _, of_input in groupby(splits, input_of)
    ]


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

    It is one for each 4 MB until every core has one, then one for each 256 MB in whole rounds.
    """
    rounds = ceil(total_size / (256 << 20) / cores)
    return max(min(ceil(total_size / (4 << 20)), rounds * cores), 1)


def _holders(split: Split) -> list[str]:
    """Return the URI of each folder that a split's file lies in, and then the file's own."""
    parts = split.uri.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]


def _costs(rules: SplitRules, splits: list[Split]) -> list[int]:
    """Return the work that each split is, in bytes. A small file costs more than its size."""
    # With Hadoop's splits, a command is started for each.
    least = _COST_OF_OPENING if rules.hadoop_split_size is None else _SMALLEST_TASK
    splits_in_file = Counter(split.uri for split in splits)
    return [
        max(split.length, least) if splits_in_file[split.uri] == 1 else split.length
        for split in splits
    ]
