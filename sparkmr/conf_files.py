"""Find configuration files: in sparkmr's own conf/, and at the site.

The site is the Hadoop and Spark installation that an administrator has set up on this machine, if
any. A sandbox counts as a site's Hadoop.
"""

import os
import re
import shutil
from importlib import resources
from pathlib import Path

from sparkmr.errors import UsageError
from sparkmr.hadoop.properties import read_xml

SANDBOX_JAR = "share/hadoop/hdfs/sparkmr-sandbox.jar"
"""Where a sandbox has the class of its file system. A folder with this file is a sandbox."""

JOB_RUNNER_SERVICE = "META-INF/services/org.apache.hadoop.mapreduce.protocol.ClientProtocolProvider"
"""The file in the sandbox's jar that names the runner of Java jobs. Version 0.2.0 wrote none."""

NEEDS_THE_CALLER = re.compile(r"kerberos|\$\{env", re.IGNORECASE)
"""Finds a setting for which Hadoop would use the caller's login or the caller's variables."""

_PROPERTY_LINE = re.compile(r"^[ \t]*([^#!\s=:]+)[ \t]*[=:]?[ \t]*(.*?)\s*?$", re.MULTILINE)


def conf_text(name: str) -> str:
    """Return the text of a file in our conf/, which may be inside a zip."""
    return resources.files("sparkmr").joinpath("conf").joinpath(name).read_text()


def conf_properties(name: str) -> dict[str, str]:
    """Return the properties in a file of our conf/."""
    return parse_properties(conf_text(name))


def parse_properties(text: str) -> dict[str, str]:
    """Read Java's properties format, in which `=`, `:` or blanks stand between name and value.

    >>> parse_properties("# why\\na=1\\nb   two words \\n")
    {'a': '1', 'b': 'two words'}
    """
    return dict(_PROPERTY_LINE.findall(text))


def hadoop_conf_dir() -> str | None:
    return os.environ.get("HADOOP_CONF_DIR") or os.environ.get("YARN_CONF_DIR")


def sandbox_home() -> Path | None:
    """Return the sandbox that HADOOP_CONF_DIR lies in, or None if it lies in none."""
    if not (conf_dir := hadoop_conf_dir()):
        return None
    home = Path(conf_dir).resolve().parent.parent
    if not os.path.exists(home / SANDBOX_JAR):
        return None
    # Courses tell students to write this file. With a student's file, Hadoop would call a NameNode.
    core_site = Path(conf_dir, "core-site.xml")
    settings = read_xml(str(core_site)) if core_site.exists() else {}
    if settings.get("fs.hdfs.impl", "").strip() != "sparkmr.SandboxFileSystem":
        raise UsageError(
            f"{core_site} is no longer the sandbox's own, which the sandbox needs",
            hint=f"this mends the file, and keeps your data and settings: sparkmr sandbox {home}",
        )
    return home


def sandbox_jar() -> Path | None:
    """Return the jar of the active sandbox, or None if none is active."""
    home = sandbox_home()
    return home / SANDBOX_JAR if home else None


def site_spark_submit() -> str | None:
    """Return the site's own spark-submit, as opposed to the one that pip installs with PySpark."""
    if home := os.environ.get("SPARK_HOME"):
        return shutil.which(os.path.join(home, "bin", "spark-submit"))
    for folder in os.get_exec_path():
        is_from_pip = os.path.exists(os.path.join(folder, "find_spark_home.py"))
        if not is_from_pip and (program := shutil.which("spark-submit", path=folder)):
            return program
    return None


def spark_defaults_file() -> Path | None:
    """Return the site's spark-defaults.conf, if it has one."""
    if conf_dir := os.environ.get("SPARK_CONF_DIR"):
        folder = Path(conf_dir)
    elif program := site_spark_submit():
        folder = Path(program).resolve().parent.parent / "conf"
    else:
        return None
    file = folder / "spark-defaults.conf"
    return file if file.exists() else None
