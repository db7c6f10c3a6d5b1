"""Counters: the names of our own groups, and the two forms in which counts are kept."""

from collections import Counter

FRAMEWORK = "Map-Reduce Framework"
JOB = "Job Counters"
SKIPPED_INPUT = "Skipped input"
WORTH_CHECKING = "Worth checking"
"""What was done by the rules, but may not be what the user meant. Each name is a sentence."""
FIRST_BAD_RECORDS = "First bad records"
"""Each name says where a bad record is, and what went wrong with it."""

JOB_INPUT_RECORDS = FRAMEWORK, "Job input records"
JOB_OUTPUT_RECORDS = FRAMEWORK, "Job output records"
"""These two are of the whole job. The group's other counters are summed over the steps."""

Counts = Counter[tuple[str, str]]
"""Amounts by group and name, which are easy to add up."""

Counters = dict[str, dict[str, int]]
"""{group: {name: amount}}, as users get them."""


def by_group(counts: Counts) -> Counters:
    """Return counts as users get them, in alphabetical order. Bad records keep the input's."""

    def place(counter: tuple[str, str]) -> tuple[str, ...]:
        return counter[:1] if counter[0] == FIRST_BAD_RECORDS else counter

    counters: Counters = {}
    for group, name in sorted(counts, key=place):
        counters.setdefault(group, {})[name] = counts[group, name]
    return counters
