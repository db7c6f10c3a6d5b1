"""The columns of the table of settings."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from typing import Generic, Literal, TypeVar

from sparkmr.errors import UsageError, shorten
from sparkmr.settings.value_types import ValueType

T = TypeVar("T")


class Need(Enum):
    """What a job must have for a setting to matter. Each value ends the note "X has no effect"."""

    REAL_HADOOP = "here"  # No job has this, so such a setting always gets its note.
    COMMAND = "without a command"
    MAPPER_COMMAND = "without a mapper command"
    PYTHON_MAP = "on a mapper command"
    MAP_STATE = "without a map class, or a -map that uses a name from -setup"
    TEXT_INPUT = "on an input format other than text"
    COMPRESSION = "without mapreduce.output.fileoutputformat.compress=true"
    COMPARATOR = "without KeyFieldBasedComparator in mapreduce.job.output.key.comparator.class"
    PARTITIONER = "without -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"


@dataclass(frozen=True, eq=False)
class Setting(Generic[T]):
    """Something that can be set by a flag, by a property, or by both."""

    type: ValueType[T]
    _: KW_ONLY

    flag: str | None = None
    """The flag's name on the command line, without the dash."""
    old_flags: tuple[str, ...] = ()
    takes: Literal["nothing", "one", "repeats", "several"] = "one"
    """What follows the flag: no value, one value, one value each time, or a list of values."""
    implies: Callable[[T], Mapping[str, str]] | None = None
    """Gives the properties that the flag is short for, if they are several."""

    name: str | None = None
    """The property's name. With a `*`, the row stands for all the names that match."""
    old_names: tuple[str, ...] = ()
    default: str | None = None
    """The default, as a user would type it."""

    spark: str | None = None
    """The Spark property that the setting becomes. `{name}` stands for the setting's own name."""
    to_spark: Callable[[T], object] | None = None
    """Converts the value for Spark. With None, the two properties are one setting."""

    needs: Need | None = None
    refused: str | None = None
    """For a property that would change the result and is not honoured: why, or what to do."""

    def parse(self, text: str, given_as: str) -> T:
        """Return the value that `text` spells, or raise a UsageError that names `given_as`."""
        try:
            return self.type.parse(text)
        except ValueError:
            message = f"{given_as} is {shorten(repr(text), 80)}, not {self.type.description}"
            raise UsageError(message, hint=self.type.hint) from None
