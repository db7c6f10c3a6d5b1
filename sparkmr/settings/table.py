"""Every flag and every property that sparkmr knows, one row each. setting.py explains the columns.

The command line, old names, defaults, refusals, "has no effect" notes and the translation to Spark
all come from these rows. To add a setting, add its row here, and read it in planner/.
"""

from fnmatch import fnmatchcase
from typing import Any

from sparkmr.settings.setting import Need, Setting
from sparkmr.settings.value_types import (
    BOOLEAN,
    CLASS_NAME,
    CODEC_NAME,
    COLUMN_NAMES,
    COMPRESSION_NAME,
    COUNT,
    COUNT_OR_PERCENTAGE,
    FIELD_SPEC,
    FILE_SYSTEM,
    INTEGER,
    MASTER_URL,
    MEGABYTES,
    NAME_AND_VALUE,
    ONE_CHARACTER,
    PATH_LIST,
    PATTERN,
    POSITIVE,
    REDUCER_COUNT,
    SIZE,
    SOURCE_SPEC,
    TEXT,
)


def _protocols(protocol: str) -> dict[str, str]:
    """Return the properties that -io is short for."""
    sides = ("map.input", "map.output", "reduce.input", "reduce.output")
    return {f"stream.{side}": protocol for side in sides}


def _record_reader(text: str) -> dict[str, str]:
    """Return the properties that `-inputreader CLASS,NAME=VALUE,...` is short for."""
    reader, *options = text.split(",")
    properties = {"stream.recordreader.class": reader}
    for option in options:
        name, _, value = option.partition("=")
        properties[f"stream.recordreader.{name}"] = value
    return properties


def _job_tracker(address: str) -> dict[str, str]:
    """Return the properties that -jt is short for."""
    if address == "local":
        return {"spark.master": "local[*]"}
    return {
        "spark.master": "yarn",
        "yarn.resourcemanager.address": address,
        # A job's master finds the scheduler by this, and would otherwise look on its own node.
        "yarn.resourcemanager.hostname": address.rpartition(":")[0] or address,
    }


# The job's code. cli/code_flags.py makes a Step of these.

MAP = Setting(TEXT, flag="map")
COMBINE = Setting(TEXT, flag="combine")
REDUCE = Setting(TEXT, flag="reduce")
SETUP = Setting(TEXT, flag="setup")
CLEANUP = Setting(TEXT, flag="cleanup")
MAPPER = Setting(TEXT, flag="mapper")
COMBINER = Setting(TEXT, flag="combiner")
REDUCER = Setting(TEXT, flag="reducer")
SORT_VALUES = Setting(BOOLEAN, flag="sortValues", takes="nothing", default="false")

# -setupPerTask has no property, so that no file of defaults can vouch for a job's code.
SETUP_PER_TASK = Setting(
    BOOLEAN, flag="setupPerTask", takes="nothing", default="false", needs=Need.MAP_STATE
)

# Ways to give properties.

CONF_FILE = Setting(TEXT, flag="conf", old_flags=("additionalconfspec",), takes="repeats")
DEFINE = Setting(NAME_AND_VALUE, flag="D", takes="repeats")
JOBCONF = Setting(NAME_AND_VALUE, flag="jobconf", takes="repeats")

# Input.

