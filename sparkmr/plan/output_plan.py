"""The plan of the output: where it goes, and how Hadoop's OutputFormat is set up to write it."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class OutputPlan:
    path: str | None
    """The folder to make. None means standard output or, for pairs, the caller."""
    overwrite: bool
    is_lazy: bool
    """Whether a task that has no records writes no part."""
    part_prefix: str
    """What precedes a part's number in its name."""
    java_classes: Mapping[str, str]
    """The classes that the user named, each with its flag. Only the JVM can tell if they exist."""
    hadoop_properties: Mapping[str, str]
    """What BlockWriter.java and the OutputFormat are told."""
