"""The plan of the input: which paths are read, and how they are cut into splits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sparkmr.core.format import FileAccess
from sparkmr.plan.packing import SplitRules


class LocalInput(NamedTuple):
    """A file, a folder, a pipe or one match of a glob, with the files that it stands for."""

    path: str
    files: tuple[str, ...]


LocalFiles = tuple[LocalInput, ...]


def files_of(inputs: LocalFiles) -> list[str]:
    return [file for each in inputs for file in each.files]


@dataclass(frozen=True, kw_only=True)
class InputPlan:
    """The files of one source. Their format is in the first step's plan."""

    paths: tuple[str, ...]
    """The paths as they were given: files, folders, globs, comma lists and pipes."""
    pipes: tuple[str, ...]
    """The paths that have no size, such as `-`. They are saved to files before Spark reads."""
    saved_pipes: Mapping[str, str] = field(default_factory=dict)
    """The saved pipes among `paths`, each with the URI that the job's code sees."""
    local_files: LocalFiles | None
    """For -preview, the files and pipes, if Python can read them all with no JVM."""
    splits: SplitRules
    splits_per_task: SplitRules
    """What `splits` would be under -setupPerTask."""
    splits_bz2: bool
    """Whether a .bz2 file may be cut. Past its first split, Hadoop's byte offsets are wrong."""
    access: FileAccess
    hadoop_properties: Mapping[str, str | None]
    """The properties for BlockReader.java and the InputFormat. None unsets a property."""


def pipe_path(pipe: str) -> str:
    """Return the path by which a job knows a pipe."""
    return "/dev/stdin" if pipe == "-" else pipe
