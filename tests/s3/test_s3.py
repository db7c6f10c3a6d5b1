"""Jobs through Hadoop's real S3A, against a real S3 server."""

import io
import os
import re
import signal
import subprocess
from pathlib import Path

import pyarrow.parquet
import pytest

from tests.conftest import SPARKMR
from tests.sockets import LOOPBACK, sockets

WORDS = "-map", "for word in value.split(): yield word, 1", "-reduce", "sum"
COUNTS = b"jam\t1\ntea\t2\n"
TABLE = "-inputformat", "csv", "-outputformat", "csv", "-partitionBy", "day", "-overwritePartitions"
PIPELINE = """
from sparkmr import Job, Step
def job(conf):
    lines = Step(map=lambda _, line: [("lines", 1)], reduce="sum")
    return Job(lines, Step(map=lambda name, count: [(name, count // int(conf["by"]))]))
"""


def flags_for(store, jars=None):
    """Return the flags for the store. By default the jars are where a site would have them."""
    jars = jars or {"spark.driver.extraClassPath": f"{store.jars}/*"}
    return [f"-D{name}={value}" for name, value in (store.properties | jars).items()]


@pytest.fixture
def run(store, process):
    return lambda *words: process(*words, *flags_for(store))


def visible(store):
    """Return the bucket's objects, but for the lists of a job's files."""
    objects = store.objects(store.bucket)
    return {name: data for name, data in objects.items() if not re.search("-f(iles|older)$", name)}


def days(word, *numbers):
    Path(f"{word}.csv").write_text("day,word\n" + "".join(f"{day},{word}\n" for day in numbers))
    return "-input", f"{word}.csv"


def words_by_day(store, folder="table"):
    parts = {name: data for name, data in visible(store).items() if "/part-" in name}
    return {
        int(match[1]): data.split()[1].decode()
        for name, data in parts.items()
        if (match := re.match(rf"{folder}/day=(\d+)/", name))
    }


def copies_of_parts(store):
    return [each for each in store.requests if each.copy_source and "part-" in each.copy_source]


def test_the_server_listens_on_loopback_alone(store):
    own = sockets([store.server_pid], ["tcp", "tcp6", "udp", "udp6"])
    assert own and all(address.endswith(LOOPBACK) for address, _ in own)


def test_text_in_and_out_and_overwrite(store, process):
    jars = {"spark.jars": ",".join(map(str, store.jars.glob("*.jar")))}
    job = "-input", f"{store.uri}/text", "-output", f"{store.uri}/out", *flags_for(store, jars)
    first = process(*job, "-map", "yield value, None", "-numReduceTasks", 2)
    assert first.code == 0 and "SLF4J" not in first.err, first.err
    assert "already exists" in process(*job, *WORDS).err
    assert process(*job, *WORDS, "-overwrite").code == 0
    objects = store.objects(store.bucket)
    assert sorted(objects) == ["out/_SUCCESS", "out/part-r-00000", "text"]
    assert objects["out/part-r-00000"] == COUNTS


@pytest.mark.parametrize(
    ("committer", "copies"), [(None, 1), ("magic", 1), ("directory", 1), ("file", 3)]
)
def test_the_sites_committer_decides_how_often_a_part_is_copied(
    store, run, here, committer, copies
):
    here(numbers="1\nx\n2\n")
    flags = ["-input", "numbers", "-map", "yield int(value), None", "-maxBadRecords", 1]
    if committer:
        flags += [f"-Dfs.s3a.committer.name={committer}"]
        flags += ["-Dfs.s3a.committer.staging.conflict-mode=replace"]
        flags += [f"-Dfs.s3a.committer.staging.tmp.path={here()}/staging"]
    result = run(*flags, "-output", f"{store.uri}/out")
    assert result.code == 0, result.err
    objects = visible(store)
    assert (
        objects["out/part-r-00000"] == b"1\n2\n"
        and b'"x"' in objects["out/_bad/part-m-00000.jsonl"]
    )
    assert len([each for each in copies_of_parts(store) if "part-r" in each.path]) == copies


def test_parquet_in_and_out(store, run):
    flags = "-outputformat", "parquet", "-outputColumns", "word,n", "-output", f"{store.uri}/out"
    assert run("-input", f"{store.uri}/text", *WORDS, *flags).code == 0
    written = pyarrow.parquet.read_table(io.BytesIO(visible(store)["out/part-r-00000.parquet"]))
    assert written.to_pydict() == {"word": ["jam", "tea"], "n": [1, 2]}
    assert len(copies_of_parts(store)) == 1
    reading = "-input", f"{store.uri}/out", "-inputformat", "parquet"
    assert run(*reading, "-map", "yield None, value", "-reduce", "sum(n)").lines == ["3"]


def test_a_failure_leaves_nothing(store, run):
    reduce = "-reduce", "yield key, 1 / (key == 0)", "-numReduceTasks", 2
    result = run("-input", f"{store.uri}/text", "-output", f"{store.uri}/out", *reduce)
    assert result.code == 1 and "ZeroDivisionError" in result.err
    assert list(store.objects(store.bucket)) == ["text"]
    assert store.unfinished_uploads(store.bucket) == []


def test_a_pipeline_goes_on_from_a_checkpoint(store, run, here):
    here({"late.py": PIPELINE})
    job = "run", "late.py", "-input", f"{store.uri}/text", "-checkpoint", f"{store.uri}/kept"
    assert "-fromStep 2" in run(*job, "-Dby=0").err
    assert run(*job, "-Dby=2", "-fromStep", 2).lines == ["lines\t1"]


def test_partitions_are_replaced_undone_and_put_right_after_a_kill(store, run):
    table = "-output", f"{store.uri}/table", *TABLE
    first = run(*days("old", 1, 2, 3), *table)
    assert first.code == 0, first.err
    before = visible(store)

    def is_second_folders_copy(request):
        return "-new/" in (request.copy_source or "") and re.search("day%3D3/part", request.path)

    store.before_request = lambda request: 403 if is_second_folders_copy(request) else None
    assert run(*days("new", 2, 3), *table).code == 1
    assert visible(store) == before

    command = [*SPARKMR, *days("new", 2, 3), *table, *flags_for(store)]
    with subprocess.Popen(command, start_new_session=True) as killed:

        def kill(request):
            if is_second_folders_copy(request):
                os.killpg(killed.pid, signal.SIGKILL)
                return 403
            return None

        store.before_request = kill
    store.before_request = lambda request: None
    assert killed.returncode == -9 and "table/_SUCCESS" not in visible(store)
    assert words_by_day(store) == {1: "old", 2: "new"}
    assert words_by_day(store, r"\.sparkmr-\w+-old") == {2: "old", 3: "old"}

    assert run(*days("new", 2, 3), *table).code == 0
    assert words_by_day(store) == {1: "old", 2: "new", 3: "new"}
    assert "table/_SUCCESS" in visible(store) and not words_by_day(store, r"\.sparkmr-\w+-old")
    reading = "-input", f"{store.uri}/table", "-inputformat", "csv"
    assert run(*reading, "-map", "yield None, value", "-reduce", "sum(day)").lines == ["6"]


def test_what_is_missing_is_named(store, process, run):
    properties = [f"-D{name}={value}" for name, value in store.properties.items()]
    assert "hadoop-aws:VERSION" in process("-input", f"{store.uri}/text", *properties).err
    assert "write s3a://" in process(*days("a", 1), "-output", "s3://bucket/out").err
    assert "is a root" in run(*days("a", 1), "-output", store.uri, *TABLE).err
