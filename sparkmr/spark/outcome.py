"""What a run tells its caller, while it runs and at its end. It can all be sent as JSON."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sparkmr.counters import Counters


class StageProgress(NamedTuple):
    name: str
    tasks_done: int
    tasks: int


ShowProgress = Callable[[Sequence[StageProgress] | None], None]
"""Is given no stages while Spark starts, then all of them now and then, and None at the end."""


@dataclass(frozen=True)
class Outcome:
    counters: Counters = field(default_factory=dict)
    explanation: str | None = None
    """Under -explain, the text to print. Nothing was run."""
    pairs: list[tuple[Any, Any]] = field(default_factory=list)
    """What `collect` returns. Only a driver in the caller's own process has any."""
