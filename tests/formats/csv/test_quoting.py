"""What sparkmr writes as CSV, it reads back as the same rows, and so do other readers."""

import csv
import io
import json
import pickle

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sparkmr import Job, Step
from sparkmr.formats.csv.quoting import header_line, row_line, total_label
from sparkmr.formats.csv.writing import CsvPart
from sparkmr.formats.tables.columns import STRING

PIECES = ["a", "b", "q1", "q2", "7", "2024-01-02", "Total", "sum", "sep=", "#", "# ", ":", "é"]
PIECES += [",", ";", "|", "\t", " ", '"', "\n", "\r", "\ufeff"]
TEXT = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
# The reader trims names.
NAME = TEXT.filter(lambda name: name and name == name.strip() and not name.startswith("sep="))


def lacks_room_for_mark(row, names):
    """The manual's one exception: a header's twin or a total in which every cell needs quotes."""
    cells = [cell or "" for cell in row]
    needs_mark = sorted(cell.strip() for cell in cells) == sorted(names) or total_label(cells)
    return needs_mark and row_line(cells, marked=True) == row_line(cells, marked=False)


@st.composite
def tables(draw):
    names = draw(st.lists(NAME, min_size=1, max_size=4, unique=True))
    cell = st.none() | st.sampled_from(["", " ", *names]) | TEXT
    row = st.tuples(*[cell] * len(names)) | st.permutations(names).map(tuple)
    rows = draw(st.lists(row.filter(lambda row: not lacks_room_for_mark(row, names)), max_size=6))
    if header_line(names, marked=True) == header_line(names):  # Only a row can vouch for it.
        rows.insert(0, ("",) * len(names))
    return names, rows


def written(names, rows):
    schema = dict.fromkeys(names, STRING)
    table = CsvPart(schema, one_header=False, writes_empty_parts=True)
    block = pickle.dumps((len(rows), dict(zip(names, map(list, zip(*rows))))))
    return b"".join(table(0, [block] if rows else [])).decode()


@settings(max_examples=max(settings().max_examples, 600))
@given(tables())
@example((["email"], [("a@x",), (None,), ("",), ("email",)]))
@example((["Genre list"], [("Action;Drama",), ("Comedy|Drama",), ("Horror;War",)]))
@example((['"', "b;"], []))
@example((["country", "2024"], []))
@example((["country", "2024"], [("a,b", "c,d")]))
@example((["year", "town", "n"], [("7", "a", "1"), ("7", "Total", "1")]))
@example((["#"], [("\t",), ("a\n\ufeffb",)]))
@example((["a", "b"], [(None, None), ("b", "a"), ("Total", "7")]))
def test_it_reads_back_the_rows_that_it_wrote(table):
    names, rows = table
    text = written(names, rows)
    expected = [[cell or "" for cell in row] for row in rows]
    assert list(csv.reader(io.StringIO(text, newline=""))) == [names, *expected]

    result = Job(Step(reducers=0), input_format="csv").simulate([text])
    assert [row for _, row in result] == [dict(zip(names, cells)) for cells in expected]
    assert "Skipped input" not in result.counters


def test_usual_rows_get_no_more_quotes_than_they_need():
    rows = [("tea", "a;b"), (None, "2"), ("a,b", None)]
    assert written(["item", "n"], rows) == 'item,n\r\ntea,a;b\r\n,2\r\n"a,b",\r\n'


@pytest.mark.parametrize("names", [["email"], ["key1", "n"]])
def test_a_job_reads_an_earlier_jobs_output(sc, here, names):
    cells = ["key5", None, "a;b", "a|b", names[0], None, "Total"]
    rows = [dict(zip(names, [cell, cell and 7])) for cell in cells]
    here(events="".join(f"{json.dumps(row)}\n" for row in rows))
    copy = Step(map=lambda _, row: [(None, row)], reducers=0)
    Job(copy, input_format="jsonl").run("events", "table", output_format="csv")
    assert [row for _, row in Job(copy, input_format="csv").collect("table")] == [
        {name: str(cell or "") for name, cell in row.items()} for row in rows
    ]
