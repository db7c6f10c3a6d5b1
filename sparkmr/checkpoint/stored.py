"""A checkpoint's stored format, which docs/pipelines.md describes. Later releases must read it.

A checkpoint is a folder for each finished step, with that step's parts and one JSON file.
"""

import hashlib
import io
import json
import pickle
import re
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

from sparkmr.checkpoint.changes import Provenance, changes
from sparkmr.checkpoint.checkpoint_plan import CheckpointPlan
from sparkmr.core.blocks import PairBlock, from_step
from sparkmr.core.format import Format
from sparkmr.core.step_plan import StepPlan
from sparkmr.counters import Counters
from sparkmr.errors import UsageError, shorten
from sparkmr.hadoop.paths import MARKER
from sparkmr.hadoop.splits import InputFile
from sparkmr.job_files import in_part_order
from sparkmr.plan.job_plan import Plan
from sparkmr.shipping.bundle import Bundle

VERSION = 2
DESCRIPTION = "_checkpoint.json"
SIDE_FILES = "_files"
STEP_FOLDER = re.compile(r"step-([1-9]\d*)/")


_MOVED_MODULES = {
    "sparkmr.core.code.properties_read": "sparkmr.checkpoint.properties_read",
    "sparkmr.hadoop.redaction": "sparkmr.redaction",
    "sparkmr.stock": "sparkmr.stock.numbers",
}
"""The old names of modules whose classes a stored record can hold."""

_PART = re.compile(r"part-\d+")
_FRAME_HEADER = struct.Struct(">II")


class Fingerprint(NamedTuple):
    """A digest that identifies an input, with a summary of the input for messages."""

    digest: str
    summary: str


@dataclass(frozen=True, kw_only=True)
class KeptStep:
    """What a step's JSON file says."""

    step: int
    id: str
    """A new random ID for each time that a step is kept. The parts' checksums start from the ID."""
    written: str
    input_digest: str
    input_summary: str
    given: Sequence[Mapping[str, str]]
    """The properties and the shipped files that each step up to this one ran with."""
    provenance: Sequence[Provenance | None]
    """What made each step up to this one, or None for a step that version 1 kept."""
    counters: Counters
    """The counters of this step and of the earlier steps."""
    files: Mapping[str, int]
    """The size of each part and each side file, by its path in the step's folder."""

    @cached_property
    def parts(self) -> list[str]:
        """The parts' names, in order."""
        return in_part_order(filter(_PART.fullmatch, self.files))

    def to_bytes(self) -> bytes:
        fields = asdict(self)
        stored = {"version": VERSION, "crc32": _checksum(fields), "fields": fields}
        return json.dumps(stored, indent=2).encode() + b"\n"

    def compare_with(self, checkpoint: CheckpointPlan, plan: Plan, bundle: Bundle) -> list[str]:
        """Raise UsageError if this step or an earlier step has changed, and is not trusted.

        Return a sentence for each change that -trustCheckpoint allows, and for each change that may
        not matter.
        """
        notes = []
        for step_plan, provenance in zip(plan.steps, self.provenance):
            if provenance is None:
                notes.append(f"Step {step_plan.number} was kept with no record of its code")
                continue
            for change in changes(provenance, checkpoint, plan, step_plan, bundle):
                if not checkpoint.is_trusted:
                    raise _outdated(checkpoint, step_plan.number, change)
                notes.append(f"Under -trustCheckpoint, {change}")
        return notes + list(self._doubts(checkpoint))

    def _doubts(self, plan: CheckpointPlan) -> Iterator[str]:
        """Yield a sentence for each changed file or property that a step may have read."""
        for name in sorted(set(plan.given).union(*self.given)):
            for step, (given, provenance) in enumerate(zip(self.given, self.provenance), 1):
                is_known = provenance is not None and name.startswith("-D ")
                if not is_known and given.get(name) != plan.given.get(name):
                    then = f"{name}={given[name]}" if name in given else f"no {name}"
                    yield f"Step {step} ran with {shorten(then, 90)}, and has not run again"
                    break


