"""InPartitions: reading CSV or JSON Lines from NAME=VALUE folders, which give further columns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from sparkmr.core.blocks import Records
from sparkmr.core.format import FileAccess, Format, ListedFiles
from sparkmr.formats.tables.folder_columns import folder_cells, folder_columns
from sparkmr.hadoop import hive, paths
from sparkmr.hadoop.splits import Split
from sparkmr.job_warnings import Warnings


@dataclass(frozen=True, kw_only=True)
class InPartitions(Format):
    """A mixin, which a format lists before its LineFormat among its base classes."""

    cells_by_folder: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, compare=False)
    """The cells that each folder of the input adds to its rows. Empty without partitions."""

    def file_access(self) -> FileAccess:
        access = super().file_access()
        return replace(access, java_class="sparkmr.PartitionedFiles$Text", reads_partitions=True)

    def with_files(self, files: ListedFiles) -> Self:
        given = {uri.rstrip("/") for uri in files.inputs}
        one_file_of_each_folder = {uri.rpartition("/")[0]: uri for uri in files.uris}
        inside = {
            folder: _path_inside(given, uri) if hive.is_partition(folder.rpartition("/")[2]) else ""
            for folder, uri in one_file_of_each_folder.items()
        }
        if not (columns := folder_columns(inside.values())):
            return self
        nulls = dict.fromkeys(columns)
        cells = {folder: nulls | folder_cells(path, columns) for folder, path in inside.items()}
        return replace(self, cells_by_folder=cells)

    def records(self, split: Split, blocks: Iterator[Any], warnings: Warnings) -> Iterator[Records]:
        records = super().records(split, blocks, warnings)
        cells = self.cells_by_folder.get(split.uri.rpartition("/")[0])
        return _with_cells(records, cells) if cells else records


def _path_inside(inputs: set[str], uri: str) -> str:
    """Return a file's path from the outermost input folder that holds the file."""
    holders = [folder for folder in paths.parents(uri) if folder.rstrip("/") in inputs]
    return uri.removeprefix(holders[-1]) if holders else ""


def _with_cells(blocks: Iterator[Records], cells: Mapping[str, Any]) -> Iterator[Records]:
    """Add the folders' cells to each row. A row's own value takes precedence."""
    for block in blocks:
        rows = [row for _, row in block.pairs() if type(row) is dict]
        for name, cell in cells.items():
            for row in rows:
                if row.get(name) is None:
                    row[name] = cell
        yield block
