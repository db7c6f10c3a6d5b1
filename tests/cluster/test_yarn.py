"""Jobs on real HDFS and YARN, whose Python has neither sparkmr nor click.

tests/hosts has what needs several hosts: both modes side by side, faults and Kerberos.
"""

import json
import re
import shutil
import subprocess
import urllib.request
import venv
import zipfile
from pathlib import Path

import kiwisolver
import pytest
import venv_pack

from sparkmr.hadoop.properties import read_xml
from tests.conftest import ROOT, SUBMIT, Result

CLIENT = [SUBMIT, "--"]
CLUSTER = [SUBMIT, "--deploy-mode", "cluster", "--"]
WORDS = ["-map", "for word in value.split(): yield word, 1", "-reduce", "sum"]
SAMPLES = ROOT / "jobs" / "samples"


@pytest.fixture(scope="module")
def on(cluster):
    def invoke(*words, input=b"", env=None):
        done = subprocess.run(
            list(map(str, words)),
            input=input,
            env=env or cluster.env,
            capture_output=True,
            timeout=400,
        )
        return Result.of(done.returncode, done.stdout, done.stderr)

    assert invoke("sparkmr", "fs", "-put", SAMPLES / "books", SAMPLES / "air", ".").code == 0
    return invoke


@pytest.fixture
def same_as_here(on, process, request):
    """Run a job on the cluster and on this machine, and compare the bytes."""

    def compare(launcher, folder, *words):
        out = request.node.name
        there = on(*launcher, *words, "-input", folder, "-output", out)
        assert there.code == 0, there.err
        local = process(*words, "-input", SAMPLES / folder)
        assert len(local.lines) > 3
        assert on("sparkmr", "fs", "-cat", f"{out}/part-*").out == local.out
        return local

    return compare


