import math
from decimal import Decimal
from fractions import Fraction

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkmr import Job, JobError, Step, UsageError


def reduced(name, values, **conf):
    ((_, result),) = Job(Step(reduce=name)).simulate([(0, value) for value in values], conf=conf)
    return result


@given(st.lists(st.floats(-1e200, 1e200), min_size=1), st.sampled_from(["0", "1k", "128"]))
def test_float_sums_and_means_are_exact_however_they_are_split(values, buffer):
    conf = {"io.sort.mb": buffer}
    assert reduced("sum", values, **conf) == math.fsum(values)
    assert reduced("mean", values, **conf) == float(sum(map(Fraction, values)) / len(values))


@pytest.mark.parametrize(
    ("name", "expected"),
    [("sum", 21.5), ("min", 2.5), ("max", 10), ("count", 3), ("mean", 21.5 / 3)],
)
def test_text_is_read_as_a_number(name, expected):
    assert reduced(name, ["9", " 10 ", "2.5"]) == expected


@pytest.mark.parametrize("name", ["sum", "min", "max", "mean", "stdev", "median", "top(2)"])
@pytest.mark.parametrize("value", ["x", " ", "nan", "1_0", [1], math.nan])
def test_anything_else_fails_even_alone(name, value):
    with pytest.raises(JobError, match="is not a number"):
        reduced(name, [value])


@pytest.mark.parametrize("buffer", ["0", "128"])
@pytest.mark.parametrize(
    ("name", "values", "printed"),
    [
        ("sum", ["19.99", "5.01", "0.10"], "25.1"),
        ("sum", ["12345678901234567.89", "0.01", 1], "12345678901234568.90"),
        ("mean", ["0.1", "0.2"], "0.15"),
        ("max", ["0.1", "0.10000000000000000001"], "0.10000000000000000001"),
        ("sum", [Decimal("1e30"), Decimal("0.10"), "1"], "1000000000000000000000000000001.10"),
        ("sum", [2**53 + 1, 1.0], "9007199254740994.0"),
        ("sum", [numpy.uint8(200)] * 2, "400"),
        ("sum", [numpy.int64(2**62)] * 4, str(2**64)),
        ("sum", [numpy.float32(0.1)] * 1000, "100.00000149011612"),
        ("mean", [numpy.True_, numpy.False_], "0.5"),
    ],
)
def test_decimal_text_and_numpys_numbers_are_exact(name, values, printed, buffer):
    assert str(reduced(name, values, **{"io.sort.mb": buffer})) == printed


@pytest.mark.parametrize(("combine", "reduce"), [("sum", "mean"), ("sum", "count"), ("min", "max")])
def test_a_stock_combiner_must_fit_the_stock_reducer(combine, reduce):
    with pytest.raises(UsageError, match=f"the combiner {combine} would change the result"):
        Step(combine=combine, reduce=reduce)
