"""Cut the map tasks so that each reads from the host that it runs on.

A task's splits are neighbours in the input, but neighbouring blocks lie on any hosts. So a task
ends where the host changes. The tasks stay in the input's order.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from math import ceil

from sparkmr.hadoop.splits import Split

Splits = list[Split]

# A task has a fixed cost, so their number is bounded by the larger of these.
_MOST_TASKS = 1000
_MOST_CUTS_IN_A_TASK = 16

_SMALLEST_TASK = 1 << 20  # Less than this is fetched from another host sooner than a task starts.


def within_blocks(split_size: int, block_size: int) -> int:
    """Return the largest size, up to this one, at which no split lies across two blocks.

    >>> within_blocks(50, block_size=128), within_blocks(300, block_size=128)
    (43, 128)
    """
    return ceil(block_size / ceil(block_size / split_size))


def keep_with_hosts(tasks: list[Splits]) -> list[Splits]:
    """Return the tasks, each cut into smaller tasks whose splits lie on one host."""
    total_size = sum(split.length for split in chain(*tasks))
    most_tasks = max(_MOST_TASKS, _MOST_CUTS_IN_A_TASK * len(tasks))
    least_size = max(total_size // most_tasks, _SMALLEST_TASK)
    return [smaller for task in tasks for smaller in _cut_at_new_hosts(task, least_size)]


def best_hosts(splits: Iterable[Split]) -> list[str]:
    """Return the hosts that have the most of the splits' bytes."""
    bytes_on: Counter[str] = Counter()
    for split in splits:
        for host in split.hosts:
            bytes_on[host] += split.length
    most = max(bytes_on.values(), default=0)
    return [host for host, size in bytes_on.items() if size == most]


def _cut_at_new_hosts(task: Splits, least_size: int) -> Iterator[Splits]:
    """Start a new task wherever the host changes, once the task so far has `least_size` bytes."""
    neighbours: Splits = []
    size = 0
    common_hosts: set[str] = set()
    for split in task:
        if split.hosts and common_hosts.isdisjoint(split.hosts):
            if common_hosts and size >= least_size:
                yield neighbours
                neighbours, size = [], 0
            common_hosts = set(split.hosts)
        common_hosts.intersection_update(split.hosts or common_hosts)
        neighbours.append(split)
        size += split.length
    yield neighbours
