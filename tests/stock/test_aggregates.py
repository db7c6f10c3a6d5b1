"""Lists of stock reducers: their results against DuckDB's, and their rules one by one."""

import collections
import datetime
import math
import pickle
import random
import statistics
from decimal import Decimal
from fractions import Fraction

import duckdb
import numpy
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparkmr import Command, Job, JobError, Step
from sparkmr.core.step_stages import stages_of
from sparkmr.stock import distinct, percentile
from tests.conftest import plan_of_step
from tests.test_model import buffers, in_process, shapes

Row = collections.namedtuple("Row", "n")
IN_SQL = {
    "count": "count(*)",
    "count(n)": "count(n)",
    "sum(n)": "sum(n)",
    "min(n)": "min(n)",
    "max(n)": "max(n)",
    "mean(n)": "avg(n)",
    "stdev(n)": "stddev_samp(n)",
    "first(tag)": "first(tag ORDER BY place) FILTER (tag IS NOT NULL)",
    "last(tag)": "last(tag ORDER BY place) FILTER (tag IS NOT NULL)",
    "distinct(tag)": "count(DISTINCT tag)",
    "median(n)": "median(n::DOUBLE)",
    "percentile(n, 0)": "quantile_cont(n::DOUBLE, 0)",
    "percentile(n, 37.5)": "quantile_cont(n::DOUBLE, 0.375)",
    "percentile(n, 100)": "quantile_cont(n::DOUBLE, 1)",
    "top(n, 3)": "(list(n::DOUBLE ORDER BY n DESC) FILTER (n IS NOT NULL))[:3]",
}
FORMS = {
    "text": lambda cents: str(Decimal(cents).scaleb(-2)),
    "float": lambda cents: cents / 100,
    "decimal": lambda cents: Decimal(cents).scaleb(-2),
}
rows = st.lists(
    st.tuples(
        st.sampled_from("abc"),
        st.none() | st.integers(-300, 300) | st.integers(-(10**6), 10**6),
        st.sampled_from([None, "x", "y", "é", "0"]),
    ),
    min_size=1,
    max_size=60,
)
lists = st.lists(st.sampled_from(list(IN_SQL)), min_size=1, max_size=6, unique=True)


def reduced(names, values, sort_values=False, **conf):
    job = Job(Step(reduce=names, sort_values=sort_values))
    ((_, result),) = job.simulate([("k", value) for value in values], conf=conf)
    return result


def from_duckdb(names, table):
    cells = ", ".join(f"({place}, ?, ?::DECIMAL(18, 2), ?::TEXT)" for place in range(len(table)))
    query = f"""SELECT key, {", ".join(IN_SQL[name] for name in names)}
        FROM (VALUES {cells}) AS records(place, key, n, tag) GROUP BY key ORDER BY key"""
    parameters = [
        cell
        for key, cents, tag in table
        for cell in (key, None if cents is None else FORMS["text"](cents), tag)
    ]
    return duckdb.execute(query, parameters).fetchall()


def as_floats(cell):
    if isinstance(cell, list):
        return [float(number) for number in cell]
    return float(cell) if isinstance(cell, Decimal) else cell


@settings(max_examples=150)
@given(rows, lists, st.sampled_from(list(FORMS)), st.sampled_from([None, ""]), buffers, shapes)
def test_results_are_duckdbs_however_the_input_is_split(table, names, form, empty, buffer, shape):
    pairs = [
        (key, {"n": empty if cents is None else FORMS[form](cents), "tag": tag or empty})
        for key, cents, tag in table
    ]
    step = Step(reduce=", ".join(names))
    whole = Job(step).simulate(pairs)
    assert in_process(step, pairs, 1 + shape.seed % 20, buffer, shape) == [whole]
    for (key, results), (expected_key, *expected) in zip(
        whole, from_duckdb(names, table), strict=True
    ):
        assert key == expected_key
        for result, wanted in zip(results if len(names) > 1 else [results], expected, strict=True):
            assert as_floats(result) == pytest.approx(as_floats(wanted), abs=1e-8)


@given(st.lists(st.floats(-1e100, 1e100), min_size=2), st.integers(0, 1000), buffers)
def test_floats_are_rounded_only_once(values, tenths, buffer):
    names = f"stdev, median, percentile({tenths / 10})"
    stdev, median, at_percent = reduced(names, values, **{"io.sort.mb": buffer})
    exact = sorted(map(Fraction, values))
    rank, rest = divmod(Fraction(tenths, 1000) * (len(values) - 1), 1)
    assert stdev == statistics.stdev(values)
    assert median == float(statistics.median(exact))
    assert at_percent == float(exact[rank] + (rest and rest * (exact[rank + 1] - exact[rank])))