INPUT = Setting(
    TEXT,
    flag="input",
    takes="several",
    name="mapreduce.input.fileinputformat.inputdir",
    old_names=("mapred.input.dir",),
)
SOURCE = Setting(SOURCE_SPEC, flag="source", takes="several")
INPUT_FORMAT = Setting(
    CLASS_NAME,
    flag="inputformat",
    name="mapreduce.job.inputformat.class",
    old_names=("mapred.input.format.class", "mapreduce.inputformat.class"),
)
ENCODING = Setting(CODEC_NAME, flag="encoding", name="sparkmr.input.encoding")
INPUT_COLUMNS = Setting(COLUMN_NAMES, flag="inputColumns", name="sparkmr.input.columns")
SEPARATOR = Setting(ONE_CHARACTER, flag="separator", name="sparkmr.input.separator")
SKIP_FIRST = Setting(COUNT, flag="skipFirst", name="sparkmr.input.skip.first")
SKIP_LAST = Setting(COUNT, flag="skipLast", name="sparkmr.input.skip.last")
RECURSIVE = Setting(
    BOOLEAN,
    name="mapreduce.input.fileinputformat.input.dir.recursive",
    old_names=("mapred.input.dir.recursive",),
    default="false",
)
IGNORE_SUBFOLDERS = Setting(
    BOOLEAN,
    name="mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs",
    default="false",
)
DELIMITER = Setting(TEXT, name="textinputformat.record.delimiter", needs=Need.TEXT_INPUT)
KEY_VALUE_SEPARATOR = Setting(
    TEXT,
    name="mapreduce.input.keyvaluelinerecordreader.key.value.separator",
    old_names=("key.value.separator.in.input.line",),
    default="\t",
)
MAX_LINE_LENGTH = Setting(
    INTEGER,
    name="mapreduce.input.linerecordreader.line.maxlength",
    old_names=("mapred.linerecordreader.maxlength",),
)
MAX_RECORD_SIZE = Setting(SIZE, name="sparkmr.record.maxsize", default="256M")
MAX_BAD_RECORDS = Setting(
    COUNT_OR_PERCENTAGE,
    flag="maxBadRecords",
    name="sparkmr.input.bad.records.max",
    default="0",
    needs=Need.PYTHON_MAP,
)
INPUT_READER = Setting(TEXT, flag="inputreader", implies=_record_reader)
RECORD_READER = Setting(CLASS_NAME, name="stream.recordreader.class")
XML_BEGIN = Setting(TEXT, name="stream.recordreader.begin")
XML_END = Setting(TEXT, name="stream.recordreader.end")

# Splits.

MAX_SPLIT_SIZE = Setting(
    SIZE,
    flag="combinesplits",
    name="mapreduce.input.fileinputformat.split.maxsize",
    old_names=("mapred.max.split.size",),
    default="512M",
    spark="spark.hadoop.{name}",
)
MIN_SPLIT_SIZE = Setting(
    SIZE,
    name="mapreduce.input.fileinputformat.split.minsize",
    old_names=("mapred.min.split.size",),
)
MAP_TASKS = Setting(INTEGER, name="mapreduce.job.maps", old_names=("mapred.map.tasks",))

# The shuffle.

REDUCERS = Setting(
    REDUCER_COUNT,
    flag="numReduceTasks",
    name="mapreduce.job.reduces",
    old_names=("mapred.reduce.tasks",),
    default="1",
)
BUFFER_SIZE = Setting(
    MEGABYTES, name="mapreduce.task.io.sort.mb", old_names=("io.sort.mb",), default="128"
)
PARTITIONER = Setting(
    CLASS_NAME,
    flag="partitioner",
    name="mapreduce.job.partitioner.class",
    old_names=("mapred.partitioner.class", "mapreduce.partitioner.class"),
)
TOTAL_ORDER = Setting(
    BOOLEAN, flag="totalOrder", takes="nothing", name="sparkmr.total.order", default="false"
)
PARTITIONER_OPTIONS = Setting(
    TEXT,
    name="mapreduce.partition.keypartitioner.options",
    old_names=("mapred.text.key.partitioner.options",),
    needs=Need.PARTITIONER,
)
PARTITION_FIELDS = Setting(
    INTEGER, name="num.key.fields.for.partition", default="0", needs=Need.PARTITIONER
)
COMPARATOR = Setting(
    CLASS_NAME,
    name="mapreduce.job.output.key.comparator.class",
    old_names=("mapred.output.key.comparator.class",),
)
COMPARATOR_OPTIONS = Setting(
    TEXT,
    name="mapreduce.partition.keycomparator.options",
    old_names=("mapred.text.key.comparator.options",),
    needs=Need.COMPARATOR,
)
KEY_FIELD_SEPARATOR = Setting(
    TEXT,
    name="mapreduce.map.output.key.field.separator",
    old_names=("map.output.key.field.separator",),
    default="\t",
)

