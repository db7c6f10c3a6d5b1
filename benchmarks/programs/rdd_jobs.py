"""The baselines: each job as one would write it on PySpark's RDDs, with default settings."""

from __future__ import annotations

import csv
import json
import statistics
import sys
from collections.abc import Iterable, Iterator
from decimal import Decimal
from operator import add

from pyspark import RDD, SparkConf, SparkContext
from pyspark.sql import SparkSession

AIR_QUALITY_HEADER = (
    "StationID_StationName\tMonth\tAverage CO Concentration\tAnnual Average CO Concentration"
)


def as_line(pair: tuple[object, object]) -> str:
    return f"{pair[0]}\t{pair[1]}"


def as_number(line: str) -> tuple[str, int]:
    name, number, _ = line.split("\t")
    return name, int(number)


def wordcount(lines: RDD[str]) -> RDD[str]:
    return lines.flatMap(str.split).map(lambda word: (word, 1)).reduceByKey(add).map(as_line)


def median(lines: RDD[str]) -> RDD[str]:
    return lines.map(as_number).groupByKey().mapValues(statistics.median).map(as_line)


def total(lines: RDD[str]) -> RDD[str]:
    return lines.map(as_number).reduceByKey(add).map(as_line)


def folded(lines: RDD[str]) -> RDD[str]:
    """Not idiomatic: what sparkmr would do if it gave reduceByKey single keys, and not buckets."""

    def fold(part: Iterable[str]) -> Iterable[tuple[str, int]]:
        sums: dict[str, int] = {}
        for line in part:
            name, number, _ = line.split("\t")
            sums[name] = sums.get(name, 0) + int(number)
        return sums.items()

    return lines.mapPartitions(fold).reduceByKey(add, 1).mapPartitions(sorted).map(as_line)


def json_total(lines: RDD[str]) -> RDD[str]:
    pairs = lines.map(json.loads).map(lambda event: (event["town"], event["amount"]))
    return pairs.reduceByKey(add).map(as_line)


def parquet_total(spark: SparkContext) -> RDD[str]:
    rows = SparkSession(spark).read.parquet("input").select("town", "amount").rdd
    return rows.map(tuple).reduceByKey(add).map(as_line)


def total_order(lines: RDD[str]) -> RDD[str]:
    pairs = lines.map(lambda line: tuple(line.split("\t", 1)))
    return pairs.sortByKey(numPartitions=4).map(as_line)


def matching(lines: RDD[str]) -> RDD[str]:
    return lines.filter(lambda line: "th" in line)


def pipe(lines: RDD[str], mapper: str, reducer: str) -> RDD[str]:
    pairs = lines.pipe(mapper, checkCode=True).map(lambda line: tuple(line.split("\t", 1)))
    return pairs.repartitionAndSortWithinPartitions().map("\t".join).pipe(reducer, checkCode=True)


def readings(lines: Iterable[str]) -> Iterator[tuple[tuple[str, str, str], tuple[Decimal, int]]]:
    for row in csv.reader(lines):
        if row[0] != "Date":
            month, _, year = row[0].split("/")
            yield (f"{row[2]}_{row[7]}", year, month), (Decimal(row[4]), 1)


def months_above(station: str, year: str, means: list[tuple[str, Decimal]]) -> Iterator[str]:
    annual = statistics.mean(mean for _, mean in means)
    for month, mean in means:
        if mean >= annual:
            yield f"{station}\t{month}/{year}\t{mean}\t{annual:.2f}"


def air_quality(lines: RDD[str]) -> RDD[str]:
    rows = (
        lines.mapPartitions(readings)
        .reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1]))
        .map(lambda pair: (pair[0][:2], (pair[0][2], round(pair[1][0] / pair[1][1], 2))))
        # One partition sorts without the two sampling passes of sortByKey.
        .groupByKey(1)
        .sortByKey()
        .flatMap(lambda pair: months_above(*pair[0], sorted(pair[1])))
    )
    return rows.mapPartitions(lambda table: [AIR_QUALITY_HEADER, *table])


JOBS = {
    "wordcount": wordcount,
    "median": median,
    "sum": total,
    "folded": folded,
    "jsonl": json_total,
    "total-order": total_order,
    "filter": matching,
    "pipe": pipe,
    "air-quality": air_quality,
}

if __name__ == "__main__":
    # The tests need pandas. PySpark would spend half a second on importing it, and never use it.
    sys.modules["pandas"] = None  # type: ignore[assignment]
    job, *arguments = sys.argv[1:]
    with SparkContext("local[*]", job, conf=SparkConf().set("spark.ui.enabled", "false")) as spark:
        if job == "parquet":
            result = parquet_total(spark)
        else:
            result = JOBS[job](spark.textFile("input"), *arguments)
        result.saveAsTextFile("output")
