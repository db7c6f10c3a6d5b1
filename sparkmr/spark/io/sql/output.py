"""Write a table's blocks as Parquet or ORC, with Spark's writer."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Any

from pyspark import RDD
from pyspark.sql import functions, types

from sparkmr.hadoop.paths import MARKER
from sparkmr.hadoop.text import decode
from sparkmr.outputs.key_folders import split_folder
from sparkmr.outputs.tables.cells import fit_all
from sparkmr.outputs.tables.columns import ColumnType, Schema
from sparkmr.outputs.tables.row_writer import read_columns
from sparkmr.spark.io.sql.session import as_options, new_session
from sparkmr.spark.worker.failures import reporting_errors

_FOLDER = "sparkmr_folder_number"
_ROW_NUMBER = "sparkmr_row_number"
_WRITTEN_PART = re.compile(rf"(?:{_FOLDER}=(\d+)/)?part-(\d+)-[^/]*")
_SPARK_TYPES: dict[str, types.DataType] = {
    "null": types.StringType(),  # Neither format has a type for nothing but nulls.
    "string": types.StringType(),
    "long": types.LongType(),
    "int": types.IntegerType(),
    "double": types.DoubleType(),
    "float": types.FloatType(),
    "boolean": types.BooleanType(),
    "binary": types.BinaryType(),
    "date": types.DateType(),
    "timestamp": types.TimestampType(),
    "timestamp_ntz": types.TimestampNTZType(),
}


@dataclass(frozen=True, kw_only=True)
class ColumnarTable:
    format: str
    schema: Schema
    folders: list[str] | None
    """Under -outputByKey, all the folders. Spark would name them otherwise, so it gets numbers."""

    def write(self, blocks: RDD[bytes], uri: str, hadoop_properties: Mapping[str, str]) -> None:
        """Write the rows into a new folder, under Spark's own names."""
        struct = _struct(self.schema)
        if self.folders is not None:
            struct.add(_FOLDER, types.IntegerType())
        rows = blocks.mapPartitionsWithIndex(reporting_errors(self._rows, "output"))
        frame = new_session(blocks.context).createDataFrame(rows, struct, verifySchema=False)
        by_folder = []
        if self.folders is not None:
            by_folder = [_FOLDER]
            # Spark would sort by the folder alone, which does not keep the rows' order.
            numbered = frame.withColumn(_ROW_NUMBER, functions.monotonically_increasing_id())
            frame = numbered.sortWithinPartitions(_FOLDER, _ROW_NUMBER).drop(_ROW_NUMBER)
        writer = frame.write.options(**as_options(hadoop_properties))
        writer.save(uri, self.format, partitionBy=by_folder)

    def final_name(self, written: str, part_prefix: str) -> str | None:
        """Return the name in the output for something that `write` made, or None to drop it."""
        if not (match := _WRITTEN_PART.fullmatch(written)):
            return written if written == MARKER else None
        name = f"{part_prefix}{match[2]}.{self.format}"
        return f"{self.folders[int(match[1])]}/{name}" if self.folders else name

    def _rows(self, index: int, blocks: Iterable[bytes]) -> Iterator[tuple[Any, ...]]:
        # The JVM would make a null of a cell that has another type, so every cell is checked.
        numbers = {folder: number for number, folder in enumerate(self.folders or ())}
        for block in blocks:
            folder_column = []
            if self.folders is not None:
                folder, block = split_folder(block)
                folder_column = [repeat(numbers[decode(folder[:-1])])]
            columns = read_columns(block, list(self.schema))
            yield from zip(*fit_all(columns, self.schema, is_text=False).values(), *folder_column)


def _struct(fields: Mapping[str, ColumnType]) -> types.StructType:
    return types.StructType(
        [types.StructField(name, _spark_type(kind)) for name, kind in fields.items()]
    )


def _spark_type(kind: ColumnType) -> types.DataType:
    match kind.name:
        case "decimal":
            return types.DecimalType(kind.digits, kind.scale)
        case "array":
            return types.ArrayType(_spark_type(kind.parts["item"]))
        case "struct" if kind.parts:
            return _struct(kind.parts)
        case "struct":  # Neither format has a struct with no fields, but a map may be empty.
            return types.MapType(types.StringType(), types.StringType())
    return _SPARK_TYPES[kind.name]
