import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkmr import Job, JobError, Step, UsageError
from tests.conftest import TOTAL

LIMIT = "sparkmr.input.bad.records.max"
# It emits before it fails.
HALF_DONE = "for word in value.split(): yield word, 1\nassert 'x' not in value"
REDUCERS = [
    ["-reduce", "sum"],
    ["-combine", TOTAL, "-reduce", TOTAL, "-Dio.sort.mb=1k"],
    ["-reduce", TOTAL, "-outputKeyClass", "Text"],
    ["-reducer", "cat"],
    ["-numReduceTasks", 0],
]


def kept(folder):
    parts = sorted((folder / "_bad").iterdir())
    return [json.loads(line) for part in parts for line in part.read_text().splitlines()]


@pytest.mark.parametrize("rest", REDUCERS)
def test_a_bad_record_leaves_no_trace_in_the_result(simulated, rest):
    @given(st.lists(st.text("abx ", max_size=12), max_size=12))
    def check(lines):
        good = ["a", *(line for line in lines if "x" not in line)]
        with_bad = simulated(["a", *lines], "-map", HALF_DONE, *rest, "-maxBadRecords", 12)
        assert with_bad == simulated(good, "-map", HALF_DONE, *rest)

    check()


@pytest.mark.parametrize(
    "words",
    [
        ["-map", "yield 'a', 1\nyield json.loads(value), 1"],
        ["-map", "yield 'a', 1\ntry: yield json.loads(value), 1\nexcept Exception: pass"],
        [
            "-map",
            "yield 'a', 1\nyield 'b', len(value) * 10**9 // 2",
            "-mapOutputValueClass=IntWritable",
        ],
    ],
)
def test_a_record_whose_output_is_refused_is_bad(simulated, words):
    lines = simulated(['"b"', "[1, 2]"], *words, "-reduce", "count", "-maxBadRecords", 1)
    assert lines == ["a\t1", "b\t1"]


def numbers(lines, limit):
    job = Job(Step(map=lambda _, line: [(0, int(line))], reduce="sum"))
    return job.simulate(lines, conf={LIMIT: limit})


@pytest.mark.parametrize(("enough", "too_few"), [(2, 1), ("20%", "19.9%")])
def test_the_limit_is_exact(enough, too_few):
    lines = ["x", "y", *"11111111"]
    assert numbers(lines, enough).counters["Skipped input"] == {"Bad records": 2}
    with pytest.raises(JobError, match="-maxBadRecords") as failure:
        numbers(lines, too_few)
    assert "byte 0: ValueError" in failure.value.record


def test_a_job_whose_every_record_is_bad_fails_and_does_so_soon():
    with pytest.raises(JobError, match="every record is bad"):
        numbers(["x"], 5)
    with pytest.raises(JobError, match="first 10,000 records"):
        numbers(["x"] * 20_000, "100%")


@pytest.mark.parametrize("limit", ["-1", "1.5", "101%", "%", "ten"])
def test_what_is_no_limit(limit):
    with pytest.raises(UsageError, match="count or a percentage"):
        numbers(["1"], limit)


@pytest.mark.parametrize(
    "code",
    [
        "sys.exit(3)",
        "raise MemoryError",
        "raise OSError(28, '')",
        "raise ConnectionError",
        "open('no such side file')",
        "limt",
        "n += 1",
        "import no_such_module",
        "value.splt()",
        "math.sqr(2)",
        "re.match('(', value)",
        "context.conf['unset']",
        "yield value",
        "round(1.5, digits=2)",
        "value.replace('a')",
        "re.sub('a', value)",
        "len(value, 1)",
        "value()",
    ],
)
def test_what_is_not_the_records_fault_still_fails_the_job(simulated, code):
    mapper = ["-map", f"if value == 'b': {code}"]
    with pytest.raises(JobError, match="over this record, since the code or the machine"):
        simulated(["a", "b"], *mapper, "-maxBadRecords", 5)
    with pytest.raises(JobError) as failure:
        simulated(["a", "b"], *mapper)
    assert "-maxBadRecords" not in str(failure.value)


@pytest.mark.parametrize(
    "code",
    [
        "re.match('a', value).group()",
        "json.loads('5').split()",
        "json.loads('[]').get('n')",
        "ast.literal_eval(value + '(')",
        "gzip.decompress(value.encode() * 2)",
        "{}[value]",
        "None + 1",
        "divmod(*value.split())",
        "datetime.date(**{value: 1})",
        "{}.get(value)(1)",
        "float(None)",
    ],
)
def test_what_is_the_records_fault(simulated, code):
    mapper = f"if value == 'b': {code}\nyield value, None"
    assert simulated(["a", "b"], "-map", mapper, "-maxBadRecords", 1) == ["a"]


def test_a_misspelt_column_is_named_and_is_no_rows_fault(simulated):
    lines = ["Town,n", "Ayr,1", "Ely,2"]
    flags = ["-inputformat", "csv", "-map", "if key == 3: yield value['twon'], 1"]
    for limit in (0, 5):
        with pytest.raises(JobError) as failure:
            simulated(lines, *flags, "-maxBadRecords", limit)
        assert failure.value.hint == "did you mean the column 'Town'?"
    flags[-1] = "if key == 3: yield value['price'], 1"
    with pytest.raises(JobError, match=r"columns are Town, n\n.* does not pass over this record"):
        simulated(lines, *flags, "-maxBadRecords", 5)


