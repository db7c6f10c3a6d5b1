"""The JVM that a local run leaves for the next one."""

import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from sparkmr.spark.launch import cache
from sparkmr.spark.launch.kept import lending, needs
from tests.conftest import COPY, SPARKMR, plan_of
from tests.sockets import LOOPBACK, listeners
from tests.spark.launch.test_gateway import linux, unshared, wait_for

JOB = ["-input", "text", *COPY]
NOTICE = f"sparkmr: {lending.NOTICE}\n"

pytestmark = linux


def address_file(folder=None):
    return (folder or cache.folder()) / f"jvm-on-{os.uname().nodename}.json"


def idle(folder=None):
    """What the cache says of the idle JVM, or None."""
    file = address_file(folder)
    return json.loads(file.read_text()) if file.exists() else None


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.fixture
def kept(process, here):
    """The process number of an idle JVM, and a folder with a file named text."""
    here(text="a\n")
    assert process(*JOB).lines == ["a"]
    return idle()["pid"]


def test_one_run_leaves_a_jvm_the_next_uses_it_and_stop_ends_it(process, here):
    here(text="a\n")
    lending.stop()
    first = process(*JOB)  # This returns only once nothing holds its pipes.
    assert first.lines == ["a"] and first.err.count(NOTICE) == 1
    pid = idle()["pid"]

    second = process(*JOB)
    assert second.lines == ["a"] and NOTICE not in second.err
    assert process("-input", "text", "-map", "1 / 0").code == 1
    assert idle()["pid"] == pid and is_alive(pid)

    folder = Path(idle()["folder"])
    assert process("stop").err == "sparkmr: the JVM has ended\n"
    wait_for(lambda: not is_alive(pid))
    assert idle() is None and not folder.exists()
    assert process("stop").err == "sparkmr: no JVM was running\n"


def test_jvmreuse_1_neither_uses_nor_leaves_one(process, kept):
    before = address_file().stat().st_mtime_ns
    parent = "yield open(f'/proc/{os.getppid()}/stat').read().split()[3], None"
    result = process("-input", "text", "-map", parent, "-jvmreuse", "1")
    (own,) = map(int, result.lines)
    assert own != kept and not is_alive(own) and NOTICE not in result.err
    assert address_file().stat().st_mtime_ns == before


def test_nothing_passes_from_one_run_to_the_next(process, here, kept, monkeypatch):
    facts = "import helper\nhelper.calls.append(1)\n"
    facts += "yield (helper.name, len(helper.calls), open('note').read(), value), None\n"
    facts += "yield (os.environ.get('FIRST'), os.environ.get('SECOND')), None"
    for name in ("first", "second"):
        helper = f"name = {name!r}; calls = []"
        here({f"{name}/helper.py": helper, f"{name}/note": name, f"{name}/in": "x;y\n"})
    options = ["-input", "in", "-map", facts, "-numReduceTasks", "0"]

    monkeypatch.chdir("first")
    delimiter = ["-D", "spark.hadoop.textinputformat.record.delimiter=y\n"]
    first = process(*options, *delimiter, "-master", "local[1]", env={"FIRST": "s3cret"})
    monkeypatch.chdir("../second")
    second = process(*options, env={"SECOND": "2"})
    assert first.lines == ["first\t1\tfirst\tx;", "s3cret\t"]
    assert second.lines == ["second\t1\tsecond\tx;y", "\t2"]
    assert idle()["pid"] == kept
    assert os.readlink(f"/proc/{kept}/cwd") == idle()["folder"]


def test_the_jvm_holds_none_of_the_callers_variables_or_streams(process, here):
    here(text="a\n")
    lending.stop()
    assert process(*JOB, env={"TOKEN": "s3cret"}).code == 0
    pid = idle()["pid"]
    assert b"s3cret" not in Path(f"/proc/{pid}/environ").read_bytes()
    streams = [os.readlink(f"/proc/{pid}/fd/{number}") for number in range(3)]
    assert streams == [f"{idle()['folder']}/lifeline", "/dev/null", "/dev/null"]
    assert os.getsid(pid) == pid


