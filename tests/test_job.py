import datetime
import importlib
import inspect
import operator
import os
import pathlib
import subprocess
import sys
import threading

import numpy
import pytest
from chispa import assert_df_equality

import sparkmr
from sparkmr import Command, Job, JobError, Step, UsageError


def define():
    """Inside a function, so that workers get these by value."""

    def words(key, value):
        for word in value.split():
            yield word, 1

    class Longest:
        best = ""

        def __call__(self, word, counts, context):
            context.counter("words", "distinct")
            self.best = max(self.best, word, key=len)

        def close(self):
            yield self.best, None

    return words, Longest


words, Longest = define()
wordcount = Job(Step(map=words, fold=operator.add))


def test_public_names():
    assert sorted(sparkmr.__all__) == [
        "Command",
        "Context",
        "Job",
        "JobError",
        "SparkmrError",
        "Step",
        "UsageError",
    ]


def test_simulate_imports_no_pyspark():
    program = "import sys; from sparkmr.jobs.wordcount import job\n"
    program += "print(job.simulate(['a a']), 'pyspark' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program]) == b"[('a', 2)] False\n"


def test_a_class_lives_for_the_task_and_may_emit_at_its_end():
    result = Job(Step(map=words, reduce=Longest)).simulate(["a bbb", "cc a"])
    assert (result, result.counters["words"]) == ([("bbb", None)], {"distinct": 3})


def test_a_pipeline_keeps_python_types():
    by_count = Step(map=lambda word, n: [((n, None), {word})], fold=operator.or_)
    assert Job(*wordcount.steps, by_count).simulate(["a b c a"]) == [
        ((1, None), {"b", "c"}),
        ((2, None), {"a"}),
    ]


def test_a_returned_pair_is_not_taken_for_two_records():
    with pytest.raises(JobError, match="yield key, value"):
        Job(Step(map=lambda key, value: (("a", "b"), ("c", "d")))).simulate(["x"])


def test_an_instance_is_closed_and_starts_afresh():
    job = Job(Step(map=lambda key, value, *, context: [(value, 1)], reduce=Longest()))
    assert [job.simulate([word]) for word in ("long", "a")] == [[("long", None)], [("a", None)]]


@pytest.mark.parametrize(
    "phases",
    [
        {"reduce": "total"},
        {"map": "sum"},
        {"map": 3},
        {"reducers": -1},
        {"fold": max, "reduce": "sum"},
    ],
)
def test_a_bad_step_is_refused(phases):
    with pytest.raises(UsageError):
        Step(**phases)


def mean(key, values):
    values = list(values)
    yield key, sum(values) / len(values)


def first_if_alone(key, values):
    """It is right on raw values and on one output of its own, but not on several of those."""
    values = list(values)
    yield key, values[0] if isinstance(values[0], str) else str(sum(values))


def count(key, values):
    yield key, len(list(values))


@pytest.mark.parametrize(
    "phases",
    [
        {"combine": mean, "reduce": mean},
        {"combine": count, "reduce": "sum"},
        {"fold": operator.sub},
        {"combine": first_if_alone, "reduce": "sum"},
    ],
)
def test_check_combiner_finds_a_combiner_that_changes_the_result(phases):
    pairs = [("k", n * n) for n in range(100)]
    Job(Step(fold=operator.add)).check_combiner(pairs)
    with pytest.raises(JobError, match="combiner changes the result"):
        Job(Step(**phases)).check_combiner(pairs)


def test_errors_have_the_same_fields_with_and_without_spark(sc, here):
    def fragile(key, value):
        yield value, 1 // len(value)

    job = Job(Step(map=fragile))
    with pytest.raises(JobError) as simulated:
        job.simulate(["ab", ""])
    with pytest.raises(JobError) as real:
        job.run(here(lines="ab\n\n") / "lines", "out")
    for error in (simulated.value, real.value):
        assert (error.step, error.phase, error.position, error.record) == (1, "map", "byte 3", "''")
        assert error.message.startswith("ZeroDivisionError") and "1 // len(value)" in error.code
    assert real.value.file.endswith("/lines")


def test_run_returns_counters_and_leaves_the_context_running(sc, here):
    folder = here(books="a bbb\ncc a\n")
    counters = Job(*wordcount.steps, Step(reduce=Longest)).run(folder / "books", "out")
    assert counters["words"] == {"distinct": 3}
    assert {f.name: f.read_text() for f in (folder / "out").iterdir()} == {
        "part-r-00000": "bbb\n",
        "_SUCCESS": "",
    }
    assert sc.range(3).count() == 3


def test_transform_is_lazy(sc):
    before = sc.statusTracker().getJobIdsForGroup()
    counts = wordcount.transform(sc.parallelize([(0, "b a"), (1, "b")], 2))
    assert sc.statusTracker().getJobIdsForGroup() == before
    assert counts.collect() == [("a", 1), ("b", 2)]


