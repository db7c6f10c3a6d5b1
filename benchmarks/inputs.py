"""Seeded inputs, made by DuckDB and kept under build/."""

import gzip
import hashlib
import random
import string
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Literal

import duckdb

from benchmarks.process import BUILD, scratch

SEED = 1
VOCABULARY = 200_000
WORDS_PER_LINE = 10
CSV = "FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE ''"

EPA_HEADER = (
    '"Date","Source","Site ID","POC","Daily Max 8-hour CO Concentration","Units",'
    '"Daily AQI Value","Local Site Name","Daily Obs Count","Percent Complete",'
    '"AQS Parameter Code","AQS Parameter Description","Method Code","CBSA Code","CBSA Name",'
    '"State FIPS Code","State","County FIPS Code","County","Site Latitude","Site Longitude"\n'
)
EPA_ROW = (
    '"%s","AQS","%d","1","%.1f","ppm","2","Station %d","24","100.0000","42101","Carbon monoxide",'
    '"093","99999","Made-up City, XX","32","Made-up State","003","Made-up","36.16396","-115.11393"'
)


@dataclass(frozen=True)
class Input:
    """Files of tab-separated lines. Line `i` is the SQL `columns`, in which `n` counts all lines.

    Eight files make eight equal splits under every contender's rule for splitting.
    """

    name: str
    columns: str
    lines: int
    files: int = 8
    header: str = ""
    parquet: bool = False
    """Whether the files are Parquet, with a row for each line. `columns` then names its cells."""
    gzip: bool = False

    def folder(self, scale: float) -> Path:
        """Make the files, unless they exist."""
        files = min(self.files, 2) if self.files * scale < 2 else round(self.files * scale)
        lines = max(files, round(self.lines * scale))
        recipe = hashlib.sha256(repr((self, SEED, VOCABULARY)).encode()).hexdigest()[:8]
        folder = BUILD / "inputs" / f"{self.name}-{lines}-{recipe}"
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with scratch() as draft:
                self._write(draft, lines, files).rename(folder)
        return folder

    def _write(self, draft: Path, lines: int, files: int) -> Path:
        whole, folder = draft / "whole", draft / "files"
        query = f"SELECT {self.columns} FROM (SELECT range AS i, {lines} AS n FROM range({lines}))"
        folder.mkdir()
        if self.parquet:
            for number in range(files):
                share = f"{query} WHERE i * {files} // n = {number}"
                _database().sql(f"COPY ({share}) TO '{folder}/{number:05}.parquet'")
            return folder
        _database().sql(f"COPY ({query}) TO '{whole}' ({CSV})")
        with whole.open("rb") as source:
            for number in range(files):
                count = lines * (number + 1) // files - lines * number // files
                path = folder / f"{number:05}.txt"
                with gzip.open(f"{path}.gz", "wb", 1) if self.gzip else path.open("wb") as file:
                    file.write(self.header.encode())
                    file.writelines(islice(source, count))
        return folder


