"""Counters: the names of our own groups, and the two forms in which counts are kept."""

from collections import Counter

FRAMEWORK = "Map-Reduce Framework"
JOB = "Job Counters"

MAP_INPUT_RECORDS = FRAMEWORK, "Map input records"
JOB_INPUT_RECORDS = FRAMEWORK, "Job input records"
JOB_OUTPUT_RECORDS = FRAMEWORK, "Job output records"
"""The job's input and output. The group's other counters are summed over the steps."""

Counts = Counter[tuple[str, str]]
"""Amounts by group and name, which are easy to add up."""

Counters = dict[str, dict[str, int]]
"""{group: {name: amount}}, as users get them."""


def by_group(counts: Counts) -> Counters:
    """Return counts as users get them, in alphabetical order."""
    counters: Counters = {}
    for group, name in sorted(counts):
        counters.setdefault(group, {})[name] = counts[group, name]
    return counters


def add_up(*all_counters: Counters) -> Counters:
    """Return the sum of several sets of counters. A group that only one set has keeps its order.

    >>> add_up({"b": {"y": 1}}, {"b": {"x": 1, "y": 2}, "a": {"z": 0}})
    {'a': {'z': 0}, 'b': {'x': 1, 'y': 3}}
    """
    total: Counters = {}
    for counters in all_counters:
        for group, amounts in counters.items():
            if group in total:
                summed = Counter(total[group])
                summed.update(amounts)  # Unlike `+`, this keeps a count of 0.
                amounts = dict(sorted(summed.items()))
            total[group] = dict(amounts)
    return dict(sorted(total.items()))


def count_of_records(count: int) -> str:
    return "1 record" if count == 1 else f"{count:,} records"
