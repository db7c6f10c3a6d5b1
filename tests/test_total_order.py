import operator
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparkmr import Job, JobError, Step
from tests.conftest import TOTAL

TOTAL_ORDER = "sparkmr.total.order"
NUMERIC = [
    "-Dmapred.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
    "-Dmapred.text.key.comparator.options=-k1,1nr",
]
PAIRS = "name, n = value.split('\\t'); yield name, int(n)"
JOBS = [
    ["-map", PAIRS],
    ["-map", PAIRS, "-sortValues"],
    ["-map", PAIRS, "-reduce", "mean"],
    ["-map", PAIRS, "-combine", TOTAL, "-reduce", TOTAL, *NUMERIC],
    ["-map", "yield (None if '1' in value else len(value), value[0]), value"],
    ["-map", PAIRS, "-mapOutputValueClass", "IntWritable", "-combine", TOTAL, "-reduce", TOTAL],
    ["-mapper", "cat", *NUMERIC],
    ["-map", PAIRS, "-reducer", "cat"],
    [],
]


@pytest.mark.parametrize("job", JOBS, ids=range(len(JOBS)))
def test_the_parts_in_order_are_what_one_reducer_writes(simulated, here, job):
    pairs = st.tuples(st.text("019 \x01é", max_size=3), st.integers(0, 3))

    @given(st.lists(pairs, max_size=60), st.integers(2, 6))
    @settings(max_examples=15)
    def check(records, reducers):
        lines = [f"{name}\t{number}" for name, number in records]
        flags = ["-totalOrder", "-numReduceTasks", reducers, "-Dio.sort.mb=2k"]
        assert simulated(lines, *job, *flags) == simulated(lines, *job)

    check()


@pytest.mark.parametrize(
    "job",
    [
        ["-mapper", "cat", "-reducer", "cat", *NUMERIC],
        ["-map", PAIRS],
        ["-map", PAIRS, "-reduce=sum"],
    ],
    ids=["commands", "snippet", "stock"],
)
def test_parts_are_about_equal_although_the_keys_and_the_files_are_not(cli, here, job):
    dice = random.Random(1)
    keys = sorted({int(dice.expovariate(1e-9)) for _ in range(20_000)})
    files = {"in/a": keys[:100], "in/b": keys[100:5000], "in/c": keys[:4999:-1]}
    folder = here({name: "".join(f"{key}\t1\n" for key in part) for name, part in files.items()})
    flags = ["-input", "in", "-combinesplits", 0, *job]
    result = cli(*flags, "-totalOrder", "-numReduceTasks", 5, "-output", "out")
    assert "ranges: " in result.err and "reduce: 5 of 5" in result.err
    parts = [part.read_text().splitlines() for part in sorted(folder.glob("out/part-*"))]
    assert [line for part in parts for line in part] == cli(*flags).lines
    assert [len(part) for part in parts] == pytest.approx([len(keys) / 5] * 5, rel=0.05)


@pytest.mark.parametrize(
    ("counts", "sizes"), [([19, 20, 21], [19, 20, 21]), ([90, 3, 3, 3, 3], [90, 6, 6])]
)
def test_a_few_large_keys_are_shared_out(sc, counts, sizes):
    pairs = sc.parallelize([(key, 0) for key, count in enumerate(counts) for _ in range(count)], 2)
    result = Job(Step(reducers=3)).transform(pairs, conf={TOTAL_ORDER: True})
    assert result.glom().map(len).collect() == sizes


def test_the_map_runs_once_on_each_record(cli, here):
    folder = here(text="c\nb\na\n")
    mapper = f"open({str(folder / 'log')!r}, 'a').write(value); yield Word(value), 1"
    flags = ["-setup", "Word = collections.namedtuple('Word', 'text')", "-map", mapper]
    flags += ["-totalOrder", "-numReduceTasks", 2, "-outputformat", "jsonl"]
    assert cli("-input", "text", *flags).lines == [f'{{"key1": "{x}", "value": 1}}' for x in "abc"]
    assert (folder / "log").read_text() == "cba"


def test_transform_and_the_order_of_a_keys_values(sc):
    pairs = sc.parallelize([(n % 4, str(n)) for n in range(12)], 3)
    job = Job(Step(fold=operator.add, reducers=2))
    parts = job.transform(pairs, conf={TOTAL_ORDER: True}).glom().collect()
    assert parts == [[(0, "048"), (1, "159")], [(2, "2610"), (3, "3711")]]


def test_keys_of_two_kinds_in_two_tasks(sc, here):
    here({"in/a": "a\n", "in/b": "1\n"})
    job = Job(Step(map=lambda _, line: [(int(line) if line == "1" else line, 1)], reducers=2))
    with pytest.raises(JobError, match="cannot be put in order"):
        job.run("in", "out", total_order=True, conf={"mapred.max.split.size": 0})


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["-partitioner", "org.apache.hadoop.mapred.lib.TotalOrderPartitioner"], "-totalOrder"),
        (["-totalOrder", "-partitioner", "KeyFieldBasedPartitioner"], "cannot both"),
        (["-totalOrder", "-reducer", "NONE"], "needs reducers"),
    ],
)
def test_misuse(offline, here, words, said):
    here(text="a\n")
    result = offline("-input", "text", *words)
    assert result.code == 2 and said in result.err
