"""Whole processes. test_kept_jvm.py has what is particular to the JVM that they keep."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from sparkmr.spark.launch import cache
from sparkmr.spark.launch.kept import lending
from tests.conftest import COPY, ROOT, SPARKMR
from tests.sockets import LOOPBACK, listeners

SPLIT_SIZE = "spark.hadoop.mapreduce.input.fileinputformat.split.maxsize"
linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def marked(mark):
    """The live processes that have `mark` in their environment."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            if mark.encode() in path.read_bytes():
                found.append(int(path.parent.name))
        except OSError:
            continue
    return found


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@linux
@pytest.mark.parametrize(
    ("stop", "status", "reuse"),
    [
        (signal.SIGINT, 130, "-1"),
        (signal.SIGTERM, 143, "1"),
        (signal.SIGKILL, -9, "1"),
        (signal.SIGKILL, -9, "-1"),
    ],
)
def test_a_stopped_job_was_on_loopback_and_leaves_nothing(
    process, here, tmp_path, stop, status, reuse
):
    started, mark = tmp_path / "started", uuid.uuid4().hex
    (temporary := tmp_path / "tmp").mkdir()
    here(text="a\n")
    mapper = (
        f"sh -c 'test -e {started} && exec cat; trap \"\" HUP TERM; touch {started}; sleep 600'"
    )
    words = ["-input", "text", "-output", "out", "-mapper", mapper, "-jvmreuse", reuse, "-quiet"]
    # The kept JVM gets this variable too, and so is found among the job's processes.
    env = os.environ | {"LC_MARK": mark, "TMPDIR": str(temporary)}
    with subprocess.Popen([*SPARKMR, *words], env=env, stderr=subprocess.PIPE) as job:
        wait_for(started.exists)
        addresses = listeners(marked(mark))
        job.send_signal(stop)
        said = job.communicate()[1]
    assert addresses and all(address.endswith(LOOPBACK) for address in addresses)
    assert job.returncode == status
    assert said == (b"" if stop == signal.SIGKILL else b"sparkmr: interrupted\n")
    wait_for(lambda: not marked(mark))
    assert os.listdir() == ["text"] and os.listdir(temporary) == []
    if stop == signal.SIGKILL:
        assert process(*words).code == 0


@pytest.mark.parametrize(("reuse", "workers"), [("1", 4), ("-1", 1), ("2", 1)])
def test_jvmreuse_governs_workers(process, here, reuse, workers):
    here({f"in/{n}": "x\n" for n in range(4)})
    flags = ["-combinesplits", 0, "-master", "local[1]", "-jvmreuse", reuse, "-reduce", "count"]
    result = process("-input", "in", "-map", "yield os.getpid(), 1", *flags)
    assert len(result.lines) == workers
    assert ("cannot retire" in result.err) == (reuse == "2")


def test_pipes_prints_an_ascii_locale_and_shadowing_modules(process, here):
    here({"é/ü": "é\n", "random.py": "1 / 0"})
    flags = ["-input", "-", "é", "-map", "print('seen', value); yield value, None", "-quiet"]
    script = Path(sys.executable).with_name("sparkmr")
    env = {"LC_ALL": "C", "PYSPARK_PYTHON": "/bin/false"}
    result = process(*flags, program=[script], input=b"\xff\n", env=env)
    assert result.lines == ["é", "\udcff"]
    assert sorted(result.err.splitlines()) == ["seen \\udcff", "seen é"]


def test_counters_are_exact_when_a_task_runs_again(process, here):
    here(text="a\nb\n")
    once = "context.counter('g', 'n')\n"
    once += "if key and not os.path.exists('tried'): os.mkdir('tried'); 1 / 0"
    flags = ["-map", once + "\nyield value, None", "-D", "mapred.map.max.attempts=2"]
    assert process("-input", "text", *flags, "-counters", "c.json").lines == ["a", "b"]
    assert os.path.exists("tried") and json.loads(Path("c.json").read_text())["g"] == {"n": 2}