# The classes that keys and values are converted to.

OUTPUT_KEY_CLASS = Setting(
    CLASS_NAME,
    flag="outputKeyClass",
    name="mapreduce.job.output.key.class",
    old_names=("mapred.output.key.class",),
)
OUTPUT_VALUE_CLASS = Setting(
    CLASS_NAME,
    flag="outputValueClass",
    name="mapreduce.job.output.value.class",
    old_names=("mapred.output.value.class",),
)
MAP_KEY_CLASS = Setting(
    CLASS_NAME,
    flag="mapOutputKeyClass",
    name="mapreduce.map.output.key.class",
    old_names=("mapred.mapoutput.key.class",),
)
MAP_VALUE_CLASS = Setting(
    CLASS_NAME,
    flag="mapOutputValueClass",
    name="mapreduce.map.output.value.class",
    old_names=("mapred.mapoutput.value.class",),
)

# Output.

OUTPUT = Setting(
    TEXT,
    flag="output",
    name="mapreduce.output.fileoutputformat.outputdir",
    old_names=("mapred.output.dir",),
)
OVERWRITE = Setting(BOOLEAN, flag="overwrite", takes="nothing", default="false")
OVERWRITE_PARTITIONS = Setting(
    BOOLEAN, flag="overwritePartitions", takes="nothing", default="false"
)
PARTITION_OVERWRITE_MODE = Setting(
    TEXT, name="spark.sql.sources.partitionOverwriteMode", default="static"
)
PARQUET_CODEC = Setting(TEXT, name="spark.sql.parquet.compression.codec", default="snappy")
ORC_CODEC = Setting(TEXT, name="spark.sql.orc.compression.codec", default="zstd")
OUTPUT_FORMAT = Setting(
    CLASS_NAME,
    flag="outputformat",
    name="mapreduce.job.outputformat.class",
    old_names=("mapred.output.format.class", "mapreduce.outputformat.class"),
    default="TextOutputFormat",
)
OUTPUT_COLUMNS = Setting(TEXT, flag="outputColumns", name="sparkmr.output.columns")
OUTPUT_BY_KEY = Setting(
    BOOLEAN, flag="outputByKey", takes="nothing", name="sparkmr.output.by.key", default="false"
)
PARTITION_BY = Setting(COLUMN_NAMES, flag="partitionBy", name="sparkmr.output.partition.by")
MOST_FOLDERS = Setting(POSITIVE, name="sparkmr.output.folders.max", default="10000")
LAZY_OUTPUT = Setting(
    BOOLEAN, flag="lazyOutput", takes="nothing", name="mapreduce.output.lazy", default="false"
)
OUTPUT_SEPARATOR = Setting(
    TEXT,
    name="mapreduce.output.textoutputformat.separator",
    old_names=("mapred.textoutputformat.separator",),
    default="\t",
)
OUTPUT_BASENAME = Setting(TEXT, name="mapreduce.output.basename", default="part")
COMPRESSION = Setting(COMPRESSION_NAME, flag="compress", name="sparkmr.output.compress")
COMPRESS = Setting(
    BOOLEAN,
    name="mapreduce.output.fileoutputformat.compress",
    old_names=("mapred.output.compress",),
    default="false",
)
CODEC = Setting(
    CLASS_NAME,
    name="mapreduce.output.fileoutputformat.compress.codec",
    old_names=("mapred.output.compression.codec",),
    needs=Need.COMPRESSION,
)

# Pipelines. The flags have no properties, so that no file of defaults can make a run reuse a step.

CHECKPOINT = Setting(TEXT, flag="checkpoint")
FROM_STEP = Setting(POSITIVE, flag="fromStep", default="1")
TRUST_CHECKPOINT = Setting(BOOLEAN, flag="trustCheckpoint", takes="nothing", default="false")
MAX_SIDE_SIZE = Setting(SIZE, name="sparkmr.side.maxsize", default="32M")

# Streaming's commands.

