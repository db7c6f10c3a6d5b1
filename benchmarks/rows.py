"""The rows of the table: what races what, on which input, and the ratio that it should reach."""

from dataclasses import dataclass

from benchmarks import inputs
from benchmarks.contenders import (
    BY_TOWN,
    DUCKDB_WORDCOUNT,
    JAVA_WORDCOUNT,
    MAPPER,
    MRJOB_WORDCOUNT,
    PLAIN_WORDCOUNT,
    REDUCER,
    TOTAL,
    Contender,
    pyspark,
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
    theirs: Contender
    target: float | None = None
    goal: float | None = None


@dataclass(frozen=True)
class Race:
    """Rows whose contenders all write the same lines, and so can share their runs."""

    input: inputs.Input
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
many_tasks = sparkmr("-map", SPLIT, "-reduce", "sum", "-combinesplits", "0")
unpacked = sparkmr(*WORDCOUNT, "-combinesplits", "0", label="sparkmr `-combinesplits 0`")
unreused = sparkmr(
    *WORDCOUNT, "-combinesplits", "0", "-jvmreuse", "1", label="the same with `-jvmreuse 1`"
)
median = sparkmr(
    *("-setup", "from statistics import median", "-numReduceTasks", "auto"),
    *("-map", NUMBERS, "-reduce", "yield key, median(values)"),
)
summing = sparkmr("-map", NUMBERS, "-combine", TOTAL, "-reduce", TOTAL)
filtering = sparkmr("-map", 'if "th" in value: yield value, None', "-numReduceTasks", "0")
from_json = sparkmr("-inputformat", "jsonl", *BY_TOWN)
from_parquet = sparkmr("-inputformat", "parquet", "-inputColumns", "town,amount", *BY_TOWN)
sorting = sparkmr(
    "-map", 'yield tuple(value.split("\\t", 1))', "-totalOrder", "-numReduceTasks", "4"
)
air_quality = sparkmr("run", "air-quality")
scripts = sparkmr("-mapper", MAPPER, "-reducer", REDUCER)
cats = sparkmr("-mapper", "cat", "-reducer", "cat")

rdd_wordcount = pyspark("reduceByKey", "wordcount")
rdd_median = pyspark("groupByKey", "median")
rdd_sum = pyspark("reduceByKey", "sum")
rdd_folded = pyspark("reduceByKey", "folded", note=", folded in a dict and sorted")
rdd_json = pyspark("reduceByKey", "jsonl")
rdd_parquet = pyspark("reduceByKey", "parquet")
rdd_sorting = pyspark("sortByKey", "total-order")
rdd_filter = pyspark("filter", "filter")
rdd_air_quality = pyspark("reduceByKey", "air-quality")
rdd_scripts = pyspark("pipe", "pipe", MAPPER, REDUCER)

STREAMING = "Streaming wordcount, 100 MB"
SORT = "Streaming sort, 200 MB, 2 M keys"

# fmt: off
RACES = [
    Race(inputs.words(200 * MB), [
        Row("wordcount", "wordcount, `-combine`, 200 MB", combining, rdd_wordcount, 2, 3),
        Row("wordcount-writables", "the same with Writables", writables, rdd_wordcount, 1.6, 2.5),
        Row("wordcount-sum", "the same with `-reduce sum`", folding, rdd_wordcount, 2.2, 3),
        Row("wordcount-python", "wordcount, `-combine`, 200 MB", combining, PLAIN_WORDCOUNT),
        Row("wordcount-hadoop", "wordcount, `-combine`, 200 MB", combining, JAVA_WORDCOUNT),
        Row("wordcount-duckdb", "wordcount, `-combine`, 200 MB", combining, DUCKDB_WORDCOUNT),
    ]),
    Race(inputs.words(200 * MB, files=200), [
        Row("many-tasks", "wordcount, 200 map tasks, 1 reducer", many_tasks, rdd_wordcount),
    ]),
    # On 200 MB, mrjob alone would take about as long as the rest of the table.
    Race(inputs.words(20 * MB), [
        Row("wordcount-mrjob", "wordcount, `-combine`, 20 MB", combining, MRJOB_WORDCOUNT),
    ]),
    Race(inputs.rows(6_000_000), [
        Row("median", "median per key, 6 M rows, 2 M keys", median, rdd_median, 1.5, 2.5),
    ]),
    Race(inputs.rows(6_000_000), [
        Row("sum", "sum per key, 6 M rows, 2 M keys", summing, rdd_sum, 1.6, 3),
        Row("sum-folded", "sum per key, 6 M rows, 2 M keys", summing, rdd_folded),
    ]),
    Race(inputs.events(2_300_000), [
        Row("jsonl", "sum per key, 200 MB of JSON Lines", from_json, rdd_json, 1, 2),
    ]),
    Race(inputs.events(8_000_000, parquet=True), [
        Row("parquet", "sum per key, 200 MB of Parquet", from_parquet, rdd_parquet, 1, 2),
    ]),
    Race(inputs.rows(6_000_000), ordered=True, rows=[
        Row("total-order", "sort into 4 parts, 200 MB", sorting, rdd_sorting, 1, 2),
    ]),
    Race(inputs.words(200 * MB), [
        Row("filter", "map-only filter, 200 MB", filtering, rdd_filter, 1.3, 2),
    ]),
    Race(inputs.words(10 * MB, files=2000), [
        Row("small-files", "wordcount, 2,000 files of 5 kB", combining, rdd_wordcount, 10, 25),
    ]),
    Race(inputs.words(140, files=2), [
        Row("start-up", "wordcount, two one-line files", combining, rdd_wordcount, 2.4, 3.5),
    ]),
    Race(inputs.epa(200 * MB), [
        Row("air-quality", "air quality, 200 MB", air_quality, rdd_air_quality, 1, 1.5),
    ]),
    Race(inputs.words(100 * MB), [
        Row("streaming-pipe", STREAMING, scripts, rdd_scripts, 3.5),
        Row("streaming-unix", STREAMING, scripts, unix(MAPPER, REDUCER), 0.85),
        Row("streaming-hadoop", STREAMING, scripts, streaming(MAPPER, REDUCER), 1.8, 2.5),
    ]),
    Race(inputs.rows(6_000_000), ordered=True, rows=[
        Row("sort-unix", SORT, cats, unix("cat", "cat")),
        Row("sort-hadoop", SORT, cats, streaming("cat", "cat"), 1.6, 2.5),
    ]),
    # Reuse shows only where tasks outnumber cores, so it is measured with a task for each file.
    Race(inputs.words(1 * MB, files=200), [
        Row("combinesplits", "wordcount, 200 files of 5 kB", combining, unpacked),
        Row("jvmreuse", "the same with `-combinesplits 0`", unpacked, unreused),
    ]),
]
# fmt: on
