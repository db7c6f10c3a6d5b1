"""The text of a list of stock reducers, and telling such a list from a snippet."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkmr import Step, UsageError
from sparkmr.step import Snippet
from sparkmr.stock.parser import is_meant_as_list, parse_aggregation
from sparkmr.stock.reducers import STOCK_REDUCERS, StockReducer
from tests.conftest import plan_of

fields = st.none() | st.integers(-5, 5) | st.text()
blanks = st.sampled_from(["", " ", "\n", "\n    "])
PIECES = [*STOCK_REDUCERS, *"(),,'\" -.*#\n[]=\\\0", "fare", "values", "3", "1e999", "True"]


@given(st.lists(st.tuples(st.sampled_from(list(STOCK_REDUCERS)), fields), min_size=1), blanks)
def test_any_field_can_be_named(items, blank):
    calls = {}
    for name, field in items:
        arguments = [] if field is None else [field]
        arguments += [] if isinstance(STOCK_REDUCERS[name], StockReducer) else [7]
        text = f"{name}({f',{blank}'.join(map(repr, arguments))})"
        calls["_".join(map(str, [name, *arguments]))] = text, field
    text = f",{blank}".join(text for text, _ in calls.values())
    assert is_meant_as_list(text, None)
    aggregates = parse_aggregation(text).aggregates
    assert {each.column: each.field for each in aggregates} == {
        column: field for column, (_, field) in calls.items()
    }


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text())
def test_any_text_is_a_list_or_a_usage_error(text):
    assert is_meant_as_list(text, None) in (True, False)
    with contextlib.suppress(UsageError):
        assert parse_aggregation(text).aggregates


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("count, avg(fare)", "did you mean mean?"),
        ("SUM(fare)", "did you mean sum?"),
        ("mode(fare)", "the stock reducers are count, sum"),
        ("count(*)", "not a list of stock reducers"),
        ('sum(value["fare"])', "such as: count, sum(fare)"),
        ("sum(unit price)", "needs quotes"),
        ("percentile(fare)", "a number from 0 to 100"),
        ("percentile(101)", "a number from 0 to 100"),
        ("top", "a whole number from 1"),
        ("top(fare, 1.5)", "a whole number from 1"),
        ("sum(a, b)", "one field at most"),
        ("sum(a), sum('a')", "has sum_a twice"),
        ("sum(values)", 'as in sum("values")'),
    ],
)
def test_a_mistake_is_refused_with_its_cause(text, message):
    with pytest.raises(UsageError) as refusal:
        plan_of("-reduce", text, source="lines")
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("setup", "text"),
    [
        ("", "yield key, sum(values)"),
        ("", "print(key)"),
        ("", "context.write(key, max(values))"),
        ("def top(k, v): context.write(k, max(v))", "top(key, values)"),
        ("def last(n): context.write(n, 1)", "last(3)"),
        ("from os import getpid as ask", "ask()"),
    ],
)
def test_a_snippet_keeps_its_meaning(setup, text):
    flags = ["-setup", setup] if setup else []
    (step_plan,) = plan_of(*flags, "-reduce", text, source="lines").steps
    assert isinstance(step_plan.step.reduce, Snippet)


def test_a_bare_name_is_the_stock_reducer_whatever_setup_defines():
    assert plan_of("-setup", "count = 0", "-reduce", "count", source="lines").steps[0].combiner


def test_a_step_takes_the_same_text():
    assert Step(reduce="count, top(0, 3)", combine="count, top(0, 3)").reduce
    with pytest.raises(UsageError, match="there is no stock reducer summ"):
        Step(reduce="summ")
    with pytest.raises(UsageError, match="combine cannot be"):
        Step(combine="sum(n)")