CMDENV = Setting(NAME_AND_VALUE, flag="cmdenv", takes="repeats", needs=Need.COMMAND)
IO = Setting(TEXT, flag="io", implies=_protocols)
MAP_INPUT_PROTOCOL = Setting(
    TEXT, name="stream.map.input", default="text", needs=Need.MAPPER_COMMAND
)
MAP_INPUT_SEPARATOR = Setting(
    TEXT, name="stream.map.input.field.separator", default="\t", needs=Need.MAPPER_COMMAND
)
MAP_INPUT_IGNORE_KEY = Setting(
    BOOLEAN, name="stream.map.input.ignoreKey", needs=Need.MAPPER_COMMAND
)
MAP_OUTPUT_PROTOCOL = Setting(
    TEXT, name="stream.map.output", default="text", needs=Need.MAPPER_COMMAND
)
MAP_OUTPUT_SEPARATOR = Setting(
    TEXT, name="stream.map.output.field.separator", default="\t", needs=Need.MAPPER_COMMAND
)
MAP_OUTPUT_KEY_FIELDS = Setting(
    INTEGER, name="stream.num.map.output.key.fields", default="1", needs=Need.MAPPER_COMMAND
)
REDUCE_INPUT_PROTOCOL = Setting(
    TEXT, name="stream.reduce.input", default="text", needs=Need.COMMAND
)
REDUCE_INPUT_SEPARATOR = Setting(
    TEXT, name="stream.reduce.input.field.separator", default="\t", needs=Need.COMMAND
)
REDUCE_OUTPUT_PROTOCOL = Setting(
    TEXT, name="stream.reduce.output", default="text", needs=Need.COMMAND
)
REDUCE_OUTPUT_SEPARATOR = Setting(
    TEXT, name="stream.reduce.output.field.separator", default="\t", needs=Need.COMMAND
)
REDUCE_OUTPUT_KEY_FIELDS = Setting(
    INTEGER, name="stream.num.reduce.output.key.fields", default="1", needs=Need.COMMAND
)
EXIT_IS_FAILURE = Setting(
    BOOLEAN, name="stream.non.zero.exit.is.failure", default="true", needs=Need.COMMAND
)
REPORTER_PREFIX = Setting(
    TEXT, name="stream.stderr.reporter.prefix", default="reporter:", needs=Need.COMMAND
)
MAX_VARIABLE_LENGTH = Setting(
    INTEGER, name="stream.jobconf.truncate.limit", default="-1", needs=Need.COMMAND
)
TIMEOUT = Setting(
    INTEGER, name="mapreduce.task.timeout", old_names=("mapred.task.timeout",), default="600000"
)

# Hadoop's own mappers and reducers.

REGEX = Setting(PATTERN, name="mapreduce.mapper.regex", old_names=("mapred.mapper.regex",))
REGEX_GROUP = Setting(
    INTEGER,
    name="mapreduce.mapper.regexmapper..group",  # Hadoop really has two dots here.
    old_names=("mapred.mapper.regex.group",),
    default="0",
)
FIELD_SEPARATOR = Setting(
    PATTERN,
    name="mapreduce.fieldsel.data.field.separator",
    old_names=("mapred.data.field.separator",),
    default="\t",
)
MAP_FIELDS = Setting(
    FIELD_SPEC,
    name="mapreduce.fieldsel.map.output.key.value.fields.spec",
    old_names=("map.output.key.value.fields.spec",),
    default="0-:",
)
REDUCE_FIELDS = Setting(
    FIELD_SPEC,
    name="mapreduce.fieldsel.reduce.output.key.value.fields.spec",
    old_names=("reduce.output.key.value.fields.spec",),
    default="0-:",
)

# Shipping.

