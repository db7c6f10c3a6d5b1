"""The plan of the output: where it goes, and how Hadoop's OutputFormat is set up to write it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from sparkmr.spark.io.destination import Destination
    from sparkmr.spark.io.file_systems import FileSystems


class Replacing(Protocol):
    """A way to replace an older output, other than as a whole."""

    def destination(self, file_systems: "FileSystems", path: str) -> "Destination":
        """Return what puts the output in its place. Only this method may import PySpark."""


@dataclass(frozen=True, kw_only=True)
class OutputPlan:
    path: str | None
    """The folder to make. None means standard output or, for pairs, the caller."""
    overwrite: bool
    replacing: Replacing | None = None
    has_subfolders: bool = False
    """Whether the parts go into subfolders."""
    is_lazy: bool
    """Whether a task that has no records writes no part."""
    part_prefix: str
    """What precedes a part's number in its name."""
    java_classes: Mapping[str, str]
    """The classes that the user named, each with its flag. Only the JVM can check the names."""
    hadoop_properties: Mapping[str, str]
    """The properties for BlockWriter.java and the OutputFormat."""
