"""Plan the output's folder and its OutputFormat, and refuse what cannot be written."""

import os

from sparkmr.core.output import Output
from sparkmr.core.step_plan import StepPlan
from sparkmr.errors import UsageError
from sparkmr.formats.java import FrameOutput
from sparkmr.formats.tables.table_output import TableOutput
from sparkmr.hadoop import paths
from sparkmr.hadoop.properties import property_text
from sparkmr.hadoop.writables import JAVA_PACKAGE, WRITABLES, short_class_name
from sparkmr.partitions.by_columns import ColumnFolders
from sparkmr.partitions.folders import Folders
from sparkmr.partitions.replacing import OnlyWrittenFolders, UnlessPartitioned
from sparkmr.partitions.table_kind import TableKind
from sparkmr.plan.output_plan import OutputPlan, Replacing
from sparkmr.planner import compression
from sparkmr.planner.output_formats import TEXT_FORMAT_CLASS, output_format_class
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.streaming.commands import CommandMapper, CommandReducer

_SCALAR_WRITABLES = WRITABLES.keys() - {"ArrayWritable", "MapWritable"}


def output_path(settings: Settings) -> str | None:
    """Return the output folder, or None for standard output."""
    path = settings.get(table.OUTPUT)
    return None if path == "-" else path


def plan_output(
    settings: Settings, last_step: StepPlan, default_fs: str | None, is_streaming: bool
) -> OutputPlan:
    """Plan the output, and refuse a local folder that is in the way."""
    path = output_path(settings)
    overwrite = settings[table.OVERWRITE] or settings[table.OVERWRITE_PARTITIONS]
    output = last_step.output
    folders = output if isinstance(output, Folders) else None
    if folders:
        output = folders.inner
        if path is None:
            raise UsageError(f"{folders.flag} makes folders, so it needs -output")
    _check_format(settings, output, to_stdout=path is None)
    if path == "":
        raise UsageError("-output is empty")
    local_path = paths.local_path(path, default_fs) if path else None
    if local_path and os.path.lexists(local_path) and not overwrite:
        raise paths.output_exists_error(local_path, has_subfolders=folders is not None)

    format_class = (
        TEXT_FORMAT_CLASS if isinstance(output, TableOutput) else output_format_class(settings)
    )
    is_binary_table = isinstance(output, TableOutput) and not output.is_text
    if is_binary_table:
        format_class = "sparkmr.BytesOutputFormat"
    key_class, value_class = _writable_classes(last_step)
    is_lazy = settings[table.LAZY_OUTPUT] or folders is not None or is_binary_table
    prefix = _part_prefix(last_step, settings[table.OUTPUT_BASENAME], is_streaming)
    java_classes = {format_class: "-outputformat"}
    properties = {
        "mapreduce.job.output.key.class": f"{JAVA_PACKAGE}.{key_class}",
        "mapreduce.job.output.value.class": f"{JAVA_PACKAGE}.{value_class}",
        "sparkmr.output.format": format_class,
        "sparkmr.output.frames": property_text(isinstance(output, FrameOutput)),
        "sparkmr.output.lazy": property_text(is_lazy),
        "sparkmr.output.subfolders": property_text(folders is not None),
        "sparkmr.output.prefix": prefix,
        "sparkmr.output.suffix": f".{output.name}" if isinstance(output, TableOutput) else "",
    }
    if path is None:  # The site may compress all output by default.
        properties[str(table.COMPRESS.name)] = "false"
    elif not is_binary_table:
        properties |= compression.hadoop_properties(settings)
        codec = properties.get(str(table.CODEC.name))
        if settings[table.COMPRESS] and not settings.is_given(table.COMPRESSION):
            codec = settings.get(table.CODEC)
        if codec:
            java_classes[codec] = str(table.CODEC.name)
        if codec and codec.endswith(".ZStandardCodec") and format_class == TEXT_FORMAT_CLASS:
            # Hadoop's own zstd codec needs native code.
            properties[str(table.CODEC.name)] = "sparkmr.Codecs$Zstd"
    return OutputPlan(
        path=path,
        overwrite=overwrite,
        replacing=_replacing(settings, folders, format_class, prefix),
        has_subfolders=folders is not None,
        is_lazy=is_lazy,
        part_prefix=prefix,
        java_classes=java_classes,
        hadoop_properties=properties,
    )