FILE = Setting(PATH_LIST, flag="file", takes="several")
FILES = Setting(PATH_LIST, flag="files", takes="repeats")
ARCHIVES = Setting(PATH_LIST, flag="archives", takes="repeats")
LIBJARS = Setting(PATH_LIST, flag="libjars", takes="repeats")
# In these four settings, a path with no scheme is on the default file system, and not on local
# disk.
CACHE_FILE = Setting(PATH_LIST, flag="cacheFile", takes="repeats")
CACHE_ARCHIVE = Setting(PATH_LIST, flag="cacheArchive", takes="repeats")
CACHE_FILES = Setting(
    PATH_LIST, name="mapreduce.job.cache.files", old_names=("mapred.cache.files",)
)
CACHE_ARCHIVES = Setting(
    PATH_LIST, name="mapreduce.job.cache.archives", old_names=("mapred.cache.archives",)
)

# Where and how Spark runs. Where the map and the reduce each have a row for one Spark property,
# the larger value wins.

MASTER = Setting(MASTER_URL, flag="master", name="spark.master")
JOB_TRACKER = Setting(TEXT, flag="jt", implies=_job_tracker)
DEPLOY_MODE = Setting(TEXT, name="spark.submit.deployMode", default="client")
DRIVER_JAVA_OPTIONS = Setting(TEXT, name="spark.driver.extraJavaOptions")
DEFAULT_JAVA_OPTIONS = Setting(TEXT, name="spark.driver.defaultJavaOptions")
APP_NAME = Setting(TEXT, name="spark.app.name")
MAX_FAILURES = Setting(INTEGER, name="spark.task.maxFailures")
MEMORY_OVERHEAD = Setting(TEXT, name="spark.executor.memoryOverhead")
WAITS_FOR_JOB = Setting(BOOLEAN, name="spark.yarn.submit.waitAppCompletion", default="true")
YARN_TAGS = Setting(TEXT, name="spark.yarn.tags")
ENCRYPTS_DISK = Setting(BOOLEAN, name="spark.io.encryption.enabled", default="false")
SPARK_CONNECT = Setting(TEXT, name="spark.remote")
TOKEN_FILE = Setting(TEXT, flag="tokenCacheFile")
DEFAULT_FS = Setting(
    FILE_SYSTEM,
    flag="fs",
    old_flags=("dfs",),
    name="fs.defaultFS",
    old_names=("fs.default.name",),
    spark="spark.hadoop.{name}",
)
RESOURCE_MANAGER = Setting(TEXT, name="yarn.resourcemanager.address", spark="spark.hadoop.{name}")
OTHER_RESOURCE_MANAGER = Setting(TEXT, name="yarn.resourcemanager.*", spark="spark.hadoop.{name}")
JVM_REUSE = Setting(
    INTEGER,
    flag="jvmreuse",
    name="mapreduce.job.jvm.numtasks",
    old_names=("mapred.job.reuse.jvm.num.tasks",),
    default="-1",
    spark="spark.python.worker.reuse",
    # Executor JVMs are always reused. A Python worker serves one task or any number, never N.
    to_spark=lambda tasks: tasks != 1,
)
JOB_NAME = Setting(
    TEXT, name="mapreduce.job.name", old_names=("mapred.job.name",), spark="spark.app.name"
)
QUEUE = Setting(
    TEXT,
    name="mapreduce.job.queuename",
    old_names=("mapred.job.queue.name",),
    spark="spark.yarn.queue",
)
MAP_ATTEMPTS = Setting(
    INTEGER,
    name="mapreduce.map.maxattempts",
    old_names=("mapred.map.max.attempts",),
    spark="spark.task.maxFailures",
)
REDUCE_ATTEMPTS = Setting(
    INTEGER,
    name="mapreduce.reduce.maxattempts",
    old_names=("mapred.reduce.max.attempts",),
    spark="spark.task.maxFailures",
)
MAP_SPECULATION = Setting(
    BOOLEAN,
    name="mapreduce.map.speculative",
    old_names=("mapred.map.tasks.speculative.execution",),
    spark="spark.speculation",
)
REDUCE_SPECULATION = Setting(
    BOOLEAN,
    name="mapreduce.reduce.speculative",
    old_names=("mapred.reduce.tasks.speculative.execution",),
    spark="spark.speculation",
)
# Python workers and their commands live in an executor's overhead. These are megabytes for one
# task, so spark/executors.py multiplies them by the executor's cores.
MAP_MEMORY = Setting(
    INTEGER,
    name="mapreduce.map.memory.mb",
    old_names=("mapred.job.map.memory.mb",),
    spark="spark.executor.memoryOverhead",
    to_spark=int,
)
REDUCE_MEMORY = Setting(
    INTEGER,
    name="mapreduce.reduce.memory.mb",
    old_names=("mapred.job.reduce.memory.mb",),
    spark="spark.executor.memoryOverhead",
    to_spark=int,
)

