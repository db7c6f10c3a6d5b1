"""Make a sandbox, or renew the programs of one that exists."""

import getpass
import os
import shlex
import shutil
import sys
import zipfile
from importlib import resources
from pathlib import Path

from sparkmr.conf_files import SANDBOX_JAR
from sparkmr.errors import UsageError
from sparkmr.shipping.gather import scratch_folder
from sparkmr.spark.launch.hadoop_tools import hadoop_version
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
_STREAMING_JAR_COMMENT = b"A stand-in for Hadoop Streaming, whose jobs the sandbox runs on Spark."


def create_sandbox(folder: str) -> Path:
    """Make a sandbox in a folder that is new, empty or a sandbox already, and return its path."""
    home = Path(folder).resolve()
    _check_folder(home)
    with scratch_folder() as scratch:
        jar = Path(scratch, "sandbox.jar")
        compile_in_new_jvm([_template("SandboxFileSystem.java")], jar)
        # This jar marks a sandbox. It comes first, so that one that is half made can be finished.
        _write(home / SANDBOX_JAR, jar.read_bytes())

    activate = _template("activate.sh").replace("@JAR@", SANDBOX_JAR)
    _write(home / "activate", _with_path(activate, "@HOME@", home))
    program = _with_path(_template("program.sh"), "@PYTHON@", sys.executable)
    for name in _PROGRAMS:
        _write(home / name, program)
        (home / name).chmod(0o755)
    _write_core_site(home / "etc/hadoop/core-site.xml")
    _write_streaming_jar(home / "share/hadoop/tools/lib")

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
    if names := sorted(os.listdir(home)):
        raise UsageError(
            f"{home} is not a sandbox, and it holds {names[0]}",
            hint="name a folder that is new or empty",
        )


def _write_core_site(file: Path) -> None:
    """Write Hadoop's settings. A file that was changed is kept beside them."""
    ours = _template(file.name).encode()
    if file.exists() and file.read_bytes() != ours:
        shutil.copyfile(file, file.with_name(f"{file.name}.old"))
    _write(file, ours)


def _write_streaming_jar(folder: Path) -> None:
    """Write an empty jar where scripts look for Streaming's. They expect to find only one."""
    folder.mkdir(parents=True, exist_ok=True)
    for earlier in folder.glob("hadoop-streaming-*.jar"):
        if earlier.read_bytes().endswith(_STREAMING_JAR_COMMENT):
            earlier.unlink()
    jar = folder / f"hadoop-streaming-{hadoop_version()}.jar"
    if not jar.exists():
        with zipfile.ZipFile(jar, "w") as archive:
            archive.comment = _STREAMING_JAR_COMMENT


def _template(name: str) -> str:
    return resources.files("sparkmr.sandbox").joinpath("files").joinpath(name).read_text()


def _with_path(script: str, placeholder: str, path: str | Path) -> bytes:
    return os.fsencode(script.replace(placeholder, shlex.quote(str(path))))


def _write(file: Path, data: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