def test_a_killed_worker_says_so(cli, here):
    here(text="a\n")
    result = cli("-input", "text", "-map", "os.kill(os.getpid(), 9)")
    assert result.code == 1 and "a worker was killed" in result.err


def unshared(*flags):
    works = (
        shutil.which("unshare") and not subprocess.run(["unshare", "-r", *flags, "true"]).returncode
    )
    return pytest.mark.skipif(not works, reason="needs Linux namespaces")


@unshared("-m")
@pytest.mark.parametrize("full", ["out", "tmp"])
def test_a_full_disk_says_so(process, here, full):
    folder = here({"text": "x\n", "out/_": "", "tmp/_": ""})
    small = f'mount -t tmpfs -o size=2m none {full} && "$@"; status=$?; ls -A {full}; exit $status'
    flags = [
        "-input",
        "text",
        "-output",
        "out/new",
        "-map",
        "for n in range(9999): yield n, os.urandom(999)",
    ]
    program = ["unshare", "-rm", "sh", "-c", small, "sh", *SPARKMR]
    result = process(*flags, program=program, env={"TMPDIR": str(folder / "tmp")})
    assert (result.code, result.out) == (1, "")
    assert "the disk is full" in result.err and len(result.err.splitlines()) < 6


@unshared("-un")
def test_a_host_name_that_does_not_resolve(process, here):
    here(text="a\n")
    alone = "import fcntl, os, socket, struct, sys; socket.sethostname('nowhere.invalid')\n"
    alone += "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 0x49))  # lo up\n"
    alone += "os.execv(sys.argv[1], sys.argv[1:])"
    program = ["unshare", "-run", sys.executable, "-c", alone, *SPARKMR]
    result = process("-input", "text", *COPY, "-quiet", program=program)
    assert (result.lines, result.err) == (["a"], "")
    assert "has ended" in process("stop", program=program).err


@pytest.mark.parametrize(
    ("java", "said"),
    [(None, "has no bin/java"), ("echo 'openjdk version \"1.8.0_392\"' >&2", "is Java 1.8.0_392")],
)
def test_no_java_or_an_old_one(process, here, java, said):
    folder = here(text="a\n")
    if java:
        here({"bin/java": f"#!/bin/sh\n{java}\nexit 1"})
        os.chmod("bin/java", 0o755)
    result = process("-input", "text", *COPY, env={"JAVA_HOME": str(folder)})
    assert result.code == 2 and said in result.err and re.search("install|add|-S", result.err)
    assert len(result.err.splitlines()) == 3


def test_pandas_is_not_imported(process, here):
    folder = here({"text": "a\n", "site/pandas.py": "import os; os.write(2, b'pandas!')"})
    flags = ["-input", "text", "-map", "yield 'pandas' in sys.modules, 1", "-reduce", "sum"]
    result = process(*flags, "-quiet", env={"PYTHONPATH": str(folder / "site")})
    assert (result.lines, result.err) == (["False\t1"], "")


