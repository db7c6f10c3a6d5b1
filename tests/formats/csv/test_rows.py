import csv
import io
import re
from itertools import chain, islice, repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkmr import Job, JobError, Step, UsageError
from sparkmr.core.blocks import Unparsed
from sparkmr.formats.csv.layout import Layout
from sparkmr.formats.csv.rows import CsvFile
from sparkmr.job_warnings import WORTH_CHECKING, Warnings
from tests.conftest import plan_of

GUESSED = Layout()
PEOPLE = [{"name": "Ann", "age": "31", "city": "Oslo"}, {"name": "Bo", "age": "4", "city": "Rome"}]
PLAIN = "name,age,city\nAnn,31,Oslo\nBo,4,Rome\n"


def numbered(text, layout=GUESSED, warnings=None):
    lines = io.StringIO(text, newline="") if isinstance(text, str) else text
    blocks = ([line] for line in lines)
    found = []
    for row in CsvFile(layout, 1 << 28, warnings or Warnings()).rows(blocks):
        if isinstance(row, Unparsed):
            raise row.error
        found += row
    return found


def notes(text):
    numbered(text, warnings=(warnings := Warnings()))
    return {text: n for group in warnings.by_heading().values() for text, n in group.items()}


def rows(text, layout=GUESSED):
    return [row for _, row in numbered(text, layout)]


def failure(text, layout=GUESSED):
    with pytest.raises(JobError) as caught:
        rows(text, layout)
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
        ("first name,age\n\nAnn,3,x\nBo,4,y\n", 3),
        ("name,age\nAnn,3\nname,age,city\nBo,4,Rome\n", 3),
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
    assert "-skipFirst N" in error.hint and "-separator X" in error.hint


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
    rows = chain.from_iterable(CsvFile(GUESSED, 99, Warnings()).rows([line] for line in endless))
    assert list(islice(rows, 999, 1000)) == [(1001, {"a": "1", "b": "2"})]


