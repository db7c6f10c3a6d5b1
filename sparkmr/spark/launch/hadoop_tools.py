"""Run Hadoop's own command-line tools, from the jars that Spark brings."""

import os
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from sparkmr.conf_files import hadoop_conf_dir, sandbox_jar
from sparkmr.spark.launch import command_line
from sparkmr.spark.launch.installation import find_java, spark_home

_FILE_SHELL = "org.apache.hadoop.fs.FsShell"
_SOURCE_RUNNER = "org.codehaus.commons.compiler.AbstractJavaSourceClassLoader"
RUN_JAR = "org.apache.hadoop.util.RunJar"
CLASS_PATH = "org.apache.hadoop.util.Classpath"


def class_path() -> str:
    """Return the Java class path that has Hadoop, and its configuration if there is any."""
    jars = spark_home() / "jars"
    entries = [
        hadoop_conf_dir(),
        sandbox_jar(),
        *jars.glob("hadoop-client-*"),  # These come early, as most classes are in them.
        f"{jars}/*",
        os.environ.get("HADOOP_CLASSPATH"),
    ]
    return os.pathsep.join(str(entry) for entry in entries if entry)


def file_shell_command(arguments: Sequence[str], scratch: str, *, extended: bool) -> list[str]:
    """Return the command line that runs Hadoop's file shell.

    The `extended` shell is FileShell.java, which takes longer to start since it is compiled first.
    """
    # FsShell insists on a core-site.xml. This one is last on the class path, so any other wins.
    Path(scratch, "core-site.xml").write_text("<configuration/>")
    options = [*command_line.QUICK_START, command_line.quiet_logging(scratch)]
    return [
        find_java(),
        *command_line.unless_overridden(options),
        "-cp",
        class_path() + os.pathsep + scratch,
        *(_extended_shell(scratch) if extended else [_FILE_SHELL]),
        *arguments,
    ]


def _extended_shell(scratch: str) -> list[str]:
    """Write out our Java, and return the words with which Janino compiles and runs FileShell."""
    package = Path(scratch, "sparkmr")
    package.mkdir()
    for source in resources.files("sparkmr.spark").joinpath("java").iterdir():
        if source.name.endswith(".java"):  # Janino compiles only those that are used.
            (package / source.name).write_bytes(source.read_bytes())
    return [_SOURCE_RUNNER, "-sourcepath", scratch, "sparkmr.FileShell"]


def program_command(main_class: str, arguments: Sequence[str], scratch: str) -> list[str]:
    """Return the command line that runs a user's Java program, with its temporary files in scratch.

    The program may run for a long time, so it does not get the options for a quick start.
    """
    return [
        find_java(),
        f"-Djava.io.tmpdir={scratch}",
        f"-Dhadoop.tmp.dir={scratch}",
        command_line.logging_option("java-job-log4j2.properties", scratch),
        *os.environ.get("HADOOP_OPTS", "").split(),
        *os.environ.get("HADOOP_CLIENT_OPTS", "").split(),
        "-cp",
        class_path(),
        main_class,
        *arguments,
    ]
