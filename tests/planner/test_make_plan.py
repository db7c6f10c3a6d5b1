import dataclasses
import pickle
from collections.abc import Mapping

import pytest

from sparkmr import Step, UsageError
from sparkmr.core.pairs import PairOutput
from sparkmr.formats.text import TextOutput
from sparkmr.planner.make_plan import make_plan
from tests.conftest import plan_of, settings_of

EVERYTHING = ["-input", "text", "-mapper", "org.apache.hadoop.mapred.lib.RegexMapper"]
EVERYTHING += ["-D", "mapred.mapper.regex=a", "-reducer", "cat", "-files", "text", "-output", "out"]
EVERYTHING += ["-partitioner", "KeyFieldBasedPartitioner"]


def parts_of(value):
    """Every dataclass in a plan."""
    if dataclasses.is_dataclass(value):
        yield value
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, tuple | list):
        for item in value:
            yield from parts_of(item)
    elif isinstance(value, Mapping):
        yield from parts_of(list(value.values()))


def test_a_plan_is_frozen_throughout_and_survives_pickling(here):
    here(text="a\n")
    plan = plan_of(*EVERYTHING)
    parts = list(parts_of(plan))
    assert len(parts) > 10 and all(part.__dataclass_params__.frozen for part in parts)
    assert pickle.loads(pickle.dumps(plan)) == plan


def test_records_are_pairs_between_steps_and_class_flags_are_for_the_last(here):
    here(text="a\n")
    settings = settings_of("-input", "text", "-outputKeyClass", "Text")
    plan = make_plan([Step(), Step(reducers=0)], "csv", settings)
    seen = [
        (s.inputs[0].format.name, s.reducers, s.code_rules.map_classes.key, s.output)
        for s in plan.steps
    ]
    assert seen == [("csv", 1, None, PairOutput()), ("pairs", 0, "Text", TextOutput())]


def test_a_preview_is_local_and_has_no_output(here):
    here({"text": "a\n", "out/part-00000": ""})
    flags = ["-output", "out", "-master", "yarn", "-outputformat", "SequenceFileOutputFormat"]
    plan = plan_of("-input", "text", *flags, "-preview", 2, may_submit=True)
    assert (plan.preview, plan.output) == (2, None)
    assert (plan.spark.master, plan.spark.submit_options) == ("local[*]", None)


def test_a_custom_class_is_looked_for_in_the_libraries(here):
    here({"fancy.py": "class Shout: pass"})
    given = ["-libjars", "fancy.py", "-outputKeyClass"]
    assert (
        plan_of(*given, "fancy.Shout", source="lines").steps[0].code_rules.map_classes.key
        == "fancy.Shout"
    )
    with pytest.raises(UsageError, match=r"there is no class fancy\.Whisper"):
        plan_of(*given, "fancy.Whisper", source="lines")


REGEX_MAPPER = "org.apache.hadoop.mapred.lib.RegexMapper"
ONE_GROUP = ["-D", "mapred.mapper.regex=(a)"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["-preview", 1, "-explain"], "not both"),
        (["-D", "mapred.task.timeout=soon"], "mapreduce.task.timeout is 'soon', not a whole"),
        (["-D", "mapred.output.compress=yes"], "not true or false"),
        (["-inputformat", "csv", "-mapper", "cat"], "csv gives objects"),
        (["-inputreader", "StreamXmlRecordReader,begin=<a>"], "needs begin=MARK and end=MARK"),
        (["-inputreader", "my.Reader"], "my.Reader cannot run here"),
        (["-mapper", REGEX_MAPPER], "RegexMapper needs -D"),
        (["-mapper", REGEX_MAPPER, *ONE_GROUP, "-Dmapred.mapper.regex.group=2"], "no group 2"),
        (["-numReduceTasks", 1_000_001], "1,000,000 reducers at most"),
        (["-preview", 2**63], "not a whole number"),
        (["-D", "mapred.mapper.regex=("], "not a regular expression"),
        (["-D", "map.output.key.value.fields.spec=a:b"], "not two lists of fields"),
        (["-combiner", REGEX_MAPPER], "cannot be a combiner"),
        (["-partitioner", "route.py"], "no class or script of your own can partition"),
        (["-inputformat", "org.apache.hadoop.streaming.AutoInputFormat"], "is not supported"),
        (["-D", "mapred.outputformat.numOfTrailingLegs=1"], "would change the result"),
        (["-D", "spark.hadoop.mapred.output.value.groupfn.class=X"], "would change the result"),
        (["-encoding", "hex"], "not a text encoding"),
        (
            ["-encoding", "cp1252", "-inputformat", "SequenceFileInputFormat"],
            "decodes text and CSV",
        ),
        (["-inputColumns", "a,b"], "needs -inputformat csv, tsv"),
        (["-inputColumns", "a,a", "-inputformat", "csv"], "not a list of different names"),
        (["-output", ""], "-output is empty"),
    ],
)
def test_refusals(here, words, said):
    here(text="a\n")
    with pytest.raises(UsageError, match=said):
        plan_of("-input", "text", *words)
