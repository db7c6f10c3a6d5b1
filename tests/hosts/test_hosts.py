"""A cluster of several hosts that share no disk."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pyarrow
import pytest

from tests.cluster.minicluster import write_xml
from tests.conftest import ROOT
from tests.hosts import cluster
from tests.hosts.cluster import OLDEST_SPARK, finish, wait_for
from tests.hosts.conftest import JOBS, MODES, SAMPLES, WORDS, output_for
from tests.hosts.network import EDGE, MASTER, SITE, WORKERS

CLIENT = [*MODES["client"], "--"]
ON_EVERY_WORKER = ["-D", "spark.executor.instances=3"]
NUMBERS = "".join(f"{n:07}\n" for n in range(6000))


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    numbers = tmp_path_factory.mktemp("input") / "numbers"
    numbers.write_text(NUMBERS)
    with cluster.running(is_secured=False) as started:
        assert started.fs("-put", SAMPLES / "books", SAMPLES / "air", numbers, ".").code == 0
        yield started


@pytest.fixture(autouse=True)
def _no_marks(hosts, here):
    """Tasks and tests signal to each other through files in the workers' /tmp."""
    here()
    for mark in hosts.files("tmp/mark-*"):
        mark.unlink()


@pytest.fixture
def own_spark_conf(hosts, here):
    """An environment whose SPARK_CONF_DIR is ./site, and so has none of Hadoop's files."""
    here({"site/spark-defaults.conf": (hosts.root / "conf/spark-defaults.conf").read_text()})
    return hosts.env | {"SPARK_CONF_DIR": os.path.abspath("site")}


def test_a_worker_sees_none_of_our_files(hosts):
    Path("ours").touch()
    look = 'for path; do ! [ -e "$path" ] || echo "$path"; done; ! touch /etc/written 2>&-'
    ours = [ROOT / "README.md", Path(sys.prefix, "pyvenv.cfg"), os.path.abspath("ours"), hosts.root]
    seen = hosts.hosts[WORKERS[0]].run("sh", "-c", look, "sh", *ours, capture_output=True)
    assert seen.stdout == b""


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("job", JOBS)
def test_the_same_bytes_as_a_local_run(same_as_here, job, mode):
    same_as_here(job, MODES[mode])


def test_spark_3_5(hosts, same_as_here):
    jars = f"spark.yarn.jars=local:{SITE}/oldest-spark/jars/*"
    env = hosts.env | {"SPARK_HOME": str(OLDEST_SPARK)}
    same_as_here("streaming", [*MODES["cluster"], "--conf", jars], env=env)
    logs = hosts.files(f"logs/{hosts.applications()[-1]['id']}/*/stderr")
    assert any("Running Spark version 3.5" in log.read_text() for log in logs)


def test_a_site_that_is_set_up_in_spark_env_and_logs_little(
    hosts, same_as_here, here, own_spark_conf
):
    here(
        {
            "site/spark-env.sh": f"export HADOOP_CONF_DIR={SITE}/conf\n",
            "site/log4j2.properties": "rootLogger.level=warn\n",
        }
    )
    env = own_spark_conf | {"SPARK_HOME": f"{SITE}/spark"}
    del env["HADOOP_CONF_DIR"]
    same_as_here("snippets", MODES["cluster"], "-verbose", env=env)
    assert hosts.hidden_on_hdfs() == []


def test_jt_and_fs_name_a_cluster_that_is_not_configured(hosts, same_as_here, here, own_spark_conf):
    here(table="on the default file system\n")
    assert hosts.fs("-moveFromLocal", "table", ".").code == 0
    env = {name: value for name, value in own_spark_conf.items() if name != "HADOOP_CONF_DIR"}
    named = ["-jt", f"{MASTER}:8032", "-fs", f"hdfs://{MASTER}:8020", "-cacheFile", "table#t"]
    check = ["-setup", "assert 'default' in open('t').read()"]
    same_as_here("snippets", MODES["cluster"], *named, *check, env=env)


# A worker's first task of the phase passes, so that it has output to lose. Its second one waits.
KILLED_JOB = """
import os, time
from sparkmr import Job, Step

class Phase:
    def __init__(self, context):
        if context.conf["hold.in"] == self.name and "CONTAINER_ID" in os.environ:
            if os.path.exists("/tmp/mark-passed"):
                open("/tmp/mark-waiting", "w").close()
                while not os.path.exists("/tmp/mark-go"):
                    time.sleep(0.1)
            open("/tmp/mark-passed", "w").close()

class Map(Phase):
    name = "map"

    def __call__(self, key, line, context):
        context.counter("seen", "lines")
        yield int(line) % 50, line

class Reduce(Phase):
    name = "reduce"

    def __call__(self, key, lines, context):
        context.counter("seen", "keys")
        yield key, " ".join(lines)

job = Job(Step(map=Map, reduce=Reduce, reducers=8, setup_per_task=True))
"""


