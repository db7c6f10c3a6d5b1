"""Find Java and Spark on this machine, and say how to install Java where it is missing."""

import contextlib
import functools
import importlib.util
import os
import platform
import re
import resource
import shutil
import subprocess
from pathlib import Path

from sparkmr.errors import JobError, UsageError

REFUSES_GET_SUBJECT = "UnsupportedOperationException: getSubject"
"""What Hadoop fails with, on a Java that is too new for it."""

_OLDEST_JAVA = 17
_JAVA_WITHOUT_GET_SUBJECT = 24  # Java 23 refuses it too, but an option can allow it there.
_HADOOP_WITHOUT_GET_SUBJECT = (3, 4, 3)
# As `java -version` and a JDK's file `release` give it. Up to Java 8, a version starts with "1.".
_VERSION = re.compile(r'(?:version |JAVA_VERSION=)"((?:1\.)?(\d+)[^"]*)"')
# macOS always has a /usr/bin/java, which only looks for a JDK.
_MAC_STUB_WITHOUT_JAVA = re.compile("Unable to locate a Java Runtime|No Java runtime present")
_INSTALL_COMMANDS = {
    "apt-get": "sudo apt-get install default-jre-headless",
    "dnf": "sudo dnf install java-21-openjdk-headless",
    "pacman": "sudo pacman -S jre17-openjdk-headless",
    "apk": "apk add openjdk17-jre-headless",
    "brew": "brew install openjdk@17",
}


def spark_home() -> Path:
    """Return the Spark that belongs to the importable pyspark, without importing that."""
    spec = importlib.util.find_spec("pyspark")
    assert spec and spec.origin
    folder = Path(spec.origin).parent
    # pip puts Spark inside the package. A downloaded Spark has the package in its python/, and
    # again in its python/lib/pyspark.zip.
    for home in (folder, *folder.parents[:4]):
        if (home / "jars").is_dir() and (home / "bin/spark-submit").exists():
            return home
    return Path(os.environ.get("SPARK_HOME", folder))


def hadoop_version() -> str:
    """Return the version of the Hadoop that Spark brings, or `unknown` if Spark brings none."""
    for jar in spark_home().glob("jars/hadoop-client-api-*.jar"):
        return jar.stem.removeprefix("hadoop-client-api-")
    return "unknown"


def find_java() -> str:
    """Return the `java` of JAVA_HOME or the PATH, or raise UsageError if it cannot be used."""
    home = os.environ.get("JAVA_HOME")
    program = shutil.which(os.path.join(home, "bin", "java") if home else "java")
    if home and not program:
        raise _java_error(f"JAVA_HOME is {home}, which has no bin/java")
    if not program or _MAC_STUB_WITHOUT_JAVA.search(describe_java(program)):
        raise _java_error("there is no Java here")
    version = _VERSION.search(describe_java(program))
    if version and int(version[2]) >= _JAVA_WITHOUT_GET_SUBJECT and _hadoop_calls_get_subject():
        raise java_too_new(f"Java {version[1]}")
    return program


def check_java_for_spark() -> None:
    """Raise what `find_java` would, unless there is a spark-env.sh, which may choose Java."""
    conf_dir = os.environ.get("SPARK_CONF_DIR") or spark_home() / "conf"
    if not Path(conf_dir, "spark-env.sh").exists():
        find_java()


@functools.cache
def describe_java(program: str) -> str:
    """Return a text that has a Java's version. Only a stub or a shim has to be run for that."""
    release = Path(program).resolve().parent.parent / "release"
    with contextlib.suppress(OSError):
        if _VERSION.search(text := release.read_text(errors="replace")):
            return text
    return _ask_for_version(program)


def check_java_version() -> None:
    """Raise an error if Java is too old or cannot run. This is slow, so call it after a failure."""
    java = find_java()
    answer = _ask_for_version(java)
    version = _VERSION.search(answer)
    if not version:
        raise start_error(f"{java} does not start", answer)
    if int(version[2]) < _OLDEST_JAVA:
        raise _java_error(f"{java} is Java {version[1]}")


def java_too_new(java: str = "this Java") -> UsageError:
    """Return the error for a Java that refuses `Subject.getSubject`, which older Hadoops call."""
    return UsageError(
        f"{java} is too new for the Hadoop in this PySpark",
        hint="point JAVA_HOME at Java 17 or 21\nor run pip install --upgrade pyspark",
    )


def start_error(message: str, output: str) -> JobError:
    """Return the error for a JVM that printed `output`, and did not start."""
    hint = None
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit != resource.RLIM_INFINITY:
        hint = f"ulimit -v allows {limit >> 20:,} MB of memory, and a JVM reserves several GB"
    return JobError(message, stderr=output.strip()[-800:], hint=hint)


def _ask_for_version(program: str) -> str:
    result = subprocess.run([program, "-version"], capture_output=True, text=True, errors="replace")
    return result.stdout + result.stderr


def _hadoop_calls_get_subject() -> bool:
    version = tuple(int(number) for number in re.findall(r"\d+", hadoop_version()))
    return bool(version) and version < _HADOOP_WITHOUT_GET_SUBJECT


def _java_error(problem: str) -> UsageError:
    is_mac = platform.system() == "Darwin"
    installed = [manager for manager in _INSTALL_COMMANDS if shutil.which(manager)]
    manager = "brew" if is_mac else next(iter(installed), "apt-get")
    steps = [_INSTALL_COMMANDS[manager], "or point JAVA_HOME at a Java that is installed"]
    if manager == "brew":  # Homebrew keeps a JDK off the PATH, and does not tell macOS of it.
        folder = "libexec/openjdk.jdk/Contents/Home" if is_mac else "libexec"
        steps[1:] = [
            f'export JAVA_HOME="$(brew --prefix openjdk@17)/{folder}"',
            "and add that line to your shell's start-up file, such as ~/.zshrc",
        ]
    message = f"Spark needs Java {_OLDEST_JAVA} or later, but {problem}"
    return UsageError(message, hint="\n".join(steps))
