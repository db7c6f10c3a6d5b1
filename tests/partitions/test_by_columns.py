"""-partitionBy, and what other tools read back."""

import datetime
import json
from decimal import Decimal

import duckdb
import pyarrow.dataset
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkmr import Job, JobError, Step
from sparkmr.formats.tables.folder_columns import folder_cells
from sparkmr.partitions.by_columns import folder_name

TEXTS = [
    "a=b/c",
    "..",
    "50%25",
    "a+b c",
    " é日本 ",
    "x:y*?#[]{}^\\'\"",
    "a,b",
    "\n\t",
    "NULL",
    "_x",
]
EVENTS = "year,month,item,n\n2024,05,tea,1\n2024,06,jam,2\n2023,05,oil,3\n2024,05,ink,4\n"
READ = "-input", "events.csv", "-inputformat", "csv", "-output", "out"


def tree(folder):
    parts = sorted(folder.rglob("part-*"))
    return {str(part.parent.relative_to(folder)): part.read_text() for part in parts}


@given(st.text(min_size=1, max_size=9), st.text(min_size=1, max_size=9))
def test_a_name_is_one_folder_that_gives_its_column_and_text_back(column, text):
    name = folder_name(column, text)
    assert "/" not in name and name.count("=") == 1
    assert folder_cells(f"/{name}/part", {column: str}) == {column: text}


@pytest.mark.parametrize("name", ["parquet", "csv", "jsonl"])
def test_spark_duckdb_pyarrow_and_sparkmr_read_the_same_values_back(spark, here, name):
    day = datetime.date(2024, 5, 1)
    rows = [
        {"n": number, "the text": text, "year": 2020 + number % 2, "day": day}
        for number, text in enumerate([*TEXTS, None])
    ]
    rows += [{"n": 98, "the text": "a", "year": None, "day": day}]
    pairs = spark.sparkContext.parallelize([(None, row) for row in rows], 2)
    Job(Step()).run(pairs, "out", output_format=name, partition_by=["the text", "year", "day"])

    def in_order(found):
        return sorted(({**row, "n": int(row["n"])} for row in found), key=lambda row: row["n"])

    others_name = name.removesuffix("l")
    by_spark = spark.read.format(others_name).option("header", True).load(str(here() / "out"))
    assert in_order(row.asDict() for row in by_spark.collect()) == rows
    query = f"FROM read_{others_name}('out/**/*.{name}', hive_partitioning = true)"
    assert in_order(duckdb.sql(query).to_arrow_table().to_pylist()) == rows
    by_arrow = pyarrow.dataset.dataset("out", format=others_name, partitioning="hive").to_table()
    assert in_order(by_arrow.to_pylist()) == [row | {"day": str(day)} for row in rows]
    ours = Job(Step(reducers=0), input_format=name).collect("out")
    assert in_order(row for _, row in ours) == rows


def test_a_conversion_leaves_the_columns_out_of_the_files(cli, here):
    folder = here({"events.csv": EVENTS})
    result = cli(*READ, "-outputformat", "csv", "-partitionBy", "year,month")
    assert "4 records in, 4 out" in result.err
    assert tree(folder / "out") == {
        "year=2023/month=05": "item,n\noil,3\n",
        "year=2024/month=05": "item,n\ntea,1\nink,4\n",
        "year=2024/month=06": "item,n\njam,2\n",
    }


def test_a_key_and_aggregates_get_their_names_and_types_first(cli, here):
    folder = here({"events.csv": EVENTS})
    code = "-map", 'yield (value["year"], value["month"]), value', "-reduce", "count, sum(n)"
    table = "-outputformat", "jsonl", "-outputColumns", "year, month int", "-partitionBy", "month"
    assert cli(*READ, *code, *table).code == 0
    assert json.loads(tree(folder / "out")["month=6"]) == {"year": "2024", "count": 1, "sum_n": 2}
    assert "month=5/" in cli(*READ, *code, *table, "-preview", 4).out


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        (Decimal("1.50"), "a=1.50"),
        (
            datetime.datetime.fromisoformat("2024-05-01T09:00+02:00"),
            "a=2024-05-01 07%3A00%3A00+00%3A00",
        ),
    ],
)
def test_other_kinds_of_cell(cell, name):
    assert folder_name("a", cell) == name


@pytest.mark.parametrize("cell", [[1], b"x", "x" * 300, "\udcff", "__HIVE_DEFAULT_PARTITION__"])
def test_what_no_reader_could_give_back_is_an_error(cell):
    with pytest.raises(JobError, match="cannot name a folder"):
        folder_name("a", cell)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-partitionBy", "yaer"], "names yaer, which no row has a cell for"),
        (["-partitionBy", "year,month,item,n"], "nothing is left to write"),
        (["-partitionBy", "item", "-Dsparkmr.output.folders.max=3"], "more than 3 folders"),
        (["-partitionBy", "year,year"], "a list of different names"),
        (["-partitionBy", "_year"], "hidden folders"),
        (["-partitionBy", "year", "-outputByKey"], "cannot both"),
    ],
)
def test_a_mistake_leaves_nothing(cli, here, words, message):
    folder = here({"events.csv": EVENTS})
    assert message in cli(*READ, "-outputformat", "csv", *words).err
    assert [file.name for file in folder.iterdir()] == ["events.csv"]


def test_it_needs_a_table_and_a_folder(offline, here):
    here({"events.csv": EVENTS})
    assert "needs -outputformat" in offline(*READ, "-partitionBy", "year").err
    assert "needs -output\n" in offline(*READ[:4], "-outputformat", "csv", "-partitionBy", "n").err


def test_a_key_that_looks_like_nested_partitions_gets_a_note(cli, here):
    folder = here(text="8\n")
    code = "-map", 'yield f"year=2020/month={value}", 1'
    assert "-partitionBy" in cli("-input", "text", "-output", "out", *code, "-outputByKey").err
    assert list(tree(folder / "out")) == ["year=2020%2Fmonth=8"]
