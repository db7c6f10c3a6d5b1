import sys

import pytest

from sparkmr import Step, UsageError
from tests.conftest import ROOT, plan_of


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("wordcunt", "run wordcount, air-quality"),
        ("absent.py", "does not exist"),
        ("named.py", "try named.py:other"),
        ("broken.py", "not valid Python"),
        ("raises.py", "raises.py, line 1: 1 / 0"),
    ],
)
def test_a_job_that_cannot_be_loaded(offline, here, spec, said):
    named = "from sparkmr import *\nother = Job(Step())"
    here({"named.py": named, "broken.py": "def (", "raises.py": "1 / 0"})
    result = offline("run", spec, "-input", "named.py")
    assert result.code == 2 and said in result.err


def test_a_job_file_may_have_any_name(cli, here):
    job = "from sparkmr import *\nup = Job(Step(map=lambda key, line: [(line.upper(), None)]))"
    here({"text": "a\n", "statistics.py": job, "my-job.v2.py": job})
    for name in ("statistics.py", "my-job.v2.py"):
        assert cli("run", f"{name}:up", "-input", "text").lines == ["A"]


WITH_PARAMETERS = """
from sparkmr import Job, Step

def job(conf):
    print("loading")
    mark = conf["mark"]
    step = Step(map=lambda key, line: [(key, line + mark)], reducers=0)
    return Job(*[step] * int(conf.get("times", 1)))

def nothing(conf):
    pass

def mapper(key, value):
    yield key, value
"""


def test_a_function_makes_the_job_from_the_properties(cli, here):
    here({"text": "a\n", "marks.py": WITH_PARAMETERS})
    flags = ["-input", "text", "-D", "mark=!", "-D", "times=3"]
    assert cli("run", "marks.py", *flags).lines == ["0\ta!!!"]


def test_a_submitted_driver_calls_the_function_with_the_same_properties(process, here):
    here({"text": "a\n", "marks.py": WITH_PARAMETERS})
    flags = ["-input", "text", "-output", "out", "-D", "mark=!", "-D", "times=2"]
    launcher = [ROOT / "spark-submit.sh", "--master", "local", "--"]
    assert process("run", "marks.py", *flags, program=launcher).code == 0
    assert (here() / "out/part-m-00000").read_text() == "0\ta!!\n"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["faulty.py"], "give -D mark=VALUE"),
        (["faulty.py", "-D", "mark=!", "-D", "times=few"], "faulty.py, line 8"),
        (["faulty.py:nothing"], "nothing returned None, which is not a Job"),
        (["faulty.py:mapper"], "mapper must take the job's properties alone"),
    ],
)
def test_a_function_that_makes_no_job(offline, here, monkeypatch, words, said):
    here({"faulty.py": WITH_PARAMETERS})
    monkeypatch.delitem(sys.modules, "faulty", raising=False)
    result = offline("run", *words, "-input", "faulty.py")
    assert result.code == 2 and said in result.err and result.out == ""


def test_a_job_that_has_other_steps_in_the_driver_is_refused():
    with pytest.raises(UsageError, match=r"had 1 step.* and 2 when the driver"):
        plan_of(source="lines").with_code([Step(), Step()])


def test_tasks_see_what_the_function_has_set_in_its_module(cli, here):
    program = """
from sparkmr import Job, Step

SETTINGS, MARK = {}, None

class Record:
    unit = None

def show(key, values):
    yield MARK + SETTINGS["mark"], Record.unit + next(values).unit

def job(conf):
    global MARK
    SETTINGS.update(conf)
    MARK = Record.unit = conf["mark"]
    return Job(Step(map=lambda key, line: [(key, Record())], reduce=show))
"""
    here({"text": "a\n", "with_globals.py": program})
    assert cli("run", "with_globals.py", "-input", "text", "-D", "mark=!").lines == ["!!\t!!"]