@pytest.mark.parametrize("typed", ["amt", "pounds"])
def test_a_short_form_of_a_column_is_suggested(simulated, typed):
    flags = ["-inputformat", "csv", "-map", f"yield value['{typed}'], 1"]
    with pytest.raises(JobError, match="did you mean the column"):
        simulated(["amount,in_pounds_net", "1,2"], *flags)


def test_a_name_that_one_cells_json_lacks_is_that_rows_fault(simulated):
    lines = ["body,n", '"{""id"": 4}",1', "{},2"]
    mapper = "body = json.loads(value['body']); yield body['id'], None"
    assert simulated(lines, "-inputformat", "csv", "-map", mapper, "-maxBadRecords", 1) == ["4"]


def test_a_misspelt_name_in_one_line_of_json_is_that_lines_fault(simulated):
    lines = ['{"town": "Ayr"}', '{"twon": "Ely"}']
    flags = ["-inputformat", "jsonl", "-map", "yield value['town'], None"]
    assert simulated(lines, *flags, "-maxBadRecords", 1) == ["Ayr"]
    with pytest.raises(JobError, match="did you mean the column 'twon'"):
        simulated(lines, *flags)


class InPairs:
    def __init__(self):
        self.held = []

    def __call__(self, key, value):
        self.held.append(value)
        return self.close() if len(self.held) == 2 else None

    def close(self):
        held, self.held = self.held, []
        return [(value + 1, None) for value in held]


def test_a_map_that_may_hold_records_back_fails_but_unparsed_ones_are_passed_over(simulated):
    job = Job(Step(map=InPairs), input_format="jsonl")
    assert job.simulate(["1", "{", "2", "3"], conf={LIMIT: 1}) == [(2, None), (3, None), (4, None)]
    with pytest.raises(JobError, match="may hold"):
        job.simulate(["null", "2", "3"], conf={LIMIT: 1})
    with pytest.raises(JobError) as failure:
        job.simulate(["null", "2", "3"])
    assert failure.value.hint is None

    flags = ["-setup", "held = []", "-map", "held.append(int(value))", "-maxBadRecords", 1]
    with pytest.raises(JobError, match="may hold"):
        simulated(["1", "x"], *flags, "-cleanup", "yield 0, sum(held)")
    in_reducer = ["-reduce", "yield key, 1", "-cleanup", "yield 'end', 1"]
    assert simulated(["1", "x"], *flags, *in_reducer) == ["end\t1"]


@pytest.mark.parametrize("bad", ["'N/A'", "float('nan')", "[1]", "Text('x')"])
@pytest.mark.parametrize(
    ("rest", "result"),
    [
        (["-reduce", "sum"], "6.5"),
        (["-reduce", "mean"], "3.25"),
        (["-reduce", "max"], "4.5"),
        (["-combine", "sum", "-reduce", TOTAL], "6.5"),
        (["-combine", "min", "-reducer", "cat"], "2"),
    ],
)
def test_a_value_that_a_stock_reducer_cannot_take_is_its_records_fault(
    simulated, bad, rest, result
):
    lines = ["item,sold", "tea,2", "tea,", "tea,4.5"]
    flags = ["-inputformat", "csv", "-map", f"yield 'tea', value['sold'] or {bad}", *rest]
    assert simulated(lines, *flags, "-maxBadRecords", 1) == [f"tea\t{result}"]
    with pytest.raises(JobError, match="is not a number") as failure:
        simulated(lines, *flags)
    assert (failure.value.phase, failure.value.position) == ("map", "line 3")
    assert "-maxBadRecords" in failure.value.hint


def test_count_and_a_users_combiner_take_any_value(simulated):
    assert simulated(["x"], "-map", "yield 0, value", "-reduce", "count") == ["0\t1"]
    lengths = ["-combine", "yield key, sum(len(v) if v == 'ab' else v for v in values)"]
    assert simulated(["ab"], "-map", "yield 0, value", *lengths, "-reduce", "sum") == ["0\t2"]


WHOLE_FILES = {
    "csv": ('n,note\n1,"a, b"\n2,"c, d"\n', "yield int(value['n']), value['note'][3]"),
    "jsonl": ('{"n": 1}\n{"n": 2}\n', "yield value['n'], None"),
    "text": ('{"n": 1}\n{"n": 2}\n', "yield json.loads(value)['n'], None"),
}


@pytest.mark.parametrize("name", WHOLE_FILES)
def test_a_file_that_is_cut_off_fails_wherever_the_cut_falls(offline, here, name):
    text, mapper = WHOLE_FILES[name]
    flags = ["-input", "cut", "-inputformat", name, "-map", mapper, "-maxBadRecords", 5]
    last_line = text.rindex("\n", 0, -1) + 1
    for end in range(last_line + 1, len(text) - 1):
        here(cut=text[:end])
        result = offline(*flags, "-preview", 9)
        assert result.code == 1 and "cut off" in result.err, text[:end]
    here(cut=text[:-1])
    assert offline(*flags, "-preview", 9).code == 0


