"""-overwritePartitions: what it replaces, what it refuses, and what a failure or a kill leaves."""

import itertools
import os
import shutil
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

from sparkmr import Job, Step
from sparkmr.spark.io.file_systems import FileSystems
from tests.conftest import SPARKMR
from tests.partitions import stop_at

TABLE = "-inputformat", "csv", "-output", "table", "-outputformat", "csv", "-partitionBy", "m,day"
REPLACING = *TABLE, "-overwritePartitions"
DYNAMIC = "-D", "spark.sql.sources.partitionOverwriteMode=dynamic"
STOP_AT = [sys.executable, stop_at.__file__]


def days(word, *numbers):
    """Write an input with a row for each of these days, and return its flag."""
    name = f"{word}-{'-'.join(map(str, numbers))}.csv"
    Path(name).write_text("m,day,word\n" + "".join(f"5,{day},{word}\n" for day in numbers))
    return "-input", name


def words(folder="table"):
    """Return the word in each day's folder."""
    parts = Path(folder).glob("m=5/day=*/part-*")
    return {int(part.parent.name[4:]): part.read_text().split()[1] for part in parts}


def everything():
    """Return every file and folder here, with each file's bytes."""
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def is_complete():
    return Path("table/_SUCCESS").exists()


@pytest.fixture
def table(cli, here):
    assert cli(*days("old", 1, 2, 3), *TABLE).code == 0


@pytest.mark.parametrize("flags", [["-overwritePartitions"], ["-overwrite", *DYNAMIC]])
def test_only_the_written_folders_are_replaced(cli, table, flags):
    assert cli(*days("new", 2, 4), *TABLE, *flags).code == 0
    assert words() == {1: "old", 2: "new", 3: "old", 4: "new"} and is_complete()
    assert not list(Path().glob(".sparkmr*"))


def test_the_hint_for_an_existing_table_keeps_its_other_days(cli, table):
    refused = cli(*days("new", 2), *TABLE)
    assert refused.code == 2 and "give -overwritePartitions" in refused.err
    assert "-overwrite would delete all the other subfolders" in refused.err


def test_it_makes_the_output_and_overwrite_can_replace_all_of_that(cli, here):
    for day in (1, 2, 2):
        assert cli(*days("new", day), *REPLACING).code == 0
    assert words() == {1: "new", 2: "new"} and is_complete()
    here({"outer/_SUCCESS": ""})
    shutil.copytree("table", "outer/table", ignore=shutil.ignore_patterns("_SUCCESS"))
    assert "will not replace" in cli(*days("x", 1), "-output", "outer", "-overwrite").err
    assert cli(*days("x", 1), "-output", "table/m=5/day=1", "-overwrite").code == 0
    shutil.rmtree("table/m=5/day=1")
    assert cli(*days("all", 3), *TABLE, "-overwrite").code == 0
    assert words() == {3: "all"}


def test_folders_by_key_through_the_python_api(sc, here):
    folder = here(first="Ayr 1\nEly 2\n", second="Ely 3\n", nothing="")
    job = Job(Step(map=lambda _, line: [tuple(line.split())]))
    for name in ("nothing", "first", "second", "nothing"):
        job.run(name, "towns", output_by_key=True, overwrite_partitions=True)
    parts = {part.parent.name: part.read_text() for part in folder.glob("towns/*/part-*")}
    assert parts == {"Ayr": "1\n", "Ely": "3\n"} and (folder / "towns/_SUCCESS").exists()


def test_each_day_keeps_its_own_bad_records_until_it_is_run_again(cli, here):
    def run(day, extra_row):
        here({"day.csv": f"m,day,word\n5,{day},a\n5,{day},b\n{extra_row}"})
        assert cli("-input", "day.csv", *REPLACING, "-maxBadRecords", 1).code == 0
        return sorted(file.parent.name for file in Path("table/_bad").glob("*/part-*"))

    assert run(1, "5,1,c,too wide\n") == ["m=5,day=1"]
    assert run(2, "5,2,c,too wide\n") == ["m=5,day=1", "m=5,day=2"]
    assert run(1, "") == ["m=5,day=2"]
    assert run(2, "") == []
    assert cli("-input", "day.csv", *TABLE, "-overwrite").code == 0


def test_a_replaced_folder_keeps_its_mode(cli, table):
    os.chmod("table/m=5/day=2", 0o700)
    assert cli(*days("new", 2), *REPLACING).code == 0
    assert stat.S_IMODE(os.stat("table/m=5/day=2").st_mode) == 0o700


def with_flag(name, value):
    flags = list(REPLACING)
    flags[flags.index(name) + 1] = value
    return flags


