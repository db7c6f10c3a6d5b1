import bz2
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkmr import Job, JobError, Step, UsageError

MAX_SIZE = "sparkmr.record.maxsize"
COPY = Job(Step(reducers=0), input_format="jsonl")
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(st.lists(JSON, min_size=2, max_size=5), st.sampled_from(["\n", "\r\n", " \n\n\t"]))
def test_any_values_come_back(values, line_end):
    text = "".join(json.dumps(value, ensure_ascii=False) + line_end for value in values)
    assert [value for _, value in COPY.simulate([text])] == values


def test_the_key_is_the_byte_offset_and_boms_are_dropped():
    lines = ['\ufeff{"é": 1}', "", "\ufeff[2]"]
    assert COPY.simulate(lines) == [(0, {"é": 1}), (14, [2])]


@pytest.mark.parametrize("line", ['{"a": 1', "{'a': 1}", "1 2", '{"a": 1},', "[" * 100_000])
def test_a_line_that_is_not_json_is_shown_with_its_place(line):
    with pytest.raises(JobError, match="not JSON") as failure:
        COPY.simulate(["1", line, "2"])
    assert (failure.value.position, failure.value.phase) == ("byte 2", "input")
    assert "-maxBadRecords" in failure.value.hint


ROWS = [{"a": 1}, {"a": 2}]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        "\n" + json.dumps({"rows": ROWS}, indent=1),
        '[{"a": 1},\n{"a": 2}]',
        json.dumps(ROWS * 100_000, indent=0),
    ],
    ids=range(5),
)
def test_one_document_is_refused_however_many_records_may_be_bad(offline, here, text):
    here(data=text)
    flags = ["-inputformat", "jsonl", "-maxBadRecords", "100%", "-preview", 5]
    result = offline("-input", "data", *flags)
    assert result.code == 2 and "one JSON document" in result.err and "wholefile" in result.err


@pytest.mark.parametrize("first", ["{", '{"a":', '{"a": 1,', "["])
def test_a_first_record_that_is_cut_off_is_no_document(first):
    lines = [first, '{"a": 1}', '{"a": 2}']
    pairs = COPY.simulate(lines, conf={"sparkmr.input.bad.records.max": 1})
    assert [value for _, value in pairs] == ROWS


def test_split_and_compressed_files(cli, here):
    data = "".join(json.dumps({"town": f"t{n % 3}", "n": n}) + "\n" for n in range(300)).encode()
    here({"in/a": data, "in/b.gz": gzip.compress(data), "in/c.bz2": bz2.compress(data)})
    job = ["-map", 'yield value["town"], value["n"]', "-reduce", "sum", "-Dmapred.map.tasks=9"]
    result = cli("-input", "in", "-inputformat", "JSONL", *job)
    assert result.lines == [f"t{town}\t{3 * sum(range(town, 300, 3))}" for town in range(3)]


def test_a_whole_file_is_its_path_and_its_text(cli, here):
    folder = here({"in/a": "\ufeffone\r\ntwo\n", "in/b": "", "in/c.gz": gzip.compress(b"three")})
    result = cli("-input", "in", "-inputformat", "wholefile", "-map", "yield key, repr(value)")
    texts = {"a": "one\r\ntwo\n", "b": "", "c.gz": "three"}
    assert result.lines == [f"{folder}/in/{name}\t{text!r}" for name, text in texts.items()]


def test_a_whole_file_has_the_limit_of_a_record():
    with pytest.raises(JobError, match="larger than 5 bytes"):
        Job(Step(), input_format="wholefile").simulate(["a", "b"] * 2, conf={MAX_SIZE: 5})


def test_an_unknown_format_lists_the_known_ones():
    with pytest.raises(UsageError, match="no input format json") as refusal:
        Job(Step(), input_format="json").simulate(["1"])
    assert {"jsonl", "parquet"} < set(refusal.value.hint.replace(",", " ").split())