@given(st.lists(st.integers(-20, 20) | st.just(math.inf), min_size=1), st.integers(0, 100), buffers)
def test_values_that_wait_on_disk_give_the_same_result(values, percent, buffer):
    names = f"distinct, percentile({percent})"
    in_memory = reduced(names, values)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(percentile, "_MOST_IN_MEMORY", 7)
        patch.setattr(percentile, "_SAMPLE_SPACING", 2)
        patch.setattr(distinct, "_MOST_BYTES_IN_MEMORY", 300)
        patch.setattr(distinct, "_SHARES", 2)
        assert reduced(names, values, **{"io.sort.mb": buffer}) == in_memory


def test_a_key_with_more_values_than_one_partial_result_holds(monkeypatch):
    monkeypatch.setattr(percentile, "_MOST_IN_MEMORY", 5000)
    monkeypatch.setattr(distinct, "_MOST_BYTES_IN_MEMORY", 100_000)
    values = random.Random(1).choices(range(20_000), k=30_000)
    assert reduced("count, first, last, distinct, percentile(99)", values) == (
        30_000,
        values[0],
        values[-1],
        len(set(values)),
        pytest.approx(numpy.percentile(values, 99)),
    )


@pytest.mark.parametrize(
    ("names", "values", "expected"),
    [
        ("median", ["12.10", "12.20"], 12.15),
        ("median", [0.1, 0.2], (0.1 + 0.2) / 2),
        ("stdev", [10**20, 10**20 + 2], math.sqrt(2)),
        ("stdev", [5], None),
        ("min", [16777217, numpy.float32(16777216)], 16777216),
        ("top(2)", ["9", "10", "1.5"], [10, 9]),
        ("top(2)", ["0.1"] * 40 + ["0.1" + "0" * 20 + "1"], [Decimal("0.1" + "0" * 20 + "1"), 0.1]),
        ("top(2)", [(2, "b"), (10, "a"), (2, "c")], [(10, "a"), (2, "c")]),
        ("max", [("9.5", "Ann"), ("10.5", "007"), ("", "Bob")], (10.5, "007")),
        ("min", [("tea", 1), ("jam", 2)], ("jam", 2)),
        (
            "top(3)",
            [(1, {"a": 1}), (1, None), (1, {"a": 2})],
            [(1, {"a": 2}), (1, {"a": 1}), (1, None)],
        ),
        ("min", [datetime.date(2024, 5, 2), datetime.date(2023, 6, 1)], datetime.date(2023, 6, 1)),
        ("max", [datetime.time(9), datetime.time(10)], datetime.time(10)),
        ("distinct", ["1", 1, 1.0, (1, "a"), (1, "a")], 3),
        ("first, last", [None, "", "0", [], ""], ("0", [])),
        ("sum(0), max(-1)", [(1, 5), [2, "7"], None], (3, 7)),
        ('sum("unit price")', [{"unit price": "0.1"}, {"unit price": "0.2"}], 0.3),
        ("sum(µ)", [{"µ": 1}], 1),
        ("sum(n), last", [Row(2)], (2, (2,))),
        ("distinct(n), sum(n)", [{"n": "1"}, {"n": "1.0"}], (2, 2.0)),
    ],
)
@pytest.mark.parametrize("buffer", ["0", "128"])
def test_a_result(names, values, expected, buffer):
    assert reduced(names, values, **{"io.sort.mb": buffer}) == expected


def test_a_key_with_nothing_left_stays_and_the_summary_counts_its_values():
    names = "count, count(n), distinct(n), sum(n), median(n), top(n, 2), first(n)"
    result = Job(Step(reduce=names)).simulate([("k", {"n": ""}), ("k", {"n": None})])
    assert result == [("k", (2, 0, 0, None, None, None, None))]
    assert result.counters["Skipped input"]["Empty values, left out of sum(n)"] == 2
    assert len(result.counters["Skipped input"]) == 6


@pytest.mark.parametrize(
    "code",
    [{}, {"map": Command("cat")}, {"map": Command("cat"), "combine": "sum"}],
    ids=["alone", "after a command", "after a command, combined"],
)
def test_each_empty_value_is_counted_once(code):
    pairs = [("a", "1"), ("a", ""), ("a", "2"), ("b", ""), ("b", "")]
    result = Job(Step(reduce="sum", **code)).simulate(pairs)
    assert result == [("a", 3), ("b", None)]
    assert result.counters["Skipped input"] == {"Empty values, left out of sum": 3}


def test_a_stock_combiner_gives_the_users_reducer_no_none():
    step = Step(combine="sum", reduce=lambda key, values: [(key, sum(values))])
    pairs = [("a", None), ("a", 1), ("b", "")]
    assert Job(step).simulate(pairs, conf={"io.sort.mb": 0}) == [("a", 1)]


def test_first_and_last_follow_sorted_values():
    values = [(2, "paid"), (3, "sent"), (1, "new")]
    assert reduced("first(1), last(1)", values) == ("paid", "new")
    assert reduced("first(1), last(1), count", values, sort_values=True) == ("new", "sent", 3)


