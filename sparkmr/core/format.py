"""Format: how an input's files are cut into splits, and how a split's blocks become records.

The planner chooses one Format for each input. A task calls the Format once for each split.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, BinaryIO, ClassVar, Literal, Protocol, Self

from sparkmr.core.blocks import Block, PairBlock, Records
from sparkmr.errors import UsageError
from sparkmr.hadoop.splits import Split
from sparkmr.job_warnings import Warnings
from sparkmr.shipping.packages import Package

Consumer = Literal["python", "command", "hadoop"]
"""What gets a format's records: the user's Python, a mapper command, or only Hadoop's own rules."""


@dataclass(frozen=True, kw_only=True)
class FileAccess:
    """How the JVM lists, cuts and reads a format's files."""

    java_class: str = "org.apache.hadoop.mapred.TextInputFormat"
    properties: Mapping[str, str | None] = field(default_factory=dict)
    """The Hadoop properties for BlockReader.java and `java_class`. None unsets a property."""
    whole_files: bool = False
    """Whether each file is one split."""
    is_cut_by_survey: bool = False
    """With `whole_files`, whether the format's `survey` can find where to cut a large file."""
    needs_jvm: bool = True
    """Whether only Java can read the files. If not, -preview reads a local file in Python."""
    reads_partitions: bool = False
    """Whether the NAME=VALUE folders inside an input folder are read."""
    other_folders: Literal["ignore", "read"] | None = None
    """What to do with any other folder inside an input folder. With None, the settings decide."""
    has_own_splits: bool = False
    """Whether the class makes splits by rules of its own, which may not be ranges of a file."""
    task_for_each_split: bool = False
    reads_at_random: bool = False
    """Whether each split is one FileBlock, from which the format reads what it needs."""


class ListedFiles(Protocol):
    """An input's files, for a format that `reads_partitions` to look into before the tasks run."""

    @property
    def inputs(self) -> Sequence[str]:
        """The files and folders that the input's paths match."""

    @property
    def uris(self) -> Sequence[str]:
        """The files, in the input's order."""

    def open(self, uri: str) -> BinaryIO: ...

    def first_existing(self, uris: Sequence[str]) -> str | None: ...

    def names_in(self, folder_uri: str) -> Iterable[str]: ...


@dataclass(frozen=True, kw_only=True)
class Format:
    """An input format. The fields are the format's options, and a subclass may add more."""

    name: str
    record_limit: int = field(default=256 << 20, compare=False)
    """The size of the largest record that is read, in bytes."""

    key_unit: ClassVar[str | None] = None
    """What the key counts, if the key is the record's place in its file: `byte` or `line`."""
    gives_objects: ClassVar[bool] = False
    """Whether the values are Python objects, such as dicts, and not text."""
    has_columns: ClassVar[bool] = False
    """Whether each value is a row that has all the columns of its file."""
    is_table: ClassVar[bool] = False
    """Whether each value is a whole row, so that a job with no code converts the rows."""
    is_plain_text: ClassVar[bool] = False
    """Whether the records are those of Hadoop's TextInputFormat: an offset and a line."""

    def file_access(self) -> FileAccess:
        """Return how the files are listed, cut and read."""
        return FileAccess()

    def column_names(self) -> tuple[str, ...]:
        """Return the columns that every row has, if `with_files` has found them."""
        return ()

    def packages(self) -> tuple[Package, ...]:
        """Return the packages that the format imports, which a cluster's nodes may lack."""
        return ()

    def with_files(self, files: ListedFiles) -> Self:
        """Return the format, completed with facts about all the files, such as their columns."""
        return self

    def survey(self, split: Split, file: BinaryIO) -> object:
        """Examine one split of a large file, in a task that runs before the job's map tasks."""
        raise NotImplementedError

    def pieces(self, surveys: Sequence[Any]) -> dict[int, object]:
        """From all of a file's surveys, return each piece's offset with its `Split.piece`."""
        raise NotImplementedError

    def records(self, split: Split, blocks: Iterator[Any], warnings: Warnings) -> Iterator[Records]:
        """Return one split's blocks as records. By default the blocks hold records already.

        What the format leaves out, or finds worth checking, is added to `warnings`.
        """
        return blocks

    def read_by(self, consumer: Consumer) -> Self:
        """Return the format adapted to this consumer. For example, a command can take any bytes."""
        return self

    def as_blocks(self, given: list[Any]) -> list[Block]:
        """Return the lines that a caller gave `simulate` as the blocks of one file."""
        raise UsageError(f"simulate cannot read lines as {self.name}: give it pairs")

    def position(self, key: object) -> str | None:
        """Return where in its file the record with this key is, if the key tells."""
        return f"{self.key_unit} {key}" if self.key_unit else None

    def hint_for(self, message: str) -> str | None:
        """Return a hint for an error in the map, if the format may have caused the error."""
        return None

    def hint_for_first_record(self) -> str | None:
        """Return what may be wrong with the options, if the job fails on a file's first record."""
        return None

    def identity(self) -> dict[str, object]:
        """Return the options that decide which records a file gives. Two runs compare these."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.compare}


@dataclass(frozen=True, kw_only=True)
class Pairs(Format):
    """Records that are Python objects already, from an earlier step or from the caller."""

    name: str = "pairs"

    def as_blocks(self, given: list[Any]) -> list[Block]:
        return [PairBlock(Split(), given)]
