"""The commands that race. Each reads the folder `input` and writes part files to `output`."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks import hadoop, process
from benchmarks.process import PROGRAMS

TOTAL = "yield key, sum(values)"
BY_TOWN = "-map", 'yield value["town"], value["amount"]', "-reduce", "sum"


@dataclass(frozen=True)
class Contender:
    tool: str
    label: str
    command: tuple[str, ...]


def script(name: str, *arguments: str) -> tuple[str, ...]:
    return sys.executable, str(PROGRAMS / name), *arguments


def sparkmr(*arguments: str, label: str = "sparkmr") -> Contender:
    return Contender("sparkmr", label, process.sparkmr(*arguments))


def from_checkout(ours: Contender, checkout: Path) -> Contender:
    """The same command, run with the sparkmr package of another checkout."""
    command = "env", f"PYTHONPATH={checkout.resolve()}", *ours.command
    return Contender("other sparkmr", f"sparkmr in {checkout.name}", command)


def pyspark(label: str, job: str, *arguments: str, note: str = "") -> Contender:
    return Contender("pyspark", f"PySpark `{label}`{note}", script("rdd_jobs.py", job, *arguments))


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
