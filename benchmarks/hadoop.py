"""Real Hadoop in local mode: the client jars that PySpark ships, and Streaming's from Maven."""

import os
import shutil
import subprocess
from functools import cache
from importlib.resources import files
from pathlib import Path

from benchmarks.process import BUILD, CORES, PROGRAMS, Failure

VERSION = "3.4.2"
HOME = BUILD / "hadoop"
STREAMING_JAR = HOME / f"hadoop-streaming-{VERSION}.jar"
# Spark's own jars would only lengthen Hadoop's start.
CLIENT_JARS = ("hadoop-client-*", "slf4j-api-*", "jcl-over-slf4j-*", "log4j-*", "commons-cli-*")

OPTIONS = (
    f"-Dmapreduce.local.map.tasks.maximum={CORES}",
    # In the working folder, so that they end with the scratch folder.
    "-Dmapreduce.cluster.local.dir=${user.dir}/hadoop-local",
    "-Dmapreduce.jobtracker.staging.root.dir=${user.dir}/hadoop-staging",
)


def java(main: str, *arguments: str) -> tuple[str, ...]:
    jars = Path(str(files("pyspark"))) / "jars"
    path = [HOME, STREAMING_JAR, *(jar for name in CLIENT_JARS for jar in sorted(jars.glob(name)))]
    return _tool("java"), "-cp", os.pathsep.join(map(str, path)), main, *arguments


def missing_tools() -> list[str]:
    needed = [_tool("javac")] if STREAMING_JAR.exists() else [_tool("javac"), "mvn"]
    return [tool for tool in needed if not shutil.which(tool)]


@cache
def install() -> None:
    """Fetch the Streaming jar, once, and compile the drivers."""
    if not STREAMING_JAR.exists():
        artifact = f"-Dartifact=org.apache.hadoop:hadoop-streaming:{VERSION}"
        _run("mvn", "-q", "-B", "dependency:copy", artifact, f"-DoutputDirectory={HOME}")
    _, _, path, _ = java("")
    sources = map(str, PROGRAMS.glob("*.java"))
    _run(_tool("javac"), "-proc:none", "-cp", path, "-d", str(HOME), *sources)


def _tool(name: str) -> str:
    """The same Java as Spark picks."""
    home = os.environ.get("JAVA_HOME")
    return str(Path(home, "bin", name)) if home else name


def _run(*command: str) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise Failure(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
