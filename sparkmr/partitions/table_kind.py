"""TableKind: the format and the folders of a run's output, which an older table must share."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import unquote

from sparkmr.hadoop import codecs, hive

_TABLE_SUFFIX = re.compile(r"\.(csv|tsv|jsonl?|parquet|orc|avro)$")


@dataclass(frozen=True, kw_only=True)
class TableKind:
    columns: tuple[str, ...] | None
    """The columns that -partitionBy names, or None under -outputByKey."""
    format_name: str
    part_prefix: str

    @property
    def depth(self) -> int:
        """How many levels of folders lie above each file."""
        return len(self.columns) if self.columns else 1

    def is_part(self, name: str) -> bool:
        """Tell whether a file has a name that some run of this job gives its parts."""
        starts = f"part-|part-[mr]-|{re.escape(self.part_prefix)}"
        bare_name = codecs.without_codec_suffix(name)
        return bool(re.fullmatch(rf"({starts})\d{{5,}}(\.{self.format_name})?", bare_name))

    def difference(
        self, old_file: str, old_format: str, new_folders: Collection[str]
    ) -> str | None:
        """Return how a table differs from this run's output, judged by one of the table's files."""
        *old_folders, _ = old_file.split("/")
        old_columns = tuple(map(_column_of, old_folders))
        if self.columns:
            has_same_folders = old_columns == self.columns
        else:  # Keys such as day=1 make a table that is partitioned by that one column.
            new_columns = set(map(_column_of, new_folders)) or set(old_columns)
            has_same_folders = len(old_columns) == 1 and old_columns[0] in new_columns
        if not has_same_folders:
            return f"its folders are not those of this job, since it holds {old_file}"
        if old_format != self.format_name:
            return f"it is {old_format}, and this job writes {self.format_name}"
        return None


def table_format_of(file: str) -> str | None:
    """Return the table format that a file's name shows.

    >>> [table_format_of(name) for name in ("a.csv.gz", "a.snappy.parquet", "part-00000.gz")]
    ['csv', 'parquet', None]
    """
    match = _TABLE_SUFFIX.search(codecs.without_codec_suffix(file))
    return match[1] if match else None


def _column_of(folder: str) -> str | None:
    return unquote(folder.partition("=")[0]) if hive.is_partition(folder) else None
