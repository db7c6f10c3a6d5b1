"""The plan of -checkpoint and -fromStep."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class CheckpointPlan:
    path: str
    """The folder, as it was given."""
    local_path: str | None
    """The same, if it is known to be on local disk."""
    from_step: int
    """The first step to run. Past 1, it reads what the step before it left."""
    given: Mapping[str, str]
    """What may shape a step beside its input: each -D of the job's own, and each shipped file."""
    is_trusted: bool = False
    """Whether a kept step is used although its code, or a property that it read, has changed."""
    own_properties: tuple[str, ...] = ()
    """The job's own properties, and Streaming's. A command may depend on any of them."""
    shuffle_properties: tuple[str, ...] = ()
    """The properties that decide which keys a reducer gets, and in which order."""
    cmdenv: Mapping[str, str] = field(default_factory=dict)
    """The variables that commands are given."""

    def flags_from(self, step: int) -> str:
        """Return the flags that start a run from this step."""
        return f"-checkpoint {shlex.quote(self.path)} -fromStep {step}"