def test_from_a_dataframe_and_back(spark):
    sales = spark.createDataFrame([("tea", 2), ("jam", 5), ("tea", 4)], "item string, n long")
    totals = Job(Step(map=lambda _, row: [(row.item, row["n"])], reduce="sum")).transform(sales)
    assert_df_equality(
        totals.toDF("item string, n long"),
        sales.groupBy("item").sum("n").toDF("item", "n").orderBy("item"),
        ignore_metadata=True,
    )


def test_what_cannot_be_sent_is_named(sc):
    lock = threading.Lock()

    def guarded(key, value):
        with lock:
            yield key, value

    with pytest.raises(UsageError, match=r"`lock`, which .*guarded uses, cannot be sent"):
        Job(Step(map=guarded)).transform(sc.parallelize([]))


def test_a_script_runs_jobs_on_its_own_jvm_and_then_on_a_plain_context(process, here):
    here(
        {
            "in": "b a b\n",
            "script.py": """
import dataclasses, os, sys
from sparkmr import Job, Step

@dataclasses.dataclass(frozen=True, order=True)
class Word:
    text: str

job = Job(Step(map=lambda _, line: [(Word(w), 1) for w in line.split()], reduce="sum"))
job.run("in", "out")
print(open("out/part-r-00000").read(), end="")

from pyspark import SparkConf, SparkContext
os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
os.environ.update(PYTHONHASHSEED="random")
sc = SparkContext("local[1]", conf=SparkConf().set("spark.ui.enabled", "false"))
print(job.transform(sc.parallelize([(0, "c c")])).collect() == [(Word("c"), 2)])
""",
        }
    )
    lines = process("script.py", program=[sys.executable]).lines
    assert lines == ["Word(text='a')\t1", "Word(text='b')\t2", "True"]


def test_broadcast_variables_and_accumulators_work_in_every_phase(sc, here):
    prices, seen = sc.broadcast({"tea": 2}), sc.accumulator(0)

    class Priced:
        def __init__(self):
            self.prices = prices

        def __call__(self, key, item):
            seen.add(1)
            yield item, self.prices.value[item]

        def close(self):
            pass

    job = Job(Step(map=Priced(), reduce=lambda k, vs: [(k, sum(vs) * prices.value[k])]))
    assert job.transform(sc.parallelize([(0, "tea")])).collect() == [("tea", 4)]
    job.run(here(items="tea\ntea\n") / "items", "out")
    assert (here() / "out/part-r-00000").read_text() == "tea\t8\n" and seen.value == 3


def test_each_steps_task_has_a_folder_of_its_own(sc, here):
    def leave(key, values):
        open("reducers", "w").close()
        for _ in range(3):  # Each fills a block, so the two steps take turns.
            yield " ".join(sorted(os.listdir())), "x" * (1 << 20)

    def look(seen_by_reducer, value):
        open("mappers", "w").close()
        yield seen_by_reducer, " ".join(sorted(os.listdir()))

    folder = here(text="a\n")
    Job(Step(reduce=leave), Step(map=look, reducers=0)).run("text", "out", files=["text"])
    assert (folder / "out/part-m-00000").read_text() == "reducers text\tmappers text\n" * 3


def test_simulate_refuses_what_does_not_iterate_over_its_records(spark):
    class Table(list):
        columns = ("n",)

    for records in (Table(["n"]), {"a": 1}, spark.range(1), spark.sparkContext.range(1)):
        with pytest.raises(UsageError, match="simulate takes a list of lines"):
            wordcount.simulate(records)


def test_check_combiner_does_not_blame_the_combiner_for_the_maps_failure():
    with pytest.raises(JobError, match=r"^ZeroDivisionError"):
        Job(Step(map=lambda key, value: 1 / 0, fold=operator.add)).check_combiner(["a"])


def test_collect_returns_what_simulate_does(sc, here):
    def typed(word, counts):
        yield (word, None), {"n": {sum(counts)}, "on": datetime.date(2024, 1, 2)}

    job = Job(Step(map=words, reduce=typed, reducers=3))
    lines = ["b a c", "a e d"]
    collected = job.collect(here(text="\n".join(lines)) / "text")
    assert len(collected) == 5 and collected == job.simulate(lines)
    assert collected.counters["Map-Reduce Framework"]["Job output records"] == 5
    assert os.listdir() == ["text"]


def test_collect_takes_the_arguments_of_run_that_are_not_about_a_folder(sc, here):
    of_run, of_collect = (set(inspect.signature(m).parameters) for m in (Job.run, Job.collect))
    others = {name for name in of_run ^ of_collect if not name.startswith(("output", "overwrite"))}
    assert others == {"compress", "partition_by"}

    here(numbers="3\nx\n1\n2\n", unit="m")
    job = Job(Step(map=lambda _, line: [(int(line), pathlib.Path("unit").read_text())]))
    result = job.collect(
        "numbers",
        files=["unit"],
        max_bad_records=1,
        total_order=True,
        conf={"mapreduce.job.reduces": 2},
    )
    assert result == [(1, "m"), (2, "m"), (3, "m")]
    assert result.counters["Skipped input"] == {"Bad records": 1}
    with pytest.raises(UsageError, match="collect returns pairs"):
        job.collect("numbers", conf={"mapreduce.job.outputformat.class": "csv"})


