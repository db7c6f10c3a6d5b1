"""A Markdown table, printed a row at a time."""

import platform
from importlib.metadata import version

from benchmarks.process import CORES


def print_head(method: str, *columns: str) -> None:
    machine = f"{CORES} cores, {platform.system()} {platform.machine()}"
    software = f"Python {platform.python_version()}, PySpark {version('pyspark')}"
    print(f"{machine}, {software}. {method}\n")
    print_row(*columns)
    print_row(*("---" for _ in columns))


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)
