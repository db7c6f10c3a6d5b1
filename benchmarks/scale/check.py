"""Hold a job's whole output against DuckDB's answer from the same input."""

from pathlib import Path

import duckdb

from benchmarks.outputs import check_key_order, parts
from benchmarks.process import Failure
from benchmarks.scale.cases import Case

RECORDS = "delim = '\t', columns = {id: 'TEXT', key: 'TEXT', number: 'INTEGER', text: 'TEXT'}"
LINES = "delim = '|', columns = {line: 'TEXT'}"


def check(case: Case, folder: Path) -> None:
    output = folder / "output"
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        files = folder / "input" / "*"
        if case.input.name == "events":
            reader = "read_parquet" if case.input.parquet else "read_json"
            database.execute(f"CREATE VIEW events AS FROM {reader}('{files}')")
        else:
            database.execute(f"CREATE VIEW records AS {_read(files, RECORDS)}")
        lines = f"SELECT concat_ws('\t', *COLUMNS(*)) AS line FROM ({case.expected})"
        expected, written = (
            database.sql(f"SELECT count(*), sum(hash(line)) FROM ({query})").fetchall()[0]
            for query in (lines, _read(output / "part-*", LINES))
        )
    if written != expected:
        raise Failure(f"its {written[0]} lines are not the {expected[0]} that DuckDB gives")
    if case.reducers:
        if len(parts(output)) != case.reducers:
            raise Failure(f"{len(parts(output))} part files from {case.reducers} reducers")
        check_key_order(output, across_parts="-totalOrder" in case.flags)


def _read(files: Path, layout: str) -> str:
    return f"FROM read_csv('{files}', {layout}, header = false, auto_detect = false)"
