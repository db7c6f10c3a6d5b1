"""What the rivals' programs do with one record, and the end of the air-quality job."""

import csv
import json
import os
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal

STEPS = 10
AIR_QUALITY_HEADER = (
    "StationID_StationName\tMonth\tAverage CO Concentration\tAnnual Average CO Concentration"
)

Month = tuple[str, str, str]
"""A station, a year and a month."""


def as_line(pair: tuple[object, object]) -> str:
    return f"{pair[0]}\t{pair[1]}"


def key_and_number(line: str) -> tuple[str, int]:
    name, number, _ = line.split("\t")
    return name, int(number)


def csv_numbers(lines: Iterable[str]) -> Iterator[tuple[str, int]]:
    return ((row[1], int(row[2])) for row in csv.reader(lines) if row[0] != "id")


def csv_prices(lines: Iterable[str]) -> Iterator[tuple[str, Decimal]]:
    return ((row[1], Decimal(row[3])) for row in csv.reader(lines) if row[0] != "id")


def csv_sales(lines: Iterable[str]) -> Iterator[tuple[str, tuple[int, str]]]:
    return ((row[1], (int(row[2]), row[3])) for row in csv.reader(lines) if row[0] != "id")


def five_aggregates(sales: Iterable[tuple[int, str]]) -> str:
    numbers, prices = zip(*sales)
    ordered = sorted(numbers)
    rank, quarters = divmod(3 * (len(ordered) - 1), 4)
    low, high = ordered[rank], ordered[min(rank + 1, len(ordered) - 1)]
    total = float(sum(map(Decimal, prices)))
    results = len(ordered), total, len(set(prices)), low + (high - low) * quarters / 4
    return "\t".join(map(str, [*results, ordered[:-4:-1]]))


def csv_towns(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    return ((int(row[0]), row[1]) for row in csv.reader(lines) if row[0] != "id")


def json_item(line: str) -> tuple[int, str]:
    row = json.loads(line)
    return row["id"], row["item"]


def json_number(line: str) -> tuple[str, int]:
    row = json.loads(line)
    return row["town"], int(row["n"])


def json_price(line: str) -> tuple[str, float]:
    row = json.loads(line)
    return row["town"], row["price"]


def with_float(pair: tuple[str, Decimal]) -> tuple[str, float]:
    return pair[0], float(pair[1])


def rotated(pair: tuple[str, int]) -> tuple[str, int]:
    """Move a word's first letter to its end, so that the word must be shuffled again."""
    word, count = pair
    return word[1:] + word[0], count


def readings(lines: Iterable[str]) -> Iterator[tuple[Month, tuple[Decimal, int]]]:
    for row in csv.reader(lines):
        if row[0] != "Date":
            month, _, year = row[0].split("/")
            yield (f"{row[2]}_{row[7]}", year, month), (Decimal(row[4]), 1)


def add_pairs(one: tuple[Decimal, int], other: tuple[Decimal, int]) -> tuple[Decimal, int]:
    return one[0] + other[0], one[1] + other[1]


def write_months_above(totals: Iterable[tuple[Month, tuple[Decimal, int]]]) -> None:
    """Write the air-quality table, from each month's sum and count."""
    years = defaultdict(list)
    for (station, year, month), (total, count) in sorted(totals):
        years[station, year].append((month, round(total / count, 2)))
    os.mkdir("output")
    with open("output/part-00000", "w") as table:
        print(AIR_QUALITY_HEADER, file=table)
        for (station, year), means in years.items():
            annual = statistics.mean(mean for _, mean in means)
            for month, mean in means:
                if mean >= annual:
                    print(f"{station}\t{month}/{year}\t{mean}\t{annual:.2f}", file=table)
