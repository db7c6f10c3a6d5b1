"""-report, through the command line and the Python API."""

import json
import os
from pathlib import Path

import pytest

from sparkmr import Job, JobError, Step, UsageError
from sparkmr.insight.report import reporting

WORDS = ["-input", "in", "-map", "for word in value.split(): yield word, 1"]
COUNT = ["-reduce", "yield key, len(list(values))"]


def report():
    return json.loads(Path("r.json").read_text())


def records(stage):
    return [(task["records_in"], task["records_out"]) for task in stage["tasks"]]


@pytest.fixture
def words(here):
    here({"in/a": "hot hot a\nhot b\n", "in/b": "hot a\nc\nd d\n"})


def test_a_job_that_succeeds(cli, words):
    flags = ["-numReduceTasks", 2, "-combinesplits", 0, "-counters", "c.json"]
    assert len(cli(*WORDS, *COUNT, *flags, "-report", "r.json").lines) == 5
    found = report()
    assert (found["status"], found["error"], found["advice"]) == ("succeeded", None, None)
    assert found["counters"] == json.loads(Path("c.json").read_text())
    maps, reduces = found["stages"]
    assert (maps["name"], reduces["name"]) == ("map", "reduce")
    assert records(maps) == [(2, 5), (3, 5)]
    assert list(map(sum, zip(*records(reduces)))) == [10, 5]
    assert all(0 <= task["seconds"] < found["seconds"] for task in maps["tasks"])
    assert found["largest_keys"][0] == {"key": "hot", "records": 4, "share": 0.4, "stage": "reduce"}
    assert [each["records"] for each in found["largest_keys"]] == [4, 2, 2, 1, 1]


def test_the_keys_of_a_command(cli, words):
    commands = ["-mapper", "tr ' ' '\\n'", "-reducer", "uniq"]
    assert len(cli("-input", "in", *commands, "-report", "r.json").lines) == 5
    assert report()["largest_keys"][0] == {
        "key": "hot",
        "records": 4,
        "share": 0.4,
        "stage": "reduce",
    }


def test_a_job_that_fails_has_its_error_and_its_finished_tasks(cli, words):
    result = cli(*WORDS, "-reduce", "yield key, 1 / (key != 'hot')", "-report", "r.json")
    assert result.code == 1
    found = report()
    assert found["status"] == "failed"
    error = found["error"]
    assert (error["kind"], error["phase"], error["key"]) == ("job", "reduce", "'hot'")
    assert "ZeroDivisionError" in error["message"]
    maps, reduces = found["stages"]
    assert (sum(count for count, _ in records(maps)), reduces["tasks"]) == (5, [])
    assert found["counters"]["Map-Reduce Framework"]["Map output records"] == 10


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["-input", "absent"], "absent"), (["-input", "in", "-map", "yield ("], "not valid Python")],
)
def test_a_job_that_cannot_start(cli, words, flags, message):
    Path("r.json").write_text('{"status": "succeeded"}')
    assert cli(*flags, "-report", "r.json").code == 2
    found = report()
    assert (found["status"], found["error"]["kind"], found["stages"]) == ("failed", "usage", [])
    assert message in found["error"]["message"]


def test_no_secret_is_in_the_report(cli, words):
    leak = "secret = context.conf['db.password']; context.counter('seen', secret); yield secret, 1"
    job = ["-input", "in", "-D", "db.password=hunter2-hunter2", "-map", leak, "-report", "r.json"]
    for reduce, code in (("yield 1, 1", 0), ("raise ValueError(key)", 1)):
        assert cli(*job, "-reduce", reduce).code == code
        assert len(report()["counters"]["seen"]) == 1
        assert "hunter2" not in Path("r.json").read_text()


def test_standard_output(cli, words):
    lines = cli(*WORDS, "-output", "out", "-report", "-").lines
    assert json.loads("".join(lines))["status"] == "succeeded"


@pytest.mark.parametrize(
    ("file", "message"),
    [("in", "is a folder"), ("in/a", "would overwrite an input"), ("no/r", "cannot be written")],
)
def test_files_that_are_refused(offline, words, file, message):
    result = offline("-input", "in/a", "-report", file)
    assert result.code == 2
    assert message in result.err
    assert Path("in/a").read_text() == "hot hot a\nhot b\n"


