"""Batches give the same result with Arrow, without it, and as single records do."""

import subprocess
import sys
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparkmr import Command, JobError, Step
from sparkmr.core.results import total_counters
from sparkmr.counters import FRAMEWORK
from sparkmr.shuffle import columns
from sparkmr.shuffle.plain_batch import PlainBatch
from tests.test_model import buffers, in_process, shapes


def listed(key, values):
    yield key, list(values)


def total(key, values):
    yield key, sum(values)


def first_two(key, values):
    return [(key, value) for value, _ in zip(values, range(2))]


letters = st.text(["a", "b", "é", "😀", "\x01"], max_size=2)
texts = st.builds(str.__add__, st.sampled_from(["", "", "1234567"]), letters)
whole_numbers = st.integers(-3, 3) | st.sampled_from([2**62, 2**63 - 1, -(2**63)])
floats = st.sampled_from([0.0, 0.1, 0.2, 1.0, 1e16, -1e16, -0.5, float("inf")])
number_texts = st.sampled_from(
    ["", "1", "10", "007", "-0", "-0.0", "0.1", "2.50", "-2.5", "9" * 18, "9" * 18 + ".000000001"]
)
odd_number_texts = st.sampled_from([" 5", "1e3", "5.", "+1", "9" * 40, 3, 0.5])
odd_texts = st.sampled_from(["\0", "a\0", "\udcff", "x" * 2000])
odd_numbers = st.sampled_from([2**63, -0.0, 1.0, 1, True])


def mostly(usual, odd):
    return st.integers(0, 29).flatmap(lambda roll: odd if roll == 29 else usual)


keys = st.sampled_from([mostly(texts, odd_texts), mostly(whole_numbers, odd_numbers)])
numbers = [
    mostly(whole_numbers, odd_numbers),
    mostly(floats, odd_numbers),
    mostly(number_texts, odd_number_texts),
]
numbers.append(mostly(st.just(1), whole_numbers))
others = [mostly(texts, odd_texts), st.none()]
STEPS = {
    **{name: ({"reduce": name}, numbers) for name in ("sum", "min", "max", "mean")},
    "several": ({"reduce": "count, min, last, top(2)"}, numbers),
    "all values": ({"reduce": "count, distinct"}, numbers + others),
    "count": ({"reduce": "count"}, numbers + others),
    "no combiner": ({"reduce": listed}, numbers + others),
    "combiner": ({"combine": first_two, "reduce": first_two}, numbers + others),
    "stock combiner": ({"combine": "max", "reduce": "max"}, numbers),
}


def records_of(values):
    pairs = st.tuples(keys, st.sampled_from(values))
    return pairs.flatmap(lambda kinds: st.lists(st.tuples(*kinds), min_size=5, max_size=60))


def always_in_arrow():
    return patch.multiple(columns, FEWEST_FOR_ARROW=1, FEWEST_TO_IMPORT_ARROW=1)


def without_arrow():
    return patch.object(columns, "_has_arrow", lambda: False)


def without_batches():
    return patch.object(PlainBatch, "open_for", lambda *_: False)


@pytest.mark.parametrize("name", STEPS)
@settings(max_examples=40)
@given(st.data(), st.sampled_from([7, 60]), st.integers(1, 3), buffers, shapes)
def test_every_way_gives_the_same_records(name, data, split, reducers, buffer, shape):
    phases, values = STEPS[name]
    pairs = data.draw(records_of(values))
    outcomes = []
    for way in (always_in_arrow, without_arrow, without_batches):
        results = {}
        with way():
            parts = in_process(
                Step(**phases, reducers=reducers), pairs, split, buffer, shape, results
            )
        assert total_counters(results)[FRAMEWORK]["Map output records"] == len(pairs)
        outcomes.append(repr(parts))
    assert outcomes[0] == outcomes[1] == outcomes[2]


@given(st.lists(st.tuples(st.sampled_from("abc"), floats), max_size=200), buffers)
@settings(max_examples=30)
def test_a_combiner_that_rounds_sees_the_same_groups_with_arrow_and_without(pairs, buffer):
    step = Step(combine=total, reduce=listed)
    with always_in_arrow():
        with_arrow = in_process(step, pairs, 200, buffer)
    with without_arrow():
        assert repr(in_process(step, pairs, 200, buffer)) == repr(with_arrow)


def test_one_node_reads_what_arrow_has_packed_on_another():
    pairs = [(word, 1) for word in "abcab"]
    answers = iter([True, True])  # The map task folds and divides, and then Arrow is gone.
    with always_in_arrow(), patch.object(columns, "_has_arrow", lambda: next(answers, False)):
        assert in_process(Step(reduce="sum"), pairs, 5, "128") == [[("a", 2), ("b", 2), ("c", 1)]]
    assert next(answers, None) is None


@pytest.mark.parametrize("value", [float("nan"), "x"])
@pytest.mark.parametrize("before", [[], [1.5] * 300, ["1.5"] * 300], ids=len)
def test_a_value_that_is_no_number_fails_with_its_own_record(value, before):
    pairs = [*(("a", number) for number in before), ("b", value)]
    with pytest.raises(JobError, match="is not a number") as failure:
        in_process(Step(reduce="sum"), pairs, 1000, "128")
    assert failure.value.key == "'b'"


@pytest.mark.parametrize("kind", ["int", "str"])
@pytest.mark.parametrize(("count", "imports"), [(1000, "[]"), (400_000, "['pyarrow']")])
def test_only_a_large_job_imports_pyarrow_and_none_imports_pandas(count, imports, kind):
    script = f"""
import sys, sparkmr
numbers = lambda *_: ((str(n % 9), {kind}(n)) for n in range({count}))
job = sparkmr.Job(sparkmr.Step(map=numbers, reduce="sum"))
assert sum(total for _, total in job.simulate([""])) == sum(range({count}))
print([name for name in ("pyarrow", "pandas") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == imports


@settings(max_examples=15)
@given(st.lists(st.tuples(mostly(texts, odd_texts), texts), max_size=30), st.integers(1, 3))
def test_streamings_lines_are_sorted_the_same_with_arrow_and_without(pairs, reducers):
    step = Step(reduce=Command("cat"), reducers=reducers)
    with always_in_arrow():
        with_arrow = in_process(step, pairs, 20, "128")
    with without_arrow():
        assert in_process(step, pairs, 20, "128") == with_arrow
