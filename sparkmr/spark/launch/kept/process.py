"""Start a JVM that can outlive this process, reach one that is running, and end one.

Spark's JVM ends when its standard input does. This JVM's standard input is a named pipe, the
*lifeline*. A run holds the lifeline open, so the JVM and the job end if the run is killed. Between
runs, the JVM holds its own lifeline.
"""

import contextlib
import logging
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from py4j.java_gateway import GatewayParameters, JavaGateway
from py4j.protocol import Py4JError

from sparkmr.conf_files import conf_properties
from sparkmr.spark import jvm_internals
from sparkmr.spark.launch import bridge_jar, cache, command_line
from sparkmr.spark.launch.kept.needs import Needs, namespace

logging.getLogger("py4j").addHandler(logging.NullHandler())

_SECONDS_TO_ANSWER = 3
_SECONDS_TO_END = 60  # The JVM may have the class-data archive to write.
_LIFELINE = "lifeline"
_ROOM_FOR_LIBRARIES = 16 << 20


@dataclass(frozen=True, kw_only=True)
class Jvm:
    """A running JVM's address. The JVM listens on loopback, and a caller needs the secret."""

    identity: str
    folder: str
    """The JVM's working folder, which holds the lifeline and the temporary files."""
    port: int
    secret: str
    pid: int
    pid_namespace: str | None
    writes_archive: bool

    def hold(self) -> BinaryIO:
        """Open the lifeline. Raise OSError if the JVM has ended."""
        return _open_for_writing(Path(self.folder, _LIFELINE))

    def is_running(self) -> bool:
        with contextlib.suppress(OSError), self.hold():
            return True
        return False

    @contextlib.contextmanager
    def connection(self, timeout: float | None = None) -> Iterator[JavaGateway]:
        """Connect to the JVM for the block, in which any answer must come within `timeout`."""
        where = GatewayParameters(port=self.port, auth_token=self.secret, read_timeout=timeout)
        gateway = JavaGateway(gateway_parameters=where)
        try:
            yield gateway
        finally:
            gateway.close()

    def wake(self) -> bool:
        """Have the idle JVM let go of its lifeline. Return False if it does not answer in time."""
        with contextlib.suppress(Py4JError), self.connection(_SECONDS_TO_ANSWER) as gateway:
            return bool(gateway.jvm.sparkmr.KeptJvm.wake())
        return False

    def keep(self, address: Path, seconds: int) -> bool:
        """Have the JVM forget the run, and wait for the next. Return False if it cannot."""
        with contextlib.suppress(Py4JError), self.connection(2 * _SECONDS_TO_ANSWER) as gateway:
            server = gateway.java_gateway_server
            return bool(gateway.jvm.sparkmr.KeptJvm.keep(server, _LIFELINE, str(address), seconds))
        return False

    def end(self, wait: bool = False) -> None:
        """End the idle JVM. A JVM that has the archive to write takes some seconds to end."""
        with contextlib.suppress(OSError), self.hold() as lifeline:
            if self.writes_archive and self.wake():
                with contextlib.suppress(Py4JError), self.connection() as gateway:
                    gateway.jvm.sparkmr.KeptJvm.exitSoon()
                if wait:
                    _wait_for_end(lifeline)
                return
        self.kill()

    def kill(self) -> None:
        """End the JVM at once, and delete its folder."""
        # While the JVM reads its lifeline, no other process can have been given its number.
        with contextlib.suppress(OSError), self.hold() as lifeline:
            if self.pid_namespace == namespace("pid"):
                os.kill(self.pid, signal.SIGKILL)
                _wait_for_end(lifeline)
        shutil.rmtree(self.folder, ignore_errors=True)