# Seeing what happens.

PREVIEW = Setting(POSITIVE, flag="preview")
EXPLAIN = Setting(BOOLEAN, flag="explain", takes="nothing", default="false")
COUNTERS = Setting(TEXT, flag="counters")
REPORT = Setting(TEXT, flag="report")
PROFILE = Setting(BOOLEAN, flag="profile", takes="nothing", default="false")
QUIET = Setting(BOOLEAN, flag="quiet", takes="nothing", default="false")
VERBOSE = Setting(BOOLEAN, flag="verbose", takes="nothing", default="false")
HELP = Setting(BOOLEAN, flag="help", old_flags=("h",), takes="nothing", default="false")
INFO = Setting(BOOLEAN, flag="info", takes="nothing", default="false")

# No code of ours reads the rows below, so they have no names of their own.

_READ_BY_HADOOP_CLASSES: list[Setting[Any]] = [
    Setting(
        INTEGER,
        name="mapreduce.input.lineinputformat.linespermap",
        old_names=("mapred.line.input.format.linespermap",),
    ),
    Setting(
        CLASS_NAME,
        name="mapreduce.input.pathFilter.class",
        old_names=("mapred.input.pathFilter.class",),
    ),
    Setting(
        TEXT,
        name="mapreduce.output.fileoutputformat.compress.type",
        old_names=("mapred.output.compression.type",),
        needs=Need.COMPRESSION,
    ),
    Setting(INTEGER, name="mapreduce.input.fileinputformat.numinputfiles"),
    Setting(CLASS_NAME, name="mapred.output.committer.class"),
    Setting(TEXT, name="mapreduce.outputcommitter.*"),
    Setting(TEXT, name="mapreduce.manifest.committer.*"),
    Setting(TEXT, name="mapreduce.output.lazyoutputformat.outputformat"),
    Setting(INTEGER, name="mapreduce.fileoutputcommitter.algorithm.version"),
    Setting(BOOLEAN, name="mapreduce.fileoutputcommitter.marksuccessfuljobs"),
    Setting(TEXT, name="mapreduce.input.sequencefileinputfilter.*"),
]

_WITHOUT_EFFECT: list[Setting[Any]] = [
    Setting(TEXT, flag="mapdebug", needs=Need.REAL_HADOOP),
    Setting(TEXT, flag="reducedebug", needs=Need.REAL_HADOOP),
    Setting(BOOLEAN, flag="background", takes="nothing", needs=Need.REAL_HADOOP),
    Setting(BOOLEAN, flag="debug", takes="nothing", needs=Need.REAL_HADOOP),
    Setting(
        TEXT,
        name="mapreduce.job.priority",
        old_names=("mapred.job.priority",),
        needs=Need.REAL_HADOOP,
    ),
    Setting(
        TEXT,
        name="mapreduce.map.output.compress",
        old_names=("mapred.compress.map.output",),
        needs=Need.REAL_HADOOP,
    ),
    Setting(
        TEXT,
        name="mapreduce.map.output.compress.codec",
        old_names=("mapred.map.output.compression.codec",),
        needs=Need.REAL_HADOOP,
    ),
    # These two only tune how Hadoop's XML reader searches, which is not worth a note.
    Setting(TEXT, name="stream.recordreader.maxrec"),
    Setting(TEXT, name="stream.recordreader.lookahead"),
]

