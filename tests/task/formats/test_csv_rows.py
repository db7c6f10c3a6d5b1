import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import chain, islice, repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkmr import Job, JobError, Step
from sparkmr.plan.input_formats import CSV, TSV
from sparkmr.task.formats.blocks import BadRecord
from sparkmr.task.formats.csv_rows import read_rows

PEOPLE = [{"name": "Ann", "age": "31", "city": "Oslo"}, {"name": "Bo", "age": "4", "city": "Rome"}]
PLAIN = "name,age,city\nAnn,31,Oslo\nBo,4,Rome\n"


def numbered(text, input_format=CSV, counts=None):
    lines = io.StringIO(text, newline="") if isinstance(text, str) else text
    blocks = ([line] for line in lines)
    found = []
    for row in read_rows(blocks, input_format, 1 << 28, Counter() if counts is None else counts):
        if isinstance(row, BadRecord):
            raise row.error
        found.append(row)
    return found


def notes(text):
    numbered(text, counts=(counts := Counter()))
    return {name: amount for (_, name), amount in counts.items()}


def rows(text, input_format=CSV):
    return [row for _, row in numbered(text, input_format)]


def failure(text, input_format=CSV):
    with pytest.raises(JobError) as caught:
        rows(text, input_format)
    return caught.value


SAME_TABLE = {
    "plain": PLAIN,
    "no last line end": PLAIN.rstrip(),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "bom": "\ufeff" + PLAIN,
    "bom and quotes": '\ufeff"name","age","city"\n"Ann","31","Oslo"\n"Bo","4","Rome"\n',
    "blank rows": "\n \n" + PLAIN.replace("\n", "\n\n"),
    "many blank rows": "\n" * 100 + PLAIN,
    "rows of empty cells": ',,\n"","",""\n' + PLAIN + ",,\n ,,\t\n,,,,,\n",
    "empty cells at the end": PLAIN.replace("\n", ",,\n"),
    "empty cells past the header": "name,age,city\nAnn,31,Oslo,,\nBo,4,Rome,\n",
    "space after the separator": PLAIN.replace(",", ", "),
    "title": "Staff\n" + PLAIN,
    "padded title": "Staff list,,\n,,\n" + PLAIN,
    "title with a comma": "Staff, 2024\n" + PLAIN,
    "title as wide as the table": "Staff, by age, 2024\n" + PLAIN,
    "quoted title": '"Staff,2024","",""\n' + PLAIN,
    "several titles": "Staff\nExported:,2024-01-05\n\n" + PLAIN,
    "joined": "name,age,city\nAnn,31,Oslo\nname,age,city\nBo,4,Rome\n",
    "joined with a bom": 'name,age,city\nAnn,31,Oslo\n\ufeff"name","age","city"\nBo,4,Rome\n',
    "joined in another order": "name,age,city\nAnn,31,Oslo\ncity,name,age\nRome,Bo,4\n",
    "joined with titles": "Staff\nname,age,city\nAnn,31,Oslo\nStaff\nname,age,city\nBo,4,Rome\n",
}


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_ways_to_save_one_table(text, separator):
    assert rows(re.sub(",(?! )", separator, text)) == PEOPLE


@pytest.mark.parametrize("separator", ",;\t|")
def test_excel_names_the_separator(separator):
    assert rows(f"sep={separator}\r\n" + PLAIN.replace(",", separator)) == PEOPLE


@pytest.mark.parametrize(
    "text, expected",
    [
        ("a;b\n1,5;2,5\n", [{"a": "1,5", "b": "2,5"}]),
        ("Data, 2024\na;b\nx;1,5\ny;2,5\n", [{"a": "x", "b": "1,5"}, {"a": "y", "b": "2,5"}]),
        ("name, full;age\nLee, Ann;3\n", [{"name, full": "Lee, Ann", "age": "3"}]),
        ("name,tags\nAnn,a;b;c\n", [{"name": "Ann", "tags": "a;b;c"}]),
        ("a,b;c\n1,2\n3,4\n", [{"a": "1", "b;c": "2"}, {"a": "3", "b;c": "4"}]),
        ("a\tb\nx, y; z\t2\n", [{"a": "x, y; z", "b": "2"}]),
    ],
)
def test_other_separators_in_cells_are_text(text, expected):
    assert rows(text) == expected


