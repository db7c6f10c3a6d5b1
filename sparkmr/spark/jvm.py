"""Java on this machine: finding it and Spark's jars, starting it quickly, and when it will not."""

import contextlib
import hashlib
import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
from importlib import resources
from pathlib import Path

from sparkmr.errors import UsageError

# The JVM only moves blocks, so the optimising compiler and a parallel collector would take more
# of the cores than they give back. A small young generation keeps its resident size small.
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
SMALL_HEAP = ["-Xms128m", "-Xmn64m"]
LOOPBACK = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}


def spark_home() -> Path:
    """The Spark that belongs to the importable pyspark."""
    spec = importlib.util.find_spec("pyspark")
    assert spec and spec.origin
    folder = Path(spec.origin).parent
    return folder if (folder / "jars").is_dir() else Path(os.environ.get("SPARK_HOME", folder))


def java() -> str:
    home = os.environ.get("JAVA_HOME")
    if found := shutil.which(os.path.join(home, "bin", "java") if home else "java"):
        return found
    problem = f"JAVA_HOME is {home}, which has no bin/java" if home else "there is no Java here"
    raise _wrong_java(problem)


def check_java() -> None:
    """Asking Java for its version takes a while, so this runs only once a start has failed."""
    said = subprocess.run([java(), "-version"], capture_output=True, text=True, errors="replace")
    match = re.search(r'version "((?:1\.)?(\d+)[^"]*)"', said.stderr + said.stdout)
    if not match:
        raise _wrong_java(f"{java()} does not run: {said.stderr.strip()[:200]}")
    if int(match[2]) < 17:
        raise _wrong_java(f"{java()} is Java {match[1]}")


def _wrong_java(problem: str) -> UsageError:
    managers = {
        "brew": "brew install openjdk@17",
        "apt-get": "sudo apt-get install default-jre-headless",
        "dnf": "sudo dnf install java-21-openjdk-headless",
        "pacman": "sudo pacman -S jre17-openjdk-headless",
        "apk": "apk add openjdk17-jre-headless",
    }
    usual = "brew" if platform.system() == "Darwin" else "apt-get"
    if not shutil.which(usual) and not os.path.exists(f"/usr/bin/{usual}"):
        usual = next(filter(shutil.which, managers), usual)
    return UsageError(
        f"Spark needs Java 17 or later, but {problem}",
        hint=f"{managers[usual]}\nor point JAVA_HOME at one that is installed",
    )


def conf_file(name: str) -> str:
    return resources.files("sparkmr").joinpath("conf").joinpath(name).read_text()


def conf_properties(name: str) -> dict[str, str]:
    return dict(re.findall(r"(?m)^([^#=\s]+)=(.*)$", conf_file(f"{name}.properties")))


def quiet_logging(scratch: str) -> str:
    """The JVM option that turns Spark's logging off."""
    (path := Path(scratch, "log4j2.properties")).write_text(conf_file(path.name))
    return f"-Dlog4j2.configurationFile={path.as_uri()}"


def utf8_locale() -> dict[str, str]:
    """Java reads file names in the locale's encoding, and under ASCII it loses all others."""
    names = (os.environ.get(name) for name in ("LC_ALL", "LC_CTYPE", "LANG"))
    ascii_only = next(filter(None, names), "C") in ("C", "POSIX") or sys.flags.utf8_mode
    return {"LC_ALL": "C.UTF-8"} if ascii_only and sys.platform == "linux" else {}


def cache_file(suffix: str, *identity: object) -> Path | None:
    """Where to keep something that speeds a start. None unless the folder is this user's alone."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "sparkmr")
    with contextlib.suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o077:
            return folder / (hashlib.sha256(repr(identity).encode()).hexdigest()[:16] + suffix)
    return None


def store(data: Path, cached: Path) -> None:
    """Put a file in the cache in one step, and keep only the newest few of its kind."""
    partial = cached.with_suffix(f".{os.getpid()}.partial")
    with contextlib.suppress(OSError):
        try:
            os.replace(shutil.copyfile(data, partial), cached)
        finally:
            partial.unlink(missing_ok=True)
        for old in sorted(cached.parent.glob(f"*{cached.suffix}"), key=os.path.getmtime)[:-3]:
            old.unlink()


def class_archive() -> Path | None:
    """The class-data archive for this Java and these jars. It halves the JVM's start."""
    # The JVM makes no archive with a folder of configuration files on its class path.
    if any(os.environ.get(f"{name}_CONF_DIR") for name in ("HADOOP", "YARN", "SPARK")):
        return None
    program, jars = os.path.realpath(java()), spark_home() / "jars"
    archive = cache_file(".jsa", program, os.path.getmtime(program), jars, jars.stat().st_mtime)
    if archive is None or archive.exists():
        return archive
    # Making it takes several starts' time, so a machine that runs one job only is spared that.
    used_before = any(archive.parent.glob("*.jar"))
    return archive if used_before and os.access(archive.parent, os.W_OK) else None


def hadoop_tool(main_class: str, arguments: list[str], scratch: str) -> list[str]:
    """The command line of one of Hadoop's own tools, from Spark's jars."""
    jars = spark_home() / "jars"
    conf = os.environ.get("HADOOP_CONF_DIR") or os.environ.get("YARN_CONF_DIR")
    path = [conf, *map(str, jars.glob("hadoop-client-*")), f"{jars}/*"]
    path += [os.environ.get("HADOOP_CLASSPATH"), scratch]
    Path(scratch, "core-site.xml").write_text("<configuration/>")  # FsShell insists on one
    options = [*QUICK_START, quiet_logging(scratch), "-cp", os.pathsep.join(filter(None, path))]
    return [java(), *options, main_class, *arguments]
