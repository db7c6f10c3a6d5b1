import json
import os
from pathlib import Path

import pytest

from tests.conftest import COPY


def tree(folder="."):
    return {str(f): f.read_text() for f in Path(folder).rglob("*") if f.is_file()}


@pytest.mark.parametrize(
    ("flags", "parts"),
    [
        (COPY, ["part-r-00000"]),
        ([*COPY, "-numReduceTasks", "2"], ["part-r-00000", "part-r-00001"]),
        ([*COPY, "-numReduceTasks", "0"], ["part-m-00000"]),
        ([*COPY, "-numReduceTasks", "auto"], ["part-r-00000"]),
        ([*COPY, "-reducer", "cat"], ["part-00000"]),
    ],
)
def test_names_and_no_litter(cli, here, flags, parts):
    here(text="a\n")
    assert cli("-input", "text", "-output", "new/out", *flags).code == 0
    assert sorted(os.listdir("new/out")) == ["_SUCCESS", *parts]
    assert os.listdir("new") == ["out"]


def test_overwrite_waits_for_success(cli, here):
    here({"text": "new\n", "out/part-00000": "old\n", "out/_SUCCESS": ""})
    before = tree()
    given = ["-input", "text", "-output", "out", "-overwrite"]
    assert cli(*given, *COPY, "-reduce", "yield 1, 1 / 0").code == 1
    assert tree() == before and sorted(os.listdir()) == ["out", "text"]
    assert cli(*given, *COPY).code == 0
    assert tree() == {"text": "new\n", "out/part-r-00000": "new\n", "out/_SUCCESS": ""}


@pytest.mark.parametrize(
    ("source", "target", "said"),
    [
        ("text", "mine", "holds notes.txt"),
        ("text", "backup", "holds part-00000.bak"),
        ("text", "text", "delete the input"),
        ("text", "link", "is a file"),
        ("out", "out", "delete the input"),
        ("out/part-*", "./out/", "delete the input"),
        ("link", "out", "delete the input"),
        ("links", "out", "delete the input"),
    ],
)
def test_overwrite_refuses_what_is_not_only_old_output(cli, here, source, target, said):
    folder = here({"text": "a\n", "out/part-00000": "b\n", "mine/notes.txt": "c\n"})
    here({"backup/part-00000.bak": "d\n", "backup/_SUCCESS": ""})
    os.mkdir("links")
    for link in ("link", "links/one"):
        os.symlink(folder / "out/part-00000", link)
    before = tree()
    result = cli("-input", source, "-output", target, "-overwrite", *COPY)
    assert result.code == 2 and said in result.err
    assert tree() == before


def test_of_two_runs_one_wins(cli, here):
    here(text="loser\n")
    rival = "os.mkdir('out'); pathlib.Path('out/part-r-00000').write_text('winner'); yield 1, 1"
    result = cli("-input", "text", "-output", "out", "-map", rival)
    assert result.code == 1 and "another run" in result.err
    assert tree() == {"text": "loser\n", "out/part-r-00000": "winner"}


def test_overwrite_keeps_the_permissions_and_replaces_other_names_that_the_job_listed(cli, here):
    here({"text": "a\n", "out/part-00000.gz": "", "out/.part-00000.gz.crc": ""})
    os.chmod("out", 0o700)
    given = ["-input", "text", "-output", "out", "-overwrite", *COPY]
    assert cli(*given, "-D", "mapreduce.output.basename=own").code == 0
    assert json.loads(Path("out/.sparkmr-files").read_text()) == ["own-r-00000"]
    assert cli(*given).code == 0
    assert sorted(os.listdir("out")) == ["_SUCCESS", "part-r-00000"]
    assert os.stat("out").st_mode & 0o777 == 0o700


def test_a_dash_is_standard_output(cli, here):
    here(text="a\n")
    assert cli("-input", "text", "-output", "-", *COPY).lines == ["a"] and os.listdir() == ["text"]


def test_a_line_break_in_text_output_is_written_and_counted(cli, here):
    here(text="a\nb\n")
    result = cli("-input", "text", "-map", "yield value, 'x\\ny' if key else 'z'")
    assert result.out == "a\tz\nb\tx\ny\n" and "records that hold a line break: 1" in result.err


def test_side_files_are_committed_with_the_parts(cli, here):
    keep = "dir=${mapreduce_task_output_dir#file:}; mkdir $dir/bad; tee $dir/bad/$1"
    here({"in/1": "a\n", "in/2": "b\n", "keep.sh": keep})
    by_task = ["-input", "in", "-mapper", "sh -c 'sh keep.sh $mapreduce_task_partition'"]
    for _ in range(2):
        assert cli(*by_task, "-output", "out", "-overwrite").code == 0
    written = tree("out")
    assert json.loads(written.pop("out/.sparkmr-files")) == ["bad/", "bad/0", "bad/1"]
    assert written == {
        "out/bad/0": "a\n",
        "out/bad/1": "b\n",
        "out/part-00000": "a\t\nb\t\n",
        "out/_SUCCESS": "",
    }
    printed = cli(*by_task)
    assert printed.lines == ["a\t", "b\t"] and "there is no -output: bad/1" in printed.err
    clash = cli("-input", "in", "-mapper", "keep.sh same", "-output", "clash")
    assert clash.code == 1 and "two files named bad/same" in clash.err
    assert sorted(os.listdir()) == ["in", "keep.sh", "out"]


def test_a_failed_job_writes_the_counters_of_the_tasks_that_finished(cli, here):
    here({"text": "a\n", "c.json": "stale"})
    assert cli("-input", "text", *COPY, "-reduce", "1 / 0", "-counters", "c.json").code == 1
    assert json.loads(Path("c.json").read_text())["Job Counters"] == {"Launched map tasks": 1}
