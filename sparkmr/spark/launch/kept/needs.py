"""What a JVM cannot change once it has started. Runs that agree on all of it can share a JVM.

The kept JVM gets only the variables that Java and Hadoop read. The run's other variables and its
folder reach tasks through the workers, which the run starts itself (launch/workers.py).
"""

import contextlib
import os
import re
import resource
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sparkmr.conf_files import NEEDS_THE_CALLER, conf_text, sandbox_jar
from sparkmr.spark.launch import bridge_jar, cache, command_line
from sparkmr.spark.launch.installation import find_java, spark_home

_PASSED_ON = re.compile(
    "HOME|USER|LOGNAME|TZ|LANG|LC_.*|LD_.*|DYLD_.*|PYTHONHOME"
    "|HADOOP_HOME|HADOOP_USER_NAME|SPARK_USER"
)
_FOLDERS_PASSED_ON = ("JAVA_HOME", "HADOOP_CONF_DIR", "YARN_CONF_DIR")
# Any of these may name a file by a relative path, bring code of its own, or log in.
_ASKS_FOR_OWN_JVM = re.compile(
    "SPARK_.*|PYSPARK_SUBMIT_ARGS|HADOOP_TOKEN.*|HADOOP_PROXY_USER|"
    + "|".join(command_line.JAVA_OPTION_VARIABLES)
)
# The kept JVM has its own values for these, or PySpark has set them for this process alone.
_HARMLESS = re.compile(
    "SPARK_(HOME|USER|LOCAL_IP|LOCAL_HOSTNAME|DIST_CLASSPATH|AUTH_SOCKET_TIMEOUT|BUFFER_SIZE)"
)


class Needs(NamedTuple):
    """The JVM that this process would start."""

    variables: dict[str, str]
    jars: list[Path]
    """The jars that the JVM needs besides Spark's and the bridge."""
    identity: str
    """A digest of the variables, the jars, and all else that the JVM reads or inherits at start."""


def of_this_process() -> Needs | None:
    """Return the JVM that this process needs, or None if such a JVM must not be kept."""
    jars = [jar] if (jar := sandbox_jar()) else []
    site_files = list(_site_files())
    if _asks_for_own_jvm(jars) or any(map(NEEDS_THE_CALLER.search, site_files)):
        return None

    variables = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}
    for name in _FOLDERS_PASSED_ON:
        if folder := os.environ.get(name):
            variables[name] = os.path.realpath(folder)
    variables |= command_line.utf8_locale() | command_line.LOOPBACK
    variables["SPARK_HOME"] = str(spark_home().absolute())

    programs = [Path(find_java()).resolve(), spark_home() / "jars", Path(__file__), *jars]
    identity = cache.digest(
        sorted(variables.items()),
        [(str(program), os.path.getmtime(program)) for program in programs],
        [*bridge_jar.sources(), conf_text("local.properties"), *site_files],
        _inherited(),
    )
    return Needs(variables, jars, identity)


def namespace(kind: str) -> str | None:
    """Return which of Linux's namespaces of this kind the process is in, as in a container."""
    with contextlib.suppress(OSError):
        return os.readlink(f"/proc/self/ns/{kind}")
    return None


def _asks_for_own_jvm(jars: list[Path]) -> bool:
    names = [name for name, value in os.environ.items() if value and not _HARMLESS.fullmatch(name)]
    if any(map(_ASKS_FOR_OWN_JVM.fullmatch, names)):
        return True
    class_path = filter(None, os.environ.get("SPARK_DIST_CLASSPATH", "").split(os.pathsep))
    has_other_jars = not set(map(Path, class_path)) <= set(jars)
    return has_other_jars or any(spark_home().glob("conf/*"))


def _site_files() -> Iterator[str]:
    """Yield the name and the text of each of the site's Hadoop settings files."""
    for folder in filter(None, map(os.environ.get, ("HADOOP_CONF_DIR", "YARN_CONF_DIR"))):
        for file in sorted(Path(folder).glob("*-site.xml")):
            yield f"{file.name}\n{file.read_text(errors='replace')}"


def _inherited() -> list[object]:
    """Return what the system would pass from this process to a JVM."""
    umask = os.umask(0o077)  # The umask can be read only by setting it.
    os.umask(umask)
    limits = [name for name in dir(resource) if name.startswith("RLIMIT_")]
    return [
        umask,
        (os.geteuid(), os.getegid(), sorted(os.getgroups())),
        [resource.getrlimit(getattr(resource, name)) for name in limits],
        os.getpriority(os.PRIO_PROCESS, 0),
        os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None,
        [namespace(kind) for kind in ("mnt", "net", "pid", "user")],
    ]
