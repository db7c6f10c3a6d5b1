"""The ways to replace part of an output, as parts of a plan. on_spark.py carries them out."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sparkmr.partitions.table_kind import TableKind

if TYPE_CHECKING:
    from sparkmr.spark.io.destination import Destination
    from sparkmr.spark.io.file_systems import FileSystems


@dataclass(frozen=True)
class OnlyWrittenFolders:
    """Replaces the folders that the run has written, and leaves the table's others alone."""

    kind: TableKind

    def destination(self, file_systems: "FileSystems", path: str) -> "Destination":
        from sparkmr.partitions.on_spark import PartitionedTable

        return PartitionedTable(self.kind, file_systems, path)


@dataclass(frozen=True)
class UnlessPartitioned:
    """Replaces the whole output, unless the output has folders that dynamic mode would keep."""

    def destination(self, file_systems: "FileSystems", path: str) -> "Destination":
        from sparkmr.partitions.on_spark import FlatFolder

        return FlatFolder(file_systems, path, overwrite=True)
