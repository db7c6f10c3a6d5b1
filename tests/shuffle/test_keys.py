import dataclasses
import os
import subprocess
import sys
from decimal import Decimal

import pytest

from sparkmr import Job, JobError, Step
from sparkmr.shuffle.keys import stable_hash
from sparkmr.snapshot import snapshot


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ([[1]], "use a tuple"),
        ([(1, [2])], "use a tuple"),
        ([frozenset()], "use a tuple"),
        ([float("nan")], "NaN"),
        ([("a", Decimal("nan"))], "NaN"),
        ([object()], "__eq__, __hash__ and __lt__"),
        ([1j], "grouped and ordered"),
        (["a", 1], "cannot be put in order"),
        ([None, "a", 1], "cannot be put in order"),
        ([("a", 1), ("a", "b")], "cannot be put in order"),
    ],
)
@pytest.mark.parametrize("buffer", ["0", "128"])
def test_keys_that_cannot_be_grouped_or_ordered(keys, message, buffer):
    with pytest.raises(JobError, match=message):
        Job(Step()).simulate([(key, 1) for key in keys], conf={"io.sort.mb": buffer})


def test_mixed_keys_fail_even_on_different_reducers():
    assert stable_hash("a") % 7 != stable_hash(1) % 7
    with pytest.raises(JobError, match="cannot be put in order"):
        Job(Step(reducers=7)).simulate([("a", 1), (1, 1)], conf={"io.sort.mb": "0"})


def test_the_hash_is_the_same_in_every_process():
    program = (
        "import dataclasses, decimal; from sparkmr.shuffle.keys import stable_hash as h\n"
        "Key = dataclasses.make_dataclass('Key', 'ab', frozen=True)\n"
        "print(h('a'), h(b'a'), h((None, 'é')), h(Key('a', None)), h(decimal.Decimal(1)) == h(1.0))"
    )
    seen = {
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(seen) == 1 and seen.pop().endswith(b"True\n")


class Holder:
    def __init__(self, text):
        self.text = text


@pytest.mark.parametrize("wrap", [str, lambda x: (1, x), lambda x: [[x]], lambda x: {1: x}, Holder])
def test_a_large_value_is_weighed_wherever_it_is(wrap):
    assert 100_000 < snapshot(wrap("x" * 100_000))[1] < 102_000


@dataclasses.dataclass(frozen=True)
class Visit:
    day: str
    page: str

    def __lt__(self, other):
        return self.day < other.day


@pytest.mark.parametrize("wrap", [lambda key: key, lambda key: (1, key)])
def test_equal_keys_that_do_not_sort_together_fail_the_job(wrap):
    pairs = [(wrap(Visit("mon", page)), 1) for page in "abab"]
    job = Job(Step(reduce="sum"))
    assert [total for _, total in job.simulate(pairs)] == [2, 2]
    with pytest.raises(JobError, match="would be two groups"):
        job.simulate(pairs, conf={"io.sort.mb": "0"})


def test_hadoops_partitioner_and_comparator_keep_pythons_types(simulated):
    flags = ["-map", "k, n = value.split(); yield (k, int(n)), 1", "-numReduceTasks", 2]
    flags += ["-reduce", "yield key[0], key[1] + sum(values)"]
    flags += ["-partitioner", "KeyFieldBasedPartitioner", "-D", "num.key.fields.for.partition=1"]
    flags += ["-D", "mapred.output.key.comparator.class=KeyFieldBasedComparator"]
    flags += ["-D", "mapred.text.key.comparator.options=-k2,2nr"]
    lines = ["a 9", "b 1", "a 10", "b 20", "a 9"]
    assert simulated(lines, *flags) == ["b\t21", "b\t2", "a\t11", "a\t11"]
