"""Describe what made a step, and find what has changed since. docs/pipelines.md has the format."""

import hashlib
import json
import sys
import uuid
from collections.abc import Collection, Iterator, Mapping
from typing import TypedDict

from sparkmr.checkpoint.checkpoint_plan import CheckpointPlan
from sparkmr.checkpoint.code_digest import CodeDigest
from sparkmr.checkpoint.named_files import NamedFiles
from sparkmr.checkpoint.properties_read import EVERY_PROPERTY
from sparkmr.core.step_plan import StepPlan
from sparkmr.errors import shorten
from sparkmr.plan.job_plan import Plan
from sparkmr.redaction import is_secret
from sparkmr.shipping.bundle import Bundle
from sparkmr.step import Command, Snippet, is_class_or_object

_PYTHON = "{}.{}".format(*sys.version_info)
# Code and properties may hold passwords, so their digests are salted and slow to compute.
_ROUNDS = 50_000
_SECRET_PREFIX = "secret "


class Provenance(TypedDict):
    """What made one step, as the checkpoint stores it."""

    python: str
    """The version of Python, which the code's digest depends on."""
    salt: str
    code: str
    properties: dict[str, str | None]
    """Each property that the step read, with its value, or None if the property was not set."""


def describe(
    checkpoint: CheckpointPlan,
    plan: Plan,
    step_plan: StepPlan,
    bundle: Bundle,
    read: Collection[str],
) -> Provenance:
    """Return the provenance of a step whose tasks have `read` these properties."""
    names = set(read)
    plans = step_plan.with_sides()
    if any(each.reducers for each in plans):
        names.update(checkpoint.shuffle_properties)
    # There is no way to know which environment variables a command has read.
    if any(each.step.commands for each in plans):
        names.add(EVERY_PROPERTY)
    if EVERY_PROPERTY in names:
        names.update(checkpoint.own_properties)
    salt = uuid.uuid4().hex
    return Provenance(
        python=_PYTHON,
        salt=salt,
        code=_code_digest(step_plan, checkpoint.cmdenv, bundle, names, salt),
        properties={name: _stored_value(plan, name, salt) for name in sorted(names)},
    )


def changes(
    then: Provenance, checkpoint: CheckpointPlan, plan: Plan, step_plan: StepPlan, bundle: Bundle
) -> Iterator[str]:
    """Yield a sentence for each difference between the job's step and the kept step."""
    step = f"step {step_plan.number}"
    names = set(then["properties"])
    if EVERY_PROPERTY in names:
        names.update(checkpoint.own_properties)
    for name in sorted(names):
        value = then["properties"].get(name)
        if value != _stored_value(plan, name, then["salt"]):
            yield f"{step} ran with {_as_flag(name, value)}, and that has changed"

    if then["python"] != _PYTHON:
        yield f"{step} ran on Python {then['python']}, so Python {_PYTHON} cannot compare its code"
    elif then["code"] != _code_digest(
        step_plan, checkpoint.cmdenv, bundle, then["properties"], then["salt"]
    ):
        yield f"the code of {step} has changed, or a value or a file that the code uses"


def _code_digest(
    step_plan: StepPlan, cmdenv: Mapping[str, str], bundle: Bundle, read: Collection[str], salt: str
) -> str:
    step = step_plan.step
    files = NamedFiles(bundle)
    for name in read:
        files.add_text(step_plan.properties.get(name) or "")
    for command in step.commands:
        files.add_command(command)
    phases = [step.map, step.combine, step.reduce, step.fold, step.setup, step.cleanup]
    phases = [code.text if isinstance(code, Snippet | Command) else code for code in phases]

    # The number of reducers can change the result only if the reducer can have state.
    counts_reducers = isinstance(step.reduce, Command) or is_class_or_object(step.reduce)
    reducers = "auto" if step_plan.reducers_from == "auto" else step_plan.reducers
    parts = [
        CodeDigest([*step.maps, step.reduce], on_text=files.add_text).of(phases),
        files.digests(),
        step.sort_values,
        reducers if counts_reducers else reducers != 0,
        [step_plan.code_rules.map_classes.key, step_plan.code_rules.map_classes.value],
        [step_plan.code_rules.reduce_classes.key, step_plan.code_rules.reduce_classes.value],
        sorted(cmdenv.items()) if step.commands else [],
    ]
    if step_plan.code_rules.setup_for_each_split:
        parts.append("a new state for each split")
    if step.batch_size:
        parts.append(["batches", step.batch_size])
    for side in step_plan.sides:
        parts.append([side.side_name, _code_digest(side, cmdenv, bundle, read, salt)])
    return _slow_digest(json.dumps(parts), salt)


def _stored_value(plan: Plan, name: str, salt: str) -> str | None:
    value = plan.properties.get(name)
    if value is None:
        return None
    if is_secret(name, value) or plan.properties.hide_secrets(value) != value:
        return _SECRET_PREFIX + _slow_digest(value, salt)
    return value


def _slow_digest(text: str, salt: str) -> str:
    data = text.encode(errors="surrogatepass")
    return hashlib.pbkdf2_hmac("sha256", data, salt.encode(), _ROUNDS).hex()


def _as_flag(name: str, value: str | None) -> str:
    if value is None:
        return f"no -D {name}"
    return shorten(f"-D {name}={'***' if value.startswith(_SECRET_PREFIX) else value}", 90)
