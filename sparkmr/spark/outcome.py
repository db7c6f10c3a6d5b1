"""What a run tells its caller, during the run and at its end. All of it can be sent as JSON."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sparkmr.counters import Counters


class StageProgress(NamedTuple):
    name: str
    tasks_done: int
    tasks: int
    share_read: float = 0
    """For a stage that reads the job's files, the share that has been read, from 0 to 1."""

    @property
    def share_done(self) -> float:
        """How far the stage has come, from 0 to 1. Only a finished stage gives 1."""
        return max(self.tasks_done / max(self.tasks, 1), min(self.share_read, 0.99))


ShowProgress = Callable[[Sequence[StageProgress] | None], None]
"""Is called with no stages while Spark starts, then with all stages, and with None at the end."""


@dataclass(frozen=True)
class Outcome:
    counters: Counters = field(default_factory=dict)
    findings: dict[str, Any] = field(default_factory=dict)
    """What the plan's watchers have found."""
    explanation: str | None = None
    """Under -explain, the text to print. Nothing was run."""
    pairs: list[tuple[Any, Any]] = field(default_factory=list)
    """What `collect` returns. Only a driver in the caller's own process has any."""
