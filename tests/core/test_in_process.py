"""The stages of the core, with tasks that know nothing of MapReduce."""

import operator
import pickle

import pytest

from sparkmr.core.in_process import run_stages
from sparkmr.core.stages import CombineByKey, Gather, PartitionBy, ReduceByKey, Stage


def run(stages, partitions, calls=None):
    def run_task(call):
        if calls is not None:
            calls.append(call)
        return list(call.stage.function(call.partition, *call.arguments))

    return run_stages(stages, partitions, run_task)


def as_they_come(index, items):
    return items


def test_with_no_exchange_each_task_goes_on_from_one_task():
    numbered = Stage("numbered", lambda index, items: [(index, item) for item in items])
    assert run([numbered, Stage("last", as_they_come)], ["ab", "", "c"]) == [
        [(0, "a"), (0, "b")],
        [],
        [(2, "c")],
    ]


def test_partition_by_reads_the_first_eight_bytes():
    a, b, c = (number.to_bytes(8, "big") + b"text" * number for number in (256, 1, 256))
    parts = run([Stage("reduce", as_they_come, PartitionBy(257))], [[a, b], [c + b"!"]])
    assert {index: part for index, part in enumerate(parts) if part} == {1: [b], 256: [a, c + b"!"]}


@pytest.mark.parametrize(
    "exchange",
    [
        ReduceByKey(2, str, operator.add),
        CombineByKey(2, str, lambda text, number: f"{text}{number}", operator.add),
    ],
)
def test_a_keys_first_item_chooses_the_partition_of_its_merged_values(exchange):
    pairs = [[((0,), 1), ((3, "x"), 2)], [((0,), 3), ((2,), 4)]]
    blocks = [list(map(pickle.dumps, partition)) for partition in pairs]
    assert run([Stage("reduce", as_they_come, exchange)], blocks) == [
        [((0,), "13"), ((2,), "4")],
        [((3, "x"), "2")],
    ]


def test_gather_gives_each_task_what_was_collected_from_all():
    def shares(index, numbers, totals):
        return [number / sum(totals) for number in numbers]

    calls = []
    stage = Stage("shares", shares, Gather(lambda index, numbers: [sum(numbers)]))
    assert run([stage], [[1, 3], [4]], calls) == [[0.125, 0.375], [0.5]]
    assert [call.stage.has_counters for call in calls] == [False, False, True, True]