@dataclass(frozen=True)
class Join:
    """Two inputs, as the subfolders `people` and `orders`. One order in eleven has no person."""

    orders: int

    def folder(self, scale: float) -> Path:
        cells = "i, 'town' || roll(i, 1) % 10000, token(i, 2)"
        people = Input("people", f"concat_ws(',', {cells})", self.orders // 4, 1, "id,town,name\n")
        members = "'id', roll(i, 1) % (n * 11 // 40), 'item', token(i, 3), 'n', roll(i, 2) % 1000"
        orders = Input("orders", f"json_object({members})::TEXT", self.orders)
        folder = orders.folder(scale).with_suffix(".join")
        folder.mkdir(exist_ok=True)
        for each in (people, orders):
            (folder / each.name).unlink(missing_ok=True)
            (folder / each.name).symlink_to(each.folder(scale))
        return folder


@cache
def _database() -> duckdb.DuckDBPyConnection:
    dice = random.Random(SEED)
    vocabulary: dict[str, None] = {}
    while len(vocabulary) < VOCABULARY:
        vocabulary["".join(dice.choices(string.ascii_lowercase, k=dice.randint(3, 9)))] = None
    database = duckdb.connect()
    database.execute("SET enable_progress_bar = false")
    text = " ".join(vocabulary)
    database.execute("CREATE TABLE vocabulary AS SELECT string_split(?, ' ')", [text])
    # A hash of the line's number, unlike random(), does not depend on how threads share the work.
    database.execute(f"CREATE MACRO roll(i, die) AS hash((({SEED}::BIGINT << 40) + i) * 16 + die)")
    database.execute("CREATE MACRO token(i, die) AS lpad(hex(roll(i::BIGINT, die)), 16, '0')")
    # A rank whose logarithm is uniform follows Zipf's law.
    rank = f"floor(pow({VOCABULARY + 1}, roll(i, die) / pow(2, 64)))::INTEGER"
    database.execute(f"CREATE MACRO word(i, die) AS (FROM vocabulary)[{rank}]")
    return database


def words(size: int, files: int = 8) -> Input:
    """About `size` bytes of Zipf-distributed words, which average seven bytes with their blank."""
    line = ", ".join(f"word(i, {die})" for die in range(WORDS_PER_LINE))
    return Input("words", f"concat_ws(' ', {line})", size // (7 * WORDS_PER_LINE), files)


def rows(lines: int) -> Input:
    """Key, number and date, in 35 bytes. Keys are drawn from a third as many as there are lines."""
    key = "token(roll(i, 0) % (n // 3 + 1), 1)"
    date = "DATE '2020-01-01' + (roll(i, 3) % 1000)::INTEGER"
    return Input("rows", f"{key}, roll(i, 2) % 1000000, {date}", lines)


def records(size: int, width: int = 100, files: int = 8) -> Input:
    """A unique id, a key that about ten lines share, a number and text, in `width` bytes."""
    key = "token(roll(i, 1) % (n // 10 + 1), 2)"
    text = f"repeat(token(i, 4) || token(i, 5), {width // 32})[:{width - 42}]"
    columns = f"token(i, 0), {key}, 100000 + roll(i, 3) % 900000, {text}"
    return Input("records", columns, size // width, files)


def events(lines: int, parquet: bool = False) -> Input:
    """An id, one of 10,000 towns, a number and a date. As JSON, each takes 88 bytes."""
    cells = {
        "id": "token(i, 0)",
        "town": "token(roll(i, 1) % 10000, 2)",
        "amount": "(100000 + roll(i, 3) % 900000)::BIGINT",
        "day": "(DATE '2020-01-01' + (roll(i, 4) % 1000)::INTEGER)::TEXT",
    }
    if parquet:
        columns = ", ".join(f'{cell} AS "{name}"' for name, cell in cells.items())
    else:
        members = ", ".join(f"'{name}', {cell}" for name, cell in cells.items())
        columns = f"json_object({members})::TEXT"
    return Input("events", columns, lines, parquet=parquet)


def sales(lines: int, form: Literal["csv", "jsonl", "parquet"], files: int = 8) -> Input:
    """An id, one of 10,000 towns, a number, a price and a note. One note in ten holds a comma."""
    cells = {
        "id": "i",
        "town": "'town' || roll(i, 1) % 10000",
        "n": "(roll(i, 2) % 1000)::BIGINT",
        "price": "(1 + roll(i, 3) % 99999)::DOUBLE / 100",
        "note": "token(i, 4)[:5] || if(roll(i, 5) % 10 = 0, ', ', '-') || token(i, 6)[:4]",
    }
    if form == "parquet":
        columns = ", ".join(f'{cell} AS "{name}"' for name, cell in cells.items())
        return Input("sales", columns, lines, files, parquet=True)
    if form == "jsonl":
        members = ", ".join(f"'{name}', {cell}" for name, cell in cells.items())
        return Input("sales", f"json_object({members})::TEXT", lines, files)
    cells["note"] = f"""regexp_replace({cells["note"]}, '.*,.*', '"\\0"')"""
    columns = f"concat_ws(',', {', '.join(cells.values())})"
    return Input("sales", columns, lines, files, header=",".join(cells) + "\n")


def gzipped(plain: Input) -> Input:
    return replace(plain, gzip=True)


def epa(size: int) -> Input:
    """Made-up daily CO readings in EPA's layout, two years for each station."""
    date = "strftime(DATE '2022-01-01' + (i % 730)::INTEGER, '%m/%d/%Y')"
    cells = f"{date}, 320030000 + i // 730, roll(i, 0) % 20 / 10, i // 730"
    return Input("epa", f"printf('{EPA_ROW}', {cells})", size // 200, header=EPA_HEADER)
