"""Run one command as a user would, in a scratch folder that has an `input` folder."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build" / "benchmarks"
PROGRAMS = Path(__file__).resolve().parent / "programs"
CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1

# Containers often set these. With the first, a Python mapper makes a system call for every record.
# With the second, a checkout is compiled at every start, which an installed package is not.
_UNSET = ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE")

ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if name not in _UNSET},
    "SPARK_LOCAL_IP": "127.0.0.1",
    "PYSPARK_PYTHON": sys.executable,
    "XDG_CACHE_HOME": str(BUILD / "cache"),  # So the user's own kept JVM is left alone.
}


class Failure(Exception):
    """A command failed, or wrote the wrong output."""


def sparkmr(*arguments: str) -> tuple[str, ...]:
    program = Path(sys.executable).with_name("sparkmr")
    inputs = () if "-source" in arguments else ("-input", "input")
    return str(program), *arguments, *inputs, "-output", "output"


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder. It is under build/, because /tmp may be held in memory."""
    BUILD.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=BUILD) as folder:
        yield Path(folder)


@contextmanager
def workspace(data: Path) -> Iterator[Path]:
    with scratch() as folder:
        (folder / "input").symlink_to(data)
        yield folder


def stop_kept_jvm() -> None:
    """End sparkmr's kept JVM. The first one that ends writes the class-data archive."""
    program = Path(sys.executable).with_name("sparkmr")
    subprocess.run([program, "stop"], env=ENVIRONMENT, capture_output=True, check=True)


def timed(
    command: Sequence[str],
    folder: Path,
    wait: Callable[[subprocess.Popen[bytes]], object] = subprocess.Popen.wait,
) -> float:
    """Seconds from the start of the process to its end."""
    log = folder / "log"
    with log.open("wb") as sink:
        start = time.perf_counter()
        with subprocess.Popen(
            command, cwd=folder, env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink
        ) as process:
            wait(process)
        seconds = time.perf_counter() - start
    if process.returncode:
        tail = log.read_text(errors="replace")[-3000:]
        raise Failure(f"exit {process.returncode} from {list(command)}\n{tail}")
    return seconds
