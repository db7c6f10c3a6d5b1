"""The plan of a step's Streaming commands: the lines that they exchange, and how they are run."""

from collections.abc import Mapping
from dataclasses import dataclass

from sparkmr.hadoop.line_layout import LineLayout


@dataclass(frozen=True, kw_only=True)
class CommandPlan:
    map_input: LineLayout | None
    """None if a mapper reads the values alone."""
    map_output: LineLayout
    reduce_input: LineLayout
    reduce_output: LineLayout
    timeout_seconds: float
    """0 means no timeout."""
    exit_is_failure: bool
    reporter_prefix: bytes
    cmdenv: Mapping[str, str]
    max_variable_length: int
    max_line_size: int
    """The size of the longest line that a command may write, in bytes."""
