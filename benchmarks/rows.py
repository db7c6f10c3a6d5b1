"""The rows of the table: what races what, on which input, and the ratio that it should reach."""

from dataclasses import dataclass

from benchmarks import inputs
from benchmarks.contenders import (
    DUCKDB_WORDCOUNT,
    JAVA_WORDCOUNT,
    MAPPER,
    MRJOB_WORDCOUNT,
    PLAIN_WORDCOUNT,
    REDUCER,
    TOTAL,
    Contender,
    dataframe,
    hdfs_get,
    peers,
    python_api,
    rdd,
    sparkmr,
    streaming,
    unix,
)

MB = 1_000_000


@dataclass(frozen=True)
class Row:
    name: str
    job: str
    ours: Contender
    rivals: tuple[Contender, ...] = ()
    """The ratio is against the fastest of these."""
    target: float | None = None
    goal: float | None = None

    @property
    def times_start(self) -> bool:
        """Whether a run that has to start its JVM is timed too."""
        return self.target is not None


@dataclass(frozen=True)
class Race:
    """Rows whose contenders all write the same lines, and so can share their runs."""

    input: inputs.Input | inputs.Join
    rows: list[Row]
    ordered: bool = False


SPLIT = "for word in value.split(): yield word, 1"
WORDCOUNT = "-map", SPLIT, "-combine", TOTAL, "-reduce", TOTAL
WRITABLE_SPLIT = """outValue.set(1)
for word in value.toString().split():
    outKey.set(word)
    context.write(outKey, outValue)"""
WRITABLE_TOTAL = "outValue.set(sum(v.get() for v in values)); context.write(key, outValue)"
NUMBERS = 'name, number, _ = value.split("\\t"); yield name, int(number)'

combining = sparkmr(*WORDCOUNT)
writables = sparkmr(
    *("-outputKeyClass", "Text", "-outputValueClass", "IntWritable"),
    *("-map", WRITABLE_SPLIT, "-combine", WRITABLE_TOTAL, "-reduce", WRITABLE_TOTAL),
)
folding = sparkmr("-map", SPLIT, "-reduce", "sum")
unpacked = sparkmr(*WORDCOUNT, "-combinesplits", "0", label="sparkmr `-combinesplits 0`")
unreused = sparkmr(
    *WORDCOUNT, "-combinesplits", "0", "-jvmreuse", "1", label="the same with `-jvmreuse 1`"
)
median = sparkmr(
    *("-setup", "from statistics import median", "-numReduceTasks", "auto"),
    *("-map", NUMBERS, "-reduce", "yield key, float(median(values))"),
)
summing = sparkmr("-map", NUMBERS, "-reduce", "sum")
summing_in_python = sparkmr("-map", NUMBERS, "-combine", TOTAL, "-reduce", TOTAL)
filtering = sparkmr("-map", 'if "th" in value: yield value, None', "-numReduceTasks", "0")
BY_TOWN = "-map", 'yield value["town"], int(value["n"])', "-reduce", "sum"
PRICES = "-map", 'yield value["town"], value["price"]'
JSONL = "-inputformat", "jsonl"
from_csv = sparkmr("-inputformat", "csv", *BY_TOWN)
from_json = sparkmr(*JSONL, *BY_TOWN)
from_parquet = sparkmr("-inputformat", "parquet", *BY_TOWN)
dearest = sparkmr(*JSONL, *PRICES, "-reduce", "max")
converting = sparkmr(*JSONL, "-outputformat", "parquet")
decimals = sparkmr("-inputformat", "csv", *PRICES, "-reduce", "sum")
aggregating = sparkmr(
    *("-inputformat", "csv", "-map", 'yield value["town"], value'),
    *("-reduce", "count, sum(price), distinct(price), percentile(n, 75), top(n, 3)"),
)
JOIN_REDUCER = """town = None
for source, row in values:
    if source == "people": town = row["town"]
    elif town: yield town, row["item"]"""
joining = sparkmr(
    *("-source", "people=csv:input/people", "orders=jsonl:input/orders", "-numReduceTasks", "auto"),
    *("-map", 'yield int(value["id"]), (context.source, value)', "-reduce", JOIN_REDUCER),
)
dicts = sparkmr(
    *(*JSONL, "-map", 'yield value["town"], value'),
    *("-reduce", 'yield key, sum(row["n"] for row in values)'),
)
sorting = sparkmr(
    "-map", 'yield tuple(value.split("\\t", 1))', "-totalOrder", "-numReduceTasks", "4"
)
air_quality = sparkmr("run", "air-quality")
scripts = sparkmr("-mapper", MAPPER, "-reducer", REDUCER)
cats = sparkmr("-mapper", "cat", "-reducer", "cat")

STREAMING = "Streaming wordcount, 100 MB"
SORT = "Streaming sort, 200 MB, 2 M keys"
AGGREGATES = "five aggregates per town, one CSV file, 4.8 M rows"
JOIN = "join 0.6 M CSV rows with 2.4 M JSON Lines"
TINY = "wordcount, two one-line files"
COUNTERS = peers("wordcount")

