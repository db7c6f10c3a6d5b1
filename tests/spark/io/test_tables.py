"""The four formats in which a record is a row."""

import csv
import json
import os
from collections import namedtuple
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkmr import Job, JobError, Step, UsageError
from sparkmr.formats.tables.cells import fit
from sparkmr.formats.tables.columns import parse_columns
from sparkmr.hadoop.writables import IntWritable, Text
from sparkmr.plain_values import to_json

FORMATS = ["jsonl", "csv", "parquet", "orc"]
NINE_DIGITS = "2024-01-01T00:00:00.000000001"
TEXTS = ['a,"b"', "two\r\nlines\n", "\r", " é\u2028\0 ", "\\n", "null", "1"]


@pytest.fixture
def written(spark, here):
    """Write each list of records from a task of its own, and return the rows that are read back."""

    def write(name, *tasks, folder=".", **options):
        here({f"in/{number}": f"{number}\n" for number in range(len(tasks))})
        job = Job(Step(map=lambda _, number: tasks[int(number)], reducers=0))
        conf = {"mapred.max.split.size": 0, "path": "the job's own"}
        job.run("in", "out", output_format=name, overwrite=True, conf=conf, **options)
        rows = []
        for part in sorted(here().glob(f"out/{folder}/part-m-0000?.{name}")):
            if name in ("parquet", "orc"):
                rows += [
                    row.asDict(True) for row in spark.read.load(f"file:{part}", name).collect()
                ]
                continue
            with open(part, newline="\n") as file:
                rows += csv.DictReader(file) if name == "csv" else map(json.loads, file)
        return rows

    return write


@pytest.fixture
def heading(offline, here):
    """The columns that -preview shows for the records of a snippet, or its error."""

    def preview(records, *flags, name="parquet"):
        here(text="x\n")
        words = ["-map", f"yield from [{records}]", "-numReduceTasks", 0, "-outputformat", name]
        result = offline("-input", "text", *words, *flags, "-preview", 1)
        if result.code:
            return result.err
        return " ".join(result.out.split("output: ")[1].splitlines()[1].split())

    return preview


@pytest.mark.parametrize(
    ("records", "names", "columns"),
    [
        ("('a', 1)", None, "key string value long"),
        ("(('a', 1), (2.5,))", None, "key1 string key2 long value1 double"),
        ("(None, {'a': 1}), ({'b': True}, None)", None, "a long b boolean"),
        ("('a', None)", None, "key string value null"),
        ("(1, {'a': [1]}), (2.5, {'b': {}})", None, "key double a array b struct"),
        ("('a', (1, 2))", "x,y,z", "x string y long z long"),
        ("('a', None), ('b', (1, 2))", "x,y,z", "x string y long z long"),
        ("(None, (1, 2))", "x,y", "x long y long"),
        ("('a', {'n': 1})", "town", "town string n long"),
        ("({'town': 'a'}, 1)", "n", "town string n long"),
        ("('a', {'n': 1})", "town, m date, n DOUBLE", "town string m date n double"),
        ("('a', {'n': 1, 'm': 2})", "town, n double, *", "town string n double m long"),
        ("(None, {'n': 1})", "*", "n long"),
        ("(2**63, decimal.Decimal('1.50'))", None, "key decimal(38,0) value decimal(38,2)"),
    ],
)
def test_the_columns_of_records(heading, records, names, columns):
    assert heading(records, *(["-outputColumns", names] if names else [])) == columns


@pytest.mark.parametrize(
    ("records", "names", "said"),
    [
        ("('a', 1)", "x", "has 2 cells to name, and -outputColumns names 1"),
        ("('a', 1)", "x,y,z", "has 2 cells to name, and -outputColumns names 3"),
        ("('a', {'n': 1})", "town,m,*", "names m, which no row has"),
        ("('a', {'key': 1})", None, "both have a cell named 'key'"),
        ("(None, {1: 1, '1': 2})", None, "the same as text"),
        ("(1, 1), ('a', 1)", None, "key holds both long and string"),
        ("(1, [1, 'a'])", None, "value.item holds both long and string"),
        ("(None, dict.fromkeys(range(2001)))", None, "more than 2,000 different names"),
        ("(1, [dict.fromkeys(range(2001))])", None, "more than 2,000 different names"),
        ("('a', 'n/a')", "x, y double", "'n/a' does not fit the column y"),
        ("(1, 2**53 + 1), (2, 0.5)", None, "does not fit the column value"),
        ("('a', 1)", "x, y doubel", "no such type: y doubel"),
        ("('a', 1)", "x, y decimal", "no such type"),
        ("('a', 1)", "x,x", "twice"),
        ("(None, {'a': 1, 'b': 2, 'ssn': 3})", "a,b", "some of a dict's cells, but not ssn"),
        ("('k', {'a': 1, 'ssn': 3})", "key,a", "but not ssn"),
        ("({'a': 1, 'ssn': 3}, 5)", "a,n", "but not ssn"),
        ("('a', 1)", "x,*,y", "* only at its end"),
        ("('a', 1)", "x,,y", "cannot hold"),
    ],
)
def test_records_that_are_no_table(heading, records, names, said):
    assert said in heading(records, *(["-outputColumns", names] if names else []))