@pytest.mark.parametrize(("phase", "mode"), [("map", "cluster"), ("reduce", "client")])
def test_a_killed_host_changes_neither_the_bytes_nor_the_counters(
    hosts, process, here, request, phase, mode
):
    here({"killed.py": KILLED_JOB, "numbers": NUMBERS})
    job = ["run", "killed.py", "-input", "numbers", "-D", f"hold.in={phase}"]
    job += ["-combinesplits", "6000"]
    out = output_for(request)
    flags = [*ON_EVERY_WORKER, "-output", out, "-counters", "there.json"]
    running = hosts.start(*MODES[mode], "--", *job, *flags)
    wait_for(lambda: len(hosts.files("tmp/mark-waiting")) == len(WORKERS), running)
    # In cluster mode the application's master is the driver, and the job cannot outlive that.
    master = hosts.applications()[-1]["amHostHttpAddress"].partition(":")[0]
    victim = master if mode == "client" else next(name for name in WORKERS if name != master)
    hosts.hosts[victim].stop()
    for name in WORKERS:
        (hosts.hosts[name].tmp / "mark-go").touch()
    there = finish(running)
    hosts.revive(victim)

    assert there.code == 0, there.err
    local = process(*job, "-counters", "here.json")
    assert hosts.fs("-cat", f"{out}/part-*").lines == local.lines
    counters = [json.loads(Path(f"{place}.json").read_text()) for place in ("there", "here")]
    for each in counters:
        del each["Job Counters"]["Launched map tasks"]  # That depends on the cores and the blocks.
    assert counters[0] == counters[1] and counters[0]["seen"] == {"keys": 50, "lines": 6000}


@pytest.mark.parametrize("layout", ["blocks", "files"])
def test_packed_splits_are_read_where_their_blocks_are(hosts, process, here, layout):
    """A key's values must still come in the input's order."""
    lines = [f"{n:<8191}\n" for n in range(20 * 128)]
    if layout == "blocks":
        here({"blocks/all": "".join(lines)})
    else:
        here({f"files/{n:02}": "".join(lines[n * 128 : (n + 1) * 128]) for n in range(20)})
    one_replica = ["-D", "dfs.replication=1", "-D", "dfs.blocksize=1m"]
    assert hosts.fs(*one_replica, "-put", layout, ".").code == 0

    mapper = """
        context.counter(context.input_file, f'{key >> 20} {socket.gethostname()}', len(value) + 1)
        yield int(value) % 7, [int(value)]"""
    join = "yield key, [n for part in values for n in part]"
    job = ["-input", layout, "-map", mapper, "-reduce", join]
    job += ["-combine", join] if layout == "files" else []
    flags = [*ON_EVERY_WORKER, "-D", "mapreduce.job.maps=3", "-counters", "counted.json"]
    there = hosts.run("sparkmr", "-master", "yarn", *job, *flags, "-D", "spark.locality.wait=20s")
    assert there.lines == process(*job).lines

    counters = json.loads(Path("counted.json").read_text())
    files = [group for group in counters if group.startswith("hdfs:")]
    read_locally = 0
    for file, hosts_of_blocks in zip(files, hosts.block_hosts(files)):
        for name, size in counters[file].items():
            block, reader = name.split()
            read_locally += size if [reader] == hosts_of_blocks[int(block)] else 0
    assert read_locally >= 0.8 * 20 * 2**20


def test_under_dynamic_allocation_the_job_is_cut_for_the_cores_that_it_can_get(hosts, here):
    here(large=("x" * 1023 + "\n") * 13_000)
    assert hosts.fs("-put", "large", ".").code == 0
    settings = ["enabled=true", "shuffleTracking.enabled=true", "maxExecutors=3"]
    flags = [word for each in settings for word in ("-D", f"spark.dynamicAllocation.{each}")]
    flags += ["-D", "spark.executor.instances=1", "-D", "spark.executor.cores=2"]
    flags += ["-D", "mapreduce.map.memory.mb=1024"]
    flags += ["-map", "yield key % 5, 1", "-reduce", "sum", "-counters", "counted.json"]
    result = hosts.run("sparkmr", "-master", "yarn", "-input", "large", *flags)
    assert result.lines == [f"{key}\t2600" for key in range(5)]
    assert json.loads(Path("counted.json").read_text())["Job Counters"]["Launched map tasks"] == 6


