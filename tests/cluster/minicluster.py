"""Real HDFS and YARN on loopback: `python -m tests.cluster.minicluster`, and Ctrl-C to stop."""

import getpass
import hashlib
import os
import select
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pyspark

HERE = Path(__file__).resolve().parent
SPARK_HOME = Path(pyspark.__file__).parent
JARS = SPARK_HOME / "jars"
LOOPBACK = "127.0.0.1"
START_SECONDS = 180
KEY_PROVIDER = "hadoop.security.key.provider.path"
KEYS = ("first", "second")
"""The names of the keys that encryption zones can use."""

# These JVMs live for seconds and share few cores, so the optimising compiler never pays off.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"

# Every daemon and client reads these. ${test.folder} is where the host keeps its files.
SITE = {
    "hadoop.tmp.dir": "${test.folder}/data",
    "dfs.replication": "1",
    # The default of 1 MB would need large files to test input of several blocks.
    "dfs.namenode.fs-limits.min-block-size": "512",
    # Closing a file waits this long whenever the DataNode's report is not in yet.
    "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "20",
    "dfs.client.block.write.locateFollowingBlock.retries": "10",
    # Not admin-env, which appends to the SPARK_LOCAL_IP that the AM passes on to executors.
    "yarn.nodemanager.env-whitelist": "JAVA_HOME,LANG,TZ,SPARK_LOCAL_IP",
    "yarn.nodemanager.log-dirs": "${test.folder}/logs",
    "yarn.nodemanager.resource.memory-mb": "8192",
    "yarn.nodemanager.pmem-check-enabled": "false",
    "yarn.nodemanager.vmem-check-enabled": "false",
    "yarn.nodemanager.container-monitor.enabled": "false",
    "yarn.scheduler.minimum-allocation-mb": "128",
    # The minicluster jar has no capacity-scheduler.xml, and so no queue.
    "yarn.scheduler.capacity.root.queues": "default",
    "yarn.scheduler.capacity.root.default.capacity": "100",
    # With either default, applications can wait in ACCEPTED for ever.
    "yarn.scheduler.capacity.maximum-am-resource-percent": "1",
    "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
    # Containers are granted on heartbeats.
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "200",
    "yarn.client.application-client-protocol.poll-interval-ms": "50",
    # A client of a stopped cluster would otherwise retry for 15 minutes.
    "yarn.resourcemanager.connect.max-wait.ms": "2000",
    "yarn.resourcemanager.connect.retry-interval.ms": "1000",
}

ON_LOOPBACK = {
    "dfs.datanode.hostname": "localhost",
    "dfs.namenode.http-address": f"{LOOPBACK}:0",
    "dfs.datanode.address": f"{LOOPBACK}:0",
    "dfs.datanode.http.address": f"{LOOPBACK}:0",
    "dfs.datanode.ipc.address": f"{LOOPBACK}:0",
    "yarn.resourcemanager.hostname": "localhost",
    "yarn.resourcemanager.admin.address": "localhost:0",
    "yarn.nodemanager.hostname": "localhost",
    "yarn.nodemanager.localizer.address": "localhost:0",
    "yarn.nodemanager.webapp.address": "localhost:0",
    # `yarn logs` reads the copy in HDFS; the local one is easier to search.
    "yarn.log-aggregation-enable": "true",
    "yarn.log-aggregation.enable-local-cleanup": "false",
    "yarn.nodemanager.remote-app-log-dir": "/app-logs",
}

SPARK_DEFAULTS = {
    "spark.ui.enabled": "false",
    "spark.executor.instances": "2",
    "spark.executor.memory": "512m",
    "spark.driver.defaultJavaOptions": QUICK_JVM,
    "spark.executor.defaultJavaOptions": QUICK_JVM,
    "spark.yarn.am.defaultJavaOptions": QUICK_JVM,
    "spark.yarn.report.interval": "200ms",
    "spark.yarn.scheduler.initial-allocation.interval": "50ms",
    "spark.yarn.scheduler.heartbeat.interval-ms": "200ms",
}


class ClusterError(Exception):
    """The cluster could not be fetched or started."""