def step_folder(checkpoint: str, step: int) -> str:
    return f"{checkpoint.rstrip('/')}/step-{step}"


def data_files(contents: Mapping[str, int]) -> dict[str, int]:
    """Return the parts and the side files among all that a step's folder holds."""
    return {
        name: size
        for name, size in sorted(contents.items())
        if _PART.fullmatch(name) or (name.startswith(f"{SIDE_FILES}/") and not name.endswith("/"))
    }


def foreign_files(contents: Mapping[str, int]) -> list[str]:
    """Return the files in a step's folder that are neither hidden nor the checkpoint's own."""
    own = (DESCRIPTION, MARKER, f"{SIDE_FILES}/", ".")
    return sorted(name for name in contents if not (_PART.fullmatch(name) or name.startswith(own)))


_OPTIONS_OF_VERSION_1: dict[str, object] = {
    "name": None,
    "encoding": None,
    "delimiter": None,
    "xml_begin": None,
    "key_separator": "\t",
    "columns": None,
    "max_line_length": None,
}
"""The options in every input's digest, in order, with the value for a format that lacks one."""


def fingerprint(files: Sequence[InputFile], input_format: Format) -> Fingerprint:
    """Return the fingerprint of these files, in this order, as this format reads them."""
    options = input_format.identity()
    reading = [options.pop(name, default) for name, default in _OPTIONS_OF_VERSION_1.items()]
    reading += sorted((name, value) for name, value in options.items() if value is not None)
    digest = hashlib.sha256(json.dumps([reading, files]).encode()).hexdigest()
    summary = f"{len(files):,} file(s) of {input_format.name}"
    summary += f", {sum(file.size for file in files):,} bytes"
    if files:
        summary += f", from {files[0].uri.removeprefix('file:')}"
    return Fingerprint(digest, summary)


def fingerprint_of_sources(
    step_plan: StepPlan, files: Sequence[Sequence[InputFile]]
) -> Fingerprint:
    """Return the fingerprint of a first step's input, from the files of each of its sources."""
    names = [each.name for each in step_plan.inputs]
    prints = [fingerprint(found, each.format) for found, each in zip(files, step_plan.inputs)]
    if names == [None]:
        return prints[0]
    digest = hashlib.sha256(json.dumps([names, [each.digest for each in prints]]).encode())
    summary = "; ".join(f"{name}: {each.summary}" for name, each in zip(names, prints))
    return Fingerprint(digest.hexdigest(), summary)


def open_step(
    plan: CheckpointPlan,
    job_input: Fingerprint,
    contents: Mapping[str, int] | None,
    read: Callable[[str], bytes],
) -> KeptStep:
    """Return the step before -fromStep, or raise UsageError if it cannot be used.

    `contents` lists the step's folder, or is None if there is no such folder. `read` returns the
    bytes of a file in that folder.
    """
    step = plan.from_step - 1
    if contents is None:
        raise UsageError(
            f"the checkpoint {plan.path} does not have step {step}",
            hint="give -fromStep N where the checkpoint has step N-1, or leave -fromStep out",
        )
    if DESCRIPTION not in contents:
        error = damaged(plan, step, f"it has no {DESCRIPTION}")
        error.hint = f"delete {step_folder(plan.path, step)}, and {error.hint}"
        raise error
    kept = _parse(read(DESCRIPTION), plan, step)
    if kept.input_digest != job_input.digest:
        raise UsageError(
            f"the checkpoint {plan.path} is of another input",
            hint=f"the checkpoint was made from {kept.input_summary}.\n"
            "An input differs if a file has changed or moved, or is read with other flags.\n"
            "Leave -fromStep out to start afresh.",
        )
    found = data_files(contents)
    for name in sorted({*found, *kept.files}):
        if name not in found:
            raise damaged(plan, step, f"{name} is missing")
        if found[name] != kept.files.get(name):
            raise damaged(plan, step, f"{name} is not as it was written")
    return kept