_REFUSED: list[Setting[Any]] = [
    Setting(
        TEXT,
        name="mapreduce.job.output.group.comparator.class",
        old_names=("mapred.output.value.groupfn.class",),
        refused="use -sortValues, or partition on key fields",
    ),
    Setting(
        TEXT,
        name="mapreduce.job.combiner.group.comparator.class",
        refused="a combiner groups by the whole key",
    ),
    Setting(TEXT, name="mapreduce.job.map.class", refused="Java mappers cannot run here"),
    Setting(TEXT, name="mapreduce.job.combine.class", refused="Java combiners cannot run here"),
    Setting(TEXT, name="mapreduce.job.reduce.class", refused="Java reducers cannot run here"),
    Setting(TEXT, name="mapred.mapper.class", refused="name the class with -mapper"),
    Setting(TEXT, name="mapred.combiner.class", refused="name the class with -combiner"),
    Setting(TEXT, name="mapred.reducer.class", refused="name the class with -reducer"),
    Setting(
        TEXT,
        name="stream.*.streamprocessor",
        refused="name the command with -mapper, -combiner or -reducer",
    ),
    Setting(
        TEXT,
        name="mapreduce.map.failures.maxpercent",
        old_names=("mapred.max.map.failures.percent",),
        refused="a task that keeps failing fails the job",
    ),
    Setting(
        TEXT,
        name="mapreduce.reduce.failures.maxpercent",
        old_names=("mapred.max.reduce.failures.percent",),
        refused="a task that keeps failing fails the job",
    ),
    Setting(
        TEXT,
        name="mapreduce.map.skip.maxrecords",
        old_names=("mapred.skip.map.max.skip.records",),
        refused="a Python map can pass over bad records with -maxBadRecords",
    ),
    Setting(
        TEXT,
        name="mapreduce.reduce.skip.maxgroups",
        old_names=("mapred.skip.reduce.max.skip.groups",),
        refused="catch the error in your own code to skip a bad record",
    ),
    Setting(
        TEXT,
        name="mapred.outputformat.numOfTrailingLegs",
        refused="an OutputFormat is not told the input's name here: put the name in the key",
    ),
    Setting(
        TEXT,
        name="mapreduce.input.multipleinputs.*",
        refused="give each input with -source NAME=FORMAT:PATH",
    ),
    Setting(TEXT, name="mapreduce.chain.*", refused="give the steps as a Job, in Python"),
    Setting(TEXT, name="mapred.map.runner.class", refused="Java mappers cannot run here"),
    Setting(
        TEXT,
        name="mapred.textoutputformat.ignoreseparator",
        refused="use -io keyonlytext, or emit None as the value",
    ),
    Setting(TEXT, name="stream.*.class", refused="commands exchange text"),
    Setting(
        TEXT, name="stream.recordreader.slowmatch", refused="the marks are matched as plain text"
    ),
    Setting(TEXT, name="stream.addenvironment", refused="use -cmdenv"),
    Setting(TEXT, name="map*.env", refused="use -cmdenv"),
    Setting(
        TEXT,
        name="aggregate.max.num.unique.values",
        refused="UniqValueCount always counts all values",
    ),
]

# The table as a whole. The named rows are collected from this module's globals, so that a row is
# written only once.

_NAMED = [value for value in list(globals().values()) if isinstance(value, Setting)]
ALL: list[Setting[Any]] = _NAMED + _READ_BY_HADOOP_CLASSES + _WITHOUT_EFFECT + _REFUSED

BY_FLAG = {flag: row for row in ALL if row.flag for flag in (row.flag, *row.old_flags)}
BY_NAME = {row.name: row for row in ALL if row.name}
NEW_NAMES = {old_name: name for name, row in BY_NAME.items() for old_name in row.old_names}
TRANSLATED_DEFAULTS = {
    name: row.default for name, row in BY_NAME.items() if row.spark and row.default
}


def find(name: str) -> Setting[Any] | None:
    """Return the row for a property's new name. A row with that very name beats a pattern."""
    if name in BY_NAME:
        return BY_NAME[name]
    for pattern, row in BY_NAME.items():
        if "*" in pattern and fnmatchcase(name, pattern):
            return row
    return None
