import getpass
import os
import shutil

import pytest


def test_making_it_again_keeps_the_data_and_renews_the_rest(home, offline):
    (home / "hdfs/tmp/data").write_text("kept")
    (home / "notes.txt").write_text("kept")
    (home / "bin/hdfs").unlink()
    (jar,) = home.glob("share/hadoop/tools/lib/*")
    jar.rename(jar.with_name("hadoop-streaming-0.1.jar"))

    result = offline("sandbox", home)
    assert result.code == 0 and "activate" in result.err
    assert (home / "hdfs/tmp/data").read_text() == (home / "notes.txt").read_text() == "kept"
    assert os.access(home / "bin/hdfs", os.X_OK)
    assert list(home.glob("share/hadoop/tools/lib/*")) == [jar]
    assert (home / "hdfs/user" / getpass.getuser()).is_dir()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["real"], "is not a sandbox, and it holds bin"),
        (["real/bin/hadoop"], "is a file"),
        (["a:b"], "cannot go on the PATH"),
        ([], "needs one folder"),
        ([""], "needs one folder"),
        (["a", "b"], "needs one folder"),
        (["-help"], "needs one folder"),
    ],
)
def test_any_other_folder_is_refused_and_left_alone(offline, here, words, said):
    folder = here({"real/bin/hadoop": "kept"})
    result = offline("sandbox", *words)
    assert result.code == 2 and said in result.err
    assert [path.name for path in folder.rglob("*")] == ["real", "bin", "hadoop"]


def test_a_courses_core_site_is_refused_until_the_sandbox_is_made_again(home, script, offline):
    theirs = "<configuration></configuration>"
    (home / "etc/hadoop/core-site.xml").write_text(theirs)
    for command in ("hdfs dfs -ls /", "hadoop a.Class", "sparkmr -input /tmp"):
        result = script(command)
        assert result.code == 2 and "no longer the sandbox's own" in result.err

    assert offline("sandbox", home).code == 0
    assert script("hdfs dfs -ls -C /").lines == ["/tmp", "/user"]
    assert (home / "etc/hadoop/core-site.xml.old").read_text() == theirs


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_activate(home, process, shell, monkeypatch):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    monkeypatch.chdir(home)
    show = 'cd /; echo "$HADOOP_HOME"; echo "$HADOOP_CONF_DIR"; command -v hdfs stop-all.sh'
    places = [home, home / "etc/hadoop", home / "bin/hdfs", home / "sbin/stop-all.sh"]
    assert process("-euc", f". ./activate; {show}", program=[shell]).lines == list(map(str, places))
