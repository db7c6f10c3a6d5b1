"""Read -checkpoint, -fromStep and -trustCheckpoint into a CheckpointPlan."""

import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from sparkmr.checkpoint.checkpoint_plan import CheckpointPlan
from sparkmr.core.step_plan import StepPlan
from sparkmr.errors import UsageError
from sparkmr.hadoop import paths
from sparkmr.hadoop.properties import Properties
from sparkmr.plan.input_plan import InputPlan
from sparkmr.redaction import is_secret
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.shipping.manifest import Manifest

_SHUFFLE_SETTINGS = (
    table.PARTITIONER,
    table.PARTITIONER_OPTIONS,
    table.PARTITION_FIELDS,
    table.COMPARATOR,
    table.COMPARATOR_OPTIONS,
    table.KEY_FIELD_SEPARATOR,
)


def plan_checkpoint(
    settings: Settings,
    steps: Sequence[StepPlan],
    inputs: Sequence[InputPlan | None],
    manifest: Manifest,
    default_fs: str | None,
) -> CheckpointPlan | None:
    """Plan the checkpoint, or return None if the run keeps none."""
    path = settings.get(table.CHECKPOINT)
    from_step = settings[table.FROM_STEP]
    if settings[table.TRUST_CHECKPOINT] and not settings.is_given(table.FROM_STEP):
        raise UsageError("-trustCheckpoint needs -fromStep, since no other run reuses a step")
    if path is None:
        if settings.is_given(table.FROM_STEP):
            raise UsageError("-fromStep needs -checkpoint, the folder that has the earlier steps")
        return None
    if path in ("", "-"):
        raise UsageError("-checkpoint needs the name of a folder")
    if type(from_step) is not int or not 1 <= from_step <= len(steps):
        raise UsageError(f"-fromStep is {from_step!r}, and the job has {len(steps)} step(s)")
    if None in inputs and from_step > 1 and not settings[table.TRUST_CHECKPOINT]:
        raise UsageError(
            "a checkpoint cannot tell whether an RDD or a DataFrame holds the same records again",
            hint="if the records are the same, give trust_checkpoint=True",
        )
    if any(each.pipes for each in inputs if each):
        raise UsageError(
            "-checkpoint cannot tell whether a pipe brings the same input again",
            hint="save the input to a file first",
        )
    return CheckpointPlan(
        path=path,
        local_path=paths.local_path(path, default_fs),
        from_step=from_step,
        given=dict(_given(settings.properties, manifest)),
        is_trusted=settings[table.TRUST_CHECKPOINT],
        own_properties=tuple(
            name for name in settings.properties if _is_own(name) or name.startswith("stream.")
        ),
        cmdenv=dict(settings.all(table.CMDENV)),
        shuffle_properties=tuple(str(setting.name) for setting in _SHUFFLE_SETTINGS),
    )


def _is_own(name: str) -> bool:
    """Tell whether a property is one that neither sparkmr nor Spark knows."""
    return not (table.find(name) or name.startswith("spark."))


def _given(properties: Properties, manifest: Manifest) -> Iterator[tuple[str, str]]:
    for name, value in properties.items():
        if _is_own(name) and not is_secret(name, value):
            yield f"-D {name}", properties.hide_secrets(value)
    for file in manifest.files:
        if file.kind == "libjars":  # Libraries are code, which is expected to change.
            continue
        version = file.source
        if file.is_local:
            status = os.stat(file.source)
            changed = datetime.fromtimestamp(status.st_mtime, UTC).isoformat(" ", "milliseconds")
            version = f"{status.st_size} bytes of {changed}"
        yield f"-{file.kind} {file.name}", version