def applications(cluster):
    address = read_xml(f"{cluster.conf_dir}/yarn-site.xml")["yarn.resourcemanager.webapp.address"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://{address}/ws/v1/cluster/apps") as reply:
        return sorted(json.load(reply)["apps"]["app"], key=lambda app: app["id"])


def test_custom_writable_and_awkward_snippet_in_cluster_mode(same_as_here, here):
    with zipfile.ZipFile(here() / "my.zip", "w") as archive:
        archive.writestr(
            "my/fancy.py",
            "import dataclasses\n"
            "@dataclasses.dataclass(frozen=True, order=True)\n"
            "class Word:\n    text: str\n    rest: None = None\n"
            "    def __str__(self): return self.text",
        )
    awkward = "$HOME `id` {{PWD}} <CPS> \\\" ' 日本語 $(ls) %PATH%"
    snippet = f"mark = {awkward!r}\nfor w in value.split():\n  yield my.fancy.Word(w + mark), 1"
    flags = ["-libjars", "my.zip", "-map", snippet, "-reduce", "sum", "-numReduceTasks", "2"]
    local = same_as_here(CLUSTER, "books", *flags, "-counters", "counters.json")
    assert awkward in local.lines[0]


def test_tables_bad_records_folders_and_a_total_order(on, here):
    events = "".join(f'{{"day": {n % 2}, "n": {n}}}\n' for n in range(100))
    here(events=events + "{\n")
    assert on("sparkmr", "fs", "-put", "events", ".").code == 0
    flags = ["-input", "events", "-inputformat", "jsonl", "-maxBadRecords", 1, "-output", "days"]
    flags += ["-map", "yield f'day={value.pop(\"day\")}', value", "-outputByKey"]
    written = on(*CLUSTER, *flags, "-outputformat", "parquet")
    assert written.code == 0 and "Bad records: 1" in written.err, written.err
    assert json.loads(on("sparkmr", "fs", "-cat", "days/_bad/*").out)["record"] == "{"

    flags = ["-input", "days", "-inputformat", "parquet", "-map", "yield value['n'], value['day']"]
    flags += ["-totalOrder", "-numReduceTasks", 3, "-outputformat", "csv"]
    rows = on("sparkmr", "-master", "yarn", *flags).out.split()
    assert rows == ["key,value", *(f"{n},{n % 2}" for n in range(100))]


def test_a_pipeline_goes_on_from_a_checkpoint_on_hdfs(on, here):
    here(
        {
            "late.py": "from sparkmr import Job, Step\n"
            "def job(conf):\n"
            "    lines = Step(map=lambda _, line: [('lines', 1)], reduce='sum')\n"
            "    return Job(lines, Step(map=lambda name, n: [(name, n // int(conf['by']))]))"
        }
    )
    job = ["run", "late.py", "-input", "books", "-checkpoint", "kept", "-output", "late"]
    failed = on(*CLUSTER, *job, "-D", "by=0", "-D", "mapred.map.max.attempts=1")
    assert failed.code == 1 and "-checkpoint kept -fromStep 2" in failed.err, failed.err
    job += ["-D", "by=2", "-fromStep", 2]
    assert "  'lines'  11" in on("sparkmr", *job, "-preview", 1).lines
    assert on(*CLIENT, *job).code == 0
    assert on("sparkmr", "fs", "-cat", "late/part-*").lines == ["lines\t11"]


def test_sources_aggregates_batches_and_a_side_step_in_cluster_mode(on, here):
    job = """
from sparkmr import Job, Step

def numbers(keys, rows, context):
    return [(context.source, row) for row in rows]

def shares(name, values, context):
    count, median = context.side["summary"][name]
    yield name, (count, max(int(row["n"]) for row in values) / median)

summary = Step(map=numbers, batch_size=2, reduce="count, median(n)")
job = Job(Step(map=numbers, batch_size=2, reduce=shares, side={"summary": summary}))
"""
    here({"both.py": job, "a.csv": "n,tag\n1,x\n2,y\n6,z\n", "b.json": '{"n": 4}\n'})
    assert on("sparkmr", "fs", "-put", "a.csv", "b.json", ".").code == 0
    flags = ["-source", "a=csv:a.csv", "b=jsonl:b.json", "-checkpoint", "both-kept"]
    result = on(*CLUSTER, "run", "both.py", *flags, "-output", "both", "-report", "both.json")
    assert result.code == 0, result.err
    report = json.loads(Path("both.json").read_text())
    assert report["status"] == "succeeded"
    assert report["largest_keys"][0]["records"] == 3
    assert report["stages"][-1]["tasks"][0]["records_out"] == 2
    assert on("sparkmr", "fs", "-cat", "both/part-*").lines == ["a\t3\t3.0", "b\t1\t1.0"]


def test_job_file_brings_its_modules_and_nothing_is_installed(on, here):
    here(
        {
            "code/job.py": "from sparkmr import Job, Step\n"
            "def look(key, value):\n    import helper\n    yield helper.installed(), 1\n"
            "job = Job(Step(map=look, reduce='count'))",
            "code/helper.py": "import importlib.util, sparkmr\n"
            "def installed():\n"
            "    return '.zip' not in sparkmr.__file__, "
            "importlib.util.find_spec('click') is not None",
        }
    )
    result = on("sparkmr", "run", "code/job.py", "-master", "yarn", "-input", "-", input=b"a\nb\n")
    assert result.lines == ["False\tFalse\t2"]


def test_splits_follow_the_settings(on, here):
    here({"blocks/big": "123456789\n" * 10_000} | {f"small/{n}": "123456789\n" for n in range(60)})
    assert (
        on("sparkmr", "fs", "-D", "dfs.blocksize=10240", "-put", "blocks", "small", ".").code == 0
    )
    for folder, ceiling, tasks, lines in [("blocks", 30_000, 4, 10_000), ("small", 200, 3, 60)]:
        flags = ["-input", folder, "-combinesplits", ceiling, "-counters", "counted.json"]
        result = on(
            "sparkmr", "-master", "yarn", *flags, "-map", "yield value, 1", "-reduce", "sum"
        )
        assert result.lines == [f"123456789\t{lines}"]
        counters = json.loads(Path("counted.json").read_text())
        assert counters["Job Counters"]["Launched map tasks"] == tasks


def test_order_of_precedence(on, cluster, here):
    defaults = Path(cluster.conf_dir, "spark-defaults.conf").read_text()
    here({"conf/spark-defaults.conf": defaults + "\nspark.sparkmr.overheadPerCore 300\n"})
    options = ["--name", "option", "--executor-memory", "600m", "--executor-cores", "2"]
    properties = ["-D", "mapred.job.name=property", "-D", "spark.executor.memory=700m"]
    result = on(
        *[SUBMIT, *options, "--", *properties, "-input", "books", "-explain"],
        *["-D", "mapred.max.split.size=1M", "-combinesplits", "2M"],
        env=cluster.env | {"SPARK_CONF_DIR": str(Path("conf").absolute())},
    )
    lines = [line.strip() for line in result.lines]
    assert "-> spark.hadoop.mapreduce.input.fileinputformat.split.maxsize=2097152" in lines
    assert {"spark.executor.memory=700m", "spark.executor.memoryOverhead=600"} <= set(lines)
    assert applications(cluster)[-1]["name"] == "property"


def test_a_packed_environment_brings_native_code(on, here):
    here()
    venv.create("env", symlinks=True)
    packages = next(Path("env").glob("lib/*/site-packages"))
    shutil.copytree(Path(kiwisolver.__file__).parent, packages / "kiwisolver")
    venv_pack.pack("env", output="env.tar.gz")
    python = "spark.pyspark.python=./environment/bin/python"
    options = ["--deploy-mode", "cluster", "--archives", "env.tar.gz#environment", "--conf", python]
    snippet = "yield kiwisolver.Variable('native').name(), 1"
    flags = ["-input", "books", "-output", "native", "-map", snippet, "-reduce", "max"]
    result = on(SUBMIT, *options, "--", *flags)
    assert result.code == 0, result.err
    assert on("sparkmr", "fs", "-cat", "native/part-*").lines == ["native\t1"]


def test_the_manuals_hadoop_script_sends_a_streaming_job_to_yarn(on, cluster, here):
    manual = (ROOT / "docs/sandbox.md").read_text()
    folder = here(
        {
            "hadoop": re.search(r"^#!/bin/sh\n.*?^esac\n", manual, re.M | re.S)[0],
            "real/bin/hadoop": '#!/bin/sh\necho "real $*"\n',
        }
    )
    (folder / "real/bin/hadoop").chmod(0o755)
    env = cluster.env | {"HADOOP_HOME": str(folder / "real")}
    assert on("sh", "hadoop", "jar", "wc.jar", "Main", env=env).lines == ["real jar wc.jar Main"]
    flags = ["-input", "books", "-mapper", "cat", "-reducer", "wc -l"]
    result = on("sh", "hadoop", "jar", "/opt/hadoop-streaming-3.3.6.jar", *flags, env=env)
    assert int(result.lines[0]) > 3 and "application_" in result.err


def test_a_local_run_reads_and_writes_hdfs(on, here):
    here()
    flags = ["-input", "books/*orchard*", "-output", "from-laptop", *WORDS]
    assert on("sparkmr", *flags).code == 0
    assert on("sparkmr", *flags).code == 2
    assert on("sparkmr", *flags, "-overwrite").code == 0
    assert "map: " in on("sparkmr", *flags, "-preview", "2").out
    assert on("sparkmr", "fs", "-rm", "-r", "from-laptop").code == 0
