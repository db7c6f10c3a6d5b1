"""Which of Spark's stages a step runs as, and what each of them gets."""

import math
import operator

import pytest
from pyspark import RDD

from sparkmr import Command, Job, JobError, Step
from sparkmr.counters import FRAMEWORK, JOB
from tests.conftest import TOTAL

WORDS = "for word in value.split(): yield word, 1"


@pytest.mark.parametrize(
    ("phases", "methods"),
    [
        ({"reduce": "max"}, ["reduceByKey", "combineByKey"]),  # PySpark's one calls the other.
        ({"fold": max}, ["reduceByKey", "combineByKey"]),
        ({"combine": lambda key, values: [(key, max(values))]}, ["combineByKey"]),
        ({}, []),
        ({"combine": Command("cat")}, []),
    ],
)
def test_the_public_methods_that_a_step_goes_through(sc, here, monkeypatch, phases, methods):
    called = []

    def watch(name, method):
        monkeypatch.setattr(RDD, name, lambda *given: called.append(name) or method(*given))

    watch("reduceByKey", RDD.reduceByKey)
    watch("combineByKey", RDD.combineByKey)
    job = Job(Step(**phases))
    assert job.transform(sc.parallelize([("a", "7")])).keys().collect() == ["a"]
    job.run(here(text="7\n") / "text", "out")
    assert called == 2 * methods


def test_reduce_by_key_itself_adds_up_a_stock_reducers_partial_results(sc, monkeypatch):
    aggregated = []
    reduce_by_key = RDD.reduceByKey

    def keep(*arguments):
        aggregated.append(reduce_by_key(*arguments))
        return aggregated[0]

    monkeypatch.setattr(RDD, "reduceByKey", keep)
    Job(Step(reduce="sum")).transform(sc.parallelize([("a", 2), ("b", 3)] * 4, 4))
    buckets = aggregated[0].values().collect()
    assert {len(pieces) for pieces in buckets} == {1}
    loaded = [piece.load() for (piece,) in buckets]
    totals = [pair for records in loaded for pair in zip(records.keys, records.values)]
    assert sorted(totals) == [("a", 8), ("b", 12)]


@pytest.mark.parametrize("combine", ["sum", lambda key, values: [(key, sum(values))], None])
def test_a_lone_reducer_gets_each_key_once_from_many_map_tasks(sc, here, combine):
    folder = here({f"in/{number}": "a b c\n" for number in range(16)})
    phases = {"combine": combine, "reduce": "sum"} if combine else {"fold": operator.add}
    job = Job(Step(map=lambda _, line: [(word, 1) for word in line.split()], **phases))
    counters = job.run("in", "out", conf={"mapred.max.split.size": 0})
    assert (folder / "out/part-r-00000").read_text() == "a\t16\nb\t16\nc\t16\n"
    assert counters[JOB] == {
        "Launched map tasks": 16,
        "Launched combine tasks": 2,
        "Launched reduce tasks": 1,
    }
    assert counters[FRAMEWORK]["Map output records"] == 48
    assert counters[FRAMEWORK]["Reduce input records"] == 3


@pytest.mark.parametrize("files", [2, 16])
@pytest.mark.parametrize("phases", [["-reduce", "sum"], ["-combine", TOTAL, "-reduce", TOTAL]])
def test_keys_of_a_class_from_setup(cli, here, files, phases):
    here({f"in/{number}": "a\n" for number in range(files)})
    flags = ["-setup", "Word = collections.namedtuple('Word', 'text')", "-combinesplits", 0]
    result = cli("-input", "in", *flags, "-map", "yield Word(value), 1", *phases)
    assert result.lines == [f"a\t{files}"]
    assert ("combine: 2 of 2 tasks done" in result.err) == (files == 16)


def test_keys_that_hide_a_shipped_class(cli, here):
    zone = "import datetime\nclass Zone(datetime.tzinfo):\n"
    zone += "    def utcoffset(self, time): return datetime.timedelta(hours=1)"
    here({"in/1": "1\n", "in/2": "1\n", "lib/zones.py": zone})
    mapper = "yield datetime.time(int(value), tzinfo=zones.Zone()), 1"
    flags = ["-libjars", "lib/zones.py", "-combinesplits", 0, "-reduce", "sum"]
    assert cli("-input", "in", "-map", mapper, *flags).lines == ["01:00:00+01:00\t2"]


def test_a_failure_while_spark_merges_is_a_short_error(sc, here):
    here({"in/1": "inf\n", "in/2": "-inf\n"})
    job = Job(Step(map=lambda _, line: [(0, float(line))], reduce="sum"))
    with pytest.raises(JobError, match="inf") as in_one_task:
        job.simulate([str(math.inf), str(-math.inf)])
    with pytest.raises(JobError) as failure:
        job.run("in", "out", conf={"mapred.max.split.size": 0})
    assert failure.value.message == in_one_task.value.message
    assert (failure.value.step, failure.value.phase, failure.value.key) == (1, "combine", "0")


@pytest.mark.parametrize(
    "phases", [["-reduce", "sum"], ["-combine", TOTAL, "-reduce", TOTAL]], ids=["stock", "combiner"]
)
def test_the_result_is_the_same_when_spark_spills(process, here, phases):
    """With a limit of 1 MB, which a worker is always over, Spark spills on both sides."""
    here({f"in/{n}": " ".join(map(str, range(n, 3000))) + "\n" for n in range(3)})
    flags = ["-combinesplits", 0, "-Dio.sort.mb=64k", "-Dspark.python.worker.memory=1m"]
    result = process("-input", "in", "-map", WORDS, *phases, *flags)
    assert result.lines == sorted(f"{n}\t{min(n + 1, 3)}" for n in range(3000))


def test_the_summary_says_when_each_of_several_reducers_ran_cleanup(cli, here):
    here(text="a\nb\nc\n")
    job = ["-input", "text", "-reduce", "pass", "-cleanup", "yield 'top', 1"]
    assert "-cleanup ran" not in cli(*job).err
    assert "each on one reducer's keys" in cli(*job, "-numReduceTasks", 2).err
