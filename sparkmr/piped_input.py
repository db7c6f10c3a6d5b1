"""Save the pipes among a job's inputs to files, since Hadoop needs a size to make splits."""

import shutil
import sys
import tempfile
from dataclasses import replace

from sparkmr.errors import writing_to
from sparkmr.hadoop.codecs import codec_suffix
from sparkmr.hadoop.paths import file_uri
from sparkmr.plan.input_plan import InputPlan, pipe_path
from sparkmr.plan.job_plan import Plan


def save_pipes(plan: Plan, scratch: str) -> Plan:
    """Read each pipe to its end, and return the plan with the saved files in their places."""
    if not plan.pipes:
        return plan
    saved = {pipe: _save(pipe, scratch) for pipe in dict.fromkeys(plan.pipes)}
    return replace(plan, inputs=tuple(each and _with_files(each, saved) for each in plan.inputs))


def _with_files(plan: InputPlan, saved: dict[str, str]) -> InputPlan:
    return replace(
        plan,
        paths=tuple(saved.get(path, path) for path in plan.paths),
        pipes=(),
        saved_pipes={saved[pipe]: file_uri(pipe_path(pipe)) for pipe in plan.pipes},
    )


def _save(pipe: str, scratch: str) -> str:
    """Copy a pipe into a new file, and return that file's URI."""
    handle, path = tempfile.mkstemp(prefix="pipe-", suffix=codec_suffix(pipe), dir=scratch)
    with writing_to(path), open(handle, "wb") as file:
        if pipe == "-":
            shutil.copyfileobj(sys.stdin.buffer, file)
        else:
            with open(pipe, "rb") as source:
                shutil.copyfileobj(source, file)
    return file_uri(path)
