"""The programs of a sandbox: hadoop, hdfs, mapred, yarn, and the start and stop scripts.

The arguments are the path of the program that was called, and then that program's arguments.
"""

import os
import sys
from functools import partial
from pathlib import Path

from sparkmr.cli.exit_status import run_and_exit
from sparkmr.cli.java_programs import OUR_MAIN_CLASSES, run_class
from sparkmr.cli.main import dispatch
from sparkmr.cli.messages import Messages
from sparkmr.errors import UsageError
from sparkmr.spark.launch.hadoop_tools import CLASS_PATH, class_path

_USAGE = """\
This is a sparkmr sandbox, in {home}. Its HDFS is the folder hdfs/ there.

  hadoop fs ARGS, hdfs dfs ARGS       Hadoop's file shell; -help lists its verbs
  hadoop jar STREAMING.jar FLAGS      a Streaming job, on Spark; also `mapred streaming FLAGS`
  hadoop jar JOB.jar [CLASS] ARGS     a Java job, on Hadoop's local runner; also `yarn jar`
  hadoop classpath                    Hadoop's class path; after `activate`, javac has it already
  hadoop CLASS ARGS                   any Java class, such as com.sun.tools.javac.Main
  hadoop version
  sparkmr browse                      its HDFS in a web browser, at http://localhost:9870"""


def run_program(program: Path, words: list[str], messages: Messages) -> int:
    """Carry out a command line in the sandbox that `program` belongs to."""
    home = program.parent.parent
    _enter(home)
    if program.name in ("start-dfs.sh", "start-all.sh"):
        messages.note(
            "nothing to do: the sandbox has no daemons."
            " `sparkmr browse` shows its HDFS at http://localhost:9870"
        )
        return 0
    if program.parent.name == "sbin":
        return _nothing_to_do(messages)
    if words[:1] == ["--config"]:
        _check_conf_dir(words[1:2])
        words = words[2:]

    match words:
        case [] | ["help" | "-help" | "--help" | "-h", *_]:
            print(_USAGE.format(home=home))
            return 0 if words else 2
        case ["fs" | "dfs" | "jar" | "streaming" | "version" | "-version" | "--version", *_]:
            return dispatch(words, None, messages)
        case ["classpath"]:
            print(class_path())
            return 0
        case ["classpath", *options]:
            return run_class(CLASS_PATH, options, messages)
        case ["namenode" | "datanode", "-format", *_] | ["--daemon", "start" | "stop", _]:
            return _nothing_to_do(messages)
        case ["dfsadmin", "-safemode", "get" | "leave" | "wait" | "forceExit"]:
            print("Safe mode is OFF")
            return 0
        case [name, *rest] if name in OUR_MAIN_CLASSES:
            return dispatch(["streaming", *rest], None, messages)
        case [name, *rest] if _is_class_name(name):
            return run_class(name, rest, messages)
    command = " ".join([program.name, *words[:2]])
    hint = f"{program.name} -help lists the sandbox's commands"
    if words[0].startswith("-"):
        hint = f"the file shell's verbs follow dfs, as in hdfs dfs {words[0]}"
    raise UsageError(f"the sandbox runs no cluster, and has no `{command}`", hint=hint)


def _is_class_name(word: str) -> bool:
    """Tell whether a word is a Java class, such as my.job or WordCount, and not a command."""
    return word[:1].isupper() or ("." in word and not word.startswith("-"))


def _enter(home: Path) -> None:
    """Make this process and its tasks use the sandbox, whether or not it was activated."""
    os.environ["HADOOP_HOME"] = str(home)
    os.environ["HADOOP_CONF_DIR"] = str(home / "etc/hadoop")
    os.environ["PATH"] = os.pathsep.join([str(home / "bin"), *os.get_exec_path()])


def _check_conf_dir(given: list[str]) -> None:
    own = os.environ["HADOOP_CONF_DIR"]
    if [os.path.realpath(folder) for folder in given] != [own]:
        raise UsageError(f"--config can only name the sandbox's own {own}")


def _nothing_to_do(messages: Messages) -> int:
    messages.note("nothing to do: the sandbox has no daemons to start, stop or format")
    return 0


if __name__ == "__main__":
    run_and_exit(partial(run_program, Path(sys.argv[1]).resolve(), sys.argv[2:]))
