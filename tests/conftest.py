"""Fixtures. Which ones a test uses decides its tier: no JVM, local Spark, or the cluster."""

import dataclasses
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import hypothesis
import pytest

from sparkmr.cli.code_flags import job_from_flags
from sparkmr.cli.flags import parse_flags
from sparkmr.cli.main import run_command_line
from sparkmr.hadoop.record_text import record_line
from sparkmr.planner.make_plan import make_plan
from sparkmr.settings import table
from sparkmr.settings.defaults import our_defaults
from sparkmr.settings.precedence import Settings
from sparkmr.settings.value_types import Source
from sparkmr.shuffle.bucket_shuffle import BucketShuffle
from sparkmr.simulate import simulate
from sparkmr.spark.launch import command_line
from sparkmr.spark.launch.kept import lending

ROOT = Path(__file__).resolve().parent.parent

COPY = ["-map", "yield value, None"]
MAP_ONLY = ["-numReduceTasks", "0"]
TOTAL = "yield key, sum(values)"
MB = 1 << 20
SPARKMR = [sys.executable, "-m", "sparkmr"]
SUBMIT = str(ROOT / "spark-submit.sh")

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.register_profile(
    "fuzz", hypothesis.settings.get_profile("seeded"), derandomize=False, max_examples=20_000
)
hypothesis.settings.load_profile("seeded")


def settings_of(*words, **layers):
    """The settings that a command line gives."""
    return Settings(parse_flags(list(map(str, words))), **layers)


def plan_of(*words, spark_submit=None, site=None, source=None, **options):
    """The plan of a command line, or with a `source` one for a caller's lines or pairs."""
    flags = dict(parse_flags(list(map(str, words))))
    if source:
        flags[table.SOURCE] = [Source(kind=source)]
        options["purpose"] = "stages"
    settings = Settings(flags, spark_submit=spark_submit, site=site)
    return make_plan(job_from_flags(settings).steps, None, settings, **options)


def plan_for_pairs(steps, conf=None):
    """The plan of some steps that are given pairs."""
    flags = {table.DEFINE: list((conf or {}).items()), table.SOURCE: [Source(kind="pairs")]}
    return make_plan(steps, None, Settings(flags), purpose="stages")


def plan_of_step(step, conf):
    return plan_for_pairs([step], conf).steps[0]


def with_bucket_options(step_plan, **options):
    """The plan with other sizes or tasks for its buckets, if it has buckets."""
    if not isinstance(step_plan.shuffle, BucketShuffle):
        return step_plan
    return dataclasses.replace(step_plan, shuffle=dataclasses.replace(step_plan.shuffle, **options))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        fixtures = set(getattr(item, "fixturenames", ()))
        if fixtures & {"cluster", "s3_server"}:
            item.add_marker("cluster")
        elif fixtures & {"spark", "process"}:
            item.add_marker("spark")


@pytest.fixture(scope="session", autouse=True)
def cache_of_the_tests():
    """A start-up cache for each process of the tests, so that each has a kept JVM of its own."""
    name = Path(sys.prefix).name + os.environ.get("PYTEST_XDIST_WORKER", "")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(ROOT / "build/caches" / name))
        yield
        lending.stop()


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    options = [*command_line.QUICK_START, command_line.quiet_logging(str(folder))]
    conf = our_defaults("local") | {"spark.sql.shuffle.partitions": "2"}
    conf |= {"spark.sql.warehouse.dir": str(folder), "spark.ui.retainedJobs": "20"}
    # The quick daemon, as on the command line. test_job.py covers a context without it.
    conf |= {"spark.python.daemon.module": "sparkmr.spark.worker.daemon"}
    conf |= {"spark.executorEnv.PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT}/tests/worker_coverage"}
    with pytest.MonkeyPatch.context() as patch:
        env = command_line.LOOPBACK | {
            "PYSPARK_PYTHON": sys.executable,
            "SPARK_SUBMIT_OPTS": " ".join(options),
        }
        for name, value in env.items():
            patch.setenv(name, value)
        session = SparkSession.builder.master("local[2]").config(map=conf).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="session")
def sc(spark):
    return spark.sparkContext


@pytest.fixture
def shared():
    if not (folder := ROOT.parent / "shared").is_dir():
        pytest.skip("the public data in ../shared is absent")
    return folder


@pytest.fixture
def no_site(monkeypatch):
    """A machine on which no Hadoop or Spark is set up."""
    for name in ("HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_CONF_DIR", "SPARK_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", "")


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty current folder. here(name=text) writes files in it."""
    (folder := tmp_path / "here").mkdir()
    monkeypatch.chdir(folder)

    def write(files=None, **named):
        for name, data in ((files or {}) | named).items():
            (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return folder

    return write


@dataclass
class Result:
    code: int
    out: str
    err: str

    @classmethod
    def of(cls, code, out, err):
        return cls(code, out.decode(errors="surrogateescape"), err.decode(errors="replace"))

    @property
    def lines(self):
        assert self.code == 0, self.err
        return self.out.split("\n")[:-1]


@pytest.fixture
def offline(capfdbinary):
    """The command, in this process, for command lines that end before Spark starts."""

    def invoke(*words):
        capfdbinary.readouterr()
        return Result.of(run_command_line(list(map(str, words))), *capfdbinary.readouterr())

    return invoke


@pytest.fixture
def cli(spark, offline):
    """The command, in this process and on the shared Spark."""
    return offline


@pytest.fixture
def process():
    """The command as a user runs it: a process that uses the kept JVM, or starts one."""

    def invoke(*words, program=SPARKMR, input=b"", env=None):
        arguments = [*program, *map(str, words)]
        env = os.environ | (env or {})
        done = subprocess.run(arguments, input=input, env=env, capture_output=True, timeout=300)
        return Result.of(done.returncode, done.stdout, done.stderr)

    return invoke


@pytest.fixture
def counters_of():
    """The counters that a command line gives for some input lines, with no JVM."""
    return lambda lines, *words: simulate(plan_of(*words, source="lines"), [lines]).counters


@pytest.fixture
def simulated():
    """The lines that a command line writes for some input lines, with no JVM."""

    def invoke(lines, *words):
        pairs = simulate(plan_of(*words, source="lines"), [lines])
        return [line for pair in pairs if (line := record_line(*pair)) is not None]

    return invoke
