"""The rule for a map's state: a map that can have state starts afresh for each of Hadoop's splits.

Splits that are cut to suit the cores would show in such a map's result. A first-line flag, for
example, would drop one line for each core. Hadoop's splits are the same on every machine.
"""

from sparkmr.planner.snippet_checks import cleanup_runs_in_map
from sparkmr.snippets import analysis
from sparkmr.step import Snippet, Step, is_class_or_object


def map_can_have_state(step: Step, has_reducers: bool) -> bool:
    """Tell whether a step's Python map could carry anything from one record to the next."""
    if step.cleanup and cleanup_runs_in_map(step, has_reducers):
        return True
    if isinstance(step.map, Snippet):
        return step.setup is not None and analysis.uses_names_of(step.map, step.setup)
    return any(map(is_class_or_object, step.maps))
