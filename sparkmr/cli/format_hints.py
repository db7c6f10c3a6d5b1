"""Hints for a job that fails because its input is read in the wrong way."""

import contextlib
import os
from collections.abc import Iterator

from sparkmr.errors import SparkmrError
from sparkmr.hadoop.codecs import without_codec_suffix
from sparkmr.plan.job_plan import Plan
from sparkmr.planner.input_formats import INPUT_FORMATS


@contextlib.contextmanager
def hinting_at_format(plan: Plan) -> Iterator[None]:
    """Give an error from the block a better hint, if the input's format is the likely cause."""
    try:
        yield
    except SparkmrError as error:
        error.hint = _on_suffix(plan, error) or _on_first_record(plan, error) or error.hint
        raise


def _on_suffix(plan: Plan, error: SparkmrError) -> str | None:
    """Name the format that a file's suffix suggests, if another table format could not read it."""
    if not error.file or error.phase not in ("input", None):
        return None
    suffix = os.path.splitext(without_codec_suffix(error.file))[1]
    suggested = INPUT_FORMATS.get(suffix.removeprefix(".").lower())
    formats = [each.format for each in plan.steps[0].inputs]
    if not suggested or not suggested.is_table or not all(each.is_table for each in formats):
        return None
    if any(type(each) is type(suggested) for each in formats):  # Such as a .csv read as tsv.
        return None
    return f"the file's name ends in {suffix}, so try the input format {suggested.name}"


def _on_first_record(plan: Plan, error: SparkmrError) -> str | None:
    """Return the format's own hint if a first record fails, as when it is the whole file."""
    if error.position != "byte 0":
        return None
    hints = (each.format.hint_for_first_record() for each in plan.steps[0].inputs)
    return next(filter(None, hints), None)