@pytest.mark.parametrize(
    ("kind", "fitting", "result", "others"),
    [
        ("long", [" 7", 7.0, Decimal(7)], 7, [1.5, True, " ", "1_0", 2**63, "1e999999", [7]]),
        ("int", [7], 7, [2**31]),
        ("double", [7, "7.0"], 7.0, [2**53 + 1, str(2**53 + 1), False, "1e999", "seven"]),
        ("double", ["NaN", Decimal("NaN")], float("nan"), []),
        ("double", ["0.1", Decimal("0.1")], 0.1, ["1e-999"]),
        ("float", [7], 7.0, [1e39, 1e-60, 2**24 + 1]),
        ("decimal(3,2)", [1.1, "1.100"], Decimal("1.10"), [10, 1.234, float("nan")]),
        ("boolean", ["TRUE", True], True, [1, "yes"]),
        ("date", ["2024-02-29"], date(2024, 2, 29), ["2023-02-29", datetime(2024, 1, 1), 1]),
        ("timestamp", ["2024-01-01T01:00+01:00"], datetime(2024, 1, 1, tzinfo=UTC), [0]),
        ("timestamp_ntz", ["2024-01-01"], datetime(2024, 1, 1), ["2024-01-01T00:00Z"]),
        ("timestamp_ntz", ["2024-01-01T00:00:00.000000000"], datetime(2024, 1, 1), [NINE_DIGITS]),
        ("timestamp", [], None, [NINE_DIGITS]),
        ("string", [[1], b"[1]"], "[1]", ["\udcff"]),
        ("binary", ["\udcff"], b"\xff", [1]),
    ],
)
def test_what_fits_a_type(kind, fitting, result, others):
    column_type = parse_columns(f"c {kind}")["c"]
    assert repr(fit("c", [*fitting, None], column_type)) == repr([result] * len(fitting) + [None])
    for cell in others:
        with pytest.raises(JobError, match="does not fit"):
            fit("c", [cell], column_type)


@pytest.mark.parametrize("name", FORMATS)
def test_an_empty_cell_of_csv_is_a_null_in_a_typed_column(cli, here, name):
    here({"in.csv": "shop,price,day,note\na,1.5,2024-05-01,x\nb,,,\n"})
    types = "shop, price double, day date, note string"
    flags = ["-inputformat", "csv", "-outputformat", name, "-outputColumns", types]
    assert cli("-input", "in.csv", "-output", "out", *flags).code == 0
    last_row = "if value['shop'] == 'b': yield None, repr(list(value.values()))"
    missing = "" if name == "csv" else None
    read_back = cli("-input", "out", "-inputformat", name, "-map", last_row).lines
    assert read_back == [repr(["b", missing, missing, ""])]


@pytest.mark.parametrize("name", FORMATS)
def test_a_typed_column_that_no_row_has_gets_a_note(cli, here, name):
    here({"in.csv": "shop,amount\na,1\n"})
    flags = ["-input", "in.csv", "-inputformat", "csv", "-outputformat", name]
    misspelt = cli(*flags, "-output", "misspelt", "-outputColumns", "amuont int, *")
    assert misspelt.code == 0 and "all nulls; did you mean amount?" in misspelt.err
    assert "nulls" not in cli(*flags, "-output", "right", "-outputColumns", "amount int, *").err


@given(st.text("ab ,`(1)\n", max_size=12) | st.text(max_size=8))
def test_any_list_of_columns_is_read_or_refused(text):
    try:
        columns = parse_columns(text)
    except UsageError as refusal:
        assert "-outputColumns" in refusal.message
    else:
        assert all(name in text for name in columns)


@pytest.mark.parametrize("name", ["csv", "parquet", "orc"])
def test_one_schema_from_all_tasks_and_any_text_comes_back(written, name):
    first = [(text, {"n": 1}) for text in TEXTS]
    rows = written(name, first, [], [("z", {"note": "x", "n": 2.5})])
    one, other, null = ("1", "2.5", "") if name == "csv" else (1.0, 2.5, None)
    expected = [{"key": text, "n": one, "note": null} for text in TEXTS]
    assert repr(rows) == repr([*expected, {"key": "z", "n": other, "note": "x"}])