def test_a_bad_last_record_with_no_delimiter_after_it_is_taken_for_a_cut(simulated):
    flags = ["-map", "yield int(value), None", "-Dtextinputformat.record.delimiter=;"]
    assert simulated(["1;x;2"], *flags, "-maxBadRecords", 1) == ["1", "2"]
    assert simulated(["1;x;"], *flags, "-maxBadRecords", 1) == ["1"]
    with pytest.raises(JobError, match="cut off"):
        simulated(["1;x"], *flags, "-maxBadRecords", 1)


def test_csv_rows_that_cannot_be_parsed(cli, here):
    folder = here(table='a,b\n1,2\n3,4,5\n"6"7,8\n9,10\n')
    flags = ["-inputformat", "csv", "-map", "yield value['a'], None", "-maxBadRecords", 2]
    assert cli("-input", "table", "-output", "out", *flags).code == 0
    assert (folder / "out/part-r-00000").read_text() == "1\n9\n"
    found = [(bad["position"], bad["record"]) for bad in kept(folder / "out")]
    assert found == [("line 3", ["3", "4", "5"]), ("line 4", '"6"7,8')]


@pytest.mark.parametrize("below", [["3,4"], []])
def test_a_quote_that_stays_open_is_never_passed_over(below):
    job = Job(Step(), input_format="csv")
    with pytest.raises(JobError, match="quote"):
        job.simulate(["a,b", "0,0", '"1,2', *below], conf={LIMIT: 9})


@pytest.mark.parametrize("rest", REDUCERS)
def test_they_are_kept_as_they_came_and_the_first_are_shown(cli, here, rest):
    lines = '{"n": 1}\n{"n": 0}\n{"n": \n'
    folder = here({f"in/{name}": lines for name in "abc"})
    flags = ["-input", "in", "-inputformat", "jsonl", "-output", "out", "-combinesplits", 0]
    flags += ["-map", "yield 'n', 1 // value.pop('n')", *rest, "-maxBadRecords", 6, "-overwrite"]
    assert cli(*flags).code == 0
    result = cli(*flags)
    assert "Bad records: 6" in result.err and result.err.count(", byte ") == 3
    assert f"{folder}/in/a, byte 9: ZeroDivisionError" in result.err
    assert kept(folder / "out")[2:4] == [
        {
            "file": f"{folder}/in/b",
            "position": "byte 9",
            "error": "ZeroDivisionError: integer division or modulo by zero",
            "record": '{"n": 0}',
        },
        {
            "file": f"{folder}/in/b",
            "position": "byte 18",
            "error": "the line is not JSON: Expecting value at column 7",
            "record": '{"n": ',
        },
    ]
    assert len(kept(folder / "out")) == 6


@pytest.mark.parametrize("limit", [2, "49%"])
def test_the_limit_is_on_the_whole_job(sc, here, limit):
    here({f"in/{name}": "1\nx\n" for name in "abc"})
    job = Job(Step(map=lambda _, line: [(int(line), 1)]))
    with pytest.raises(JobError, match="-maxBadRecords"):
        job.run("in", "out", max_bad_records=limit, conf={"mapred.max.split.size": 0})
    assert os.listdir() == ["in"]
    counters = job.run("in", "out", max_bad_records="50%", conf={"mapred.max.split.size": 0})
    assert len(counters["First bad records"]) == counters["Skipped input"]["Bad records"] == 3


FAILS_ONCE = "if pyspark.TaskContext.get().attemptNumber() == 0: raise OSError('once')"


def test_each_is_kept_once_when_its_task_runs_again(process, here):
    """The second step fails in the same Spark task, after the first has written its file."""
    job = "import pyspark\nfrom sparkmr import Job, Step\nclass Last:\n"
    job += "    def __call__(self, key, value): yield key, value\n"
    job += f"    def close(self):\n        {FAILS_ONCE}\n"
    job += "job = Job(Step(map=lambda _, line: [(int(line), 1)], reducers=0), Step(map=Last))"
    folder = here({"job.py": job, "in": "1\nx\n"})
    flags = ["-maxBadRecords", 1, "-Dmapred.map.max.attempts=2"]
    assert process("run", "job.py", "-input", "in", "-output", "out", *flags).code == 0
    assert [bad["record"] for bad in kept(folder / "out")] == ["x"]


def test_preview_shows_those_among_its_records(offline, here):
    here(data="1\n{\n2\n}\n")
    flags = ["-inputformat", "jsonl", "-map", "yield value, 1", "-maxBadRecords", "1%"]
    lines = offline("-input", "data", *flags, "-preview", 3).lines
    assert "map: 2 records" in lines and "bad: 1 record" in lines


def test_transform_refuses_the_limit(sc):
    with pytest.raises(UsageError, match="bad records"):
        Job(Step()).transform(sc.parallelize([(1, 1)]), conf={LIMIT: 1})