@pytest.mark.parametrize("flag", ["-report", "-counters"])
@pytest.mark.parametrize("input", ["in", "in/*", "in/b,in/a", "i?/{a,b}", "../here/in/"])
def test_an_input_is_kept_however_it_is_named(offline, words, flag, input):
    result = offline("-input", input, flag, "in/a")
    assert "would overwrite an input" in result.err
    assert Path("in/a").read_text() == "hot hot a\nhot b\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-files", "notes", "-report", "notes"], "not a report"),
        (["-input", "notes,absent", "-report", "notes"], "not a report"),
        (["-numReduceTasks", "x", "-report", "notes"], "-numReduceTasks"),
        (["-report", "in/run.json"], "lies in an input folder"),
        (["-output", "out", "-report", "out"], "is the output"),
        (["-output", "table", "-overwrite", "-report", "table/run.json"], "lies in it"),
        (["-counters", "r.json", "-report", "r.json"], "also the file for -counters"),
        (["-report", ""], "needs the name of a file"),
    ],
)
def test_a_report_does_no_harm(offline, words, here, flags, message):
    folder = here({"notes": "mine", "table/_SUCCESS": ""})
    before = sorted(folder.rglob("*"))
    result = offline("-input", "in", *flags)
    assert result.code == 2
    assert message in result.err
    assert (sorted(folder.rglob("*")), Path("notes").read_text()) == (before, "mine")


def test_an_open_log_is_added_to(offline, words):
    Path("log").write_text("yesterday\n")
    with open("log", "a") as log:
        assert offline("-input", "absent", "-report", f"/dev/fd/{log.fileno()}").code == 2
    first, text = Path("log").read_text().split("\n", 1)
    assert (first, json.loads(text)["status"]) == ("yesterday", "failed")


@pytest.mark.parametrize("flags", [["-compress", "xz"], ["-conf", "absent.xml"], ["-mapp"]])
def test_flags_that_cannot_be_read_leave_no_earlier_success(offline, words, flags):
    Path("r.json").write_text('{"status": "succeeded"}')
    assert offline("-input", "in", *flags, "-report", "r.json").code == 2
    assert (report()["status"], report()["error"]["kind"]) == ("failed", "usage")


def test_arguments_that_cannot_be_read_leave_no_earlier_success(words):
    Path("r.json").write_text('{"status": "succeeded"}')
    with pytest.raises(UsageError, match="overwrite is True or False"):
        Job(Step(reduce="count")).run("in", "out", overwrite="false", report="r.json")
    assert report()["status"] == "failed"


def test_a_secret_that_the_message_cuts_short(cli, words):
    secret = "0123456789abcdefghij" * 4
    flags = ["-D", f"db.password={secret}", "-map", "yield 1, context.conf['db.password']"]
    assert cli("-input", "in", *flags, "-reduce", "yield 1, 1 / 0", "-report", "r.json").code == 1
    assert report()["error"]["values"].startswith("'***...")
    assert secret[:8] not in Path("r.json").read_text()


def test_an_earlier_report_goes_at_once_and_an_interrupt_is_a_failure(here):
    here({"r.json": '{"status": "succeeded"}'})
    with pytest.raises(KeyboardInterrupt), reporting("r.json", str):
        assert os.listdir() == []
        raise KeyboardInterrupt
    assert (report()["status"], report()["error"]["message"]) == ("failed", "interrupted")


def test_the_python_api_names_the_stages_of_each_step(spark, words):
    def split(_, line):
        return [(word, 1) for word in line.split()]

    total = Step(map=lambda word, count: [("all", count)], reduce="sum")
    last = Step(map=lambda word, count: [(word, count)], side={"total": total}, reducers=0)
    job = Job(Step(map=split, reduce=lambda word, ones: [(word, sum(ones))]), last)
    assert len(job.collect("in", report=Path("r.json"))) == 5
    names = [stage["name"] for stage in report()["stages"]]
    assert (names[:3], names[-1]) == (["map 1", "reduce 1", "total map 2"], "map 2")

    with pytest.raises(JobError):
        Job(Step(map=lambda key, value: 1 / 0)).run("in", "out", report="r.json")
    assert report()["error"]["phase"] == "map"
