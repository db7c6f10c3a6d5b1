"""Arrange the map tasks so that each reads from the host that it runs on.

A task's splits are neighbours in the input, but neighbouring blocks lie on any hosts. So the tasks
are cut into stretches that each lie on one host, and a host's stretches become its tasks. The
shuffle puts a key's values in the order of the stretches, which is still the input's.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from math import ceil

from sparkmr.hadoop.splits import Split

Splits = list[Split]

# The end of a stretch costs a spill, so their number is bounded by the larger of these.
_MOST_STRETCHES = 1000
_MOST_STRETCHES_FOR_A_TASK = 16

_SMALLEST_PART = 1 << 20


def within_blocks(split_size: int, block_size: int) -> int:
    """Return the largest size, up to this one, at which no split lies across two blocks.

    >>> within_blocks(50, block_size=128), within_blocks(300, block_size=128)
    (43, 128)
    """
    return ceil(block_size / ceil(block_size / split_size))


def keep_with_hosts(tasks: list[Splits], has_reducers: bool) -> list[Splits]:
    """Return the tasks rearranged, unless each one's splits are on one host as it is."""
    least = _size(chain(*tasks)) // max(_MOST_STRETCHES, _MOST_STRETCHES_FOR_A_TASK * len(tasks))
    if not has_reducers:
        least = max(least, _SMALLEST_PART)
    stretches = [stretch for task in tasks for stretch in _stretches(task, least)]
    if len(stretches) == len(tasks):
        return tasks
    if not has_reducers:  # Each task writes a part, and those must be in the input's order.
        return stretches

    numbered = [
        [split._replace(stretch=number) for split in stretch]
        for number, stretch in enumerate(stretches)
    ]
    task_size = max(map(_size, tasks))
    new_tasks = [
        task for group in _by_host(numbered, task_size) for task in _fill(group, task_size)
    ]
    return sorted(new_tasks, key=lambda task: task[0].stretch)


def best_hosts(splits: Iterable[Split]) -> list[str]:
    """Return the hosts that have the most of the splits' bytes."""
    bytes_on: Counter[str] = Counter()
    for split in splits:
        for host in split.hosts:
            bytes_on[host] += split.length
    most = max(bytes_on.values(), default=0)
    return [host for host, size in bytes_on.items() if size == most]


def _size(splits: Iterable[Split]) -> int:
    return sum(split.length for split in splits)


def _stretches(task: Splits, least: int) -> Iterator[Splits]:
    """Cut a task wherever no host has all of a stretch that is at least this large."""
    stretch: Splits = []
    size = 0
    common_hosts: set[str] = set()
    for split in task:
        if split.hosts and common_hosts.isdisjoint(split.hosts):
            if common_hosts and size >= least:
                yield stretch
                stretch, size = [], 0
            common_hosts = set(split.hosts)
        common_hosts.intersection_update(split.hosts or common_hosts)
        stretch.append(split)
        size += split.length
    yield stretch


def _by_host(stretches: list[Splits], task_size: int) -> list[list[Splits]]:
    """Give each stretch to the least busy of its hosts. Hosts that get little share a group."""
    load: Counter[str] = Counter()
    chosen = []
    for stretch in stretches:
        host = min(best_hosts(stretch), key=load.__getitem__, default="")
        load[host] += _size(stretch)
        chosen.append(host)
    groups = defaultdict(list)
    for host, stretch in zip(chosen, stretches):
        groups[host if load[host] >= task_size / _MOST_STRETCHES_FOR_A_TASK else ""].append(stretch)
    return list(groups.values())


def _fill(stretches: list[Splits], task_size: int) -> list[Splits]:
    """Join stretches, in their order, into tasks of up to this size."""
    tasks: list[Splits] = []
    free_bytes = 0
    for stretch in stretches:
        if not tasks or _size(stretch) > free_bytes:
            tasks.append([])
            free_bytes = task_size
        tasks[-1] += stretch
        free_bytes -= _size(stretch)
    return tasks
