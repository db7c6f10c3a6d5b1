"""The sandbox's file shell in the JVM that is kept between commands."""

import json
from pathlib import Path

from sparkmr.spark.launch.kept import lending

PID = 'cat "$XDG_CACHE_HOME"/sparkmr/jvm-on-$(uname -n).json; echo'


def test_the_shell_and_jobs_share_a_jvm_and_each_has_its_own_folder(script, here):
    here({"one/words": "a\n", "two/words": "b\n"})
    job = "hadoop jar streaming.jar -mapper cat -numReduceTasks 0"
    result = script(f"""
        {job} -input file://$PWD/one/words -output first 2>/dev/null; {PID}
        (cd one; hdfs dfs -put words one)
        (cd two; hdfs dfs -put words two)
        {job} -input two -output out 2>/dev/null
        (cd one; hdfs dfs -getmerge out merged); {PID}
        hdfs dfs -cat one two
    """)
    before, after, *printed = result.lines
    assert json.loads(before)["pid"] == json.loads(after)["pid"]
    assert printed == ["a", "b"] and Path("one/merged").read_text() == "b\t\n"


def test_the_shells_streams_and_status_are_the_commands_own(script, here):
    here(large="x\n" * 1_000_000)
    result = script("""
        hdfs dfs -put large large
        hdfs dfs -cat missing 2>said || echo status $?
        hdfs dfs -nonsense 2>/dev/null || echo status $?
        hdfs dfs -cat large 2>/dev/null | head -1
        printf 'a\\nb\\n' | while read name; do hdfs dfs -mkdir $name; echo $name; done
        echo piped | hdfs dfs -put - piped
        hdfs dfs -put <(echo substituted) substituted
        hdfs dfs -cat piped substituted
    """)
    assert result.lines == ["status 1", "status 255", "x", "a", "b", "piped", "substituted"]
    assert Path("said").read_text() == "cat: `missing': No such file or directory\n"
    assert result.err == f"sparkmr: {lending.NOTICE}\n"
