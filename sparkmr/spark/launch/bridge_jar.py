"""The jar of the classes in spark/java/, which is compiled once and then comes from the cache."""

import shutil
import zipfile
from importlib import resources
from pathlib import Path
from typing import Any

from sparkmr.spark.launch import cache, janino

# Each file is compiled after the files that it uses.
_FILES = (
    "LocalDisk",
    "Listings",
    "Codecs",
    "FileEnds",
    "Protections",
    "Confs",
    "SplitFacts",
    "FileServer",
    "PartitionedFiles",
    "Sources",
    "BlockReader",
    "InputSplits",
    "BytesOutputFormat",
    "BlockWriter",
    "Commit",
    "SideFile",
    "FileShell",
    "KeptJvm",
)


def sources() -> list[str]:
    folder = resources.files("sparkmr.spark").joinpath("java")
    return [folder.joinpath(f"{name}.java").read_text() for name in _FILES]


def write(java: Any, folder: str | Path) -> Path:
    """Put the jar in a folder, and return its path. `java` is Py4J's view of Spark's JVM."""
    jar = Path(folder, "sparkmr-bridge.jar")
    cached = cache.file_for(".jar", sources(), java.org.apache.spark.package.SPARK_VERSION())
    if cached and _copy_if_intact(cached, jar):
        return jar
    janino.compile_jar(java, sources(), jar)
    if cached:
        cache.store(jar, cached)
    return jar


def _copy_if_intact(source: Path, target: Path) -> bool:
    try:
        shutil.copyfile(source, target)
        with zipfile.ZipFile(target) as archive:
            return archive.testzip() is None
    except (OSError, zipfile.BadZipFile):
        return False
