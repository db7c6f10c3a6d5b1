import os
from dataclasses import replace

import pytest

from sparkmr import UsageError
from sparkmr.plan.packing import SplitRules
from tests.conftest import COPY, MB, plan_of

HADOOPS = SplitRules(max_task_size=512 * MB, hadoop_split_size=128 * MB)


@pytest.fixture
def input_of(here):
    here({"text": "a\n", "packed.zst": ""})
    return lambda *words, **layers: plan_of("-input", "text", *words, **layers).inputs[0]


@pytest.mark.parametrize(
    ("words", "rules"),
    [
        (COPY, SplitRules(max_task_size=512 * MB)),
        (["-mapper", "cat"], replace(HADOOPS, largest_first=True)),
        (["-setup", "table = {}", "-map", "table.get(1)"], HADOOPS),
        (
            ["-mapper", "cat", "-reducer", "NONE", "-combinesplits", "1M"],
            SplitRules(
                max_task_size=MB, hadoop_split_size=MB, largest_first=True, one_split_per_task=True
            ),
        ),
        (
            [*COPY, "-inputformat", "NLineInputFormat", "-D", "mapred.map.tasks=0"],
            SplitRules(max_task_size=512 * MB, map_tasks=1, one_split_per_task=True),
        ),
    ],
)
def test_split_rules(input_of, words, rules):
    assert input_of(*words).splits == rules


def test_the_split_size_can_be_set_by_its_spark_name_in_any_layer(input_of):
    name = "spark.hadoop.mapreduce.input.fileinputformat.split.maxsize"
    assert input_of(*COPY, "-D", f"{name}=7").splits.max_task_size == 7
    assert input_of(*COPY, spark_submit={name: "8"}).splits.max_task_size == 8
    assert input_of(*COPY, site={name: "9"}).splits.max_task_size == 9


def test_a_bz2_file_is_split_only_if_no_one_reads_the_offsets(input_of):
    assert input_of(*COPY).splits_bz2 and input_of("-mapper", "cat").splits_bz2
    assert not input_of("-map", "yield key, value").splits_bz2


@pytest.mark.parametrize(
    ("words", "whole"),
    [
        (["-D", "textinputformat.record.delimiter=;"], False),
        (["-D", "textinputformat.record.delimiter=\n\n"], True),
        (["-D", "textinputformat.record.delimiter=aab"], True),
        (["-encoding", "cp1252"], False),
        (["-encoding", "utf-16"], True),
        (["-encoding", "shift_jis", "-D", "textinputformat.record.delimiter=|"], True),
    ],
)
def test_which_files_cannot_be_split(words, whole):
    assert (
        plan_of(*words, source="lines").steps[0].inputs[0].format.file_access().whole_files is whole
    )


def test_a_pipe_in_a_folder_is_refused(input_of):
    os.mkdir("in")
    os.mkfifo("in/control")
    with pytest.raises(UsageError, match="in/control is a pipe"):
        input_of("-input", "in")


@pytest.mark.parametrize(
    ("words", "needs_jvm"),
    [
        (["-inputformat", "csv"], False),
        (["-input", "packed.zst"], True),
        (["-input", "hdfs:///elsewhere"], True),
        (["-inputformat", "SequenceFileInputFormat"], True),
    ],
)
def test_when_a_preview_needs_the_jvm(input_of, words, needs_jvm):
    files = input_of("-preview", 1, *words).local_files
    assert files == (
        None if needs_jvm else ((os.path.abspath("text"), (os.path.abspath("text"),)),)
    )


def test_pipes_are_told_from_files(input_of):
    os.mkfifo("fifo")
    assert input_of("-input", "-", "fifo").pipes == ("-", "fifo")
