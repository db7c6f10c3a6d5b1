"""The plan of -checkpoint and -fromStep."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sparkmr.errors import UsageError
from sparkmr.hadoop import paths
from sparkmr.hadoop.properties import is_secret
from sparkmr.plan.input import InputPlan
from sparkmr.plan.steps import StepPlan
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings


@dataclass(frozen=True, kw_only=True)
class CheckpointPlan:
    path: str
    """The folder, as it was given."""
    local_path: str | None
    """The same, if it is known to be on local disk."""
    from_step: int
    """The first step to run. Past 1, it reads what the step before it left."""
    parameters: Mapping[str, str]
    """The job's own properties, which may have shaped a step. Secret ones are left out."""

    def flags_from(self, step: int) -> str:
        """Return the flags that start a run from this step."""
        return f"-checkpoint {shlex.quote(self.path)} -fromStep {step}"


def plan_checkpoint(
    settings: Settings, steps: Sequence[StepPlan], input_plan: InputPlan, default_fs: str | None
) -> CheckpointPlan | None:
    """Plan the checkpoint, or return None if the run keeps none."""
    path = settings.get(table.CHECKPOINT)
    from_step = settings[table.FROM_STEP]
    if path is None:
        if settings.is_given(table.FROM_STEP):
            raise UsageError("-fromStep needs -checkpoint, the folder that has the earlier steps")
        return None
    if path in ("", "-"):
        raise UsageError("-checkpoint needs the name of a folder")
    if type(from_step) is not int or not 1 <= from_step <= len(steps):
        raise UsageError(f"-fromStep is {from_step!r}, and the job has {len(steps)} step(s)")
    if input_plan.pipes:
        raise UsageError(
            "-checkpoint cannot tell whether a pipe brings the same input again",
            hint="save the input to a file first",
        )
    properties = settings.properties
    parameters = {
        name: properties.hide_secrets(value)
        for name, value in properties.items()
        if not (table.find(name) or name.startswith("spark.") or is_secret(name))
    }
    return CheckpointPlan(
        path=path,
        local_path=paths.local_path(path, default_fs),
        from_step=from_step,
        parameters=parameters,
    )
