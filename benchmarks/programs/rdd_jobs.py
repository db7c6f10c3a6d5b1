"""Each job as one would write it on PySpark's RDDs, with default settings."""

import json
import statistics
import sys
from operator import add

import records
from pyspark import RDD, SparkConf, SparkContext
from pyspark.sql import SparkSession


def count_words(lines: RDD[str]) -> RDD:
    return lines.flatMap(str.split).map(lambda word: (word, 1)).reduceByKey(add)


def pairs_of(job: str, spark: SparkContext) -> RDD:
    lines = spark.textFile("input")
    match job:
        case "wordcount":
            return count_words(lines)
        case "keys":
            return lines.map(records.key_and_number).reduceByKey(add)
        case "csv":
            return lines.mapPartitions(records.csv_numbers).reduceByKey(add)
        case "decimals":
            return lines.mapPartitions(records.csv_prices).reduceByKey(add).map(records.with_float)
        case "aggregates":
            groups = lines.mapPartitions(records.csv_sales).groupByKey()
            return groups.mapValues(records.five_aggregates)
        case "join":
            towns = spark.textFile("input/people").mapPartitions(records.csv_towns)
            return towns.join(spark.textFile("input/orders").map(records.json_item)).values()
        case "jsonl":
            return lines.map(records.json_number).reduceByKey(add)
        case "money":
            return lines.map(records.json_price).reduceByKey(max)
        case "parquet":
            rows = SparkSession(spark).read.parquet("input").rdd
            return rows.map(lambda row: (row["town"], int(row["n"]))).reduceByKey(add)
        case "median":
            groups = lines.map(records.key_and_number).groupByKey()
            return groups.mapValues(lambda numbers: float(statistics.median(numbers)))
        case "total-order":
            return lines.map(lambda line: tuple(line.split("\t", 1))).sortByKey(numPartitions=4)
        case "ten-steps":
            counts = count_words(lines)
            for _ in range(records.STEPS - 1):
                counts = counts.map(records.rotated).reduceByKey(add)
            return counts
    raise ValueError(job)


def run(job: str, spark: SparkContext) -> None:
    if job == "filter":
        spark.textFile("input").filter(lambda line: "th" in line).saveAsTextFile("output")
    elif job == "convert":
        rows = spark.textFile("input").map(json.loads)
        SparkSession(spark).createDataFrame(rows).write.parquet("output")
    elif job == "air-quality":
        readings = spark.textFile("input").mapPartitions(records.readings)
        records.write_months_above(readings.reduceByKey(records.add_pairs).collect())
    else:
        pairs_of(job, spark).map(records.as_line).saveAsTextFile("output")


if __name__ == "__main__":
    # The tests need pandas. PySpark would spend half a second on importing it, and never use it.
    sys.modules["pandas"] = None  # type: ignore[assignment]
    conf = SparkConf().set("spark.ui.enabled", "false").setExecutorEnv("PYTHONPATH", sys.path[0])
    with SparkContext("local[*]", conf=conf) as context:
        run(sys.argv[1], context)