def start(needs: Needs, cache_folder: Path, for_job: bool) -> tuple[Jvm, BinaryIO]:
    """Start a JVM with the bridge, and return it with its lifeline. Raise OSError if it fails.

    Only a JVM that starts `for_job` loads the classes that belong in the class-data archive.
    """
    _check_room_for_libraries(cache_folder)
    archive = cache.class_archive()
    writing = cache.options_to_write(archive) if for_job else []
    with contextlib.ExitStack() as on_failure:
        folder = Path(tempfile.mkdtemp(prefix="jvm-", dir=cache_folder))
        on_failure.callback(shutil.rmtree, folder, ignore_errors=True)
        os.mkfifo(folder / _LIFELINE, 0o600)
        with open(os.open(folder / _LIFELINE, os.O_RDONLY | os.O_NONBLOCK), "rb") as stdin:
            lifeline = on_failure.enter_context(_open_for_writing(folder / _LIFELINE))
            os.set_blocking(stdin.fileno(), True)
            process = _spawn(needs, folder, stdin, writing or cache.options_to_read(archive))
        on_failure.callback(process.kill)
        port, secret = _wait_for_port(process, folder / "port")
        jvm = Jvm(
            identity=needs.identity,
            folder=str(folder),
            port=port,
            secret=secret,
            pid=process.pid,
            pid_namespace=namespace("pid"),
            writes_archive=bool(writing),
        )
        with jvm.connection() as gateway:
            # On the class path, these jars would spoil the class-data archive.
            for jar in [bridge_jar.write(gateway.jvm, folder), *needs.jars]:
                jvm_internals.add_jar(gateway.jvm, jar)
            jvm_internals.delete_at_exit(gateway.jvm, folder)
        on_failure.pop_all()
    return jvm, lifeline


def _check_room_for_libraries(folder: Path) -> None:
    """Raise OSError unless the JVM can unpack its codecs' native libraries here, and run them."""
    forbids_programs = os.statvfs(folder).f_flag & getattr(os, "ST_NOEXEC", 0)
    if forbids_programs or shutil.disk_usage(folder).free < _ROOM_FOR_LIBRARIES:
        raise OSError(f"{folder} is no place for a JVM's temporary files")


def _open_for_writing(pipe: Path) -> BinaryIO:
    return open(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "wb", buffering=0)


def _wait_for_end(lifeline: BinaryIO) -> None:
    """Wait until nothing reads the lifeline."""
    deadline = time.monotonic() + _SECONDS_TO_END
    with contextlib.suppress(BrokenPipeError):
        while time.monotonic() < deadline:
            lifeline.write(b"\n")  # The JVM ignores what it reads.
            time.sleep(0.01)


def _spawn(
    needs: Needs, folder: Path, stdin: BinaryIO, archive_options: list[str]
) -> subprocess.Popen[bytes]:
    """Run spark-submit with none of this process's streams, and outside its terminal's session."""
    options = [
        f"-Djava.io.tmpdir={folder}",
        command_line.quiet_logging(str(folder)),
        *command_line.LOCAL_JVM,
        "-XX:-ShrinkHeapInSteps",  # So an idle JVM gives its memory back at once.
        *archive_options,
    ]
    variables = needs.variables | {
        "PATH": os.pathsep.join(map(os.path.abspath, os.get_exec_path())),
        "SPARK_DRIVER_MEMORY": conf_properties("local.properties")["spark.driver.memory"],
        "SPARK_LAUNCHER_OPTS": " ".join(command_line.QUICK_START),
        "SPARK_SUBMIT_OPTS": shlex.join(options),
        "SPARK_CONNECT_MODE": "0",
        "_PYSPARK_DRIVER_CONN_INFO_PATH": str(folder / "port"),
    }
    process = subprocess.Popen(
        [Path(variables["SPARK_HOME"], "bin", "spark-submit"), command_line.GATEWAY_ONLY],
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=folder,
        env=variables,
        start_new_session=True,
    )
    threading.Thread(target=process.wait, daemon=True).start()  # So the JVM leaves no zombie.
    return process


def _wait_for_port(process: subprocess.Popen[bytes], file: Path) -> tuple[int, str]:
    """Return the port and the secret, once Spark has written them as it does for PySpark."""
    while not file.exists():
        if process.returncode is not None:
            raise ChildProcessError(f"spark-submit ended with status {process.returncode}")
        time.sleep(0.01)
    data = file.read_bytes()
    return int.from_bytes(data[:4], "big"), data[8:].decode()
