"""The sandbox's HDFS, through the file shell and through jobs."""

import os
import re
import sys

import pytest

from tests.cli.test_file_shell import MRJOB


def test_every_kind_of_path_means_the_folder(home, script, here):
    folder = here(b="2\n", a="1\n", new="3\n")
    result = script("""
        hadoop fs -mkdir -p /data in
        hadoop fs -put b a hdfs://namenode.invalid:8020/data
        hadoop fs -put -f new hdfs:///data/b
        hdfs dfs -mv hdfs://other_host.invalid/data/a in
        hdfs dfs -appendToFile new ../me/in/a
        hdfs dfs -chmod 600 in/a
        hdfs dfs -cp '/user/*/in/a' "file:$PWD/copy"
        hdfs dfs -ls -R /data /user/me
    """)
    assert [re.sub(r" +\S+ \d\d:\d\d", "", line).split()[1:] for line in result.lines] == [
        ["1", "me", "supergroup", "2", "/data/b"],
        ["-", "me", "supergroup", "0", "/user/me/in"],
        ["1", "me", "supergroup", "4", "/user/me/in/a"],
    ]
    assert result.lines[-1].startswith("-rw------- ")
    assert (home / "hdfs/data/b").read_text() == "3\n"
    assert (folder / "copy").read_text() == "1\n3\n"
    assert os.listdir(home / "hdfs/data") == ["b"]


def test_nothing_is_replaced_or_deleted_unasked(home, script, here):
    here(a="new")
    for name in ("a", "b"):
        (home / "hdfs/tmp" / name).write_text(name)
    result = script("""
        for words in '-put a /tmp' '-mv /tmp/b /tmp' '-mv /tmp/b /tmp/a' '-rmdir /tmp' '-rm -r /' \\
                     '-rm -r hdfs://host.invalid'; do
          hdfs dfs $words || echo refused
        done
    """)
    assert result.lines.count("refused") >= 5
    assert {file.name: file.read_text() for file in home.glob("hdfs/tmp/*")} == {"a": "a", "b": "b"}


def test_no_path_leads_out(home, script):
    (outside := home / "outside").mkdir()
    (outside / "secret").write_text("kept")
    (home / "hdfs/tmp/link").symlink_to(outside)
    (home / "hdfs/tmp/dangling").symlink_to(outside / "new")
    ways = "/../outside ../../../outside '/{..,x}/outside' hdfs://a.invalid/../outside /tmp/link"
    result = script(f"""
        for way in {ways}; do paths+=("$way/secret"); done
        hdfs dfs -cat "${{paths[@]}}" || true
        hdfs dfs -rm -r "${{paths[@]}}" || true
        hdfs dfs -touchz /../outside/new /tmp/dangling || true
        sparkmr -input /../outside || echo $?
        sparkmr -input "file:$0/outside" -output /../outside/new || echo $?
        hdfs dfs -rm -r /tmp
    """)
    assert result.lines == ["2", "1", "Deleted /tmp"]
    assert "nothing above /" in result.err and "does not follow the link" in result.err
    assert {file.name: file.read_text() for file in outside.iterdir()} == {"secret": "kept"}


def test_a_job_reads_writes_and_ships_from_it(home, script, here):
    here({"map.sh": 'echo "$mapreduce_map_input_file $(cat) $(cat near far)"', "near": "local"})
    (home / "hdfs/tmp/b").write_text("b\n")
    (home / "hdfs/tmp/side").write_text("shipped")
    (home / "hdfs/user/me/a").write_text("a\n")
    result = script("""
        hadoop jar "$HADOOP_HOME"/share/hadoop/tools/lib/hadoop-streaming*.jar \\
          -files 'near,hdfs://a.invalid:9000/tmp/side#far' -input 'a,hdfs://b.invalid/tmp/[b]' \\
          -output out -mapper 'sh map.sh'
    """)
    assert result.code == 0, result.err
    assert sorted(os.listdir(home / "hdfs/user/me")) == ["a", "out"]
    assert sorted(os.listdir(home / "hdfs/user/me/out")) == ["_SUCCESS", "part-00000"]
    assert (home / "hdfs/user/me/out/part-00000").read_text().splitlines() == [
        "hdfs://localhost:9000/tmp/b b localshipped\t",
        "hdfs://localhost:9000/user/me/a a localshipped\t",
    ]


def test_overwrite_knows_its_input_under_any_host(home, script):
    (home / "hdfs/tmp/part-00000").write_text("kept\n")
    paths = "-input 'hdfs://a.invalid/tmp/part*' -output hdfs://b.invalid:1/tmp"
    result = script(f"sparkmr {paths} -overwrite")
    assert result.code == 2 and "would delete the input" in result.err


def test_an_input_that_was_not_put_there_is_pointed_out(script, here):
    folder = here(words="a\n")
    result = script("mapred streaming -input ./words -output out")
    assert result.code == 2 and "hdfs://localhost:9000/user/me/words" in result.err
    assert "fs -put" in result.err and f"file:{folder}/words" in result.err


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="mrjob needs the pipes module")
def test_mrjob_needs_no_options(script, here):
    here({"job.py": MRJOB, "text": "a b\nb c b\n"})
    result = script("python job.py -r hadoop text")
    assert result.lines == ['3\t"b"'] and "lines=2" in result.err
