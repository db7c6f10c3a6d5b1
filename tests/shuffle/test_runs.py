"""Memory stays within the buffer, however the records are shaped."""

import pickle
import tracemalloc
from collections import Counter, defaultdict
from dataclasses import replace

import pytest

from sparkmr import Command, Step
from sparkmr.core.blocks import PairBlock
from sparkmr.core.map_task import map_task
from sparkmr.core.reduce_task import reduce_task
from sparkmr.core.task import Task
from sparkmr.formats.text import TextOutput
from sparkmr.hadoop.splits import Split
from sparkmr.shipping.bundle import Bundle
from tests.conftest import plan_of_step, with_bucket_options

COUNT, SIZE = 2000, 20_000


def unchanged(key, values):
    return ((key, value) for value in values)


def by_key(blocks):
    """Spark's part of combineByKey. It can put any key on disk, so only buckets are held here."""
    buckets = defaultdict(list)
    for key, piece in map(pickle.loads, blocks):
        if len(key) > 1:
            yield key, [piece]
        else:
            buckets[key].append(piece)
    yield from buckets.items()


@pytest.mark.parametrize("key_of", [lambda n: "hot", str], ids=["one key", "distinct keys"])
@pytest.mark.parametrize(
    "phases",
    [{}, {"combine": unchanged}, {"sort_values": True}, {"reduce": Command("cat")}],
    ids=["plain", "combiner", "sorted values", "command"],
)
def test_forty_megabytes_pass_through_a_buffer_of_one(phases, key_of):
    def flood(_key, _value):
        return ((key_of(n), f"{n:{SIZE}}") for n in range(COUNT))

    plan = replace(plan_of_step(Step(map=flood, **phases), {"io.sort.mb": 1}), output=TextOutput())
    bundle, lines = Bundle(), Counter()
    tracemalloc.start()
    try:
        shuffled = map_task(Task(plan, bundle, 0), [PairBlock(Split(), [(0, 0)])])
        if "combine" in phases:
            shuffled = by_key(shuffled)
        for block in reduce_task(Task(plan, bundle, 0), shuffled):
            lines.update(int(line[-9:]) for line in block.splitlines())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert lines == Counter(range(COUNT))
    assert peak < COUNT * SIZE / 3


def test_a_piece_that_travels_apart_is_cut_up_and_comes_back_whole():
    pairs = [(0, str(n) * 300_000) for n in range(3)]
    plan = with_bucket_options(plan_of_step(Step(combine=unchanged), {}), capacity=1000)
    blocks = list(map_task(Task(plan, Bundle(), 0), [PairBlock(Split(), pairs)]))
    assert max(map(len, blocks)) < 70_000
    (output,) = reduce_task(Task(plan, Bundle(), 0), by_key(reversed(blocks)))
    assert pickle.loads(output) == pairs