def test_another_umask_gets_another_jvm(process, kept):
    program = ["sh", "-c", 'umask 027; "$@"', "sh", *SPARKMR]
    assert process(*JOB, "-output", "out", program=program).code == 0
    assert Path("out/part-r-00000").stat().st_mode & 0o777 == 0o640
    wait_for(lambda: not is_alive(kept))
    assert idle()["pid"] != kept


def test_only_its_owner_can_reach_it(kept):
    for path in (cache.folder(), address_file(), Path(idle()["folder"])):
        assert path.stat().st_mode & 0o077 == 0
    addresses = listeners([kept])
    assert addresses and all(address.endswith(LOOPBACK) for address in addresses)
    with socket.create_connection(("127.0.0.1", idle()["port"])) as without_secret:
        without_secret.sendall(b"c\nz:java.lang.System\nnanoTime\ne\n")
        assert b"Authentication error" in without_secret.recv(1000)


def test_a_run_that_finds_it_busy_starts_its_own_and_stop_waits_for_the_job(process, kept):
    waiting = "open('started', 'w')\nwhile not os.path.exists('go'): time.sleep(0.05)\nyield 1, 2"
    words = [*SPARKMR, "-input", "text", "-map", waiting, "-quiet"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as job:
        try:
            wait_for(Path("started").exists)
            other = process(*JOB)
            assert other.lines == ["a"] and NOTICE not in other.err
            assert "will end when its job does" in process("stop").err
            assert is_alive(kept)
        finally:
            Path("go").touch()
        assert job.stdout.read() == b"1\t2\n"
    wait_for(lambda: not is_alive(kept))
    assert job.returncode == 0 and idle() is None


@pytest.mark.parametrize("harm", ["killed", "hung", "address damaged"])
def test_a_jvm_that_is_of_no_use_is_replaced_with_no_error(process, kept, harm):
    if harm == "address damaged":
        address_file().write_text("{")
    else:
        os.kill(kept, signal.SIGKILL if harm == "killed" else signal.SIGSTOP)
    result = process(*JOB, "-quiet")
    assert (result.lines, result.err) == (["a"], "")
    wait_for(lambda: not is_alive(kept))
    assert is_alive(idle()["pid"])


def test_it_ends_by_itself_when_it_has_been_idle(kept, monkeypatch):
    monkeypatch.setattr(lending, "IDLE_MINUTES", 0)
    with lending.borrow(for_job=False) as loan:
        loan.is_fit_to_keep = True
    wait_for(lambda: not is_alive(loan.jvm.pid))
    assert not os.path.exists(loan.jvm.folder)


def test_the_python_api_uses_it(process, kept):
    script = (
        "from sparkmr import *\njob = Job(Step(map=lambda _, line: [(line, 1)], reduce='sum'))\n"
    )
    script += "print(job.collect('text'), job.collect('text'))"
    before = address_file().stat().st_mtime_ns
    result = process("-c", script, program=[sys.executable])
    assert (result.lines, result.err) == (["[('a', 1)] [('a', 1)]"], "")
    assert idle()["pid"] == kept and address_file().stat().st_mtime_ns > before


FORKING = """
import os, threading, time
from sparkmr import Job, Step

def wait_for_fork(key, line):
    open("started", "w")
    while not os.path.exists("forked"):
        time.sleep(0.05)
    yield line, 1

def fork_during_the_job():
    while not os.path.exists("started"):
        time.sleep(0.05)
    if os.fork() == 0:
        os.read(parent_is_alive, 1)
        os._exit(0)
    open("forked", "w")

parent_is_alive, end_of_child = os.pipe()
threading.Thread(target=fork_during_the_job).start()
print(Job(Step(map=wait_for_fork)).collect("text"))
os.system(os.environ["SPARKMR"] + " stop")
os.write(end_of_child, b".")
"""


def test_a_fork_of_the_caller_holds_up_neither_the_run_nor_the_jvm(process, kept):
    env = {"SPARKMR": shlex.join(SPARKMR), "PYTHONWARNINGS": "ignore"}
    result = process("-c", FORKING, program=[sys.executable], env=env)
    assert (result.lines, result.err) == (["[('a', 1)]"], "sparkmr: the JVM has ended\n")


def test_the_first_jvm_writes_the_archive_as_it_ends(process, here):
    folder = here({"text": "a\n", "conf/core-site.xml": "<configuration/>"})
    env = {"XDG_CACHE_HOME": str(folder / "cache"), "HADOOP_CONF_DIR": str(folder / "conf")}
    (folder / "cache/sparkmr").mkdir(0o700, parents=True)
    for jar in cache.folder().glob("*.jar"):
        shutil.copy(jar, folder / "cache/sparkmr")

    def starts_from_archive():
        assert process(*JOB, env=env).lines == ["a"]
        maps = Path(f"/proc/{idle(folder / 'cache/sparkmr')['pid']}/maps").read_text()
        assert process("stop", env=env).code == 0
        return any("/cache/sparkmr/" in line and ".jsa" in line for line in maps.splitlines())

    assert not starts_from_archive()
    assert starts_from_archive()


@unshared("-m")
@pytest.mark.parametrize("options", ["size=64m", "noexec"])
def test_no_archive_is_written_to_an_unfit_disk(process, here, options):
    folder = here({"text": "a\n", "cache/_": ""})
    script = f'mount -t tmpfs -o {options} none cache && "$@" -input text -map pass && "$@" stop'
    program = ["unshare", "-rm", "sh", "-c", f"{script} && ls cache/sparkmr", "sh", *SPARKMR]
    names = process(program=program, env={"XDG_CACHE_HOME": str(folder / "cache")}).lines
    assert names and not any(name.endswith(".jsa") for name in names)


@unshared("-m")
def test_a_full_disk_gets_its_space_back_at_once(process, here):
    here({"text": "a line\n" * 100_000, "small/_": ""})
    script = 'mount -t tmpfs -o size=256k none small; "$@"; umount small && echo free'
    program = ["unshare", "-rm", "sh", "-c", script, "sh", *SPARKMR]
    result = process(*JOB, "-output", "small/out", program=program)
    assert result.lines == ["free"] and "the disk is full" in result.err


@pytest.mark.parametrize(
    ("words", "keeps"),
    [
        ([], True),
        (["-master", "local[1]", "-D", "mapreduce.job.name=x", "-D", "my.option=1"], True),
        (["-output", "hdfs://localhost:9000/out"], True),
        (["-jvmreuse", "1"], False),
        (["-verbose"], False),
        (["-master", "local-cluster[2,1,1024]"], False),
        (["-master", "spark://host:7077"], False),
        (["-D", "spark.driver.memory=8g"], False),
        (["-D", "hadoop.security.authentication=Kerberos"], False),
        (["-D", "fs.key=${env.KEY}"], False),
        (["-output", "s3a://bucket/out"], False),
        (["-checkpoint", "gs://bucket/steps"], False),
        (["-libjars", "a.py"], True),
        (["-libjars", "a.py,b.jar"], False),
    ],
)
def test_which_settings_need_a_jvm_of_their_own(here, no_site, words, keeps):
    here({"text": "a\n", "a.py": "", "b.jar": ""})
    assert plan_of(*JOB, *words).spark.keeps_jvm == keeps


@pytest.mark.parametrize(
    "name",
    ["JAVA_TOOL_OPTIONS", "SPARK_CONF_DIR", "SPARK_DIST_CLASSPATH", "HADOOP_TOKEN_FILE_LOCATION"],
)
def test_which_variables_need_a_jvm_of_their_own(monkeypatch, name):
    assert needs.of_this_process()
    monkeypatch.setenv(name, "something")
    assert needs.of_this_process() is None


def test_a_jvm_is_outdated_when_the_sites_settings_change(here, monkeypatch):
    here({"conf/core-site.xml": "<configuration/>"})
    monkeypatch.setenv("HADOOP_CONF_DIR", "conf")
    before = needs.of_this_process()
    monkeypatch.setenv("UNRELATED", "1")
    assert needs.of_this_process() == before
    here({"conf/hdfs-site.xml": "<configuration/>"})
    assert needs.of_this_process().identity != before.identity
    here({"conf/hdfs-site.xml": "<configuration>kerberos</configuration>"})
    assert needs.of_this_process() is None
