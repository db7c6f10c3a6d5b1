"""Every plan against a ten-line model of MapReduce."""

import operator
import random
import tempfile
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparkmr import Command, Job, JobError, Step, simulate
from sparkmr.core import in_process as in_process_stages
from sparkmr.core.blocks import PairBlock
from sparkmr.core.results import total_counters
from sparkmr.counters import FRAMEWORK
from sparkmr.hadoop.record_text import record_line
from sparkmr.hadoop.splits import Split
from sparkmr.shipping.bundle import Bundle
from tests.conftest import plan_of_step, with_bucket_options


def model(pairs, reduce):
    def rank(key):
        if isinstance(key, tuple):
            return 1, [rank(item) for item in key]
        return (0, 0) if key is None else (1, as_bytes(key) if isinstance(key, str) else key)

    groups = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return [(key, reduce(groups[key])) for key in sorted(groups, key=rank)]


def as_bytes(text):
    return text.encode("utf-8", "surrogateescape")


class Plan(NamedTuple):
    phases: dict
    reduce: object
    """What the model makes of a key's values."""
    combine: object = list
    """What the model does to all the pairs first."""


def plans():
    """Each way to shuffle, with what it should give. Local, so that workers get them by value."""

    def total(key, values):
        yield key, sum(values)

    def listed(key, values):
        yield key, list(values)

    def unchanged(key, values):
        return ((key, value) for value in values)

    def shortened(key):
        return key[:1] if isinstance(key, str | tuple) else key and abs(key)

    def changing_keys(key, values):
        yield shortened(key), sum(values)

    def dropping_keys(key, values):
        return unchanged(key, values) if key else None

    def in_a_list(key, value):
        yield key, [value]

    def joined(key, lists):
        yield key, list(chain(*lists))

    plans = {
        "sorted runs": ({"reduce": listed}, list),
        "sorted values": ({"reduce": listed, "sort_values": True}, sorted),
        "combiner": ({"combine": total, "reduce": total}, sum),
        "combiner that does not shrink": ({"combine": unchanged, "reduce": listed}, list),
        "combiner that needs the order": (
            {"map": in_a_list, "combine": joined, "reduce": joined},
            list,
        ),
        "combiner before sorted values": (
            {"combine": unchanged, "reduce": listed, "sort_values": True},
            sorted,
        ),
        "combiner that drops keys": (
            {"combine": dropping_keys, "reduce": listed},
            list,
            lambda pairs: [(key, value) for key, value in pairs if key],
        ),
        "combiner that changes keys": (
            {"combine": changing_keys, "reduce": total},
            sum,
            lambda pairs: [(shortened(key), value) for key, value in pairs],
        ),
        "fold": ({"fold": operator.add}, sum),
        "fold that does not commute": ({"map": in_a_list, "fold": operator.add}, list),
        "fold of sorted values": (
            {"map": in_a_list, "fold": operator.add, "sort_values": True},
            sorted,
        ),
        "mean of sorted values": (
            {"reduce": "mean", "sort_values": True},
            lambda values: sum(values) / len(values),
        ),
        "sum": ({"reduce": "sum"}, sum),
        "count": ({"reduce": "count"}, len),
        "several aggregates": (
            {"reduce": "first, last, top(2)"},
            lambda values: (values[0], values[-1], sorted(values, reverse=True)[:2]),
        ),
        "aggregates that need all values": (
            {"reduce": "last, distinct"},
            lambda values: (values[-1], len(set(values))),
        ),
        "min": ({"reduce": "min"}, min),
        "max": ({"reduce": "max"}, max),
        "mean": ({"reduce": "mean"}, lambda values: sum(values) / len(values)),
    }
    return {name: Plan(*fields) for name, fields in plans.items()}


PLANS = plans()
texts = st.text(["a", "b", "\0", "\x08", "é", "\ue000", "😀", "\udc80", "\udcff"], max_size=3)
texts_with_no_nul = texts.map(lambda text: text.replace("\0", "\x01"))
numbers = st.integers(-3, 3) | st.sampled_from([0.5, -2.0, 1.0, True, 2**70])
kinds = [texts, numbers, st.tuples(st.none() | texts, st.none() | numbers)]
records = st.sampled_from(kinds).flatmap(
    lambda keys: st.lists(
        st.tuples(keys | st.none(), st.just(1) | st.integers(-9, 2**65)), max_size=80
    )
)
buffers = st.sampled_from(["0", "1k", "4k", "128"])