def _outdated(plan: CheckpointPlan, step: int, change: str) -> UsageError:
    return UsageError(
        f"the checkpoint {plan.path} is out of date: {change}",
        hint=f"start from that step, with {plan.flags_from(step)}.\n"
        "If the change does not alter the step's records, add -trustCheckpoint",
    )


def damaged(plan: CheckpointPlan, step: int, reason: str) -> UsageError:
    return UsageError(
        f"step {step} of the checkpoint {plan.path} is damaged: {reason}",
        hint=f"run the step again with {plan.flags_from(step)}",
    )


def to_frames(step_id: str, index: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield one task's blocks of pickled pairs, framed as they lie in its part."""
    checksum = _first_checksum(step_id, index)
    for block in blocks:
        checksum = zlib.crc32(block, checksum)
        # The frame ends in LF, so that Hadoop's TextOutputFormat can write the frame unchanged.
        yield _FRAME_HEADER.pack(len(block), checksum) + block + b"\n"


def from_frames(
    plan: CheckpointPlan, kept: KeptStep, index: int, chunks: Iterable[bytes]
) -> Iterator[bytes]:
    """Yield the blocks in a part's bytes, each only once its checksum has proved right."""
    changed = damaged(plan, kept.step, f"{kept.parts[index]} is not as it was written")
    checksum = _first_checksum(kept.id, index)
    waiting = bytearray()
    bytes_used = 0
    for chunk in chunks:
        waiting += chunk
        while len(waiting) >= _FRAME_HEADER.size:
            size, expected = _FRAME_HEADER.unpack_from(waiting)
            end = _FRAME_HEADER.size + size
            if len(waiting) <= end:
                break
            block = bytes(waiting[_FRAME_HEADER.size : end])
            checksum = zlib.crc32(block, checksum)
            if checksum != expected or waiting[end] != ord("\n"):
                raise changed
            del waiting[: end + 1]
            bytes_used += end + 1
            yield block
    if bytes_used != kept.files[kept.parts[index]]:
        raise changed


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(_MOVED_MODULES.get(module, module), name)


def from_kept_step(pickles: Iterable[bytes]) -> Iterator[PairBlock]:
    """Yield a part's blocks as pairs. Raise UsageError if the job lacks a record's class."""
    try:
        yield from from_step(pickles, load=lambda data: _Unpickler(io.BytesIO(data)).load())
    except (ImportError, AttributeError) as error:
        raise UsageError(
            f"a class of the earlier step's records cannot be found: {error}",
            hint="if the class was renamed or moved, the earlier step must run again",
        ) from error


def _first_checksum(step_id: str, index: int) -> int:
    """Return the seed of a part's checksums, so that no other part can be mistaken for this one."""
    return zlib.crc32(f"{step_id} {index}".encode())


def _checksum(fields: object) -> int:
    return zlib.crc32(json.dumps(fields).encode())


def _parse(data: bytes, plan: CheckpointPlan, step: int) -> KeptStep:
    changed = damaged(plan, step, f"{DESCRIPTION} is not as it was written")
    try:
        stored = json.loads(data)
        if stored["version"] > VERSION:
            raise UsageError(
                f"the checkpoint {plan.path} is of version {stored['version']}, "
                f"and this sparkmr reads up to version {VERSION}",
                hint="upgrade sparkmr, or leave -fromStep out to start afresh",
            )
        if stored["crc32"] != _checksum(stored["fields"]):
            raise changed
        fields = stored["fields"]
        if stored["version"] == 1:
            fields["provenance"] = [None] * fields["step"]
        kept = KeptStep(**fields)
    except (ValueError, TypeError, KeyError):
        raise changed from None
    if kept.step != step:
        raise damaged(plan, step, f"it holds what step {kept.step} left")
    return kept