@dataclass(frozen=True)
class Cluster:
    conf_dir: Path

    @property
    def exports(self) -> dict[str, str]:
        """The variables by which Hadoop's and Spark's clients find the cluster."""
        return {"HADOOP_CONF_DIR": str(self.conf_dir), "SPARK_CONF_DIR": str(self.conf_dir)}

    @property
    def env(self) -> dict[str, str]:
        """A whole environment for a client, as if this Python's virtualenv were active."""
        return environment(Path(sys.executable)) | self.exports


def fetch_jars(pom: Path = HERE / "pom.xml") -> Path:
    """Return the folder of the jars that PySpark lacks, fetching them the first time."""
    version = next(JARS.glob("hadoop-client-api-*.jar")).stem.removeprefix("hadoop-client-api-")
    digest = hashlib.sha256(pom.read_bytes()).hexdigest()[:8]
    folder = HERE.parents[1] / "build" / "minicluster" / f"{version}-{digest}"
    if (folder / "complete").exists():
        return folder
    if not shutil.which("mvn"):
        raise ClusterError("The test cluster is fetched with Maven, and mvn is not on PATH.")
    print(f"Fetching jars for Hadoop {version} with Maven...", file=sys.stderr)
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
    options = [f"-Dhadoop.version={version}", f"-DoutputDirectory={folder}"]
    maven = subprocess.run(
        ["mvn", "-B", "-q", "-f", pom, goal, *options], capture_output=True, text=True
    )
    if maven.returncode:
        raise ClusterError(f"Maven failed:\n{maven.stdout}{maven.stderr}")
    (folder / "complete").touch()
    return folder


@contextmanager
def running() -> Iterator[Cluster]:
    """Run a cluster of one host in a temporary folder, for the length of the block."""
    jars = fetch_jars()
    with tempfile.TemporaryDirectory(prefix="minicluster-") as temporary:
        folder = Path(temporary).resolve()
        # A node has Python and nothing else, so a job works only if it ships what it imports.
        venv.create(folder / "python", symlinks=True)
        ports = _free_ports(5)
        site = ON_LOOPBACK | {
            "test.users": getpass.getuser(),
            "fs.defaultFS": f"hdfs://localhost:{ports.pop()}",
            "test.keys": ",".join(KEYS),
            KEY_PROVIDER: f"jceks://file{folder}/keys.jceks",
        }
        for service in ("", "scheduler.", "resource-tracker.", "webapp."):
            site[f"yarn.resourcemanager.{service}address"] = f"localhost:{ports.pop()}"
        # The node is this machine, so there is nothing to upload.
        spark = {"spark.yarn.jars": f"local:{JARS}/*", "spark.locality.wait": "0"}
        write_conf(folder / "conf", folder, site, spark)
        # A client-mode driver runs outside YARN, where the NodeManager's variables do not reach.
        (folder / "conf/spark-env.sh").write_text(f"export SPARK_LOCAL_IP={LOOPBACK}\n")

        launcher = ["env", f"SPARK_LOCAL_IP={LOOPBACK}"]
        code = [HERE, jars, JARS]
        daemons = Daemons(["master", "worker"], launcher, folder, code, folder / "daemons.log")
        try:
            daemons.wait_until_up()
            yield Cluster(folder / "conf")
        finally:
            daemons.stop()


