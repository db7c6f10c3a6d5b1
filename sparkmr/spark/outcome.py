"""What a run tells its caller, while it runs and at its end. It can all be sent as JSON."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sparkmr.counters import Counters


class StageProgress(NamedTuple):
    name: str
    tasks_done: int
    tasks: int
    share_read: float = 0
    """For a stage that reads the job's files, how much of them it has read, from 0 to 1."""

    @property
    def share_done(self) -> float:
        """How far it has come, from 0 to 1. It is 1 only once every task has finished."""
        return max(self.tasks_done / max(self.tasks, 1), min(self.share_read, 0.99))


ShowProgress = Callable[[Sequence[StageProgress] | None], None]
"""Is given no stages while Spark starts, then all of them now and then, and None at the end."""


@dataclass(frozen=True)
class Outcome:
    counters: Counters = field(default_factory=dict)
    findings: dict[str, Any] = field(default_factory=dict)
    """What the plan's watchers have found."""
    explanation: str | None = None
    """Under -explain, the text to print. Nothing was run."""
    pairs: list[tuple[Any, Any]] = field(default_factory=list)
    """What `collect` returns. Only a driver in the caller's own process has any."""