@pytest.mark.parametrize(
    ("files", "flags", "message"),
    [
        ({}, with_flag("-outputformat", "jsonl"), "it is csv, and this job writes jsonl"),
        ({}, with_flag("-partitionBy", "day"), "its folders are not those of this job"),
        ({}, with_flag("-partitionBy", "day,m"), "its folders are not those of this job"),
        ({}, [*REPLACING[:6], "-outputByKey", "-overwritePartitions"], "its folders are not"),
        ({"flat/part-00000.csv": ""}, with_flag("-output", "flat"), "it holds part-00000.csv"),
        ({"file": ""}, with_flag("-output", "file"), "it is a file"),
        ({"table/_delta_log/0.json": ""}, REPLACING, "it is a Delta table"),
        ({"table/m=5/day=3/notes": ""}, REPLACING, "it holds notes"),
        ({"table/m=5/day=3/part-00001.csv": ""}, REPLACING, "it holds part-00001.csv"),
        ({"table/m=5/day=4": ""}, REPLACING, "a file or a link"),
        ({}, [*REPLACING, "-input", "table"], "would delete the input"),
        ({}, [*REPLACING, "-map", "yield 1 / 0, 1"], "ZeroDivisionError"),
        ({}, [*TABLE[:6], "-overwritePartitions"], "needs -partitionBy or -outputByKey"),
        ({}, [*TABLE[:6], "-overwrite", *DYNAMIC], "asks to keep other partitions"),
    ],
)
def test_a_job_that_is_refused_or_fails_changes_nothing(cli, table, here, files, flags, message):
    here(files)
    given = days("new", 2, 3, 4)
    before = everything()
    result = cli(*given, *flags)
    assert result.code != 0 and message in result.err
    assert everything() == before


def test_a_part_that_was_copied_into_a_replaced_folder_is_kept(cli, table, here):
    assert cli(*days("new", 3), *REPLACING).code == 0
    here({"table/m=5/day=3/part-00001.csv": "word\nmine\n"})
    assert "it holds part-00001.csv" in cli(*days("newer", 3), *REPLACING).err
    assert Path("table/m=5/day=3/part-00001.csv").read_text() == "word\nmine\n"


def test_other_days_may_hold_anything_and_may_be_the_input(cli, table, here):
    here({"table/m=5/day=3/notes": "mine", "table/README": "", "table/docs/a": ""})
    code = "-map", "yield None, value | {'m': 5, 'day': 9}"
    assert cli("-input", "table/m=5/day=1", *code, *REPLACING).code == 0
    assert words()[9] == "old" and Path("table/m=5/day=3/notes").read_text() == "mine"


def test_dynamic_mode_still_replaces_an_output_with_no_folders(cli, here):
    for word in ("old", "new"):
        assert cli(*days(word, 1), *TABLE[:6], "-overwrite", *DYNAMIC).code == 0
    assert "new" in Path("table/part-00000.csv").read_text()


def test_adding_a_day_lists_no_other_day_but_one(cli, here, monkeypatch):
    assert cli(*days("old", *range(30)), *TABLE).code == 0
    listed = []
    contents, entries = FileSystems.contents, FileSystems.entries

    def noted(names):
        for name in names:
            listed.append(name)
            yield name

    def noted_contents(*arguments, **named):
        return dict(noted(contents(*arguments, **named).items()))

    monkeypatch.setattr(FileSystems, "contents", noted_contents)
    monkeypatch.setattr(FileSystems, "entries", lambda *arguments: noted(entries(*arguments)))
    assert cli(*days("new", 99), *REPLACING).code == 0
    assert len({entry for entry in listed if "day=" in str(entry) and "99" not in str(entry)}) == 1


@pytest.mark.parametrize("exchanges", [True, False], ids=["exchange", "two renames"])
def test_a_failure_at_any_change_is_undone(cli, table, exchanges):
    given = days("new", 2, 4)
    before = everything()
    for failing in itertools.count(1):

        def fail(number, failing=failing):
            if number == failing:
                raise OSError("the disk is gone")

        with stop_at.before_each_change(fail, exchanges):
            result = cli(*given, *REPLACING)
        if "every new folder is in place" in result.err:
            break
        assert result.code == 1 and everything() == before
    assert failing > 6 and words() == {1: "old", 2: "new", 3: "old", 4: "new"}


@pytest.mark.parametrize("change", [5, 6, 8], ids=["at the start", "in a swap", "between swaps"])
def test_after_a_kill_no_data_is_gone_and_a_rerun_puts_it_right(process, cli, table, change):
    given = days("new", 2, 3)
    assert process(change, "kill", *given, *REPLACING, program=STOP_AT).code == -9
    aside = {day: word for old in Path().glob(".sparkmr-*-old") for day, word in words(old).items()}
    assert not is_complete() and (aside | words()).keys() == {1, 2, 3}
    assert (words().get(2), words()[3]) == ({5: "old", 6: None, 8: "new"}[change], "old")

    other_day = cli(*days("new", 7), *REPLACING)
    assert other_day.code == 0 and "_SUCCESS waits for another run" in other_day.err
    assert not is_complete()
    assert cli(*given, *REPLACING).code == 0
    assert words() == {1: "old", 2: "new", 3: "new", 7: "new"} and is_complete()
    assert not list(Path().glob(".sparkmr-*-old"))


def test_a_run_that_is_publishing_is_not_disturbed_by_another(process, cli, table):
    command = [*STOP_AT, "5", "wait", *days("slow", 2), *REPLACING, "-quiet"]
    with subprocess.Popen(command) as slow:
        while not Path("waiting").exists():
            assert slow.poll() is None
            time.sleep(0.05)
        assert cli(*days("quick", 3, 4), *REPLACING).code == 0
        was_complete = is_complete()
        os.remove("waiting")
    assert slow.returncode == 0 and not was_complete and is_complete()
    assert words() == {1: "old", 2: "slow", 3: "quick", 4: "quick"}


def test_runs_that_race_to_make_a_table_all_succeed(process, here):
    inputs = [days(f"run{first}", *range(first, 30, 3)) for first in range(3)]
    runs = [subprocess.Popen([*SPARKMR, *given, *REPLACING, "-quiet"]) for given in inputs]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert words() == {day: f"run{day % 3}" for day in range(30)} and is_complete()