@pytest.mark.parametrize(
    "title", ["Staff list\n", "Staff,,\n", "Staff\n\n", "All staff, by city\n"]
)
def test_title_above_a_table_of_words(title):
    assert rows(title + "name,city,land\nAnn,Oslo,NO\n") == [
        {"name": "Ann", "city": "Oslo", "land": "NO"}
    ]


def test_a_row_is_numbered_by_the_line_where_it_starts():
    assert numbered('Staff list\n\nname,note\nAnn,"a,\r\n\r\n""b"""\n\nBo,c\n') == [
        (4, {"name": "Ann", "note": 'a,\r\n\r\n"b"'}),
        (8, {"name": "Bo", "note": "c"}),
    ]


@pytest.mark.parametrize(
    "text, expected",
    [
        ("a,b,c\n1\n1,2\n", [{"a": "1", "b": "", "c": ""}, {"a": "1", "b": "2", "c": ""}]),
        ("name\nAnn\n\nBo\n", [{"name": "Ann"}, {"name": "Bo"}]),
        ('name\n"Lee, Ann"\nx;y\nBo\n', [{"name": "Lee, Ann"}, {"name": "x;y"}, {"name": "Bo"}]),
        (",value\n0,x\n", [{"_c0": "0", "value": "x"}]),
        ('"first\nname",age\nAnn,3\n', [{"first\nname": "Ann", "age": "3"}]),
        ("land,2023,2024\nNO,1,2\n", [{"land": "NO", "2023": "1", "2024": "2"}]),
        ("first name, city\nAnn,Oslo\n", [{"first name": "Ann", "city": "Oslo"}]),
        ("a,b\na,1\n,2\n", [{"a": "a", "b": "1"}, {"a": "", "b": "2"}]),
        (' a ,b\n x ,5" disk\n', [{"a": " x ", "b": '5" disk'}]),
        ('a\tb\n"two\nlines"\t1\n', [{"a": "two\nlines", "b": "1"}]),
        ("land,1/22/20,1/23/20\nNO,1,2\n", [{"land": "NO", "1/22/20": "1", "1/23/20": "2"}]),
        ("page,50%,q1\nhome,12,a1\n", [{"page": "home", "50%": "12", "q1": "a1"}]),
        ('sep=|\na|b\n1|"x\n2|y"\n', [{"a": "1", "b": "x\n2|y"}]),
        ("a,b\ncaf\udce9,1\n", [{"a": "caf\udce9", "b": "1"}]),
    ],
)
def test_odd_shapes(text, expected):
    assert rows(text) == expected


@pytest.mark.parametrize("text", ["", "\ufeff", "\n,,\n", "sep=;\n", "a,b\n", "name"])
def test_no_rows(text):
    assert rows(text) == []


def test_huge_cell():
    cell = "x" * 3_000_000
    assert rows(f"a,b\n{cell},1\n") == [{"a": cell, "b": "1"}]


@pytest.mark.parametrize(
    "text, line",
    [
        ("a,b\n1,2\n3,4,5\n", 3),
        ("a,b\n1,2,3\n4,5,6\n7,8,9\n", 2),
        ("name,city\nAnn,Oslo,NO\nBo,Rome,IT\n", 2),
        ("first name,age\n\nAnn,none,x\nBo,4,y\n", 3),
        ("name, city\nAnn,Oslo,NO\nBo,Rome,IT\n", 2),
        ("a,b,\n1,2,3\n", 2),
        ("name\nAnn,Lee\nBo,Ray\n", 2),
        ("full name\nLee, Ann\nRay, Bo\n", 2),
        ("full name\nAnn\nBo,Ray\nCy\n", 3),
        ("full name\nAnn\nBo,Ray\n", 3),
        ("unit price\n1,5\n2,5\n", 2),
        ("Sales by year\nland;2023\nNO;1\n", 2),
    ],
)
def test_a_wide_row_fails_and_never_becomes_the_header(text, line):
    error = failure(text)
    assert "more cells than the header" in error.message
    assert error.position == f"line {line}"


