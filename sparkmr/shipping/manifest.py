"""The plan's list of what a job's tasks need beside their data. gather.py copies what it lists."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from sparkmr.shipping.packages import Package

Kind = Literal["files", "archives", "libjars"]
"""The flag that ships the file."""


@dataclass(frozen=True)
class ShippedFile:
    kind: Kind
    source: str
    """An absolute path if it `is_local`, and otherwise a path for Hadoop to find."""
    name: str
    """The file's name in a task's working folder."""
    is_local: bool

    @property
    def cache_uri(self) -> str:
        """The file as Hadoop lists it in mapreduce.job.cache.files."""
        return f"{'file:' if self.is_local else ''}{self.source}#{self.name}"


@dataclass(frozen=True, kw_only=True)
class Manifest:
    files: tuple[ShippedFile, ...] = ()
    scripts: Mapping[str, str] = field(default_factory=dict)
    """The user's files that commands name, from the word in the command to the absolute path."""
    tasks_are_local: bool = True
    """Whether tasks can use this machine's files, modules and environment as they are."""
    has_commands: bool = False
    inputs: tuple[str, ...] = ()
    """The job's inputs, which need not be in a working folder even if they lie beside it."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Variables that the flags add to this machine's environment."""
    packages: tuple[Package, ...] = ()
    """The installed packages that the job's formats import."""
