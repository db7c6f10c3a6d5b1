import gzip
import os
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkmr import Job, JobError, Step
from sparkmr.partitions.by_key import folder_name

ODD_KEYS = ["..", "../x", "/", "a/b", "a%2Fb", "_x", ".x", "", "%empty", "a:b", "[é] *", "a\n", " "]
SPLIT = ["-map", "yield tuple(value.split()[:-1]), value.split()[-1]"]


def tree(folder):
    parts = folder.rglob("part-*")
    return {str(part.relative_to(folder)): part.read_text() for part in parts}


@given(st.text(max_size=20))
def test_a_name_is_one_visible_folder_that_gives_its_key_back(key):
    name = folder_name(key)
    assert "/" not in name and "\0" not in name and name[0] not in "._"
    assert unquote(name) == (key or "%empty")


@pytest.mark.parametrize(("reducers", "part"), [(0, "part-m-00000"), (1, "part-r-00000")])
def test_the_rest_of_each_record_goes_to_its_keys_folder(cli, here, reducers, part):
    folder = here(text="a x 1\nb 2\na y z 3\nb 4\n")
    flags = ["-input", "text", "-output", "out", *SPLIT, "-numReduceTasks", reducers]
    assert "4 out" in cli(*flags, "-outputByKey").err
    assert tree(folder / "out") == {f"a/{part}": "x\t1\ny\tz\t3\n", f"b/{part}": "2\n4\n"}
    assert (folder / "out/_SUCCESS").exists()

    here(text="c 5\n")
    assert cli(*flags, "-outputByKey", "-overwrite").code == 0
    assert tree(folder / "out") == {f"c/{part}": "5\n"}
    here({"out/c/notes": ""})
    assert "it holds c/notes" in cli(*flags, "-outputByKey", "-overwrite").err


@pytest.mark.parametrize(
    "name",
    [
        "text",
        "csv",
        "parquet",
        "SequenceFileOutputFormat",
        "org.apache.hadoop.mapreduce.lib.output.MapFileOutputFormat",
    ],
)
def test_no_key_leaves_the_output_hides_or_collides(sc, here, name):
    folder = here(text="x\n")
    keys = [*ODD_KEYS, None, "${user.name}"]
    job = Job(Step(map=lambda *_: [((key, "k"), 1) for key in keys], reducers=0))
    job.run("text", "out", output_by_key=True, output_format=name)
    assert sorted(os.listdir()) == ["out", "text"]
    folders = [path for path in (folder / "out").iterdir() if path.name[0] not in "._"]
    assert len(folders) == len(keys) and all(list(each.glob("part-*")) for each in folders)


def test_commands_compression_and_a_full_buffer(cli, here):
    folder = here(text="".join(f"k{n % 3}\t{n}\n" for n in range(300)))
    flags = ["-mapper", "cat", "-reducer", "NONE", "-outputByKey", "-Dio.sort.mb=4k"]
    codec = "-Dmapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec"
    flags += ["-Dmapred.output.compress=true", codec]
    assert cli("-input", "text", "-output", "out", *flags).code == 0
    text = gzip.decompress((folder / "out/k1/part-00000.gz").read_bytes())
    assert list(map(int, text.split())) == list(range(1, 300, 3))


@pytest.mark.parametrize("reducers", [1, 8])
def test_too_many_folders_in_one_task_or_in_all(sc, here, reducers):
    here(text="\n".join("abcdefgh"))
    job = Job(Step(map=lambda _, line: [(line, 1)], reducers=reducers))
    with pytest.raises(JobError, match="more than 7 folders"):
        job.run("text", "out", output_by_key=True, conf={"sparkmr.output.folders.max": 7})
    assert os.listdir() == ["text"]


def test_a_key_that_is_too_long():
    with pytest.raises(JobError, match="too long"):
        folder_name("/" * 100)


def test_preview_shows_the_folders_and_standard_output_has_none(offline, here):
    here(text="a/b x 1\n")
    flags = ["-input", "text", *SPLIT, "-outputByKey"]
    assert "  a%2Fb/  'x\\t1'" in offline(*flags, "-preview", 1).lines
    assert "needs -output" in offline(*flags).err


@pytest.mark.parametrize(("name", "header"), [("text", []), ("csv", ["value"])])
def test_a_map_with_state_loses_no_split_that_shares_its_task(cli, here, name, header):
    folder = here({f"in/{n}": f"a {n}\nb {n}\n" for n in range(4)})
    flags = ["-setup", "seen = []", "-map", "seen.append(key); yield tuple(value.split())"]
    flags += ["-numReduceTasks", 0, "-Dmapreduce.job.maps=1", "-Dmapred.min.split.size=100"]
    flags += ["-outputByKey", "-outputformat", name]
    assert cli("-input", "in", "-output", "out", *flags).code == 0
    for key in "ab":
        parts = [part.read_text().split() for part in sorted((folder / "out" / key).iterdir())]
        assert len(parts) < 4 and all(part[: len(header)] == header for part in parts)
        assert [line for part in parts for line in part[len(header) :]] == list("0123")


def test_a_task_stops_at_the_limit_although_each_split_has_few_keys(cli, here):
    here({f"in/{n}": f"{n}\n" for n in range(8)})
    flags = ["-setup", "seen = []", "-map", "seen.append(key); yield value, 1", "-outputByKey"]
    flags += ["-numReduceTasks", 0, "-Dsparkmr.output.folders.max=3", "-output", "out"]
    error = cli("-input", "in", *flags).err
    assert "more than 3 folders" in error and "byte 0" in error
