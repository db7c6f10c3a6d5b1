"""Java programs, which in a sandbox run on Hadoop's own local runner."""

import os
import re
import shlex
import subprocess
import zipfile
from collections.abc import Sequence
from itertools import pairwise

from sparkmr.cli.messages import Messages
from sparkmr.conf_files import JOB_RUNNER_SERVICE, SANDBOX_JAR, sandbox_home, sandbox_jar
from sparkmr.errors import UsageError
from sparkmr.shipping.gather import scratch_folder
from sparkmr.spark.launch.command_line import utf8_locale
from sparkmr.spark.launch.hadoop_tools import RUN_JAR, program_command

OUR_MAIN_CLASSES = (
    "org.apache.hadoop.streaming.HadoopStreaming",
    "org.apache.hadoop.streaming.StreamJob",
    "streamjob",  # This is Streaming's own name for the class above.
    "net.thevis.groovyhadoop.Main",
)
"""The programs that sparkmr stands in for."""

_FLAGS_WITH_URIS = ("-files", "-libjars", "-archives")


def is_java_program(jar: str, words: Sequence[str]) -> bool:
    """Tell whether `hadoop jar JAR WORDS` names a program that sparkmr does not stand in for."""
    if words and not words[0].startswith("-"):
        return words[0] not in OUR_MAIN_CLASSES
    # A flag comes next both after Streaming's jar, which need not exist, and after a jar whose
    # manifest names its main class.
    return sandbox_jar() is not None and _main_class(jar) not in (None, *OUR_MAIN_CLASSES)


def run_jar(jar: str, words: Sequence[str], messages: Messages) -> int:
    """Run the Java program in a jar, and return its exit status."""
    if not sandbox_jar():
        raise UsageError(
            f"{words[0]} would be a Java program, and those do not run on Spark",
            hint="they run on Hadoop's local runner in a sandbox: see `sparkmr sandbox`",
        )
    if not os.path.isfile(jar):
        hint = None
        if "examples" in os.path.basename(jar):
            hint = "Hadoop's examples are on Maven Central, as hadoop-mapreduce-examples"
        raise UsageError(f"the jar {jar} does not exist", hint=hint)
    messages.note("a Java job runs on Hadoop's own local runner, and not on Spark")
    return run_class(RUN_JAR, [jar, *words], messages)


def run_class(main_class: str, words: Sequence[str], messages: Messages) -> int:
    """Run a Java class with Hadoop on its class path, and return its exit status."""
    _note_older_sandbox(messages)
    with scratch_folder() as scratch:
        command = program_command(main_class, _escape_blanks(words), scratch)
        return subprocess.run(command, env=os.environ | utf8_locale()).returncode


def _note_older_sandbox(messages: Messages) -> None:
    if home := sandbox_home():
        with zipfile.ZipFile(home / SANDBOX_JAR) as jar:
            if JOB_RUNNER_SERVICE not in jar.namelist():
                messages.note(
                    "an older sparkmr made this sandbox, so a local file can hide a cache file.\n"
                    "  This renews the sandbox, and keeps your data and settings: "
                    f"sparkmr sandbox {shlex.quote(str(home))}"
                )


def _escape_blanks(words: Sequence[str]) -> list[str]:
    """Escape the blanks after -files and its like, since Hadoop reads those values as URIs."""
    return [
        word.replace(" ", "%20") if previous in _FLAGS_WITH_URIS else word
        for previous, word in pairwise(["", *words])
    ]


def _main_class(jar: str) -> str | None:
    """Return the class that a jar's manifest names, or None if there is no such jar or class."""
    try:
        with zipfile.ZipFile(jar) as archive:
            manifest = archive.read("META-INF/MANIFEST.MF").decode(errors="replace")
    except (OSError, KeyError, zipfile.BadZipFile):
        return None
    found = re.search(r"^Main-Class: *(\S+)", manifest, re.MULTILINE | re.IGNORECASE)
    return found[1] if found else None
