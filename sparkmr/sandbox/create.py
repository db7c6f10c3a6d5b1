"""Make a sandbox, or renew the programs of one that exists."""

import getpass
import os
import re
import shlex
import sys
import zipfile
from importlib import resources
from pathlib import Path

from sparkmr.conf_files import JOB_RUNNER_SERVICE, SANDBOX_JAR
from sparkmr.errors import UsageError
from sparkmr.sandbox.core_site import write_core_site
from sparkmr.sandbox.share_jars import write_share_jars
from sparkmr.shipping.gather import scratch_folder
from sparkmr.spark.launch.installation import spark_home
from sparkmr.spark.launch.janino import compile_in_new_jvm

_PROGRAMS = (
    "bin/hadoop",
    "bin/hdfs",
    "bin/mapred",
    "bin/yarn",
    "sbin/start-all.sh",
    "sbin/start-dfs.sh",
    "sbin/start-mapred.sh",
    "sbin/start-yarn.sh",
    "sbin/stop-all.sh",
    "sbin/stop-dfs.sh",
    "sbin/stop-mapred.sh",
    "sbin/stop-yarn.sh",
    "sbin/hadoop-daemon.sh",
    "sbin/mr-jobhistory-daemon.sh",
    "sbin/yarn-daemon.sh",
)
# A file may use the classes of those before it.
_JAVA_FILES = ("SandboxFileSystem.java", "ForkedJob.java", "SandboxJobRunner.java")
_END_OF_ACTIVATE = re.compile(rb"^export SPARK_DIST_CLASSPATH=.*\n", re.MULTILINE)


def create_sandbox(folder: str) -> Path:
    """Make a sandbox in a folder that is new, empty or a sandbox already, and return its path."""
    home = Path(folder).resolve()
    _check_folder(home)
    # This jar marks a sandbox. The jar is written first, so that a half-made sandbox can be
    # finished.
    _write(home / SANDBOX_JAR, _compile_jar())

    activate = home / "activate"
    _write(activate, _script("activate.sh", home) + _added_lines(activate))
    for name in _PROGRAMS:
        _write(home / name, _script("program.sh", home))
        (home / name).chmod(0o755)
    write_core_site(home / "etc/hadoop/core-site.xml", _template("core-site.xml"))
    write_share_jars(home / "share/hadoop")

    user = os.environ.get("HADOOP_USER_NAME") or getpass.getuser()
    for name in ("tmp", f"user/{user}"):
        (home / "hdfs" / name).mkdir(parents=True, exist_ok=True)
    return home


def _check_folder(home: Path) -> None:
    if os.pathsep in str(home):
        raise UsageError(f"{home} cannot go on the PATH, since it holds {os.pathsep!r}")
    if not home.exists() or (home / SANDBOX_JAR).exists():
        return
    if not home.is_dir():
        raise UsageError(f"{home} is a file", hint="name a new folder")
    if names := sorted(set(os.listdir(home)) - {".DS_Store"}):
        raise UsageError(
            f"{home} is not a sandbox, and it holds {names[0]}",
            hint="name a folder that is new or empty",
        )


def _compile_jar() -> bytes:
    """Return the jar that has the sandbox's file system and its runner of Java jobs."""
    with scratch_folder() as scratch:
        jar = Path(scratch, "sandbox.jar")
        compile_in_new_jvm([_template(name) for name in _JAVA_FILES], jar)
        with zipfile.ZipFile(jar, "a") as archive:
            archive.writestr(JOB_RUNNER_SERVICE, "sparkmr.SandboxJobRunner$Provider\n")
        return jar.read_bytes()


def _added_lines(activate: Path) -> bytes:
    """Return the lines that the user has added at the end of an earlier `activate`."""
    earlier = activate.read_bytes() if activate.exists() else b""
    end = _END_OF_ACTIVATE.search(earlier)
    return earlier[end.end() :] if end else b""


def _script(name: str, home: Path) -> bytes:
    """Return a shell script's template, with a quoted path in place of each @NAME@."""
    paths = {
        "@HOME@": str(home),
        "@JAR@": SANDBOX_JAR,
        "@PYTHON@": sys.executable,
        "@SPARK_JARS@": str(spark_home().absolute() / "jars/*"),
    }
    return os.fsencode(
        re.sub(r"@\w+@", lambda found: shlex.quote(paths[found[0]]), _template(name))
    )


def _template(name: str) -> str:
    return resources.files("sparkmr.sandbox").joinpath("files").joinpath(name).read_text()


def _write(file: Path, data: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