@given(
    st.lists(st.lists(st.text('ab1 ,;\t"\r\n'), min_size=3, max_size=3)),
    st.sampled_from(",;|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_it_reads_what_csv_writes(table, separator, quoting):
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=separator, quoting=quoting).writerows([["x", "y", "z"], *table])
    filled = [row for row in rows(file.getvalue()) if "".join(row.values()).strip()]
    assert filled == [dict(zip("xyz", cells)) for cells in table if "".join(cells).strip()]


def test_a_title_over_columns_of_years():
    lines = ["Sales report\n", "country,2019,2020\n", "FR,1,2\n"]
    assert numbered(lines) == [(3, {"country": "FR", "2019": "1", "2020": "2"})]


def test_a_line_that_may_be_the_header_is_not_dropped_as_a_title():
    assert rows("name, age\nAnn,unknown\nBob,42\n")[0] == {"name": "Ann", "age": "unknown"}


def test_repeats_of_the_header_are_counted():
    result = Job(Step(reducers=0), input_format="csv").simulate(["word", "the", "word"])
    assert result.counters["Skipped input"] == {"Repeats of a CSV header": 1}


def test_titles_and_empty_rows_are_counted():
    assert notes("Genre list\nAction;Drama\nComedy;Drama\nGenre list\n") == {
        "A title, 'Genre list'": 2
    }
    assert notes('a,b\n1,2\n,\n\n"",""\n3,4\n') == {"Empty rows": 3}
    (note,) = notes("a,b\n1,2\nSource: us\n")
    assert "last row has one cell" in note and "-skipLast 1" in note


@pytest.mark.parametrize(
    ("end", "count"),
    [
        ("Total,7\n", 1),
        ("TOTAL:,7", 1),
        ('"Grand total",7\n,\n\n', 1),
        ("Total sales,7\n", 1),
        ("Sum,7\n", 1),
        ('Total,"7,000"\n', 1),
        ("\nTotal,7\n\nSource: us,\n", 3),
        ("Total,7\n" + "A note\n" * 9, 10),
        ("Total,7\nSource: us", 2),
        ("Total,7\nSource: us, 2024\nNote:,rounded\n", 3),
        ("Total,7\nAverage,3.5\n", 2),
        ("Subtotal,7\nTotal,7\n", 2),
        ("Grand Total (all),7\n", 1),
    ],
)
def test_a_closing_total_stops_the_job_and_the_hint_mends_it(end, count):
    text = "item,n\ntea,2\njam,5\n" + end
    hint = failure(text).hint
    assert f"-skipLast {count}." in hint and "-skipLast 0" in hint
    assert [row["n"] for row in rows(text, Layout(skip_last=count))] == ["2", "5"]
    assert rows(text + "\n", Layout(skip_last=0))[2]["n"].startswith("7")


@pytest.mark.parametrize(
    "text",
    ["year,town,n\n2024,Ayr,1\n2024,Total,1\n", 'town,n\nAyr,"1"\nTotal,"1"\n'],
    ids=["after a year", "in a column that is always quoted"],
)
def test_other_closing_totals(text):
    assert "-skipLast 1." in failure(text).hint


def test_a_total_above_a_wide_note_is_not_read_in_silence():
    text = "item,n\ntea,2\nTotal,2\nSource: us, 2024, table 3\n"
    assert "Line 3 may be a row of totals" in failure(text).hint
    numbered(text, Layout(skip_last=1), warnings := Warnings())
    assert warnings.times(WORTH_CHECKING, "Files that still end in a total (see -skipLast)") == 1


@pytest.mark.parametrize("missing", ["NA", "n/a", "-", "null"])
def test_a_missing_number_in_the_first_row_does_not_make_the_header_a_comment(missing):
    assert rows(f"#name,n\nAnn,{missing}\nBo,2\nCy,3\n")[0] == {"#name": "Ann", "n": missing}


@pytest.mark.parametrize(
    "text",
    ["firm,n\nTotal,2\nShell,3\n", "firm,n\nShell,3\nTotalEnergies,2\n", "a,b\nx,y\nsum,add\n"],
)
def test_what_is_no_closing_total(text):
    assert len(rows(text)) == 2


@pytest.mark.parametrize(
    "comment",
    [
        "# a remark\n",
        "#\n",
        "# rain, by day, in mm\n",
        "#station,Ayr\n",
        '# a 5" gauge\n',
        "# x,,\n\n",
    ],
)
@pytest.mark.parametrize("count", [1, 45, 3000])
def test_a_block_of_comments_is_skipped(comment, count):
    assert rows(comment * count + PLAIN) == PEOPLE
    assert rows(comment * count + "Staff list\n" + PLAIN.replace(",", ";")) == PEOPLE
    assert notes(comment * count + PLAIN) == {"Comment lines above a CSV header": count}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#id,name\n1,Ann\n", [{"#id": "1", "name": "Ann"}]),
        ("# made today\n# id,name\n1,Ann\n", [{"# id": "1", "name": "Ann"}]),
        ("#,name\nx,Ann\n", [{"#": "x", "name": "Ann"}]),
        ("#hex,name\n#f00,red\n", [{"#hex": "#f00", "name": "red"}]),
        ("# source,us\nname,n\n#1,2\n", [{"name": "#1", "n": "2"}]),
        ("# a list\nname\nAnn\n", [{"name": "Ann"}]),
        ("#tag\nfun\n", [{"#tag": "fun"}]),
        ("# only a remark\n# and another\n", []),
    ],
)
def test_a_header_or_a_row_may_start_as_a_comment_does(text, expected):
    assert rows(text) == expected


def test_a_comment_that_may_be_the_header_stops_the_job():
    text = "# made today\n# name,city\nAnn,Oslo\nBo,Rome\n"
    hint = failure(text).hint
    assert "-skipFirst 1." in hint and hint.endswith("-skipFirst 2")
    assert rows(text, Layout(skip_first=1))[0] == {"# name": "Ann", "city": "Oslo"}


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "above",
    [
        '"Source","Staff survey",\n\n"Updated","2020-06-28",\n\n',
        "Source,Survey\n",
        "Source,Survey,\nUpdated,2020,\n",
        "Staff\nSource,Survey\nBy age, city, and name\nRows,2\n",
    ],
)
def test_labels_above_a_wider_table_are_skipped(above, separator):
    assert rows(re.sub(",(?! )", separator, above + PLAIN)) == PEOPLE


def test_a_header_that_most_rows_exceed_is_no_rows_fault():
    blocks = [["Source,Survey\n", "Unit,Town\n", *["a,b,c\n"] * 3]]
    with pytest.raises(JobError, match="more cells"):
        list(CsvFile(GUESSED, 99, Warnings()).rows(blocks))


