"""-profile."""

import re

from sparkmr import Job, Step


def calls_by_function(text):
    rows = re.findall(r"^ +[\d.]+ +[\d.]+ +([\d,]+)  (.*)$", text, re.M)
    return {function: calls for calls, function in rows}


def test_snippets_and_their_functions_are_counted_over_all_tasks(cli, here):
    here({"in/a": "1\n" * 700, "in/b": "2\n" * 500})
    setup = "import json\ndef parse(text): return json.loads(text)"
    flags = ["-setup", setup, "-map", "yield parse(value), 1", "-reduce", "yield key, sum(values)"]
    result = cli("-input", "in", "-combinesplits", 0, *flags, "-profile", "-quiet")
    assert result.lines == ["1\t700", "2\t500"]
    calls = calls_by_function(result.err)
    assert calls.pop("parse (-setup, line 2)") == "1,200"
    assert set(calls) <= {"-setup", "-map", "-reduce"}
    assert {"-map", "-reduce"} <= set(calls)


def test_steps_that_share_a_task(spark, here, capfdbinary):
    def first(_, line):
        return [(line, 1)]

    def second(key, count):
        return [(key, count)]

    here(lines="a\nb\na\n")
    job = Job(Step(map=first, reduce="sum"), Step(map=second, reducers=0))
    assert job.collect("lines", profile=True) == [("a", 2), ("b", 1)]
    calls = calls_by_function(capfdbinary.readouterr().err.decode())
    assert {re.search(r"(\w+) \(", name)[1]: n for name, n in calls.items()} == {
        "first": "3",
        "second": "2",
    }


def test_a_job_with_no_python(cli, here):
    here(lines="a\n")
    assert "no Python function of yours has run" in cli("-input", "lines", "-profile").err
