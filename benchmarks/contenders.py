"""The commands that race. Each reads the folder `input` and writes part files to `output`."""

import shlex
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from benchmarks import hadoop, process
from benchmarks.process import PROGRAMS
from sparkmr.sandbox.create import create_sandbox

TOTAL = "yield key, sum(values)"
SANDBOX = process.BUILD / "sandbox"


@dataclass(frozen=True)
class Contender:
    tool: str
    label: str
    command: tuple[str, ...]
    jvm: Literal["kept", "started"] | None = None
    """Whether sparkmr finds its JVM running, or has to start one."""


def script(name: str, *arguments: str) -> tuple[str, ...]:
    return sys.executable, str(PROGRAMS / name), *arguments


def sparkmr(*arguments: str, label: str = "sparkmr") -> Contender:
    return Contender("sparkmr", label, process.sparkmr(*arguments), jvm="kept")


def starting_its_jvm(ours: Contender) -> Contender:
    return replace(ours, jvm="started")


def python_api(job: str) -> Contender:
    return Contender("sparkmr", "sparkmr", script("api_jobs.py", job), jvm="kept")


def hdfs_get(*generic_flags: str, label: str = "sparkmr") -> Contender:
    """The sandbox's `hdfs dfs -get`. With a generic flag, the command has a JVM of its own."""
    command = str(SANDBOX / "bin/hdfs"), "dfs", *generic_flags, "-get", "/data", "output"
    return Contender("sandbox", label, command, jvm=None if generic_flags else "kept")


def make_sandbox() -> None:
    create_sandbox(str(SANDBOX))
    (SANDBOX / "hdfs/data").mkdir(exist_ok=True)
    (SANDBOX / "hdfs/data/part-00000").write_text("a line\n")


def from_checkout(ours: Contender, checkout: Path) -> Contender:
    """The same command, run with the sparkmr package of another checkout."""
    command = "env", f"PYTHONPATH={checkout.resolve()}", *ours.command
    return replace(ours, tool="other sparkmr", label=f"sparkmr in {checkout.name}", command=command)


def rdd(job: str) -> Contender:
    return Contender("rdd", "RDD", script("rdd_jobs.py", job))


def dataframe(job: str) -> Contender:
    return Contender("dataframe", "DataFrame", script("dataframe_jobs.py", job))


def dask(job: str) -> Contender:
    return Contender("dask", "Dask", script("dask_jobs.py", job))


def peers(job: str) -> tuple[Contender, ...]:
    """The three ways to run a job that a user might pick in place of sparkmr."""
    return rdd(job), dataframe(job), dask(job)


def unix(mapper: str, reducer: str) -> Contender:
    pipeline = f"cat input/* | {mapper} | LC_ALL=C sort | {reducer} > output/part-00000"
    return Contender("unix", "Unix pipeline", ("sh", "-c", f"mkdir output && {pipeline}"))


def streaming(mapper: str, reducer: str) -> Contender:
    job = "-input", "input", "-output", "output", "-mapper", mapper, "-reducer", reducer
    command = hadoop.java("org.apache.hadoop.streaming.HadoopStreaming", *hadoop.OPTIONS, *job)
    return Contender("hadoop", "Hadoop Streaming, local", command)


MAPPER, REDUCER = shlex.join(script("mapper.py")), shlex.join(script("reducer.py"))

JAVA_WORDCOUNT = Contender(
    "hadoop", "Hadoop in Java, local", hadoop.java("WordCount", *hadoop.OPTIONS, "input", "output")
)
DUCKDB_WORDCOUNT = Contender("duckdb", "DuckDB", script("duckdb_wordcount.py"))
PLAIN_WORDCOUNT = Contender("python", "plain Python, all cores", script("plain_wordcount.py"))
MRJOB_WORDCOUNT = Contender(
    "mrjob",
    "mrjob, local",
    # mrjob does not walk a folder that is a link unless its name ends in a slash.
    script("mrjob_wordcount.py", "--no-conf", "-r", "local", "-o", "output", "input/")
    + ("--python-bin", shlex.quote(sys.executable), "--no-bootstrap-mrjob"),
)