def test_spills_and_the_drivers_files_are_in_the_containers_folders(hosts):
    look = """
        for link in glob.glob('/proc/self/fd/*'):
            with contextlib.suppress(OSError):
                if (path := os.readlink(link)).endswith('(deleted)'): yield 'spill', path
        yield 'tmp', [name for name in os.listdir('/tmp') if re.match('tmp|spark|python', name)]
        yield 'folder', os.getcwd()"""
    job = ["-input", "numbers", "-map", "yield 0, value * 20", "-reduce", look]
    flags = ["-D", "mapreduce.task.io.sort.mb=100k", "-output", "spilled"]
    running = hosts.start(*MODES["cluster"], "--", *job, *flags)
    seen = set()
    while running.poll() is None:
        seen.update(hosts.files("tmp/sparkmr*"), hosts.files("tmp/tmp*"))
        with suppress(subprocess.TimeoutExpired):
            running.wait(0.2)
    assert finish(running).code == 0 and seen == set()
    found = [line.split("\t") for line in hosts.fs("-cat", "spilled/part-*").lines]
    places = [path for kind, path in found if kind != "tmp"]
    assert "spill" in dict(found) and dict(found)["tmp"] == "[]"
    assert all(re.match(rf"{SITE}/data/.*/appcache/application_", place) for place in places)


def test_encryption_that_only_the_sites_spark_knows_of_is_refused(hosts, here, own_spark_conf):
    here({"site/spark-env.sh": "SPARK_SUBMIT_OPTS+=' -Dspark.io.encryption.enabled=true'\n"})
    result = hosts.run(*CLIENT, "-input", "books", "-output", "clear", *WORDS, env=own_spark_conf)
    assert result.code == 2 and "spark.io.encryption.enabled" in result.err


def command_lines():
    lines = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            lines.append(file.read_bytes())
    return lines


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("ending", ["failure", "ctrl-c"])
def test_a_job_that_ends_early_leaves_no_hidden_folder_and_shows_no_secret(
    hosts, request, ending, mode
):
    secret = os.urandom(8).hex()
    write_xml(Path("job.xml"), {"db.password": secret, "spark.hadoop.store.secret.key": secret})
    mapper = """
        yield value * 100_000, 1
        if key:
            open('/tmp/mark-waiting', 'w').close()
            while not os.path.exists('/tmp/mark-go'): time.sleep(0.1)
            raise ValueError('cannot log in with ' + context.conf['db.password'])"""
    out = output_for(request)
    flags = ["-input", "books", "-output", f"{out}/out", "-conf", "job.xml", "-verbose"]
    flags += ["-map", mapper, "-numReduceTasks", 0, "-D", "mapreduce.map.maxattempts=1"]
    with open("log", "wb") as log:
        running = hosts.start(*MODES[mode], "--", *flags, stderr=log)
    wait_for(lambda: hosts.files("tmp/mark-waiting"), running)
    shown = command_lines()
    assert any(b"YarnCoarseGrainedExecutorBackend" in line for line in shown)
    if ending == "failure":
        for name in WORKERS:
            (hosts.hosts[name].tmp / "mark-go").touch()
    else:
        running.send_signal(signal.SIGINT)

    assert finish(running).code == {"failure": 1, "ctrl-c": 130}[ending]
    assert ("cannot log in with ***" in Path("log").read_text()) == (ending == "failure")
    assert hosts.applications()[-1]["state"] in ("FINISHED", "KILLED", "FAILED")
    assert hosts.hidden_on_hdfs() == [] and hosts.fs("-ls", "-C", out).lines == []
    logs = [Path("log"), *hosts.files("logs/*/*/*"), *hosts.root.glob("*.log")]
    assert [log for log in logs if secret.encode() in log.read_bytes()] == []
    assert [line for line in shown if secret.encode() in line] == []


@pytest.mark.parametrize("unreachable", ["input", "output"])
def test_executors_that_cannot_reach_the_drivers_disk(hosts, here, unreachable):
    paths = {"input": "books", "output": "never"}
    paths[unreachable] = f"file:{here(input='a') / unreachable}"
    flags = [
        "-input",
        paths["input"],
        "-output",
        paths["output"],
        "-D",
        "spark.executor.instances=1",
    ]
    result = hosts.run(*CLIENT, *flags, *WORDS)
    assert result.code == 1 and "a file system that every node shares" in result.err
    assert os.listdir() == ["input"] and hosts.fs("-test", "-e", "never").code == 1


