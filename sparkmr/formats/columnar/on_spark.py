"""Read and write Parquet and ORC with Spark SQL, which no other job starts."""

import pickle
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import repeat
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark import RDD, SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession, functions, types

from sparkmr.bridge_blocks import split_subfolder
from sparkmr.core.blocks import PAIRS_PER_BLOCK, PairBlock
from sparkmr.core.output import Delivery
from sparkmr.counters import JOB_OUTPUT_RECORDS
from sparkmr.errors import UsageError, shorten
from sparkmr.formats.columnar.partition_folders import folder_cells
from sparkmr.formats.tables.cells import fit_all
from sparkmr.formats.tables.columns import ColumnType, Schema
from sparkmr.formats.tables.one_schema import read_columns
from sparkmr.hadoop.paths import MARKER, escape_glob
from sparkmr.hadoop.splits import Split
from sparkmr.spark import internals
from sparkmr.spark.io.delivery import SparkDelivery
from sparkmr.spark.io.split_text import describe_tasks, parse_split
from sparkmr.spark.java_errors import root_cause
from sparkmr.spark.worker.failures import reporting_errors
from sparkmr.tracebacks import in_phase

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NAIVE_EPOCH = datetime(1970, 1, 1)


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


_SETTINGS = {
    "spark.sql.caseSensitive": "true",  # So are the names in a dict.
    # ScanSplits.java knows the splits of these readers.
    "spark.sql.sources.useV1SourceList": "parquet,orc",
    # We give a list of files, which a Spark job with a task for each would only look up again.
    "spark.sql.sources.parallelPartitionDiscovery.threshold": str(2**31 - 1),
    # Spark has no type for the nanoseconds that pandas writes, and would refuse the file.
    "spark.sql.legacy.parquet.nanosAsLong": "true",
    # Other tools do not know Spark's older timestamps, or its older calendar.
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.files.maxRecordsPerFile": "0",  # A task writes one part.
}


class Scan:
    """Some files' rows. Spark would pack the files into tasks by their sizes, in no fixed order."""

    def __init__(
        self,
        name: str,
        columns: Sequence[str] | None,
        sc: SparkContext,
        files: Sequence[Split],
        split_size: int,
        hadoop_properties: Mapping[str, str],
    ) -> None:
        self._sc = sc
        uris = list(dict.fromkeys(file.uri for file in files))
        frame = _load(sc, name, uris, split_size, hadoop_properties)
        frame, self._folder_cells = _select(frame, folder_cells(uris), columns)
        self._schema = frame.schema
        self._java_splits = internals.jvm().sparkmr.ScanSplits(*internals.java_rows(frame))

        by_file: dict[str, list[Split]] = defaultdict(list)
        for split in map(parse_split, self._java_splits.describe().split("\0")[:-1]):
            by_file[split.uri].append(split)
        if unread := [file.file for file in files if file.uri not in by_file]:
            raise UsageError(f"Spark does not read {unread[0]} as {name}")
        self.splits = [split for file in files for split in sorted(by_file[file.uri])]
        """The splits of the files, in order."""

    def blocks(self, map_tasks: list[list[Split]]) -> RDD[PairBlock]:
        """Return the rows, with a partition for each task."""
        java_messages = self._java_splits.read(describe_tasks(map_tasks))
        messages = internals.from_java_bytes(java_messages, self._sc)
        cells = {split.number: self._folder_cells[split.uri] for split in self.splits}
        return messages.mapPartitionsWithIndex(_RowReader(self._schema, map_tasks, cells))


def _load(
    sc: SparkContext, name: str, uris: list[str], split_size: int, properties: Mapping[str, str]
) -> DataFrame:
    session = _new_session(sc)
    # Where opening a file costs as much as a whole partition, each split gets one of its own.
    session.conf.set("spark.sql.files.maxPartitionBytes", str(split_size))
    session.conf.set("spark.sql.files.openCostInBytes", str(split_size))
    # Unmerged, the columns would be those of any one file. Folders' columns are added later.
    reader = session.read.options(
        **_as_options(properties), mergeSchema=True, recursiveFileLookup=True
    )
    try:
        return reader.load(list(map(escape_glob, uris)), name)
    except Py4JJavaError as error:
        raise UsageError(f"cannot read the input as {name}: {root_cause(error)[1]}") from error
    except PySparkException as error:
        raise UsageError(f"cannot read the input as {name}: {shorten(str(error), 400)}") from error


def _select(
    frame: DataFrame, cells: dict[str, dict[str, Any]], wanted: Sequence[str] | None
) -> tuple[DataFrame, dict[str, dict[str, Any]]]:
    """Return the files' columns and the folders' cells, without those that are not wanted."""
    if wanted is None:
        return frame, cells
    in_folders = [name for each in cells.values() for name in each]
    known = dict.fromkeys([*frame.columns, *in_folders])
    if unknown := [name for name in wanted if name not in known]:
        raise UsageError(
            f"-inputColumns names {unknown[0]}, which the input does not have",
            hint=f"it has {shorten(', '.join(known), 300)}",
        )
    quoted = [f"`{name.replace('`', '``')}`" for name in wanted if name in frame.columns]
    kept = {}
    for uri, of_file in cells.items():
        kept[uri] = {name: of_file[name] for name in wanted if name in of_file}
    return frame.select(quoted), kept


