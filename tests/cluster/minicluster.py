"""Real HDFS and YARN on loopback: `python -m tests.cluster.minicluster`, and Ctrl-C to stop."""

import hashlib
import os
import select
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pyspark

HERE = Path(__file__).resolve().parent
SPARK_HOME = Path(pyspark.__file__).parent
JARS = SPARK_HOME / "jars"
LOOPBACK = "127.0.0.1"
START_SECONDS = 180

# These JVMs live for seconds and share few cores, so the optimising compiler never pays off.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"

HDFS_SITE = {
    "dfs.replication": "1",
    # The default of 1 MB would need large files to test input of several blocks.
    "dfs.namenode.fs-limits.min-block-size": "512",
    # Closing a file waits this long whenever the DataNode's report is not in yet.
    "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "20",
    "dfs.client.block.write.locateFollowingBlock.retries": "10",
}

YARN_SITE = {
    "yarn.resourcemanager.hostname": "localhost",
    "yarn.resourcemanager.bind-host": LOOPBACK,
    "yarn.nodemanager.hostname": "localhost",
    "yarn.nodemanager.bind-host": LOOPBACK,
    # Not admin-env, which appends to the SPARK_LOCAL_IP that the AM passes on to executors.
    "yarn.nodemanager.env-whitelist": "JAVA_HOME,LANG,TZ,SPARK_LOCAL_IP",
    "yarn.minicluster.yarn.nodemanager.resource.memory-mb": "8192",
    "yarn.scheduler.minimum-allocation-mb": "128",
    # The minicluster jar has no capacity-scheduler.xml, and so no queue.
    "yarn.scheduler.capacity.root.queues": "default",
    "yarn.scheduler.capacity.root.default.capacity": "100",
    # With either default, applications can wait in ACCEPTED for ever.
    "yarn.scheduler.capacity.maximum-am-resource-percent": "1",
    "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
    # `yarn logs` reads the copy in HDFS; the local one is easier to search.
    "yarn.log-aggregation-enable": "true",
    "yarn.log-aggregation.enable-local-cleanup": "false",
    "yarn.nodemanager.remote-app-log-dir": "/app-logs",
    # Containers are granted on heartbeats.
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "100",
    "yarn.client.application-client-protocol.poll-interval-ms": "50",
    # A client of a stopped cluster would otherwise retry for 15 minutes.
    "yarn.resourcemanager.connect.max-wait.ms": "2000",
    "yarn.resourcemanager.connect.retry-interval.ms": "1000",
}

SPARK_DEFAULTS = {
    # The node is this machine, so there is nothing to upload.
    "spark.yarn.jars": f"local:{JARS}/*",
    "spark.ui.enabled": "false",
    "spark.executor.instances": "2",
    "spark.executor.memory": "512m",
    "spark.driver.defaultJavaOptions": QUICK_JVM,
    "spark.executor.defaultJavaOptions": QUICK_JVM,
    "spark.yarn.am.defaultJavaOptions": QUICK_JVM,
    "spark.yarn.report.interval": "200ms",
    "spark.yarn.scheduler.initial-allocation.interval": "50ms",
    "spark.yarn.scheduler.heartbeat.interval-ms": "200ms",
    "spark.locality.wait": "0",
}


class ClusterError(Exception):
    """The cluster could not be fetched or started."""


@dataclass(frozen=True)
class Cluster:
    hdfs: str
    resource_manager: str
    conf_dir: Path
    logs: Path

    @property
    def exports(self) -> dict[str, str]:
        """The variables by which Hadoop's and Spark's clients find the cluster."""
        return {"HADOOP_CONF_DIR": str(self.conf_dir), "SPARK_CONF_DIR": str(self.conf_dir)}

    @property
    def env(self) -> dict[str, str]:
        """A whole environment for a client, as if this Python's virtualenv were active."""
        return _environment(Path(sys.executable)) | self.exports


