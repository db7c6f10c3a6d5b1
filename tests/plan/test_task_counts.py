from dataclasses import replace

import pytest

from sparkmr import Step
from sparkmr.core.parts import Load
from sparkmr.core.step_stages import stages_of
from sparkmr.plan.task_counts import with_task_counts
from tests.conftest import plan_for_pairs, plan_of

SUM = ["-reduce", "sum"]
MANY = Load(cores=8, map_tasks=100, auto_reducers=8)
SETUP = ["-setup", "seen = {}\ndef note(x): seen[x] = 1\ndef see(x): note(x)"]
COMBINE = ["-combine", "yield key, seen[key]"]
WIDER = ["-mapOutputValueClass", "IntWritable", "-outputValueClass", "LongWritable"]


def count_combine_tasks(step_plan):
    combining = [stage for stage in stages_of(step_plan) if stage.name == "combine"]
    return sum(stage.exchange.partitions for stage in combining)


@pytest.mark.parametrize(
    ("words", "load", "combine_tasks"),
    [
        (SUM, MANY, 8),
        ([*SUM, "-numReduceTasks", 3], MANY, 8),
        ([*SUM, "-numReduceTasks", "auto"], MANY, 0),
        (SUM, replace(MANY, cores=1), 0),
        (SUM, replace(MANY, map_tasks=3), 0),
        (SUM, replace(MANY, map_tasks=3, size=1 << 30), 3),
        ([*SETUP, *COMBINE, "-map", "see(key)"], MANY, 0),
        ([*SETUP, *COMBINE, "-map", "yield key, 1"], MANY, 8),
        (["-combine", "sum", *WIDER], MANY, 0),
        (["-combine", "sum", "-outputValueClass", "IntWritable"], MANY, 8),
        ([*SUM, *WIDER], MANY, 8),
        (["-reduce", "yield key, sum(values)"], MANY, 0),
        (["-mapper", "cat", "-combine", "sum", *SUM], MANY, 0),
    ],
)
def test_when_partial_results_meet_on_all_cores(words, load, combine_tasks):
    (step,) = with_task_counts(plan_of(*words, source="lines"), load).steps
    assert count_combine_tasks(step) == combine_tasks


def test_a_later_step_has_a_map_task_for_each_reducer_before_it():
    steps = [Step(reducers=50), Step(reduce="sum"), Step(reduce="sum")]
    plan = plan_for_pairs(steps)
    steps = with_task_counts(plan, replace(MANY, map_tasks=1)).steps
    assert list(map(count_combine_tasks, steps)) == [0, 8, 0]


@pytest.mark.parametrize("map_tasks", [1, 300, 20_000])
def test_a_bucket_fits_in_the_buffer(map_tasks):
    load = replace(MANY, map_tasks=map_tasks)
    (step,) = with_task_counts(plan_of(*SUM, source="lines"), load).steps
    assert map_tasks <= step.shuffle.shares <= step.shuffle.capacity == step.buffer_size


@pytest.mark.parametrize(("reducers", "method"), [(1, "combineByKey"), (8, "partitionBy")])
def test_a_total_order_gives_up_buckets_only_if_it_must_cut_ranges(reducers, method):
    plan = plan_of(
        "-combine", "sum", *WIDER, "-totalOrder", "-numReduceTasks", "auto", source="lines"
    )
    (step,) = with_task_counts(plan, replace(MANY, auto_reducers=reducers)).steps
    assert stages_of(step)[-1].exchange.method == method
