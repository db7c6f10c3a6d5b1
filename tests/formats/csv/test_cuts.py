"""A CSV file that is cut gives exactly what one reader gives."""

import io
import json
from collections import Counter
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sparkmr.bridge_blocks import RawBlock
from sparkmr.errors import SparkmrError
from sparkmr.formats.csv import header, rows, totals
from sparkmr.formats.csv.layout import Layout
from sparkmr.formats.csv.reading import Csv
from sparkmr.hadoop.splits import Split
from sparkmr.job_warnings import Warnings


@pytest.fixture
def short_looks():
    """The reader looks at a few lines of a file's start and end, so that small files can be cut."""
    with (
        patch.object(header, "SAMPLE_LINES", 3),
        patch.object(rows, "_ROWS_TO_JUDGE", 2),
        patch.object(rows, "LAST_ROWS_KEPT", 2),
        patch.object(totals, "LAST_ROWS_KEPT", 2),
    ):
        yield


def cut(csv, data, at):
    """The file's pieces, when Hadoop's splits end at these bytes."""
    splits = [Split("f", start, end - start) for start, end in pairwise([0, *at, len(data)])]
    pieces = csv.pieces([csv.survey(split, io.BytesIO(data)) for split in splits])
    ranges = pairwise([*pieces, len(data)])
    return [Split("f", start, end - start, piece=pieces[start]) for start, end in ranges]


def read(csv, data, splits):
    """The rows and bad rows with the warnings, or else the error that ends the job."""
    found, warnings, lacks_line_end = [], Warnings(), False
    try:
        for split in splits:
            blocks = iter([RawBlock(split, data[split.start : split.start + split.length])])
            for block in csv.records(split, blocks, warnings):
                found += [(line, list(row.items())) for line, row in block.records]
                if bad := block.then_unparsed:
                    found.append((str(bad.error), bad.record))
                lacks_line_end |= block.lacks_line_end
    except SparkmrError as error:
        return str(error)
    return found, warnings.by_heading(), lacks_line_end


GOOD_CELLS = ["x", "7", "é", '"q"', '"a,b"', '"two\nlines"', '"\n"', '"say ""hi"""', '",\r\n,"', ""]
ODD_LINES = [
    *("", ",", "name,n", "n,name", '"n\n", name', "\ufeffname,n", "\ufeffx,1", "A title here"),
    *('5" disk,1', 'x,"1"2', '"open,1', "x,1,too wide", "short", "Total,9", 'x, "1"', "# note"),
]
good_lines = st.tuples(*[st.sampled_from(GOOD_CELLS)] * 2).map(",".join)
lines = st.integers(0, 9).flatmap(
    lambda roll: st.sampled_from(ODD_LINES) if roll == 9 else good_lines
)
starts = st.sampled_from(
    [
        "name,n\n",
        '\ufeff"name","n"\r\n',
        "A title here\n\nname,n\n",
        '# 5"\nname,n\n',
        "sep=,\nname,n\n",
    ]
)
line_ends = st.sampled_from(["\n", "\n", "\n", "\r\n", "\r"])
files = st.builds(
    lambda start, body, end: start + "x,1\ny,2\n" + "".join(map("".join, body)) + end,
    starts,
    st.lists(st.tuples(lines, line_ends), min_size=4, max_size=12),
    st.sampled_from(["", "", "Total,9\n", "x,1", "x", '"x\n', 'Source: 5" disks\n\n']),
)
formats = st.sampled_from(
    [
        Csv(),
        Csv(encoding="latin-1"),
        Csv(layout=Layout(skip_last=1)),
        Csv(layout=Layout(skip_first=1, columns=("name", "n"))),
        Csv(layout=Layout(is_tsv=True, separator=",")),
    ]
)


@settings(max_examples=60)
@given(files, formats)
@example('name,n\nx,1\ny,2\n5" disk,1\n"a,1\nb,2\nc,3\nd",4\nx,1\ny,2\n', Csv())
def test_a_cut_at_any_byte_gives_the_same_rows_numbers_and_errors(short_looks, text, csv):
    data = text.encode()
    expected = read(csv, data, [Split("f", 0, len(data))])
    every_byte = range(1, len(data))
    for at in [*([byte] for byte in every_byte), every_byte, every_byte[::7]]:
        assert read(csv, data, cut(csv, data, at)) == expected, list(at)


def test_quoted_line_breaks_are_cut_at_the_next_row(short_looks):
    start, row = b"name,n\n" + b"x,1\n" * 3, b'"one\ntwo\nthree",5\n'
    data = start + row * 6
    for byte in range(len(start) + 1, len(start) + len(row) + 1):
        _, second = cut(Csv(), data, [byte])
        assert (second.start, second.piece.first_line) == (len(start + row), 8)


@pytest.mark.parametrize("doubt", [b'5" disk,1\n', b"n,name\n"])
def test_no_cut_is_made_below_what_cannot_be_proved(short_looks, doubt):
    above = b"name,n\n" + b"x,1\n" * 9
    data = above + doubt + b"x,1\n" * 9
    assert [split.start for split in cut(Csv(), data, [23, len(above) + 20])] == [0, 23]


def table(count):
    lines = [f'{n},"town\n{n % 7}",{n % 5}\r\n' for n in range(count)]
    return "A title, here\n\nid,town,n\r\n" + "".join(lines)


CUT = ["-inputformat", "csv", "-combinesplits", "20k"]
SHOW = ["-map", "yield key, (*value.values(),)", "-numReduceTasks", "0"]


def test_on_spark_the_tasks_share_one_file(cli, here):
    here(rows=table(5000))
    whole = cli("-input", "rows", "-inputformat", "csv", *SHOW)
    in_pieces = cli("-input", "rows", *CUT, *SHOW, "-counters", "counters.json")
    assert in_pieces.lines == whole.lines and whole.lines[0] == "4\t0\ttown"
    counters = json.loads(Path("counters.json").read_text())
    assert list(counters["Skipped input"].values()) == [1]
    assert cli("-input", "rows", *CUT, *SHOW, "-output", "out").code == 0
    assert sum(part.stat().st_size > 0 for part in Path("out").glob("part-*")) >= 5


def test_on_spark_an_error_has_its_line_and_a_file_may_be_given_twice(cli, here):
    here(bad=table(5000) + "1,2,3,4\n" + "1,2,3\n" * 500, stray='id,n\n5" a,1\n' + "b,1\n" * 9000)
    assert "line 10004" in cli("-input", "bad", *CUT, *SHOW).err
    keys = ["-map", "yield key, None", "-numReduceTasks", "0"]
    twice = cli("-input", "stray", "-input", "stray", *CUT, *keys)
    assert Counter(twice.lines) == {str(line): 2 for line in range(2, 9003)}


def test_on_spark_a_map_with_state_sees_the_whole_file(cli, here):
    here(rows=table(5000))
    counting = ["-setup", "n = 0", "-map", "n += 1", "-cleanup", "yield n, None"]
    assert cli("-input", "rows", *CUT, *counting, "-numReduceTasks", "0").lines == ["5000"]