@dataclass(frozen=True)
class _RowReader:
    """Turns what RowBlocks.java sends, a split's number and then its pickled rows, into blocks."""

    schema: types.StructType
    map_tasks: list[list[Split]]
    folder_cells: Mapping[int, dict[str, Any]]

    def __call__(self, task: int, messages: Iterable[bytes]) -> Iterator[PairBlock]:
        as_dict = _struct_converter(self.schema)
        splits = iter(self.map_tasks[task])
        for number, message in enumerate(messages):
            if message.isdigit():
                split = next(splits)._replace(number=number)
                cells = self.folder_cells[int(message)]
                yield PairBlock(split, [])
                continue
            rows = pickle.loads(message)
            for start in range(0, len(rows), PAIRS_PER_BLOCK):
                with in_phase("input", file=split.file):  # Python has no year 10000, say.
                    dicts = list(map(as_dict, rows[start : start + PAIRS_PER_BLOCK]))
                _add_folder_cells(dicts, cells)
                yield PairBlock(split, [(None, row) for row in dicts])


def _add_folder_cells(rows: list[dict[str, Any]], cells: Mapping[str, Any]) -> None:
    """Fill in what a file's folders say, where a row has no value of its own."""
    for name, cell in cells.items():
        for row in rows:
            if row.get(name) is None:
                row[name] = cell


def _struct_converter(struct: types.StructType) -> Callable[[Any], dict[str, Any]]:
    names = struct.names
    converters = {field.name: _converter(field.dataType) for field in struct.fields}
    changed = [(name, convert) for name, convert in converters.items() if convert]

    def as_dict(row: Any) -> dict[str, Any]:
        cells = dict(zip(names, row))
        for name, convert in changed:
            if cells[name] is not None:
                cells[name] = convert(cells[name])
        return cells

    return as_dict


def _converter(kind: types.DataType) -> Callable[[Any], Any] | None:
    """Return what makes one of Spark's internal values a plain one, or None if it is already."""
    match kind:
        case types.StructType():
            return _struct_converter(kind)
        case types.TimestampType():  # PySpark would give the worker's local time, with no zone.
            return lambda microseconds: _EPOCH + timedelta(microseconds=microseconds)
        case types.TimestampNTZType():
            return lambda microseconds: _NAIVE_EPOCH + timedelta(microseconds=microseconds)
        case types.BinaryType():
            return bytes
        case types.ArrayType() if _converter(kind.elementType):
            of_item = _or_null(kind.elementType)
            return lambda items: list(map(of_item, items))
        case types.MapType():
            of_key, of_value = _or_null(kind.keyType), _or_null(kind.valueType)
            return lambda both: dict(zip(map(of_key, both[0]), map(of_value, both[1])))
        case types.UserDefinedType():
            return _converter(kind.sqlType())
        case types.DateType() | types.DayTimeIntervalType():
            return kind.fromInternal
    return None


def _or_null(kind: types.DataType) -> Callable[[Any], Any]:
    convert = _converter(kind)
    return lambda value: convert(value) if convert and value is not None else value


def write_table(name: str, schema: Schema, delivery: Delivery) -> None:
    """Have Spark SQL write the rows, and give its parts the usual names in the output."""
    assert isinstance(delivery, SparkDelivery)
    output, prefix = delivery.folder, delivery.plan.part_prefix
    subfolders_of = delivery.subfolders_of
    expected, subfolders = [], set()
    for (_, _, index), result in delivery.results.items():
        part = f"{prefix}{index:05}.{name}"
        if subfolders_of:
            subfolders |= subfolders_of(result)
            expected += [f"{subfolder}/{part}" for subfolder in subfolders_of(result)]
        elif result.counts[JOB_OUTPUT_RECORDS]:
            expected.append(part)

    folders = sorted(subfolders) if subfolders_of else None
    table = _Table(format=name, schema=schema, folders=folders)
    output.write_by_other_means(
        partial(table.write, delivery.blocks),
        final_name=partial(table.final_name, part_prefix=prefix),
        expected=expected,
    )


@dataclass(frozen=True, kw_only=True)
class _Table:
    format: str
    schema: Schema
    folders: list[str] | None
    """All the subfolders, if there are any. Spark would name them otherwise, so it gets numbers."""

    def write(self, blocks: RDD[bytes], uri: str, hadoop_properties: Mapping[str, str]) -> None:
        """Write the rows into a new folder, under Spark's own names."""
        struct = _struct(self.schema)
        if self.folders is not None:
            struct.add(_FOLDER, types.IntegerType())
        rows = blocks.mapPartitionsWithIndex(reporting_errors(self._rows, "output"))
        frame = _new_session(blocks.context).createDataFrame(rows, struct, verifySchema=False)
        by_folder = []
        if self.folders is not None:
            by_folder = [_FOLDER]
            # Spark would sort by the folder alone, which does not keep the rows' order.
            numbered = frame.withColumn(_ROW_NUMBER, functions.monotonically_increasing_id())
            frame = numbered.sortWithinPartitions(_FOLDER, _ROW_NUMBER).drop(_ROW_NUMBER)
        writer = frame.write.options(**_as_options(hadoop_properties))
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
                folder, block = split_subfolder(block)
                folder_column = [repeat(numbers[folder])]
            columns = read_columns(block, list(self.schema))
            yield from zip(*fit_all(columns, self.schema).values(), *folder_column)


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


def _as_options(hadoop_properties: Mapping[str, str]) -> dict[str, str]:
    """Return the options that give a reader or a writer these properties.

    A name with no dot is the job's own, and could be taken for an option such as `path`.
    """
    return {name: value for name, value in hadoop_properties.items() if "." in name}


def _new_session(sc: SparkContext) -> SparkSession:
    session = SparkSession(sc).newSession()
    for name, value in _SETTINGS.items():
        session.conf.set(name, value)
    return session