@pytest.mark.parametrize(
    ("names", "value", "message"),
    [
        ("count, sum(fair)", {"fare": 1}, "did you mean the column 'fare'?"),
        ("sum(n)", {"x": 1}, "emit {'n': None} | value"),
        ("max(0)", "12", "emit a dict for sum(fare), or a tuple for sum(0)"),
        ("sum(n), sum(m)", 1, "emit a dict"),
        ("max(2)", (1, 2), "takes item 2"),
        ("sum", {"n": 1}, "as in sum(fare)"),
        ("first(m), sum(n)", {"m": 1, "n": "N/A"}, "'N/A' is not a number"),
        ("max", "2024-05-01", "fromisoformat"),
        ("max", pandas.NaT, "NaT is not a number"),
        ("distinct", [1], "distinct cannot tell [1]"),
        ("distinct", (1, math.nan), "distinct cannot tell nan"),
        ("distinct", object(), "distinct cannot tell"),
    ],
)
def test_a_value_that_cannot_be_taken_fails_in_the_map(names, value, message):
    with pytest.raises(JobError) as failure:
        reduced(names, [value])
    assert message in str(failure.value)
    assert failure.value.phase == "map"


@pytest.mark.parametrize("buffer", ["0", "128"])
@pytest.mark.parametrize("values", [[1, datetime.date(2024, 1, 1)], [("5", 1), ("tea", 1)]])
def test_values_of_two_kinds_have_no_order(values, buffer):
    with pytest.raises(JobError, match="cannot be put in order"):
        reduced("max", values, **{"io.sort.mb": buffer})


def test_a_value_is_fixed_when_it_is_written():
    def reusing(key, value):
        row = {"n": 1, "tags": []}
        for number in (1, 2):
            row["n"] = number
            row["tags"].append(number)
            yield "k", row

    job = Job(Step(map=reusing, reduce="sum(n), first(tags)"))
    assert job.simulate(["x"]) == [("k", (3, [1]))]


class Unsendable:
    def __reduce__(self):
        raise TypeError("this must not cross the shuffle")


@pytest.mark.parametrize("names", ["count", "sum(n)", "count, median(n), first(tag)"])
def test_only_the_named_fields_cross_the_shuffle(names):
    assert reduced(names, [{"n": 1, "tag": "a", "large": Unsendable()}]) in (1, (1, 1.0, "a"))


@pytest.mark.parametrize(
    ("names", "method"),
    [("count, stdev(0), first(0), top(0, 3)", "reduceByKey"), ("count, median", "partitionBy")],
)
def test_how_partial_results_travel(names, method):
    plan = pickle.loads(pickle.dumps(plan_of_step(Step(reduce=names), {})))
    assert plan.combiner.stock.aggregates[0].text == "count"
    assert stages_of(plan)[-1].exchange.method == method


RIDES = "town,fare,driver\nAyr,9.50,ann\nAyr,12,bob\nYork,,cat\nAyr,3,ann\n"
BY_TOWN = "-input", "rides.csv", "-inputformat", "csv", "-map", 'yield value["town"], value'


@pytest.mark.parametrize(
    ("names", "flags", "lines"),
    [
        (
            "count, sum(fare), distinct(driver), percentile(fare, 99), top(fare, 3)",
            [],
            [
                "key,count,sum_fare,distinct_driver,percentile_fare_99,top_fare_3",
                'Ayr,3,24.5,2,11.95,"[12, 9.5, 3]"',
                "York,1,,1,,",
            ],
        ),
        ("count", [], ["key,value", "Ayr,3", "York,1"]),
        ("max(fare)", [], ["key,max_fare", "Ayr,12", "York,"]),
        ("count, max(fare)", ["-outputColumns", "town"], ["town,count,max_fare", "Ayr,3,12"]),
        ("count, max(fare)", ["-outputColumns", "town,n,most"], ["town,n,most", "Ayr,3,12"]),
        (
            "count, max(fare)",
            ["-outputColumns", "town, max_fare double, count"],
            ["town,max_fare,count", "Ayr,12.0,3"],
        ),
        (
            "count, median(fare)",
            ["-totalOrder", "-numReduceTasks", 2],
            ["key,count,median_fare", "Ayr,3,9.5", "York,1,"],
        ),
    ],
)
def test_a_table_names_the_results(cli, here, names, flags, lines):
    here({"rides.csv": RIDES})
    result = cli(*BY_TOWN, "-reduce", names, "-outputformat", "csv", *flags)
    assert [line.rstrip("\r") for line in result.lines][: len(lines)] == lines


def test_a_column_that_a_table_lacks_is_no_bad_record():
    step = Step(map=lambda key, row: [("all", row)], reduce="sum(fare)")
    conf = {"sparkmr.input.bad.records.max": 5}
    inputs = {"a": ["town,fare", "Ayr,1"], "b": ["town,price", "Ely,2"]}
    with pytest.raises(JobError, match="takes the field 'fare'"):
        Job(step, input_format="csv").simulate(inputs, conf=conf)
    assert Job(step, input_format="jsonl").simulate(['{"fare": 1}', "{}"], conf=conf) == [
        ("all", 1)
    ]