def _replacing(
    settings: Settings, folders: Folders | None, format_class: str, part_prefix: str
) -> Replacing | None:
    """Return how part of an older output is replaced, or None to replace the whole output."""
    mode = settings[table.PARTITION_OVERWRITE_MODE].strip().lower()
    if mode not in ("static", "dynamic"):
        raise UsageError(
            f"{table.PARTITION_OVERWRITE_MODE.name} is {mode!r}, not static or dynamic"
        )
    is_asked_for = settings[table.OVERWRITE_PARTITIONS]
    if not is_asked_for and not (settings[table.OVERWRITE] and mode == "dynamic"):
        return None
    if folders is None and is_asked_for:
        raise UsageError(
            "-overwritePartitions replaces folders, so it needs -partitionBy or -outputByKey",
            hint="-overwrite replaces the whole output",
        )
    if folders is None:
        return UnlessPartitioned()
    format_name = "SequenceFile" if "SequenceFile" in format_class else "text"
    kind = TableKind(
        columns=folders.columns if isinstance(folders, ColumnFolders) else None,
        format_name=folders.inner.name if isinstance(folders.inner, TableOutput) else format_name,
        part_prefix=part_prefix,
    )
    return OnlyWrittenFolders(kind)


def _check_format(settings: Settings, output: Output, to_stdout: bool) -> None:
    """Refuse settings that the output's format, or standard output, cannot honour."""
    is_columnar = isinstance(output, TableOutput) and not output.is_text
    asks_to_compress = settings[table.COMPRESS] and table.COMPRESS.name in settings.properties
    has_codec = settings.get(table.COMPRESSION) not in (None, "none")
    if to_stdout and (
        asks_to_compress or has_codec or is_columnar or isinstance(output, FrameOutput)
    ):
        raise UsageError("standard output is plain text", hint="give -output for other formats")
    if isinstance(output, FrameOutput) and settings.get(table.COMPRESSION) == "zstd":
        raise UsageError(
            "-compress zstd is for text and tables: in Java formats, zstd needs native code",
            hint="give gzip, bzip2, snappy or lz4",
        )
    if not isinstance(output, TableOutput):
        return
    name = output.name
    if is_columnar and asks_to_compress and not settings.is_given(table.COMPRESSION):
        raise UsageError(
            f"{name} is always compressed, with a codec of its own",
            hint="choose the codec with -compress NAME",
        )
    if table.OUTPUT_SEPARATOR.name in settings.properties:
        raise UsageError(f"{table.OUTPUT_SEPARATOR.name} is for text output, and not for {name}")


def _part_prefix(step_plan: StepPlan, basename: str, is_streaming: bool) -> str:
    """Return what precedes a part's number. Streaming uses Hadoop's old API, and its names."""
    if is_streaming:
        return "part-"
    return f"{basename}-r-" if step_plan.reducers else f"{basename}-m-"


def _writable_classes(step_plan: StepPlan) -> tuple[str, str]:
    """Return the Writables that an OutputFormat other than text is given as key and as value."""
    step = step_plan.step
    has_reduce = step_plan.reducers and step.reduce
    last_part = step_plan.reducer if has_reduce else step_plan.inputs[0].mapper
    if isinstance(last_part, CommandMapper | CommandReducer):
        commands = last_part.commands
        layout = commands.reduce_output if has_reduce else commands.map_output
        return "Text", "NullWritable" if layout.key_only else "Text"

    keys_are_offsets = not step.all_code and all(
        each.format.is_plain_text for each in step_plan.inputs
    )
    classes = (
        step_plan.code_rules.reduce_classes
        if step_plan.reducers
        else step_plan.code_rules.map_classes
    )
    key_class = _scalar_writable(classes.key) or ("LongWritable" if keys_are_offsets else "Text")
    return key_class, _scalar_writable(classes.value) or "Text"


def _scalar_writable(class_name: str | None) -> str | None:
    """Return the short name of a Writable that BlockWriter can build. Others become Text."""
    name = short_class_name(class_name or "")
    return name if name in _SCALAR_WRITABLES else None
