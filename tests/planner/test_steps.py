import operator

import pytest

from sparkmr import Command, Step
from sparkmr.hadoop.line_layout import LineLayout
from tests.conftest import plan_of, plan_of_step

CAT = Command("cat")


def step_of(*words):
    return plan_of(*words, source="lines").steps[0]


@pytest.mark.parametrize(
    ("phases", "combiner"),
    [
        ({}, None),
        ({"reduce": "mean"}, "stock"),
        ({"combine": "sum", "reduce": "sum"}, "stock"),
        ({"combine": "max", "reduce": print}, "python"),
        ({"fold": operator.add}, "fold"),
        ({"reduce": "sum", "reducers": 0}, None),
        ({"combine": CAT}, "command"),
        ({"map": CAT, "combine": print}, "python"),
        ({"map": CAT, "reduce": "sum"}, None),
        ({"map": CAT, "combine": "sum", "reduce": "sum"}, "stock"),
        ({"map": CAT, "combine": "mean", "reduce": "mean"}, None),
    ],
    ids=str,
)
def test_what_combines(phases, combiner):
    chosen = plan_of_step(Step(**phases), {}).combiner
    assert (chosen and chosen.kind) == combiner


@pytest.mark.parametrize(
    ("words", "reducers", "origin"),
    [
        ([], 1, "default"),
        (["-D", "mapred.reduce.tasks=3"], 3, "user"),
        (["-numReduceTasks", "AUTO"], 1, "auto"),
        (["-numReduceTasks", "3", "-reducer", "NONE"], 0, "user"),
    ],
)
def test_reducers(words, reducers, origin):
    step = step_of(*words)
    assert (step.reducers, step.reducers_from) == (reducers, origin)
    assert step.properties["mapred.reduce.tasks"] == str(reducers)


@pytest.mark.parametrize(
    ("words", "streaming"),
    [([], True), (["-reduce", "sum"], False), (["-reduce", "sum", "-io", "text"], True)],
)
def test_which_steps_follow_streamings_rules(words, streaming):
    assert ("Streaming" in step_of(*words).description) is streaming


@pytest.mark.parametrize(
    ("words", "layout"),
    [
        ([], None),
        (["-D", "stream.map.input.ignoreKey=false"], LineLayout()),
        (["-inputformat", "KeyValueTextInputFormat"], LineLayout()),
        (["-io", "keyonlytext"], LineLayout(key_only=True)),
    ],
)
def test_whether_a_mapper_command_reads_the_key(words, layout):
    assert step_of("-mapper", "cat", *words).inputs[0].mapper.commands.map_input == layout
