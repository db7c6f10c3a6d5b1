import pytest

from tests.conftest import COPY, plan_of


@pytest.fixture
def properties_of(here):
    here(text="a\n")
    return lambda *words: plan_of("-input", "text", "-output", "o", *words).output.hadoop_properties


@pytest.mark.parametrize(
    ("words", "prefix"),
    [
        (COPY, "part-r-"),
        ([*COPY, "-numReduceTasks", 0, "-D", "mapreduce.output.basename=x"], "x-m-"),
        (["-mapper", "cat", "-D", "mapreduce.output.basename=x"], "part-"),
    ],
)
def test_part_names(properties_of, words, prefix):
    assert properties_of(*words)["sparkmr.output.prefix"] == prefix


@pytest.mark.parametrize(
    ("words", "classes"),
    [
        ([], ["LongWritable", "Text"]),
        (COPY, ["Text", "Text"]),
        ([*COPY, "-outputValueClass", "org.apache.hadoop.io.IntWritable"], ["Text", "IntWritable"]),
        ([*COPY, "-outputValueClass", "MapWritable"], ["Text", "Text"]),
        (["-reducer", "cat", "-io", "keyonlytext"], ["Text", "NullWritable"]),
    ],
)
def test_the_writables_that_a_java_format_gets(properties_of, words, classes):
    properties = properties_of(*words)
    names = [properties[f"mapreduce.job.output.{part}.class"] for part in ("key", "value")]
    assert names == [f"org.apache.hadoop.io.{name}" for name in classes]
