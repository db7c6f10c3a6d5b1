"""Checks on an output folder that do not hold it in memory."""

import os
import subprocess
from pathlib import Path

import duckdb

from benchmarks.process import Failure


def parts(output: Path) -> list[Path]:
    return sorted(output.glob("part-*"))


def fingerprint(output: Path) -> tuple[int, int]:
    """The bytes written and the sum of the lines' hashes, whatever their order and part file."""
    if any(part.suffix == ".parquet" for part in parts(output)):
        # Spark's own inference puts a row's columns in another order.
        query = "SELECT count(*), sum(hash(id, town, n, price, note)) FROM read_parquet(?)"
        return duckdb.execute(query, [f"{output}/part-*"]).fetchall()[0]
    size = total = 0
    for part in parts(output):
        size += part.stat().st_size
        with part.open("rb") as lines:
            total += sum(map(hash, lines))
    if not size:
        raise Failure("the output is empty")
    return size, total


def check_key_order(output: Path, across_parts: bool = True) -> None:
    """Check that the keys are in order, in all the parts together or in each by itself."""
    for files in [parts(output)] if across_parts else [[part] for part in parts(output)]:
        check = ["sh", "-c", """cat "$@" | sort -c -s -t "\t" -k1,1""", "sh", *map(str, files)]
        if subprocess.run(check, env={**os.environ, "LC_ALL": "C"}).returncode:
            raise Failure(f"the keys are out of order, from {files[0].name} on")
