import pytest

from tests.conftest import COPY, plan_of


@pytest.mark.parametrize(
    ("words", "note"),
    [
        (["-background"], "-background has no effect here"),
        (["-D", "mapred.job.priority=HIGH"], "mapreduce.job.priority has no effect here"),
        (["-D", "mapreduce.job.reduce=2"], "did you mean mapreduce.job.reduces?"),
        (["-D", "mapred.text.key.comparator.options=-n"], "without KeyFieldBasedComparator"),
        (["-D", "num.key.fields.for.partition=1"], "without -partitioner"),
        (["-D", "mapred.output.compression.type=BLOCK"], "compress=true"),
        (["-D", "textinputformat.record.delimiter=;", "-inputformat", "csv"], "other than text"),
        (["-D", "stream.map.output.field.separator=,", "-reducer", "cat"], "a mapper command"),
        (["-D", "stream.reduce.input.field.separator=,"], "without a command"),
        (["-cmdenv", "A=1"], "-cmdenv has no effect without a command"),
        (["-reducer", "r.py | grep a"], "r.py gets | as an argument; for a shell"),
        (
            ["-D", "mapred.job.name=a", "-D", "mapreduce.job.name=b"],
            "mapred.job.name is an old name of mapreduce.job.name, and loses",
        ),
        (["-jvmreuse", "5"], "cannot retire a worker after 5 tasks"),
        (["-reduce", "sum", "-numReduceTasks", "0"], "nothing is sorted"),
        (["-reduce", "print(key)"], "-reduce has no yield"),
        (["-reduce", "count, percentile(0, .99)"], "the 99th is percentile(99)"),
        (["-output", "sales.parquet"], "for a table, give -outputformat parquet"),
        (["-reducer", "sum"], "the stock reducer is -reduce sum"),
        (["-reducer", "NONE", "-numReduceTasks", "2"], "-numReduceTasks has no effect"),
    ],
)
def test_what_has_no_effect_gets_one_note(words, note):
    (only,) = plan_of(*COPY, *words, source="lines").notes
    assert note in only


@pytest.mark.parametrize(
    "words",
    [
        ["-D", "my.own=1", "-D", "spark.ui.enabled=true", "-D", "mapred.job.name=n"],
        ["-mapper", "cat", "-D", "stream.map.output.field.separator=,", "-io", "text"],
        ["-reducer", "NONE", "-numReduceTasks", "0"],
        ["-reducer", "cat", "-output", "sales.csv"],
        ["-reduce", "percentile(0), percentile(99.5)"],
        ["-mapper", "cut -d '|' -f 1", "-reducer", "sh -c 'sort | uniq'"],
        ["-D", "mapred.job.name=a", "-D", "mapreduce.job.name=a"],
        ["-libjars", "hdfs:///own.jar", "-D", "mapreduce.read.by.the.jar=1"],
    ],
)
def test_what_may_have_an_effect_gets_none(words):
    assert plan_of(*words, source="lines").notes == ()