# fmt: off
RACES = [
    Race(inputs.words(140, files=2), [
        Row("tiny-rdd", TINY, folding, (rdd("wordcount"),), 6),
        Row("tiny", TINY, folding, COUNTERS, goal=1),
        Row("tiny-api", "the same through the Python API", python_api("wordcount"), COUNTERS),
    ]),
    Race(inputs.words(200 * MB), [
        Row("wordcount", "wordcount, `-reduce sum`, 200 MB", folding, COUNTERS, 2, 3),
        Row("wordcount-combine", "wordcount with `-combine`", combining, COUNTERS),
        Row("wordcount-writables", "wordcount with Writables", writables, COUNTERS),
        Row("wordcount-api", "wordcount through the Python API", python_api("wordcount"), COUNTERS),
        Row("wordcount-python", "wordcount, 200 MB", folding, (PLAIN_WORDCOUNT,)),
        Row("wordcount-hadoop", "wordcount, 200 MB", folding, (JAVA_WORDCOUNT,)),
        Row("wordcount-duckdb", "wordcount, 200 MB", folding, (DUCKDB_WORDCOUNT,)),
    ]),
    Race(inputs.rows(6_000_000), [
        Row("keys", "sum per key, 6 M rows, 1.9 M keys", summing, peers("keys"), 2, 3),
        Row("keys-combine", "sum per key with `-combine`", summing_in_python, peers("keys")),
    ]),
    Race(inputs.sales(4_800_000, "csv", files=1), [
        Row("csv", "sum per town, one CSV file, 4.8 M rows", from_csv, peers("csv"), 1.6, 2.5),
    ]),
    Race(inputs.sales(2_400_000, "jsonl"), [
        Row("jsonl", "the same from JSON Lines, 2.4 M rows", from_json, peers("jsonl"), 2.5, 3.5),
        Row("dicts", "`jsonl`, but sparkmr alone shuffles whole rows", dicts, peers("jsonl")),
    ]),
    Race(inputs.sales(2_400_000, "jsonl"), [
        Row("money", "largest price per town, JSON Lines", dearest, peers("money"), 2, 3.5),
    ]),
    Race(inputs.sales(2_400_000, "parquet"), [
        Row("parquet", "sum per town, Parquet, 2.4 M rows", from_parquet,
            (rdd("parquet"), dataframe("parquet")), 4, 6),
    ]),
    Race(inputs.sales(2_400_000, "jsonl"), [
        Row("convert", "JSON Lines to Parquet, 2.4 M rows", converting,
            (rdd("convert"), dataframe("convert")), 2, 3),
    ]),
    Race(inputs.sales(4_800_000, "csv", files=1), [
        Row("aggregates-dataframe", AGGREGATES, aggregating, (dataframe("aggregates"),), 1, 2),
        Row("aggregates", AGGREGATES, aggregating, peers("aggregates")),
    ]),
    Race(inputs.Join(2_400_000), [
        Row("join-dataframe", JOIN, joining, (dataframe("join"),), 1, 2),
        Row("join", JOIN, joining, peers("join")),
    ]),
    Race(inputs.words(100 * MB), [
        Row("streaming", STREAMING, scripts, (streaming(MAPPER, REDUCER),), 2.2, 3),
        Row("streaming-unix", STREAMING, scripts, (unix(MAPPER, REDUCER),)),
    ]),
    Race(inputs.rows(6_000_000), ordered=True, rows=[
        Row("sort", SORT, cats, (streaming("cat", "cat"),), 2, 3),
        Row("sort-unix", SORT, cats, (unix("cat", "cat"),)),
    ]),
    Race(inputs.words(140, files=2), [
        Row("hdfs", "`hdfs dfs -get` in the sandbox", hdfs_get(),
            (hdfs_get("-Dunused=1", label="a JVM of its own"),), 3, 6),
    ]),
    Race(inputs.sales(4_800_000, "csv", files=1), [
        Row("decimals", "sum of prices as text, one CSV file", decimals, peers("decimals")),
    ]),
    Race(inputs.gzipped(inputs.words(100 * MB)), [
        Row("gzip", "wordcount, 100 MB in 8 gzip files", folding, COUNTERS),
    ]),
    Race(inputs.words(20 * MB), [
        Row("ten-steps", "ten steps with a shuffle each, 20 MB", python_api("ten-steps"),
            peers("ten-steps")),
    ]),
    Race(inputs.rows(6_000_000), [
        Row("median", "median per key, 6 M rows, 1.9 M keys", median, peers("median")),
    ]),
    Race(inputs.rows(6_000_000), ordered=True, rows=[
        Row("total-order", "sort into 4 parts, 200 MB", sorting,
            (rdd("total-order"), dataframe("total-order"))),
    ]),
    Race(inputs.words(200 * MB), [
        Row("filter", "map-only filter, 200 MB", filtering, peers("filter")),
    ]),
    Race(inputs.words(2_500_000, files=500), [
        Row("small-files", "wordcount, 500 files of 5 kB", folding, COUNTERS),
    ]),
    Race(inputs.epa(200 * MB), [
        Row("air-quality", "air quality, 200 MB", air_quality, peers("air-quality")),
    ]),
    # On 200 MB, mrjob alone would take about as long as the rest of the table.
    Race(inputs.words(20 * MB), [
        Row("wordcount-mrjob", "wordcount, 20 MB", folding, (MRJOB_WORDCOUNT,)),
    ]),
    # Reuse of workers shows only where tasks outnumber cores.
    Race(inputs.words(1 * MB, files=200), [
        Row("combinesplits", "wordcount, 200 files of 5 kB", combining, (unpacked,)),
        Row("jvmreuse", "the same with `-combinesplits 0`", unpacked, (unreused,)),
    ]),
]
# fmt: on