class Shape(NamedTuple):
    """How partial results travel. With a small share, some or all of them travel apart."""

    combine_tasks: int = 0
    buckets_for_each_task: int = 1
    share: int = 1 << 20
    seed: int = 0
    """It decides the order in which they are merged."""


shapes = st.builds(
    Shape,
    st.integers(0, 3),
    st.integers(1, 3),
    st.sampled_from([0, 100, 800, 1 << 20]),
    st.integers(),
)


def check_parts(parts, pairs, reduce):
    """Each part is in order, no key is in two, and together they are the model's result."""
    expected = model(pairs, reduce)
    assert sum(map(len, parts)) == len(expected)
    for part in parts:
        own = {key for key, _ in part}
        assert part == [pair for pair in expected if pair[0] in own]
    assert {key for part in parts for key, _ in part} == {key for key, _ in expected}


def in_process(step, pairs, split, buffer, shape=None, results=None, conf=None):
    shape = shape or Shape()
    plan = plan_of_step(step, {"mapreduce.task.io.sort.mb": buffer, **(conf or {})})
    plan = with_bucket_options(
        plan,
        combine_tasks=shape.combine_tasks,
        buckets_for_each_task=shape.buckets_for_each_task,
        capacity=shape.share,
    )
    merge_by_key = in_process_stages.merge_by_key

    def in_any_order(exchange, blocks):
        blocks = list(blocks)
        random.Random(shape.seed).shuffle(blocks)
        return merge_by_key(exchange, blocks)

    tasks = [[PairBlock(Split(), pairs[at : at + split])] for at in range(0, len(pairs), split)]
    with patch.object(in_process_stages, "merge_by_key", in_any_order):
        parts = simulate.run_step(plan, Bundle(launch_folder="."), tasks, results)
    return [simulate.pairs_of([part]) for part in parts]


@pytest.mark.parametrize("name", PLANS)
@settings(max_examples=60)
@given(records, st.integers(1, 30), st.integers(1, 4), buffers, shapes)
def test_python_plans(name, pairs, split, reducers, buffer, shape):
    phases, reduce, combine = PLANS[name]
    parts = in_process(Step(**phases, reducers=reducers), pairs, split, buffer, shape)
    check_parts(parts, combine(pairs), reduce)


@pytest.mark.parametrize("name", ["max", "fold", "combiner"])
@given(st.lists(st.sampled_from([1, 1.0, True, 0]), max_size=12), shapes)
def test_of_equal_keys_or_values_the_first_is_kept(name, numbers, shape):
    phases, reduce, _ = PLANS[name]
    pairs = [(key, value + 0) for key, value in zip(numbers, reversed(numbers))]
    (part,) = in_process(Step(**phases), pairs, 2, "128", shape)
    assert repr(part) == repr(model(pairs, reduce))


@pytest.mark.parametrize("name", ["sum", "fold", "combiner", "combiner that does not shrink"])
@settings(max_examples=30)
@given(records, buffers, shapes)
def test_counters_do_not_depend_on_the_order_of_merging(name, pairs, buffer, shape):
    one, other = {}, {}
    in_process(Step(**PLANS[name].phases), pairs, 7, buffer, shape, one)
    in_process(Step(**PLANS[name].phases), pairs, 7, buffer, shape._replace(seed=0), other)
    assert total_counters(one) == total_counters(other)
    assert total_counters(one).get(FRAMEWORK, {}).get("Map output records", 0) == len(pairs)


@given(st.lists(st.tuples(st.tuples(*[st.sampled_from("abcdef")] * 2), st.just(1))), shapes)
def test_buckets_leave_each_key_with_the_reducer_that_hadoops_partitioner_names(pairs, shape):
    conf = {
        "mapreduce.job.partitioner.class": "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner",
        "mapreduce.partition.keypartitioner.options": "-k1,1",
    }
    with_runs = Step(reduce=PLANS["combiner"].phases["reduce"], reducers=3)
    expected = in_process(with_runs, pairs, 5, "128", conf=conf)
    assert in_process(Step(reduce="sum", reducers=3), pairs, 5, "128", shape, conf=conf) == expected


class AnyCase(str):
    def __eq__(self, other):
        return self.lower() == other.lower()

    def __ne__(self, other):
        return not self == other

    def __hash__(self, *, salt=0):
        return hash((self.lower(), salt))

    def __lt__(self, other):
        return self.lower() < other.lower()