Point = namedtuple("Point", "x y")


@pytest.mark.parametrize("name", ["parquet", "orc"])
def test_types_come_back_through_our_own_reader(written, cli, name):
    row = {
        "cost": Decimal("1.50"),
        "price": 2**64,
        "a b.c": b"\xff",
        "day": date(1500, 2, 28) if name == "parquet" else date(2024, 2, 29),
        "at": datetime(2024, 11, 3, 6, 30, 0, 5, UTC),
        "clock": datetime(2024, 3, 10, 2, 30),
        "points": [{"x": 1.5, "tags": []}, None],
        "empty": {},
        "none": None,
    }
    written(name, [(None, row)])
    expected = repr(row | {"price": Decimal(2**64)})
    assert cli("-input", "out", "-inputformat", name, "-map", "yield None, value").lines == [
        expected
    ]


def test_other_values_become_plain_cells(written):
    value = numpy.float32(0.5), numpy.arange(2), Text("t"), IntWritable(3), Point(1, 2), {2, 1}
    value += (Decimal("0.12345678901234567890"), date(2024, 1, 2), range(2), {"d": Decimal("1.5")})
    (row,) = written("jsonl", [((), value)])
    assert list(row.values()) == [
        *(0.5, [0, 1], "t", 3, [1, 2], [1, 2]),
        *(0.12345678901234568, "2024-01-02", "range(0, 2)", {"d": 1.5}),
    ]
    assert "0.12345678901234567890" in Path("out/part-m-00000.jsonl").read_text()


def test_json_stays_utf8_and_keeps_what_a_double_would_not(written):
    times = numpy.array(["2020-01-01"], "datetime64[ns]")
    value = "\ud83d", b"\xff", pandas.NA, pandas.NaT, times[0], {1, "a"}
    rows = written("jsonl", [(0.5, value), (Decimal("12345678901234567890.12"), ())])
    assert list(rows[0].values())[1:] == [
        "\ud83d",
        "\udcff",
        None,
        None,
        "2020-01-01T00:00:00",
        [1, "a"],
    ]
    assert "12345678901234567890.12" in Path("out/part-m-00000.jsonl").read_text()


@pytest.mark.parametrize("name", ["parquet", "orc"])
def test_a_value_that_does_not_fit_fails_the_job_with_no_output(written, name):
    with pytest.raises(JobError, match="9007199254740993 does not fit"):
        written(name, [("a", 2**53 + 1)], [("b", 0.5)])
    assert os.listdir() == ["in"]


@pytest.mark.parametrize("name", FORMATS)
def test_a_folder_for_each_key_keeps_the_rows_order(written, name):
    records = [((f"day={n % 2}", "k"), str(9 - n)) for n in range(10)]
    options = {"output_by_key": True, "output_columns": "x,y", "folder": "day=1"}
    assert written(name, records, **options) == [{"x": "k", "y": y} for y in "86420"]


def test_each_csv_part_has_its_header_and_standard_output_has_one(cli, here):
    folder = here(events='{"town": "a,b", "n": 1}\n{"town": "c", "n": 2}\n' * 2)
    flags = ["-input", "events", "-inputformat", "jsonl", "-map", 'yield value["town"], value["n"]']
    flags += ["-reduce", "sum", "-outputformat", "csv", "-outputColumns", "town,total"]
    header, *rows = cli(*flags, "-numReduceTasks", 3).lines
    assert (header, sorted(rows)) == ("town,total\r", ['"a,b",2\r', "c,4\r"])
    assert "write: 3 of 3" in cli(*flags, "-numReduceTasks", 3, "-output", "out").err
    parts = [part.read_bytes() for part in folder.glob("out/part-r-0000?.csv")]
    assert [part.startswith(b"town,total\r\n") for part in parts] == [True] * 3


def test_pandas_duckdb_and_spark_read_a_parquet_folder_as_it_is(cli, spark, here):
    folder = here(text="a\t1\nb\t2\nc\t3\nbad\n")
    flags = ["-map", "town, n = value.split(); yield town, n", "-maxBadRecords", 1]
    flags += ["-outputformat", "parquet", "-outputColumns", "town string, total double"]
    assert cli("-input", "text", "-output", "out", *flags, "-numReduceTasks", 5).code == 0
    expected = [("a", 1.0), ("b", 2.0), ("c", 3.0)]
    assert sorted(pandas.read_parquet("out").itertuples(index=False)) == expected
    assert sorted(duckdb.sql("SELECT town, total FROM 'out/*.parquet'").fetchall()) == expected
    assert sorted(spark.read.parquet(f"file:{folder}/out").collect()) == expected


