"""Each job on PySpark's DataFrames, with its schema given and a shuffle partition for each core."""

import os
import sys

import records
from pyspark.sql import DataFrame, DataFrameReader, SparkSession
from pyspark.sql import functions as sql

SALES = "id long, town string, n long, price double, note string"
ROWS = "key string, number long, day string"


def count_words(read: DataFrameReader) -> DataFrame:
    words = read.text("input").select(sql.explode(sql.split("value", " ")).alias("word"))
    return words.groupBy("word").count()


def table_of(job: str, read: DataFrameReader) -> DataFrame:
    match job:
        case "wordcount":
            return count_words(read)
        case "keys":
            return read.csv("input", ROWS, sep="\t").groupBy("key").sum("number")
        case "csv":
            return read.csv("input", SALES, header=True).groupBy("town").sum("n")
        case "decimals":
            sales = read.csv("input", SALES.replace("double", "decimal(12, 2)"), header=True)
            return sales.groupBy("town").agg(sql.sum("price").cast("double"))
        case "aggregates":
            sales = read.csv("input", SALES.replace("double", "decimal(12, 2)"), header=True)
            return sales.groupBy("town").agg(
                sql.count("*"),
                sql.sum("price").cast("double"),
                sql.size(sql.collect_set("price")),
                sql.percentile("n", 0.75),
                sql.max_by("n", "n", 3).cast("string"),
            )
        case "join":
            orders = read.json("input/orders", "id long, item string, n long")
            people = read.csv("input/people", "id long, town string, name string", header=True)
            return people.join(orders, "id").select("town", "item")
        case "jsonl":
            return read.json("input", SALES).groupBy("town").sum("n")
        case "money":
            return read.json("input", SALES).groupBy("town").max("price")
        case "parquet":
            return read.parquet("input").groupBy("town").sum("n")
        case "median":
            return read.csv("input", ROWS, sep="\t").groupBy("key").agg(sql.median("number"))
        case "total-order":
            return (
                read.csv("input", ROWS, sep="\t")
                .repartitionByRange(4, "key")
                .sortWithinPartitions("key")
            )
        case "filter":
            return read.text("input").where(sql.col("value").contains("th"))
        case "ten-steps":
            counts = count_words(read)
            rotated = sql.expr("substring(word, 2) || left(word, 1)").alias("word")
            for _ in range(records.STEPS - 1):
                counts = counts.groupBy(rotated).agg(sql.sum("count").alias("count"))
            return counts
    raise ValueError(job)


def air_quality(read: DataFrameReader) -> None:
    cells = read.csv("input", ", ".join(f"c{n} string" for n in range(21)), header=True)
    month = sql.expr("c2 || '_' || c7"), sql.expr("right(c0, 4)"), sql.expr("left(c0, 2)")
    totals = cells.groupBy(*month).agg(sql.sum(sql.col("c4").cast("decimal(9, 1)")), sql.count("*"))
    records.write_months_above((row[:3], row[3:]) for row in totals.collect())


def run(job: str, read: DataFrameReader) -> None:
    if job == "convert":
        read.json("input", SALES).write.parquet("output")
    elif job == "air-quality":
        air_quality(read)
    else:
        table_of(job, read).write.csv("output", sep="\t")


if __name__ == "__main__":
    # The tests need pandas. PySpark would spend half a second on importing it, and never use it.
    sys.modules["pandas"] = None  # type: ignore[assignment]
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.memory": "3g",
        "spark.sql.shuffle.partitions": os.cpu_count(),
    }
    with SparkSession.builder.master("local[*]").config(map=settings).getOrCreate() as session:
        run(sys.argv[1], session.read)
