import os
from pathlib import Path

import pytest

COPY = ["-map", "yield value, None"]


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