def fetch_jars() -> Path:
    """Return the folder of the jars that PySpark lacks, fetching them the first time."""
    version = next(JARS.glob("hadoop-client-api-*.jar")).stem.removeprefix("hadoop-client-api-")
    pom = HERE / "pom.xml"
    digest = hashlib.sha256(pom.read_bytes()).hexdigest()[:8]
    folder = HERE.parents[1] / "build" / "minicluster" / f"{version}-{digest}"
    if (folder / "complete").exists():
        return folder
    if not shutil.which("mvn"):
        raise ClusterError("The test cluster is fetched with Maven, and mvn is not on PATH.")
    print(f"Fetching Hadoop {version}'s mini cluster with Maven...", file=sys.stderr)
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
    """Run a cluster in a temporary folder, for the length of the block."""
    jars = fetch_jars()
    with tempfile.TemporaryDirectory(prefix="minicluster-") as folder:
        root = Path(folder).resolve()
        conf = root / "conf"
        conf.mkdir()
        # A node has Python and nothing else, so a job works only if it ships what it imports.
        venv.create(root / "python", symlinks=True)
        python = root / "python" / "bin" / "python"
        # A container's PATH is otherwise bash's default, with whichever python3 the system has.
        yarn_site = YARN_SITE | {"yarn.nodemanager.admin-env.PATH": _environment(python)["PATH"]}
        _write_site(conf / "hdfs-site.xml", HDFS_SITE)
        _write_site(conf / "yarn-site.xml", yarn_site)
        _write_spark_conf(conf, python)
        with _daemons(root, jars, python) as found:
            hdfs, logs = found.pop("fs.defaultFS"), found.pop("logs")
            _write_site(conf / "core-site.xml", {"fs.defaultFS": hdfs})
            _write_site(conf / "yarn-site.xml", yarn_site | found)
            yield Cluster(hdfs, found["yarn.resourcemanager.address"], conf, Path(logs))


@contextmanager
def _daemons(root: Path, jars: Path, python: Path) -> Iterator[dict[str, str]]:
    """Run Cluster.java, and give the addresses that it prints."""
    java_home = _java_home()
    command = [
        f"{java_home}/bin/java",
        *QUICK_JVM.split(),
        "-Xmx1g",
        "--add-opens=java.base/java.lang=ALL-UNNAMED",
        f"-Djava.io.tmpdir={root}",
        f"-Dhadoop.tmp.dir={root}",
        "-cp",
        f"{root}/conf:{jars}/*:{JARS}/*",
        # Spark's own Java compiler, so that a JRE is enough.
        "-Dorg.codehaus.janino.UnitCompiler.defaultTargetVersion=8",
        "org.codehaus.janino.SimpleCompiler",
        f"{HERE}/Cluster.java",
        "Cluster",
        str(root),
    ]
    log = root / "daemons.log"
    with log.open("w") as stderr:
        jvm = subprocess.Popen(
            command,
            cwd=root,
            env=_environment(python) | {"JAVA_HOME": java_home, "SPARK_LOCAL_IP": LOOPBACK},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            # Ctrl-C must not end the JVM before it has killed its containers.
            start_new_session=True,
        )
    assert jvm.stdout
    try:
        if not select.select([jvm.stdout], [], [], START_SECONDS)[0]:
            raise ClusterError(f"The cluster was not up in {START_SECONDS} s:\n{log.read_text()}")
        found = dict(line.strip().split("=", 1) for line in jvm.stdout if "=" in line)
        if "logs" not in found:
            raise ClusterError(f"The cluster did not start:\n{log.read_text()}")
        yield found
    finally:
        # Closes the JVM's standard input, which stops it, and waits.
        jvm.communicate()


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


def _environment(python: Path) -> dict[str, str]:
    """This process's environment with `python` first on PATH, less any other cluster's settings."""
    # Spark hands the client's PYTHONPATH to executors, where it could hide a file not shipped.
    foreign = ("HADOOP_", "YARN_", "SPARK_", "PYSPARK_", "PYTHONPATH")
    env = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    return env | {"PATH": f"{python.parent}{os.pathsep}{env.get('PATH', os.defpath)}"}


def _write_site(path: Path, properties: dict[str, str]) -> None:
    site = ElementTree.Element("configuration")
    for name, value in properties.items():
        entry = ElementTree.SubElement(site, "property")
        ElementTree.SubElement(entry, "name").text = name
        ElementTree.SubElement(entry, "value").text = value
    ElementTree.indent(site)
    ElementTree.ElementTree(site).write(path, encoding="utf-8")


def _write_spark_conf(conf: Path, python: Path) -> None:
    # This outranks PYSPARK_PYTHON and PYSPARK_DRIVER_PYTHON, so a client-mode driver that needs
    # its own Python must set spark.pyspark.driver.python.
    defaults = SPARK_DEFAULTS | {"spark.pyspark.python": str(python)}
    lines = [f"{name} {value}\n" for name, value in defaults.items()]
    (conf / "spark-defaults.conf").write_text("".join(lines), encoding="utf-8")
    # A client-mode driver runs outside YARN, where the NodeManager's environment does not reach.
    (conf / "spark-env.sh").write_text(f"export SPARK_LOCAL_IP={LOOPBACK}\n")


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
