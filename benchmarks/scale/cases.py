"""The jobs, each with the SQL that gives its output."""

from dataclasses import dataclass

from benchmarks.contenders import TOTAL
from benchmarks.inputs import Input, events, records

GB = 1_000_000_000
RECORDS = records(2 * GB)


@dataclass(frozen=True)
class Case:
    name: str
    job: str
    flags: tuple[str, ...]
    # Over the table records(id, key, number, text), or events(id, town, amount, day).
    expected: str
    input: Input = RECORDS
    reducers: int = 1
    # A limit on open files. A case that has one is about a count, and runs at one size.
    open_files: int | None = None


def mapping(code: str) -> tuple[str, str]:
    return "-map", f'id, name, number, text = value.split("\\t")\n{code}'


SUM = *mapping("yield name, int(number)"), "-reduce", "sum"
SUMS = "SELECT key, sum(number) FROM records GROUP BY key"
# The checksum shows that every value arrived whole, and keeps the output small.
CHECKSUM = "-reduce", "yield key, sum(int(v[:4], 16) + len(v) for v in values)"
CHECKSUM_SQL = "sum(('0x' || text[:4])::INTEGER + strlen(text))"
BY_TOWN = "-map", 'yield value["town"], value["amount"]', "-reduce", "sum"
TOWN_SUMS = "SELECT town, sum(amount) FROM events GROUP BY town"
PASS_ON = "-combine", "for v in values: yield key, v"
AWK_SUM = (
    'awk \'$1 "" != key { if (NR > 1) print key "\\t" sum; key = $1 ""; sum = 0 } { sum += $2 }'
    ' END { print key "\\t" sum }\''
)

CASES = [
    Case(
        "map-only",
        "keep a tenth of the lines",
        mapping('if number.endswith("7"): yield value, None'),
        "SELECT * FROM records WHERE number % 10 = 7",
        reducers=0,
    ),
    Case("stock-reducer", "sum per key, 2 M keys", SUM, SUMS),
    Case(
        "combiner",
        "the same with a Python combiner",
        (*mapping("yield name, int(number)"), "-combine", TOTAL, "-reduce", TOTAL),
        SUMS,
    ),
    Case(
        "no-combiner",
        "group the text by key",
        (*mapping("yield name, text"), *CHECKSUM),
        f"SELECT key, {CHECKSUM_SQL} FROM records GROUP BY key",
    ),
    Case("streaming", "`cut` to `awk`", ("-mapper", "cut -f2-", "-reducer", AWK_SUM), SUMS),
    Case(
        "hot-key",
        "60 M values under one key",
        (*mapping('for v in id, name, number: yield "hot", v'), *CHECKSUM),
        f"SELECT 'hot', {CHECKSUM_SQL}"
        " FROM (SELECT unnest([id, key, number::TEXT]) AS text FROM records)",
    ),
    Case(
        "hot-median",
        "the median of 60 M values under one key",
        (
            *mapping('for start in 0, 2, 4: yield "hot", int(id[start : start + 12], 16)'),
            *("-reduce", "median"),
        ),
        "SELECT 'hot', median(('0x' || id[start + 1 : start + 12])::BIGINT::DOUBLE)"
        " FROM records, (VALUES (0), (2), (4)) AS starts(start)",
    ),
    Case(
        "hot-distinct",
        "a distinct count of 60 M texts under one key",
        (*mapping('for v in id, id[::-1], text[:16]: yield "hot", v'), "-reduce", "distinct"),
        "SELECT 'hot', count(DISTINCT text)"
        " FROM (SELECT unnest([id, reverse(id), text[:16]]) AS text FROM records)",
    ),
    Case(
        "distinct-keys",
        "sum per key, 20 M keys, all distinct",
        (*mapping("yield id, int(number)"), "-reduce", "sum"),
        "SELECT id, number FROM records",
    ),
    Case(
        "idle-combiner",
        "a combiner that does not shrink, 16 keys",
        (*mapping("yield id[0], text"), *PASS_ON, *CHECKSUM),
        f"SELECT id[1], {CHECKSUM_SQL} FROM records GROUP BY ALL",
    ),
    Case(
        "large-values",
        "1 MB values, 16 keys",
        (*mapping("yield id[0], text"), *CHECKSUM),
        f"SELECT id[1], {CHECKSUM_SQL} FROM records GROUP BY ALL",
        input=records(2 * GB, width=1_000_000),
    ),
    Case(
        "jsonl",
        "sum per key from JSON Lines",
        ("-inputformat", "jsonl", *BY_TOWN),
        TOWN_SUMS,
        input=events(23_000_000),
    ),
    Case(
        "parquet",
        "the same from Parquet",
        ("-inputformat", "parquet", "-inputColumns", "town,amount", *BY_TOWN),
        TOWN_SUMS,
        input=events(80_000_000, parquet=True),
    ),
    Case(
        "total-order",
        "sort into 4 parts",
        ("-mapper", "cat", "-totalOrder"),
        "SELECT * FROM records",
        reducers=4,
    ),
    Case(
        "many-files",
        "20,000 files, `ulimit -n 1024`",
        SUM,
        SUMS,
        input=records(GB // 50, files=20_000),
        open_files=1024,
    ),
    Case(
        "many-reducers",
        "1,000 reducers, `ulimit -n 1024`",
        (*mapping("yield name, text"), *CHECKSUM),
        f"SELECT key, {CHECKSUM_SQL} FROM records GROUP BY key",
        input=records(GB // 5),
        reducers=1000,
        open_files=1024,
    ),
]
