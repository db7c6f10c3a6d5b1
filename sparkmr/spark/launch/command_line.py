"""The options and the environment that spark-submit is started with."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from sparkmr import masters
from sparkmr.conf_files import conf_text
from sparkmr.plan.spark_plan import SparkPlan

OPTIONS = {
    "spark.master": "--master",
    "spark.submit.deployMode": "--deploy-mode",
    "spark.remote": "--remote",
    "spark.app.name": "--name",
    "spark.yarn.queue": "--queue",
    "spark.driver.memory": "--driver-memory",
    "spark.executor.memory": "--executor-memory",
    "spark.driver.extraJavaOptions": "--driver-java-options",
}
"""Properties that have options of their own, which beat any --conf."""

# The JVM only moves blocks, so the optimising compiler and a parallel collector would take more
# of the cores than they give back.
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]
# A small young generation keeps the resident size small.
LOCAL_JVM = [*QUICK_START, "-Xms128m", "-Xmn64m", "-Xlog:disable"]
GATEWAY_ONLY = "pyspark-shell"  # With this as its program, spark-submit only serves a gateway.
LOOPBACK = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}

_CLUSTER_ACCESS_OPTIONS = (
    "--conf",
    "-c",
    "--properties-file",
    "--principal",
    "--keytab",
    "--proxy-user",
    "--jars",
    "--packages",
    "--repositories",
    "--driver-class-path",
    "--driver-java-options",
)
# Spark forks its Python workers. Unless this is YES, macOS may kill a forked process that is the
# first to use one of Apple's frameworks, as urllib and matplotlib do. Other systems ignore it.
_FORK_SAFETY = "OBJC_DISABLE_INITIALIZE_FORK_SAFETY"
JAVA_OPTION_VARIABLES = (
    "JAVA_TOOL_OPTIONS",
    "JDK_JAVA_OPTIONS",
    "SPARK_SUBMIT_OPTS",
    "_JAVA_OPTIONS",
)
_NOISE = re.compile(
    r"WARNING: Using incubator modules|INFO Client:|.*Unable to load native-hadoop"
    r"|SLF4J: (Failed to load class|Defaulting to no-op|See http)"  # The AWS SDK has its own SLF4J.
)


def options_for_same_cluster(job_options: Sequence[str]) -> list[str]:
    """Return the options for a program on this machine that reaches the cluster as the job does."""
    words = []
    for word, following in pairwise([*job_options, ""]):
        name, equals, value = word.partition("=")
        if name in _CLUSTER_ACCESS_OPTIONS:
            words += [name, value if equals else following]
    return [*words, "--master", "local", "--deploy-mode", "client"]


def environment(plan: SparkPlan, scratch: str, java_options: Sequence[str] = ()) -> dict[str, str]:
    """Return the variables to add to this process's, for spark-submit."""
    variables = utf8_locale() | dict(plan.environment)
    if masters.on_this_machine(plan.master):
        variables |= local_variables(plan)
        if "SPARK_LAUNCHER_OPTS" not in os.environ:
            variables["SPARK_LAUNCHER_OPTS"] = " ".join(unless_overridden(QUICK_START))
        # The heap is sized before any Java runs, and this is the weakest way to give its size.
        if "SPARK_DRIVER_MEMORY" not in os.environ:
            variables["SPARK_DRIVER_MEMORY"] = _heap_size(plan)
    if plan.needs_conf_folder:
        variables["YARN_CONF_DIR"] = os.path.join(scratch, "conf")
        os.mkdir(variables["YARN_CONF_DIR"])

    ours = shlex.join(unless_overridden([*_java_options(plan, scratch), *java_options], plan))
    layers = [ours, os.environ.get("SPARK_SUBMIT_OPTS")]
    variables["SPARK_SUBMIT_OPTS"] = " ".join(filter(None, layers))
    return variables


def local_variables(plan: SparkPlan) -> dict[str, str]:
    """Return the variables to add to this process's, for tasks that run on this machine."""
    return {
        **utf8_locale(),
        **plan.environment,
        **LOOPBACK,
        "PYSPARK_PYTHON": sys.executable,
        "PYSPARK_DRIVER_PYTHON": sys.executable,
        _FORK_SAFETY: os.environ.get(_FORK_SAFETY, "YES"),
    }


def starts_quickly(plan: SparkPlan) -> bool:
    """Tell whether the JVM gets our options for a quick start."""
    return masters.is_local(plan.master) and bool(unless_overridden(QUICK_START, plan))


def unless_overridden(ours: Sequence[str], plan: SparkPlan | None = None) -> list[str]:
    """Return those of our JVM options that leave the user's own in force.

    Options that tune the JVM, all of which start with -X, can clash in many ways. So if the user
    has any, we give none.
    """
    theirs = _user_java_options(plan)
    tunes_jvm = any(option.startswith("-X") for option in theirs)
    names = {option.partition("=")[0] for option in theirs}
    return [
        option
        for option in ours
        if option.partition("=")[0] not in names and not (tunes_jvm and option.startswith("-X"))
    ]


def quiet_logging(scratch: str) -> str:
    """Return the JVM option that turns Spark's and Hadoop's logging off."""
    return logging_option("log4j2.properties", scratch)


def logging_option(name: str, scratch: str) -> str:
    """Return the JVM option that sets up logging by the file of this name in our conf/."""
    file = Path(scratch, name)
    file.write_text(conf_text(name))
    return f"-Dlog4j2.configurationFile={file.as_uri()}"


def utf8_locale() -> dict[str, str]:
    """Return the variable that replaces an ASCII locale, in which Java garbles other file names."""
    chosen = os.environ.get("LC_ALL") or os.environ.get("LC_CTYPE") or os.environ.get("LANG") or "C"
    # In such a locale Python turns on its UTF-8 mode, and may have changed LC_CTYPE as well.
    is_ascii = chosen in ("C", "POSIX") or sys.flags.utf8_mode
    return {"LC_ALL": "C.UTF-8"} if is_ascii and sys.platform == "linux" else {}


def is_noise(line: str) -> bool:
    """Tell whether a line is noise, which the JVM prints even with its logging off."""
    return _NOISE.match(line) is not None


def _user_java_options(plan: SparkPlan | None) -> list[str]:
    texts = [os.environ.get(name, "") for name in JAVA_OPTION_VARIABLES]
    if plan:
        texts.append(plan.java_options)
    return " ".join(texts).split()


def _heap_size(plan: SparkPlan) -> str:
    """Return the user's -Xmx, or else our default. Spark always passes an -Xmx of its own."""
    sizes = [option[4:] for option in _user_java_options(None) if option.startswith("-Xmx")]
    return sizes[-1] if sizes else plan.default_properties["spark.driver.memory"]


def _java_options(plan: SparkPlan, scratch: str) -> list[str]:
    words = [f"-Djava.io.tmpdir={scratch}"]
    # As system properties, ours are weaker than the site's spark-defaults.conf.
    words += [f"-D{name}={value}" for name, value in plan.default_properties.items()]
    if not plan.verbose:
        words.append(quiet_logging(scratch))
    if starts_quickly(plan):
        words += LOCAL_JVM
    return words