def test_what_pandas_writes_is_read(cli, here):
    here()
    times = pandas.to_datetime(["1970-01-02"]).as_unit("ns")
    pandas.DataFrame({"at": times, "kind": pandas.Categorical(["a"])}).to_parquet("in.parquet")
    result = cli("-input", "in.parquet", "-inputformat", "parquet", "-outputformat", "jsonl")
    assert result.lines == ['{"at": "1970-01-02T00:00:00", "kind": "a"}']


@pytest.mark.parametrize("name", FORMATS)
def test_no_rows(written, name):
    assert written(name, [], output_columns="a string, b") == []


def test_a_commands_text_takes_the_declared_types(cli, here):
    here(text="a\t1\n")
    flags = ["-mapper", "cat", "-outputformat", "jsonl", "-outputColumns", "k, n long"]
    assert cli("-input", "text", *flags).lines == ['{"k": "a", "n": 1}']


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["-outputformat", "json"], "give text, csv, jsonl"),
        (["-outputformat", "orc"], "standard output is plain text"),
        (["-outputColumns", "a,b"], "needs -outputformat"),
        (["-outputformat=orc", "-output=o", "-Dmapred.output.compress=true"], "-compress NAME"),
        (["-outputformat=csv", "-Dmapred.textoutputformat.separator=;"], "not for csv"),
    ],
)
def test_misuse(offline, here, words, said):
    here(text="a\n")
    result = offline("-input", "text", *words)
    assert result.code == 2 and said in result.err


def test_json_lines_keep_each_records_own_names_and_numbers(written):
    rows = [{"id": "}, {", "n": 1}, {"n": 0.5, "id": TEXTS, "more": [{}, {}]}, {}, {"n": 2**70}]
    assert repr(written("jsonl", [(None, row) for row in rows])) == repr(rows)
    assert repr(written("jsonl", [(None, row) for row in rows[2:]])) == repr(rows[2:])


def test_json_lines_with_types_have_those_columns_in_every_row(written):
    records = [(None, {"b": "1"}), (None, {"c": 0, "a": "x"})]
    rows = written("jsonl", records, output_columns="a string, b double, *")
    assert repr(rows) == repr([{"a": None, "b": 1.0}, {"c": 0, "a": "x", "b": None}])
    with pytest.raises(JobError, match="names d, which no row has"):
        written("jsonl", records, output_columns="d,*")


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.decimals() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(JSON_VALUES)
def test_json_is_strict_and_loses_no_digit(value):
    def expected(part):
        if isinstance(part, list):
            return list(map(expected, part))
        if isinstance(part, dict):
            return {name: expected(cell) for name, cell in part.items()}
        if type(part) not in (float, Decimal):
            return part
        number = Decimal(str(part))
        return number if number.is_finite() else "NaN" if number.is_nan() else str(number)

    read = json.loads(to_json(value), parse_float=Decimal, parse_constant=pytest.fail)
    assert read == expected(value)


@pytest.mark.parametrize("name", ["csv", "jsonl"])
def test_text_holds_any_mix_of_numbers(written, name):
    rows = written(name, [("a", 2**63 + 1)], [("b", 0.5)])
    assert [str(row["value"]) for row in rows] == ["9223372036854775809", "0.5"]


@pytest.mark.parametrize("reducers", [[], ["-numReduceTasks", 1], ["-numReduceTasks", 3]])
def test_with_no_code_a_job_converts(cli, here, reducers):
    rows = [f"k{n},{n}" for n in range(30, 0, -1)]
    files = {"in/1": rows[:5], "in/2": rows[5:]}  # Hadoop would read the larger one first.
    folder = here({name: "\n".join(["key,value", *part, ""]) for name, part in files.items()})
    flags = ["-input", "in", "-inputformat", "csv", "-outputformat", "csv", "-combinesplits", 0]
    result = cli(*flags, *reducers, "-output", "out")
    assert result.code == 0 and ("reduce" in result.err) == bool(reducers)
    parts = [part.read_text().split() for part in sorted(folder.glob("out/part-*"))]
    assert len(parts) == (reducers[1] if reducers else 2)
    assert all(part[0] == "key,value" and len(part) > 1 for part in parts)
    assert [row for part in parts for row in part[1:]] == rows


def test_a_record_that_is_no_row_is_not_offered_as_a_bad_record(cli, here):
    here(text="a,b\n1,2\n")
    flags = ["-input", "text", "-inputformat", "csv", "-outputformat", "csv"]
    error = cli(*flags, "-outputColumns", "a").err
    assert "but not b" in error and "line 2" in error and "-maxBadRecords" not in error
