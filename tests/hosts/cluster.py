"""HDFS and YARN on a master and three workers, and commands that a user runs on the edge."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlparse

from tests.cluster import minicluster
from tests.cluster.minicluster import Daemons
from tests.conftest import ROOT, Result
from tests.hosts import kerberos
from tests.hosts.network import EDGE, HOSTS_FILE, MASTER, SITE, WORKERS, Host

USER = "analyst"
GATEWAY = "gateway"
"""A service that may act for any user."""

OLDEST_SPARK = next(ROOT.glob(".venv-oldest/lib/*/site-packages/pyspark"), None)
"""`make test-hosts` installs it."""

_HADOOP_SITE = {
    "test.users": f"{USER},{GATEWAY}",
    "fs.defaultFS": f"hdfs://{MASTER}:8020",
    "yarn.resourcemanager.hostname": MASTER,
    "yarn.nodemanager.resource.memory-mb": "4096",
    "yarn.nodemanager.address": "0.0.0.0:8041",
    # A host may be lost, and that should be noticed in seconds.
    "dfs.replication": "2",
    "dfs.heartbeat.interval": "1",
    "dfs.namenode.stale.datanode.interval": "5000",
    "dfs.namenode.avoid.read.stale.datanode": "true",
    "dfs.namenode.avoid.write.stale.datanode": "true",
    "yarn.nm.liveness-monitor.expiry-interval-ms": "12000",
}

_SPARK_DEFAULTS = {
    "spark.yarn.jars": f"local:{SITE}/spark/jars/*",
    "spark.sparkmr.overheadPerCore": "2048",  # So no two executors fit on one worker.
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.shuffle.io.maxRetries": "0",
}


class Cluster:
    def __init__(self, root: Path, is_secured: bool, at_end: ExitStack) -> None:
        self.root = root
        self.hosts: dict[str, Host] = {}
        self._at_end = at_end
        self._shared = self._install(is_secured)
        for name in (EDGE, MASTER, *WORKERS):
            self._start_host(name)
        if is_secured:
            kerberos.start_realm(self.hosts[MASTER], root, [USER, GATEWAY])
        self._start_daemons([MASTER])
        self._start_daemons(WORKERS)

        self.env = minicluster.environment(Path(sys.executable))
        """The environment of a user on the edge."""
        self.env |= {"HADOOP_CONF_DIR": f"{SITE}/conf", "SPARK_CONF_DIR": f"{SITE}/conf"}
        if is_secured:
            self.env["KRB5CCNAME"] = str(root / "no-ticket")
        else:
            self.env["HADOOP_USER_NAME"] = USER

    def start(self, *words, env=None, **options) -> subprocess.Popen:
        """Start a command on the edge, in the current folder."""
        command = [*self.hosts[EDGE].launcher, "env", "-C", os.getcwd(), *map(str, words)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=env or self.env, **(pipes | options))

    def run(self, *words, env=None, input=b"") -> Result:
        return finish(self.start(*words, env=env), input)

    def fs(self, *words) -> Result:
        return self.run("sparkmr", "fs", *words)

    def hidden_on_hdfs(self) -> list[str]:
        """Return the hidden files and folders, but for the one that Spark stages jobs in."""
        paths = self.fs("-ls", "-R", "-C", f"/user/{USER}").lines
        return [path for path in paths if re.search(r"/\.sparkmr-(?!files)|/\.sparkStaging/", path)]

    def files(self, pattern: str) -> list[Path]:
        """Return what matches in the workers' own folders."""
        return [path for name in WORKERS for path in self.hosts[name].folder.glob(pattern)]

    def revive(self, name: str) -> None:
        """Start a worker again that was stopped."""
        self._start_host(name)
        self._start_daemons([name])

    def applications(self) -> list[dict]:
        """Return what the ResourceManager says of each application, oldest first."""
        (reply,) = self._ask_master(8088, "ws/v1/cluster/apps?")
        return sorted(reply["apps"].get("app", []), key=lambda app: app["id"])

    def block_hosts(self, uris: list[str]) -> list[list[list[str]]]:
        """Return what the NameNode says: for each file, for each block, the hosts that have it."""
        paths = [f"webhdfs/v1{urlparse(uri).path}?op=GETFILEBLOCKLOCATIONS&" for uri in uris]
        replies = self._ask_master(9870, *paths)
        return [[block["hosts"] for block in r["BlockLocations"]["BlockLocation"]] for r in replies]

    def _ask_master(self, port: int, *paths: str) -> list[dict]:
        """Return the JSON at each path, which is fetched from inside the network."""
        program = "import sys, urllib.request as r; direct = r.build_opener(r.ProxyHandler({}))\n"
        program += "for url in sys.argv[1:]: print(direct.open(url).read().decode().strip())"
        urls = [f"http://{MASTER}:{port}/{path}user.name={USER}" for path in paths]
        return list(map(json.loads, self.run(sys.executable, "-c", program, *urls).lines))

    def _install(self, is_secured: bool) -> dict[Path, Path]:
        """Write the configuration, and return all that is installed on each host, by its place."""
        site = _HADOOP_SITE | (kerberos.HADOOP_SITE if is_secured else {})
        minicluster.write_conf(self.root / "conf", SITE, site, _SPARK_DEFAULTS)
        (self.root / "hosts").write_text(HOSTS_FILE)
        (self.root / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
        (self.root / "krb5.conf").write_text(kerberos.KRB5_CONF)
        (self.root / "daemons").mkdir()
        for name in ("Daemons.java", "log4j2.properties"):
            shutil.copy(minicluster.HERE / name, self.root / "daemons")
        # A node has Python and nothing else, so a job works only if it ships what it imports.
        venv.create(self.root / "python", symlinks=True)

        shared = {SITE / name: self.root / name for name in ("conf", "daemons", "python")}
        for name in ("hosts", "nsswitch.conf", "krb5.conf"):
            shared[Path("/etc", name)] = self.root / name
        shared[SITE / "hadoop"] = minicluster.fetch_jars()
        shared[SITE / "spark"] = minicluster.SPARK_HOME
        shared[SITE / "oldest-spark"] = OLDEST_SPARK
        return shared

    def _start_host(self, name: str) -> None:
        edge = None if name == EDGE else self.hosts[EDGE]
        self.hosts[name] = Host(name, self.root / name, self._shared, edge)
        self._at_end.callback(self.hosts[name].stop)

    def _start_daemons(self, names: list[str]) -> None:
        code = [SITE / "daemons", SITE / "hadoop", SITE / "spark/jars"]
        started = []
        for name in names:
            role = "master" if name == MASTER else "worker"
            log = self.root / f"{name}.log"
            started.append(Daemons([role], self.hosts[name].launcher, SITE, code, log))
            self._at_end.callback(started[-1].stop)
        for daemons in started:
            daemons.wait_until_up()


@contextmanager
def running(is_secured: bool) -> Iterator[Cluster]:
    """Run a cluster in a temporary folder, for the length of the block."""
    root = Path(tempfile.mkdtemp(prefix="hosts-")).resolve()
    # This deletes the folder once its pipe closes, which it does even if this process is killed.
    janitor = ["sh", "-c", 'read _; sleep 1; rm -rf "$0"', root]
    with (
        subprocess.Popen(janitor, stdin=subprocess.PIPE, start_new_session=True),
        ExitStack() as at_end,
    ):
        yield Cluster(root, is_secured, at_end)


def finish(process: subprocess.Popen, input: bytes = b"") -> Result:
    try:
        out, err = process.communicate(input, timeout=400)
    finally:
        process.kill()
    return Result.of(process.returncode, out, err or b"")


def wait_for(condition, process: subprocess.Popen):
    """Return the first true value of `condition()`, which must come while the process runs."""
    deadline = time.monotonic() + 300
    while not (value := condition()):
        assert process.poll() is None and time.monotonic() < deadline, finish(process).err
        time.sleep(0.2)
    return value
