"""Step(batch_size=N)."""

import json

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkmr import Command, Job, JobError, Step, UsageError

LIMIT = "sparkmr.input.bad.records.max"


def as_one_record(keys, values):
    yield tuple(keys), values


def inverses(keys, rows, context):
    for row in rows:
        context.counter("rows", "seen")
        yield row["id"], 1 / row.pop("n")


def events(*numbers):
    return [json.dumps({"id": index, "n": n}) for index, n in enumerate(numbers)]


@given(st.integers(0, 700), st.integers(1, 300))
def test_batches_are_full_and_in_order_across_blocks(count, size):
    job = Job(Step(map=as_one_record, batch_size=size, reducers=0), input_format="csv")
    batches = job.simulate(["n,tag", *(f"{number},a" for number in range(count))])
    assert [[int(row["n"]) for row in rows] for _, rows in batches] == [
        list(range(start, min(start + size, count))) for start in range(0, count, size)
    ]
    assert [key for keys, _ in batches for key in keys] == list(range(2, count + 2))


def test_a_later_step_takes_batches_for_numpy():
    def doubled(keys, values):
        return zip(keys, numpy.array(values) * 2)

    job = Job(Step(reduce="sum"), Step(map=doubled, batch_size=2, reduce="max"))
    assert job.simulate([("a", 1), ("b", 2), ("c", 3), ("a", 4)]) == [("a", 10), ("b", 4), ("c", 6)]


def test_an_error_names_the_batchs_records():
    job = Job(Step(map=inverses, batch_size=2), input_format="jsonl")
    with pytest.raises(JobError, match="ZeroDivisionError") as failure:
        job.simulate(events(1, 1, 1, 0, 1))
    assert failure.value.position == "byte 36 to byte 54, a batch of 2 records"
    assert "-maxBadRecords" in failure.value.hint and failure.value.record is None


def test_only_the_bad_records_of_a_batch_are_lost():
    job = Job(Step(map=inverses, batch_size=3, reducers=0), input_format="jsonl")
    result = job.simulate([*events(1, 0, 2, 4), "{", *events(5)], conf={LIMIT: 2})
    assert result == [(0, 1.0), (2, 0.5), (3, 0.25), (0, 0.2)]
    assert result.counters["Skipped input"] == {"Bad records": 2}
    assert result.counters["rows"] == {"seen": 5}


def test_a_mistake_in_the_code_still_fails_the_job():
    job = Job(Step(map=lambda keys, values: values.splt(), batch_size=3))
    with pytest.raises(JobError, match="splt"):
        job.simulate(["a", "b"], conf={LIMIT: 5})


def test_a_map_that_holds_records_back_is_pointed_to_batches():
    class Holding:
        def __call__(self, key, value):
            int(value)

        def close(self):
            pass

    with pytest.raises(JobError) as failure:
        Job(Step(map=Holding)).simulate(["1", "x"], conf={LIMIT: 5})
    assert "batch_size" in failure.value.hint


@pytest.mark.parametrize(
    "options",
    [
        {"map": print, "batch_size": 0},
        {"map": print, "batch_size": "8"},
        {"batch_size": 8},
        {"map": Command("cat"), "batch_size": 8},
    ],
)
def test_what_cannot_be_batched_is_refused(options):
    with pytest.raises(UsageError, match="batch_size"):
        Step(**options)


def test_on_spark_a_batch_is_of_one_file_and_bad_records_are_kept(sc, here):
    def lengths(keys, lines, context):
        yield context.input_file[-1], sum(map(int, lines))

    folder = here({"in/a": "1\n2\n3\n", "in/b": "4\nx\n6\n"})
    Job(Step(map=lengths, batch_size=2, reducers=0)).run("in", "out", max_bad_records=1)
    written = "".join(part.read_text() for part in sorted(folder.glob("out/part-*")))
    assert written == "a\t3\na\t3\nb\t4\nb\t6\n"
    assert json.loads(next(folder.glob("out/_bad/*")).read_text())["record"] == "x"


def test_a_class_that_remembers_the_first_try_fails_the_job():
    class Unseen:
        def __init__(self):
            self.seen = set()

        def __call__(self, keys, lines):
            new = set(lines) - self.seen
            self.seen |= new
            return [(line, int(line)) for line in new]

    with pytest.raises(JobError, match="ValueError") as failure:
        Job(Step(map=Unseen, batch_size=3)).simulate(["1", "x", "2"], conf={LIMIT: 5})
    assert "may remember" in failure.value.hint


def test_a_class_that_only_holds_a_model_loses_only_the_bad_record():
    class Model:
        def __call__(self, keys, lines):
            return [(line, int(line)) for line in lines]

    result = Job(Step(map=Model, batch_size=3)).simulate(["1", "x", "2"], conf={LIMIT: 5})
    assert result == [("1", 1), ("2", 2)]
