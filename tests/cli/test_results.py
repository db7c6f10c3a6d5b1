"""Standard output holds only results, whatever else prints in the driver."""

import json
import os

import pytest

from tests.conftest import SUBMIT

WORDS = ["-input", "text", "-map", "yield value, 1", "-reduce", "sum"]

NOISY = """
import atexit, ctypes, os, subprocess, sys, threading
from sparkmr import Job, Step

def late():
    threading.main_thread().join()
    print("thread")

print("print")
print("original", file=sys.__stdout__)
os.write(1, b"descriptor\\n")
ctypes.CDLL(None).puts(b"library")
subprocess.run(["echo", "child"])
atexit.register(print, "atexit")
threading.Thread(target=late).start()

job = Job(Step(map=lambda key, value: [(value, 1)]))
"""
NOISE = {"print", "original", "descriptor", "library", "child", "atexit", "thread"}


@pytest.mark.parametrize(
    ("flags", "first_line"),
    [([], "tea\t1"), (["-preview", 1], "input: 1 record"), (["-explain"], "input: 1 file(s)")],
)
def test_what_a_jobs_file_prints_goes_to_standard_error(process, here, flags, first_line):
    here({"text": "tea\n", "noisy.py": NOISY})
    result = process("run", "noisy.py", "-input", "text", *flags)
    assert result.lines[0].startswith(first_line) and not NOISE & set(result.lines)
    assert set(result.err.splitlines()) >= NOISE


def test_a_profile_goes_to_standard_error(process, here):
    here(text="tea\n")
    result = process(*WORDS, "-D", "spark.python.profile=true")
    assert result.lines == ["tea\t1"] and "Profile of RDD" in result.err


def test_a_profile_goes_to_standard_error_under_spark_submit(process, here):
    here(text="tea\n")
    submit = [SUBMIT, "--master", "local", "--conf", "spark.python.profile=true", "--"]
    result = process(*WORDS, "-output", "out", program=submit)
    assert result.lines == [] and "Profile of RDD" in result.err


def test_a_profile_can_be_dumped(process, here):
    here(text="tea\n")
    flags = ["-D", "spark.python.profile=true", "-D", "spark.python.profile.dump=profiles"]
    assert process(*WORDS, *flags).lines == ["tea\t1"] and os.listdir("profiles")


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_counters_can_be_asked_for_as_the_result(process, here, name):
    here(text="tea\n")
    result = process(*WORDS, "-output", "out", "-counters", name)
    assert json.loads(result.out)["Map-Reduce Framework"]["Job output records"] == 1


def test_what_a_records_class_prints_stays_out_of_a_preview(offline, here):
    here(text="tea\n")
    setup = "class Loud:\n    def __repr__(self): print('noise'); return 'loud'"
    flags = ["-setup", setup, "-map", "yield value, Loud()", "-numReduceTasks", 0]
    result = offline("-input", "text", *flags, "-preview", 1)
    assert "loud" in result.out and "noise" not in result.out and "noise" in result.err