@pytest.mark.parametrize(
    "text, cause, line",
    [
        ("a,b,a\n1,2,3\n", "2 columns named 'a'", 1),
        ('a,b\n1,2\n3,"open\n5,6\n', "quote", 3),
        ('a,b\n1,"open\n"3","4"\n', "quote", 2),
        ('"a,b\n1,2\n', "quote", 1),
        ('Staff list\n"a,b\n1,2\n3,4\n', "quote", 2),
        ("2023-01-05,York,100\n2023-01-06,Bath,20\n", "looks like data", 1),
        ("Ann,2023\nBo,2021\n", "looks like data", 1),
        ("2024-01-01T10:00:00Z,in\n2024-01-01T11:00:00Z,out\n", "looks like data", 1),
        ("31/Jan/2024,in\n01/Feb/2024,out\n", "looks like data", 1),
        ("Ann,$5.00\nBo,$12.50\n", "looks like data", 1),
        ('a|b\n1|"x\n2|y\n3|z"\n', "takes in whole rows", 2),
        ("2020,2021\n2019,2022\n", "looks like data", 1),
        ("a,b,c\n1,2,3\n4,5", "the last row is cut off", 3),
        ('title\tyear\n"Rolling\t1\nplain\t2\nsingle 12"\t3\n', "takes in whole rows", 2),
    ],
)
def test_errors_name_their_cause(text, cause, line):
    error = failure(text)
    assert cause in error.message
    assert error.position == f"line {line}"


def test_it_streams():
    endless = chain(["a,b\n"], repeat("1,2\n"))
    assert list(islice(read_rows(([line] for line in endless), CSV, 99, Counter()), 999, 1000)) == [
        (1001, {"a": "1", "b": "2"})
    ]


@given(
    st.lists(st.lists(st.text('ab1 ,;\t"\r\n'), min_size=3, max_size=3)),
    st.sampled_from(",;|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_it_reads_what_csv_writes(table, separator, quoting):
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=separator, quoting=quoting).writerows([["x", "y", "z"], *table])
    assert rows(file.getvalue()) == [
        dict(zip("xyz", cells)) for cells in table if "".join(cells).strip()
    ]


def test_a_title_over_columns_of_years():
    lines = ["Sales report\n", "country,2019,2020\n", "FR,1,2\n"]
    assert numbered(lines) == [(3, {"country": "FR", "2019": "1", "2020": "2"})]


def test_a_line_that_may_be_the_header_is_not_dropped_as_a_title():
    assert rows("name, age\nAnn,unknown\nBob,42\n")[0] == {"name": "Ann", "age": "unknown"}


def test_repeats_of_the_header_are_counted():
    result = Job(Step(reducers=0), input_format="csv").simulate(["word", "the", "word"])
    assert result.counters["Skipped input"] == {"Repeats of a CSV header": 1}


def test_titles_and_a_closing_total_are_noted():
    assert notes("Genre list\nAction;Drama\nComedy;Drama\nGenre list\n") == {
        "A title, 'Genre list'": 2
    }
    assert notes("item,n\ntea,2\nTOTAL:,2\n\nSource: us,\n") == {
        "A closing 'TOTAL:' row, read as data": 1
    }
    assert notes("firm,n\nTotal,2\nShell,3\n") == {}


def test_tsv_has_no_quoting():
    assert rows('title\tyear\n"Rolling\t1\nsingle, 12"\t3\n', TSV) == [
        {"title": '"Rolling', "year": "1"},
        {"title": 'single, 12"', "year": "3"},
    ]
    assert "-inputformat tsv" in failure('title\tyear\n"Hey" Jude\t1\n').hint


NAMED = replace(CSV, columns=("town", "n"))


@pytest.mark.parametrize(
    "text", ["York,1\n", "\nYork;1\n", "town,n\nYork,1\n", "N\tTown\n1\tYork\n", "York,1,,\n"]
)
def test_input_columns_name_the_cells_and_a_row_of_them_is_a_header(text):
    assert rows(text, NAMED) == [{"town": "York", "n": "1"}]


def test_a_list_with_no_header_may_hold_its_columns_name():
    one_column = replace(CSV, columns=("word",))
    assert rows("a\nword\n", one_column) == [{"word": "a"}, {"word": "word"}]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("day,town,n\nmon,York,1\n", "among others"),
        ("mon,York,1\n", "has 2 names, and the first row 3 cells"),
        ("Sales\nYork,1\n", "has 2 names, and the first row 1 cells"),
    ],
)
def test_input_columns_that_do_not_fit_the_first_row(text, said):
    assert said in failure(text, NAMED).message
