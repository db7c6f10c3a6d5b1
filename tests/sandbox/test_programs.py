"""The sandbox's programs, but for the file shell."""

import zipfile

import pytest

from sparkmr.cli.java_programs import is_java_program
from sparkmr.spark.launch.kept import lending
from tests.conftest import ROOT
from tests.sandbox.conftest import needs_jdk


def test_starting_stopping_and_formatting_succeed_and_delete_nothing(home, script):
    (home / "hdfs/tmp/data").write_text("kept")
    commands = [
        "hdfs namenode -format -force",
        "hadoop namenode -format",
        "start-all.sh",
        'hdfs --config "$HADOOP_CONF_DIR" --daemon start namenode',
        "mr-jobhistory-daemon.sh start historyserver",
        "hadoop fs -chown -R root:hadoop /tmp",
        "hadoop fs -setrep -w 3 /tmp/data",
        "stop-dfs.sh",
    ]
    result = script("\n".join([*commands, "hdfs dfsadmin -safemode wait"]))
    assert result.lines == ["Replication 3 set: /tmp/data", "Safe mode is OFF"]
    notes = [line for line in result.err.splitlines() if lending.NOTICE not in line]
    assert ["nothing to do" in line for line in notes] == [True] * len(commands)
    assert (home / "hdfs/tmp/data").read_text() == "kept"


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("hdfs fsck /", "`hdfs fsck /`"),
        ("hdfs -ls /", "as in hdfs dfs -ls"),
        ("hdfs dfsadmin -report", "`hdfs dfsadmin -report`"),
        ("hdfs dfs -setfacl -m user:ann:r-- /tmp", "has no ACLs"),
        ("hdfs dfs -setfattr -n user.a -v b /tmp", "has no extended attributes"),
        ("hdfs dfs -getfattr -d /tmp", "has no extended attributes"),
        ("hdfs dfs -createSnapshot /tmp", "has no snapshots"),
        ("hdfs dfs -deleteSnapshot /tmp s", "has no snapshots"),
        ("hdfs dfs -ls -R -e /", "has no erasure coding"),
        ("yarn application -list", "`yarn application -list`"),
        ("hadoop --config /etc/hadoop fs -rm /tmp", "the sandbox's own"),
        ("mapred streaming -jt host.invalid:8021 -input /tmp", "cannot run on yarn"),
        ("hadoop jar hadoop-mapreduce-examples.jar pi 1 1", "does not exist"),
    ],
)
def test_what_needs_more_than_the_sandbox_is_refused_by_name(script, command, said):
    result = script(command)
    assert (result.code, result.out) == (2, "") and said in result.err


def test_a_program_works_by_its_path_or_a_link_whatever_is_configured(home, process, here):
    folder = here({"click.py": "1 / 0", "conf/core-site.xml": "<configuration/>"})
    (home / "hdfs/user/me").mkdir(exist_ok=True)
    (home / "hdfs/tmp/data").write_text("from a task\n")
    (folder / "hadoop").symlink_to(home / "bin/hadoop")
    result = process(
        *["org.apache.hadoop.streaming.HadoopStreaming", "-input", "/tmp/data"],
        *["-mapper", "hdfs dfs -cat /tmp/data"],
        program=[folder / "hadoop"],
        env={"HADOOP_CONF_DIR": str(folder / "conf")},
    )
    assert result.lines == ["from a task\t"]


@pytest.mark.parametrize(
    ("main_class", "words", "is_java"),
    [
        (None, ["-input", "a"], False),
        (None, ["streamjob", "-input", "a"], False),
        (None, ["WordCount", "-input", "a"], True),
        ("org.apache.hadoop.streaming.HadoopStreaming", ["-input", "a"], False),
        ("net.thevis.groovyhadoop.Main", ["-input", "a"], False),
        ("my.Streaming", ["-input", "a"], True),
        ("my.Streaming", [], True),
    ],
)
def test_which_jars_are_java_programs(home, here, monkeypatch, main_class, words, is_java):
    monkeypatch.setenv("HADOOP_CONF_DIR", str(home / "etc/hadoop"))
    if main_class:
        with zipfile.ZipFile(here() / "job.jar", "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", f"Version: 1\r\nMain-Class: {main_class}\r\n")
    assert is_java_program("job.jar", words) == is_java


def test_outside_a_sandbox_a_java_program_is_pointed_to_one(offline, no_site):
    result = offline("jar", "wc.jar", "WordCount", "in", "out")
    assert result.code == 2 and "sparkmr sandbox" in result.err


YARN_SITE = """<configuration>
<property><name>mapreduce.framework.name</name><value>yarn</value></property>
</configuration>"""


@needs_jdk
def test_a_java_job_is_compiled_and_runs_on_hadoops_local_runner(home, script, here):
    folder = here({"WordCount.java": (ROOT / "benchmarks/programs/WordCount.java").read_text()})
    (home / "etc/hadoop/mapred-site.xml").write_text(YARN_SITE)
    (home / "hdfs/tmp/text").write_text("b a b\n")
    result = script("""
        javac -cp "$(hadoop classpath)" WordCount.java
        rm WordCount.class
        hadoop com.sun.tools.javac.Main WordCount.java
        jar cf wc.jar WordCount.class
        hadoop jar wc.jar WordCount -libjars wc.jar hdfs://a.invalid/tmp/text out
        yarn jar wc.jar WordCount /tmp/text out || echo $?
    """)
    assert result.lines == ["1"] and "already exists" in result.err
    assert "final parameter" not in result.err
    assert "not on Spark" in result.err and "Map output records=3" in result.err
    assert (home / "hdfs/user/me/out/part-r-00000").read_text() == "a\t1\nb\t2\n"
    assert len(list(folder.iterdir())) == 3


FILE_CONTEXT = """
package my;
import org.apache.hadoop.fs.*;

public class Make {
  public static void main(String[] paths) throws Exception {
    FileContext.getFileContext().mkdir(new Path(paths[0]), null, true);
  }
}
"""


@needs_jdk
def test_hadoops_other_file_api_calls_no_namenode(home, script, here):
    here({"my/Make.java": FILE_CONTEXT})
    result = script("""
        CLASSPATH=$(hadoop classpath --glob) javac my/Make.java
        HADOOP_CLASSPATH=. hadoop my.Make hdfs://localhost:1/made
    """)
    assert result.code == 0, result.err
    assert (home / "hdfs/made").is_dir()
