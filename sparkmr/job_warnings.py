"""Warnings: what a job did by the rules, but that its user may not have meant.

Users get the warnings with the counters, as a group for each heading.
"""

from collections import Counter
from typing import NamedTuple


class Heading(NamedTuple):
    """A kind of warning, which is a section of the summary."""

    name: str
    most_examples: int | None = None
    """If this is set, the warnings are examples, and only this many are kept, in input order."""


SKIPPED_INPUT = Heading("Skipped input")
WORTH_CHECKING = Heading("Worth checking")


class JobWarning(NamedTuple):
    heading: Heading
    text: str


class Warnings:
    """The warnings of a task or of a job, each with how often it happened.

    >>> warnings = Warnings()
    >>> warnings.add(SKIPPED_INPUT, "Empty rows", times=2)
    >>> warnings.by_heading()
    {'Skipped input': {'Empty rows': 2}}
    """

    def __init__(self) -> None:
        self.occurrences: Counter[JobWarning] = Counter()

    def add(self, heading: Heading, text: str, times: int = 1) -> None:
        self.occurrences[JobWarning(heading, text)] += times

    def update(self, later: "Warnings") -> None:
        """Add the warnings about a later part of the input."""
        self.occurrences.update(later.occurrences)

    def times(self, heading: Heading, text: str) -> int:
        return self.occurrences[JobWarning(heading, text)]

    def texts(self, heading: Heading) -> list[str]:
        """Return a heading's first examples, or else all of its warnings in alphabetical order."""
        texts = [warning.text for warning in self.occurrences if warning.heading == heading]
        return texts[: heading.most_examples] if heading.most_examples else sorted(texts)

    def by_heading(self) -> dict[str, dict[str, int]]:
        """Return the warnings in the shape of counters."""
        return {
            heading.name: {text: self.times(heading, text) for text in self.texts(heading)}
            for heading in {warning.heading for warning in self.occurrences}
        }
