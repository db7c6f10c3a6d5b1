"""Step(side=...)."""

import pytest

from sparkmr import Job, JobError, Step, UsageError

LINES = ["a b", "b b"]
SHARES = [("a", 0.25), ("b", 0.75)]
LIMIT = "sparkmr.input.bad.records.max"
SCRIPT = """
from sparkmr import Job, Step

def words(offset, line):
    return [(word, 1) for word in line.split()]

def share(word, count, context):
    yield word, count / context.side["total"]["all"]

total = Step(map=lambda word, count: [("all", count)], reduce="sum")
job = Job(Step(map=words, reduce="sum"), Step(map=share, side={"total": total}))
"""


def shares_job(scale=1):
    def words(offset, line, context):
        context.counter("first step", "lines")
        return [(word, 1) for word in line.split()]

    def share(word, count, context):
        yield word, count / context.side["total"]["all"]

    total = Step(map=lambda word, count: [("all", count * scale)], reduce="sum")
    return Job(Step(map=words, reduce="sum"), Step(map=share, side={"total": total}))


def with_side(side):
    def show(key, values, context):
        yield key, context.side["side"]

    return Job(Step(map=lambda key, value: [("k", 1)], reduce=show, side={"side": side}))


def test_simulate():
    result = shares_job().simulate(LINES)
    assert result == SHARES
    assert result.counters["Map-Reduce Framework"]["Job input records"] == 2


def test_a_side_step_may_have_a_side_step():
    def deviation(key, number, context):
        yield "all", abs(number - context.side["mean"]["all"])

    def score(key, number, context):
        yield key, number / context.side["spread"]["all"]

    mean = Step(map=lambda key, number: [("all", number)], reduce="mean")
    spread = Step(map=deviation, reduce="mean", side={"mean": mean})
    job = Job(Step(map=score, side={"spread": spread}))
    assert job.simulate([("a", 2), ("b", 6)]) == [("a", 1.0), ("b", 3.0)]


def test_a_side_step_that_changes_its_values_changes_nothing_for_the_step():
    side = Step(map=lambda key, row: [(row.pop("n"), 1)])
    job = Job(Step(map=lambda key, row, context: [(row["n"], context.side)], side={"s": side}))
    assert job.simulate([(None, {"n": 7})]) == [(7, {"s": {7: 1}})]


def test_a_repeated_key_is_an_error():
    with pytest.raises(JobError, match="gives the key 'x' twice") as failure:
        with_side(Step(map=lambda key, value: [("x", value)])).simulate(LINES)
    assert "step 1, side step side" in str(failure.value)


def test_an_error_names_the_side_step():
    with pytest.raises(JobError, match="step 1, side step side, map"):
        with_side(Step(map=lambda key, value: [(1 / 0, 1)])).simulate(LINES)


def test_what_is_said_about_the_input_is_said_once():
    def number(key, row):
        yield "all", int(row["n"])

    job = Job(Step(map=number, side={"total": Step(map=number, reduce="sum")}), input_format="csv")
    result = job.simulate(["n,tag", "1,a", ",", "x,b"], conf={LIMIT: 1})
    assert result.counters["Skipped input"] == {
        "Bad records": 1,
        "Bad records in the side step total": 1,
        "Empty rows": 1,
    }


def test_a_side_steps_own_bad_records_count_against_the_limit():
    side = Step(map=lambda key, line: [("all", int(line))], reduce="sum")
    with pytest.raises(JobError, match="2 of 3 records are bad"):
        with_side(side).simulate(["1", "x", "y"], conf={LIMIT: "50%"})


@pytest.mark.parametrize("side", [[Step()], {"total": "sum"}, {1: Step()}])
def test_side_takes_steps_by_name(side):
    with pytest.raises(UsageError, match="dict of Steps"):
        Step(map=print, side=side)


def test_on_spark_the_earlier_step_runs_once(sc, here):
    here(text="\n".join(LINES))
    calls = sc.accumulator(0)

    def total(word, counts):
        calls.add(1)
        yield word, sum(counts)

    first, second = shares_job().steps
    result = Job(Step(map=first.map, reduce=total), second).collect("text")
    assert (result, calls.value) == (SHARES, 2)
    assert result.counters["first step"] == {"lines": 2}


def test_a_callers_rdd_is_computed_once(sc):
    calls = sc.accumulator(0)
    pairs = sc.parallelize([("a", 1), ("b", 3)], 2).map(lambda pair: calls.add(1) or pair)
    assert Job(shares_job().steps[1]).transform(pairs).collect() == SHARES
    assert calls.value == 2


@pytest.mark.parametrize("reducers", [1, 40], ids=["in one task", "in all tasks together"])
def test_a_result_past_the_limit_is_an_error(sc, here, reducers):
    here(text="x\n")
    side = Step(map=lambda key, line: [(str(n), n) for n in range(1000)], reducers=reducers)
    with pytest.raises(JobError, match="larger than 2,048 bytes") as failure:
        with_side(side).collect("text", conf={"sparkmr.side.maxsize": "2k"})
    assert failure.value.side == "side" and "sparkmr.side.maxsize" in failure.value.hint


def test_a_checkpoint_knows_the_side_steps_code(sc, here):
    here(text="\n".join(LINES))

    def run(scale, **options):
        job = Job(*shares_job(scale).steps, Step(reducers=0))
        return job.collect("text", checkpoint="kept", **options)

    assert run(1) == run(1, from_step=3) == SHARES
    with pytest.raises(UsageError, match="the code of step 2 has changed"):
        run(2, from_step=3)
    assert run(2, from_step=2) == [("a", 0.125), ("b", 0.375)]


def test_the_command_shows_the_side_step(cli, here):
    here({"text": "\n".join(LINES), "shares_job.py": SCRIPT})
    job = "run", "shares_job.py", "-input", "text"
    result = cli(*job)
    assert result.lines == ["a\t0.25", "b\t0.75"]
    for stage in ("map 1", "reduce 1, total map 2", "total reduce 2", "map 2", "reduce 2"):
        assert f"sparkmr: {stage}: 1 of 1 tasks done" in result.err
    assert "step 2, side step total" in cli(*job, "-explain").lines
    assert "step 2, side step total, reduce: 1 record\n  key    value\n  'all'  4" in (
        cli(*job, "-preview", 5).out
    )


def test_a_map_only_job_keeps_its_side_steps_reducer():
    job = Job(shares_job().steps[1])
    assert job.simulate([("a", 1), ("b", 3)], conf={"mapreduce.job.reduces": 0}) == SHARES