def test_each_flag_turns_its_guess_off():
    genres = "Genre list\nAction;Drama\nComedy;War\n"
    assert len(rows(genres)) == 1
    assert rows(genres, Layout(separator=","))[0] == {"Genre list": "Action;Drama"}
    assert rows(genres, Layout(skip_first=0))[0] == {"Genre list": "Action;Drama"}
    assert rows("# a\nb\n", Layout(skip_first=0)) == [{"# a": "b"}]
    assert "-skipFirst 0" in failure("name,10\nAnn,3\n").hint
    assert rows("name,10\nAnn,3\n", Layout(skip_first=0)) == [{"name": "Ann", "10": "3"}]


@pytest.mark.parametrize("separator", ":^ \\]")
def test_any_character_can_be_the_separator(separator):
    text = (",,\nStaff\n\n" + PLAIN + ",,\n").replace(",", separator)
    assert rows(text, Layout(separator=separator)) == PEOPLE


def test_skipped_lines_need_not_be_csv_and_keep_their_numbers():
    text = 'sep=;\n"open\n\na;b\n1;2\n"open\n\n;\n'
    assert numbered(text, Layout(skip_first=2, skip_last=1)) == [(5, {"a": "1", "b": "2"})]


def test_the_hint_for_stray_quotes_mends_the_file():
    text = 'a|b\n1|"x\n2|y\n3|z"\n'
    assert "-inputformat tsv -separator '|'" in failure(text).hint
    assert len(rows(text, Layout(is_tsv=True, separator="|"))) == 3
    assert len(rows(text, Layout(separator="|"))) == 1


def test_the_flags_apply_to_each_file(cli, here):
    here({f"in/{name}": f"Shop,{name}\nitem:n\ntea:2\nAll:2\n" for name in "ab"})
    flags = ["-inputformat", "csv", "-map", "yield value['item'], value['n']", "-reduce", "sum"]
    result = cli("-input", "in", *flags, "-separator", ":", "-skipFirst", 1, "-skipLast", 1)
    assert result.lines == ["tea\t4"]
    assert "Lines under -skipFirst: 2" in result.err and "Lines under -skipLast: 2" in result.err


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["-skipFirst", 0], "-skipFirst needs -inputformat csv or tsv"),
        (["-inputformat", "jsonl", "-separator", "tab"], "-separator needs"),
        (["-inputformat", "csv", "-separator", "::"], "not one character"),
        (["-inputformat", "csv", "-skipLast=-1"], "not a whole number from 0"),
    ],
)
def test_misuse_of_the_flags(words, said):
    with pytest.raises(UsageError, match=said):
        plan_of(*words, source="lines")


def test_tsv_has_no_quoting():
    assert rows('title\tyear\n"Rolling\t1\nsingle, 12"\t3\n', Layout(is_tsv=True)) == [
        {"title": '"Rolling', "year": "1"},
        {"title": 'single, 12"', "year": "3"},
    ]
    assert "-inputformat tsv" in failure('title\tyear\n"Hey" Jude\t1\n').hint


NAMED = Layout(columns=("town", "n"))


@pytest.mark.parametrize(
    "text", ["York,1\n", "\nYork;1\n", "town,n\nYork,1\n", "N\tTown\n1\tYork\n", "York,1,,\n"]
)
def test_input_columns_name_the_cells_and_a_row_of_them_is_a_header(text):
    assert rows(text, NAMED) == [{"town": "York", "n": "1"}]


def test_input_columns_keep_rows_that_start_as_comments_do():
    assert rows("# towns\n#1,2\nYork,1\n", NAMED) == [
        {"town": "#1", "n": "2"},
        {"town": "York", "n": "1"},
    ]
    assert rows("Sales\nid,x\nYork,1\n", NAMED._replace(skip_first=2)) == [
        {"town": "York", "n": "1"}
    ]


def test_a_list_with_no_header_may_hold_its_columns_name():
    one_column = Layout(columns=("word",))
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


def test_a_column_that_is_always_quoted_does_not_make_the_first_row_a_header():
    assert "looks like data" in failure('Ayr,"1"\r\nEly,"2"\r\n').message


@pytest.mark.parametrize("count", [17, 18, 19, 273, 274, 275])
def test_a_closing_total_is_refused_before_the_map_fails_on_it(simulated, count):
    lines = ["town,year,n", *["Ayr,2024,1"] * count, "Total,,153", "Source: ONS", "Note: none"]
    with pytest.raises(JobError, match="ends in a row named 'Total'"):
        simulated(lines, "-inputformat", "csv", "-map", 'yield int(value["year"]), 1')