def test_a_standalone_master(hosts, tmp_path):
    """It has no file system of its own, and its workers are told which Python to run."""
    spark_class = ["env", f"SPARK_HOME={SITE}/spark", "SPARK_SCALA_VERSION=2.13", "bash"]
    spark_class.append(f"{SITE}/spark/bin/spark-class")
    url = f"spark://{MASTER}:7077"
    daemons = []

    def start(host, words, ready):
        """Start a daemon, and wait until its log has the words that show it to be ready."""
        log = tmp_path / f"{host}.log"
        with open(log, "wb") as stream:
            command = [*hosts.hosts[host].launcher, *spark_class, *words]
            daemon = subprocess.Popen(command, stdout=stream, stderr=stream, start_new_session=True)
        daemons.append(daemon)
        wait_for(lambda: ready in log.read_text(), daemon)

    try:
        start(MASTER, ["org.apache.spark.deploy.master.Master"], ready="New state: ALIVE")
        worker = ["org.apache.spark.deploy.worker.Worker", "-d", f"{SITE}/work", url]
        start(WORKERS[0], worker, ready="Successfully registered with master")
        job = ["sparkmr", "-master", url, "-D", f"spark.driver.host={EDGE}", "-reduce", "max"]
        job += ["-input", f"hdfs://{MASTER}:8020/user/analyst/books", "-map", "yield sys.prefix, 1"]
        assert hosts.run(*job).lines == [f"{SITE}/python\t1"]
        result = hosts.run(*job, "-fs", "local")
        assert result.code == 1 and "a file system that every node shares" in result.err
    finally:
        for daemon in daemons:
            os.killpg(daemon.pid, signal.SIGKILL)
            daemon.wait()


TO_PARQUET = ["-input", "books", *WORDS, "-outputformat", "parquet"]
WHOSE_PYARROW = ["-inputformat", "parquet", "-setup", "import pyarrow", "-reduce", "sum"]
WHOSE_PYARROW += ["-map", "yield pyarrow.__file__, value['value']"]


@pytest.fixture
def on_the_nodes(hosts):
    """The place of pyarrow in the nodes' own Python, where there is none before or after."""
    (site_packages,) = hosts.root.glob("python/lib/python*/site-packages")
    yield site_packages / "pyarrow"
    shutil.rmtree(site_packages / "pyarrow", ignore_errors=True)


def test_nodes_get_our_pyarrow_unless_they_have_their_own(hosts, on_the_nodes):
    written = hosts.run(*MODES["cluster"], "--", *TO_PARQUET, "-output", "counted-words")
    assert written.code == 0, written.err
    job = ["sparkmr", "-master", "yarn", "-input", "counted-words", *WHOSE_PYARROW]
    (line,) = hosts.run(*job).lines
    place, words = line.split("\t")
    assert "sparkmr-packages" in place
    assert int(words) == sum(len(book.read_text().split()) for book in SAMPLES.glob("books/*"))

    shutil.copytree(Path(pyarrow.__file__).parent, on_the_nodes)
    (line,) = hosts.run(*job).lines
    assert line.startswith(f"{SITE}/python/") and line.endswith(f"\t{words}")


def test_a_pyarrow_that_does_not_fit_the_nodes_fails_before_any_task(hosts, here, on_the_nodes):
    for_another_python = shutil.ignore_patterns("*.so*")
    shutil.copytree(Path(pyarrow.__file__).parent, "ours/pyarrow", ignore=for_another_python)
    env = hosts.env | {"PYTHONPATH": os.path.abspath("ours")}
    result = hosts.run(*MODES["cluster"], "--", *TO_PARQUET, "-output", "unfit", env=env)
    assert result.code != 0 and "cannot import pyarrow" in result.err
    assert "--archives" in result.err

    on_the_nodes.mkdir()
    (on_the_nodes / "__init__.py").write_text("__version__ = '9.0.0'")
    driver = f"-Dspark.pyspark.driver.python={sys.executable}"
    result = hosts.run(*CLIENT, *TO_PARQUET, "-output", "unfit", driver)
    assert "an executor's Python" in result.err and "older than 21" in result.err
    assert "map:" not in result.err and hosts.hidden_on_hdfs() == []
