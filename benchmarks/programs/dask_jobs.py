"""Each job on Dask's bags, with their default scheduler: a process for each core."""

import glob
import statistics
import sys
from collections.abc import Callable
from operator import add, iadd, itemgetter
from typing import Any

import dask.bag
import records
from dask.bag import Bag


def fold(pairs: Bag, function: Callable[[Any, Any], Any], initial: Any = 0) -> Bag:
    """Fold each key's values. Dask's manual advises this over `groupby`."""
    return pairs.foldby(
        itemgetter(0), lambda so_far, pair: function(so_far, pair[1]), initial, function, initial
    )


def appended(values: list[Any], pair: tuple[Any, Any]) -> list[Any]:
    values.append(pair[1])
    return values


def count_words(lines: Bag) -> Bag:
    return lines.map(str.split).flatten().frequencies()


def pairs_of(job: str, lines: Bag) -> Bag:
    match job:
        case "wordcount":
            return count_words(lines)
        case "keys":
            return fold(lines.map(records.key_and_number), add)
        case "csv":
            return fold(lines.map_partitions(records.csv_numbers), add)
        case "decimals":
            return fold(lines.map_partitions(records.csv_prices), add).map(records.with_float)
        case "aggregates":
            groups = lines.map_partitions(records.csv_sales).foldby(
                itemgetter(0), appended, list, iadd, list
            )
            return groups.starmap(lambda town, sales: (town, records.five_aggregates(sales)))
        case "join":  # A bag is joined with something that fits in each process's memory.
            with open(glob.glob("input/people/*")[0]) as people:
                towns = list(records.csv_towns(people))
            joined = lines.map(records.json_item).join(towns, itemgetter(0))
            return joined.starmap(lambda person, order: (person[1], order[1]))
        case "jsonl":
            return fold(lines.map(records.json_number), add)
        case "money":
            return fold(lines.map(records.json_price), max)
        case "median":
            pairs = lines.map(records.key_and_number).starmap(lambda key, number: (key, (number,)))
            groups = fold(pairs, add, initial=())
            return groups.starmap(lambda key, numbers: (key, float(statistics.median(numbers))))
        case "ten-steps":
            counts = count_words(lines)
            for _ in range(records.STEPS - 1):
                counts = fold(counts.map(records.rotated), add)
            return counts
    raise ValueError(job)


def run(job: str) -> None:
    files = sorted(glob.glob("input/orders/*" if job == "join" else "input/*"))
    lines = dask.bag.read_text(files, blocksize=None if files[0].endswith(".gz") else "32MB")
    if job == "filter":
        lines.filter(lambda line: "th" in line).str.rstrip("\n").to_textfiles(
            "output/part-*", last_endline=True
        )
    elif job == "air-quality":
        readings = lines.map_partitions(records.readings)
        records.write_months_above(fold(readings, records.add_pairs, initial=(0, 0)).compute())
    else:
        result = pairs_of(job, lines).map(records.as_line)
        result.to_textfiles("output/part-*", last_endline=True)


if __name__ == "__main__":
    run(sys.argv[1])