@pytest.mark.parametrize("reducers", [1, 3])
def test_a_kind_of_text_with_its_own_equals_is_one_key(reducers):
    pairs = [(AnyCase(key), str(n)) for n, key in enumerate(["ab", "AB", "aB", "ab", "Ab"])]
    step = Step(fold=operator.add, reducers=reducers)
    parts = in_process(step, pairs, 1, "128", Shape(buckets_for_each_task=16))
    assert list(chain(*parts)) == [("ab", "01234")]


@pytest.mark.parametrize("combine_tasks", [0, 2])
@pytest.mark.parametrize("name", ["sum", "combiner"])
def test_text_among_numbers_fails_though_no_reducer_gets_both(name, combine_tasks):
    step = Step(**PLANS[name].phases, reducers=5)
    for word in "abc":
        with pytest.raises(JobError, match="the keys cannot be put in order"):
            in_process(step, [(word, 1), (7, 1)], 1, "128", Shape(combine_tasks))


@pytest.mark.parametrize("name", PLANS)
def test_tasks_whose_keys_need_different_orderings_agree(name):
    """Plain text takes short cuts in sorting and hashing, which the later tasks cannot."""
    plain = [*"abcdefgh", "é", "\ue000", "😀"]
    keys = [*plain, *plain[2:], "\udcff", "\udc80", *plain[1:], None]
    pairs = [(key, number) for number, key in enumerate(keys)]
    phases, reduce, combine = PLANS[name]
    for reducers in (1, 3):
        parts = in_process(Step(**phases, reducers=reducers), pairs, len(plain), "128")
        check_parts(parts, combine(pairs), reduce)


@settings(max_examples=60)
@given(
    st.lists(st.tuples(texts, texts), max_size=60),
    st.sampled_from([None, Command("cat")]),
    *(st.integers(20, 60), st.integers(1, 3), st.sampled_from(["2k", "128"])),
)
def test_streaming_plans(pairs, combine, split, reducers, buffer):
    listed = PLANS["sorted runs"][0]
    step = Step(map=Command("cat"), combine=combine, **listed, reducers=reducers)
    parts = in_process(step, pairs, split, buffer)
    check_parts(parts, pairs, lambda values: sorted(values, key=as_bytes))


@settings(max_examples=20)
@given(
    st.lists(
        st.lists(st.tuples(texts_with_no_nul, st.integers(0, 99)), max_size=30),
        min_size=1,
        max_size=3,
    ),
    *(st.sampled_from(sorted(PLANS)), st.sampled_from([0, 60, 200, "512M"])),
    *(st.integers(1, 3), buffers),
)
def test_files_to_files_on_spark(sc, files, name, ceiling, reducers, buffer):
    phases, reduce, combine = PLANS[name]
    then = phases.get("map", lambda key, value: [(key, value)])

    def parse(offset, line):
        key, value = line.split("\t")
        return then(key, int(value))

    conf = {"mapred.max.split.size": ceiling, "io.sort.mb": buffer}
    with tempfile.TemporaryDirectory() as folder:
        for number, pairs in enumerate(files):
            text = "".join(f"{key}\t{value}\n" for key, value in pairs)
            Path(folder, str(number)).write_bytes(as_bytes(text))
        step = Step(**phases | {"map": parse}, reducers=reducers)
        Job(step).run(folder, f"{folder}/out", conf=conf)
        written = [part.read_bytes() for part in sorted(Path(folder, "out").glob("part-*"))]
    lines = [part.decode("utf-8", "surrogateescape").split("\n")[:-1] for part in written]
    parts = [[tuple(line.split("\t", 1)) for line in part] for part in lines]
    assert len(parts) == reducers
    check_parts(parts, combine(chain(*files)), lambda vs: record_line(reduce(vs), None))


@pytest.mark.parametrize("name", PLANS)
def test_many_map_tasks_on_spark_give_what_simulate_gives(sc, name):
    dice = random.Random(name)
    pairs = [(dice.choice(["", "a", "ab", "b", "é", None]), dice.randrange(4)) for _ in range(400)]
    phases, reduce, combine = PLANS[name]
    job = Job(Step(**phases))
    conf = {"io.sort.mb": "32k"}  # A task's share of a bucket is then 128 bytes.
    on_spark = job.transform(sc.parallelize(pairs, 16), conf=conf).collect()
    assert on_spark == model(combine(pairs), reduce) == job.simulate(pairs)