def test_a_result_too_large_to_collect_is_a_short_error(process, here):
    program = """
from sparkmr import *
job = Job(Step(map=lambda key, line: [(n, str(n) * 1000) for n in range(2000)]))
job.collect("text", conf={"spark.driver.maxResultSize": "1m"})
"""
    here({"text": "a\n", "script.py": program})
    error = process("script.py", program=[sys.executable]).err
    assert "too large to collect" in error and len(error.splitlines()) < 15


def test_a_notebook_shows_an_error_as_the_command_does(process, here):
    cell = """
from sparkmr import *
def halve(word, counts):
    yield word, sum(counts) / 0
Job(Step(map=lambda _, line: [(w, 1) for w in line.split()], reduce=halve)).collect("text")
"""
    shell = "from IPython import InteractiveShell as Shell; import sys\n"
    shell += "Shell.instance().run_cell(sys.stdin.read())"
    here(text="a a\n")
    env = {"IPYTHONDIR": str(here() / "ipython")}
    shown = process("-c", shell, program=[sys.executable], input=cell.encode(), env=env).lines
    assert shown[0] == "JobError: ZeroDivisionError: division by zero"
    assert shown[2].endswith("line 3: yield word, sum(counts) / 0")
    assert shown[3:] == ["  key:     'a'", "  values:  1, 1"]


@pytest.mark.parametrize("phase", ["combine", "reduce"])
@pytest.mark.parametrize(
    ("count", "shown"), [(2, "0, 1"), (5, "0, 1, 2, 3, 4"), (50_000, "0, 1, 2, 3, 4, ...")]
)
@pytest.mark.parametrize("key", ["first", "last"])
def test_a_failure_shows_the_keys_first_values_although_they_were_read(phase, count, shown, key):
    def fragile(name, values):
        yield name, sum(values) // (name != key)

    pairs = [(key, n) for n in range(count)] + [("in between", 1)]
    with pytest.raises(JobError) as failure:
        Job(Step(**{phase: fragile})).simulate(pairs)
    assert (failure.value.phase, failure.value.values) == (phase, shown)


def test_the_values_from_a_command_are_shown_too():
    job = Job(Step(map=Command("cat"), reduce=lambda key, values: list(values) / 0))
    with pytest.raises(JobError) as failure:
        job.simulate(["k\ta"] * 3 + ["k\tb"] * 4)
    assert failure.value.values == "'a', 'a', 'a', 'b', 'b', ..."


@pytest.mark.parametrize("array", [numpy.ones((2, 2)), [1, 2], (1, 2)])
@pytest.mark.parametrize("name", ["sum", "mean"])
def test_a_stock_reducer_that_is_given_arrays_points_to_fold(name, array):
    with pytest.raises(JobError) as failure:
        Job(Step(reduce=name)).simulate([("k", array)])
    assert "fold=numpy.add" in failure.value.hint and "\n" not in failure.value.message


def test_a_task_knows_the_number_of_input_files(sc, here):
    def files(key, line, context):
        yield context.conf["mapreduce.input.fileinputformat.numinputfiles"], 1

    here({"in/a": "x\n" * 99, "in/b": "x\n", "in/empty": "", "in/_hidden": "x\n"})
    job = Job(Step(map=files, reduce="sum"))
    assert job.collect("in", conf={"mapred.max.split.size": 50}) == [("3", 100)]


class Unloadable:
    """A record that can be written, and whose class is then not found."""

    def __deepcopy__(self, memo):
        return self

    def __reduce__(self):
        return importlib.import_module, ("no_such_module",)


def test_a_record_that_the_next_step_cannot_load_is_the_jobs_failure():
    job = Job(Step(map=lambda key, line: [(line, Unloadable())], reducers=0), Step())
    with pytest.raises(JobError, match="No module named 'no_such_module'"):
        job.simulate(["a"])


def test_a_dataframe_of_spark_connect_is_refused():
    """Importing the real class needs grpc, so this one has only its name and its module."""
    frame = type("DataFrame", (), {"__module__": "pyspark.sql.connect.dataframe"})()
    with pytest.raises(UsageError, match="Spark Connect, which has no RDDs"):
        Job(Step()).transform(frame)


def test_a_conf_that_is_no_dict_is_refused():
    with pytest.raises(UsageError, match="not a dict"):
        Job(Step()).simulate(["a"], conf="a=b")


def test_a_map_of_one_argument_is_told_what_a_map_takes():
    with pytest.raises(JobError, match=r"a map takes \(key, value\)"):
        Job(Step(map=lambda line: [(line, 1)])).simulate(["a"])
