"""A map that can have state starts afresh for each of Hadoop's splits, on any number of cores."""

import functools
import gzip
from collections import Counter

import pytest

from sparkmr import Command, Job, Step
from sparkmr.core.parts import Load
from sparkmr.core.results import TaskResult
from sparkmr.job_warnings import WORTH_CHECKING, Warnings
from sparkmr.plan.input_warnings import slow_setup_warnings
from sparkmr.plan.task_counts import with_task_counts
from tests.conftest import plan_for_pairs, plan_of

ROWS = 400_000
FIRST_LINE_FLAG = ["-setup", "first = True", "-reduce", "sum"]
FIRST_LINE_FLAG += ["-map", "if first: first = False; return\nyield 'rows', 1"]


@pytest.fixture
def files(here):
    """A file that two cores would share, and six that one task would take."""
    small = {f"small/{number}": "head\n1\n2\n" for number in range(6)}
    here(small, big="head\n" + "1000000\n" * ROWS)


@pytest.mark.parametrize(
    ("words", "starts_afresh"),
    [
        (["-setup", "table = {}", "-map", "yield table.get(value), 1"], True),
        (["-setup", "from random import random", "-map", "yield random(), 1"], True),
        (["-setup", "random.seed(1)", "-map", "yield random.random(), 1"], True),
        (["-setup", "from random import *", "-map", "yield random(), 1"], True),
        (["-setup", "def new():\n  global n\n  n = 0\nnew()", "-map", "yield n, 1"], True),
        (["-setup", "outValue.set(0)", "-map", "yield 0, outValue"], True),
        (["-map", "yield value, 1", "-cleanup", "yield 'end', 1", "-numReduceTasks", 0], True),
        (["-map", "yield value, 1", "-cleanup", "yield 'end', 1"], False),
        (["-setup", "top = []", "-map", "yield value, 1", "-reduce", "top.append(key)"], False),
        (["-setup", "n = len(context.conf)", "-map", "context.write(len(value), 1)"], False),
        (["-setup", "table = {}", "-map", "yield table.get(value), 1", "-setupPerTask"], False),
    ],
)
def test_which_snippets_start_afresh(words, starts_afresh):
    assert plan_of(*words, source="lines").steps[0].code_rules.setup_for_each_split == starts_afresh


def test_a_first_line_flag_skips_one_line_of_each_file(cli, files):
    assert cli("-input", "big", "small", *FIRST_LINE_FLAG).lines == [f"rows\t{ROWS + 12}"]
    cut = cli("-input", "big", *FIRST_LINE_FLAG, "-combinesplits", "2M")
    assert cut.lines == [f"rows\t{ROWS - 1}"]
    assert "big, each with a new state for the map (key == 0 finds a file's first" in cut.err


def test_cleanup_sees_a_whole_file(cli, files):
    flags = ["-setup", "seen = set()", "-map", "seen.add(value)"]
    flags += ["-cleanup", "yield 'distinct', len(seen)", "-reduce", "sum"]
    assert cli("-input", "big", *flags).lines == ["distinct\t2"]
    assert cli("-input", "small", *flags).lines == ["distinct\t18"]


def kinds_of_map():
    """Ways to write a map that skips its first line. They are local, so workers get them whole."""

    class Flag:
        def __init__(self):
            self.seen = 0

        def __call__(self, key, line):
            self.seen += 1
            return [("rows", 1)] if self.seen > 1 else []

    class SharedList:
        seen = []  # noqa: RUF012

        def __call__(self, key, line):
            if self.seen:
                yield "rows", 1
            self.seen[:] = [line]

    class SharedNumber:
        seen = 0

        def __call__(self, key, line):
            SharedNumber.seen += 1
            return [("rows", 1)] if SharedNumber.seen > 1 else []

    class WithModules(Flag):
        CODECS = {"gz": gzip}  # noqa: RUF012

    return {
        "class": Flag,
        "modules in the class": WithModules,
        "object": Flag(),
        "method": Flag().__call__,
        "partial": functools.partial(Flag()),
        "list in the class": SharedList,
        "number in the class": SharedNumber,
    }


@pytest.mark.parametrize("kind", kinds_of_map())
def test_a_class_starts_afresh_for_each_file(sc, files, kind):
    job = Job(Step(map=kinds_of_map()[kind], reduce="sum"))
    assert job.collect(["big", "small"]) == [("rows", ROWS + 12)]
    assert job.simulate(["head", "1"]) == job.simulate(["head", "1"]) == [("rows", 1)]


STATE_OUTSIDE_THE_INSTANCE = """
import itertools
from sparkmr import Job, Step
import headers

rows = 0

class Count:
    numbers = itertools.count(1)

    def __call__(self, key, line):
        global rows
        rows += 1
        yield "numbers", next(self.numbers)
        yield "new", int(headers.is_new(line))

    def close(self):
        yield "rows", rows

job = Job(Step(map=Count, reduce="sum"))

def same(key, value):
    yield key, value

two_steps = Job(Step(map=Count, reducers=0), Step(map=same, reduce="sum"))
"""
HEADERS = "seen = set()\ndef is_new(line): return line not in seen and not seen.add(line)"


