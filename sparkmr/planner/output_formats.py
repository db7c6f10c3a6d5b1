"""Choose the last step's Output, and Hadoop's OutputFormat for it."""

from functools import partial

from sparkmr.core.output import Output
from sparkmr.core.pairs import PairOutput
from sparkmr.errors import UsageError
from sparkmr.formats.columnar.columnar_format import ColumnarOutput
from sparkmr.formats.csv.writing import CsvOutput
from sparkmr.formats.java import FrameOutput
from sparkmr.formats.json_lines import JsonLinesOutput
from sparkmr.formats.tables.columns import parse_columns, split_off_star
from sparkmr.formats.tables.row_writer import RowRules
from sparkmr.formats.tables.table_output import TableOutput
from sparkmr.formats.text import TextOutput
from sparkmr.hadoop.mapred_lib import short_name
from sparkmr.hadoop.paths import has_hidden_name
from sparkmr.partitions.by_columns import ColumnFolders
from sparkmr.partitions.by_key import KeyFolders
from sparkmr.planner.compression import columnar_codec
from sparkmr.planner.shipped_files import has_jars
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.step import Step
from sparkmr.stock.parser import parse_aggregation

TEXT_FORMAT_CLASS = "org.apache.hadoop.mapred.TextOutputFormat"

TABLE_FORMATS: dict[str, type[TableOutput]] = {
    "csv": CsvOutput,
    "jsonl": JsonLinesOutput,
    "parquet": ColumnarOutput,
    "orc": ColumnarOutput,
}


def choose_output(
    settings: Settings, last_step: Step, *, converts: bool, is_for_caller: bool, collects: bool
) -> Output:
    """Return what the last step's records become. The caller gets pairs if it `collects` them.

    If the job `converts`, its keys are dropped.
    """
    if collects:
        for setting in (table.OUTPUT, table.OUTPUT_FORMAT, table.OUTPUT_BY_KEY, table.PARTITION_BY):
            if setting.name in settings.properties:
                raise UsageError(f"collect returns pairs, and {setting.name} is for run")
    output: Output | None = _table(settings, _value_names(last_step, settings), converts)
    if collects or is_for_caller:
        return PairOutput()
    if output is None and output_format_class(settings) == TEXT_FORMAT_CLASS:
        output = TextOutput(separator=settings[table.OUTPUT_SEPARATOR])
    output = output or FrameOutput()
    if columns := settings.get(table.PARTITION_BY):
        return _in_partitions(output, tuple(columns.split(",")), settings)
    if not settings[table.OUTPUT_BY_KEY]:
        return output
    return KeyFolders(
        inner=output,
        most_folders=settings[table.MOST_FOLDERS],
        no_key=() if isinstance(output, TableOutput) else None,
    )


def writes_table(settings: Settings) -> bool:
    return settings[table.OUTPUT_FORMAT].lower() in TABLE_FORMATS


def _in_partitions(output: Output, columns: tuple[str, ...], settings: Settings) -> ColumnFolders:
    if settings[table.OUTPUT_BY_KEY]:
        raise UsageError("-partitionBy and -outputByKey cannot both choose each record's folder")
    if not isinstance(output, TableOutput):
        raise UsageError(
            "-partitionBy names a table's columns, so it needs -outputformat",
            hint="give csv, jsonl, parquet or orc. For text, -outputByKey makes folders",
        )
    for column in columns:
        if has_hidden_name(column):
            raise UsageError(f"-partitionBy {column} would make hidden folders, which readers skip")
    return ColumnFolders(
        inner=output.for_rows_without(columns),
        most_folders=settings[table.MOST_FOLDERS],
        columns=columns,
        rows_to=partial(output.rows_to, columns),
    )


def _value_names(step: Step, settings: Settings) -> tuple[str, ...]:
    """Return the names of the step's results, if stock reducers make those."""
    reducers = settings[table.REDUCERS] if step.reducers is None else step.reducers
    if isinstance(step.reduce, str) and reducers:
        return parse_aggregation(step.reduce).column_names
    return ()


def _table(settings: Settings, value_names: tuple[str, ...], converts: bool) -> TableOutput | None:
    """Return the table that -outputformat names, or None if it names another kind of format."""
    name = settings[table.OUTPUT_FORMAT].lower()
    columns = settings.get(table.OUTPUT_COLUMNS)
    if table_class := TABLE_FORMATS.get(name):
        named, has_star = split_off_star(columns or "")
        rules = RowRules(parse_columns(named), has_star, converts, value_names)
        output = table_class(name=name, rules=rules)
        if isinstance(output, ColumnarOutput):
            return output.with_codec(columnar_codec(settings, name))
        return output
    if columns:
        raise UsageError("-outputColumns needs -outputformat jsonl, csv, parquet or orc")
    return None


def output_format_class(settings: Settings) -> str:
    """Return the full name of the OutputFormat, for an output that is not a table."""
    name = settings[table.OUTPUT_FORMAT]
    if name.lower() == "text":
        return TEXT_FORMAT_CLASS
    if short_name(name) in ("TextOutputFormat", "SequenceFileOutputFormat"):
        return f"org.apache.hadoop.mapred.{short_name(name)}"
    if "." not in name and not has_jars(settings):
        raise UsageError(
            f"there is no output format {name}",
            hint="give text, csv, jsonl, parquet, orc, SequenceFileOutputFormat,\n"
            "or the full name of a Java class",
        )
    return name