class Daemons:
    """One host's JVM, which runs Daemons.java."""

    def __init__(
        self, roles: list[str], launcher: list[str], folder: Path, code: list[Path], log: Path
    ) -> None:
        """Start it. `code` is this file's folder and those of the jars, as the host sees them."""
        source, *jar_folders = code
        java_home = _java_home()
        command = [
            *launcher,
            f"{java_home}/bin/java",
            *QUICK_JVM.split(),
            "-Xmx1g",
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            f"-Djava.io.tmpdir={folder}",
            f"-Dlog4j2.configurationFile={source}/log4j2.properties",
            "-cp",
            os.pathsep.join([f"{folder}/conf", *(f"{jars}/*" for jars in jar_folders)]),
            # Spark's own Java compiler, so that a JRE is enough.
            "-Dorg.codehaus.janino.UnitCompiler.defaultTargetVersion=8",
            "org.codehaus.janino.SimpleCompiler",
            f"{source}/Daemons.java",
            "Daemons",
            str(folder),
            *roles,
        ]
        self._log = log
        with log.open("w") as stderr:
            self._jvm = subprocess.Popen(
                command,
                cwd=log.parent,
                env=environment(folder / "python/bin/python") | {"JAVA_HOME": java_home},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                text=True,
                # Ctrl-C must not end the JVM before it has killed its containers.
                start_new_session=True,
            )

    def wait_until_up(self) -> None:
        has_answered = select.select([self._jvm.stdout], [], [], START_SECONDS)[0]
        if not has_answered or self._jvm.stdout.readline() != "up\n":
            raise ClusterError(f"The daemons did not start:\n{self._log.read_text()[-5000:]}")

    def stop(self) -> None:
        self._jvm.communicate()  # This closes the JVM's standard input, which stops it.


def write_conf(conf: Path, folder: Path, site: dict[str, str], spark: dict[str, str]) -> None:
    """Write Hadoop's and Spark's settings in `conf`, for hosts whose files are in `folder`."""
    python = folder / "python/bin/python"
    site = SITE | site | {"test.folder": str(folder)}
    # A container's PATH is otherwise bash's default, with whichever python3 the system has.
    site["yarn.nodemanager.admin-env.PATH"] = f"{python.parent}:/usr/bin:/bin"
    files = {"core-site.xml": {}, "hdfs-site.xml": {}, "yarn-site.xml": {}}
    for name, value in site.items():
        file = {"dfs": "hdfs-site.xml", "yarn": "yarn-site.xml"}.get(name.partition(".")[0])
        files[file or "core-site.xml"][name] = value
    conf.mkdir()
    for file, properties in files.items():
        write_xml(conf / file, properties)

    # This outranks PYSPARK_PYTHON and PYSPARK_DRIVER_PYTHON, so a client-mode driver that needs
    # its own Python must set spark.pyspark.driver.python.
    defaults = SPARK_DEFAULTS | {"spark.pyspark.python": str(python)} | spark
    lines = [f"{name} {value}\n" for name, value in defaults.items()]
    (conf / "spark-defaults.conf").write_text("".join(lines), encoding="utf-8")


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


def _java_home() -> str:
    """Containers run $JAVA_HOME/bin/java, whatever is on PATH."""
    if home := os.environ.get("JAVA_HOME"):
        return home
    if not shutil.which("java"):
        raise ClusterError("The test cluster needs Java: put java on PATH or set JAVA_HOME.")
    command = ["java", "-XshowSettings:properties", "-version"]
    settings = subprocess.run(command, capture_output=True, text=True).stderr
    if "java.home = " not in settings:
        raise ClusterError(f"Java did not start:\n{settings}")
    return settings.partition("java.home = ")[2].splitlines()[0]


def environment(python: Path) -> dict[str, str]:
    """This process's environment with `python` first on PATH, less any other cluster's settings."""
    # Spark hands the client's PYTHONPATH to executors, where it could hide a file not shipped.
    foreign = ("HADOOP_", "YARN_", "SPARK_", "PYSPARK_", "PYTHONPATH")
    env = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    return env | {"PATH": f"{python.parent}{os.pathsep}{env.get('PATH', os.defpath)}"}


def write_xml(path: Path, properties: dict[str, str]) -> None:
    site = ElementTree.Element("configuration")
    for name, value in properties.items():
        entry = ElementTree.SubElement(site, "property")
        ElementTree.SubElement(entry, "name").text = name
        ElementTree.SubElement(entry, "value").text = value
    ElementTree.indent(site)
    ElementTree.ElementTree(site).write(path, encoding="utf-8")


def main() -> None:
    parent = os.getppid()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), running() as cluster:
            exports = (f"{name}={shlex.quote(value)}" for name, value in cluster.exports.items())
            print("HDFS and YARN are up until Ctrl-C. In another terminal, run:", file=sys.stderr)
            print("export", *exports, flush=True)
            while os.getppid() == parent:
                time.sleep(0.5)
    except ClusterError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