@pytest.mark.parametrize("job", ["job", "two_steps"])
def test_the_globals_of_the_jobs_own_files_start_afresh_too(process, here, files, job):
    here({"outside.py": STATE_OUTSIDE_THE_INSTANCE, "headers.py": HEADERS})
    result = process("run", f"outside.py:{job}", "-input", "small")
    assert result.lines == ["new\t18", "numbers\t36", "rows\t18"]


def test_so_do_those_of_a_module_that_setup_imports(cli, here, files):
    here({"lib/first_sight.py": HEADERS})
    flags = ["-libjars", "lib/first_sight.py", "-setup", "from first_sight import is_new"]
    flags += ["-map", "yield 'new', int(is_new(value))", "-reduce", "sum"]
    assert cli("-input", "small", *flags).lines == ["new\t18"]


@pytest.mark.parametrize("cores", [1, 8])
def test_auto_reducers_in_front_of_such_a_map_do_not_count_the_cores(cores):
    steps = [
        Step(reducers="auto"),
        Step(reducers=0),
        Step(map=kinds_of_map()["class"], reducers="auto"),
    ]
    plan = plan_for_pairs(steps)
    load = Load(cores=cores, map_tasks=3, auto_reducers=cores, size=300 << 20)
    assert [each.reducers for each in with_task_counts(plan, load).steps] == [3, 0, cores]


def test_a_later_map_sees_the_same_splits_through_a_step_with_no_shuffle(sc, files):
    copy = Step(map=lambda key, line: [(None, line)], reducers=0)
    later = Step(map=kinds_of_map()["class"], reduce="sum")
    assert Job(copy, later).collect(["big", "small"]) == [("rows", ROWS + 12)]
    counts = Job(copy, Step(map=Command("wc -l"), reducers=0)).collect(["big", "small"])
    assert [int(count) for count, _ in counts] == [ROWS + 1, *[3] * 6]


def test_an_object_may_hold_a_broadcast_variable_at_any_depth(sc, files):
    class Lookup:
        def __init__(self, tables):
            self.tables = tables

        def __call__(self, key, line):
            yield self.tables["names"].value.get(line), 1

    lookup = Lookup({"names": sc.broadcast({"1": "one"})})
    assert Job(Step(map=lookup, reduce="sum")).collect("small") == [(None, 12), ("one", 6)]


def test_setup_per_task_cuts_and_packs_freely(sc, files):
    class Count:
        def __call__(self, key, line):
            pass

        def close(self):
            yield "set-ups", 1

    job = Job(Step(map=Count, reduce="sum", setup_per_task=True))
    assert job.collect("big") == [("set-ups", 2)]
    assert job.collect("small") == [("set-ups", 1)]


def test_the_summary_names_the_flag_only_where_it_would_use_more_cores(cli, files):
    assert "Cores left idle" in (said := cli("-input", "big", *FIRST_LINE_FLAG).err)
    assert "-setupPerTask): 1" in said
    for words in (["small"], ["big", "big"], ["big", "-setupPerTask"]):
        assert "Cores left idle" not in cli("-input", *words, *FIRST_LINE_FLAG).err
    one_task_anyway = ["-inputformat", "wholefile"]
    assert "Cores left idle" not in cli("-input", "big", *FIRST_LINE_FLAG, *one_task_anyway).err


def test_the_summary_names_the_flag_where_setting_up_took_much_of_the_time(cli, files):
    flags = ["-setup", "model = time.sleep(0.5)", "-map", "yield model, 1", "-reduce", "sum"]
    assert "-setupPerTask): 4" in cli("-input", "small", *flags).err
    assert "-setupPerTask" not in cli("-input", "small/1", *flags).err


@pytest.mark.parametrize(
    ("repeats", "map_seconds", "is_slow"),
    [([1, 1], 4, True), ([1, 1], 60, False), ([0.1], 0.1, False)],
)
def test_what_is_much_of_the_time(repeats, map_seconds, is_slow):
    result = TaskResult("id", Counter(), Warnings(), {}, [1, *repeats], map_seconds)
    assert len(slow_setup_warnings([result]).texts(WORTH_CHECKING)) == is_slow


def test_the_flag_gets_a_note_where_no_map_has_state():
    (note,) = plan_of("-map", "yield value, 1", "-setupPerTask", source="lines").notes
    assert note.startswith("-setupPerTask has no effect without a map class")


def test_each_state_has_a_working_folder_as_it_was_shipped(cli, here):
    here({"notes": "shipped\n"} | {f"in/{n}": "a\nb\n" for n in range(4)})
    setup = "os.mkdir('work'); notes = open('notes', 'a+')"
    mapper = "print(value, file=notes); notes.seek(0); yield 'lines', len(notes.readlines())"
    result = cli("-input", "in", "-files", "notes", "-setup", setup, "-map", mapper, "-reduce=max")
    assert result.lines == ["lines\t3"] and "a task's folder: notes: 4" in result.err
