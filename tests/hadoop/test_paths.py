import os

import pytest

from sparkmr import UsageError
from sparkmr.hadoop import paths
from sparkmr.hadoop.paths import Subfolders

FILES = ["a1", "a2", "b1", "x,y", "q[1]", "_hidden", "out/_SUCCESS", "out/part", "out/sub/deep"]


@pytest.fixture
def folder(here):
    return here(dict.fromkeys(FILES, ""))


@pytest.mark.parametrize(
    ("inputs", "names"),
    [
        (["b1,a?"], ["b1", "a1", "a2"]),
        (["{a,b}1"], ["a1", "b1"]),
        (["{a{1,2},zz}"], ["a1", "a2"]),
        (["[^a]1"], ["b1"]),
        (["x,y", "q[1]"], ["x,y", "q[1]"]),
        ([r"q\[*"], ["q[1]"]),
        (["out/_SUCCESS", "out/part"], ["out/part"]),
        (["a1", "a1"], ["a1", "a1"]),
    ],
)
def test_globs_and_comma_lists(folder, inputs, names):
    assert paths.expand_inputs(inputs, None) == [f"file:{folder}/{name}" for name in names]


def test_other_file_systems_are_left_to_hadoop(folder):
    assert paths.expand_inputs(["a*,s3a://b/{c,d}", f"file://{folder}/b*"], "hdfs://host") == [
        "a*",
        "s3a://b/{c,d}",
        f"file:{folder}/b1",
    ]


@pytest.mark.parametrize(
    ("pattern", "said"),
    [("absent", "does not exist"), ("z*", "matches no file"), ("_h*", "is hidden"), ("", "''")],
)
def test_an_input_that_matches_nothing(folder, pattern, said):
    with pytest.raises(UsageError, match=said):
        paths.expand_inputs([pattern], None)


def test_subfolders(folder):
    assert list(paths.list_files(["out"], Subfolders(others="ignore"))) == [f"{folder}/out/part"]
    assert list(paths.list_files(["out"], Subfolders(others="read")))[1:] == [
        f"{folder}/out/sub/deep"
    ]
    with pytest.raises(UsageError, match="holds the folder out/sub"):
        list(paths.list_files(["out"], Subfolders(others="refuse")))


def test_a_broken_link_in_a_folder_is_named(folder):
    os.symlink("nowhere", "out/link")
    with pytest.raises(UsageError, match="out/link is a broken link"):
        list(paths.list_files(["out"], Subfolders(others="ignore")))


def test_a_temporary_name_is_hidden_and_new():
    assert paths.is_hidden(paths.temporary_name())
    assert paths.temporary_name() != paths.temporary_name()


def test_dot_dot_after_a_link_means_what_it_means_to_cat(folder):
    os.symlink("out/sub", "link")
    assert paths.expand_inputs(["link/../part"], None) == [f"file:{folder}/out/part"]
