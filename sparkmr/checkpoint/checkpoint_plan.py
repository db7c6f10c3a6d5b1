"""The plan of -checkpoint and -fromStep."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class CheckpointPlan:
    path: str
    """The folder, as it was given."""
    local_path: str | None
    """The folder's local path, if the folder is known to be on local disk."""
    from_step: int
    """The first step to run. Any step after step 1 reads what the previous step kept."""
    given: Mapping[str, str]
    """What may affect a step besides its input: the job's own -D values, and its shipped files."""
    is_trusted: bool = False
    """Whether a kept step is used although its code, or a property that it read, has changed."""
    own_properties: tuple[str, ...] = ()
    """The names of the job's own properties and Streaming's, any of which a command may read."""
    shuffle_properties: tuple[str, ...] = ()
    """The properties that decide which keys a reducer gets, and in which order."""
    cmdenv: Mapping[str, str] = field(default_factory=dict)
    """The variables that commands are given."""

    def flags_from(self, step: int) -> str:
        """Return the flags that start a run from this step."""
        return f"-checkpoint {shlex.quote(self.path)} -fromStep {step}"