def test_a_damaged_or_unusable_cache_is_harmless(process, here, tmp_path):
    here(text="a\n")
    assert process("-input", "text", *COPY).lines == ["a"]
    usual = cache.folder()
    assert usual.stat().st_mode & 0o077 == 0
    lending.stop()
    copy = shutil.copytree(
        usual, tmp_path / "cache/sparkmr", ignore=shutil.ignore_patterns("jvm-*")
    )
    for file in copy.iterdir():
        with open(file, "r+b") as damaged:
            damaged.seek(file.stat().st_size // 2)
            damaged.write(bytes(4096))
    for home in (copy.parent, "text"):
        result = process("-input", "text", *COPY, "-quiet", env={"XDG_CACHE_HOME": str(home)})
        assert (result.lines, result.err) == (["a"], "")
        assert process("stop", env={"XDG_CACHE_HOME": str(home)}).code == 0


def test_spark_submit_on_separate_executors(process, here):
    here(
        {
            "in/1": "b a\n",
            "in/2": "b\n",
            "stop.txt": "a",
            "helper.py": "def stop():\n    return open('stop.txt').read().split()",
            "job.py": "from sparkmr import *\n"
            "def words(key, line):\n    import helper\n"
            "    return [(w, 1) for w in line.split() if w not in helper.stop()]\n"
            "job = Job(Step(map=words, reduce='sum', reducers=2), Step(map=Command('tr b B')))",
        }
    )
    submit = [ROOT / "spark-submit.sh", "--master", "local-cluster[2,1,1024]", "--"]
    flags = ["run", "job.py", "-input", "in", "-files", "stop.txt", "-combinesplits", 0]
    assert "-output is required" in process(*flags, program=submit).err
    result = process(*flags, "-output", "out", program=submit)
    assert result.code == 0, result.err
    assert Path("out/part-00000").read_text() == "B\t2\n"


def test_spark_submits_options_and_the_sites_defaults_beat_ours(process, here):
    folder = here({"text": "123456789\n" * 4, "conf/spark-defaults.conf": f"{SPLIT_SIZE} 10\n"})
    flags = ["-input", "text", "-map", "yield os.getpid(), 1", "-numReduceTasks", 0]
    options = ["--master", "local[1]", "--conf", "spark.python.worker.reuse=false", "--"]
    submit = [ROOT / "spark-submit.sh", *options]
    site = {"SPARK_CONF_DIR": str(folder / "conf")}
    result = process(*flags, "-output", "out", program=submit, env=site)
    assert result.code == 0, result.err
    parts = [part.read_text() for part in Path("out").glob("part-*")]
    assert len(parts) == 4 and len({part.split()[0] for part in parts if part}) >= 3


def test_the_sites_defaults_beat_ours_in_a_local_run(process, here):
    site = f"{SPLIT_SIZE} 0\nspark.python.worker.reuse false\nspark.master yarn\n"
    folder = here({"in/1": "a\n", "in/2": "b\n", "in/3": "c\n", "conf/spark-defaults.conf": site})
    flags = ["-input", "in", "-map", "yield os.getpid(), 1", "-reduce", "sum"]
    assert len(process(*flags, env={"SPARK_CONF_DIR": str(folder / "conf")}).lines) == 3


@unshared("-m")
def test_overwrite_refuses_a_mount_point_before_the_work(process, here):
    here({"text": "a\n", "out/_SUCCESS": "", "host/_SUCCESS": ""})
    program = ["unshare", "-rm", "sh", "-c", 'mount --bind host out && "$@"', "sh", *SPARKMR]
    flags = ["-input", "text", "-output", "out", "-overwrite", "-map", "1 / 0"]
    result = process(*flags, program=program)
    assert result.code == 2 and "which is a mount point" in result.err


@linux
def test_a_jvm_with_too_little_memory_says_so(process, here):
    here(text="a\n")
    program = ["sh", "-c", 'ulimit -v 2000000; "$@"', "sh", *SPARKMR]
    result = process("-input", "text", *COPY, program=program)
    assert result.code == 1 and "ulimit -v allows 1,953 MB" in result.err


@linux
def test_the_users_collector_and_local_folders_are_used(process, here):
    folder = here({"text": "a\n" * 9999, "spill/_": ""})
    open_files = (
        "for n in os.listdir('/proc/self/fd'): yield os.path.realpath(f'/proc/self/fd/{n}'), 1"
    )
    flags = ["-input", "text", "-map", "yield 0, key", "-reduce", open_files, "-Dio.sort.mb=1k"]
    env = {"JAVA_TOOL_OPTIONS": "-XX:+UseG1GC", "SPARK_LOCAL_DIRS": str(folder / "spill")}
    spills = [line for line in process(*flags, env=env).lines if "(deleted)" in line]
    assert spills and all(line.startswith(f"{folder}/spill/") for line in spills)
