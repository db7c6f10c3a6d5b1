"""Watcher: the part of a plan that looks into a run, and changes nothing."""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from sparkmr.core.results import ResultsByTask

if TYPE_CHECKING:
    from sparkmr.plan.job_plan import Plan
    from sparkmr.plan.listing import Listing


class FinishedTasks(NamedTuple):
    """What a run has done, whether it has succeeded or failed."""

    plan: "Plan"
    listing: "Listing"
    results: ResultsByTask
    seconds: float
    """How long Spark took to compute the output."""


class Watcher(Protocol):
    def findings(self, tasks: FinishedTasks) -> dict[str, Any]:
        """Return the watcher's findings by name, in a form that can be sent as JSON."""
